"""Shorten lifetimes: compute each value just before it is needed, and store each result as soon as that is safe."""

from collections import defaultdict
from collections.abc import Callable

from fpgen.backends.asm.mir.instructions import CALL, STORE, Insn, Value, overlap_of


class _Order:
    """Closures would refer to each other, and so keep every candidate alive until the collector runs."""

    def __init__(self) -> None:
        self.waiting: dict[Value, Insn] = {}
        self.placed: list[Insn] = []

    def place(self, insn: Insn) -> None:
        for value in insn.inputs:
            if source := self.waiting.get(value):
                self._release(source)
        self.placed.append(insn)

    def release_all(self, is_due: Callable[[Insn], object]) -> None:
        for source in [source for source in self.waiting.values() if is_due(source)]:
            if source.values[0] in self.waiting:
                self._release(source)

    def _release(self, source: Insn) -> None:
        for result in source.values:
            del self.waiting[result]
        self.place(source)


def _is_named(source: Insn) -> bool:
    """Claims name these, whether or not anything reads them."""
    return any(value.name for value in source.values)


def sink_floating(insns: list[Insn]) -> list[Insn]:
    """An instruction that floats waits for its first reader, for a change of the flags that it reads, or for a call."""
    order, flags_awaited = _Order(), 0
    read = {value for insn in insns for value in insn.inputs}
    for insn in insns:
        if insn.floats and not insn.op.writes:
            order.waiting.update(dict.fromkeys(insn.values, insn))
            flags_awaited |= insn.op.reads
            continue
        if insn.op is CALL:  # it may overwrite what they read
            order.release_all(lambda source: _is_named(source) or not read.isdisjoint(source.values))
        elif changed := insn.op.writes & flags_awaited:
            order.release_all(lambda source: source.op.reads & changed)
            flags_awaited &= ~changed
        order.place(insn)
    order.release_all(_is_named)
    return order.placed


def place_stores(insns: list[Insn]) -> list[Insn]:
    """Any argument may be the output array, so a word is stored only after the last use of each word it may replace."""
    defined: dict[Value, int] = {}
    last_read: dict[object, int] = {}
    for position, insn in enumerate(insns):
        for value in insn.inputs:
            if word := overlap_of(value.home):
                last_read[word] = position
        for value in insn.values:
            defined[value] = position
    after: dict[int, list[Insn]] = defaultdict(list)
    barrier = 0
    for position, insn in enumerate(insns):
        if insn.op is CALL:
            barrier = position
        elif insn.op is STORE:
            assert insn.address
            earliest = max(barrier, defined.get(insn.inputs[0], position), last_read.get(overlap_of(insn.address), 0))
            after[earliest].append(insn)
    ordered = []
    for position, insn in enumerate(insns):
        if insn.op is not STORE:
            ordered.append(insn)
        ordered += after.get(position, ())
    return ordered
