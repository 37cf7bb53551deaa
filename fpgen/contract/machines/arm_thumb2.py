"""Thumb-2 with the DSP extension, under the AAPCS."""

from fpgen.contract.machines.convention import Convention, numbered
from fpgen.contract.machines.records import Core, HelperCosts, Isa, MemoryMap

FPU = "fpu"
ARMV8M = "Armv8-M"
LANDING_PADS = "__ARM_FEATURE_BTI_DEFAULT"

_M4 = ("-mthumb", "-mcpu=cortex-m4")

ISA = Isa(
    name="arm-thumb2",
    cores=(
        Core("cortex-m4", (*_M4, "-mfloat-abi=soft")),
        Core("cortex-m4f", (*_M4, "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"), frozenset({FPU}), improves_on="cortex-m4"),
        Core("cortex-m33", ("-mthumb", "-mcpu=cortex-m33", "-mfloat-abi=soft"), frozenset({ARMV8M})),
    ),
    word_bits=32,
    largest={32: 2048},
    has_literal_pools=True,
    helper_costs=HelperCosts(2048, 4, 0.93),
    abi=Convention(
        arguments=numbered("r", 0, 3),
        result="r0",
        saved=numbered("r", 4, 11) + numbered("s", 16, 31),
        scratch=(*numbered("r", 0, 3), "r12", *numbered("s", 0, 15)),
        pointer_slot=4,
        integer_slot=4,
        veneer_registers=("r12",),
    ),
    semantics="thumb.Thumb",
    triple="thumbv7em-none-eabi",
    clang_flags=("-meabi", "gnu"),
    gcc="arm-none-eabi-gcc",
    prefers_gcc=True,
    variants=((), (LANDING_PADS,)),
    memory=MemoryMap(range(0x1_0000, 0x40_0000), range(0x2000_0000, 0x2004_0000), range(0x2004_0000, 0x2010_0000)),
    padding=0x00BF_00BF,  # NOPs, as GNU as has them
)
