"""Guess which symbol a polynomial equals, from its values at a few points. A wrong guess only costs time."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import prod

from fpgen.judge.prove.algebra.poly import Poly

_BITS = 64  # of all the values together
_MOST_GUESSES = 8


class Fingerprints:
    def __init__(self, prime: int) -> None:
        self._prime, self._random = prime, random.Random(0)
        self._points = range(2 + _BITS // prime.bit_length())
        self._values: list[tuple[int, ...]] = []  # of each symbol
        self._symbols: dict[tuple[int, ...], list[int]] = defaultdict(list)

    def add(self, definition: Poly | None) -> None:
        """The next symbol."""
        values = (
            tuple(self._random.randrange(self._prime) for _ in self._points)
            if definition is None
            else self._of(definition)
        )
        self._symbols[values].append(len(self._values))
        self._values.append(values)

    def alike(self, poly: Poly, scales: Iterable[int]) -> Iterator[Poly]:
        values = self._of(poly)
        if len(set(values)) == 1:
            yield Poly.of(values[0])
        for scale in dict.fromkeys(scale % self._prime for scale in scales):
            inverse = pow(scale, -1, self._prime)
            for symbol in self._symbols.get(tuple((value * inverse) % self._prime for value in values), [])[
                -_MOST_GUESSES:
            ]:
                yield Poly.variable(symbol) * scale

    def _of(self, poly: Poly) -> tuple[int, ...]:
        return tuple(
            sum(weight * prod(self._values[symbol][point] for symbol in monomial) for monomial, weight in poly.items())
            % self._prime
            for point in self._points
        )
