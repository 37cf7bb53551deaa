"""The IR as portable C: operations on single words, in the forms that templates/c/field/portable.c.j2 defines."""

from fpgen.backends.c.lowering import lower
from fpgen.backends.c.text import CFunction, function_of

__all__ = ["CFunction", "function_of", "lower"]
