"""What each of a curve's kernels must give. The claim comes from the manifest's curve and the kernel's name."""

from collections.abc import Mapping

from fpgen.contract.curve import EDWARDS, MONTGOMERY, WEIERSTRASS, Curve
from fpgen.contract.formula import Definition, meaning_of
from fpgen.judge.prove.group.coordinates import Coordinates, Unknown, Value
from fpgen.judge.prove.group.laws import products
from fpgen.judge.prove.group.multiples import Multiple
from fpgen.judge.prove.group.runner import GENERATOR, GIVEN, Runner, applied, matched
from fpgen.judge.prove.symbolic.terms import Unproved

CLAIMED = ("curve_add", "curve_mul", "curve_mul_base")
_FORMS = {WEIERSTRASS: "X1 s, Y1 s, Z1 s", EDWARDS: "x1 s, y1 s, s, x1 y1 s", MONTGOMERY: "U1 s, V1 s"}
_OTHER = "Q"


def prove_group_law(kernel: str, definition: Definition, curve: Curve) -> None:
    """On a Weierstrass curve a point must lie in the generator's subgroup. On the others it may be any."""
    form = _FORMS[curve.model]
    if curve.model == MONTGOMERY and kernel == "curve_mul_base" and (found := curve.edwards_form()):
        curve, form = found[0], f"above1 s, {found[1]} below1 s"
    orders = dict.fromkeys([GENERATOR, *[GIVEN, _OTHER] * (curve.model == WEIERSTRASS)], curve.order)
    ring = Coordinates(curve, orders, [name for name, _ in definition.scalars])
    if kernel == "curve_add":
        ring = Coordinates(curve, {}, [])  # with no order, neither point is taken to be finite
        given = _inputs(ring, definition, [ring.point(GIVEN), ring.point(_OTHER)])
        results = applied(ring, definition, list(given.values()), kernel)
        _require(ring, form, results, ring.point(GIVEN) + ring.point(_OTHER), "p + q")
    elif kernel == "curve_mul_base":
        _require(ring, form, _run(ring, definition, []), _multiple(ring, definition, ring.point(GENERATOR)), "k*G")
    else:
        for point in [ring.point(GIVEN), *[ring.point(GIVEN, 0)] * (curve.model == WEIERSTRASS)]:
            _require(ring, form, _run(ring, definition, [point]), _multiple(ring, definition, point), "k*P")


def _inputs(ring: Coordinates, definition: Definition, points: list[Multiple]) -> Mapping[str, Value]:
    form, values = "u1" if ring.curve.model == MONTGOMERY else _FORMS[ring.curve.model], list[Value]()
    for point in points:
        scale = {"s": ring.unit()}
        values += [ring.instance(product, scale, {1: point}) for product in products(form)]
    if not points and definition.input_names == ["blind"]:  # its caller must not give 0
        values.append(ring.unit())
    if len(values) != len(definition.input_names) or definition.flags or definition.inouts or definition.degree > 1:
        raise Unproved("its arguments are not those of this operation")
    return dict(zip(definition.input_names, values))


def _run(ring: Coordinates, definition: Definition, points: list[Multiple]) -> list[Value]:
    inputs = _inputs(ring, definition, points)
    runner = Runner(meaning_of(definition, ring.curve.prime, None).procedure, ring)
    return list(runner.precompute().call(inputs).values())


def _multiple(ring: Coordinates, definition: Definition, point: Multiple) -> Multiple:
    """By its one scalar, which must hold any number below the order."""
    if len(definition.scalars) != 1 or definition.scalars[0][1] < ring.curve.order.bit_length():
        raise Unproved("its arguments are not those of this operation")
    ((name, bits),) = definition.scalars
    return sum((point.masked(ring.bit(name, at)).times(1 << at) for at in range(bits)), ring.point("", 0))


def _require(ring: Coordinates, form: str, results: list[Value], due: Multiple, claim: str) -> None:
    if len(results) != len(products(form)):
        raise Unproved("its result is not a point")
    if isinstance(match := matched(ring, form, results), Unknown):
        raise Unproved(f"it is not shown to give {claim}, since {match.reason}")
    if match[1][1] != due:
        raise Unproved(f"it gives another multiple than {claim}: its digits or its tables are wrong")
