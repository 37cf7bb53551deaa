"""The small primes of CSIDH: their addition chains, and the batches that bound a secret's exponents."""

from functools import cache
from math import comb
from random import Random
from typing import NamedTuple


class Batch(NamedTuple):
    primes: tuple[int, ...]  # the smallest first
    bound: int  # on the sum of their exponents' magnitudes

    def random_exponents(self, draw: Random) -> list[int]:
        """Uniform among those within the bound."""
        exponents, budget = [], self.bound
        for later in reversed(range(len(self.primes))):
            options = range(-budget, budget + 1)
            exponents += draw.choices(options, [vectors_within(later, budget - abs(one)) for one in options])
            budget -= abs(exponents[-1])
        return exponents


def vectors_within(length: int, budget: int) -> int:
    """How many integer vectors of this length have magnitudes that add up to at most `budget`."""
    return sum((comb(length, nonzero) * comb(budget, nonzero)) << nonzero for nonzero in range(length + 1))


@cache
def chain_bits(prime: int) -> int:
    """The shortest differential chain for an odd prime, in the form that `multiply_by_chain` reads."""

    def back_from(a: int, b: int) -> int:
        bits = 1
        while b > 2:
            bits, (a, b) = 2 * bits + (2 * a < b), sorted((a, b - a))
        return bits

    return min(back_from(a, prime - a) for a in range(1, prime // 2 + 1))
