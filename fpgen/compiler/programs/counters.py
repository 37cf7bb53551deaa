"""A program's loops, indices and scalars, in the control IR."""

from collections.abc import Callable
from itertools import product
from math import gcd, prod

from fpgen.base.arithmetic import ceil_div
from fpgen.base.errors import InputError
from fpgen.compiler.ir.control import (
    BytePlace,
    Cell,
    Expression,
    Load,
    Repeat,
    Set,
    Statement,
    Store,
    binary,
    repeated,
    scaled,
)
from fpgen.compiler.programs.catalogue import Catalogue
from fpgen.compiler.programs.steps import average_rounds
from fpgen.contract.formula import Meaning
from fpgen.contract.formula.counts import Count, Nonlinear
from fpgen.contract.formula.procedure import Instruction, Loop, ScalarBits, walk

_LARGEST_TABLE = 1 << 16  # of the values of a term that is not linear
_WIDEST_FIELD = 16  # bits


class Counters:
    def __init__(self, catalogue: Catalogue, meaning: Meaning) -> None:
        self._catalogue, self._survey, self._bits = catalogue, meaning.survey, catalogue.field.word_bits
        self._variables = meaning.procedure.variables
        self._averages = average_rounds(meaning.procedure.body)
        self._cells: dict[int, Cell] = {}

    def _cell(self, counter: int) -> Cell:
        return self._cells.setdefault(counter, Cell(self._variables[counter].name))

    def value(self, count: Count, before: list[Statement]) -> int | Cell:
        """`before` gains what computes it."""
        total: Expression = 0
        for term, factor in sorted(count.terms, key=lambda pair: pair[1] < 0):
            cell = self._cell(term) if isinstance(term, int) else self._looked_up(term, before)
            total = binary("+" if factor > 0 else "-", total, scaled(cell, abs(factor) % (1 << self._bits)))
        total = binary("+", total, count.constant)
        if isinstance(total, int | Cell):
            return total
        before.append(Set(result := Cell("count"), total))
        return result

    def _looked_up(self, term: Nonlinear, before: list[Statement]) -> Cell:
        """No target need multiply or divide."""
        values = self._survey.values[term]
        ranges = [range(min(column), max(column) + 1) for column in zip(*values)]
        if prod(map(len, ranges)) > _LARGEST_TABLE:
            raise InputError(f"an index that is not linear takes over {_LARGEST_TABLE:,} values; use fewer rounds")
        index = Count(0)
        for counter, span in zip(sorted(term.counters), ranges):
            index = index.times(len(span)) + Count.of_counter(counter) - Count(span.start)
        table = self._catalogue.table(values.get(key, 0) for key in product(*ranges))
        place = BytePlace(table, index=scaled(self.value(index, before), self._catalogue.word_bytes))
        before.append(Set(result := Cell("term"), Load(place)))
        return result

    def is_run(self, loop: Loop) -> bool:
        return max(self._survey.rounds[loop], default=0) > 0

    def looped(self, loop: Loop, body: list[Statement]) -> list[Statement]:
        """The body must be written first, since that shows whether the counter is read."""
        counts, average, before = self._survey.rounds[loop], self._averages[loop], list[Statement]()
        counter, left, modulus = self._cells.get(loop.counter), Cell("rounds"), 1 << self._bits
        if counter:
            before.append(Set(counter, self.value(loop.first, before)))
            if not loop.last.terms and max(counts) < modulus and min(counts) >= 0:
                end = loop.last.constant + loop.step
                return [*before, Repeat(counter, loop.step, end, body, average, 0 in counts, loop.line)]
            body = [*body, Set(counter, binary("+", counter, loop.step))]
        if not loop.rounds.terms:  # too many for a word are run as several laps, of which the first is short
            laps = ceil_div(loop.rounds.constant, modulus)
            lap = Repeat(left, -1, 0, body, average / laps, line=loop.line)
            return [*before, Set(left, loop.rounds.constant), *repeated("laps", laps, [lap])]
        if max(map(abs, counts)) >= modulus // 2:
            raise InputError(
                f"the loop of line {loop.line} has an end that changes, and on this target such a loop runs "
                f"fewer than {modulus // 2:,} rounds; split it"
            )
        before.append(Set(left, self.value(loop.rounds, before)))
        if min(counts) < 0:
            before.append(Set(left, binary("&", binary("-", binary(">>", left, self._bits - 1), 1), left)))
        return [*before, Repeat(left, -1, 0, body, average, min(counts) <= 0, loop.line)]


