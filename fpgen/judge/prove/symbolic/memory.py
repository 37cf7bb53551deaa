"""A kernel's memory: its arrays, its frame and its constants, with the rules on who may touch what."""

from collections.abc import Callable
from dataclasses import dataclass, field

from fpgen.judge.emulate.objects.model import Role
from fpgen.judge.prove.symbolic.layout import LinkedAddress
from fpgen.judge.prove.symbolic.terms import Term, Unproved

STACK = "the stack"


@dataclass(frozen=True)
class Pointer:
    array: str
    offset: int = 0

    def __add__(self, distance: int) -> "Pointer":
        return Pointer(self.array, self.offset + distance)


@dataclass(frozen=True)
class Token:
    """Something that can be saved and restored, but not computed with."""

    kind: str
    content: object = None


Content = Term | Pointer | LinkedAddress | Token


@dataclass
class MemoryArray:
    size: int
    writable: bool
    cells: dict[int, Content] = field(default_factory=dict)  # whole words, by byte offset
    is_bytes: bool = False  # then it has no alignment, and each cell is one byte


class Memory:
    def __init__(self, word_bytes: int, guard_page: int, unknown: Callable[[], Term]) -> None:
        self.arrays: dict[str, MemoryArray] = {}
        self.stack: dict[int, Content] = {}  # by offset from the stack pointer at entry
        self.frame = range(0)
        self.home = range(0)  # what the caller gives over: Windows' home area, and the arguments on the stack
        self.accesses: list[tuple[str, int, bool]] = []  # to the arrays: which, where, and whether it is a write
        self.execute_only = False
        self._word_bytes, self._guard_page, self._unknown = word_bytes, guard_page, unknown
        self._safe_from = self._lowest_touched = 0

    def protect(self, offset: int) -> None:
        """An interrupt may overwrite the stack below this offset at any time, so forget what is there."""
        for lost in range(self._safe_from, offset, self._word_bytes):
            self.stack.pop(lost, None)
        self._safe_from = offset

    def constant(self, place: LinkedAddress, size: int) -> int:
        if self.execute_only and place.piece.section.role is Role.CODE:
            raise Unproved(f"it reads {place.piece.section.name}, and the manifest says that the code is execute-only")
        return place.constant(size)

    def load(self, address: Content) -> Content:
        """One word. A word that was never written holds anything."""
        if isinstance(address, LinkedAddress):
            return self.constant(address, self._word_bytes)
        cells, offset = self._locate(address, write=False)
        return cells[offset] if offset in cells else self._unknown()

    def scalar_byte(self, address: Content) -> Content | None:
        """None unless the address is in an array of bytes."""
        if not (isinstance(address, Pointer) and address.array in self.arrays and self.arrays[address.array].is_bytes):
            return None
        array = self.arrays[address.array]
        if address.offset not in array.cells:
            raise Unproved(f"it reads offset {address.offset} of {address.array}, which has {array.size} bytes")
        return array.cells[address.offset]

    def store(self, address: Content, value: Content) -> None:
        cells, offset = self._locate(address, write=True)
        if cells is not self.stack or offset >= self._safe_from:  # else it is a probe, and keeps nothing
            cells[offset] = value

    def peek(self, address: Content, offset: int) -> Content | None:
        """A word for a hint to name, which is no access."""
        if not isinstance(address, Pointer):
            return None
        cells = self.stack if address.array == STACK else self.arrays[address.array].cells
        return cells.get(address.offset + offset)

    def _locate(self, address: Content, write: bool) -> tuple[dict[int, Content], int]:
        verb = "writes" if write else "reads"
        if not isinstance(address, Pointer):
            raise Unproved(
                f"it {verb} an address that is not a fixed place in an argument, in its frame or among its constants"
            )
        offset = address.offset
        if offset % self._word_bytes:
            raise Unproved(f"it {verb} an unaligned word at offset {offset} of {address.array}")
        if address.array == STACK:
            if offset < self._safe_from and not (write and self._guard_page):
                raise Unproved(f"it {verb} below the stack pointer")
            if not (offset in self.frame or offset in self.home or (offset in self.stack and not write)):
                raise Unproved(f"it {verb} the stack at {offset:+}, outside its frame of {len(self.frame)} bytes")
            if self._guard_page and offset < self._lowest_touched - self._guard_page:
                raise Unproved(f"it {verb} the stack at {offset:+}, which may be past the guard page")
            self._lowest_touched = min(self._lowest_touched, offset)
            return self.stack, offset
        array = self.arrays[address.array]
        if array.is_bytes:
            raise Unproved(f"it {verb} a word of {address.array}, whose bytes may not be aligned")
        if not 0 <= offset < array.size:
            raise Unproved(f"it {verb} offset {offset} of {address.array}, which has {array.size} bytes")
        if write and not array.writable:
            raise Unproved(f"it writes to its input {address.array}")
        self.accesses.append((address.array, offset, write))
        return array.cells, offset
