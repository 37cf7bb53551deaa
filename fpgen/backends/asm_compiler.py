"""From a job to scheduled kernels: choose how elements are stored, then search for each kernel."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from fpgen.backends.asm import Target, load_target
from fpgen.backends.asm.target import WrittenRoutine
from fpgen.backends.emit.assembly import render_assembly
from fpgen.backends.emit.c_files import render_c_files
from fpgen.backends.interface import Figures
from fpgen.backends.jobs import applicable_reductions
from fpgen.backends.lanes import LaneRoutine, compile_lanes
from fpgen.backends.search import ImprovingScheduler, Kernel, Scheduler
from fpgen.backends.search.request import request_for
from fpgen.backends.search.small import SmallScheduler, is_worth_looping, with_looped_selections
from fpgen.base import cache, status
from fpgen.base.errors import InputError
from fpgen.compiler.algorithms import Policy, kernel_program
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices
from fpgen.compiler.ir.count import limb_products
from fpgen.compiler.plan import INLINE, PRODUCTS_BY_CALLS
from fpgen.contract.machines.x86_64 import FALLBACK
from fpgen.contract.manifest import Manifest
from fpgen.spec import Job
from fpgen.spec.thrift import Thrift

_TRIAL_EFFORT = 0.2
_CROWDED = 0.75  # past this share of the target's room, formulas and selections give way, so that a program fits too


class _Saving(NamedTuple):
    """What a step of `Thrift` does to scheduled code."""

    limits: dict[str, Any]  # of a `Policy`
    affects: Callable[[Kernel], bool]
    share: float = 1  # of the target's room; a field that is still larger goes on to the next


def _is_formula_with(*styles: str) -> Callable[[Kernel], bool]:
    return lambda kernel: not kernel.signature.is_built_in and kernel.choices.get("code") in styles


def _inlines_parts(kernel: Kernel) -> bool:
    return kernel.name in ("neg", "mul", "sqr", "fp2_mul", "fp2_sqr") and not kernel.routine.calls


_SAVINGS = {
    Thrift.COLD_BLOCKS: _Saving({}, lambda kernel: False, _CROWDED),  # which the request sees to
    Thrift.CALLED_PRODUCTS: _Saving({"formula_products": 0}, _is_formula_with(INLINE), _CROWDED),
    Thrift.CALLED_SUMS: _Saving({"formula_words": 0}, _is_formula_with(INLINE, PRODUCTS_BY_CALLS)),
    Thrift.CALLED_PARTS: _Saving({"inline_products": 0, "shares_negation": True}, _inlines_parts),
    Thrift.NO_SQUARES: _Saving({"shares_square": True}, lambda kernel: kernel.name == "sqr_wide"),
    Thrift.SHARED_REDUCTION: _Saving({"shares_reduction": True}, lambda kernel: kernel.name in ("redc", "mul_wide")),
}


def _savings(last: Thrift) -> list[_Saving]:
    return [saving for step, saving in _SAVINGS.items() if step <= last]


@dataclass(frozen=True)
class Compilation:
    job: Job
    scheduler: Scheduler
    kernels: list[Kernel]  # those asked for, and those that they call
    public: set[str]
    fallback: "Compilation | None" = None  # the same kernels, for a processor that cannot run these

    @property
    def field(self) -> Field:
        return self.scheduler.field

    @property
    def guarantees(self) -> list[str]:
        return self.job.chip.guarantees

    @property
    def figures(self) -> dict[str, Figures]:
        others = self.fallback.figures if self.fallback else {}
        return {
            one.name: Figures(max(one.stack, others[one.name].stack if others else 0), one.cycles, profile=one.profile)
            for one in self.kernels
            if one.name in self.public
        }

    @property
    def routines(self) -> dict[str, Figures]:
        request, by_name = self.scheduler.request, {kernel.name: kernel for kernel in self.kernels}
        called = {callee for name in request.drivers.keys() & by_name for callee in by_name[name].calls} - self.public
        stacks = {name: other.stack for name, other in self.fallback.routines.items()} if self.fallback else {}
        return {
            name: Figures(
                max(one.stack, stacks.get(name, 0)),
                one.cycles,
                None,
                one.signature.definition,
                request.primitives.get(name),
                self.scheduler.changes(name),
            )
            for name, one in by_name.items()
            if name in called
        }

    @property
    def table_bytes(self) -> int:
        return _table_bytes(self.kernels)

    @cached_property
    def lanes(self) -> list[LaneRoutine]:
        return compile_lanes(self.job, self.field) if self.job.has_lanes else []

    @property
    def lane_figures(self) -> dict[str, Figures]:
        return {routine.name: Figures(routine.frame.stack, routine.cycles) for routine in self.lanes}

    def assembly(self, banner: str) -> dict[str, str]:
        job, target = self.job, self.scheduler.target
        fallback = (self.fallback.scheduler.target, self.fallback.kernels) if self.fallback else None
        text = render_assembly(job, self.field, target, self.kernels, self.public, banner, self.lanes, fallback)
        return {f"{job.name}.S": text}

    def c_files(self, manifest: Manifest, banner: str, selftest: bool, rust: bool) -> dict[str, str]:
        return render_c_files(manifest, banner, selftest, rust)

    def witness(self) -> None:
        return None

    @property
    def searched(self) -> set[str]:
        own = {kernel.name for kernel in self.kernels if not isinstance(kernel.routine, WrittenRoutine)}
        return own | {f"{FALLBACK}_{name}" for name in (self.fallback.searched if self.fallback else ())}


def compile_job(job: Job, effort: float = 1, refused: Mapping[str, int] | None = None) -> Compilation:
    compilation = _fitted(job, scheduler_for(job, effort), refused or {})
    if not (cpu := job.chip.core.falls_back_on):
        return compilation
    plain = replace(job, cpu=cpu, lanes=1)
    request = compilation.scheduler.request  # few processors need this set, so its programs' blocks are kept small
    request = replace(request, suffix=FALLBACK, cold=request.formulas.keys() - job.signatures.keys())
    scheduler = Scheduler(compilation.field, *machine_for(plain), effort, request=request)
    prefix = f"{FALLBACK}_"
    theirs = {name.removeprefix(prefix): count for name, count in (refused or {}).items() if name.startswith(prefix)}
    return replace(compilation, fallback=_fitted(plain, scheduler, theirs))


def _fitted(job: Job, scheduler: Scheduler, refused: Mapping[str, int]) -> Compilation:
    """With as much code shared as the chip's room demands."""
    scheduler = scheduler.refusing(refused) if refused else scheduler
    if (budget := scheduler.target.code_budget) is None:
        return Compilation(job, scheduler, _schedule_all(job, scheduler), set(job.exported))
    kernels, size, sharing = list[Kernel](), 0, scheduler
    for saving in _savings(Thrift.SHARED_REDUCTION):
        if saving.limits:
            sharing = sharing.under(replace(sharing.policy, **saving.limits), saving.affects, job.exported)
        if not kernels or any(map(saving.affects, kernels)):
            kernels = _schedule_all(job, sharing)
            size = _code_bytes(kernels, sharing.target)
        if _own_bytes(job, sharing) <= saving.share * budget and size <= budget:
            return Compilation(job, sharing, kernels, set(job.exported))
    raise InputError(
        f"{job.name} needs about {size:,} bytes of code on {job.target}, which has room for {budget:,}; "
        "leave `reduction` and `karatsuba` at auto, or list fewer `kernels` and `formulas`"
    )


