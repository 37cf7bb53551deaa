"""The instruction sets. Each is one package here and one folder of templates."""

import importlib

from fpgen.backends.asm.target import Routine, Target
from fpgen.contract.machines import Chip

__all__ = ["Routine", "Target", "load_target"]


def load_target(chip: Chip) -> Target:
    package = importlib.import_module(f"fpgen.backends.asm.{chip.isa.family.replace('-', '_')}")
    target: Target = package.TARGET(chip)
    return target
