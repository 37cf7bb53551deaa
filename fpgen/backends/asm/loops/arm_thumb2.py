"""Loops for Cortex-M4. Low registers keep the instructions short, and runs of loads keep them quick."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fpgen.backends.asm.loops.writer import COMPLEMENT, FRAME, Array, Writer

_REFILL = 2  # cycles that a taken branch adds
_WHOLE_ROW, _UNROLLED = 8, 4  # a row of up to 8 words is written out, and a longer one loops over 4 at a time
_OUTER_LABEL, _INNER_LABEL = 1, 2


class ThumbWriter(Writer):
    ARGUMENTS = ("r0", "r1", "r2", "r3")

    _follows_load = False

    def _cycles(self, instruction: str) -> float:
        mnemonic = instruction.split()[0]
        hidden, self._follows_load = self._follows_load, mnemonic == "ldr"
        if "{" in instruction:
            return 2 + instruction.partition("{")[2].count(",")
        return {"ldr": 2 - hidden, "str": 1 - hidden, "bl": 1 + _REFILL}.get(mnemonic, 1)

    def _set(self, register: str, value: int) -> str:
        return f"movs {register}, #{value}" if register in ("r2", "r4", "r5", "r6") else f"mov {register}, #{value}"

    @contextmanager
    def _loop(self, counter: str, count: int, keeps_carry: bool = False, label: int = _OUTER_LABEL) -> Iterator[None]:
        self.emit(self._set(counter, count), f"{label}:")
        self.cycles["loops"] += _REFILL * (count - 1) * self._times
        with self.repeated(count * self._times):
            yield
            steps = [f"sub {counter}, #1", f"tst {counter}, {counter}"] if keeps_carry else [f"subs {counter}, #1"]
            self.emit(*steps, f"bne {label}b")

    def _pointer(self, array: Array) -> str:
        """A register that points at an array, and that a pass will leave at its end. This may change the flags."""
        if array.base == FRAME:
            self.save("lr")
            self._address("lr", array)
            return "lr"
        register = self.registers[array.base]
        if distance := self.distance(array):
            self.emit(f"sub {register}, #{-distance}")
        self.moved[array.base] = array.start + self.words
        return register

    def _address(self, register: str, array: Array) -> None:
        source, distance = self.registers.get(array.base, "sp"), self.distance(array)
        if array.base in self.kept:
            self.emit(f"ldr {register}, [sp, #{self.kept[array.base]}]")
            source, distance = register, array.start * 4
        if distance or source != register:
            self.emit(f"add {register}, {source}, #{distance}" if distance else f"mov {register}, {source}")

    def _groups(self) -> tuple[list[str], list[str]]:
        """Two sets of registers, of two words each if an element divides so."""
        xs, ys = (["r4"], ["r5"]) if self.words % 2 else (["r4", "r5"], ["r6", "r7"])
        self.save(*xs, *ys)
        return xs, ys

    @staticmethod
    def _move(operation: str, pointer: str, registers: list[str], advances: bool = True) -> str:
        if len(registers) == 1 and not (advances and pointer != "lr"):
            return f"{operation[:2]}r {registers[0]}, [{pointer}]{', #4' * advances}"
        return f"{operation} {pointer}{'!' * advances}, {{{', '.join(registers)}}}"

    def find_complement(self) -> None:
        self.uses_complement, self.registers[COMPLEMENT] = True, "r3"
        self.save("lr")
        if self.chip.execute_only:
            self._address("r3", self.buffer(self.words + 1))
        self.emit(f"bl {self.prefix}_complement.local")
        self.cycles["constants"] += 1 + _REFILL + (3 * (self.words + 1) if self.chip.execute_only else 1)

    def chain(self, result: Array, x: Array, y: Array, subtract: bool) -> None:
        (xs, ys), (to, left, right) = self._groups(), map(self._pointer, (result, x, y))
        self.emit("cmp r4, r4" if subtract else "adds r4, #0")
        with self._loop("r12", self.words // len(xs), keeps_carry=True):
            self.emit(self._move("ldm", left, xs), self._move("ldm", right, ys))
            self.emit(*(f"{'sbcs' if subtract else 'adcs'} {one}, {other}" for one, other in zip(xs, ys)))
            self.emit(self._move("stm", to, xs))

    def correct(self, result: Array, after_subtraction: bool, mask: str) -> None:
        self.emit("sbcs r1, r1", name=mask)
        (xs, ys), (to, table) = self._groups(), map(self._pointer, (result, Array(COMPLEMENT)))
        self.emit("cmp r4, r4")
        with self._loop("r2", self.words // len(xs), keeps_carry=True):
            self.emit(self._move("ldm", table, ys), self._move("ldm", to, xs, advances=False))
            self.emit(*(line for one, other in zip(xs, ys) for line in (f"ands {other}, r1", f"sbcs {one}, {other}")))
            self.emit(self._move("stm", to, xs))

    def clear(self, buffer: Array, first_word: int = 0) -> None:
        zeros = ["r4"] if self.words % 2 else ["r4", "r5"]
        self.save(*zeros, "r6", "r7")
        self._address("r7", buffer)
        self.emit(*(self._set(register, 0) for register in zeros))
        with self._loop("r6", self.words // len(zeros)):
            self.emit(self._move("stm", "r7", zeros))
        if first_word:
            self.emit(self._set("r4", first_word), f"str r4, [sp, #{4 * buffer.start}]")

    def choose(self, result: Array, if_set: Array, if_clear: Array, other: Array | None = None) -> None:
        mask, at = self.registers["flag"], self.registers
        self.save("r4", "r5", "r6")
        self.emit(f"negs {mask}, {mask}", f"sbcs {mask}, {mask}")
        with self._loop("r12", self.words):
            for register, array in (("r4", if_set), ("r5", if_clear)):
                self.emit(self._move("ldm", at[array.base], [register], advances=array not in (result, other)))
            self.emit("mov r6, r4", "eors r6, r5", f"ands r6, {mask}")
            for register, written in (("r5", result), ("r4", other)):
                if written:
                    self.emit(f"eors {register}, r6", self._move("stm", at[written.base], [register]))

    def product(self, result: Array, reduces: bool) -> None:
        """r0 moves up the result, a word for each row. r8 is a word of a, r9 one of q, r10 and r11 their carries."""
        words = self.words
        self.save("r4", "r5", "r6", "r7", "r8", "r10", *["r9", "r11"] * reduces, "lr")
        self.clear(result)
        self._address("r0", result)
        straight = words if words <= _WHOLE_ROW else 2 + (words - 2) % _UNROLLED
        pointers, looped = ["r0", "r2", *["r3"] * reduces], words - straight
        with self._loop("r12", words), self.row("r0", "r1", reduces):
            self.emit("ldr r8, [r1], #4", *[f"ldr r9, [r3, #{4 * words}]"] * reduces)
            for index in range(straight):
                self._step(index, reduces)
            if looped:
                with self._loop("lr", looped // _UNROLLED, label=_INNER_LABEL):
                    for index in range(straight, straight + _UNROLLED):
                        self._step(index, reduces)
                    self.emit(*(f"adds {pointer}, #{4 * _UNROLLED}" for pointer in pointers))
            self.emit(f"str {self._sum(straight - 1)}, [r0, #{4 * (straight - 1)}]", *["add r10, r11"] * reduces)
            self.emit(f"str r10, [r0, #{4 * straight}]")
            if looped:
                self.emit(*(f"subs {one}, #{4 * (looped - (one == 'r0'))}" for one in pointers))
            else:
                self.emit("adds r0, #4")
        self.products = words * words * (1 + reduces) + words * reduces

    @staticmethod
    def _sum(index: int) -> str:
        return ("r6", "r7")[index % 2]

    def _step(self, index: int, reduces: bool) -> None:
        """The word before is stored after this one's loads, where a store is free. q takes the place of a zero."""
        total, offset = self._sum(index), 4 * index
        self.emit(f"ldr r4, [r2, #{offset}]", *[f"ldr r5, [r3, #{offset}]"] * reduces, f"ldr {total}, [r0, #{offset}]")
        if index:
            self.emit(f"str {'r9' if reduces and index == 1 else self._sum(index - 1)}, [r0, #{offset - 4}]")
        else:
            self.emit("mov r10, #0", *["mov r11, #0"] * reduces)
        self.emit(f"umaal {total}, r10, r8, r4")
        if reduces:
            self.emit(*[f"mul r9, {total}, r9"] * (index == 0), f"umaal {total}, r11, r9, r5")

    def _keep(self, register: str, offset: int) -> None:
        self.emit(f"str {register}, [sp, #{offset}]")

    def _call(self, symbol: str, arrays: Sequence[Array]) -> None:
        for register, array in reversed(list(zip(self.ARGUMENTS, arrays))):
            self._address(register, array)
        self.emit(f"bl {symbol}.local")
