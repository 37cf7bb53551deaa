"""The facts about each instruction set and core that the generator and its judges share. A target is one module."""

from fpgen.contract.machines import aarch64, arm_thumb2, c, msp430x, riscv, x86_64
from fpgen.contract.machines.convention import Convention, StackSlot
from fpgen.contract.machines.records import ANY_MULTIPLIER_MODE, EXECUTE_ONLY, GUARANTEES, Chip, Core, Isa, System

__all__ = [
    "ANY_MULTIPLIER_MODE",
    "EXECUTE_ONLY",
    "GUARANTEES",
    "ISAS",
    "Chip",
    "Convention",
    "Core",
    "Isa",
    "StackSlot",
    "System",
]

ISAS: dict[str, Isa] = {
    isa.name: isa for isa in (arm_thumb2.ISA, msp430x.ISA, aarch64.ISA, x86_64.ISA, riscv.RV32, riscv.RV64, c.ISA)
}