def _schedule_all(job: Job, scheduler: Scheduler) -> list[Kernel]:
    target = scheduler.target
    for name in (names := job.exported):
        status.announce(job.name, job.target, "scheduling", name, names)
        _require_room(job, scheduler.best(name), target)
    kernels = scheduler.with_callees(names)
    is_crowded = target.code_budget is not None and _own_bytes(job, scheduler) > _CROWDED * target.code_budget
    return with_looped_selections(scheduler, kernels, job.helper_programs) if is_crowded else kernels


def _without_inversion(scheduler: Scheduler, kernels: list[Kernel]) -> list[Kernel]:
    parts = {name for name, one in scheduler.request.primitives.items() if one.of_inversion}
    return [kernel for kernel in kernels if kernel.name not in parts]


def _own_bytes(job: Job, scheduler: Scheduler) -> int:
    """No kernel gives way to the helpers before it must, since a linker drops those that are not called."""
    return _code_bytes(_without_inversion(scheduler, scheduler.with_callees(job.signatures)), scheduler.target)


def _code_bytes(kernels: list[Kernel], target: Target) -> int:
    return sum(target.code_bytes(kernel.routine) for kernel in kernels) + _table_bytes(kernels)


def _table_bytes(kernels: list[Kernel]) -> int:
    drivers = [kernel.routine for kernel in kernels if isinstance(kernel.routine, WrittenRoutine)]
    return sum(table.size for table in {table for driver in drivers for table in driver.tables})


def _require_room(job: Job, kernel: Kernel, target: Target) -> None:
    if kernel.memory > target.memory_limit:
        raise InputError(
            f"{job.name}_{kernel.name} needs {kernel.memory:,} bytes for its arrays and its stack, and the limit on "
            f"{job.target} is {target.memory_limit:,}; split the formula or shorten its tables, "
            "so that fewer values wait at once"
        )


def modelled_cycles(job: Job, kernel: str, effort: float = 1) -> int:
    return scheduler_for(job, effort).best(kernel).cycles


