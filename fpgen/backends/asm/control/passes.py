"""A looped kernel, through a target's `Writer`. Loops, pointers and calls are here, and a target gives each round."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fpgen.backends.asm.control.combination import Combination
from fpgen.backends.asm.control.common_combination import CommonCombination
from fpgen.backends.asm.control.cursor import Cursor, RowRegisters
from fpgen.backends.asm.control.writer import Writer
from fpgen.compiler.algorithms.looped import complement
from fpgen.compiler.field import Field
from fpgen.compiler.ir.control import BytePlace, Call, Cell, Table, parts_of
from fpgen.compiler.ir.passes import (
    AddToWord,
    ChainPass,
    ChoosePass,
    CombinePass,
    Comment,
    Correct,
    Fill,
    LoopedKernel,
    Naming,
    Pass,
    ProductPass,
)


class Passes(ABC):
    ARGUMENTS: tuple[str, ...]  # where the prologue leaves them; a kernel of three has the complement in the fourth
    KEPT: tuple[str, ...] = ()  # those that the prologue must save, if they are used
    COUNTERS: tuple[str, ...]  # the first that holds no argument that is still needed is taken
    BUFFER: str  # runs over an array in the frame
    ROW: RowRegisters
    USES_INDEX = False  # whether a loop leaves its pointers where they are

    def __init__(self, code: Writer, field: Field) -> None:
        self.code, self.emit, self.field = code, code.emit, field
        self.words, self.word_bytes = field.words, field.word_bits // 8
        self.products = 0
        self.tables: list[Table] = []
        self._registers: dict[object, str] = {}  # of each array's base
        self._slots: dict[object, int] = {}  # where the frame keeps a pointer that its register has lost
        self._moved: Counter[str] = Counter()  # how far each register is from its array, in bytes
        self._counter = ""

    @abstractmethod
    def chain(self, result: Cursor, x: Cursor, y: Cursor, subtract: bool) -> None: ...

    @abstractmethod
    def mask_of_borrow(self, after_subtraction: bool) -> None:
        """Set a mask if the last chain borrowed, or did not carry. Its last instruction gives the mask."""

    @abstractmethod
    def subtract_masked(self, result: Cursor, table: Cursor, after_subtraction: bool) -> None: ...

    @abstractmethod
    def clear(self, result: Cursor) -> None: ...

    @abstractmethod
    def choose(self, flag: str, if_set: Cursor, if_clear: Cursor, written: Sequence[Cursor]) -> None:
        """The first of `written` gets the one that is chosen, and any second the other. They may be those two."""

    def add_multiple(self, total: Cursor, source: Cursor, carries_in: bool = False) -> None:
        """total += ROW.factor * source, with the word above it left in ROW.carry. For the usual `row` and `combine`."""
        raise NotImplementedError

    def multiply_low(self, target: str, other: str) -> None:
        """For the usual `row`."""
        raise NotImplementedError

    def count_down(self, counter: str, label: str, keeps_carry: bool) -> None:
        self.code.operate("-", counter, counter, 1)
        self.code.branch(counter, 0, False, label, 0)

    def start_count(self, counter: str, rounds: int, keeps_carry: bool) -> None:
        self.code.constant(counter, rounds)

    @contextmanager
    def loop(self, rounds: int, keeps_carry: bool = False, counter: str | None = None) -> Iterator[None]:
        counter = counter or self._counter
        self.start_count(counter, rounds, keeps_carry)
        with self.code.loop(rounds) as label:
            yield
            self.count_down(counter, f"{label}b", keeps_carry)

    def write(self, kernel: LoopedKernel) -> None:
        code, body = self.code, kernel.body
        code.arrivals, code.frame = list(self.ARGUMENTS[: len(kernel.parameters)]), kernel.frame
        self._registers = dict(zip(kernel.parameters, code.arrivals))
        losing = next((index for index, one in enumerate(body) if isinstance(one, Call | ProductPass)), len(body))
        for cell in (cell for cell in kernel.parameters if cell in _needed(body[losing + 1 :])):
            self._slots[cell], code.frame = code.frame, code.frame + max(4, self.word_bytes)
            code.transfer(False, self._registers[cell], code.STACK_POINTER, self._slots[cell], "pointer")
        self.tables = [part for part in _needed(body) if isinstance(part, Table)]
        for table in self.tables if len(kernel.parameters) < len(self.ARGUMENTS) else ():
            self._registers[table] = self.ARGUMENTS[3]
            code.point_at_table(self.ARGUMENTS[3], f"{code.table_prefix}_{table.name}")
        for index, one in enumerate(body):
            busy = {self._registers.get(part) for part in _needed(body[index:])}
            self._counter = next(name for name in self.COUNTERS if name not in busy)
            self._write(one)
            if index == losing:
                self._registers = {}
        used = set(re.findall(r"\w+", " ".join(line.partition("/*")[0] for line in code.lines)))
        code.saved = [name for name in self.KEPT if name in used]

    def _write(self, one: Pass) -> None:
        code = self.code
        match one:
            case ChainPass(result, x, y, subtract):
                self.chain(self._cursor(result), self._cursor(x), self._cursor(y), subtract)
            case Correct(result, table, after_subtraction, mask):
                self.mask_of_borrow(after_subtraction)
                code.lines[-1] = f"{code.lines[-1]:39} /* {mask} */"
                self.subtract_masked(self._cursor(result), self._cursor(table), after_subtraction)
            case Fill(result, value):
                self.clear(self._cursor(result))
                if value:
                    code.constant(self.BUFFER, value)
                    code.transfer(False, self.BUFFER, code.STACK_POINTER, result.offset, "word")
            case ChoosePass(result, flag, if_set, if_clear, other):
                cursors = {place: self._cursor(place) for place in dict.fromkeys((if_set, if_clear, result))}
                written = [cursors[place] for place in (result, other) if place]
                self.choose(self._registers[flag], cursors[if_set], cursors[if_clear], written)
            case ProductPass(result, _, _, table):
                self.point(self.ARGUMENTS[0], result)
                self.product(reduces=table is not None)
            case AddToWord():
                self._add_to_word(one)
            case CombinePass(sizes, modulus):
                self.combine(work := Combination(code, sizes, modulus))
                self.products = work.products
            case Call(routine, places):
                # The last first, since it may come from the register of one before it.
                for register, place in reversed(list(zip(code.ARGUMENTS, places))):
                    assert isinstance(place, BytePlace)
                    self.point(register, place)
                code.call(f"{code.prefix}_{routine}")
            case Naming(words, place):
                base = f"&{place.base.name}" if isinstance(place.base, Cell) else "sp"
                code.lines.append(f"    /* load: {words} = {base}+{place.offset} */")
            case Comment(text, is_claim):
                code.lines += [f"    /* claim: {text} */"] if is_claim else ["", f"    /* {text}. */"]

    def _add_to_word(self, addition: AddToWord) -> None:
        """Of the first argument, when the others are no longer needed."""
        code, (base, word, _, old) = self.code, self.ARGUMENTS
        if not code.reaches(addition.place.offset - self._moved[base], "word"):
            self.point(base, addition.place)
        offset = addition.place.offset - self._moved[base]
        code.constant(word, code.signed(addition.value))
        if addition.is_set:
            code.transfer(True, old, base, offset, "word")
            code.operate("+", word, word, old)
        code.transfer(False, word, base, offset, "word")

    def point(self, register: str, place: BytePlace) -> None:
        base = self._registers.get(place.base, self.code.STACK_POINTER)
        if place.base in self._slots and place.base not in self._registers:
            self.code.transfer(True, base := register, self.code.STACK_POINTER, self._slots[place.base], "pointer")
            self._moved[base] = 0
        self.move_on(register, base, place.offset - self._moved[base])
        self._moved[register] = place.offset if register == self._registers.get(place.base) else 0

    def move_on(self, register: str, base: str, distance: int) -> None:
        if distance:
            self.code.point(register, base, distance)
        elif register != base:
            self.code.move(register, base)

    def _cursor(self, place: BytePlace) -> Cursor:
        """This may change the flags."""
        if self.USES_INDEX:
            return Cursor(self._registers.get(place.base, self.code.STACK_POINTER), place.offset)
        self.point(register := self._registers.get(place.base, self.BUFFER), place)
        self._moved[register] += self.words * self.word_bytes
        return Cursor(register)

    def product(self, reduces: bool) -> None:
        """Of the arguments after the first, which moves up the result, a word for each row."""
        total, a = self.ARGUMENTS[:2]
        words, hints = self.words, self.code.lines if reduces else []
        self.clear(Cursor(total))
        self.move_on(total, total, 0 if self.USES_INDEX else -words * self.word_bytes)
        with self.loop(words, counter=self.ROW.rows):
            hints += ["    /* round: one word of a */", f"    /* load: s[0:{words}] = @{total}+0 */"]
            hints.append(f"    /* load: x[0:1] = @{self.pointer_of(a)}+0 */")
            self.row(reduces)
            hints += [
                f"    /* load: y[0:1] = @{total}-{self.word_bytes} */",
                f"    /* load: u[0:{words}] = @{total}+0 */",
            ]
            right = f"s[0:{words}] + x[0]*b[0:{words}] + y[0]*{complement(self.field):#x}"
            hints.append(f"    /* claim: u[0:{words}]*2^{self.field.word_bits} = {right} */")
        self.products = words * words * (1 + reduces) + words * reduces

    def pointer_of(self, argument: str) -> str:
        """The register that has an argument during a product."""
        return argument

    def next_factor(self) -> None:
        a = self.ARGUMENTS[1]
        self.code.transfer(True, self.ROW.factor, a, 0, "word")
        self.code.point(a, a, self.word_bytes)

    def row(self, reduces: bool) -> None:
        """Add a word of a times b. Then add the complement times the word that clears the lowest, and keep it there."""
        code, (total, _, b, table), roles = self.code, self.ARGUMENTS, self.ROW
        size = self.words * self.word_bytes
        passed = 0 if self.USES_INDEX else size  # how far a loop moves its pointers

        def add_multiple_of(array: str) -> None:
            source = self.pointer_of(array) if self.USES_INDEX else roles.source
            self.move_on(source, self.pointer_of(array), 0)
            self.add_multiple(Cursor(total), Cursor(source))

        self.next_factor()
        add_multiple_of(b)
        code.transfer(False, roles.carry, total, size - passed, "word")
        if reduces:
            self.move_on(total, total, -passed)
            source = table if self.pointer_of(table) == table else roles.spare
            self.move_on(source, self.pointer_of(table), 0)
            code.transfer(True, roles.factor, source, size, "word")
            code.transfer(True, roles.spare, total, 0, "word")
            self.multiply_low(roles.factor, roles.spare)
            self.move_on(roles.quotient, roles.factor, 0)
            add_multiple_of(table)
            code.transfer(True, roles.spare, total, size - passed, "word")
            code.operate("+", roles.carry, roles.carry, roles.spare)
            code.transfer(False, roles.carry, total, size - passed, "word")
            self.move_on(total, total, -passed)
            self.move_on(roles.factor, roles.quotient, 0)
            code.transfer(False, roles.factor, total, 0, "word")
        self.move_on(total, total, self.word_bytes - (0 if reduces else passed))

    def combine(self, work: Combination) -> None:
        CommonCombination(self, work).write()


def _needed(passes: Sequence[Pass]) -> list[Cell | Table]:
    parts = (part for one in passes if not isinstance(one, Naming) for part in parts_of(one))
    return list(dict.fromkeys(part for part in parts if isinstance(part, Cell | Table)))
