"""Straight-line programs over multi-word numbers, and an interpreter for them."""

from fpgen.compiler.ir.choices import Choices
from fpgen.compiler.ir.numbers import BoundError, Number, Word, require
from fpgen.compiler.ir.ops import Place, SumTerm
from fpgen.compiler.ir.program import Program

__all__ = ["BoundError", "Choices", "Number", "Place", "Program", "SumTerm", "Word", "require"]
