"""A linked program, as the emulators and the prover see it."""

import io
from dataclasses import dataclass, field

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from fpgen.contract.machines import ISAS, Convention, Core, Isa
from fpgen.judge.emulate.objects.elf_symbols import FUNCTION, symbols_of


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
        for name, address, size, kind, *_ in symbols_of(file):
            if name:
                image.symbols[name] = address & ~1 if kind == FUNCTION and image.isa.is_thumb else address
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
