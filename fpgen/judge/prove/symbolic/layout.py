"""The code's own addresses. Each is a section and an offset, so that a proof holds wherever a linker puts them."""

from dataclasses import dataclass, field

from fpgen.judge.emulate import Image
from fpgen.judge.emulate.objects.elf import read_elf
from fpgen.judge.emulate.objects.model import Fixup, Location, Relocation, Role, Section
from fpgen.judge.prove.symbolic.terms import Unproved


@dataclass(eq=False)
class Piece:
    """A section of the object, as the image has it. Of `start`, only what its alignment implies may matter."""

    section: Section
    start: int
    data: bytes = field(repr=False)
    fixups: dict[int, Relocation] = field(repr=False)  # by the address of each byte that the linker writes


@dataclass(frozen=True)
class LinkedAddress:
    """An address that was formed from a piece's. It may lie outside the piece, and then nothing is there."""

    piece: Piece
    address: int

    def __add__(self, distance: int) -> "LinkedAddress":
        return LinkedAddress(self.piece, self.address + distance)

    @property
    def offset(self) -> int:
        return self.address - self.piece.start

    def require(self, verb: str, size: int, alignment: int) -> None:
        section = self.piece.section
        if not 0 <= self.offset <= len(section.data) - size:
            raise Unproved(f"it {verb} offset {self.offset} of {section.name}, which has {len(section.data)} bytes")
        if self.offset % alignment or section.alignment < alignment:
            raise Unproved(f"it {verb} offset {self.offset} of {section.name}, which may not be aligned to {alignment}")

    def constant(self, size: int) -> int:
        self.require("reads", size, size)
        if not self.piece.fixups.keys().isdisjoint(range(self.address, self.address + size)):
            raise Unproved(f"it reads a word of {self.piece.section.name} that depends on where the code is linked")
        return int.from_bytes(self.piece.data[self.offset : self.offset + size], "little")


class Layout:
    def __init__(self, image: Image) -> None:
        self.file, self._symbols = read_elf(image.object_file), image.symbols
        self._pieces: dict[Section, Piece] = {}
        names = [section.name for section in self.file.sections]
        for section in self.file.sections:
            start = image.placements.get(section.name)
            data = None if start is None else image.constant(start, len(section.data))
            if start is not None and data and section.role is not Role.OTHER and names.count(section.name) == 1:
                self._pieces[section] = Piece(section, start, data, _fixups(section, start))

    def place(self, location: Location | None) -> LinkedAddress:
        if location is None:
            raise Unproved("it uses a symbol that a linker may bind to something else")
        if location.section not in self._pieces:
            raise Unproved(f"it uses {location.section.name}, which is not one plain .text or .rodata section")
        piece = self._pieces[location.section]
        return LinkedAddress(piece, piece.start + location.offset)

    def at(self, address: int) -> LinkedAddress:
        for piece in self._pieces.values():
            if piece.start <= address < piece.start + len(piece.data):
                return LinkedAddress(piece, address)
        raise Unproved("the symbol is not in one plain .text section")

    def entry(self, symbol: str) -> LinkedAddress:
        if self.file.exports.get(symbol) is None:
            raise Unproved("the symbol is not defined as a global function")
        # That is where the file exports it, unless `check.dispatch` has followed its first instructions.
        return self.at(self._symbols[symbol])


def _fixups(section: Section, start: int) -> dict[int, Relocation]:
    fixups: dict[int, Relocation] = {}
    for relocation in section.relocations:
        for address in range(start + relocation.offset, start + relocation.offset + relocation.size):
            fixups[address] = relocation._replace(fixup=Fixup.UNKNOWN) if address in fixups else relocation
    return fixups
