"""The rounds of looped kernels on ARMv6-M. A product needs every low register, so its pointers wait in high ones."""

from collections.abc import Sequence

from fpgen.backends.asm.control.cursor import Cursor, RowRegisters
from fpgen.backends.asm.control.passes import Passes
from fpgen.contract.machines.convention import numbered

_PARKED = {"r1": "r8", "r2": "r9", "r3": "r10"}


class Thumb1Passes(Passes):
    ARGUMENTS, KEPT, COUNTERS, BUFFER = numbered("r", 0, 3), (*numbered("r", 4, 11), "lr"), ("r6",), "r7"
    ROW = RowRegisters(rows="r11", source="r1", factor="r2", quotient="lr", carry="r7", spare="r4")

    def start_count(self, counter: str, rounds: int, keeps_carry: bool) -> None:
        """Only an addition can leave the carry alone, so that count climbs to zero."""
        low = counter if counter == "r6" else "r4"
        self.code.constant(low, -rounds if keeps_carry else rounds)
        self.move_on(counter, low, 0)

    def count_down(self, counter: str, label: str, keeps_carry: bool) -> None:
        if keeps_carry:
            self.emit("movs r4, #1", f"add {counter}, r4", f"tst {counter}, {counter}")
        else:
            self.emit(
                *["subs r6, #1"] if counter == "r6" else [f"mov r4, {counter}", "subs r4, #1", f"mov {counter}, r4"]
            )
        self.emit(f"bne {label}")

    def chain(self, result: Cursor, x: Cursor, y: Cursor, subtract: bool) -> None:
        self.emit("cmp r4, r4" if subtract else "adds r4, #0")
        with self.loop(self.words, keeps_carry=True):
            self.emit(f"ldm {x.register}!, {{r4}}", f"ldm {y.register}!, {{r5}}")
            self.emit(f"{'sbcs' if subtract else 'adcs'} r4, r5", f"stm {result.register}!, {{r4}}")

    def mask_of_borrow(self, after_subtraction: bool) -> None:
        self.emit("sbcs r1, r1")

    def subtract_masked(self, result: Cursor, table: Cursor, after_subtraction: bool) -> None:
        self.emit("cmp r4, r4")
        with self.loop(self.words, keeps_carry=True):
            self.emit(f"ldm {table.register}!, {{r5}}", f"ldr r4, [{result.register}]", "ands r5, r1", "sbcs r4, r5")
            self.emit(f"stm {result.register}!, {{r4}}")

    def clear(self, result: Cursor) -> None:
        self.emit("movs r4, #0")
        with self.loop(self.words):
            self.emit(f"stm {result.register}!, {{r4}}")

    def choose(self, flag: str, if_set: Cursor, if_clear: Cursor, written: Sequence[Cursor]) -> None:
        self.emit(f"rsbs {flag}, {flag}, #0", f"sbcs {flag}, {flag}")
        with self.loop(self.words):
            for word, cursor in (("r4", if_set), ("r5", if_clear)):
                self.emit(
                    f"ldr {word}, [{cursor.register}]" if cursor in written else f"ldm {cursor.register}!, {{{word}}}"
                )
            self.emit("mov r7, r4", "eors r7, r5", f"ands r7, {flag}")
            for word, cursor in zip(("r5", "r4"), written):
                self.emit(f"eors {word}, r7", f"stm {cursor.register}!, {{{word}}}")

    def product(self, reduces: bool) -> None:
        self.emit(*(f"mov {high}, {low}" for low, high in list(_PARKED.items())[: 2 + reduces]))
        super().product(reduces)

    def pointer_of(self, argument: str) -> str:
        return _PARKED[argument]

    def next_factor(self) -> None:
        self.emit("mov r1, r8", "ldm r1!, {r2}", "mov r8, r1")

    def multiply_low(self, target: str, other: str) -> None:
        self.emit(f"muls {target}, {other}, {target}")

    def add_multiple(self, total: Cursor, source: Cursor, carries_in: bool = False) -> None:
        """r2 and r3 have the factor's halves. A word of the sum gathers in r4, and what it carries in r7."""
        shifted = ("lsrs r6, r5, #16", "lsls r5, r5, #16")
        added = ("adds r4, r4, r5", "adcs r7, r6")
        self.emit("lsrs r3, r2, #16", "uxth r2, r2")
        if not carries_in:
            self.emit("movs r7, #0")
        with self.loop(self.words, counter="r12"):
            self.emit("ldr r4, [r0]", "adds r4, r4, r7", "movs r7, #0", "adcs r7, r7")
            self.emit("ldrh r5, [r1]", "muls r5, r3, r5", *shifted, *added)
            self.emit("ldrh r5, [r1, #2]", "muls r5, r2, r5", *shifted, *added)
            self.emit("ldm r1!, {r5}", "lsrs r6, r5, #16", "uxth r5, r5", "muls r5, r2, r5", "muls r6, r3, r6", *added)
            self.emit("stm r0!, {r4}")
