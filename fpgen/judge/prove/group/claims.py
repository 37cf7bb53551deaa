"""What each of a curve's kernels must give. The claim comes from the manifest's curve and the kernel's name."""

from collections.abc import Mapping

from fpgen.contract.curve import EDWARDS, MONTGOMERY, WEIERSTRASS, Curve
from fpgen.contract.endomorphism import endomorphism_of
from fpgen.contract.formula import Definition, meaning_of
from fpgen.judge.prove.group.coordinates import Coordinates, Unknown, Value
from fpgen.judge.prove.group.exceptions import require_failure_at_exceptions
from fpgen.judge.prove.group.laws import products
from fpgen.judge.prove.group.multiples import GENERATOR, GIVEN, IMAGE, Multiple
from fpgen.judge.prove.group.runner import LawRunner, applied, matched
from fpgen.judge.prove.symbolic.terms import Unproved

_MAY_FAIL = "curve_joint_mul"  # it returns 1 if it does
# The point that each scalar multiplies. The bits of the two that go with P and its image stand for +1 and -1.
_TERMS = {
    "curve_mul": [GIVEN],
    "curve_mul_base": [GENERATOR],
    "curve_double_mul": [GENERATOR, GIVEN],
    _MAY_FAIL: [GENERATOR, GIVEN],
    "curve_mul_split": [GIVEN, IMAGE],
    "curve_double_mul_split": [GENERATOR, GIVEN, IMAGE],
}
CLAIMED = ("curve_add", *_TERMS)
_FORMS = {WEIERSTRASS: "X1 s, Y1 s, Z1 s", EDWARDS: "x1 s, y1 s, s, x1 y1 s", MONTGOMERY: "U1 s, V1 s"}
_OTHER = "Q"


def prove_group_law(kernel: str, definition: Definition, curve: Curve) -> None:
    """On a Weierstrass curve a point must lie in the generator's subgroup. On the others it may be any."""
    form = _FORMS[curve.model]
    if curve.model == MONTGOMERY and kernel == "curve_mul_base" and (found := curve.edwards_form()):
        curve, form = found[0], f"above1 s, {found[1]} below1 s"
    orders = dict.fromkeys([GENERATOR, *([GIVEN, IMAGE] if curve.model == WEIERSTRASS else [])], curve.order)
    ring = Coordinates(curve, orders, [name for name, _ in definition.scalars])
    if kernel == "curve_add":
        ring = Coordinates(curve, {}, [])  # with no order, neither point is taken to be finite
        given = _inputs(ring, definition, [ring.point(GIVEN), ring.point(_OTHER)])
        results = applied(ring, definition, list(given.values()), kernel)
        _require(ring, form, results, ring.point(GIVEN) + ring.point(_OTHER), "p + q")
        return
    terms = _TERMS[kernel]
    if len(definition.scalars) != len(terms) or (IMAGE in terms and not endomorphism_of(curve)):
        raise Unproved("its arguments are not those of this operation")
    has_point, ring.meets_no_exception = GIVEN in terms, kernel == _MAY_FAIL
    if bool(definition.returns) != ring.meets_no_exception or (definition.returns and curve.model != WEIERSTRASS):
        raise Unproved("its arguments are not those of this operation")
    may_be_infinite = has_point and curve.model == WEIERSTRASS and not definition.returns
    for factor in (1, 0)[: 1 + may_be_infinite]:  # P is finite, and then it is not
        due = ring.point("", 0)
        for (scalar, bits), name in zip(definition.scalars, terms):
            point, is_half = ring.point(name, 1 if name == GENERATOR else factor), IMAGE in terms and name != GENERATOR
            if bits < curve.order.bit_length() and not is_half:
                raise Unproved(f"{scalar} is shorter than the order")
            whole = sum((point.masked(ring.bit(scalar, at)).times(1 << at) for at in range(bits)), ring.point("", 0))
            due += whole.times(2) - point.times((1 << bits) - 1) if is_half else whole
        _require(ring, form, _run(ring, definition, [ring.point(GIVEN, factor)] if has_point else []), due, "k*P")
    if definition.returns:
        require_failure_at_exceptions(definition, curve)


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
    runner = LawRunner(meaning_of(definition, ring.curve.prime, None).procedure, ring)
    results = runner.precompute().call(inputs)
    if definition.returns and results.pop(definition.returns) != ring.truth(False):
        raise Unproved("it may fail without a cause")
    return list(results.values())


def _require(ring: Coordinates, form: str, results: list[Value], due: Multiple, claim: str) -> None:
    if len(results) != len(products(form)):
        raise Unproved("its result is not a point")
    if isinstance(match := matched(ring, form, results), Unknown):
        raise Unproved(f"it is not shown to give {claim}, since {match.reason}")
    if match[1][1] != due:
        raise Unproved(f"it gives another multiple than {claim}: its digits or its tables are wrong")
