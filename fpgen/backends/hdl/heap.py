"""Bits that wait to be added, kept by column, and their regrouping into the fewest rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from fpgen.backends.hdl.netlist import Signal, SignalPart, add, constant, register, wires, zeros

_ONE = constant(1)


class Bit(NamedTuple):
    signal: Signal
    number: int
    is_inverted: bool = False


Row = dict[int, Bit]
"""By column, in rising order."""


class Heap:
    def __init__(self, bits: Iterable[tuple[int, Bit]] = ()) -> None:
        self.columns: dict[int, list[Bit]] = defaultdict(list)
        self.extend(bits)

    def __iter__(self) -> Iterator[tuple[int, Bit]]:
        return ((column, bit) for column, bits in self.columns.items() for bit in bits)

    def extend(self, bits: Iterable[tuple[int, Bit]]) -> None:
        for column, bit in bits:
            self.columns[column].append(bit)

    @property
    def height(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    @property
    def levels(self) -> int:
        """Of a balanced tree that adds its rows."""
        return max(0, self.height - 1).bit_length()

    def split(self, column: int) -> tuple["Heap", "Heap"]:
        """What lies below the column, and the rest moved down to column 0."""
        return Heap((at, bit) for at, bit in self if at < column), Heap(
            (at - column, bit) for at, bit in self if at >= column
        )

    def rows(self) -> list[Row]:
        """Row n has a bit wherever a column has more than n. A signal stays in its row while it can."""
        rows: list[Row] = [{} for _ in range(self.height)]
        for column, bits in sorted(self.columns.items()):
            waiting, vacant = Counter(bits), []
            for row in rows[: len(bits)]:
                before = row.get(column - 1)
                if before and waiting.get(bit := Bit(before.signal, before.number + 1, before.is_inverted)):
                    row[column] = bit
                    waiting[bit] -= 1
                else:
                    vacant.append(row)
            for row, bit in zip(vacant, waiting.elements()):
                row[column] = bit
        return rows

    def added_in_pairs(self) -> "Heap":
        """One stage of the tree. A carry lands in a gap of its own row, so the height is halved."""
        rows, result = [*self.rows(), {}], Heap()
        for first, second in zip(rows[::2], rows[1::2]):
            for run in _runs(first):
                shared = [column for column in run if column in second]
                start = shared[0] if shared else run.stop
                if start > run.start:
                    result.extend(_held({column: first[column] for column in range(run.start, start)}))
                if shared:
                    terms = as_signal(first, range(start, run.stop)), as_signal(second, range(start, shared[-1] + 1))
                    result.extend(bits_of(register(add(*terms), "row"), start))
        return result

    def added_up(self) -> "Heap":
        return self if self.height <= 1 else self.added_in_pairs().added_up()

    def as_signal(self) -> Signal:
        (row,) = self.rows()
        return as_signal(row, range(max(row) + 1))


def bits_of(signal: Signal, column: int = 0) -> Iterator[tuple[int, Bit]]:
    return ((column + number, Bit(signal, number)) for number in range(signal.largest.bit_length()))


def constant_bits(value: int) -> Iterator[tuple[int, Bit]]:
    return ((column, Bit(_ONE, 0)) for column in range(value.bit_length()) if (value >> column) & 1)


def as_signal(row: Row, columns: range) -> Signal:
    pieces: list[SignalPart] = []
    for is_constant, group in groupby(map(row.get, columns), lambda bit: not bit or bit.signal is _ONE):
        bits = list(group)
        if is_constant:
            value = sum(1 << place for place, bit in enumerate(bits) if bit and not bit.is_inverted)
            pieces.append(SignalPart(constant(value, len(bits)), 0, len(bits)) if value else zeros(len(bits)))
            continue
        for signal, number, is_inverted in filter(None, bits):
            last = pieces[-1] if pieces else None
            if last and (last.signal, last.low + last.width, last.is_inverted) == (signal, number, is_inverted):
                pieces[-1] = SignalPart(signal, last.low, last.width + 1, is_inverted)
            else:
                pieces.append(SignalPart(signal, number, 1, is_inverted))
    return wires(pieces)


def _runs(row: Row) -> Iterator[range]:
    for _, run in groupby(enumerate(row), lambda pair: pair[1] - pair[0]):
        columns = [column for _, column in run]
        yield range(columns[0], columns[-1] + 1)


def _held(run: Row) -> Iterable[tuple[int, Bit]]:
    """The same bits a stage later."""
    if all(bit.signal is _ONE for bit in run.values()):
        return run.items()
    return bits_of(register(as_signal(run, range(min(run), max(run) + 1)), "held"), min(run))
