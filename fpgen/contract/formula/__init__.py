"""The language: a formula's text to a procedure, and to a graph if it is straight-line.

This package is trusted. The checker and the prover hold a kernel to what it makes of the manifest's formula.
"""

from fpgen.contract.formula.definition import Array, Definition, FormulaError
from fpgen.contract.formula.graph import Formula, Operation
from fpgen.contract.formula.meaning import Meaning, meaning_of, parse
from fpgen.contract.formula.procedure import MOST_OPERATIONS
from fpgen.contract.formula.rings import Integers, Pair, Quadratic, Ring

__all__ = [
    "MOST_OPERATIONS",
    "Array",
    "Definition",
    "Formula",
    "FormulaError",
    "Integers",
    "Meaning",
    "Operation",
    "Pair",
    "Quadratic",
    "Ring",
    "meaning_of",
    "parse",
]
