"""The rounds of looped kernels on AArch64. Counting leaves the flags alone."""

from collections.abc import Sequence

from fpgen.backends.asm.control.cursor import Cursor, RowRegisters
from fpgen.backends.asm.control.passes import Passes
from fpgen.contract.machines.convention import numbered


def _next(cursor: Cursor, advances: bool = True) -> str:
    return f"[{cursor.register}]{', #8' if advances else ''}"


class A64Passes(Passes):
    ARGUMENTS, COUNTERS, BUFFER = numbered("x", 0, 3), ("x5",), "x6"
    ROW = RowRegisters(rows="x4", source="x6", factor="x11", quotient="x11", carry="x13", spare="x7")

    def chain(self, result: Cursor, x: Cursor, y: Cursor, subtract: bool) -> None:
        self.emit("cmp xzr, xzr" if subtract else "cmn xzr, xzr")
        with self.loop(self.words):
            self.emit(f"ldr x7, {_next(x)}", f"ldr x8, {_next(y)}")
            self.emit(f"{'sbcs' if subtract else 'adcs'} x7, x7, x8", f"str x7, {_next(result)}")

    def mask_of_borrow(self, after_subtraction: bool) -> None:
        self.emit("sbc x4, xzr, xzr")

    def subtract_masked(self, result: Cursor, table: Cursor, after_subtraction: bool) -> None:
        self.emit("cmp xzr, xzr")
        with self.loop(self.words):
            self.emit(f"ldr x7, {_next(result, False)}", f"ldr x8, {_next(table)}", "and x8, x8, x4")
            self.emit("sbcs x7, x7, x8", f"str x7, {_next(result)}")

    def clear(self, result: Cursor) -> None:
        with self.loop(self.words):
            self.emit(f"str xzr, {_next(result)}")

    def choose(self, flag: str, if_set: Cursor, if_clear: Cursor, written: Sequence[Cursor]) -> None:
        self.emit(f"cmp w{flag[1:]}, #0")
        with self.loop(self.words):
            self.emit(
                *(f"ldr {word}, {_next(one, one not in written)}" for word, one in (("x7", if_set), ("x8", if_clear)))
            )
            for condition, cursor in zip(("ne", "eq"), written):
                self.emit(f"csel x9, x7, x8, {condition}", f"str x9, {_next(cursor)}")

    def next_factor(self) -> None:
        self.emit("ldr x11, [x1], #8")

    def multiply_low(self, target: str, other: str) -> None:
        self.emit(f"mul {target}, {target}, {other}")

    def add_multiple(self, total: Cursor, source: Cursor, carries_in: bool = False) -> None:
        if not carries_in:
            self.emit("mov x13, #0")
        with self.loop(self.words):
            self.emit(
                f"ldr x7, {_next(total, False)}", f"ldr x8, {_next(source)}", "mul x9, x11, x8", "umulh x10, x11, x8"
            )
            self.emit("adds x7, x7, x9", "adc x10, x10, xzr", "adds x7, x7, x13", "adc x13, x10, xzr")
            self.emit(f"str x7, {_next(total)}")
