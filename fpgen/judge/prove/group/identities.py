"""Whether a formula obeys a law: an identity of polynomials, modulo the curve's equation at each operand."""

from math import prod

from fpgen.contract.curve import EDWARDS, Curve
from fpgen.contract.endomorphism import endomorphism_of
from fpgen.contract.formula import Formula
from fpgen.judge.prove.algebra.poly import Monomial, Poly, without
from fpgen.judge.prove.group.laws import Law, LawTerm, number_of, products

_X1, _Y1, _X2, _Y2, _S, _U, _Z = map(Poly.variable, range(7))
_ONE = Poly.of(1)
_MOST_OPERATIONS = 80  # no point formula has more, and a longer one's polynomials could be huge

Fraction = tuple[Poly, Poly]


class _Polynomials:
    def __init__(self, prime: int, flag: bool) -> None:
        self._prime, self._flag = prime, flag

    def constant(self, value: int) -> Poly:
        return Poly.of(value % self._prime)

    def add(self, x: Poly, y: Poly) -> Poly:
        return (x + y).modulo(self._prime)

    def subtract(self, x: Poly, y: Poly) -> Poly:
        return (x - y).modulo(self._prime)

    def multiply(self, x: Poly, y: Poly) -> Poly:
        return (x * y).modulo(self._prime)

    def select(self, flag: str, if_true: Poly, if_false: Poly) -> Poly:
        return if_true if self._flag else if_false


def obeys(formula: Formula, law: Law, curve: Curve) -> bool:
    definition, has_flag = formula.definition, law.rule in ("negate", "step")
    counts = len(definition.input_names), len(definition.output_names), len(definition.flags), definition.degree
    if counts != (len(products(law.inputs)), len(products(law.outputs)), has_flag, 1):
        return False
    if law.rule == "map" and not endomorphism_of(curve):
        return False
    flags = (False, True)[: 1 + has_flag]
    return len(formula.operations) <= _MOST_OPERATIONS and all(_holds(formula, law, curve, flag) for flag in flags)


def _results(formula: Formula, inputs: list[Poly], flag: bool) -> list[Poly]:
    definition, given = formula.definition, iter(inputs)
    arrays = {array.name: [next(given) for _ in array.elements] for array in (*definition.inouts, *definition.ins)}
    return [one for array in formula.evaluate(_Polynomials(formula.prime, flag), arrays).values() for one in array]


def _holds(formula: Formula, law: Law, curve: Curve, flag: bool) -> bool:
    if law.cited:
        inputs = list(map(Poly.variable, range(len(products(law.inputs)))))
        return _results(formula, inputs, flag) == [one.modulo(curve.prime) for one in law.cited(curve, flag, *inputs)]
    x2, y2 = (_X2, _Y2) if law.rule in ("chord", "add") else (_X1, _Y1)
    cross = _X1 * x2 * _Y1 * y2 * curve.d
    points = {1: ((_X1, _ONE), (_Y1, _ONE)), 2: ((x2, _ONE), (y2, _ONE)), 3: _by_group_law(law, curve, flag, cross)}
    units = {"s": _S, "u": _U, "z": _Z, "run": x2 - _X1, "plus": cross + 1, "minus": 1 - cross}

    def fraction(product: LawTerm) -> Fraction:
        parts = [_coordinate(name, *points[product.point]) for name in product.coordinates]
        factors = [units[name] for name, exponent in product.units.items() for _ in range(exponent)]
        top = prod([*factors, *(top for top, _ in parts)], start=Poly.of(number_of(product, curve)))
        return top.modulo(curve.prime), prod((bottom for _, bottom in parts), start=_ONE)

    units |= {name: fraction(products(text)[0])[0] for name, text in law.units.items()}
    results = _results(formula, [fraction(one)[0] for one in products(law.inputs)], flag)
    due = map(fraction, products(law.outputs))
    return not any(_reduced(result * bottom - top, curve) for result, (top, bottom) in zip(results, due))


def _by_group_law(law: Law, curve: Curve, flag: bool, cross: Poly) -> tuple[Fraction, Fraction]:
    """The result's x and y. No denominator is 0 where the law may be used."""
    is_edwards = curve.model == EDWARDS
    if law.rule == "map" and (found := endomorphism_of(curve)):
        return (_X1 * found.beta, _ONE), (_Y1, _ONE)
    if law.rule in ("same", "negate"):
        return (-_X1 if flag and is_edwards else _X1, _ONE), (-_Y1 if flag and not is_edwards else _Y1, _ONE)
    x2, y2 = (_X1, _Y1) if law.rule == "double" else (_X2, _Y2)
    if is_edwards:
        return (_X1 * y2 + _Y1 * x2, cross + 1), (_Y1 * y2 - _X1 * x2 * curve.a, 1 - cross)
    rise, run = (_X1 * _X1 * 3 + curve.a, _Y1 * 2) if law.rule == "double" else (y2 - _Y1, x2 - _X1)
    x = rise * rise - (_X1 + x2) * run * run
    return (x, run * run), (rise * (_X1 * run * run - x) - _Y1 * run * run * run, run * run * run)


def _coordinate(name: str, x: Fraction, y: Fraction) -> Fraction:
    if name in ("x", "y"):
        return x if name == "x" else y
    other, sign = (x if name in ("sum", "gap") else (_ONE, _ONE)), -1 if name in ("gap", "below") else 1
    first, second = (y, other) if name in ("sum", "gap") else (other, y)
    return first[0] * second[1] + second[0] * first[1] * sign, first[1] * second[1]


def _reduced(poly: Poly, curve: Curve) -> Poly:
    """With each multiple of the leading term of the curve's equation replaced, until none is left."""
    for x, y in ((0, 1), (2, 3)):
        xx, yy = (Poly.variable(one) * Poly.variable(one) for one in (x, y))
        leading: Monomial = (y, y, x, x) if curve.model == EDWARDS else (y, y)
        if curve.model == EDWARDS:
            rest = (xx * curve.a + yy - 1) * pow(curve.d, -1, curve.prime)
        else:
            rest = (xx + curve.a) * Poly.variable(x) + curve.b
        while multiples := [one for one in poly if all(one.count(v) >= leading.count(v) for v in leading)]:
            poly = Poly(poly)
            for monomial, coefficient in [(one, poly.pop(one)) for one in multiples]:
                cofactor = monomial
                for variable in leading:
                    cofactor = without(cofactor, variable)
                poly.include(rest, coefficient, cofactor)
            poly = poly.modulo(curve.prime)
    return poly.modulo(curve.prime)
