"""Machine instructions, before and after their values are given places."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from fpgen.compiler.ir import Word

CARRY, OVERFLOW, LANES = 1, 2, 4  # the last is Thumb's GE
FLAGS = CARRY | OVERFLOW
EACH_FLAG = (CARRY, OVERFLOW, LANES)


class Kind(Enum):
    """What an instruction is for. `explain` reports by these."""

    MULTIPLY = auto()
    CARRY = auto()
    LOGIC = auto()
    MOVE = auto()
    LOAD = auto()
    STORE = auto()
    CALL = auto()
    NOTE = auto()  # a comment

    __hash__ = object.__hash__  # Enum's own is slow, and the scheduler looks kinds up for every instruction


class Access(NamedTuple):
    """What an instruction does to a multiplier that is a peripheral."""

    register: str
    is_write: bool
    through_pointer: bool = False


@dataclass(frozen=True, slots=True)
class Opcode:
    text: str  # a format string over the results, then the operands
    kind: Kind
    results: int = 1
    tied: tuple[int, ...] = ()  # for each result, the operand whose register it overwrites
    in_memory: int | None = None  # the operand that may be in memory, or a constant
    commutes: bool = False  # whether the first two operands may change places
    updates_memory: bool = False  # whether the tied operand may be changed where it lies in memory
    optional: bool = False  # whether it leaves the carry as it was, and so can go if nothing reads its result
    reads: int = 0  # flags
    writes: int = 0
    timing: str | None = None  # its row in the core's table
    cycles: int | None = None  # on an in-order core, where its operands do not decide them
    access: Access | None = None

    @property
    def changes(self) -> int:
        """The flags whose values it may change."""
        return self.writes & ~CARRY if self.optional else self.writes


@dataclass(eq=False, slots=True)
class Region:
    """Words of the stack frame that stay together."""

    size: int  # in bytes
    is_buffer: bool = False  # passed to other kernels, and so not a spill
    offset: int = 0
    register: str | None = None  # set if a spare register file holds it instead


@dataclass(eq=False, slots=True)
class Temp:
    """One stay in one register."""

    register: str | None = None
    reserved: bool = False  # the register is not the allocator's to give
    points_to: str | None = None  # for a pointer, the name of its array


class Address(NamedTuple):
    base: "Value | Temp | Region"
    offset: int  # in bytes


@dataclass(eq=False, slots=True)
class Value(Word):
    """A word of the machine."""

    home: Address | None = None  # where it can be loaded from
    name: tuple[str, int] | None = None  # the number that it belongs to, and its index there
    register: str | None = None  # where it arrives or, for a result, a reserved register that it must take
    points_to: str | None = None  # for a pointer, the name of its array
    overlaps: str | None = None  # pointers with the same word here may be equal


def overlap_of(memory: Address | None) -> tuple[str, int] | None:
    """The same for words of arguments that may be one word, and None for a word that only one pointer reaches."""
    if memory and isinstance(memory.base, Value) and memory.base.overlaps:
        return memory.base.overlaps, memory.offset
    return None


Operand = Temp | Address | int


@dataclass(eq=False, slots=True)
class Flags:
    """What one instruction leaves in the flags that it changes. Like a word, it is assigned once."""

    word: Value | None  # that instruction's first result
    mask: Value | None = None  # a mask that they stand for, so that a select needs no test of its own
    bit: Value | None = None  # a word that is the carry as 0 or 1


@dataclass(eq=False, slots=True)
class Insn:
    op: Opcode
    values: tuple[Value, ...] = ()  # the results
    inputs: tuple[Value, ...] = ()
    address: Address | None = None  # where a store writes, or what a stepping pointer reaches
    floats: bool = False  # it is best run just before its result is needed, if the flags allow that
    note: object = None  # what a comment says: a title, or one of the records in `notes`
    calls: "Callee | None" = None
    steps: bool = False  # whether it moves its pointer past the word that it reads
    pool: str | None = None  # where the constant that it loads lies
    needed_for: "Value | Temp | Region | None" = None  # a pointer's spill is dropped if nothing reads this home
    results: list[Operand] = field(default_factory=list)  # where `values` and `inputs` were put
    operands: list[Operand] = field(default_factory=list)
    flags_in: tuple[tuple[int, Flags], ...] = ()  # for each flag that it reads, what that must hold
    flags_out: Flags | None = None

    @property
    def callee(self) -> "Callee":
        assert self.calls
        return self.calls


NOTE = Opcode("", Kind.NOTE, results=0)
ENTRY = Opcode("", Kind.NOTE)
CALL = Opcode("", Kind.CALL, results=0, writes=FLAGS | LANES)
LOAD = Opcode("", Kind.LOAD)
STORE = Opcode("", Kind.STORE, results=0)
COPY = Opcode("", Kind.MOVE)
POINT = Opcode("", Kind.MOVE, writes=CARRY)  # set a register to an address
MOVE_BY = Opcode("", Kind.MOVE, tied=(0,), writes=CARRY)  # add a constant to it


def placed(op: Opcode, results: list[Operand], operands: list[Operand]) -> Insn:
    """An instruction that a pass adds after values have their places."""
    return Insn(op, results=results, operands=operands)


class Passed(NamedTuple):
    """One register of a call. Unless it points to a buffer, it comes from the call's next operand."""

    words: list[Address]  # that the callee reaches through it; none if it is no pointer
    read: bool = False
    written: bool = False

    @property
    def buffer(self) -> Address | None:
        return self.words[0] if self.words and isinstance(self.words[0].base, Region) else None


class Callee(NamedTuple):
    kernel: str
    arguments: tuple[Passed, ...]
