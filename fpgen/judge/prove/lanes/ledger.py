"""The numbers about which something has been proved: their bounds, and what they mean mod p."""

import heapq
from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

from fpgen.base.arithmetic import ceil_div
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.identities import Symbols
from fpgen.judge.prove.lanes.cpu import LaneTerm
from fpgen.judge.prove.lanes.values import LaneValue, LaneValues, combination, constant
from fpgen.judge.prove.symbolic.terms import Unproved


class LedgerEntry(NamedTuple):
    least: int
    most: int
    meaning: Poly


class _Undecided(Exception):
    def __init__(self, mask: LaneValue) -> None:
        self.mask = mask


class Ledger:
    """A polynomial's variables are values, by their ages."""

    def __init__(self, prime: int, symbols: Symbols, scales: Sequence[int]) -> None:
        self.values = LaneValues()
        self._prime, self._symbols, self._scales = prime, symbols, scales
        self._variables: dict[int, LaneValue] = {}
        self._flags: dict[LaneValue, str] = {}
        self._meanings: dict[int, Poly] = {}  # of the variables that are whole numbers
        self._pivots: dict[int, tuple[Poly, int]] = {}  # a word of each, as the whole less the others, over 2^k

    def add_flag(self, word: LaneTerm, name: str) -> None:
        self.values.of_word[word] = mask = LaneValue("unknown", -1, 0)
        self._flags[mask] = name

    def assume(self, words: Sequence[LaneTerm], bits: int, most: int, meaning: Poly) -> None:
        ranges = [(0, min(most >> (bits * index), (1 << bits) - 1)) for index in range(len(words))]
        self._enter(words, bits, ranges, LedgerEntry(0, most, meaning))

    def add(self, words: Sequence[LaneTerm], bits: int) -> None:
        """From here on its words are unknowns, so no later proof looks behind them."""
        self._enter(words, bits, *self._prove([self.values.of(word) for word in words], bits))

    def stored(self, words: Sequence[LaneTerm | int], bits: int) -> LedgerEntry:
        """The number that these words hold, if each is shown to have no more bits than this."""
        values = [self.values.of(word) for word in words]
        unsigned = [combination((1, value), (value.most < 0, constant(1 << 64))) for value in values]
        ranges, known = self._prove(unsigned, bits)
        if any(least < 0 or most >> bits for least, most in ranges):
            raise Unproved(f"its words are not shown to have {bits} bits")
        return known

    def _prove(self, values: Sequence[LaneValue], bits: int) -> tuple[list[tuple[int, int]], LedgerEntry]:
        """The bounds of each value, and what is known of the number that they make."""
        known = self._by_cases(_joined(values, bits), bits * (len(values) - 1))
        *lower, top = values
        below, place = _joined(lower, bits), bits * len(lower)
        last = (
            max(top.least, -((below.most - known.least) >> place)),
            min(top.most, (known.most - below.least) >> place),
        )
        return [*((value.least, value.most) for value in lower), last], known

    def _enter(self, words: Sequence[LaneTerm], bits: int, ranges: list[tuple[int, int]], known: LedgerEntry) -> None:
        whole, values = LaneValue("unknown", known.least, known.most), [LaneValue("unknown", *one) for one in ranges]
        self.values.of_word.update(zip(words, values))
        self._meanings[whole.age] = self._symbols.short(known.meaning, self._scales)
        if open_words := [index for index, value in enumerate(values) if value.constant is None]:
            others = [constant(0) if index == open_words[0] else value for index, value in enumerate(values)]
            rest, _ = self._expand(combination((1, whole), (-1, _joined(others, bits))), {})
            self._pivots[values[open_words[0]].age] = rest, bits * open_words[0]

    def _by_cases(self, number: LaneValue, top_place: int) -> LedgerEntry:
        try:
            return self._known(number, {})
        except _Undecided as undecided:
            mask = undecided.mask
        try:
            if_set, if_clear = (self._case(number, mask, case, top_place) for case in (-1, 0))
        except _Undecided:
            raise Unproved("it depends on more than one selection") from None
        if mask in self._flags:
            meaning = self._symbols.selected(self._flags[mask], if_set.meaning, if_clear.meaning)
        elif self._symbols.is_zero(if_set.meaning - if_clear.meaning):
            meaning = if_set.meaning
        else:
            raise Unproved("it is one of two numbers that may differ mod p")
        return LedgerEntry(min(if_set.least, if_clear.least), max(if_set.most, if_clear.most), meaning)

    def _case(self, number: LaneValue, mask: LaneValue, case: int, top_place: int) -> LedgerEntry:
        """The sign of a word bounds the number, if that is about the word times the weight of its top limb."""
        known = self._known(number, {mask: case})
        if mask.kind != "sign":
            return known
        signed = mask.terms[0][1]
        least, most = self._bounds(*self._expand(combination((1, number), (-1 << top_place, signed)), {mask: case}))
        if case:
            return known._replace(most=min(known.most, most - (1 << top_place)))
        return known._replace(least=max(known.least, least))

    def _known(self, number: LaneValue, cases: Mapping[LaneValue, int]) -> LedgerEntry:
        in_words, bits = self._expand(number, cases)
        least, most = self._bounds(in_words, bits)
        poly = in_words
        for variable in poly.variables & self._pivots.keys():
            rest, shift = self._pivots[variable]
            degree = max((monomial.count(variable) for monomial in poly), default=0)
            scaled = {one: factor << (shift * (degree - one.count(variable))) for one, factor in poly.items()}
            poly, bits = Poly(scaled).substituted({variable: rest}), bits + shift * degree
        tighter = self._bounds(poly, bits)
        poly = (poly * pow(2, -bits, self._prime)).modulo(self._prime)
        if poly.variables - self._meanings.keys():
            raise Unproved("it is not shown to be a function of earlier numbers mod p")
        products = (
            (factor, prod((self._meanings[variable] for variable in monomial), start=Poly.of(1)))
            for monomial, factor in poly.items()
        )
        return LedgerEntry(max(least, tighter[0]), min(most, tighter[1]), Poly.weighted(products))

    def _expand(self, number: LaneValue, cases: Mapping[LaneValue, int]) -> tuple[Poly, int]:
        """The value as a polynomial in unknowns, over a power of two. Definitions are put in newest first."""
        poly, bits, weights, newest = Poly(), 0, {number: 1}, [(-number.age, number)]
        while newest:
            value = heapq.heappop(newest)[1]
            weight, terms = weights.pop(value), value.terms
            if not weight:
                continue
            if value.kind == "select" and value.constant is None:
                mask = terms[0][1]
                if mask.constant is None and mask not in cases:
                    raise _Undecided(mask)
                terms = terms[1:2] if cases.get(mask, mask.constant) else terms[2:]
            elif value.kind != "sum" or value.constant is not None:
                poly.include(self._monomial(value), weight)
                continue
            elif weight % (1 << value.bits):
                poly, bits = poly * (1 << value.bits), bits + value.bits
                weights = {other: factor << value.bits for other, factor in weights.items()}
            else:
                weight >>= value.bits
            for factor, term in terms:
                if term not in weights:
                    heapq.heappush(newest, (-term.age, term))
                weights[term] = weights.get(term, 0) + weight * factor
        return poly, bits

    def _monomial(self, value: LaneValue) -> Poly:
        if value.constant is not None:
            return Poly.of(value.constant)
        factors = [term for _, term in value.terms] if value.kind == "product" else [value]
        self._variables.update({factor.age: factor for factor in factors})
        return Poly({tuple(sorted((factor.age for factor in factors), reverse=True)): 1})

    def _bounds(self, poly: Poly, bits: int) -> tuple[int, int]:
        """Of an integer that is this polynomial over 2^bits."""
        least = most = 0
        for monomial, factor in poly.items():
            corners = [factor]
            for value in (self._variables[variable] for variable in monomial):
                corners = [corner * end for corner in corners for end in (value.least, value.most)]
            least, most = least + min(corners), most + max(corners)
        return ceil_div(least, 1 << bits), most >> bits


def _joined(values: Sequence[LaneValue], bits: int) -> LaneValue:
    return combination(*((1 << (bits * index), value) for index, value in enumerate(values)))
