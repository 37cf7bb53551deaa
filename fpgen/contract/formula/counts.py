"""Integer expressions of a program's counters: the ends of its loops, and its indices."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from fpgen.contract.formula.definition import FormulaError

_MOST_BITS = 1 << 14


class Nonlinear(NamedTuple):
    """A product of counters, a quotient, a remainder or a power."""

    operator: str
    left: "Count"
    right: "Count"

    @property
    def counters(self) -> frozenset[int]:
        return self.left.counters | self.right.counters

    def at(self, values: Mapping[int, int]) -> int:
        return _computed(self.operator, self.left.at(values), self.right.at(values))


@dataclass(frozen=True)
class Count:
    """A constant plus multiples. A counter is named by the number of its variable."""

    constant: int
    terms: tuple[tuple[int | Nonlinear, int], ...] = ()

    @staticmethod
    def of_counter(variable: int) -> "Count":
        return Count(0, ((variable, 1),))

    @property
    def counters(self) -> frozenset[int]:
        return frozenset().union(*({term} if isinstance(term, int) else term.counters for term, _ in self.terms))

    @property
    def nonlinear(self) -> list[Nonlinear]:
        return [term for term, _ in self.terms if isinstance(term, Nonlinear)]

    def at(self, values: Mapping[int, int]) -> int:
        total = self.constant
        for term, factor in self.terms:
            total += factor * (values[term] if isinstance(term, int) else term.at(values))
        return total

    def __add__(self, other: "Count") -> "Count":
        factors = Counter(dict(self.terms))
        factors.update(dict(other.terms))
        terms = sorted(((term, factor) for term, factor in factors.items() if factor), key=repr)
        return Count(self.constant + other.constant, tuple(terms))

    def __sub__(self, other: "Count") -> "Count":
        return self + other.times(-1)

    def times(self, factor: int) -> "Count":
        return Count(self.constant * factor, tuple((term, own * factor) for term, own in self.terms if factor))

    def applied(self, operator: str, other: "Count") -> "Count":
        if operator in ("+", "-"):
            return self + other if operator == "+" else self - other
        if not (self.terms or other.terms):
            return Count(_computed(operator, self.constant, other.constant))
        if operator == "*" and not (self.terms and other.terms):
            return other.times(self.constant) if other.terms else self.times(other.constant)
        return Count(0, ((Nonlinear(operator, self, other), 1),))


def _computed(operator: str, x: int, y: int) -> int:
    if operator in ("/", "//", "%") and not y:
        raise FormulaError("an integer is divided by 0")
    if operator == "/" and x % y:
        raise FormulaError(f"a quotient by {y} is no integer; write // to round it down")
    if operator == "^" and y < 0:
        raise FormulaError("an integer has a negative exponent")
    bits = {"^": (abs(x).bit_length() - 1) * y, "*": x.bit_length() + y.bit_length()}.get(operator, 0)
    if bits > _MOST_BITS:
        raise FormulaError(f"an integer has over {_MOST_BITS:,} bits; make it smaller")
    if operator == "max":
        return max(x, y)
    return int(x**y) if operator == "^" else x * y if operator == "*" else x % y if operator == "%" else x // y
