"""SIDH parameters for a prime f * 2^a * 3^b - 1: finding them, and writing them as JSON."""

from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Any

import gmpy2

from fpgen.base.errors import InputError
from fpgen.explore.curve import XOnlyCurve
from fpgen.explore.fp2 import Fp2
from fpgen.explore.sidh_model import Side, public_key, shared_value
from fpgen.explore.strategy import optimal_strategy

BROKEN = "SIDH was broken in 2022 (Castryck and Decru). Use it to reproduce papers or as a workload, never for secrecy."
COORDINATES = ("xP", "xQ", "xPminusQ")

_CASES = 2
_SQUARE = Fraction(4, 5)
# By the degree of a step: evaluating the isogeny, and multiplying by the degree, in multiplications.
_STEP_COSTS = {4: (6 + 2 * _SQUARE, 8 + 4 * _SQUARE), 3: (4 + 2 * _SQUARE, 7 + 5 * _SQUARE)}


@dataclass(frozen=True)
class Parameters:
    prime: int
    expression: str
    coefficient: int  # A, in y^2 = x^3 + A x^2 + x
    sides: dict[str, Side]  # "a" has degree 2, and "b" degree 3


def exponents(prime: int) -> tuple[int, int]:
    """a and b, with every 2 and 3 of the cofactor counted in."""
    a, b = (gmpy2.remove(prime + 1, degree)[1] for degree in (2, 3))
    if a < 2 or b < 1:
        raise InputError(
            "the prime is not f*2^a*3^b - 1 with a >= 2 and b >= 1; find one with "
            "`fpgen search 'f*2^a*3^b-1' --where f=1..99 --where a=216 --where b=137`"
        )
    return a, b


def find_parameters(prime: int, expression: str) -> Parameters:
    """On y^2 = x^3 + x, which has (p + 1)^2 points. The same prime always gives the same bases."""
    curve = XOnlyCurve(Fp2.of(0, 0, prime))
    sides = {name: _find_side(curve, degree, e) for name, degree, e in zip("ab", (2, 3), exponents(prime))}
    return Parameters(prime, expression, 0, sides)


def _find_side(curve: XOnlyCurve, degree: int, exponent: int) -> Side:
    order, points = degree**exponent, curve.random_points(Random(degree))

    def of_full_order(above_origin: bool) -> tuple[Fp2, Fp2]:
        while True:
            point = curve.multiply((curve.a.p + 1) // order, next(points))
            bottom = curve.multiply(order // degree, point)
            if point and bottom and above_origin == (not bottom[0]):
                return point

    # With (0, 0) under Q, no kernel P + [k]Q holds it, and the isogeny formulas have no exception.
    q = of_full_order(above_origin=degree == 2)
    while True:
        p = of_full_order(above_origin=False)
        difference = curve.subtract(p, q)
        if difference and curve.weil_pairing(p, q, order) ** (order // degree) - 1:
            return Side(degree, exponent, order.bit_length() - 1, (p[0], q[0], difference[0]))


def to_document(parameters: Parameters) -> dict[str, Any]:
    sides = parameters.sides
    square_term = f" + {parameters.coefficient}x^2" if parameters.coefficient else ""
    return {
        "source": f"Made by `fpgen params`. {BROKEN}",
        "prime": parameters.expression.replace(" ", ""),
        "curve": f"y^2 = x^3{square_term} + x",
        "exponents": {name: side.exponent for name, side in sides.items()},
        "secret_bits": {name: side.secret_bits for name, side in sides.items()},
        "generators": {
            name: {key: [hex(x.real), hex(x.imaginary)] for key, x in zip(COORDINATES, side.basis)}
            for name, side in sides.items()
        },
        "strategies": {
            "a": optimal_strategy(sides["a"].exponent // 2, *_STEP_COSTS[4]).splits,
            "b": optimal_strategy(sides["b"].exponent, *_STEP_COSTS[3]).splits,
        },
        "cases": [known_answer(parameters, Random(seed)) for seed in range(_CASES)],
    }


def known_answer(parameters: Parameters, draw: Random) -> dict[str, str]:
    alice, bob = parameters.sides["a"], parameters.sides["b"]
    secret_a, secret_b = draw.getrandbits(alice.secret_bits), draw.getrandbits(bob.secret_bits)
    public_a, public_b = public_key(alice, bob, secret_a), public_key(bob, alice, secret_b)
    return {
        "secret_a": secret_a.to_bytes(alice.secret_bytes, "little").hex(),
        "secret_b": secret_b.to_bytes(bob.secret_bytes, "little").hex(),
        "public_a": b"".join(x.to_bytes() for x in public_a).hex(),
        "public_b": b"".join(x.to_bytes() for x in public_b).hex(),
        "shared": shared_value(alice, public_b, secret_a).to_bytes().hex(),
    }
