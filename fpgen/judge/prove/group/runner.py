"""Run a program on coordinates. Each formula that obeys a law is replaced by that law."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations

from fpgen.contract.curve import MONTGOMERY, WEIERSTRASS, Curve
from fpgen.contract.formula import Definition, meaning_of
from fpgen.contract.formula.interpreter import Interpreter, evaluate
from fpgen.contract.formula.procedure import Inclusion, Procedure
from fpgen.judge.prove.group.coordinates import ZERO, Coordinates, Known, Unknown, Value
from fpgen.judge.prove.group.identities import obeys
from fpgen.judge.prove.group.laws import LADDER, LAWS, Law, LawTerm, products
from fpgen.judge.prove.group.multiples import GENERATOR, GIVEN, Multiple
from fpgen.judge.prove.symbolic.terms import Unproved

Match = tuple[dict[str, Known], dict[int, Multiple]]
"""The elements and the points that a law's names stand for."""


@lru_cache(maxsize=128)
def laws_of(definition: Definition, curve: Curve) -> list[Law]:
    formula = meaning_of(definition, curve.prime, None).formula if definition.over == "fp" else None
    laws = LADDER if curve.model == MONTGOMERY else LAWS[curve.model]
    return [law for law in laws if formula and obeys(formula, law, curve)]


@lru_cache(maxsize=32)
def _constant_point(definition: Definition, curve: Curve) -> tuple[str, int] | None:
    """What a formula with no inputs gives, and which multiple of G that is: 0, or G halved some number of times."""
    if definition.parameter_names or definition.returns or definition.over != "fp" or curve.model == MONTGOMERY:
        return None
    numbers = [one.real for one in evaluate(meaning_of(definition, curve.prime, None).procedure, {}, {}).values()]
    if numbers == [0, 1, 0] and curve.model == WEIERSTRASS:
        return "X3, Y3, Z3", 0
    if len(numbers) != 2 or not curve.contains(point := (numbers[0], numbers[1])):
        return None
    if point == curve.identity:
        return "x3, y3", 0
    doubled = point if curve.multiply(curve.order, point) == curve.identity else None
    for halvings in range(2 * curve.prime.bit_length()):
        if doubled == curve.generator:
            return "x3, y3", pow(2, -halvings, curve.order)
        doubled = curve.add(doubled, doubled)
    return None


def matched(ring: Coordinates, form: str, values: Sequence[Value]) -> Match | Unknown:
    """The names are guessed from the values, and the guess is then checked."""
    known = [value for value in values if isinstance(value, Known)]
    if len(known) < len(values):
        return next(value for value in values if isinstance(value, Unknown))
    ring.finite.update(value.multiple for value in known if value.coordinates == ("x",))
    pairs, units = list(zip(products(form), known, strict=True)), dict[str, Known]()
    points = {product.point: value.multiple for product, value in pairs if product.point and value.multiple}
    ones = {name: Known(1) for product, _ in pairs for name in product.units}
    scales = [
        (product.units, ring.scaled(value.scale, number, -1))
        for product, value in pairs
        if (number := ring.instance(product, ones, {})) != ZERO and value != ZERO
    ]
    for (top, above), (bottom, below) in permutations([*scales, ({}, Known(1))], 2):
        left = {name: top.get(name, 0) - bottom.get(name, 0) for name in ones}
        if sum(map(abs, left.values())) == 1 == sum(left.values()):
            units.setdefault(max(left, key=left.__getitem__), ring.scaled(above, below, -1))

    def agrees(product: LawTerm, value: Known) -> bool:
        due = ring.instance(product, units, points)
        return due == value or ring.settled(due) == ring.settled(value)

    is_whole = units.keys() == ones.keys() and points.keys() >= {product.point for product, _ in pairs} - {0}
    if is_whole and all(agrees(*pair) for pair in pairs):
        return units, points
    return Unknown("a formula is given elements that are not the coordinates of points")


class LawRunner(Interpreter[Value, Multiple]):
    def __init__(self, procedure: Procedure, ring: Coordinates) -> None:
        super().__init__(procedure, ring)
        self._ring = ring

    def include(self, inclusion: Inclusion) -> None:
        definition, ring = inclusion.definition, self._ring
        if constant := _constant_point(definition, ring.curve):
            results = [ring.instance(one, {}, {3: ring.point(GENERATOR, constant[1])}) for one in products(constant[0])]
            self.values.update(zip(inclusion.outputs, results))
        elif laws_of(definition, ring.curve):
            given = [self.values[variable] for variable in inclusion.inputs]
            self.values.update(
                zip(inclusion.outputs, applied(ring, definition, given, f"{inclusion.name}, in line {inclusion.line}"))
            )
        else:
            super().include(inclusion)


def applied(ring: Coordinates, definition: Definition, given: Sequence[Value | Multiple], place: str) -> list[Value]:
    """A formula's results, by the first of its laws that fits."""
    values = [one for one in given if not isinstance(one, Multiple)]
    flag, failure = next((one for one in given if isinstance(one, Multiple)), ring.truth(False)), None
    for law in laws_of(definition, ring.curve):
        match = matched(ring, law.inputs, values)
        if isinstance(match, Unknown):
            failure = failure or (match if match in values else Unknown(f"{match.reason}: {place}"))
            continue
        (units, points), outputs = match, products(law.outputs)
        try:
            points |= _results(ring, law, points, flag)
        except Unproved as error:
            failure = Unknown(f"{error}: {place}")
            continue
        units |= {name: ring.unit() for one in outputs for name in one.units if name not in units}
        if law.units.get("h") == "run s^2":
            ring.note_gap(units["h"], *(ring.instance(one, units, points) for one in products("x1 s^2, x2 s^2")))
        return [ring.instance(one, units, points) for one in outputs]
    return [failure or Unknown(f"a formula does not obey the group law: {place}")] * len(definition.output_names)


def _results(ring: Coordinates, law: Law, points: dict[int, Multiple], flag: Multiple) -> dict[int, Multiple]:
    if law.rule == "start":
        return {3: ring.point(GIVEN, 0), 4: points[5]}
    first, second = points[1], points.get(2, points[1])
    if law.rule == "map":
        if (image := first.mapped()) is None:
            raise Unproved("the endomorphism is applied to what is no multiple of P")
        return {3: image}
    if law.rule in ("same", "negate"):
        return {3: first - first.masked(flag).times(2)}
    may_meet = law.rule == "chord" and not ring.meets_no_exception
    if may_meet and not ((first + second).is_never_zero and (first - second).is_never_zero):
        raise Unproved("an incomplete addition may be given points that are equal or opposite")
    if law.rule != "step":
        return {3: first + second}
    if points[5] != ring.point(GIVEN) or not (second - first).is_unit_multiple_of(GIVEN):
        raise Unproved("a ladder's points may not differ by P")
    return {3: (first + (second - first).masked(flag)).times(2), 4: first + second}
