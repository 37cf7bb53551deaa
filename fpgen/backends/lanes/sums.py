"""Sums of products, kept by column with no carries, and Montgomery's reduction of them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from fpgen.backends.lanes.numbers import LaneNumber, length_of
from fpgen.backends.lanes.words import LIMB_MASK, LaneProgram, LaneWord
from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.signed_digits import signed_digits
from fpgen.contract.lanes import LIMB_BITS


def price(digits: Sequence[int]) -> float:
    """The instructions that multiply one limb by these. What is subtracted needs an accumulator of its own."""
    return sum(min(abs(digit), 2) + (0.5 if digit < 0 else 0) for digit in digits)


@cache
def cheapest_digits(value: int) -> tuple[int, ...]:
    """Limbs of either sign. A run of ones becomes zeros, which cost nothing."""
    if value in (-1, 0, 1):
        return (value,) if value else ()
    low, rest = value & LIMB_MASK, value >> LIMB_BITS
    options = [(low, *cheapest_digits(rest))]
    if low:
        options.append((low - (1 << LIMB_BITS), *cheapest_digits(rest + 1)))
    return min(options, key=lambda digits: price(digits) + (len(digits) > length_of(value)))


class LaneSum:
    def __init__(self, program: LaneProgram) -> None:
        self._program = program
        self._columns: dict[int, dict[int, LaneWord]] = {sign: defaultdict(lambda: program.zero) for sign in (1, -1)}
        self._set_aside: dict[int, LaneWord] = defaultdict(lambda: program.zero)
        self._least = self._most = 0

    def add(self, number: LaneNumber, factor: int = 1, column: int = 0) -> None:
        """By shifts and additions, so the number need not be carried."""
        self._widen(number.least, number.most, factor << (LIMB_BITS * column))
        for sign, count in signed_digits(factor):
            for index, word in enumerate(number.words, column):
                self._add_word(sign, index, self._program.shift_left(word, count))

    def add_multiple(self, number: LaneNumber, factor: int, column: int = 0) -> None:
        self._widen(number.least, number.most, factor << (LIMB_BITS * column))
        for index, word in enumerate(number.words, column):
            self._add_row(index, word, cheapest_digits(factor))

    def add_product(self, x: LaneNumber, y: LaneNumber, sign: int = 1) -> None:
        """Row by row, so that the low columns are done first and few are open at once."""
        self._widen(x.least * y.least, x.most * y.most, sign)
        for row, left in enumerate(x.words):
            for column, right in enumerate(y.words, row):
                self._multiply(sign, column, left, right)

    def start_with_square(self, x: LaneNumber) -> None:
        self._widen(x.least**2, x.most**2, 1)
        columns = self._columns[1]
        for row, left in enumerate(x.words):
            for column, right in enumerate(x.words[row + 1 :], 2 * row + 1):
                self._multiply(1, column, left, right)
            for column in (2 * row, 2 * row + 1):  # no later row reaches these
                columns[column] = self._program.shift_left(columns[column], 1)
            self._multiply(1, 2 * row, left, left)

    def total(self) -> LaneNumber:
        return LaneNumber(self._take_from(0), self._least, self._most)

    def reduced(self, prime: int, rows: int, in_two_chains: bool) -> LaneNumber:
        """The sum over 2^(52 rows), mod p. A low column that is empty costs nothing.

        With `in_two_chains`, the long columns start anew, so that the rows need not wait for what is in them.
        """
        for column in range(2, 2 * rows - 2) if in_two_chains else ():
            self._set_aside[column] = self._columns[1].pop(column, self._program.zero)
        program, (lowest, *digits) = self._program, cheapest_digits(prime)
        inverse = program.constant(pow(-prime, -1, 1 << LIMB_BITS))
        for row in range(rows):
            low = self._take(row)
            if low.is_zero:
                continue
            if abs(lowest) == 1:
                quotient = low if lowest < 0 else program.subtract(program.zero, low)
            else:
                quotient = program.low_product(program.zero, low, inverse)
            # The lowest product's low half would only round the column to a multiple of 2^52: up, or down.
            if lowest > 0:
                carry = program.shift_right(program.add(low, program.constant(LIMB_MASK)), LIMB_BITS)
                carry = program.high_product(carry, quotient, program.constant(lowest))
            else:
                carry, taken = program.shift_right(low, LIMB_BITS), self._columns[-1]
                taken[row + 1] = program.high_product(taken[row + 1], quotient, program.constant(-lowest))
            self._add_row(row + 1, quotient, digits)
            self._add_word(1, row + 1, carry)
            self._widen(0, LIMB_MASK, prime << (LIMB_BITS * row))
        bits = LIMB_BITS * rows
        return LaneNumber(self._take_from(rows), ceil_div(self._least, 1 << bits), self._most >> bits)

    def _widen(self, least: int, most: int, factor: int) -> None:
        self._least += min(least * factor, most * factor)
        self._most += max(least * factor, most * factor)

    def _add_word(self, sign: int, column: int, word: LaneWord) -> None:
        self._columns[sign][column] = self._program.add(self._columns[sign][column], word)

    def _add_row(self, first: int, word: LaneWord, digits: Sequence[int]) -> None:
        """The word's low 52 bits, times the digits."""
        limb = self._program.low_bits(word, LIMB_BITS)
        for column, digit in enumerate(digits, first):
            sign = -1 if digit < 0 else 1
            if abs(digit) == 1:
                self._add_word(sign, column, limb)
            else:
                self._multiply(sign, column, word, self._program.constant(abs(digit)))

    def _multiply(self, sign: int, column: int, x: LaneWord, y: LaneWord) -> None:
        columns = self._columns[sign]
        columns[column] = self._program.low_product(columns[column], x, y)
        columns[column + 1] = self._program.high_product(columns[column + 1], x, y)

    def _take(self, column: int) -> LaneWord:
        added = self._program.add(self._columns[1][column], self._set_aside[column])
        return self._program.subtract(added, self._columns[-1][column])

    def _take_from(self, first: int) -> tuple[LaneWord, ...]:
        parts = (*self._columns.values(), self._set_aside)
        used = [column for columns in parts for column, word in columns.items() if not word.is_zero]
        return tuple(self._take(column) for column in range(first, max([first, *used]) + 1))
