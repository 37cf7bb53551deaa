"""Lay out the stack frame. Each word is free again after its last use, so a result may replace a dying operand."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from fpgen.backends.asm.mir.instructions import CALL, Address, Insn, Region
from fpgen.contract.kernels import KERNELS


class _Use(NamedTuple):
    position: int
    passed_as: int | None = None  # which word of a callee's array it is, if that may be one array with its others

    def may_precede(self, other: "_Use") -> bool:
        return self.position < other.position or (self.passed_as is not None and self == other)


def lay_out(insns: list[Insn], word_bytes: int) -> int:
    """Give each region the lowest offset at which all its words are free in time, and return the frame's size."""
    first: dict[Region, dict[int, _Use]] = defaultdict(dict)  # by the number of the word
    last: dict[Region, dict[int, _Use]] = defaultdict(dict)
    for position, insn in enumerate(insns):
        for region, word, index in _words_used(insn, word_bytes):
            last[region][word] = _Use(position, index)
            first[region].setdefault(word, last[region][word])
    frame: dict[int, _Use] = {}  # the last use of what each word holds
    for region, uses in first.items():
        for start in count(-min(uses)):
            for word, use in uses.items():
                if start + word in frame and not frame[start + word].may_precede(use):
                    break
            else:
                break
        region.offset = start * word_bytes
        frame.update((start + word, use) for word, use in last[region].items())
    return (max(frame, default=-1) + 1) * word_bytes


def _words_used(insn: Insn, word_bytes: int) -> Iterator[tuple[Region, int, int | None]]:
    for place in (*insn.operands, insn.address):
        if type(place) is Address and type(region := place.base) is Region and region.register is None:
            is_whole = region.size and not region.is_buffer
            for word in range(region.size // word_bytes) if is_whole else [place.offset // word_bytes]:
                yield region, word, None
    if insn.op is CALL:
        may_share = all(argument.overlaps for argument in KERNELS[insn.callee.kernel].arrays)
        for argument in insn.callee.arguments:
            for index, (base, offset) in enumerate(argument.words):
                if type(base) is Region:
                    yield base, offset // word_bytes, index if may_share else None
