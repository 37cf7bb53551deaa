"""Elements as what they say of points: a number, times elements that are not 0, times coordinates of one multiple."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from fpgen.contract.curve import Curve
from fpgen.contract.formula import Pair
from fpgen.contract.formula.interpreter import Domain
from fpgen.judge.prove.group.laws import LawTerm, number_of
from fpgen.judge.prove.group.multiples import Multiple
from fpgen.judge.prove.symbolic.terms import Unproved

Units = frozenset[tuple[int, int]]
"""Elements that are not 0, by their numbers, with their exponents."""

_OF_FINITE = {"X": ("x",), "Y": ("y",), "Z": ()}


@dataclass(frozen=True)
class Known:
    number: int
    units: Units = frozenset()
    coordinates: tuple[str, ...] = ()
    multiple: Multiple | None = None

    @property
    def scale(self) -> "Known":
        return Known(self.number, self.units)


@dataclass(frozen=True)
class Unknown:
    reason: str


Value = Known | Unknown
ZERO = Known(0)
_NO_LAW = Unknown("an element comes from arithmetic that no law describes")


class Coordinates(Domain[Value, Multiple]):
    def __init__(self, curve: Curve, orders: Mapping[str, int], scalars: Sequence[str]) -> None:
        self.curve, self._orders, self._scalars = curve, orders, scalars
        self.meets_no_exception = False  # where `exceptions` shows that the program fails if it does
        self.finite: set[Multiple | None] = set()  # those whose affine coordinates have been seen
        self._gaps: dict[int, tuple[Known, Known]] = {}  # the units that are differences: the second less the first
        self._numbers = count()
        self._ratios: dict[tuple[Multiple, Known], Known] = {}

    def point(self, name: str, factor: int = 1) -> Multiple:
        return Multiple([((name, 0), factor)], self._orders)

    def unit(self) -> Known:
        return Known(1, frozenset([(next(self._numbers), 1)]))

    def note_gap(self, unit: Known, first: Known, second: Known) -> None:
        ((number, _),) = unit.units
        self._gaps[number] = first, second

    def _across_gap(self, gap: Known, start: Known) -> Value:
        """Their sum, if they are a known difference and its first coordinate, both times one factor."""
        for number, _ in gap.units if not gap.coordinates else ():
            if number in self._gaps:
                factor = self.scaled(gap, Known(1, frozenset([(number, 1)])), -1)
                first, second = (self.scaled(one, factor) for one in self._gaps[number])
                if first == start:
                    return second
        return _NO_LAW

    def instance(self, product: LawTerm, units: Mapping[str, Known], points: Mapping[int, Multiple]) -> Known:
        value = Known(number_of(product, self.curve))
        for name, exponent in product.units.items():
            value = self.scaled(value, units[name], exponent)
        return (
            replace(value, coordinates=product.coordinates, multiple=points.get(product.point))
            if value.number
            else ZERO
        )

    def scaled(self, value: Known, factor: Known, exponent: int = 1) -> Known:
        """By a power of the factor's scale."""
        exponents, prime = dict(value.units), self.curve.prime
        for unit, own in factor.units:
            exponents[unit] = exponents.get(unit, 0) + own * exponent
        number = (value.number * pow(factor.number, exponent, prime)) % prime
        units = frozenset(pair for pair in exponents.items() if pair[1])
        return Known(number, units, value.coordinates, value.multiple) if number else ZERO

    def settled(self, value: Known) -> Known:
        """A projective coordinate of a point that is finite, as an affine one."""
        multiple = value.multiple
        if multiple and value.coordinates[0] in _OF_FINITE and (multiple in self.finite or multiple.is_never_zero):
            coordinates = _OF_FINITE[value.coordinates[0]]
            return replace(value, coordinates=coordinates, multiple=value.multiple if coordinates else None)
        return value

    def constant(self, value: Pair[int]) -> Value:
        return Known(value.real)

    def arithmetic(self, mnemonic: str, *operands: Value) -> Value:
        known = [self.settled(one) for one in operands if isinstance(one, Known)]
        if len(known) < len(operands):
            return next(one for one in operands if isinstance(one, Unknown))
        if mnemonic == "subtract" and known[1] == ZERO:
            return known[0]
        if mnemonic == "inverse" and known[0].number and not known[0].coordinates:
            return self.scaled(Known(1), known[0], -1)
        if mnemonic == "add":
            return self._across_gap(*known)
        if mnemonic != "multiply":
            return _NO_LAW
        x, y = sorted(known, key=lambda one: not one.coordinates)
        if y.coordinates and (x.multiple != y.multiple or sorted(x.coordinates + y.coordinates) != ["x", "y"]):
            return _NO_LAW
        return self.scaled(replace(x, coordinates=tuple(sorted(x.coordinates + y.coordinates))), y)

    def power(self, base: Value, exponent: int) -> Value:
        if isinstance(base, Unknown):
            return base
        return _NO_LAW if (base := self.settled(base)).coordinates else self.scaled(Known(1), base, exponent)

    def select(self, flag: Multiple, if_true: Value, if_false: Value) -> Value:
        if flag in (self.truth(True), self.truth(False)) or if_true == if_false:
            return if_true if flag.terms else if_false
        if isinstance(if_true, Unknown) or isinstance(if_false, Unknown):
            return if_true if isinstance(if_true, Unknown) else if_false
        if if_true.coordinates != if_false.coordinates or ZERO in (if_true, if_false):
            return Unknown("it selects between elements that are not the same coordinate")
        value, ratio = if_false, self.scaled(if_true.scale, if_false, -1)
        if ratio != Known(1):  # the scale is multiplied by a new element: that ratio if the flag is set, else 1
            value = self.scaled(value, self._ratios.setdefault((flag, ratio), self.unit()))
        if if_true.multiple and if_false.multiple:
            return replace(value, multiple=if_false.multiple + (if_true.multiple - if_false.multiple).masked(flag))
        return value

    def truth(self, value: bool) -> Multiple:
        return self.point("", int(value))

    def logic(self, mnemonic: str, x: Multiple, y: Multiple) -> Multiple:
        both = x.masked(y)
        return both if mnemonic == "and" else x + y - both.times(1 if mnemonic == "or" else 2)

    def test(self, mnemonic: str, x: Value) -> Multiple:
        if mnemonic == "is_zero" and isinstance(x, Known):
            if not (x := self.settled(x)).coordinates:
                return self.truth(x == ZERO)
            if x.coordinates == ("Z",) and x.multiple == self.point("", 0):
                return self.truth(True)
        raise Unproved("it tests an element whose value is not known")

    def bit(self, scalar: str, position: int) -> Multiple:
        return Multiple([(("", 1 << (position * len(self._scalars) + self._scalars.index(scalar))), 1)], self._orders)
