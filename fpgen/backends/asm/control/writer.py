"""A driver's text, and what it costs. The target's template adds the prologue and the epilogue."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Literal, NamedTuple

from fpgen.backends.asm.control.cells import Home, homes_of
from fpgen.compiler.ir.control import (
    Binary,
    BytePlace,
    Call,
    Cell,
    Driver,
    Expression,
    Load,
    NonZero,
    Operator,
    Repeat,
    Return,
    Set,
    Statement,
    Store,
    Table,
)
from fpgen.contract.inversion import RunSlot, Sizes
from fpgen.contract.machines import Chip

Width = Literal["byte", "word", "pointer"]


class DivstepRegisters(NamedTuple):
    words: tuple[str, ...]  # the balance, and then the words of h and of g
    counter: str
    saved: tuple[str, ...] = ()  # by the prologue


class Writer(ABC):
    STACK_POINTER = "sp"
    WORK: tuple[str, ...]  # at least three, for the parts of an expression
    ARGUMENTS: tuple[str, ...]  # of a call
    SPARES: tuple[str, ...]  # two that are free while those are set
    RESULT: str
    SAVED: tuple[str, ...]  # for cells, in the order in which the prologue can save them
    SCRATCH: tuple[str, ...] = ()  # for cells too, in a routine that calls none
    ACCUMULATORS: int  # how many words the common scan gathers at once
    CALLEE_BYTES = 0  # at the bottom of the frame, which a callee may use
    TAKEN_BRANCH = 0.0  # the cycles that it adds
    DIVSTEPS: DivstepRegisters | None = None

    def __init__(self, chip: Chip, table_prefix: str, prefix: str, pointer_bytes: int) -> None:
        self.chip, self.table_prefix, self.prefix, self._cell_bytes = chip, table_prefix, prefix, pointer_bytes
        self.bits = chip.isa.word_bits
        self.lines: list[str] = []
        self.cycles = 0.0
        self.arrivals: list[str] = []
        self.saved: list[str] = []
        self.lost: Sequence[str] = ()  # in any call
        self.keepers: Collection[str] = ()  # the callees that leave their first argument in its register
        self.frame = 0
        self.saves_space = False
        self.makes_calls = False  # of any kind
        self._homes: dict[Cell, Home] = {}
        self._times, self._depth, self._cells_start, self._own_start = 1.0, 0, 0, 0

    @abstractmethod
    def arriving(self, count: int) -> list[str]:
        """The registers in which the prologue is to leave this many arguments."""

    @abstractmethod
    def move(self, target: str, source: str) -> None: ...

    @abstractmethod
    def constant(self, target: str, value: int) -> None:
        """A value is signed, here and below."""

    @abstractmethod
    def reaches(self, offset: int, width: Width) -> bool: ...

    @abstractmethod
    def transfer(self, is_load: bool, register: str, base: str, offset: int, width: Width) -> None: ...

    @abstractmethod
    def takes(self, operator: Operator, value: int) -> bool:
        """As an immediate."""

    @abstractmethod
    def operate(self, operator: Operator, target: str, left: str, right: str | int) -> None:
        """The target is not `right`, unless it is `left` too."""

    @abstractmethod
    def nonzero(self, target: str, source: str, is_unsigned: bool) -> None: ...

    @abstractmethod
    def point(self, target: str, base: str, offset: int) -> None: ...

    @abstractmethod
    def point_at_table(self, target: str, symbol: str) -> None:
        """It may change the spares."""

    def index(self, target: str, pointer: str, distance: str) -> None:
        self.operate("+", target, pointer, distance)

    @abstractmethod
    def branch(self, register: str, value: int, if_equal: bool, label: str, lines: int) -> None:
        """Over about this many lines. It may change the second of WORK."""

    @abstractmethod
    def call(self, symbol: str) -> None: ...

    @abstractmethod
    def cost(self, instruction: str) -> float:
        """In cycles."""

    def put_again(self, put: Callable[[], None]) -> None:  # noqa: B027
        """Under any convention in which a callee does not keep its first argument after all."""

    def scan(self, entries: int, words: int) -> bool:
        """Write the whole primitive, if this target has a way that is faster than the common one."""
        return False

    def batch(self, steps: int) -> bool:
        """The same, for an inversion's `batch`."""
        return False

    def divstep(self, index: int) -> Sequence[str]:
        """The instructions of this step of a round, on the registers of `DIVSTEPS`."""
        raise NotImplementedError

    def divsteps(self, sizes: Sizes, rounds: int) -> bool:
        """Write the whole primitive, if this target has a step that is faster than the common one."""
        if not (plan := self.DIVSTEPS):
            return False
        self.arrivals, limb = self.arriving(1), sizes.limb_bits // 8
        self.saved = [register for register in plan.saved if rounds > 1 or register != plan.counter]
        offsets = [RunSlot.BALANCE * limb, *range(RunSlot.HALF_F * limb, (RunSlot.G + 1) * limb, self.bits // 8)]
        for register, offset in zip(plan.words, offsets, strict=True):
            self.transfer(True, register, self.arrivals[0], offset, "word")
        steps = [line for index in range(sizes.run_steps // rounds) for line in self.divstep(index)]
        if rounds > 1:
            self.constant(plan.counter, rounds)
            with self.loop(rounds) as label:
                self.emit(*steps)
                self.operate("-", plan.counter, plan.counter, 1)
                self.branch(plan.counter, 0, False, f"{label}b", len(steps))
        else:
            self.emit(*steps)
        for register, offset in zip(plan.words, offsets):
            self.transfer(False, register, self.arrivals[0], offset, "word")
        return True

    def emit(self, *instructions: str) -> None:
        for instruction in instructions:
            is_label = instruction.endswith(":")
            self.lines.append(instruction if is_label else f"    {instruction}")
            self.cycles += 0 if is_label else self._times * self.cost(instruction.partition("/*")[0].rstrip())

    @contextmanager
    def running(self, times: float) -> Iterator[None]:
        """For instructions that run this many times in a call, in loops of another shape than `loop`'s."""
        outer, self._times = self._times, times
        yield
        self._times = outer

    @contextmanager
    def loop(self, rounds: float) -> Iterator[int]:
        """Its label, for instructions that run this many times. The next number is free too."""
        outer, self._depth = self._times, self._depth + 1
        self.cycles += outer * max(0, rounds - 1) * self.TAKEN_BRANCH
        self._times *= rounds
        self.emit(f"{2 * self._depth}:")
        yield 2 * self._depth
        self._times, self._depth = outer, self._depth - 1

    def write(self, driver: Driver) -> None:
        self.arrivals, is_leaf = self.arriving(len(driver.parameters)), not driver.calls
        arrivals = dict(zip(driver.parameters, self.arrivals))
        registers = (*(self.SCRATCH if is_leaf else ()), *self.SAVED)
        self._homes = homes_of(driver, registers, self.lost, arrivals)
        used = [self.SAVED.index(home) + 1 for home in self._homes.values() if home in self.SAVED]
        self.saved = list(self.SAVED[: max(used, default=0)])
        slots = max((home + 1 for home in self._homes.values() if isinstance(home, int)), default=0)
        self._cells_start = 0 if is_leaf else self.CALLEE_BYTES
        self._own_start = self._cells_start + slots * self._cell_bytes
        self.frame = self._own_start + driver.frame
        for cell, register in arrivals.items():
            self._keep(cell, register)
        self._statements(driver.body)

    def signed(self, value: int) -> int:
        half = 1 << (self.bits - 1)
        return (value + half) % (2 * half) - half

    def _statements(self, statements: Sequence[Statement]) -> None:
        for before, statement in zip([None, *statements], statements):
            match statement:
                case Set(cell, value):
                    self._keep(cell, self._evaluated(value, self.WORK, self._register_of(cell)))
                case Store(place, value, is_byte):
                    register, width = self._evaluated(value, self.WORK), _width(is_byte)
                    self.transfer(False, register, *self._addressed(place, width, self.WORK[1:]), width)
                case Return(value):
                    self._put(value, self.RESULT)
                case Call():
                    kept = before.arguments[0] if isinstance(before, Call) and before.routine in self.keepers else None
                    self._call(statement, kept)
                case Repeat():
                    self._repeat(statement)

    def _call(self, call: Call, kept: BytePlace | Expression | None) -> None:
        """The first argument's register still has `kept`."""
        if call.lines:
            span = dict.fromkeys((call.lines[0], call.lines[-1]))
            self.lines += ["", f"    /* Line{'s' * (len(span) - 1)} {' to '.join(map(str, span))}. */"]
        for register, argument in zip(self.ARGUMENTS, call.arguments, strict=False):
            if register == self.ARGUMENTS[0] and argument == kept:
                self.put_again(partial(self._put, argument, register))
            else:
                self._put(argument, register)
        self.call(f"{self.prefix}_{call.routine}")
        self.makes_calls = True
        if call.result:
            self._keep(call.result, self.RESULT)

    def _repeat(self, loop: Repeat) -> None:
        end, start = self.signed(loop.end), len(self.lines)
        with self.loop(loop.rounds) as label:
            self._statements(loop.body)
            if loop.step:
                stepped = Binary("+", loop.counter, loop.step)
                counter = self._evaluated(stepped, self.WORK, self._register_of(loop.counter))
                self._keep(loop.counter, counter)
                self.branch(counter, end, False, f"{label}b", len(self.lines) - start)
        if loop.may_skip:  # the test is written last, when its distance is known
            body, self.lines[start:] = self.lines[start:], []
            self.branch(self._evaluated(loop.counter, self.WORK), end, True, f"{label + 1}f", len(body))
            self.lines += [*body, f"{label + 1}:"]

    def _register_of(self, cell: Cell) -> str | None:
        return home if isinstance(home := self._homes[cell], str) else None

    def _transfer_cell(self, is_load: bool, register: str, cell: Cell) -> None:
        offset = self._cells_start + self._cell_bytes * int(self._homes[cell])
        self.transfer(is_load, register, self.STACK_POINTER, offset, "pointer" if cell.is_pointer else "word")

    def _keep(self, cell: Cell, register: str) -> None:
        if not (home := self._register_of(cell)):
            self._transfer_cell(False, register, cell)
        elif home != register:
            self.move(home, register)

    def _put(self, value: Expression | BytePlace, target: str) -> None:
        register = self._evaluated(value, (target, *self.SPARES))
        if register != target:
            self.move(target, register)

    def _evaluated(self, value: Expression | BytePlace, free: Sequence[str], wished: str | None = None) -> str:
        """The register that holds it. `wished` may be written once nothing else is to be read."""
        target = wished or free[0]
        match value:
            case int():
                self.constant(target, self.signed(value))
            case Cell() if home := self._register_of(value):
                return home
            case Cell():
                self._transfer_cell(True, target, value)
            case Load(place, is_byte):
                self.transfer(True, target, *self._addressed(place, _width(is_byte), free), _width(is_byte))
            case NonZero(operand, is_unsigned):
                self.nonzero(target, self._evaluated(operand, free), is_unsigned)
            case BytePlace():
                base, offset = self._based(value, (target, *free[1:]) if _is_in_table(value) else free)
                if not offset and base != self.STACK_POINTER:
                    return base
                self.point(target, base, offset)
            case Binary():
                return self._binary(value, free, target)
        return target

    def _binary(self, value: Binary, free: Sequence[str], target: str) -> str:
        operator, left = value.operator, self._evaluated(value.left, free)
        right: Expression | str = self.signed(value.right) if isinstance(value.right, int) else value.right
        if isinstance(right, int) and right < 0 and operator in ("+", "-"):
            operator, right = "-" if operator == "+" else "+", -right
        if not isinstance(right, str) and not (isinstance(right, int) and self.takes(operator, right)):
            right = self._evaluated(right, free[1:])
        target = free[0] if right == target != left else target
        self.operate(operator, target, left, right)
        return target

    def _based(self, place: BytePlace, free: Sequence[str]) -> tuple[str, int]:
        """A register, and the distance from it."""
        offset = place.offset + (place.index if isinstance(place.index, int) else 0)
        if isinstance(place.base, Table):
            self.point_at_table(base := free[0], f"{self.table_prefix}_{place.base.name}")
        elif isinstance(place.base, Cell):
            base = self._evaluated(place.base, free)
        else:
            base, offset = self.STACK_POINTER, offset + self._own_start
        if isinstance(place.index, int):
            return base, offset
        if base == self.STACK_POINTER or offset:
            self.point(free[0], base, offset)
            base = free[0]
        self.index(free[0], base, self._evaluated(place.index, free[1:]))
        return free[0], 0

    def _addressed(self, place: BytePlace, width: Width, free: Sequence[str]) -> tuple[str, int]:
        base, offset = self._based(place, free)
        if self.reaches(offset, width):
            return base, offset
        self.point(free[0], base, offset)
        return free[0], 0


def _is_in_table(place: BytePlace) -> bool:
    return isinstance(place.base, Table) and isinstance(place.index, int)


def _width(is_byte: bool) -> Width:
    return "byte" if is_byte else "word"
