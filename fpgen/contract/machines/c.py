"""Portable C. It has no instructions of its own, so the judges compile it for those of other targets."""

from dataclasses import replace

from fpgen.contract.machines import x86_64
from fpgen.contract.machines.records import Core

NAME = "c"

ISA = replace(
    x86_64.ISA,
    name=NAME,
    other_names=("portable", "wasm", "wasm32"),
    cores=(Core("c99"),),
    largest={64: 4096, 32: 2048},
    other_abis={},
    other_systems=(),
    variants=((),),
    hosts={64: (("x86_64", "x86-64"), ("aarch64", "armv8-a")), 32: (("arm-thumb2", "cortex-m4"),)},
)

WITNESSES = {64: "riscv64", 32: "riscv32"}
"""For each limb width, the target that the C's IR is also lowered to, and proved on. Like C, it has no carry flag."""
