"""An object file, whatever its format."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

_MACH_O_UNWIND_DATA = ("__TEXT,__eh_frame", "__LD,__compact_unwind")


class Role(Enum):
    CODE = auto()
    CONSTANTS = auto()
    OTHER = auto()  # writable, mergeable, replaceable or run at start-up: nothing that a proof can rest on


class Fixup(Enum):
    """What the linker writes."""

    DISPLACEMENT = auto()  # x86: four bytes, the target less their own address
    BRANCH = auto()  # the distance in a branch instruction
    PAGE = auto()  # AArch64: the target's 4 KiB page, in an ADRP
    PAGE_OFFSET = auto()  # and the rest of its address, in a load of eight bytes or an addition
    UPPER = auto()  # RISC-V: the upper bits of the target's distance, in an AUIPC
    LOWER = auto()  # and the rest of it, in an instruction whose own target is that AUIPC
    CALL = auto()  # both, in an AUIPC and the JALR after it
    ADDRESS = auto()  # MSP430X: the target, as one word
    LOW_HALF = auto()  # Arm: of the target, in a MOVW
    HIGH_HALF = auto()  # and in a MOVT
    BYTE_0, BYTE_1, BYTE_2, BYTE_3 = auto(), auto(), auto(), auto()  # of the target, in a MOVS or an ADDS
    UNKNOWN = auto()


@dataclass(eq=False)
class Section:
    """Bytes that every linker keeps together."""

    name: str
    data: bytes = field(repr=False)
    alignment: int
    role: Role
    relocations: list["Relocation"] = field(default_factory=list, repr=False)

    @property
    def is_metadata(self) -> bool:
        """Notes and unwind tables, which no kernel runs or reads."""
        return self.name.startswith((".note.", ".eh_frame", ".ARM.exidx", ".pdata", ".xdata", *_MACH_O_UNWIND_DATA))


class Location(NamedTuple):
    section: Section
    offset: int


class Relocation(NamedTuple):
    offset: int
    size: int
    fixup: Fixup
    target: Location | None  # None where the linker or the loader may choose a definition from elsewhere


@dataclass
class ObjectFile:
    sections: list[Section]  # those that are loaded
    exports: dict[str, Location | None]  # by their names in C; None for one that is no function in a section
