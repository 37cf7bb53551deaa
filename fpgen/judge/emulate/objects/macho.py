"""64-bit Mach-O objects. A linker may cut a section at any symbol, so each stretch between two is a section here."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from fpgen.judge.emulate.objects.model import Fixup, Location, ObjectFile, Relocation, Role, Section

MAGIC = b"\xcf\xfa\xed\xfe"

_SEGMENT, _SYMBOL_TABLE = 0x19, 0x2
_X86_64 = 0x0100_0007
_EXTERNAL, _TYPE, _IN_SECTION, _WEAK = 0x01, 0xEE, 0x0E, 0x80
_ROLES = {"__TEXT,__text": Role.CODE, "__TEXT,__const": Role.CONSTANTS}
_X86_DISPLACEMENTS = {1: 0, 2: 0, 6: 1, 7: 2, 8: 4}  # SIGNED, BRANCH and SIGNED_n: the bytes that follow the field
_ARM64_FIXUPS = {2: Fixup.BRANCH, 3: Fixup.PAGE, 4: Fixup.PAGE_OFFSET}
_ARM64_ADDEND = 10


class _Header(NamedTuple):
    name: str
    address: int
    data: bytes
    alignment: int
    relocations: list[tuple[int, int]]


class _Symbol(NamedTuple):
    name: str
    kind: int
    section: int
    description: int
    address: int


def read_macho(content: bytes) -> ObjectFile:
    return _Reader(content).file


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._content, self._symbols = content, list[_Symbol]()
        self._headers = dict(enumerate(self._load_commands(), 1))
        self._atoms = {number: self._cut(number, header) for number, header in self._headers.items()}
        is_x86 = struct.unpack_from("<I", content, 4)[0] == _X86_64
        for number, header in self._headers.items():
            for address, fixup, target in self._x86_fixups(header) if is_x86 else self._arm64_fixups(header):
                if place := self._locate(number, address):
                    place.section.relocations.append(Relocation(place.offset, 4, fixup, target))
        exported = [symbol for symbol in self._symbols if symbol.kind & _EXTERNAL and symbol.kind & _TYPE]
        self.file = ObjectFile(
            [atom for atoms in self._atoms.values() for atom in atoms.values()],
            {one.name[1:] if one.name[0] == "_" else f" {one.name}": self._at_symbol(one) for one in exported},
        )

    def _load_commands(self) -> Iterator[_Header]:
        content, start = self._content, 32
        for _ in range(struct.unpack_from("<I", content, 16)[0]):
            command, size = struct.unpack_from("<II", content, start)
            if command == _SEGMENT:
                for entry in struct.iter_unpack("<16s16sQQIIII16x", content[start + 72 : start + size]):
                    name, segment, address, length, offset, power, table, count = entry
                    title = b",".join(part.rstrip(b"\0") for part in (segment, name)).decode(errors="replace")
                    relocations = list(struct.iter_unpack("<II", content[table : table + 8 * count]))
                    yield _Header(title, address, content[offset : offset + length], 1 << power, relocations)
            elif command == _SYMBOL_TABLE:
                table, count, names = struct.unpack_from("<III", content, start + 8)
                for first, *rest in struct.iter_unpack("<IBBHQ", content[table : table + 16 * count]):
                    name = content[names + first : content.index(0, names + first)]
                    self._symbols.append(_Symbol(name.decode(errors="replace"), *rest))
            start += size

    def _cut(self, number: int, header: _Header) -> dict[int, Section]:
        cuts = {symbol.address - header.address for symbol in self._symbols if symbol.section == number}
        role = _ROLES.get(header.name, Role.OTHER)
        return {
            header.address + start: Section(header.name, header.data[start:stop], gcd(header.alignment, start), role)
            for start, stop in pairwise(sorted(cuts | {0, len(header.data)}))
        }

    def _locate(self, number: int, address: int, addend: int = 0) -> Location | None:
        atoms = self._atoms.get(number, {})
        if not (index := bisect_right(starts := list(atoms), address)):
            return None
        return Location(atoms[starts[index - 1]], address - starts[index - 1] + addend)

    def _at_symbol(self, symbol: _Symbol, addend: int = 0) -> Location | None:
        is_bound = symbol.kind & _TYPE == _IN_SECTION and not symbol.description & _WEAK
        return self._locate(symbol.section, symbol.address, addend) if is_bound else None

    def _x86_fixups(self, header: _Header) -> Iterator[tuple[int, Fixup, Location | None]]:
        for offset, word in header.relocations:
            index, is_symbol, kind, address = word & 0xFF_FFFF, word & (1 << 27), word >> 28, header.address + offset
            held = int.from_bytes(header.data[offset : offset + 4], "little", signed=True)
            if kind not in _X86_DISPLACEMENTS:
                yield address, Fixup.UNKNOWN, None
            elif is_symbol:
                yield address, Fixup.DISPLACEMENT, self._at_symbol(self._symbols[index], held - 4)
            else:
                rest = 4 + _X86_DISPLACEMENTS[kind]
                yield address, Fixup.DISPLACEMENT, self._locate(index, address + rest + held, -rest)

    def _arm64_fixups(self, header: _Header) -> Iterator[tuple[int, Fixup, Location | None]]:
        addend = 0
        for offset, word in header.relocations:
            index, is_symbol, kind = word & 0xFF_FFFF, word & (1 << 27), word >> 28
            if kind == _ARM64_ADDEND:  # for the next entry
                addend = (index ^ 0x80_0000) - 0x80_0000
                continue
            target = self._at_symbol(self._symbols[index], addend) if is_symbol else None
            yield header.address + offset, _ARM64_FIXUPS.get(kind, Fixup.UNKNOWN), target
            addend = 0
