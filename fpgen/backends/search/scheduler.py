"""The best kernels of one field on one target."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from math import fsum, inf

from fpgen.backends.asm import Routine, Target
from fpgen.backends.asm.control.routine import looped, written
from fpgen.backends.asm.control.writer import Writer
from fpgen.backends.asm.mir.instructions import Temp
from fpgen.backends.asm.schedule.candidate import schedule
from fpgen.backends.asm.schedule.verify import verify
from fpgen.backends.asm.target import WrittenRoutine
from fpgen.backends.search.chooser import Chooser, Search, Trial
from fpgen.backends.search.descent import Budget, Candidate, Made
from fpgen.backends.search.request import Request
from fpgen.base import cache
from fpgen.compiler.algorithms import Policy
from fpgen.compiler.algorithms.looped import looped_kernel, looped_part
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Program
from fpgen.compiler.ir.control import Call, Repeat, executed
from fpgen.compiler.ir.passes import LoopedKernel
from fpgen.compiler.plan import BY_CALLS, CALLS_OVER_FP2, Plan
from fpgen.compiler.programs.profile import profile
from fpgen.contract.inversion import RUN_KINDS, Sizes
from fpgen.contract.kernels import Signature
from fpgen.contract.manifest_format import Spent

# For each unit of effort, how many instructions to schedule for a kernel.
_WORK = {"mul": 26_000, "sqr": 26_000, "mul_wide": 16_000, "redc": 12_000, "fp2_mul": 16_000, "fp2_sqr": 12_000}
_OTHER_WORK, _PRIMITIVE_WORK = 7_000, 1500
_FORMULA_WORK, _STEP_WORK = 14_000, 3000
_FEWEST_CANDIDATES, _FEWEST_FOR_FORMULA = 3, 5
_BARE_PRIMITIVES = ("merge", "combine", "combine_mod_p")
_CALLED_BY_BLOCKS = ("add", "sub", "mul", "sqr", "half", "neg")

# A kernel's search starts from the choices that won for these, its parts.
_PARTS = {
    "mul": ("redc", "mul_wide"),
    "sqr": ("mul", "sqr_wide"),
    "sqr_wide": ("mul_wide",),
    "fp2_mul": ("mul",),
    "fp2_sqr": ("mul",),
}


@dataclass
class Kernel:
    name: str
    signature: Signature
    routine: Routine
    choices: dict[str, Hashable]
    spent: Counter[str]  # modelled cycles by what they go to, callees included
    products: int  # limb multiplications, callees included
    stack: int
    memory: int  # its stack and its arrays
    surcharge: float  # callees included
    plan: Plan | None  # of a formula
    tried: list[Trial] = field(default_factory=list)
    profile: list[Spent] = field(default_factory=list)  # of a program

    @property
    def calls(self) -> list[str]:
        return self.routine.calls

    @property
    def cycles(self) -> int:
        return self.spent.total()

    @property
    def cost(self) -> float:
        return self.cycles + self.surcharge


class Scheduler(Chooser[Kernel]):
    """The best kernels of one field on one target, each searched for when it is first asked for."""

    has_fast_scans = has_own_divsteps = True

    def __init__(
        self,
        field: Field,
        target: Target,
        policy: Policy,
        effort: float = 1,
        *,
        request: Request | None = None,
        fixed: Made | None = None,
    ) -> None:
        """The search leaves the `fixed` choices alone."""
        self.target, self._fixed = target, fixed or {}
        super().__init__(field, policy, effort, request, (target.chip, target.bytes_per_cycle, self._fixed))

    @property
    def step_budget(self) -> Budget:
        return Budget(_STEP_WORK * self.effort, 4 * self.effort, 0.04 * self.effort)

    def price_step(self, program: Program, choices: Choices) -> tuple[float, int]:
        routine = schedule(program, self.target, Choices(), choices)
        # The registers are saved once for the whole formula.
        cycles = routine.cycles.total() - routine.cycles["prologue"] + routine.surcharge
        return cycles + self.target.code_bytes(routine) / self.target.bytes_per_cycle, len(routine.insns)

    def _accept(self, kernel: Kernel) -> None:
        verify(kernel.routine.insns, kernel.routine.lowered, self.field.word_bits // 8)
        is_called_often = self.request.bare and (self.request.calls_often or self.target.prefers_calls)
        if is_called_often and kernel.name in _CALLED_BY_BLOCKS and not kernel.calls:
            self.target.add_bare_entry(kernel.routine)
            kernel.spent, kernel.stack = Counter(kernel.routine.cycles), self.target.stack_bytes(kernel.routine, 0)

    def by_calls(self, name: str) -> Kernel:
        """A formula as a user would write it with the field's kernels."""
        return self.candidate(name, Choices(BY_CALLS))

    def candidate(self, name: str, choices: Choices) -> Kernel:
        plan, program = self._program(name, choices)
        routine = schedule(program, self.target, choices, choices, self.changes(name))
        callees = [self.best(callee) for callee in routine.calls]
        routine.bare_callees = {one.name for one in callees if one.routine.bare_entry and routine.changes}
        self.target.connect(routine)
        return self._kernel(name, routine, [(callee, 1) for callee in callees], choices.made, plan)

    def changes(self, name: str) -> list[str]:
        primitive = self.request.primitives.get(name)
        is_bare = name in self.request.bare or (
            primitive and primitive.kind in _BARE_PRIMITIVES and self.field.word_bits < 64
        )
        return self.target.bare_registers if is_bare else []

    def best(self, name: str) -> Kernel:
        primitive, modulus = self.request.primitives.get(name), self.request.modulus
        kind = primitive.of_inversion if primitive and name not in self._kernels else None
        if kind and modulus and (part := looped_part(kind, self.field, self._keeps_factor, modulus)):
            self._kernels[name] = self.looped(name, part)
        return super().best(name)

    @property
    def _keeps_factor(self) -> bool:
        return self.target.chip.multiplier_base is None

    def looped(self, name: str, kernel: LoopedKernel | None = None) -> Kernel:
        kernel = kernel or looped_kernel(name, self.field, self._keeps_factor)
        routine = looped(kernel, name, self.field, self.target, self.request.prefix, self.changes(name))
        callees = [self.best(callee) for callee in routine.calls]
        return self._kernel(name, routine, [(callee, 1) for callee in callees], {"code": "loops"}, None)

    def _written(self, name: str) -> Kernel:
        driver, primitive = self.request.drivers[name], self.request.primitives.get(name)

        def own_way(code: Writer) -> bool:
            if primitive and primitive.kind == "divsteps" and self.has_own_divsteps:
                loop = next((one for one in driver.body if isinstance(one, Repeat)), None)
                return code.divsteps(Sizes(self.field.prime, self.field.limb_bits), round(loop.rounds) if loop else 1)
            if primitive and primitive.kind == "batch" and self.has_own_divsteps:
                return code.batch(Sizes(self.field.prime, self.field.limb_bits).batch_steps)
            code.saves_space = self.request.is_thrifty
            if primitive and primitive.kind == "scan" and primitive.entries > 2 and self.has_fast_scans:
                return code.scan(primitive.entries, primitive.parts * self.field.words)
            return False

        lost = next(filter(None, map(self.changes, driver.calls)), [])
        keepers = set(filter(self._keeps_first, driver.calls))
        routine = written(driver, self.target, self.request.prefix, self.request.suffix, name, own_way, lost, keepers)
        calls = [(self.best(one.routine), times) for one, times in executed(driver.body) if isinstance(one, Call)]
        kernel = self._kernel(name, routine, calls, {"code": "loops"}, None)
        kernel.profile = profile(driver.body, lambda callee: self.best(callee).cycles)
        return kernel

    def _keeps_first(self, name: str) -> bool:
        primitive = self.request.primitives.get(name)
        if not (self.target.has_still_pointers and primitive and primitive.kind in RUN_KINDS):
            return False
        if isinstance(routine := self.best(name).routine, WrittenRoutine):
            return self.has_own_divsteps
        results = (one for insn in routine.insns[1:] for one in insn.results if isinstance(one, Temp))
        return all(one.register != routine.arguments[0].register for one in results)

    def _kernel(
        self,
        name: str,
        routine: Routine,
        calls: list[tuple[Kernel, float]],
        choices: dict[str, Hashable],
        plan: Plan | None,
    ) -> Kernel:
        """Each callee comes with how often it is called."""
        signature, spent = self._signature(name), Counter(routine.cycles)
        for callee, times in calls:
            spent.update({purpose: round(times * cycles) for purpose, cycles in callee.spent.items()})
            if callee.name in routine.bare_callees and (entry := callee.routine.bare_entry):
                spent["prologue"] -= round(times * entry.cycles)
        products = routine.products + round(sum(times * callee.products for callee, times in calls))
        stack = self.target.stack_bytes(routine, max((callee.stack for callee, _ in calls), default=0))
        surcharge = fsum([routine.surcharge, *(times * callee.surcharge for callee, times in calls)])
        memory = stack + signature.elements * self.field.words * self.field.word_bits // 8
        return Kernel(name, signature, routine, choices, spent, products, stack, memory, surcharge, plan)

    def _search_for(self, name: str) -> Search:
        start, effort = dict(self._fixed), self.effort
        for part in _PARTS.get(name, ()) if self._has_algorithm(name) else ():
            start |= self.best(part).choices
        if name in self.request.primitives:
            budget = Budget(_PRIMITIVE_WORK * effort, _FEWEST_CANDIDATES * effort, 0.04 * effort)
            return Search(start, budget, self._fixed, [{"signs": "by lifting"}])
        if name not in self.request.formulas:
            budget = Budget(_WORK.get(name, _OTHER_WORK) * effort, _FEWEST_CANDIDATES * effort, 0.04 * effort)
            return Search(start, budget, self._fixed)
        definition = self.request.formulas[name].definition
        openings = [CALLS_OVER_FP2] if definition and (definition.over == "fp2" or self._allowance(name)) else []
        budget = Budget(_FORMULA_WORK * effort, _FEWEST_FOR_FORMULA * effort, 0.04 * effort)
        return Search(start, budget, self._fixed, openings, [BY_CALLS])

    def _scored(self, kernel: Kernel) -> Candidate[Kernel]:
        score = self._priced(kernel, kernel.cost, self.target.bytes_per_cycle)
        return Candidate(kernel, score * (100 if self._is_too_deep(kernel) else 1), len(kernel.routine.insns))

    def _rank(self, kernel: Kernel) -> tuple[float, ...]:
        return self._is_too_deep(kernel), self._priced(kernel, kernel.cycles, inf)

    def _priced(self, kernel: Kernel, cycles: float, bytes_per_cycle: float) -> float:
        """With a price on its bytes. A formula with a share must earn them from the whole program's time."""
        size, allowance = self.target.code_bytes(kernel.routine), self._allowance(kernel.name)
        return cycles * (1 + size / allowance) if allowance else cycles + size / bytes_per_cycle

    def _allowance(self, name: str) -> float:
        """The bytes that all of a formula's time is worth, or 0 where the spec or the target does not say."""
        return self.request.shares.get(name, 0) * self.target.bytes_per_percent

    def _is_too_deep(self, kernel: Kernel) -> bool:
        return kernel.memory > self.target.memory_limit


