"""Loops for AArch64. One index serves all of a pass's arrays, so no pointer moves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fpgen.backends.asm.loops.writer import COMPLEMENT, FRAME, Array, Writer

_COSTS = {"mul": 3, "umulh": 4, "madd": 3}  # the multiplier's time on both modelled cores; others go two a cycle


class A64Writer(Writer):
    ARGUMENTS = ("x0", "x1", "x2", "x3")

    def _cycles(self, instruction: str) -> float:
        return _COSTS.get(instruction.split()[0], 0.5)

    @contextmanager
    def _loop(self) -> Iterator[None]:
        """x5 is the offset of each word in turn. The flags are left alone."""
        self.emit("mov x5, #0", "1:")
        with self.repeated(self.words * self._times):
            yield
            self.emit("add x5, x5, #8", f"sub x6, x5, #{8 * self.words}", "cbnz x6, 1b")

    def _address(self, register: str, array: Array) -> None:
        source = self.registers.get(array.base, "sp")
        if array.base in self.kept:
            self.emit(f"ldr {register}, [sp, #{self.kept[array.base]}]")
            source = register
        if array.start or source != register:
            self.emit(f"add {register}, {source}, #{8 * array.start}")

    def _word(self, array: Array) -> str:
        assert not array.start
        return f"[{self.registers.get(array.base, 'sp')}, x5]"

    def find_complement(self) -> None:
        """Code is execute-only, so one routine writes the table into its caller's frame."""
        self.uses_complement, self.registers[COMPLEMENT] = True, "x3"
        self.calls_for_table = True
        self._address("x3", self.buffer(self.words + 1))
        self.emit(f"bl CALLEE({self.prefix}_complement_table)")
        self.cycles["constants"] += 3 * (self.words + 1)

    def chain(self, result: Array, x: Array, y: Array, subtract: bool) -> None:
        self.emit("cmp xzr, xzr" if subtract else "cmn xzr, xzr")
        with self._loop():
            self.emit(f"ldr x7, {self._word(x)}", f"ldr x8, {self._word(y)}")
            self.emit(f"{'sbcs' if subtract else 'adcs'} x7, x7, x8", f"str x7, {self._word(result)}")

    def correct(self, result: Array, after_subtraction: bool, mask: str) -> None:
        self.emit("sbc x4, xzr, xzr", name=mask)
        self.emit("cmp xzr, xzr")
        with self._loop():
            self.emit(f"ldr x7, {self._word(result)}", f"ldr x8, {self._word(Array(COMPLEMENT))}", "and x8, x8, x4")
            self.emit("sbcs x7, x7, x8", f"str x7, {self._word(result)}")

    def clear(self, buffer: Array, first_word: int = 0) -> None:
        with self._loop():
            self.emit(f"str xzr, {self._word(buffer)}")
        if first_word:
            assert buffer == Array(FRAME)
            self.emit(f"mov x7, #{first_word}", "str x7, [sp]")

    def choose(self, result: Array, if_set: Array, if_clear: Array, other: Array | None = None) -> None:
        self.emit(f"cmp {self.registers['flag'].replace('x', 'w')}, #0")
        with self._loop():
            self.emit(f"ldr x7, {self._word(if_set)}", f"ldr x8, {self._word(if_clear)}")
            for condition, array in (("ne", result), ("eq", other)):
                if array:
                    self.emit(f"csel x9, x7, x8, {condition}", f"str x9, {self._word(array)}")

    def product(self, result: Array, reduces: bool) -> None:
        """x0 moves up the result, a word for each row. x11 is a word of a, x12 one of q, x13 and x14 their carries."""
        rows = [("x11", "x2", "x13"), *[("x12", "x3", "x14")] * reduces]
        self.clear(result)
        self._address("x0", result)
        self.emit(f"mov x4, #{self.words}", "2:")
        with self.repeated(self.words), self.row("x0", "x1", reduces):
            self.emit("ldr x11, [x1], #8", *(f"mov {carry}, #0" for _, _, carry in rows))
            if reduces:
                self.emit("ldr x7, [x0]", "ldr x8, [x2]", f"ldr x12, [x3, #{8 * self.words}]")
                self.emit("madd x7, x11, x8, x7", "mul x12, x7, x12")
            with self._loop():
                self.emit("ldr x7, [x0, x5]")
                for factor, pointer, carry in rows:
                    self.emit(f"ldr x8, [{pointer}, x5]", f"mul x9, {factor}, x8", f"umulh x10, {factor}, x8")
                    self.emit("adds x7, x7, x9", "adc x10, x10, xzr", f"adds x7, x7, {carry}", f"adc {carry}, x10, xzr")
                self.emit("str x7, [x0, x5]")
            self.emit(*["add x13, x13, x14"] * reduces, "str x13, [x0, x5]")
            self.emit("str x12, [x0], #8" if reduces else "add x0, x0, #8")
        with self.repeated(self.words):
            self.emit("sub x4, x4, #1", "cbnz x4, 2b")
        self.products = self.words**2 * (1 + reduces) + self.words * reduces

    def _keep(self, register: str, offset: int) -> None:
        self.emit(f"str {register}, [sp, #{offset}]")

    def _call(self, symbol: str, arrays: Sequence[Array]) -> None:
        for register, array in reversed(list(zip(self.ARGUMENTS, arrays))):
            self._address(register, array)
        self.emit(f"bl CALLEE({symbol})")
