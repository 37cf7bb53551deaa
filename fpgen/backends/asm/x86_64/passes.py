"""The rounds of looped kernels on x86-64, with no extension. An index climbs to zero by INC, which keeps the carry."""

from collections.abc import Sequence

from fpgen.backends.asm.control.cursor import Cursor, RowRegisters
from fpgen.backends.asm.control.passes import Passes


class X86Passes(Passes):
    ARGUMENTS, KEPT, COUNTERS, BUFFER = ("rdi", "rsi", "r8", "r9"), ("rbx",), ("rcx",), "rax"
    ROW = RowRegisters(rows="rbx", source="", factor="r10", quotient="r10", carry="r11", spare="rax")
    USES_INDEX = True

    def start_count(self, counter: str, rounds: int, keeps_carry: bool) -> None:
        self.code.constant(counter, -rounds)

    def count_down(self, counter: str, label: str, keeps_carry: bool) -> None:
        self.emit(f"inc %{counter}", f"jnz {label}")

    def _word(self, cursor: Cursor) -> str:
        return f"{cursor.offset + 8 * self.words}(%{cursor.register},%rcx,8)"

    def chain(self, result: Cursor, x: Cursor, y: Cursor, subtract: bool) -> None:
        self.emit("clc")
        with self.loop(self.words):
            self.emit(f"mov {self._word(x)}, %rax", f"{'sbb' if subtract else 'adc'} {self._word(y)}, %rax")
            self.emit(f"mov %rax, {self._word(result)}")

    def mask_of_borrow(self, after_subtraction: bool) -> None:
        if not after_subtraction:
            self.emit("cmc")
        self.emit("sbb %rdx, %rdx")

    def subtract_masked(self, result: Cursor, table: Cursor, after_subtraction: bool) -> None:
        """AND loses the carry, so that waits in rsi as a mask."""
        self.emit("xor %esi, %esi")
        with self.loop(self.words):
            self.emit(f"mov {self._word(table)}, %rax", "and %rdx, %rax", "add %rsi, %rsi")
            self.emit(f"sbb %rax, {self._word(result)}", "sbb %rsi, %rsi")

    def clear(self, result: Cursor) -> None:
        self.emit("xor %eax, %eax")
        with self.loop(self.words):
            self.emit(f"mov %rax, {self._word(result)}")

    def choose(self, flag: str, if_set: Cursor, if_clear: Cursor, written: Sequence[Cursor]) -> None:
        result, *others = written
        self.emit(f"neg %{flag}d")
        with self.loop(self.words):
            self.emit(f"mov {self._word(if_set)}, %rdx", f"mov {self._word(if_clear)}, %rax")
            self.emit(*["mov %rax, %r10"] * len(others), "cmovc %rdx, %rax", f"mov %rax, {self._word(result)}")
            for other in others:
                self.emit("cmovc %r10, %rdx", f"mov %rdx, {self._word(other)}")

    def multiply_low(self, target: str, other: str) -> None:
        self.emit(f"imul %{other}, %{target}")

    def add_multiple(self, total: Cursor, source: Cursor, carries_in: bool = False) -> None:
        if not carries_in:
            self.emit("xor %r11d, %r11d")
        with self.loop(self.words):
            self.emit(f"mov {self._word(source)}, %rax", "mul %r10", "add %r11, %rax", "adc $0, %rdx")
            self.emit(f"add %rax, {self._word(total)}", "adc $0, %rdx", "mov %rdx, %r11")
