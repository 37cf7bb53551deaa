"""From a job for the `c` target to its functions. The search prices a candidate by its operations on words."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from math import inf

from fpgen.backends.c import function_of, lower
from fpgen.backends.c.kernel import PortableKernel
from fpgen.backends.c.words import PRODUCT_PRICE
from fpgen.backends.emit.c_files import render_c_files
from fpgen.backends.interface import Figures
from fpgen.backends.jobs import applicable_reductions
from fpgen.backends.search.chooser import Chooser, Request, Search
from fpgen.backends.search.descent import Budget, Candidate, descend
from fpgen.base import status
from fpgen.compiler.algorithms import Policy
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, ops
from fpgen.compiler.plan import Planner
from fpgen.compiler.plan.recipes import Recipe
from fpgen.compiler.plan.tasks import Task, task_program
from fpgen.contract.manifest import Manifest
from fpgen.spec import Job

_WORK, _STEP_WORK = 4000, 800  # for each unit of effort, how many statements to price
# A C compiler's time grows faster than a function's length, so less is inlined than in assembly.
_FOR_SPEED = Policy(None, 24, 300, product_price=PRODUCT_PRICE, formula_products=200, formula_words=400)
_FOR_SIZE = replace(_FOR_SPEED, inline_products=0, shares_square=True, formula_products=0, formula_words=0)
_POLICIES = {"speed": _FOR_SPEED, "size": _FOR_SIZE}


class _Tuner:
    def __init__(self, context: Context, effort: float) -> None:
        self._context, self._effort = context, effort
        self._found: dict[Hashable, Mapping[str, Hashable]] = {}

    def first_choices(self, recipe: Recipe) -> Mapping[str, Hashable]:
        return {}

    def best_choices(self, task: Task, preferred: Mapping[str, Hashable]) -> Mapping[str, Hashable]:
        def build(choices: Choices) -> Candidate[Mapping[str, Hashable]]:
            program, result = task_program(task, self._context, choices)
            statements = lower(program, "")
            price = sum(one.price for one in statements) if result <= largest else inf  # the plan counts on that bound
            return Candidate({**preferred, **choices.made}, price, len(statements))

        key = task, frozenset(preferred.items())
        if key not in self._found:
            largest = task_program(task, self._context, Choices(preferred))[1]
            self._found[key] = descend(build, preferred, Budget(_STEP_WORK * self._effort, 2, 0))
        return self._found[key]


class PortableCompiler(Chooser[PortableKernel]):
    def __init__(self, job: Job, field: Field, effort: float) -> None:
        super().__init__(field, effort, Request(job.formula_signatures))
        self._prefix, self.policy = job.name, replace(_POLICIES[job.optimize], karatsuba=job.karatsuba)
        self._planner = Planner(field, self.policy, _Tuner(Context.blank(field, self.policy), effort))

    def candidate(self, name: str, choices: Choices) -> PortableKernel:
        program = self._program(name, choices)[1]
        statements = lower(program, self._prefix)
        function = function_of(program, statements)
        calls = [op.kernel for op in program.ops if isinstance(op, ops.Call)]
        price = sum(one.price for one in statements) + sum(self.best(callee).cycles for callee in calls)
        stack = function.stack + max((self.best(callee).stack for callee in calls), default=0)
        return PortableKernel(name, self._signature(name), function, choices.made, calls, price, stack, len(statements))

    def _search_for(self, name: str) -> Search:
        start = self.best("redc").choices if name in ("mul", "sqr") else {}
        return Search(start, Budget(_WORK * self.effort, 4 * self.effort, 0.04 * self.effort))

    def _scored(self, kernel: PortableKernel) -> Candidate[PortableKernel]:
        return Candidate(kernel, kernel.price, kernel.statements)


@dataclass(frozen=True)
class PortableCompilation:
    job: Job
    field: Field
    kernels: list[PortableKernel]  # those asked for, and those that they call

    @property
    def guarantees(self) -> list[str]:
        return []

    @property
    def figures(self) -> dict[str, Figures]:
        """A kernel's bytes are those of its source, and its cycles are its price."""
        exported = (one for one in self.kernels if one.name in self.job.signatures)
        return {one.name: Figures(one.stack, one.cycles, sum(map(len, one.function.lines))) for one in exported}

    @property
    def lane_figures(self) -> dict[str, Figures]:
        return {}

    def assembly(self, banner: str) -> dict[str, str]:
        return {}

    def c_files(self, manifest: Manifest, banner: str, selftest: bool, rust: bool) -> dict[str, str]:
        return render_c_files(manifest, banner, selftest, rust, self.kernels)


def compile_portable(job: Job, effort: float = 1) -> PortableCompilation:
    compiler = _cheapest_compiler(job, effort)
    for name in job.signatures:
        status.announce(job.name, job.target, "compiling", name, list(job.signatures))
        compiler.best(name)
    return PortableCompilation(job, compiler.field, compiler.with_callees(job.signatures))


def _cheapest_compiler(job: Job, effort: float) -> PortableCompiler:
    """For the cheapest reduction, unless the job names one. Of two that are close, the earlier is simpler."""
    fields = []
    for reduction in applicable_reductions(job) if job.reduction == "auto" else [job.reduction]:
        field = Field(job.prime, job.limb_bits, job.limb_bits, reduction, job.prime, job.square_of_i, job.limbs)
        if job.range == "lazy" and 2 * job.prime <= field.capacity:
            fields.append(replace(field, bound=2 * job.prime))
        if job.range != "lazy" or 4 * job.prime > field.capacity:
            fields.append(field)
    compilers = [PortableCompiler(job, field, effort) for field in fields]
    prices = [one.best("redc").cycles + one.best("add").cycles / 2 for one in compilers]
    return next(one for one, price in zip(compilers, prices) if price <= 1.03 * min(prices))
