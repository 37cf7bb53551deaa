"""A linked program, as the emulators and the prover see it."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from fpgen.contract.machines import ISAS, Convention, Core, Isa

_FUNCTION = 2  # STT_FUNC


@dataclass(frozen=True)
class LoadedSection:
    address: int
    data: bytes
    writable: bool
    executable: bool

    @property
    def end(self) -> int:
        return self.address + len(self.data)


@dataclass
class Image:
    target: str
    cpu: str | None
    defines: tuple[str, ...]
    elf: bytes = field(repr=False)
    sections: list[LoadedSection] = field(repr=False)
    symbols: dict[str, int] = field(repr=False)  # without Thumb's low bit
    sizes: dict[str, int] = field(repr=False)
    object_file: bytes = field(default=b"", repr=False)  # of the first source
    placements: dict[str, int] = field(default_factory=dict, repr=False)  # the address of each of its sections
    is_fallback: bool = False  # whether `symbols` name the second set of kernels, of a file that has two

    @property
    def isa(self) -> Isa:
        return ISAS[self.target]

    @property
    def core(self) -> Core:
        return self.isa.core(self.cpu)

    @property
    def convention(self) -> Convention:
        return self.isa.convention(self.defines)

    @staticmethod
    def parse(elf: bytes, target: str, cpu: str | None = None, defines: tuple[str, ...] = ()) -> "Image":
        file = ELFFile(io.BytesIO(elf))
        sections = [
            LoadedSection(
                section["sh_addr"],
                section.data(),
                bool(section["sh_flags"] & SH_FLAGS.SHF_WRITE),
                bool(section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR),
            )
            for section in file.iter_sections()
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_size"]
        ]
        image = Image(target, cpu, defines, elf, sections, {}, {})
        for name, address, size, kind in _symbols(file):
            image.symbols[name] = address & ~1 if kind == _FUNCTION and image.isa.is_thumb else address
            image.sizes[name] = size
        return image

    def constant(self, address: int, size: int) -> bytes | None:
        """The bytes at an address, if all of them lie in one read-only section."""
        for section in self.sections:
            if not section.writable and section.address <= address and address + size <= section.end:
                return section.data[address - section.address : address - section.address + size]
        return None

    def place(self, address: int) -> str:
        """An address as `symbol+offset`, for messages."""
        around = [
            (start, name) for name, start in self.symbols.items() if 0 <= address - start < self.sizes.get(name, 0)
        ]
        start, name = max(around, default=(0, ""))
        return f"{name}+{address - start:#x}" if name else f"{address:#x}"


def _symbols(file: ELFFile) -> Iterator[tuple[str, int, int, int]]:
    """Read the table directly: with a label for each source line, pyelftools would take seconds."""
    table, names = file.get_section_by_name(".symtab"), file.get_section_by_name(".strtab")
    if table is None or names is None:
        return
    text, wide = names.data(), file.elfclass == 64
    for entry in struct.iter_unpack("<IBBHQQ" if wide else "<IIIBBH", table.data()):
        start, address, size, info = (entry[0], entry[4], entry[5], entry[1]) if wide else entry[:4]
        if start:
            yield text[start : text.index(0, start)].decode(errors="replace"), address, size, info & 15
