"""What a formula can be evaluated over."""

from collections.abc import Mapping
from typing import Generic, NamedTuple, Protocol, TypeVar

import gmpy2

Element = TypeVar("Element")


class Pair(NamedTuple, Generic[Element]):
    real: Element
    imaginary: Element


class Ring(Protocol[Element]):
    def constant(self, value: int) -> Element: ...

    def add(self, x: Element, y: Element) -> Element: ...

    def subtract(self, x: Element, y: Element) -> Element: ...

    def multiply(self, x: Element, y: Element) -> Element: ...

    def select(self, flag: str, if_true: Element, if_false: Element) -> Element: ...


class Integers:
    """F_p itself."""

    def __init__(self, prime: int, flags: Mapping[str, int] | None = None) -> None:
        self.prime, self._flags = prime, flags or {}

    def constant(self, value: int) -> int:
        return value % self.prime

    def add(self, x: int, y: int) -> int:
        return (x + y) % self.prime

    def subtract(self, x: int, y: int) -> int:
        return (x - y) % self.prime

    def multiply(self, x: int, y: int) -> int:
        return (x * y) % self.prime

    def select(self, flag: str, if_true: int, if_false: int) -> int:
        """A flag is 0 or 1."""
        return (if_false + self._flags[flag] * (if_true - if_false)) % self.prime


class Quadratic(Generic[Element]):
    """A ring with i joined to it, where i^2 is the nonresidue."""

    def __init__(self, base: Ring[Element], nonresidue: int) -> None:
        self.base, self.nonresidue = base, nonresidue

    def constant(self, value: int) -> Pair[Element]:
        return Pair(self.base.constant(value), self.base.constant(0))

    def add(self, x: Pair[Element], y: Pair[Element]) -> Pair[Element]:
        return Pair(self.base.add(x.real, y.real), self.base.add(x.imaginary, y.imaginary))

    def subtract(self, x: Pair[Element], y: Pair[Element]) -> Pair[Element]:
        return Pair(self.base.subtract(x.real, y.real), self.base.subtract(x.imaginary, y.imaginary))

    def multiply(self, x: Pair[Element], y: Pair[Element]) -> Pair[Element]:
        add, multiply = self.base.add, self.base.multiply
        twisted = multiply(self.base.constant(self.nonresidue), multiply(x.imaginary, y.imaginary))
        cross = add(multiply(x.real, y.imaginary), multiply(x.imaginary, y.real))
        return Pair(add(multiply(x.real, y.real), twisted), cross)

    def select(self, flag: str, if_true: Pair[Element], if_false: Pair[Element]) -> Pair[Element]:
        return Pair(*(self.base.select(flag, x, y) for x, y in zip(if_true, if_false)))

    def conjugate(self, x: Pair[Element]) -> Pair[Element]:
        return Pair(x.real, self.base.subtract(self.base.constant(0), x.imaginary))


class Constants(Quadratic[int]):
    """F_p^2 on Python's integers. It serves F_p too, whose elements have no imaginary part."""

    def __init__(self, prime: int, nonresidue: int) -> None:
        super().__init__(Integers(prime), nonresidue)
        self.prime = prime

    def multiply(self, x: Pair[int], y: Pair[int]) -> Pair[int]:
        if x.imaginary or y.imaginary:
            return super().multiply(x, y)
        return Pair((x.real * y.real) % self.prime, 0)

    def power(self, x: Pair[int], exponent: int) -> Pair[int]:
        if not x.imaginary:
            return Pair(int(gmpy2.powmod(x.real, exponent, self.prime)), 0)
        result = self.constant(1)
        for bit in f"{exponent:b}":
            result = self.multiply(result, result)
            result = self.multiply(result, x) if bit == "1" else result
        return result

    def inverse(self, x: Pair[int]) -> Pair[int]:
        """0 for 0."""
        conjugate = self.conjugate(x)
        norm = self.multiply(x, conjugate).real
        return self.multiply(conjugate, Pair(int(gmpy2.invert(norm, self.prime)) if norm else 0, 0))