class Scalars:
    """One that is read past its end is first copied to the frame, with zeros above it."""

    def __init__(self, meaning: Meaning, counters: Counters, parameters: dict[str, Cell]) -> None:
        self._counters, self._parameters, self._variables = counters, parameters, meaning.procedure.variables
        self._sizes: dict[tuple[str, int], int] = {}  # the bytes of each copy
        self._copies: dict[tuple[str, int], BytePlace] = {}
        for one in walk(meaning.procedure.body):
            if isinstance(one, Instruction) and one.mnemonic in ("bit", "digit"):
                key, stop = (one.detail.scalar, one.detail.length), meaning.survey.bits_read[one.detail.scalar]
                if stop > one.detail.length:
                    self._sizes[key] = ceil_div(stop, 8)

    def _width(self, one: Instruction) -> int:
        return self._variables[one.targets[0]].width

    def _span(self, one: Instruction) -> int | None:
        """From its first bit to its last, if they are read at once."""
        span = (self._width(one) - 1) * one.detail.stride + 1
        return span if span <= _WIDEST_FIELD else None

    def copied(self, reserve: Callable[[int], BytePlace]) -> list[Statement]:
        statements: list[Statement] = []
        for (scalar, length), size in self._sizes.items():
            source, copy, at = self._parameters[scalar], reserve(size), Cell("byte")
            self._copies[scalar, length], whole = copy, min(size, length // 8)
            for start, stop, value in ((0, whole, Load(BytePlace(source, 0, at), True)), (whole, size, 0)):
                store = Store(BytePlace(copy.base, copy.offset, at), value, is_byte=True)
                if start < stop:
                    statements += [Set(at, start), Repeat(at, 1, stop, [store], stop - start)]
            if whole < size and length % 8:
                last = binary("&", Load(BytePlace(source, whole), is_byte=True), (1 << (length % 8)) - 1)
                statements.append(Store(copy + whole, last, is_byte=True))
        return statements

    def read(self, one: Instruction, result: Cell) -> list[Statement]:
        bits: ScalarBits = one.detail
        place = self._copies.get((bits.scalar, bits.length)) or BytePlace(self._parameters[bits.scalar])
        statements, width = list[Statement](), self._width(one)
        start = self._counters.value(bits.start, statements)
        if span := self._span(one):
            value = self._field(place, start, span, _bytes_spanned(bits.start, span), statements)
            if bits.stride == 1:
                return [*statements, Set(result, value)]
            field = Cell("field")
            statements += [Set(field, value), Set(result, binary("&", field, 1))]
            for tooth in range(1, width):
                moved = binary("&", binary(">>", field, tooth * (bits.stride - 1)), 1 << tooth)
                statements.append(Set(result, binary("|", moved, result)))
            return statements
        # From the top bit down.
        position, step = Cell("position"), list[Statement]()
        step.append(Set(position, binary("-", position, bits.stride)))
        bit = self._field(place, position, 1, 1, step)
        step.append(Set(result, binary("|", bit, binary("<<", result, 1))))
        begin = [Set(position, binary("+", start, width * bits.stride)), Set(result, 0)]
        return [*statements, *begin, *repeated("teeth", width, step)]

    @staticmethod
    def _field(
        scalar: BytePlace, position: int | Cell, width: int, spanned: int, before: list[Statement]
    ) -> Expression:
        """A field that lies in fewer bytes than it may span has its last byte read again."""

        def byte(distance: int) -> Load:
            place = BytePlace(scalar.base, scalar.offset, binary(">>", binary("+", position, distance), 3))
            return Load(place, is_byte=True)

        value, shift = Cell("bits"), binary("&", position, 7)
        before.append(Set(value, byte(0)))
        if spanned > 1:
            before.append(Set(value, binary("|", binary("<<", byte(min(8, width - 1)), 8), value)))
        before.append(Set(value, binary(">>", value, shift)))
        if spanned > 2:  # in two steps, since a word may have only 16 bits
            third = binary("<<", binary("<<", byte(width - 1), 9), binary("^", shift, 7))
            before.append(Set(value, binary("|", third, value)))
        return binary("&", value, (1 << width) - 1)


def _bytes_spanned(start: Count, width: int) -> int:
    """At most, by this many bits from a position."""
    period = gcd(8, *(factor for _, factor in start.terms))
    return ceil_div(8 - period + start.constant % period + width, 8)
