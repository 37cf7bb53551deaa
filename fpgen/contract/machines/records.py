"""What is recorded of an instruction set, of a core, and of the chip that one job is for."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from fpgen.contract.machines.convention import Convention

# What a manifest may promise of its kernels, beyond what all do. The judges hold the code to each that it lists.
EXECUTE_ONLY = "execute-only"  # they read no byte of a code section
ANY_MULTIPLIER_MODE = "any-multiplier-mode"  # they are right whatever MPY32CTL0 holds, and not only after a reset
MASKS_INTERRUPTS = "masks-interrupts"  # with no macro, they are right whatever a handler does to the multiplier
GUARANTEES = (EXECUTE_ONLY, ANY_MULTIPLIER_MODE, MASKS_INTERRUPTS)


@dataclass(frozen=True)
class Core:
    """A value of the spec's `cpu`."""

    name: str
    flags: tuple[str, ...] = ()  # that GCC and clang both take
    features: frozenset[str] = frozenset()  # beyond its instruction set's baseline
    improves_on: str | None = None  # a like core whose code runs here too, so the search starts from that code
    falls_back_on: str | None = None  # the core whose code is there too, for a processor without these features


class MemoryMap(NamedTuple):
    """Where the judges link and run a program."""

    code: range
    globals: range  # .data and .bss
    ram: range  # buffers from the bottom, the stack from the top


# All lies above 4 GiB, so that an absolute address does not link and a truncated pointer faults.
HOSTED_MAP = MemoryMap(
    range(0x1_0001_0000, 0x1_0400_0000),
    range(0x1_0400_0000, 0x1_0410_0000),
    range(0x7F_0000_0000, 0x7F_0010_0000),
)


class System(NamedTuple):
    """One that a `.S` file serves."""

    triple: str
    macros: tuple[str, ...]  # by which the file knows it
    variant: tuple[str, ...] = ()  # the macros that give its calling convention to the ELF build


class HelperCosts(NamedTuple):
    """What the choice of methods for the helpers and for curves rests on."""

    table_bytes: int  # the stack that a chain's table of windows may take
    divstep_limbs: int  # from here on divsteps invert faster than a chain; a prime that folds needs one more
    scan_price: float = 0.3  # of reading one word in a scan, in products of two words
    comb_elements: int = 150  # how many a curve's table of multiples of its generator may have, unless a spec says
    most_windows: int = 8  # how many multiples of a point may wait on the stack
    squaring_limbs: int = 1 << 30  # from here on a square, three sums and a halving take less than a product


@dataclass(frozen=True, kw_only=True)
class Isa:
    """A value of the spec's `targets`."""

    name: str
    other_names: tuple[str, ...] = ()  # what people call it, for a suggestion
    shares_package: str | None = None  # the name of its package and its templates, if not its own
    cores: tuple[Core, ...]  # the default first
    word_bits: int
    largest: dict[int, int]  # limb width, the default first, to the bits of the largest prime
    bytes_per_product: int | None = None  # where the address space sets the limit: code for one limb product
    multiplier_base: int | None = None  # where the multiplier is a peripheral: its usual address
    has_literal_pools: bool = False  # whether constants lie among the code, unless a spec says otherwise
    helper_costs: HelperCosts

    abi: Convention
    other_abis: dict[str, Convention] = field(default_factory=dict)  # by the macro that selects each
    vector_registers: tuple[str, ...] = ()  # that a kernel may use as plain storage

    semantics: str  # the prover's module and class for its instructions
    triple: str  # of the ELF build, which the judges run
    other_systems: tuple[System, ...] = ()  # whose objects are not ELF
    clang_flags: tuple[str, ...] = ()
    gcc: str | None = None
    prefers_gcc: bool = False  # where it is installed
    variants: tuple[tuple[str, ...], ...] = ((),)  # the sets of macros under which one file gives different code
    # Where it has no instructions of its own: for each limb width, the targets and cpus that it is tested on.
    hosts: dict[int, tuple[tuple[str, str], ...]] = field(default_factory=dict)
    memory: MemoryMap
    padding: int = 0  # the four bytes that fill the gaps between kernels

    @property
    def is_microcontroller(self) -> bool:
        return self.helper_costs.most_windows <= 8

    @property
    def family(self) -> str:
        return self.shares_package or self.name

    @property
    def is_thumb(self) -> bool:
        return self.triple.startswith("thumb")

    @property
    def cpus(self) -> tuple[str, ...]:
        return tuple(core.name for core in self.cores)

    def core(self, name: str | None) -> Core:
        """The default core if none is named."""
        return {core.name: core for core in self.cores}[name] if name else self.cores[0]

    def convention(self, defines: Collection[str] = ()) -> Convention:
        return next((abi for macro, abi in self.other_abis.items() if macro in defines), self.abi)


@dataclass(frozen=True)
class Chip:
    """All that a job says about the machine that its code is for."""

    isa: Isa
    core: Core
    limb_bits: int
    multiplier_base: int | None = None
    execute_only: bool = False

    @property
    def has_multiplier_modes(self) -> bool:
        """Every multiplier at the usual address is a 32-bit one. At another, there may be no register for modes."""
        return self.multiplier_base is not None and self.multiplier_base == self.isa.multiplier_base

    @property
    def guarantees(self) -> list[str]:
        is_unread = self.execute_only or not self.isa.has_literal_pools
        holds = {
            EXECUTE_ONLY: is_unread,
            ANY_MULTIPLIER_MODE: self.has_multiplier_modes,
            MASKS_INTERRUPTS: self.multiplier_base is not None,
        }
        return [guarantee for guarantee in GUARANTEES if holds[guarantee]]
