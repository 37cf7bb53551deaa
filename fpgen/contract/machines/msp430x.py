"""The MSP430X with its multiplier peripheral, under the MSP430 EABI."""

from collections.abc import Collection
from dataclasses import replace

from fpgen.contract.machines.convention import Convention, numbered
from fpgen.contract.machines.records import MASKS_INTERRUPTS, Core, HelperCosts, Isa, MemoryMap

LARGE_MODEL = "__MSP430X_LARGE__"
NO_MASKING = "FPGEN_NO_MASKING"
MASK_INTERRUPTS = "FPGEN_MASK_INTERRUPTS"  # a file whose manifest lacks MASKS_INTERRUPTS masks only under this
MASKED_CYCLES = 1000  # at a time, unless one column of a product takes longer
MPY32_BASE = 0x4C0
MPY32CTL0 = 0x2C  # the offset of the multiplier's control register
# Each register's offset from the peripheral's base address.
OFFSETS = {
    **{"MPY": 0x00, "MAC": 0x04, "OP2": 0x08, "RESLO": 0x0A, "RESHI": 0x0C, "SUMEXT": 0x0E},
    **{"MPY32L": 0x10, "MPY32H": 0x12, "MAC32L": 0x18, "MAC32H": 0x1A, "OP2L": 0x20, "OP2H": 0x22},
    **{"RES0": 0x24, "RES1": 0x26, "RES2": 0x28, "RES3": 0x2A},
}
MPYFRAC, MPYSAT, MPYDLYWRTEN, MPYDLY32 = 0x4, 0x8, 0x100, 0x200
MODE_BITS = MPYFRAC | MPYSAT | MPYDLYWRTEN | MPYDLY32  # its other bits describe the last multiplication

_FR5994_RAM = range(0x1C00, 0x3C00)
# Arguments on the stack are aligned to two bytes. A `uint32_t` may have its low half in r15 and the other there.
_SMALL = Convention(
    arguments=numbered("r", 12, 15),
    result="r12",
    saved=numbered("r", 4, 10),
    scratch=numbered("r", 11, 15),
    pointer_slot=2,
    integer_slot=2,
    return_bytes=2,
)

ISA = Isa(
    name="msp430x",
    cores=(Core("msp430fr5994"),),
    word_bits=16,
    largest={32: 1024, 16: 512},
    bytes_per_product=18,
    multiplier_base=MPY32_BASE,
    helper_costs=HelperCosts(640, 3, 1.5, 100),
    abi=_SMALL,
    other_abis={LARGE_MODEL: replace(_SMALL, pointer_slot=4, return_bytes=4)},  # 20 bits: one register, or two words
    semantics="msp430x.Msp430xCpu",
    triple="msp430",
    variants=((), (LARGE_MODEL,), (NO_MASKING,), (LARGE_MODEL, NO_MASKING)),
    memory=MemoryMap(range(0x4000, 0x1_0000), _FR5994_RAM, _FR5994_RAM),
)


def must_mask(guarantees: Collection[str], defines: Collection[str]) -> bool:
    """Whether a build promises that no interrupt handler can disturb the multiplier."""
    return NO_MASKING not in defines if MASKS_INTERRUPTS in guarantees else MASK_INTERRUPTS in defines
