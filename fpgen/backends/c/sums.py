"""A sum of products, row by row."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from fpgen.backends.c.words import ZERO, CWord, Words, constant, word_at
from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.ir import Number, ops

_ONE = constant(1)


class CRow(NamedTuple):
    """factor * cells, from word `start` on."""

    start: int
    factor: CWord
    cells: Sequence[CWord]


class _Total:
    """A running sum. Its bound says how far a carry can go."""

    def __init__(self, words: Words) -> None:
        self._words = words
        self.cells: list[CWord] = []
        self._largest = 0

    def add(self, row: CRow) -> None:
        words, bits = self._words, self._words.bits
        used = [index for index, cell in enumerate(row.cells) if cell.max]
        if not (used and row.factor.max):
            return
        start, cells = row.start + used[0], row.cells[used[0] : used[-1] + 1]
        self._largest += (row.factor.max * sum(cell.max << (index * bits) for index, cell in enumerate(cells))) << (
            start * bits
        )
        length = ceil_div(self._largest.bit_length(), bits) - start
        below, above = [word_at(self.cells, index) for index in range(start)], self.cells[start:]
        if row.factor.constant == 1:
            above = words.chain(above, cells, length)
        elif bits == 64 and (row.factor.constant or 0).bit_count() == 1:
            shift = bits + 1 - row.factor.max.bit_length()
            shifted = [words.funnel(high, low, shift) for low, high in pairwise([ZERO, *cells, ZERO])]
            above = words.chain(above, shifted, length)
        elif words.fuses_products:
            lows, high = [], ZERO
            for index, cell in enumerate(cells):
                low, high = words.multiply_add(row.factor, cell, word_at(above, index), high)
                lows.append(low)
            above = lows + words.chain(above[len(cells) :], [high], length - len(cells))
        else:  # unbroken chains of additions, so that the carry can stay in the processor's flag
            halves = [words.multiply(row.factor, cell) for cell in cells]
            product = words.chain([low for low, _ in halves], [ZERO, *(high for _, high in halves)], len(cells) + 1)
            above = words.chain(above, product, length)
        self.cells = below + above
        self.cells[-1].narrow(self._largest >> ((len(self.cells) - 1) * bits))

    def drop_lowest(self) -> None:
        self.cells, self._largest = self.cells[1:], self._largest >> self._words.bits


def lower_sum(words: Words, op: ops.Sum, cells_of: Callable[[Number], list[CWord]]) -> tuple[list[CWord], list[CWord]]:
    """The words of the sum, and those of Montgomery's quotient."""
    rows = [row for term in op.terms for row in _rows(words, term, op.skip, cells_of)]
    total, quotient = _Total(words), list[CWord]()
    if op.montgomery:
        length, modulus = len(op.montgomery.quotient), op.montgomery.modulus
        rows = [part for row in rows for part in _split(row, length)]
        factor = -pow(modulus, -1, 1 << words.bits) % (1 << words.bits)
        # Where the modulus ends in ones, adding one to it takes the place of clearing the lowest word.
        multiple = cells_of(Number.of(modulus + (factor == 1), words.bits))
        for index in range(length):
            for row in rows:
                if row.start == index:
                    total.add(row._replace(start=0))
            quotient.append(words.multiply(word_at(total.cells, 0), constant(factor))[0])
            total.add(CRow(0, quotient[-1], multiple))
            total.drop_lowest()
        rows = [row._replace(start=row.start - length) for row in rows if row.start >= length]
    # Taking the rows by their ends keeps each carry from running far.
    for row in sorted(rows, key=lambda row: row.start + len(row.cells) + (row.factor is not _ONE)):
        total.add(row)
    return total.cells, quotient


def _split(row: CRow, position: int) -> list[CRow]:
    """An addend's high words wait until the reduction is over, so that no carry of its rows runs through them."""
    cut = position - row.start
    if row.factor is not _ONE or not 0 < cut < len(row.cells):
        return [row]
    return [CRow(row.start, _ONE, row.cells[:cut]), CRow(position, _ONE, row.cells[cut:])]


def _rows(words: Words, term: ops.SumTerm, skip: int, cells_of: Callable[[Number], list[CWord]]) -> list[CRow]:
    xs = cells_of(term.x)
    if term.y is None:
        rows = [CRow(term.shift, _ONE, xs)]
    elif term.y is term.x and not skip:
        rows = [CRow(term.shift, _ONE, _square(words, xs))]
    else:
        factors, others = sorted((xs, cells_of(term.y)), key=lambda cells: sum(cell.max > 0 for cell in cells))
        rows = [CRow(term.shift + index, factor, others) for index, factor in enumerate(factors)]
    return [CRow(max(0, row.start - skip), row.factor, row.cells[max(0, skip - row.start) :]) for row in rows]


def _square(words: Words, xs: Sequence[CWord]) -> list[CWord]:
    """The cross products are added twice: to double them first, a compiler would save the flag while it multiplies."""
    cross = _Total(words)
    for index, x in enumerate(xs):
        cross.add(CRow(index, x, xs[:index]))
    once = words.chain(cross.cells, [half for x in xs for half in words.multiply(x, x)], 2 * len(xs))
    return words.chain(once, cross.cells, 2 * len(xs))
