"""COFF objects for x86-64 and AArch64."""

import struct

from fpgen.judge.emulate.objects.model import Fixup, Location, ObjectFile, Relocation, Role, Section

_X86, _ARM64 = MAGIC = (b"\x64\x86", b"\x64\xaa")

_REL32 = 4
_BRANCH26, _PAGEBASE_REL21, _PAGEOFFSET_12A, _PAGEOFFSET_12L = 3, 4, 6, 7
_EXTERNAL, _WEAK_EXTERNAL = 2, 105  # storage classes
_ALIGNMENT_BITS = 0x00F0_0000
_ROLES = {(".text", 0x6000_0020): Role.CODE, (".rdata", 0x4000_0040): Role.CONSTANTS}  # by name and flags


def read_coff(content: bytes) -> ObjectFile:
    count, table, symbol_count = struct.unpack_from("<H4xII", content, 2)
    strings = table + 18 * symbol_count

    def long_name(offset: int) -> str:
        return content[strings + offset : content.index(0, strings + offset)].decode(errors="replace")

    headers = dict(enumerate(struct.iter_unpack("<8s8xIII4xH2xI", content[20 : 20 + 40 * count]), 1))
    sections = {}
    for number, (short, size, start, _, _, flags) in headers.items():
        name = short.rstrip(b"\0").decode(errors="replace")
        name = long_name(int(name[1:])) if name[1:].isdigit() else name
        role = _ROLES.get((name.partition("$")[0], flags & ~_ALIGNMENT_BITS), Role.OTHER)
        alignment = (1 << ((flags & _ALIGNMENT_BITS) >> 20)) // 2 or 16
        sections[number] = Section(name, content[start : start + size], alignment, role)

    locations: dict[int, Location] = {}
    exports: dict[str, Location | None] = {}
    index = 0
    while index < symbol_count:
        short, value, number, storage, extra_records = struct.unpack_from("<8sIh2xBB", content, table + 18 * index)
        name = (
            short.rstrip(b"\0").decode(errors="replace") if any(short[:4]) else long_name(*struct.unpack("<4xI", short))
        )
        if number in sections:
            locations[index] = Location(sections[number], value)
        if storage == _WEAK_EXTERNAL or (storage == _EXTERNAL and (number or value)):
            exports[name] = locations.get(index)
        index += 1 + extra_records

    for number, (_, _, _, start, length, _) in headers.items():
        section = sections[number]
        data = bytearray(section.data)
        for offset, index, kind in struct.iter_unpack("<IIH", content[start : start + 10 * length]):
            held = int.from_bytes(data[offset : offset + 4], "little", signed=True)
            if content.startswith(_X86):
                fixup, addend = Fixup.DISPLACEMENT if kind == _REL32 else Fixup.UNKNOWN, held - 4
            else:
                fixup, addend, field = _arm64_fixup(kind, held)
                data[offset : offset + 4] = (held & ~field).to_bytes(4, "little", signed=True)
            symbol = locations.get(index)
            target = Location(symbol.section, symbol.offset + addend) if symbol else None
            section.relocations.append(Relocation(offset, 4, fixup, target))
        section.data = bytes(data)
    return ObjectFile([section for section in sections.values() if section.data], exports)


def _arm64_fixup(kind: int, instruction: int) -> tuple[Fixup, int, int]:
    """With the addend, and the bits that hold it. ELF leaves those clear, so any other addend shows as other code."""
    if kind in (_PAGEOFFSET_12A, _PAGEOFFSET_12L):
        return Fixup.PAGE_OFFSET, (8 if kind == _PAGEOFFSET_12L else 1) * ((instruction >> 10) & 0xFFF), 0xFFF << 10
    if kind == _PAGEBASE_REL21:  # in bytes, not pages; the sign bit stays in place
        addend = (((instruction >> 5) & 0x3FFFF) << 2) | ((instruction >> 29) & 3)
        return Fixup.PAGE, addend, (0x3FFFF << 5) | (3 << 29)
    return Fixup.BRANCH if kind == _BRANCH26 else Fixup.UNKNOWN, 0, 0
