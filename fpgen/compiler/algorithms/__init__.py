"""Field arithmetic as IR programs, each algorithm written once for every target."""

from fpgen.compiler.algorithms.context import Policy
from fpgen.compiler.algorithms.kernels import has_algorithm, kernel_program
from fpgen.compiler.algorithms.reductions import REDUCTIONS

__all__ = ["REDUCTIONS", "Policy", "has_algorithm", "kernel_program"]
