"""Looped kernels in the place of scheduled ones. What has no loop is scheduled, and calls them for all that it can."""

from collections import Counter
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace

from fpgen.backends.asm import Target
from fpgen.backends.asm.loops.aarch64 import A64Writer
from fpgen.backends.asm.loops.arm_thumb2 import ThumbWriter
from fpgen.backends.asm.loops.kernels import SELECTIONS, Builder, builders
from fpgen.backends.asm.loops.msp430x import MspWriter
from fpgen.backends.asm.loops.writer import COMPLEMENT, Writer
from fpgen.backends.asm.loops.x86_64 import X86Writer
from fpgen.backends.asm.mir.instructions import ENTRY, Insn, Value
from fpgen.backends.asm.target import WrittenRoutine
from fpgen.backends.search import Kernel, Request, Scheduler
from fpgen.compiler.algorithms import Policy
from fpgen.compiler.field import Field
from fpgen.contract.kernels import KERNELS

_WRITERS: dict[str, type[Writer]] = {
    "arm-thumb2": ThumbWriter,
    "msp430x": MspWriter,
    "aarch64": A64Writer,
    "x86_64": X86Writer,
}
_FEWEST_LIMBS = 3  # shorter elements take less code without loops
_BYTES_PER_CYCLE = 1


def is_worth_looping(target: str, limbs: int) -> bool:
    return target in _WRITERS and limbs >= _FEWEST_LIMBS


class SmallScheduler(Scheduler):
    has_fast_scans = False

    def __init__(
        self, prefix: str, field: Field, target: Target, policy: Policy, effort: float, request: Request
    ) -> None:
        target = copy(target)
        target.bytes_per_cycle = _BYTES_PER_CYCLE
        policy = replace(policy, inline_products=0, formula_products=0, formula_words=0, shares_square=True)
        super().__init__(field, target, policy, effort, request=request)
        self._prefix = prefix
        self._builders = builders(field) if is_worth_looping(target.chip.isa.name, field.limbs) else {}

    def best(self, name: str) -> Kernel:
        if name in self._builders and name not in self._kernels:
            is_public = name not in self.request.private
            self._kernels[name] = _looped(self, self._prefix, name, self._builders[name], is_public)
        return super().best(name)

    def under(self, policy: Policy, is_affected: Callable[[Kernel], bool], wanted: Iterable[str]) -> "SmallScheduler":
        """There is no more code to share."""
        return self

    def _has_algorithm(self, name: str) -> bool:
        """Products in F_p^2 go to the planner, since their own algorithm has its additions inline."""
        return super()._has_algorithm(name) and not name.startswith("fp2_")


def with_looped_selections(scheduler: Scheduler, prefix: str, kernels: list[Kernel]) -> list[Kernel]:
    """For a field that nearly fills its chip: loops for the swaps and selections that no other kernel calls."""
    names = SELECTIONS.keys() - {callee for kernel in kernels for callee in kernel.routine.calls}
    return [
        _looped(scheduler, prefix, kernel.name, SELECTIONS[kernel.name], True) if kernel.name in names else kernel
        for kernel in kernels
    ]


def _looped(scheduler: Scheduler, prefix: str, name: str, builder: Builder, is_public: bool) -> Kernel:
    field, target, signature = scheduler.field, scheduler.target, KERNELS[name]
    code = _WRITERS[target.chip.isa.name](field, target.chip, prefix, signature)
    builder(code)
    arguments = tuple(
        Value(0, register=register, points_to=argument.name if argument.elements else None)
        for argument, register in zip(signature.arguments, code.ARGUMENTS)
    )
    frame_calls = code.calls + [COMPLEMENT] * code.calls_for_table  # for the frame, that is a call like any other
    routine = WrittenRoutine([Insn(ENTRY, arguments)], code.saved, code.frame, frame_calls, lines=code.lines)
    target.finish(routine)
    routine.table = code.table(field) if code.uses_complement else []
    routine.products = code.products
    routine.cycles += Counter({purpose: round(cycles) for purpose, cycles in code.cycles.items()})
    callees = [scheduler.best(callee) for callee in code.calls]
    target.connect(routine, [callee.routine for callee in callees], is_public)
    stack = target.stack_bytes(routine, max((callee.stack for callee in callees), default=0))
    spent = sum((callee.spent for callee in callees), routine.cycles)
    products = code.products + sum(callee.products for callee in callees)
    memory = stack + sum(argument.elements for argument in signature.arguments) * field.words * code.word_bytes
    routine.framing = target.listing(routine, prefix, f"{prefix}_{name}").frame
    routine.calls = code.calls
    return Kernel(name, signature, routine, {"code": "loops"}, spent, products, stack, memory, 0, None)
