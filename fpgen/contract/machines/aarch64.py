"""AArch64, under the AAPCS64."""

from fpgen.contract.machines.convention import Convention, numbered
from fpgen.contract.machines.records import HOSTED_MAP, Core, HelperCosts, Isa, System

_FLAGS = ("-ffixed-x18",)

ISA = Isa(
    name="aarch64",
    other_names=("arm64",),
    cores=(
        Core("armv8-a", _FLAGS),
        Core("neoverse-n1", _FLAGS),
        Core("cortex-a57", _FLAGS, improves_on="armv8-a"),
        Core("neoverse-v2", _FLAGS),
        Core("apple-m1", _FLAGS),
    ),
    word_bits=64,
    largest={64: 4096},
    helper_costs=HelperCosts(16384, 2, 0.2, 1440, 32),
    # Apple's convention packs 32-bit arguments on the stack. With eight registers, no kernel has any there.
    abi=Convention(
        arguments=numbered("x", 0, 7),
        result="x0",
        saved=numbered("x", 18, 29) + numbered("d", 8, 15),
        scratch=numbered("x", 0, 17),
        pointer_slot=8,
        integer_slot=8,
        veneer_registers=("x16", "x17"),
    ),
    vector_registers=numbered("d", 0, 31),
    semantics="aarch64.AArch64Cpu",
    triple="aarch64-linux-gnu",
    other_systems=(System("arm64-apple-macos11", ("__APPLE__",)), System("aarch64-w64-windows-gnu", ("_WIN32",))),
    gcc="aarch64-linux-gnu-gcc",
    memory=HOSTED_MAP,
)
