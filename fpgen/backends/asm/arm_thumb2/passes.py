"""The rounds of looped kernels on Cortex-M4. Low registers keep them short, and runs of loads keep them quick."""

from collections.abc import Sequence

from fpgen.backends.asm.control.combination import Combination, named
from fpgen.backends.asm.control.cursor import Cursor, RowRegisters
from fpgen.backends.asm.control.passes import Passes
from fpgen.contract.machines.convention import numbered

_WHOLE_ROW, _UNROLLED = 8, 4  # a row of up to 8 words is written out, and a longer one loops over 4 at a time
_SUMS = ("r6", "r7")


def _move(operation: str, cursor: Cursor, registers: list[str], advances: bool = True) -> str:
    if len(registers) == 1 and not (advances and cursor.register != "lr"):
        return f"{operation[:2]}r {registers[0]}, [{cursor.register}]{', #4' if advances else ''}"
    return f"{operation} {cursor.register}{'!' if advances else ''}, {{{', '.join(registers)}}}"


class ThumbPasses(Passes):
    ARGUMENTS, KEPT, COUNTERS, BUFFER = numbered("r", 0, 3), (*numbered("r", 4, 11), "lr"), ("r2", "r12"), "lr"
    ROW = RowRegisters(rows="r12", source="r2", factor="r8", quotient="r9", carry="r10", spare="r11")

    def count_down(self, counter: str, label: str, keeps_carry: bool) -> None:
        steps = [f"sub.w {counter}, #1", f"tst {counter}, {counter}"] if keeps_carry else [f"subs {counter}, #1"]
        self.emit(*steps, f"bne.n {label}")

    @property
    def _groups(self) -> tuple[list[str], list[str]]:
        """Two sets of registers, of two words each if an element divides so."""
        return (["r4"], ["r5"]) if self.words % 2 else (["r4", "r5"], ["r6", "r7"])

    def chain(self, result: Cursor, x: Cursor, y: Cursor, subtract: bool) -> None:
        xs, ys = self._groups
        self.emit("cmp r4, r4" if subtract else "adds r4, #0")
        with self.loop(self.words // len(xs), keeps_carry=True):
            self.emit(_move("ldm", x, xs), _move("ldm", y, ys))
            self.emit(*(f"{'sbcs' if subtract else 'adcs'} {one}, {other}" for one, other in zip(xs, ys)))
            self.emit(_move("stm", result, xs))

    def mask_of_borrow(self, after_subtraction: bool) -> None:
        self.emit("sbcs r1, r1")

    def subtract_masked(self, result: Cursor, table: Cursor, after_subtraction: bool) -> None:
        xs, ys = self._groups
        self.emit("cmp r4, r4")
        with self.loop(self.words // len(xs), keeps_carry=True):
            self.emit(_move("ldm", table, ys), _move("ldm", result, xs, advances=False))
            self.emit(*(line for one, other in zip(xs, ys) for line in (f"ands {other}, r1", f"sbcs {one}, {other}")))
            self.emit(_move("stm", result, xs))

    def clear(self, result: Cursor) -> None:
        zeros = self._groups[0]
        self.emit(*(f"movs {register}, #0" for register in zeros))
        with self.loop(self.words // len(zeros), counter="r6"):
            self.emit(_move("stm", result, zeros))

    def choose(self, flag: str, if_set: Cursor, if_clear: Cursor, written: Sequence[Cursor]) -> None:
        self.emit(f"negs {flag}, {flag}", f"sbcs {flag}, {flag}")
        with self.loop(self.words):
            for register, cursor in (("r4", if_set), ("r5", if_clear)):
                self.emit(_move("ldm", cursor, [register], advances=cursor not in written))
            self.emit("mov r6, r4", "eors r6, r5", f"ands r6, {flag}")
            for register, cursor in zip(("r5", "r4"), written):
                self.emit(f"eors {register}, r6", _move("stm", cursor, [register]))

    def row(self, reduces: bool) -> None:
        """The product and the reduction in one pass, with their carries in r10 and r11."""
        words = self.words
        straight = words if words <= _WHOLE_ROW else 2 + (words - 2) % _UNROLLED
        pointers, looped = ["r0", "r2", *(["r3"] if reduces else [])], words - straight
        self.emit("ldr r8, [r1], #4")
        if reduces:
            self.emit(f"ldr r9, [r3, #{4 * words}]")
        for index in range(straight):
            self._step(index, reduces)
        if looped:
            with self.loop(looped // _UNROLLED, counter="lr"):
                for index in range(straight, straight + _UNROLLED):
                    self._step(index, reduces)
                self.emit(*(f"adds {pointer}, #{4 * _UNROLLED}" for pointer in pointers))
        self.emit(f"str {_SUMS[(straight - 1) % 2]}, [r0, #{4 * (straight - 1)}]")
        if reduces:
            self.emit("add r10, r11")
        self.emit(f"str r10, [r0, #{4 * straight}]")
        for pointer in pointers:
            self.move_on(pointer, pointer, 4 * ((pointer == "r0") - looped))

    def _step(self, index: int, reduces: bool) -> None:
        """The word before is stored after this one's loads, where a store is free. q takes the place of a zero."""
        total, offset = _SUMS[index % 2], 4 * index
        self.emit(f"ldr r4, [r2, #{offset}]")
        if reduces:
            self.emit(f"ldr r5, [r3, #{offset}]")
        self.emit(f"ldr {total}, [r0, #{offset}]")
        if index:
            self.emit(f"str {'r9' if reduces and index == 1 else _SUMS[1 - index % 2]}, [r0, #{offset - 4}]")
        else:
            self.emit("mov r10, #0")
            if reduces:
                self.emit("mov r11, #0")
        self.emit(f"umaal {total}, r10, r8, r4")
        if reduces:
            if index == 0:
                self.emit(f"mul r9, {total}, r9")
            self.emit(f"umaal {total}, r11, r9, r5")

    def combine(self, work: Combination) -> None:
        """In one pass. r7 gathers a word of the total, and r11 has the modulus's carry or the bits that are shifted."""
        terms = (("r1", "r4", "r8"), ("r2", "r5", "r9"))  # each one's pointer, mask and factor
        shifted = f"lsl #{32 - work.shift}"

        def products() -> None:
            self.emit("mov r10, #0")
            for name, (pointer, mask, factor) in zip("xy", terms):
                self.emit(f"ldm {pointer}!, {{r6}}", named(f"eors r6, {mask}", f"flipped_{name}[]"))
                self.emit(f"umlal r7, r10, {factor}, r6")
            work.name("" if work.modulus else "total[]")

        if work.modulus:
            work.point_at_modulus("r12")
        self.emit("ldm r3!, {r6, r7}")
        for (_, mask, factor), given in zip(terms, ("r6", "r7")):
            self.emit(named(f"asrs {mask}, {given}, #31", "mask[]"), f"eors {given}, {mask}")
            self.emit(named(f"subs {given}, {given}, {mask}", "magnitude[]"))
            self.emit(named(f"bic {factor}, {given}, #0x80000000", "size[]"))
            self.emit(named(f"and {given}, {factor}, {mask}", "owed[]"))
        self.emit("adds r7, r7, r6")
        products()
        if work.modulus:
            self.emit("ldm r12!, {r3, r6}", named("mul lr, r3, r7", "q[0]"), "mov r11, #0", "umaal r7, r11, lr, r6")
        else:
            self.emit(f"lsr r11, r7, #{work.shift}")
        with self.loop(work.words - 1, counter="r3"):
            self.emit("mov r7, r10")
            products()
            if work.modulus:
                self.emit("ldr r6, [r12], #4", named("umaal r7, r11, lr, r6", "total[]"), "stm r0!, {r7}")
            else:
                self.emit(named(f"add r6, r11, r7, {shifted}", "shifted[]"), "stm r0!, {r6}")
                self.emit(f"lsr r11, r7, #{work.shift}")
        self.emit(named("add r8, r9", "excess[0]"))
        if work.modulus:
            self.emit(named("add r10, r11", "total[]"), named("subs r6, r7, r8, lsl #31", "top[0]"))
            self.emit(named("sbc r7, r10, r8, lsr #1", "top[1]"), "subs r0, #4")
        else:
            self.emit(named("mov r7, r10", "total[]"), named(f"add r7, r11, r7, {shifted}", "shifted[]"))
            self.emit(named(f"sub r7, r7, r8, lsl #{31 - work.shift}", "top[0]"))
        self.emit(named("add r7, r7, #0x80000000", "raised[0]"), f"stm r0!, {{{'r6, ' if work.modulus else ''}r7}}")
        work.conclude()
