"""From a job for the `c` target to its functions. The search prices a candidate by its operations on words."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from fpgen.backends.c import function_of, lower
from fpgen.backends.c.control import driver_function, with_x86_divsteps
from fpgen.backends.c.kernel import PortableKernel
from fpgen.backends.c.words import PRODUCT_PRICE
from fpgen.backends.emit.c_files import render_c_files
from fpgen.backends.interface import Compiled, Figures
from fpgen.backends.jobs import applicable_reductions
from fpgen.backends.search.chooser import Chooser, Search
from fpgen.backends.search.descent import Budget, Candidate, Made
from fpgen.backends.search.request import Request, request_for
from fpgen.base import status
from fpgen.compiler.algorithms import Policy
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Program, ops
from fpgen.compiler.ir.control import Call, executed
from fpgen.compiler.programs.profile import profile
from fpgen.contract.inversion import Sizes
from fpgen.contract.manifest import Manifest
from fpgen.contract.primitives import Primitive
from fpgen.spec import Job

_WORK, _STEP_WORK = 4000, 800  # for each unit of effort, how many statements to price
_ACCUMULATORS = 8
_SETTLED = ("signs",)  # the other way subtracts, which is dear where a compiler has no borrow flag
_MOST_JOINED_LIMBS = 9  # in an inversion that is one function
# A C compiler's time grows faster than a function's length, so less is inlined than in assembly.
_FOR_SPEED = Policy(None, 24, 300, product_price=PRODUCT_PRICE, formula_products=200, formula_words=400)
_FOR_SIZE = replace(_FOR_SPEED, inline_products=0, shares_square=True, formula_products=0, formula_words=0)
_POLICIES = {"speed": _FOR_SPEED, "size": _FOR_SIZE}


class PortableCompiler(Chooser[PortableKernel]):
    def __init__(self, job: Job, field: Field, effort: float) -> None:
        self._prefix = job.name
        policy = replace(_POLICIES[job.optimize], karatsuba=job.karatsuba)
        super().__init__(field, policy, effort, request_for(job, field, _ACCUMULATORS), job.target)

    @property
    def step_budget(self) -> Budget:
        return Budget(_STEP_WORK * self.effort, 2, 0)

    def price_step(self, program: Program, choices: Choices) -> tuple[float, int]:
        statements = lower(program, "")
        return sum(one.price for one in statements), len(statements)

    def choices_like(self, kernel: str) -> Made:
        return {}

    def candidate(self, name: str, choices: Choices) -> PortableKernel:
        program = self._program(name, choices)[1]
        statements = lower(program, self._prefix)
        function = function_of(program, statements)
        calls = [op.kernel for op in program.ops if isinstance(op, ops.KernelInvocation)]
        price = sum(one.price for one in statements) + sum(self.best(callee).cycles for callee in calls)
        stack = function.stack + max((self.best(callee).stack for callee in calls), default=0)
        return PortableKernel(
            name, self._signature(name), program, function, choices.made, calls, price, stack, len(statements)
        )

    def _written(self, name: str) -> PortableKernel:
        driver = self.request.drivers[name]
        function, statements = driver_function(driver, self._prefix, self.field.word_bits), list(executed(driver.body))
        if self.request.primitives.get(name) == Primitive("divsteps") and self.field.word_bits == 64:
            function = with_x86_divsteps(function, Sizes(self.field.prime, self.field.limb_bits))
        price = sum(
            times * (1 + (self.best(one.routine).cycles if isinstance(one, Call) else 0)) for one, times in statements
        )
        stack = function.stack + max((self.best(callee).stack for callee in driver.calls), default=0)
        kernel = PortableKernel(
            name, driver.signature, driver, function, {}, driver.calls, price, stack, len(statements)
        )
        return replace(kernel, profile=profile(driver.body, lambda callee: self.best(callee).cycles))

    def _search_for(self, name: str) -> Search:
        start = self.best("redc").choices if name in ("mul", "sqr") else {}
        return Search(start, Budget(_WORK * self.effort, 4 * self.effort, 0.04 * self.effort), _SETTLED)

    def _scored(self, kernel: PortableKernel) -> Candidate[PortableKernel]:
        return Candidate(kernel, kernel.price, kernel.statements)


@dataclass(frozen=True)
class PortableCompilation:
    job: Job
    field: Field
    kernels: list[PortableKernel]  # those asked for, and those that they call
    request: Request

    @property
    def guarantees(self) -> list[str]:
        return []

    @property
    def figures(self) -> dict[str, Figures]:
        """A kernel's bytes are those of its source, and its cycles are its price."""
        names = self.job.exported
        exported = (one for one in self.kernels if one.name in names)
        return {
            one.name: Figures(one.stack, one.cycles, sum(map(len, one.function.lines)), profile=one.profile)
            for one in exported
        }

    @property
    def routines(self) -> dict[str, Figures]:
        return {}

    @property
    def table_bytes(self) -> int:
        return 0

    @property
    def lane_figures(self) -> dict[str, Figures]:
        return {}

    def assembly(self, banner: str) -> dict[str, str]:
        return {}

    def c_files(self, manifest: Manifest, banner: str, selftest: bool, rust: bool) -> dict[str, str]:
        return render_c_files(manifest, banner, selftest, rust, self.kernels)

    def witness(self) -> Compiled:
        from fpgen.backends.c.witness import witness_of

        return witness_of(self.job, self.field, self.kernels, self.request)

    @property
    def searched(self) -> set[str]:
        return {kernel.name for kernel in self.kernels} - self.request.drivers.keys()


def compile_portable(job: Job, effort: float = 1, refused: Mapping[str, int] | None = None) -> PortableCompilation:
    compiler = _cheapest_compiler(job, effort)
    compiler = compiler.refusing(refused) if refused else compiler
    for name in (names := job.exported):
        status.announce(job.name, job.target, "compiling", name, names)
        compiler.best(name)
    field, request = compiler.field, compiler.request
    is_short = field.word_bits == 64 and field.limbs <= _MOST_JOINED_LIMBS
    joined = {name for name, one in request.primitives.items() if one.of_inversion and is_short}
    kernels = [replace(kernel, is_joined=kernel.name in joined) for kernel in compiler.with_callees(names)]
    return PortableCompilation(job, field, kernels, request)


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
