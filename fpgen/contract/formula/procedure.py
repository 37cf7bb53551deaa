"""A formula whose names are resolved: instructions on numbered variables, in loops. It is what the text means."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, NamedTuple

from fpgen.contract.formula.counts import Count
from fpgen.contract.formula.definition import Definition

MOST_OPERATIONS = 2000
LARGEST_INLINE_EXPONENT = 1 << 16


class Sort(Enum):
    """What a variable holds. Each value reads as a phrase, for messages."""

    ELEMENT = "an element"
    FLAG = "a flag"
    DIGIT = "a digit"
    COUNTER = "a counter"
    TABLE = "an array"


class Variable(NamedTuple):
    name: str  # empty for a part of an expression
    sort: Sort
    width: int = 1  # a digit's bits, or the elements in each entry of a table


class ScalarBits(NamedTuple):
    """Bits of a scalar, from `start` on and `stride` apart. Those from `length` on are 0."""

    scalar: str
    length: int
    start: Count
    stride: int = 1


class Entry(NamedTuple):
    table: int
    position: Count


Mnemonic = Literal[
    "copy",  # each operand to its target, all at once
    "constant",  # detail: a Pair
    "add",
    "subtract",
    "multiply",
    "conjugate",
    "inverse",  # 0 for 0
    "power",  # detail: the exponent, which is not negative
    "select",  # flag, if_true, if_false
    "truth",  # detail: a bool
    "bit",  # detail: ScalarBits
    "not",
    "and",
    "or",
    "xor",
    "is_zero",
    "is_odd",  # of the real part, as a number below p
    "digit",  # detail: ScalarBits
    "flip",  # digit, flag: every bit is inverted if the flag is set
    "split",  # a digit to its lower bits and its top one
    "read",  # detail: an Entry, whose index gains the digit that may be the operand
    "write",  # detail: an Entry
]


class Instruction(NamedTuple):
    mnemonic: Mnemonic
    targets: tuple[int, ...]
    operands: tuple[int, ...]
    detail: Any
    line: int  # of the outermost formula


@dataclass(eq=False)
class Loop:
    counter: int
    first: Count
    last: Count
    step: int
    line: int
    body: list["Action"] = field(default_factory=list)

    @property
    def rounds(self) -> Count:
        """There are none where this is negative."""
        return (self.last - self.first).times(self.step) + Count(1)


@dataclass(eq=False)
class Inclusion:
    """Another formula, copied in. The body reads `inputs`, its elements and then its flags, and sets `outputs`."""

    name: str
    definition: Definition
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    body: list["Action"]
    line: int


Action = Instruction | Loop | Inclusion


@dataclass(eq=False)
class Procedure:
    definition: Definition
    prime: int
    nonresidue: int
    variables: list[Variable]
    inputs: dict[str, int]  # the elements and the flags
    outputs: dict[str, int]  # the elements, and the flag that it returns
    prelude: list[Action]  # reads no argument, and is run at build time
    body: list[Action]

    @property
    def field_size(self) -> int:
        return int(self.prime**self.definition.degree)


def walk(actions: Sequence[Action]) -> Iterator[Action]:
    """Each action, before those within it."""
    for action in actions:
        yield action
        if not isinstance(action, Instruction):
            yield from walk(action.body)
