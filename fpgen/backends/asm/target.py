"""What the scheduler and the emitter need to know about an instruction set."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from fpgen.backends.asm.control.passes import Passes
from fpgen.backends.asm.control.writer import Writer
from fpgen.backends.asm.lower.words import Lowering
from fpgen.backends.asm.mir.instructions import Address, Insn, Kind, Operand, Region, Temp, Value
from fpgen.compiler.ir import Choices, Program
from fpgen.compiler.ir.control import Table
from fpgen.contract.machines import Chip


class BareEntry(NamedTuple):
    """A kernel's second entry, for callers that need no register kept. Its first saves some, and calls that."""

    saved: list[str]
    cycles: int  # that the first entry adds


@dataclass
class Routine:
    """One kernel's instructions, with every register and stack slot fixed."""

    insns: list[Insn]
    saved: list[str]  # the callee-saved registers that it uses
    frame: int  # in bytes, without the saved registers
    calls: list[str]
    products: int = 0  # limb multiplications
    cycles: Counter[str] = field(default_factory=Counter)  # modelled, by what they are spent on; callees not counted
    surcharge: float = 0  # what the search counts on top of `cycles`: their rounding, and the cost on other cores
    lowered: list[Insn] = field(default_factory=list)  # what it was scheduled from, for the verifier
    changes: Collection[str] = ()  # the callee-saved registers that it need not save
    bare_entry: BareEntry | None = None
    bare_callees: Collection[str] = ()  # those that it calls at that entry
    sets_modes: bool = False  # whether it sets the machine's modes, and gives its caller's back

    @property
    def arguments(self) -> tuple[Value, ...]:
        """Each in the register where the prologue leaves it."""
        return self.insns[0].values


@dataclass
class WrittenRoutine(Routine):
    """One with loops. Its `insns` only name its arguments, so that the target can frame `lines` like any kernel."""

    lines: list[str] = field(default_factory=list)
    framing: dict[str, object] = field(default_factory=dict)  # what the target's template needs
    tables: list[Table] = field(default_factory=list)


@dataclass
class Listing:
    """A routine as text, for the target's template."""

    lines: list[str]  # one for each instruction; it may be empty, or hold several lines
    frame: dict[str, object] = field(default_factory=dict)  # whatever else the template needs


class RegisterBudget(NamedTuple):
    values: int  # how many registers the spiller may fill
    limit: int  # how many may be busy once `improve` has moved things

    def __str__(self) -> str:
        return f"{self.values} of {self.limit}"


class Target(ABC):
    writer: type[Writer]  # of drivers
    passes: type[Passes]  # of looped kernels
    scratch_registers: tuple[str, ...]  # in the order in which they are given out
    saved_registers: tuple[str, ...]
    karatsuba_leaf: int
    inline_products: int
    product_price: float  # this and the next three are for `Policy`, which says what they mean
    formula_products: int
    formula_words: int
    likeliest_order = "handed on"
    works_on_flags = refines_karatsuba = False
    has_bare_blocks = False
    has_still_pointers = False  # whether a register changes only as an instruction's result
    prefers_calls = False  # whether even its fastest blocks spend most of their time in kernels
    shared_limbs = 1 << 30  # from here on, a field with formulas over F_p^2 has one split `mul_wide` and one `redc`
    memory_limit = 500_000  # bytes for one kernel's arrays and its stack
    bytes_per_cycle = 256  # a candidate may be this much longer for each cycle that it saves
    bytes_per_percent = 0  # where flash is scarce: the code that a hundredth of a program's time is worth
    code_budget: int | None = None  # bytes for all of a field's kernels
    pointer_bytes: int
    has_memory_operands = False
    keeps_numbers_together = False  # whether a spilled number's words need consecutive addresses
    works_in_memory = False  # whether results are best changed in place, in the output array

    def __init__(self, chip: Chip) -> None:
        self.chip, self.cpu, self.limb_bits = chip, chip.core.name, chip.limb_bits
        self.word_bits = chip.isa.word_bits

    @property
    def bare_registers(self) -> list[str]:
        """Those that a program's busy blocks may leave changed, though the calling convention says otherwise."""
        return [name for name in self.saved_registers if name in self.chip.isa.abi.saved and self.has_bare_blocks]

    def fitted_to(self, program: Program) -> "Target":
        """This target, with any registers that the program leaves free."""
        return self

    @abstractmethod
    def lowering(self, program: Program, choices: Choices) -> Lowering: ...

    @property
    @abstractmethod
    def register_budgets(self) -> list[RegisterBudget]:
        """Those worth trying, the likeliest first. It has every register."""

    def improve(self, insns: list[Insn], limit: int, choices: Choices) -> list[Insn]:
        """Reorder or rewrite instructions after spilling, with at most `limit` registers busy."""
        return insns

    @abstractmethod
    def finish(self, routine: Routine) -> None:
        """Pad the frame, add what only the final order calls for, and model the cycles."""

    def add_bare_entry(self, routine: Routine) -> None:  # noqa: B027
        """Give one to a finished routine that calls none, where that saves a program's blocks enough."""

    def connect(self, routine: Routine) -> None:  # noqa: B027
        """Add what depends on whether a finished routine multiplies."""

    @abstractmethod
    def stack_bytes(self, routine: Routine, callee_bytes: int) -> int:
        """The most stack that any ABI variant uses below the entry's stack pointer, callees included."""

    def code_bytes(self, routine: Routine) -> int:
        """An estimate, for the search. The manifest has the assembler's figure."""
        return 4 * len(routine.insns)

    @abstractmethod
    def floor(self, products: int) -> float:
        """The cycles that this many limb products take with nothing else to do."""

    @abstractmethod
    def listing(self, routine: Routine, prefix: str, symbol: str) -> Listing: ...


def register_of(operand: Operand) -> str:
    assert isinstance(operand, Temp) and operand.register
    return operand.register


def array_of(operand: Operand) -> str | None:
    """The argument that this operand is a word of, if any."""
    return operand.base.points_to if type(operand) is Address and type(operand.base) is Temp else None


def address_of(memory: Address, stack_pointer: str) -> tuple[str, int]:
    if isinstance(memory.base, Region):
        return stack_pointer, memory.base.offset + memory.offset
    assert isinstance(memory.base, Temp)
    return register_of(memory.base), memory.offset


_PURPOSES = {
    Kind.MULTIPLY: "multiplications",
    Kind.CARRY: "carries",
    Kind.LOGIC: "masks and shifts",
    Kind.MOVE: "moves",
    Kind.LOAD: "loads",
    Kind.STORE: "stores",
    Kind.CALL: "prologue",
    Kind.NOTE: "moves",
}


def purpose(insn: Insn) -> str:
    """The heading under which `explain` counts this instruction's cycles."""
    if insn.op.kind in (Kind.LOAD, Kind.STORE):
        place = insn.operands[-1]
        if isinstance(place, Address) and isinstance(place.base, Region):
            return "spills"
        if isinstance(place, int):
            return "constants"
    return _PURPOSES[insn.op.kind]


def call_arguments(insn: Insn) -> list[tuple[Address, int | None]]:
    """For each argument, a buffer's address and None, or where a word is kept and what to add to it."""
    pointers = iter(insn.operands)
    arguments: list[tuple[Address, int | None]] = []
    for argument in insn.callee.arguments:
        slot = argument.buffer or next(pointers)
        assert isinstance(slot, Address)
        arguments.append((slot, None if argument.buffer else argument.words[0].offset if argument.words else 0))
    return arguments