class ImprovingScheduler(Scheduler):
    """For a core that improves on a plainer one. No kernel is slower here than that one's code would be."""

    def __init__(self, plainer: Scheduler, target: Target, policy: Policy) -> None:
        self._plainer = plainer
        super().__init__(plainer.field, target, policy, plainer.effort, request=plainer.request)
        self.identity = cache.digest((self.identity, plainer.identity))

    def _adopt(self, policy: Policy) -> None:
        self.policy, self._tuner, self._planner = policy, self._plainer._tuner, self._plainer._planner

    def under(
        self, policy: Policy, is_affected: Callable[[Kernel], bool], wanted: Iterable[str]
    ) -> "ImprovingScheduler":
        other = ImprovingScheduler(self._plainer.under(policy, is_affected, wanted), self.target, policy)
        other._refused = self._refused
        return other

    def refusing(self, refused: Mapping[str, int]) -> "ImprovingScheduler":
        other = ImprovingScheduler(self._plainer.refusing({}), self.target, self.policy)
        other._refused = dict(refused)
        return other

    def _search_for(self, name: str) -> Search:
        theirs, usual = self._plainer.best(name).choices, super()._search_for(name)
        budget = usual.budget._replace(work=usual.budget.work / 2)
        search = usual._replace(budget=budget, rivals=[*usual.rivals, theirs])
        if self._has_algorithm(name) or name in self.request.primitives:
            return search._replace(openings=[theirs])
        # The plan stands, and only this core's own choices are tried.
        return search._replace(start=theirs, fixed=theirs, openings=())
