"""What can be known. Each holds for all inputs of the code, and only the kernel makes one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from fpgen.judge.prove.algebra.poly import Poly

Case = frozenset[tuple[int, int]]
"""Variables and their values. A theorem with a case holds for the inputs that give them those values."""

ALWAYS: Case = frozenset()


@dataclass(frozen=True)
class Equation:
    left: Poly
    right: Poly

    @cached_property
    def zero(self) -> Poly:
        return self.left - self.right if self.right else self.left


@dataclass(frozen=True)
class Bound:
    """poly <= most. If that is plainly false, it says that its case cannot occur."""

    poly: Poly
    most: int
    case: Case = ALWAYS

    @property
    def is_absurd(self) -> bool:
        return self.poly.constant is not None and self.poly.constant > self.most


@dataclass(frozen=True)
class Divisibility:
    poly: Poly
    modulus: int
    case: Case = ALWAYS


Step = tuple[int, tuple[int, ...], Equation | int]
"""A weight, times a monomial, times an equation's `zero`. A variable stands for the equation that defines it."""

Steps = Iterable[Step]
"""A sum of those. Whoever chose them, it is zero."""