def scheduler_for(job: Job, effort: float = 1) -> Scheduler:
    return _recent_scheduler(job, effort, cache.is_on_disk())


@lru_cache(maxsize=2)
def _recent_scheduler(job: Job, effort: float, may_recall: bool) -> Scheduler:
    """One that has recalled results from disk is never given to a command that must not trust them."""
    return _new_scheduler(job, effort)


def _new_scheduler(job: Job, effort: float) -> Scheduler:
    target, policy = machine_for(job)
    accumulators = target.writer.ACCUMULATORS
    if job.is_small:
        # Montgomery's is the one reduction that loops.
        may_loop = job.reduction == "auto" and job.radix != 1 and is_worth_looping(job.limbs)
        small = replace(job, range="canonical", reduction="montgomery" if may_loop else job.reduction)
        field = _field_for(small, target, policy)
        return SmallScheduler(field, target, policy, effort, request_for(job, field, accumulators))
    if job.chip.core.improves_on:
        return ImprovingScheduler(_new_scheduler(replace(job, cpu=job.chip.core.improves_on), effort), target, policy)
    field = _field_for(job, target, policy)
    return Scheduler(field, target, policy, effort, request=request_for(job, field, accumulators))


def _field_for(job: Job, target: Target, policy: Policy) -> Field:
    fields = [field for name in _contenders(job, target, policy) for field in layouts(job, target, name)]
    return _fastest(fields, target, policy)


def machine_for(job: Job) -> tuple[Target, Policy]:
    target = load_target(job.chip)
    is_crowded = job.limbs >= target.shared_limbs and any(one.definition.over == "fp2" for one in job.formulas)
    policy = Policy(
        job.karatsuba,
        target.karatsuba_leaf,
        0 if is_crowded else target.inline_products,
        splits_products=is_crowded,
        product_price=target.product_price,
        formula_products=target.formula_products,
        formula_words=target.formula_words,
        likeliest_order=target.likeliest_order,
        refines_karatsuba=target.refines_karatsuba,
        works_on_flags=target.works_on_flags,
        largest_added=3 if Thrift.NONE < job.thrift < Thrift.LOOPS and "mul_small" not in job.signatures else 2,
        calls_square="sqr" in job.signatures or not (target.bytes_per_percent and job.shares),
    )
    for saving in _savings(job.thrift):
        policy = replace(policy, **saving.limits)
    if policy.shares_square and "mul_wide" not in job.signatures:  # then `mul` whole is no longer than its parts
        inline_products = 0 if policy.shares_reduction else target.inline_products
        policy = replace(policy, inline_products=inline_products, calls_square=False)
    return target, policy


def layouts(job: Job, target: Target, reduction: str) -> list[Field]:
    """The bounds worth trying. 2p is sure to pay if a product of two such elements needs no last subtraction."""
    canonical = Field(job.prime, target.word_bits, job.limb_bits, reduction, job.prime, job.square_of_i, job.limbs)
    if job.range != "lazy" or 2 * job.prime > canonical.capacity:
        return [canonical]
    lazy = replace(canonical, bound=2 * job.prime)
    return [lazy] if 4 * job.prime <= canonical.capacity else [lazy, canonical]


def _contenders(job: Job, target: Target, policy: Policy) -> list[str]:
    """The reductions to schedule on trial: those whose multiplications do not already rule them out."""
    if job.reduction != "auto":
        return [job.reduction]
    fields = {name: layouts(job, target, name)[0] for name in applicable_reductions(job)}
    counts = {name: limb_products(kernel_program("redc", field, policy, Choices())) for name, field in fields.items()}
    if "pseudo-mersenne" in counts:
        counts.pop("solinas", None)  # it would try the same folds
    allowed = 1.2 * min(counts.values()) + 2 * job.limbs
    return [name for name, count in counts.items() if count <= allowed]


def _fastest(fields: list[Field], target: Target, policy: Policy) -> Field:
    """Compare reductions alone first. Only those that come close are tried with the product fused into them."""
    if len(fields) == 1:
        return fields[0]
    trials = {field: Scheduler(field, target, policy, _TRIAL_EFFORT) for field in fields}

    def cost(field: Field, kernel: str) -> int:
        return round(trials[field].best(kernel).cost)

    costs = {field: cost(field, "redc") for field in fields}
    close = [field for field in fields if costs[field] <= 1.25 * min(costs.values())]
    if len(close) > 1 and fields[0].limbs <= 12:
        costs = {field: cost(field, "mul") + cost(field, "add") // 2 for field in close}
    # A short search is noisy, so within its noise the earlier and simpler method wins.
    return next(field for field in close if costs[field] <= 1.03 * min(map(costs.__getitem__, close)))
