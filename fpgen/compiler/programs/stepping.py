"""Pointers that step through arrays with a loop's counter, so that no round multiplies an index."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fpgen.compiler.ir.control import BytePlace, Cell, Set, Statement
from fpgen.contract.formula.counts import Count
from fpgen.contract.formula.procedure import Entry, Loop

Locator = Callable[[Entry, list[Statement]], BytePlace]
"""An entry's place, worked out from its index. The list gains what computes that."""


@dataclass
class PointerMoves:
    """What its pointers add to one loop."""

    before: list[Statement] = field(default_factory=list)
    opening: list[Statement] = field(default_factory=list)  # of each round
    closing: list[Statement] = field(default_factory=list)
    anchors: dict[Entry, tuple[Cell, int]] = field(default_factory=dict)  # by an index's counters: its constant


class SteppingPointers:
    def __init__(self, locate: Locator) -> None:
        self._locate = locate
        self._open: list[tuple[Loop, PointerMoves]] = []

    @contextmanager
    def within(self, loop: Loop) -> Iterator[PointerMoves]:
        self._open.append((loop, own := PointerMoves()))
        yield own
        self._open.pop()

    def place(self, entry: Entry, entry_bytes: int, before: list[Statement]) -> BytePlace:
        """C lets a pointer go just past an array, and no further. So this one moves by one entry in each round."""
        factors, index = dict(entry.position.terms), entry.position
        loop, own = next((pair for pair in reversed(self._open) if pair[0].counter in index.counters), (None, None))
        if not (loop and own) or index.nonlinear or loop.rounds.terms or abs(factors[loop.counter]) != 1:
            return self._locate(entry, before)
        if (key := entry._replace(position=Count(0, index.terms))) not in own.anchors:
            own.anchors[key] = (pointer := Cell("entry", is_pointer=True), index.constant)
            first = index + (loop.first - Count.of_counter(loop.counter)).times(factors[loop.counter])
            rises = factors[loop.counter] == loop.step
            start = self._locate(entry._replace(position=first if rises else first + Count(1)), own.before)
            own.before.append(Set(pointer, start))
            if rises:
                own.closing.append(Set(pointer, BytePlace(pointer, entry_bytes)))
            else:
                own.opening.append(Set(pointer, BytePlace(pointer, -entry_bytes)))
        pointer, constant = own.anchors[key]
        return BytePlace(pointer, (index.constant - constant) * entry_bytes)
