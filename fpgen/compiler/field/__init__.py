"""Facts about a prime: its shape, and how elements are laid out and bounded."""

from fpgen.compiler.field.layout import Field, divides_by_radix
from fpgen.compiler.field.shape import Shape

__all__ = ["Field", "Shape", "divides_by_radix"]
