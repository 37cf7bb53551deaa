"""Formulas: text to a graph of field operations, and its value over any ring.

This package is trusted. The checker and the prover hold a kernel to what it makes of the manifest's formula.
"""

from fpgen.contract.formula.definition import Array, Definition, FormulaError
from fpgen.contract.formula.graph import Formula, Operation
from fpgen.contract.formula.parser import MOST_OPERATIONS, parse
from fpgen.contract.formula.rings import Integers, Pair, Quadratic, Ring

__all__ = [
    "MOST_OPERATIONS",
    "Array",
    "Definition",
    "Formula",
    "FormulaError",
    "Integers",
    "Operation",
    "Pair",
    "Quadratic",
    "Ring",
    "parse",
]
