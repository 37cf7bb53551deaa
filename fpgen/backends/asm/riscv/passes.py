"""The rounds of looped kernels on RISC-V. The carry is t0, and a sum in t6 is one that the next addition continues."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fpgen.backends.asm.control.cursor import Cursor, RowRegisters
from fpgen.backends.asm.control.passes import Passes
from fpgen.contract.machines.convention import numbered


class RiscvPasses(Passes):
    ARGUMENTS, COUNTERS, BUFFER = numbered("a", 0, 3), ("a4",), "a5"
    ROW = RowRegisters(rows="a6", source="a5", factor="a7", quotient="a7", carry="t0", spare="t1")

    @contextmanager
    def _over(self, *cursors: Cursor) -> Iterator[None]:
        with self.loop(self.words):
            yield
            for register, _ in dict.fromkeys(cursors):
                self.code.point(register, register, self.word_bytes)

    def _load(self, *cursors: Cursor) -> None:
        for word, cursor in zip(("t1", "t2"), cursors):
            self.code.transfer(True, word, cursor.register, 0, "word")

    def _store(self, word: str, cursor: Cursor) -> None:
        self.code.transfer(False, word, cursor.register, 0, "word")

    def _continue(self, subtract: bool, result: Cursor) -> None:
        """t1 and t2, with the carry or the borrow."""
        if subtract:
            self.emit("sub t6, t1, t2", "sltu t3, t1, t2", "sub t1, t6, t0", "sltu t0, t6, t0", "add t0, t3, t0")
        else:
            self.emit("add t6, t1, t2", "sltu t3, t6, t2", "add t1, t6, t0", "sltu t0, t1, t0", "add t0, t3, t0")
        self._store("t1", result)

    def chain(self, result: Cursor, x: Cursor, y: Cursor, subtract: bool) -> None:
        self.code.constant("t0", 0)
        with self._over(result, x, y):
            self._load(x, y)
            self._continue(subtract, result)

    def mask_of_borrow(self, after_subtraction: bool) -> None:
        self.emit("sub a1, zero, t0" if after_subtraction else "addi a1, t0, -1")

    def subtract_masked(self, result: Cursor, table: Cursor, after_subtraction: bool) -> None:
        self.code.constant("t0", 0)
        with self._over(result, table):
            self._load(result, table)
            self.emit("and t2, t2, a1")
            self._continue(True, result)

    def clear(self, result: Cursor) -> None:
        with self._over(result):
            self._store("zero", result)

    def choose(self, flag: str, if_set: Cursor, if_clear: Cursor, written: Sequence[Cursor]) -> None:
        self.code.nonzero(flag, flag, is_unsigned=True)
        self.emit(f"sub {flag}, zero, {flag}")
        with self._over(if_set, if_clear, *written):
            self._load(if_set, if_clear)
            self.emit("xor t3, t1, t2", f"and t3, t3, {flag}")
            for word, cursor in zip(("t2", "t1"), written):
                self.emit(f"xor {word}, {word}, t3")
                self._store(word, cursor)

    def multiply_low(self, target: str, other: str) -> None:
        self.emit(f"mul {target}, {target}, {other}")

    def add_multiple(self, total: Cursor, source: Cursor, carries_in: bool = False) -> None:
        if not carries_in:
            self.code.constant("t0", 0)
        with self._over(total, source):
            self._load(total, source)
            self.emit("mulhu t3, a7, t2", "mul t6, a7, t2", "add t6, t6, t1", "sltu t1, t6, t1", "add t3, t3, t1")
            self.emit("add t1, t6, t0", "sltu t0, t1, t0", "add t0, t3, t0")
            self._store("t1", total)
