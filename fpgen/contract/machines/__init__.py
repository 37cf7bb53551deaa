"""The facts about each instruction set and core that the generator and its judges share. A target is one module."""

from collections.abc import Collection

from fpgen.contract.machines import aarch64, arm_thumb1, arm_thumb2, c, msp430x, riscv, x86_64
from fpgen.contract.machines.convention import Convention, StackSlot
from fpgen.contract.machines.records import (
    ANY_MULTIPLIER_MODE,
    EXECUTE_ONLY,
    GUARANTEES,
    MASKS_INTERRUPTS,
    Chip,
    Core,
    Isa,
    System,
)

__all__ = [
    "ANY_MULTIPLIER_MODE",
    "EXECUTE_ONLY",
    "GUARANTEES",
    "ISAS",
    "MASKS_INTERRUPTS",
    "Chip",
    "Convention",
    "Core",
    "Isa",
    "StackSlot",
    "System",
    "hosts_of",
    "variants_of",
]

ISAS: dict[str, Isa] = {
    isa.name: isa
    for isa in (arm_thumb2.ISA, msp430x.ISA, aarch64.ISA, x86_64.ISA, riscv.RV32, riscv.RV64, arm_thumb1.ISA, c.ISA)
}
"""In the order in which a bundle's preprocessor tries them, so portable C is last."""


def hosts_of(target: str, cpu: str, limb_bits: int) -> tuple[tuple[str, str], ...]:
    """The targets and cpus that such code is run on. Benchmarks use the first."""
    return ISAS[target].hosts.get(limb_bits, ((target, cpu),))


def variants_of(target: str, guarantees: Collection[str]) -> list[tuple[str, ...]]:
    """The sets of macros under which a file with these guarantees gives different code."""
    instead = {} if MASKS_INTERRUPTS in guarantees else {msp430x.NO_MASKING: msp430x.MASK_INTERRUPTS}
    return [tuple(instead.get(macro, macro) for macro in variant) for variant in ISAS[target].variants]
