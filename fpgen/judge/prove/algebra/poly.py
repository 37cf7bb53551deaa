"""Polynomials with integer coefficients."""

from collections.abc import Iterable, Mapping
from itertools import chain
from math import gcd

Monomial = tuple[int, ...]  # the numbers of its variables, newest first; () is the constant term


def times(left: Monomial, right: Monomial) -> Monomial:
    return tuple(sorted(left + right, reverse=True)) if left and right else left or right


def without(monomial: Monomial, variable: int) -> Monomial:
    index = monomial.index(variable)
    return monomial[:index] + monomial[index + 1 :]


class Poly(dict[Monomial, int]):
    """No coefficient is zero, so the zero polynomial is empty. Only `include` changes one in place."""

    __slots__ = ()

    @staticmethod
    def of(value: "Poly | int") -> "Poly":
        return value if isinstance(value, Poly) else Poly({(): value} if value else {})

    @staticmethod
    def variable(number: int) -> "Poly":
        return Poly({(number,): 1})

    @staticmethod
    def weighted(parts: Iterable[tuple[int, "Poly"]]) -> "Poly":
        total = Poly()
        for weight, part in parts:
            total.include(part, weight)
        return total

    def include(self, other: Mapping[Monomial, int], weight: int = 1, cofactor: Monomial = ()) -> None:
        """Add weight * cofactor * other."""
        for monomial, coefficient in other.items():
            if cofactor:
                monomial = times(monomial, cofactor)
            if total := self.get(monomial, 0) + weight * coefficient:
                self[monomial] = total
            else:
                self.pop(monomial, None)

    def __add__(self, other: "Poly | int") -> "Poly":
        return Poly.weighted([(1, self), (1, Poly.of(other))])

    def __sub__(self, other: "Poly | int") -> "Poly":
        return Poly.weighted([(1, self), (-1, Poly.of(other))])

    def __rsub__(self, other: int) -> "Poly":
        return Poly.of(other) - self

    def __neg__(self) -> "Poly":
        return self * -1

    def __mul__(self, other: "Poly | int") -> "Poly":
        product = Poly()
        for monomial, coefficient in Poly.of(other).items():
            product.include(self, coefficient, monomial)
        return product

    __radd__, __rmul__ = __add__, __mul__

    def divided(self, divisor: int) -> "Poly":
        """The divisor must divide every coefficient."""
        return Poly({monomial: coefficient // divisor for monomial, coefficient in self.items()})

    def modulo(self, modulus: int) -> "Poly":
        return Poly({monomial: rest for monomial, coefficient in self.items() if (rest := coefficient % modulus)})

    def substituted(self, values: "Mapping[int, Poly | int]") -> "Poly":
        if not values or values.keys().isdisjoint(chain.from_iterable(self)):
            return self
        result = Poly()
        for monomial, coefficient in self.items():
            factor = Poly.of(coefficient)
            for variable in monomial:
                if variable in values:
                    factor = factor * values[variable]
            result.include(factor, 1, tuple(variable for variable in monomial if variable not in values))
        return result

    @property
    def constant(self) -> int | None:
        """The value, if there is no variable."""
        return self.get((), 0) if len(self) == (() in self) else None

    @property
    def alone(self) -> int | None:
        """The variable, if this is nothing but one."""
        if len(self) != 1:
            return None
        [(monomial, coefficient)] = self.items()
        return monomial[0] if len(monomial) == 1 and coefficient == 1 else None

    @property
    def variables(self) -> set[int]:
        return {variable for monomial in self for variable in monomial}

    @property
    def content(self) -> int:
        return gcd(*self.values())

    @property
    def key(self) -> frozenset[tuple[Monomial, int]]:
        return frozenset(self.items())
