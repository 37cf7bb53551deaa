"""What the comments in a kernel say. They are put into words only for the candidate that wins."""

from typing import NamedTuple

from fpgen.backends.asm.mir.instructions import Address, Value
from fpgen.compiler.ir import Word, ops


class ClaimNote(NamedTuple):
    op: ops.Op
    values: dict[Word, Value]


class Loaded(NamedTuple):
    name: str
    length: int
    place: Address


class StepTitle(NamedTuple):
    text: str


class Remark(NamedTuple):
    """A step within an operation. A phase's title is plain text."""

    text: str
