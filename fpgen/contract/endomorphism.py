"""The map (x, y) to (beta*x, y) on a curve with a = 0, and the split of a scalar into halves that it allows.

It is Gallant, Lambert and Vanstone's method. The map multiplies the generator's subgroup by a cube root of 1.
"""

from functools import lru_cache
from itertools import count
from typing import NamedTuple

from fpgen.contract.curve import WEIERSTRASS, Curve

Vector = tuple[int, int]
"""It stands for first + factor*second."""

FEWEST_BITS = 160
"""Of an order whose scalars the C can split: half of it must exceed a limb."""


class Endomorphism(NamedTuple):
    beta: int
    factor: int
    basis: tuple[Vector, Vector]  # short, and 0 modulo the order
    rates: tuple[int, int]  # s times each, over the order, is how often that vector goes into (s, 0)

    @property
    def least(self) -> Vector:
        """Below any half, even if a quotient is rounded down by a sixteenth more than 1."""
        first, second = ((17 * sum(min(0, vector[at]) for vector in self.basis)) // 16 for at in (0, 1))
        return first, second

    @property
    def bits(self) -> int:
        """Of a half, once `least` is taken off."""
        return max((17 * sum(abs(vector[at]) for vector in self.basis)) // 16 + 2 for at in (0, 1)).bit_length()


@lru_cache(maxsize=16)
def endomorphism_of(curve: Curve) -> Endomorphism | None:
    p, n, (x, y) = curve.prime, curve.order, curve.generator
    if curve.model != WEIERSTRASS or curve.a or p % 3 != 1 or n % 3 != 1:
        return None
    beta, factor = _cube_root_of_one(p), _cube_root_of_one(n)
    for one in (factor, n - 1 - factor):
        if curve.multiply(one, curve.generator) == ((beta * x) % p, y):
            first, second = _reduced((n, 0), (-one, 1))
            determinant = first[0] * second[1] - first[1] * second[0]
            rates = (second[1] * n // determinant, -first[1] * n // determinant)
            signed = [(-a, -b) if rate < 0 else (a, b) for (a, b), rate in zip((first, second), rates)]
            return Endomorphism(beta, one, (signed[0], signed[1]), (abs(rates[0]), abs(rates[1])))
    return None


def _cube_root_of_one(prime: int) -> int:
    return next(root for base in count(2) if (root := pow(base, prime // 3, prime)) != 1)


def _reduced(long: Vector, short: Vector) -> tuple[Vector, Vector]:
    """By Lagrange's method."""

    def dot(x: Vector, y: Vector) -> int:
        return x[0] * y[0] + x[1] * y[1]

    while True:
        times = (2 * dot(long, short) + dot(short, short)) // (2 * dot(short, short))
        long = long[0] - times * short[0], long[1] - times * short[1]
        if dot(long, long) >= dot(short, short):
            return short, long
        long, short = short, long
