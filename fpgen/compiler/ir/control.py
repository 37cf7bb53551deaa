"""The control IR: loops, calls and arithmetic on single words. A routine that is written in it is a driver.

Words wrap round. Only a `Repeat` branches. The prover holds each count and address to be the same for all inputs.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fpgen.contract.kernels import Signature

Operator = Literal["+", "-", "&", "|", "^", "<<", ">>", "signed >>"]


@dataclass(eq=False, frozen=True)
class Cell:
    """A variable of one word, in a register or in the frame."""

    name: str
    is_pointer: bool = False


@dataclass(frozen=True)
class Table:
    """Constants, which the routines of one file share."""

    name: str
    values: tuple[int, ...] = field(repr=False, compare=False)  # the name comes from them
    bits: int  # of each

    @property
    def size(self) -> int:
        return len(self.values) * self.bits // 8


class Frame:
    """The base of a routine's own memory."""


FRAME = Frame()


@dataclass(frozen=True)
class BytePlace:
    """An address, in bytes."""

    base: Frame | Cell | Table
    offset: int = 0
    index: "Expression" = 0  # not negative

    def __add__(self, distance: int) -> "BytePlace":
        return BytePlace(self.base, self.offset + distance, self.index)


@dataclass(frozen=True)
class Binary:
    """`>>` fills with zeros. A shift is by less than a word's bits.

    `signed >>` is only for the common divsteps, which portable C and its witness use.
    """

    operator: Operator
    left: "Expression"
    right: "Expression"


@dataclass(frozen=True)
class Load:
    place: BytePlace
    is_byte: bool = False


@dataclass(frozen=True)
class NonZero:
    """1 or 0. Of an argument that is an `unsigned`, only that type's bits count."""

    operand: "Expression"
    is_unsigned: bool = False


Expression = int | Cell | Binary | Load | NonZero


class Set(NamedTuple):
    cell: Cell
    value: Expression | BytePlace


class Store(NamedTuple):
    place: BytePlace
    value: Expression
    is_byte: bool = False


class Call(NamedTuple):
    routine: str
    arguments: tuple[BytePlace | Expression, ...]  # at most four
    result: Cell | None = None
    lines: tuple[int, ...] = ()  # of the program's text


class Repeat(NamedTuple):
    """Run the body and add `step` to the counter, until that equals `end`. With no step, run it just once."""

    counter: Cell
    step: int
    end: int
    body: list["Statement"]
    rounds: float  # on average
    may_skip: bool = False  # whether the counter may start at the end, and then there is no round
    line: int = 0


class Return(NamedTuple):
    """The last statement, in a routine that gives an `int`."""

    value: Expression


Statement = Set | Store | Call | Repeat | Return


@dataclass
class Driver:
    signature: Signature
    parameters: list[Cell]
    body: list[Statement]
    frame: int = 0  # the bytes behind FRAME

    @property
    def calls(self) -> list[str]:
        return list(dict.fromkeys(one.routine for one, _ in executed(self.body) if isinstance(one, Call)))

    @property
    def bodies(self) -> list[list[Statement]]:
        """Its own, and each loop's."""
        return [self.body, *(one.body for one, _ in executed(self.body) if isinstance(one, Repeat))]

    @property
    def tables(self) -> list[Table]:
        parts = (part for one, _ in executed(self.body) for part in parts_of(one))
        return list(dict.fromkeys(part for part in parts if isinstance(part, Table)))


def executed(statements: Sequence[Statement], times: float = 1) -> Iterator[tuple[Statement, float]]:
    """Each statement, before those within it, and how often it runs."""
    for statement in statements:
        yield statement, times
        if isinstance(statement, Repeat):
            yield from executed(statement.body, times * statement.rounds)


def parts_of(whole: object) -> Iterator[object]:
    """All that a statement or an expression is made of, but for a loop's body."""
    yield whole
    match whole:
        case Repeat():
            yield whole.counter
        case BytePlace(first, _, second) | Binary(_, first, second):
            yield from (*parts_of(first), *parts_of(second))
        case Load(inner) | NonZero(inner):
            yield from parts_of(inner)
        case tuple():
            yield from (part for item in whole for part in parts_of(item))


def drop_copies(driver: Driver) -> None:
    """A cell that is only set, and then copied by the next statement, gives way to its copy."""
    mentions = Counter(part for one, _ in executed(driver.body) for part in parts_of(one) if isinstance(part, Cell))
    for body in driver.bodies:
        for at in reversed(range(1, len(body))):
            match body[at - 1 : at + 1]:
                case [Set(first, value), Set(second, source)] if source is first and mentions[first] == 2:
                    body[at - 1 : at + 1] = [Set(second, value)]


def binary(operator: Operator, left: Expression, right: Expression) -> Expression:
    """Without what changes nothing, and with any constant on the right where the order is free."""
    if isinstance(left, int) and isinstance(right, int):
        shifted = left << right if operator == "<<" else left >> right if operator == ">>" else 0
        return {"+": left + right, "-": left - right, "&": left & right, "|": left | right, "^": left ^ right}.get(
            operator, shifted
        )
    if isinstance(left, int) and operator in ("+", "&", "|", "^"):
        left, right = right, left
    if right == 0:
        return 0 if operator == "&" else left
    return Binary(operator, left, right)


def scaled(value: Expression, factor: int) -> Expression:
    """By shifts and additions. The factor is not negative."""
    if isinstance(value, int) or not factor:
        return value * factor if isinstance(value, int) else 0
    total: Expression = value
    pending = 0
    for bit in f"{factor:b}"[1:]:
        pending += 1
        if bit == "1":
            total, pending = binary("+", binary("<<", total, pending), value), 0
    return binary("<<", total, pending)


def repeated(name: str, rounds: int, body: list[Statement]) -> list[Statement]:
    """For a count that fits a word."""
    if rounds <= 1:
        return body * rounds
    counter = Cell(name)
    return [Set(counter, rounds), Repeat(counter, -1, 0, body, rounds)]


def unless_equal(cell: Cell, value: int, share: float, body: list[Statement]) -> list[Statement]:
    """`share` is how often the body runs."""
    return [Repeat(cell, 0, value, body, share, may_skip=True)]


def repeated_by(name: str, count: Expression, average: float, body: list[Statement], line: int = 0) -> list[Statement]:
    """For a count that may be 0."""
    counter = Cell(name)
    return [Set(counter, count), Repeat(counter, -1, 0, body, average, may_skip=True, line=line)]
