"""An ELF file's symbols. With a label for each source line, pyelftools would take seconds over them."""

import struct
from typing import NamedTuple

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

FUNCTION, SECTION = 2, 3
"""Values of `kind`. Below them are plain labels and objects, and above them what only a loader can place."""

LOCAL, GLOBAL = 0, 1


class ElfSymbol(NamedTuple):
    name: str
    value: int
    size: int
    kind: int
    binding: int
    section: int  # 0 if it is not defined here


def symbols_of(file: ELFFile) -> list[ElfSymbol]:
    """In the table's order, by which relocations name them."""
    table = next(file.iter_sections("SHT_SYMTAB"), None)
    if not isinstance(table, SymbolTableSection):
        return []
    text, symbols = table.stringtable.data(), []
    for entry in struct.iter_unpack("<IBBHQQ" if file.elfclass == 64 else "<IIIBBH", table.data()):
        if file.elfclass == 64:
            start, info, _, section, value, size = entry
        else:
            start, value, size, info, _, section = entry
        name = text[start : text.index(0, start)].decode(errors="replace")
        symbols.append(ElfSymbol(name, value, size, info & 15, info >> 4, section))
    return symbols
