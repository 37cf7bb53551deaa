"""ARMv6-M, under the AAPCS. The larger cores run the same code, as they have no constant-time long multiplication."""

from fpgen.contract.machines.convention import Convention, numbered
from fpgen.contract.machines.records import Core, HelperCosts, Isa, MemoryMap

# Whatever the core, the judges take only ARMv6-M's instructions.
_FLAGS = ("-mthumb", "-mcpu=cortex-m0plus", "-mfloat-abi=soft")

ISA = Isa(
    name="arm-thumb1",
    other_names=("armv6-m", "thumbv6m", "rp2040"),
    cores=tuple(Core(f"cortex-{name}", _FLAGS) for name in ("m0plus", "m0", "m23", "m3")),
    word_bits=32,
    largest={32: 1024},
    has_literal_pools=True,
    helper_costs=HelperCosts(1024, 2, squaring_limbs=8),
    abi=Convention(
        arguments=numbered("r", 0, 3),
        result="r0",
        saved=numbered("r", 4, 11),
        scratch=(*numbered("r", 0, 3), "r12"),
        pointer_slot=4,
        integer_slot=4,
        veneer_registers=("r12",),
    ),
    semantics="thumb1.Thumb1",
    triple="thumbv6m-none-eabi",
    clang_flags=("-meabi", "gnu"),
    gcc="arm-none-eabi-gcc",
    prefers_gcc=True,
    memory=MemoryMap(range(0x1_0000, 0x40_0000), range(0x2000_0000, 0x2004_0000), range(0x2004_0000, 0x2010_0000)),
)
