"""Loops for x86-64, with no extension. An index climbs to zero by INC, which leaves the carry alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fpgen.backends.asm.loops.writer import COMPLEMENT, Array, Writer

_INSTRUCTIONS_PER_CYCLE = 3


class X86Writer(Writer):
    ARGUMENTS = ("rdi", "rsi", "r8", "r9")

    def _cycles(self, instruction: str) -> float:
        return 1 if instruction.startswith(("adc", "sbb", "mul", "imul")) else 1 / _INSTRUCTIONS_PER_CYCLE

    @contextmanager
    def _loop(self) -> Iterator[None]:
        self.emit(f"mov $-{self.words}, %rcx", "1:")
        with self.repeated(self.words * self._times):
            yield
            self.emit("inc %rcx", "jnz 1b")

    def _word(self, array: Array) -> str:
        return f"{8 * (array.start + self.words)}(%{self.registers.get(array.base, 'rsp')},%rcx,8)"

    def _address(self, register: str, array: Array) -> None:
        source = f"%{self.registers.get(array.base, 'rsp')}"
        if array.base in self.kept:
            self.emit(f"mov {self.kept[array.base]}(%rsp), {register}")
            source = register
        if array.start or source != register:
            self.emit(f"lea {8 * array.start}({source}), {register}" if array.start else f"mov {source}, {register}")

    def find_complement(self) -> None:
        self.uses_complement, self.registers[COMPLEMENT] = True, "r9"
        self.emit(f"lea LOCAL({self.prefix}_complement_table)(%rip), %r9")

    def chain(self, result: Array, x: Array, y: Array, subtract: bool) -> None:
        self.emit("clc")
        with self._loop():
            self.emit(f"mov {self._word(x)}, %rax", f"{'sbb' if subtract else 'adc'} {self._word(y)}, %rax")
            self.emit(f"mov %rax, {self._word(result)}")

    def correct(self, result: Array, after_subtraction: bool, mask: str) -> None:
        """AND would lose the carry, so it has a pass of its own."""
        masked = self.buffer(self.words)
        self.emit(*["cmc"] * (not after_subtraction), "sbb %rdx, %rdx", name=mask)
        with self._loop():
            self.emit(f"mov {self._word(Array(COMPLEMENT))}, %rax", "and %rdx, %rax", f"mov %rax, {self._word(masked)}")
        self.chain(result, result, masked, subtract=True)

    def clear(self, buffer: Array, first_word: int = 0) -> None:
        self.emit("xor %eax, %eax")
        with self._loop():
            self.emit(f"mov %rax, {self._word(buffer)}")
        if first_word:
            self.emit(f"movq ${first_word}, {8 * buffer.start}(%rsp)")

    def choose(self, result: Array, if_set: Array, if_clear: Array, other: Array | None = None) -> None:
        self.emit(f"neg %{self.registers['flag']}d")
        with self._loop():
            self.emit(f"mov {self._word(if_set)}, %rdx", f"mov {self._word(if_clear)}, %rax")
            self.emit(*["mov %rax, %r10"] * bool(other), "cmovc %rdx, %rax", f"mov %rax, {self._word(result)}")
            if other:
                self.emit("cmovc %r10, %rdx", f"mov %rdx, {self._word(other)}")

    def product(self, result: Array, reduces: bool) -> None:
        """rdi moves up the result, a word for each row. r10 is a word of a, r11 one of q, rbx and r12 their carries."""
        rows = [("%r10", "r8", "%rbx"), *[("%r11", "r9", "%r12")] * reduces]
        end = 8 * self.words
        self.save("rbx", "rbp", *["r12"] * reduces)
        self.clear(result)
        self._address("%rdi", result)
        self.emit(f"mov ${self.words}, %ebp", "2:")
        with self.repeated(self.words), self.row("rdi", "rsi", reduces):
            self.emit("mov (%rsi), %r10", "add $8, %rsi", *(f"xor {carry}, {carry}" for _, _, carry in rows))
            if reduces:
                self.emit("mov (%r8), %r11", "imul %r10, %r11", "add (%rdi), %r11", f"imul {end}(%r9), %r11")
            with self._loop():
                for factor, pointer, carry in rows:
                    self.emit(f"mov {end}(%{pointer},%rcx,8), %rax", f"mul {factor}", f"add {carry}, %rax")
                    self.emit("adc $0, %rdx", f"add %rax, {end}(%rdi,%rcx,8)", "adc $0, %rdx", f"mov %rdx, {carry}")
            self.emit(*["add %r12, %rbx", "mov %r11, (%rdi)"] * reduces, f"mov %rbx, {end}(%rdi)")
            self.emit("add $8, %rdi")
        with self.repeated(self.words):
            self.emit("dec %ebp", "jnz 2b")
        self.products = self.words**2 * (1 + reduces) + self.words * reduces

    def _keep(self, register: str, offset: int) -> None:
        self.emit(f"mov %{register}, {offset}(%rsp)")

    def _call(self, symbol: str, arrays: Sequence[Array]) -> None:
        for number, array in reversed(list(enumerate(arrays, 1))):
            self._address(f"ARGUMENT{number}", array)
        self.emit(f"call CALLEE({symbol})")
