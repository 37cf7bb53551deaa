"""A calling convention, as far as pointers and 32-bit integers need it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class StackSlot(NamedTuple):
    offset: int  # from the stack pointer at entry
    size: int  # a 32-bit integer fills the low half of an 8-byte slot, and the rest holds anything


@dataclass(frozen=True)
class Convention:
    arguments: tuple[str, ...]
    result: str
    saved: tuple[str, ...]  # besides the stack pointer
    scratch: tuple[str, ...]
    pointer_slot: int  # the bytes that a pointer takes on the stack
    integer_slot: int  # and those of an integer of one register
    return_bytes: int = 0  # the size of the return address on the stack
    home_bytes: int = 0  # above the return address, for the callee's use
    red_zone: int = 0  # below the stack pointer, safe from interrupts and signals
    veneer_registers: tuple[str, ...] = ()  # a linker may change them, and the flags, on a branch between sections
    guard_page: int = 0  # where the stack grows a page at a time, and each must be touched in turn: its size
    aligns_pairs: bool = True  # whether an integer of several registers skips registers until it is aligned
    extends_sign: bool = False  # whether C may rely on a 32-bit integer, even unsigned, filling its register by sign

    def places(self, are_pointers: Iterable[bool]) -> list[str | StackSlot]:
        """Where each argument arrives. An integer that is wider than a register counts as two, the low half first."""
        places: list[str | StackSlot] = []
        offset = self.return_bytes + self.home_bytes
        for index, is_pointer in enumerate(are_pointers):
            if index < len(self.arguments):
                places.append(self.arguments[index])
            else:
                size = self.pointer_slot if is_pointer else self.integer_slot
                places.append(StackSlot(offset, size))
                offset += size
        return places


BARE = ".bare"
"""It ends the name of a kernel's second entry, which need keep no register. Each caller's proof runs through it."""


def numbered(prefix: str, first: int, last: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(first, last + 1))
