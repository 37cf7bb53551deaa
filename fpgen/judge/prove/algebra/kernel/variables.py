"""Integer variables: each has bounds, which are never negative, and perhaps a definition from older ones."""

from collections import deque
from typing import NamedTuple

from fpgen.judge.prove.algebra.poly import Monomial, Poly
from fpgen.judge.prove.symbolic.terms import Unproved

_MOST_CASES = 3  # how many bits an interval tries both values of


class Split(NamedTuple):
    """total = low + 2^bits * high, with 0 <= low < 2^bits."""

    total: Poly
    bits: int
    low: int
    high: int


class Variables:
    def __init__(self) -> None:
        self.lower: list[int] = []
        self.upper: list[int] = []
        self.definition: list[Split | Poly | None] = []
        self.known: dict[int, Poly] = {}  # variables found to be a constant, or a mask made of one bit
        self.tallies: deque[int] = deque()  # words that hold carries, oldest first, whose bounds may be too crude
        self._pieces: dict[int, Poly] = {}  # words that have been cut in two; a further cut goes through a piece
        self._splits: dict[object, tuple[Poly, Poly]] = {}

    def new(self, lower: int, upper: int, definition: Split | Poly | None = None) -> int:
        self.lower.append(0)
        self.upper.append(upper + 1)
        self.definition.append(definition)
        self.tighten(len(self.lower) - 1, lower, upper)
        return len(self.lower) - 1

    def name(self, poly: Poly, lower: int, upper: int) -> Poly:
        """One variable for a polynomial that the caller knows to lie within bounds."""
        least, most = self.interval(poly)
        least, most = max(least, lower), min(most, upper)
        shift = min(least, 0)
        return Poly.variable(self.new(least - shift, most - shift, poly - shift)) + shift

    def tighten(self, variable: int, lower: int, upper: int) -> None:
        lower, upper = max(lower, self.lower[variable]), min(upper, self.upper[variable])
        if lower > upper:  # every variable has a value for every input, so only a bug gets here
            raise Unproved("the prover has contradicted itself")
        self.lower[variable], self.upper[variable] = lower, upper
        if lower == upper:
            self.known[variable] = Poly.of(lower)

    def values(self, variable: int) -> range:
        return range(self.lower[variable], self.upper[variable] + 1)

    def is_bit(self, variable: int) -> bool:
        return self.upper[variable] <= 1

    def reduced(self, poly: Poly) -> Poly:
        while (simpler := poly.substituted(self.known)) is not poly:
            poly = simpler
        return poly

    def flat_bits(self, poly: Poly) -> Poly:
        """A bit is its own square."""
        result = Poly()
        for monomial, weight in poly.items():
            kept = (one for index, one in enumerate(monomial) if not (self.is_bit(one) and one in monomial[:index]))
            result.include({tuple(kept): weight})
        return result

    def box(self, monomial: Monomial) -> tuple[int, int]:
        least = most = 1
        for variable in monomial:
            least *= self.lower[variable]
            most *= self.upper[variable]
        return least, most

    def interval(self, poly: Poly) -> tuple[int, int]:
        """Bounds on a polynomial. A few bits that multiply other variables, as in a select, are tried both ways."""
        least = most = 0
        bits: set[int] = set()
        for monomial, coefficient in poly.items():
            small, large = self.box(monomial)
            if coefficient < 0:
                small, large = large, small
            least += coefficient * small
            most += coefficient * large
            if len(monomial) > 1:
                bits.update(filter(self.is_bit, monomial))
        if not 0 < len(bits) <= _MOST_CASES:
            return least, most
        bit = max(bits)
        cases = [self.interval(poly.substituted({bit: value})) for value in {self.lower[bit], self.upper[bit]}]
        return min(case[0] for case in cases), max(case[1] for case in cases)

    def split(self, total: Poly, bits: int) -> tuple[Poly, Poly]:
        """total mod 2^bits and total >> bits. The same bits of a word get the same variables, however it is cut."""
        unit, rest, whole = 1 << bits, Poly(), Poly()
        for monomial, coefficient in self.reduced(total).items():
            if coefficient & (unit - 1) or not monomial:
                rest[monomial] = coefficient
            else:
                whole[monomial] = coefficient >> bits
        least, most = self.interval(rest)
        # A constant is not brought in for a word's lower bound alone: its cuts would no longer match one another.
        if (offset := least >> bits) and (offset < 0 or () in rest):
            rest, whole = rest - offset * unit, whole + offset
            least, most = least - offset * unit, most - offset * unit
        if most < unit:
            return rest, whole
        key = rest.key, bits
        if key not in self._splits:
            self._splits[key] = self._split_simply(rest, bits) or self._split_afresh(rest, bits, least, most)
        low, high = self._splits[key]
        return low, high + whole if whole else high

    def _split_simply(self, total: Poly, bits: int) -> tuple[Poly, Poly] | None:
        if total.alone in self._pieces:
            return self.split(self._pieces[total.alone], bits)
        top = max(filter(None, total), key=total.__getitem__)
        weight = total[top]
        if len(top) == 1 and len(total) == 1 + (() in total) and self.is_bit(top[0]):
            bit, clear = Poly.variable(top[0]), total.get((), 0)
            (high0, low0), (high1, low1) = divmod(clear, 1 << bits), divmod(clear + weight, 1 << bits)
            return bit * (low1 - low0) + low0, bit * (high1 - high0) + high0
        if len(top) == 1 and 1 < weight < 1 << bits and weight.bit_count() == 1:
            below = total - Poly({top: weight})
            least, most = self.interval(below)
            if least >= 0 and most < weight:  # it cannot carry into the shifted word
                low, high = self.split(Poly.variable(top[0]), bits - weight.bit_length() + 1)
                return low * weight + below, high
        return None

    def _split_afresh(self, total: Poly, bits: int, least: int, most: int) -> tuple[Poly, Poly]:
        high = self.new(least >> bits, most >> bits)
        low = self.new(0, (1 << bits) - 1)
        self.definition[high] = self.definition[low] = Split(total, bits, low, high)
        if total.alone is not None:
            self._pieces[total.alone] = Poly({(low,): 1, (high,): 1 << bits})
        return Poly.variable(low), Poly.variable(high)
