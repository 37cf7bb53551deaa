"""Looped kernels in the place of scheduled ones. What has no loop is scheduled, and calls them for all that it can."""

from collections.abc import Callable, Container, Iterable
from copy import copy
from dataclasses import replace

from fpgen.backends.asm import Target
from fpgen.backends.search.request import Request
from fpgen.backends.search.scheduler import Kernel, Scheduler
from fpgen.compiler.algorithms import Policy
from fpgen.compiler.algorithms.looped import SELECTIONS, has_loops
from fpgen.compiler.field import Field

_FEWEST_LIMBS = 3  # shorter elements take less code without loops
_BYTES_PER_CYCLE = 1


def is_worth_looping(limbs: int) -> bool:
    return limbs >= _FEWEST_LIMBS


class SmallScheduler(Scheduler):
    has_fast_scans = False

    def __init__(self, field: Field, target: Target, policy: Policy, effort: float, request: Request) -> None:
        target = copy(target)
        target.bytes_per_cycle = _BYTES_PER_CYCLE
        policy = replace(policy, inline_products=0, formula_products=0, formula_words=0, shares_square=True)
        super().__init__(field, target, policy, effort, request=request)

    def best(self, name: str) -> Kernel:
        if name not in self._kernels and is_worth_looping(self.field.limbs) and has_loops(name, self.field):
            self._kernels[name] = self.looped(name)
        return super().best(name)

    def under(self, policy: Policy, is_affected: Callable[[Kernel], bool], wanted: Iterable[str]) -> "SmallScheduler":
        """There is no more code to share."""
        return self

    def _has_algorithm(self, name: str) -> bool:
        """Products in F_p^2 go to the planner, since their own algorithm has its additions inline."""
        return super()._has_algorithm(name) and not name.startswith("fp2_")


def with_looped_selections(scheduler: Scheduler, kernels: list[Kernel], helpers: Container[str]) -> list[Kernel]:
    """For a field that nearly fills its chip: loops for the swaps and selections that only helpers call."""
    callers = (kernel for kernel in kernels if kernel.name not in helpers)
    names = set(SELECTIONS) - {callee for kernel in callers for callee in kernel.routine.calls}
    return [scheduler.looped(kernel.name) if kernel.name in names else kernel for kernel in kernels]
