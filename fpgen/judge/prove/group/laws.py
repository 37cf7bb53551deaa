"""What a point formula may be used as. A formula obeys a law only once `identities` has shown that it does.

An element is written as a product. x1 and y1 are the coordinates of point 1; sum1 is y1 + x1, and gap1 is y1 - x1.
Points 1 and 2 are operands, and 3 is the result. s, u and z are any elements but 0, and each of `units` is one that the
law makes. On a Weierstrass curve x and y imply that the point is finite, and X, Y and Z are (x, y, 1), or (0, 1, 0) at
infinity. On a Montgomery curve U and V are (u, 1), or (1, 0) at infinity.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Literal, NamedTuple

from fpgen.contract.curve import EDWARDS, WEIERSTRASS, Curve
from fpgen.judge.prove.algebra.poly import Poly

Rule = Literal["same", "negate", "map", "double", "chord", "add", "start", "step"]
"""`negate` does so if the flag is set. `map` is the endomorphism. `chord` adds two points that must be neither equal
nor opposite."""


class LawTerm(NamedTuple):
    numbers: tuple[str, ...]  # integers, 1/2, a and d
    coordinates: tuple[str, ...]
    point: int
    units: Mapping[str, int]  # with their exponents


class Law(NamedTuple):
    rule: Rule
    inputs: str
    outputs: str
    units: Mapping[str, str] = {}
    """Each as a product. Its other factors are never 0: y1 in a group of odd order, run = x2 - x1 for a chord, and on a
    complete Edwards curve plus and minus, which are 1 + d*x1*x2*y1*y2 and 1 - that."""
    cited: Callable[..., list[Poly]] | None = None
    """For a law that rests on a published theorem: the very polynomials of which that speaks."""


@cache
def products(text: str) -> list[LawTerm]:
    found = []
    for factors in (one.split() for one in text.split(",")):
        numbers = [one for one in factors if one[0] in "-0123456789" or one in ("a", "d")]
        coordinates = [one for one in factors if one not in numbers and "^" not in one and one[-1].isdigit()]
        powers = (one.partition("^") for one in factors if one not in numbers + coordinates)
        units = {name: int(exponent or 1) for name, _, exponent in powers}
        point = int(coordinates[0][-1]) if coordinates else 0
        found.append(LawTerm(tuple(numbers), tuple(sorted(one[:-1] for one in coordinates)), point, units))
    return found


def number_of(product: LawTerm, curve: Curve) -> int:
    total, named = 1, {"a": curve.a, "d": curve.d, "1/2": (curve.prime + 1) // 2}
    for factor in product.numbers:
        total *= named[factor] if factor in named else int(factor)
    return total % curve.prime


def _complete_sum(curve: Curve, flag: bool, *points: Poly) -> list[Poly]:
    """Bosma and Lenstra's law, as Renes, Costello and Batina give it. It fails only if the difference has order 2."""
    (x1, y1, z1, x2, y2, z2), a, b = points, curve.a, curve.b
    xx, yy, zz, xy, xz, yz = x1 * x2, y1 * y2, z1 * z2, x1 * y2 + x2 * y1, x1 * z2 + x2 * z1, y1 * z2 + y2 * z1
    below, above = yy - xz * a - zz * (3 * b), yy + xz * a + zz * (3 * b)
    first, second = xx * a + xz * (3 * b) - zz * (a * a), xx * 3 + zz * a
    return [xy * below - yz * first, second * first + above * below, yz * above + xy * second]


def _ladder_step(curve: Curve, swap: bool, *points: Poly) -> list[Poly]:
    """Montgomery's. Bernstein and Lange show it right for all points of the curve or its twist, unless u is 0."""
    x1, z1, x2, z2, u = points
    x, z = (x2, z2) if swap else (x1, z1)
    double = [(x * x - z * z) * (x * x - z * z), x * z * (x * x + x * z * curve.a + z * z) * 4]
    total, gap = x1 * x2 - z1 * z2, x1 * z2 - z1 * x2
    return [*double, total * total * 4, gap * gap * u * 4]


_PROJECTIVE = "X1 s, Y1 s, Z1 s"
_EXTENDED, _SUMS, _PLAIN = "x1 s, y1 s, s, x1 y1 s", "1/2 sum1 s, 1/2 gap1 s, d x1 y1 s, s", "x1 s, y1 s, d x1 y1 s, s"
_RUNNING = "x3 f g, y3 f g, f g, x3 g, y3 f"
_OF_SUM, _OF_DOUBLE = {"f": "minus s u", "g": "plus s u"}, {"f": "minus s^2", "g": "plus s^2"}


def _second(form: str) -> str:
    return form.replace("1 ", "2 ").replace(" s,", " u,").removesuffix("s") + "u"


def _result(form: str) -> str:
    return form.replace("1 ", "3 ")


LAWS = {
    WEIERSTRASS: [
        Law("negate", "x1 s, y1 u", "x3 s, y3 u"),
        Law("map", "x1 s, y1 u", "x3 s, y3 u"),
        Law("negate", _PROJECTIVE, "X3 h, Y3 h, Z3 h", cited=lambda _, flag, x, y, z: [x, -y if flag else y, z]),
        Law("double", "x1 s^2, y1 s^3, z, a s^4", "x3 s^2 h^2, y3 s^3 h^3, z h, a s^4 h^4", {"h": "y1 s^3"}),
        *(Law("double", f"x1 s^2, y1 s^3, {z}", f"x3 s^2 h^2, y3 s^3 h^3, {z} h", {"h": "y1 s^3"}) for z in "zs"),
        Law(
            "chord",
            "x1 z^2 u^2, y1 z^3 u^3, z, x2 u^2, y2 u^3",
            "h^2, x3 z^2 u^2 h^2, y3 z^3 u^3 h^3, z h",
            {"h": "run z^2 u^2"},
        ),
        Law(
            "chord",
            "x1 s^2, y1 s^3, x2 s^2, y2 s^3",
            "h, x1 s^2 h^2, y1 s^3 h^3, x3 s^2 h^2, y3 s^3 h^3",
            {"h": "run s^2"},
        ),
        Law("add", f"{_PROJECTIVE}, {_second(_PROJECTIVE)}", "X3 h, Y3 h, Z3 h", cited=_complete_sum),
    ],
    EDWARDS: [
        *(Law("negate", form, _result(form)) for form in (_EXTENDED, _SUMS, _PLAIN)),
        Law("same", _EXTENDED, "sum3 s, gap3 s, 2 d x3 y3 s, 2 s"),
        Law("same", "y1 s, s", "above3 s, below3 s"),  # 1 + y and 1 - y
        Law("same", "y1 s, s", "above3 s, -1 below3 s"),
        Law("double", "x1 s, y1 s, s", _RUNNING, _OF_DOUBLE),
        *(Law("add", f"{_EXTENDED}, {_second(form)}", _RUNNING, _OF_SUM) for form in (_SUMS, _PLAIN)),
        Law("add", f"{_EXTENDED}, {_second(_EXTENDED)}", "x3 f g, y3 f g, f g, x3 y3 f g", _OF_SUM),
    ],
}
LADDER = [
    Law("start", "u5", "U3 f, V3 f, U4 g, V4 g", cited=lambda _, flag, u: [Poly.of(1), Poly.of(0), u, Poly.of(1)]),
    Law("step", "U1 s, V1 s, U2 u, V2 u, u5", "U3 f, V3 f, U4 g, V4 g", cited=_ladder_step),
]
"""Point 5 is the difference of the two points, and 4 is a second result."""
