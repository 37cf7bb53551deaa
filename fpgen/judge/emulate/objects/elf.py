"""ELF objects."""

import io
from functools import lru_cache

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import Section as ElfSection

from fpgen.judge.emulate.objects.elf_symbols import FUNCTION, GLOBAL, LOCAL, SECTION, ElfSymbol, symbols_of
from fpgen.judge.emulate.objects.model import Fixup, Location, ObjectFile, Relocation, Role, Section

# By machine and relocation type: what is written, and into how many bytes.
_FIXUPS = {
    "EM_X86_64": dict.fromkeys((2, 4), (Fixup.DISPLACEMENT, 4)),  # PC32, PLT32
    "EM_ARM": {
        **dict.fromkeys((10, 30), (Fixup.BRANCH, 4)),  # THM_CALL, THM_JUMP24
        47: (Fixup.LOW_HALF, 4),  # THM_MOVW_ABS_NC
        48: (Fixup.HIGH_HALF, 4),  # THM_MOVT_ABS
        **{132 + index: (Fixup[f"BYTE_{index}"], 2) for index in range(4)},  # THM_ALU_ABS_G0_NC to G3
    },
    "EM_AARCH64": {
        **dict.fromkeys((282, 283), (Fixup.BRANCH, 4)),  # JUMP26, CALL26
        275: (Fixup.PAGE, 4),  # ADR_PREL_PG_HI21
        **dict.fromkeys((277, 286), (Fixup.PAGE_OFFSET, 4)),  # ADD_ABS_LO12_NC, LDST64_ABS_LO12_NC
    },
    "EM_RISCV": {
        **dict.fromkeys((16, 17), (Fixup.BRANCH, 4)),  # BRANCH, JAL
        **dict.fromkeys((18, 19), (Fixup.CALL, 8)),  # CALL, CALL_PLT
        23: (Fixup.UPPER, 4),  # PCREL_HI20
        24: (Fixup.LOWER, 4),  # PCREL_LO12_I
    },
    "EM_MSP430": {2: (Fixup.BRANCH, 2), **dict.fromkeys((3, 5), (Fixup.ADDRESS, 2))},  # 10_PCREL; 16, 16_BYTE
}
_UNKNOWN = (Fixup.UNKNOWN, 8)
_PURE_CODE = 0x2000_0000  # Arm's flag for a section that holds no data
_ROLES = {
    ("text", SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_EXECINSTR): Role.CODE,
    ("rodata", SH_FLAGS.SHF_ALLOC): Role.CONSTANTS,
}


@lru_cache(maxsize=8)
def read_elf(content: bytes) -> ObjectFile:
    file = ELFFile(io.BytesIO(content))
    headers, machine = list(file.iter_sections()), file["e_machine"]
    sections = {
        index: Section(header.name, header.data(), max(1, header["sh_addralign"]), _role(header))
        for index, header in enumerate(headers)
        if header["sh_flags"] & SH_FLAGS.SHF_ALLOC and header["sh_size"]
    }
    symbols = symbols_of(file)

    def locate(symbol: ElfSymbol, addend: int = 0) -> Location | None:
        section = sections.get(symbol.section)
        if section is None or symbol.kind > SECTION:
            return None
        if machine != "EM_ARM" or section.role is Role.CONSTANTS:
            return Location(section, symbol.value + addend)
        # A linker switches to Arm state for any symbol but a Thumb function's.
        is_thumb = symbol.kind == FUNCTION and symbol.value % 2
        return Location(section, symbol.value - 1) if is_thumb else None

    # A shared library may take a global symbol from elsewhere. The MSP430X has none.
    bindings = (LOCAL, GLOBAL) if machine == "EM_MSP430" else (LOCAL,)
    for table in headers:
        if isinstance(table, RelocationSection) and table["sh_info"] in sections:
            for entry in table.iter_relocations():
                symbol = symbols[entry["r_info_sym"]]
                fixup, size = _FIXUPS[machine].get(entry["r_info_type"], _UNKNOWN)
                is_bound = symbol.binding in bindings
                target = locate(symbol, entry["r_addend"] if entry.is_RELA() else 0) if is_bound else None
                sections[table["sh_info"]].relocations.append(Relocation(entry["r_offset"], size, fixup, target))
    exported = [one for one in symbols if one.binding != LOCAL and one.section]
    return ObjectFile(list(sections.values()), {symbol.name: locate(symbol) for symbol in exported})


def _role(header: ElfSection) -> Role:
    family = header.name.removeprefix(".lower").removeprefix(".").partition(".")[0]
    is_plain = header["sh_type"] == "SHT_PROGBITS" and header.name.startswith(".")
    return _ROLES.get((family, header["sh_flags"] & ~_PURE_CODE), Role.OTHER) if is_plain else Role.OTHER
