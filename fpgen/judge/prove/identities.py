"""Polynomial identities mod p between a formula and a kernel's steps.

Multiplied out, a formula may have more terms than there is memory. So each of its values is a symbol that is defined
by earlier ones, and a difference is shown to be zero by putting in definitions, newest first, only until it is.
"""

from collections.abc import Iterable

from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.fingerprints import Fingerprints

_MOST_TERMS, _HIGHEST_DEGREE = 4000, 16


class Symbols:
    """A ring of symbols. A flag is one too: nothing here rests on its being 0 or 1."""

    def __init__(self, prime: int) -> None:
        self._prime = prime
        self._definitions: list[Poly | None] = []
        self._flags: dict[str, Poly] = {}
        self._fingerprints = Fingerprints(prime)  # they only propose, and `is_zero` decides

    def unknown(self) -> Poly:
        return self._new(None)

    def constant(self, value: int) -> Poly:
        return Poly.of(value % self._prime)

    def add(self, x: Poly, y: Poly) -> Poly:
        return self._named(x + y)

    def subtract(self, x: Poly, y: Poly) -> Poly:
        return self._named(x - y)

    def multiply(self, x: Poly, y: Poly) -> Poly:
        return self._named(x * y)

    def select(self, flag: str, if_true: Poly, if_false: Poly) -> Poly:
        return self._named(self.selected(flag, if_true, if_false))

    def selected(self, flag: str, if_true: Poly, if_false: Poly) -> Poly:
        if flag not in self._flags:
            self._flags[flag] = self.unknown()
        return if_false + self._flags[flag] * (if_true - if_false)

    def short(self, poly: Poly, scales: Iterable[int]) -> Poly:
        """The same polynomial mod p, as one symbol times one of the scales if it is that."""
        poly = poly.modulo(self._prime)
        alike = self._fingerprints.alike(poly, scales)
        return next((other.modulo(self._prime) for other in alike if self.is_zero(poly - other)), poly)

    def is_zero(self, poly: Poly) -> bool:
        """False may only mean that it took too long to tell."""
        while poly := poly.modulo(self._prime):
            defined = {
                symbol: meaning for symbol in poly.variables if (meaning := self._definitions[symbol]) is not None
            }
            if not defined or len(poly) > _MOST_TERMS or max(map(len, poly)) > _HIGHEST_DEGREE:
                return False
            poly = poly.substituted({max(defined): defined[max(defined)]})
        return True

    def _named(self, poly: Poly) -> Poly:
        poly = self.short(poly, [1])
        return poly if poly.constant is not None or poly.alone is not None else self._new(poly)

    def _new(self, definition: Poly | None) -> Poly:
        self._definitions.append(definition)
        self._fingerprints.add(definition)
        return Poly.variable(len(self._definitions) - 1)
