"""The control IR on ARMv6-M."""

from fpgen.backends.asm.arm_thumb1 import text
from fpgen.backends.asm.control.writer import DivstepRegisters, Width, Writer
from fpgen.compiler.ir.control import Driver, Operator
from fpgen.contract.machines.convention import numbered

_MNEMONICS = {"+": "adds", "-": "subs", "&": "ands", "|": "orrs", "^": "eors", "<<": "lsls", ">>": "lsrs"}
# In lines of at most four bytes. A conditional branch reaches 256 bytes, and a plain one 2,048.
_NEAR, _FAR = 58, 500


class Thumb1Writer(Writer):
    WORK = ARGUMENTS = numbered("r", 0, 3)
    SPARES, RESULT, SAVED = ("r4", "r5"), "r0", ("r6", "r7")
    ACCUMULATORS, TAKEN_BRANCH = 1, 1
    DIVSTEPS = DivstepRegisters(("r1", "r2", "r3"), "r7", (*numbered("r", 4, 7), "lr"))

    def write(self, driver: Driver) -> None:
        super().write(driver)
        self.saved += [
            name for name in self.SPARES if name in self.arrivals or any(name in line for line in self.lines)
        ]
        self.saved.append("lr")

    def arriving(self, count: int) -> list[str]:
        return [*self.ARGUMENTS, *self.SAVED, *self.SPARES][:count]

    def move(self, target: str, source: str) -> None:
        self.emit(f"mov {target}, {source}")

    def constant(self, target: str, value: int) -> None:
        if -(1 << 16) < value < -256:
            self.emit(*text.built_constant(target, -value), f"rsbs {target}, {target}, #0")
        else:
            self.emit(*text.built_constant(target, value & text.ONES))

    def reaches(self, offset: int, width: Width) -> bool:
        return text.reaches("r0", offset, width == "byte")

    def transfer(self, is_load: bool, register: str, base: str, offset: int, width: Width) -> None:
        self.emit(*text.transfer(is_load, register, base, offset, width == "byte"))

    def takes(self, operator: Operator, value: int) -> bool:
        return operator not in ("&", "|", "^") and 0 <= value < 256

    def operate(self, operator: Operator, target: str, left: str, right: str | int) -> None:
        name = _MNEMONICS[operator]
        if isinstance(right, int) and operator in ("+", "-"):
            self.point(target, left, right if operator == "+" else -right)
        elif isinstance(right, int):
            self.emit(f"{name} {target}, {left}, #{right}")
        elif operator in ("+", "-"):
            self.emit(f"{name} {target}, {left}, {right}")
        else:
            if target != left:
                self.emit(f"mov {target}, {left}")
            self.emit(f"{name} {target}, {right}")

    def nonzero(self, target: str, source: str, is_unsigned: bool) -> None:
        self.emit(f"rsbs {target}, {source}, #0", f"sbcs {target}, {target}", f"rsbs {target}, {target}, #0")

    def point(self, target: str, base: str, offset: int) -> None:
        self.emit(*text.pointed(target, base, offset))

    def point_at_table(self, target: str, symbol: str) -> None:
        """Only code beside a table can find it without an absolute address, which code that may not be read has."""
        if self.chip.execute_only:
            self.emit(f"movs {target}, #:upper8_15:.L{symbol}")
            for byte in ("upper0_7", "lower8_15", "lower0_7"):
                self.emit(f"lsls {target}, {target}, #8", f"adds {target}, #:{byte}:.L{symbol}")
        else:
            self.makes_calls = True
            self.cycles += self._times * 3
            self.emit(f"bl {symbol}.local", f"mov {target}, r12")

    def branch(self, register: str, value: int, if_equal: bool, label: str, lines: int) -> None:
        if not 0 <= value < 256:
            self.constant("r1", value)
            self.emit(f"cmp {register}, r1")
        elif value or self.lines[-1:] != [f"    subs {register}, #1"]:
            self.emit(f"cmp {register}, #{value}")
        if lines <= _NEAR:
            self.emit(f"b{'eq' if if_equal else 'ne'} {label}")
        else:
            self.emit(f"b{'ne' if if_equal else 'eq'} 1f", f"{'b' if lines <= _FAR else 'bl'} {label}", "1:")
            self.cycles -= self._times * self.TAKEN_BRANCH  # it is in the cost of the branch that always goes

    def call(self, symbol: str) -> None:
        self.emit(f"bl {symbol}.local")

    def cost(self, instruction: str) -> float:
        return text.cycles(instruction)

    def scan(self, entries: int, words: int) -> bool:
        """Each pass gathers up to four words. The mask is set for the entry at which the digit runs out."""
        totals = numbered("r", 4, 7)
        self.arrivals, self.saved, self.frame = ["r0", "r1", "r2"], [*totals, "lr"], 12
        self.emit("str r0, [sp, #0]", "str r2, [sp, #4]")
        passes, rest = divmod(words, len(totals))
        if passes > 1:
            self.constant("r0", passes)
            with self.loop(passes) as label:
                self.emit("str r0, [sp, #8]")
                self._gather(totals, entries, words)
                self.emit("ldr r0, [sp, #8]", "subs r0, #1")
                self.branch("r0", 0, False, f"{label}b", _FAR)
        for width in ([len(totals)] if passes == 1 else []) + ([rest] if rest else []):
            self._gather(totals[:width], entries, words)
        return True

    def _gather(self, totals: tuple[str, ...], entries: int, words: int) -> None:
        at_a_time = min(entries, 2 if words > 64 else 4)
        self.emit(*(f"movs {total}, #0" for total in totals), "ldr r0, [sp, #4]", "mov lr, r0")
        self.constant("r0", entries // at_a_time)
        with self.loop(entries // at_a_time) as label:
            start = len(self.lines)
            self.emit("mov r12, r0")
            for _ in range(at_a_time):
                self.emit("mov r0, lr", "subs r0, #1", "mov lr, r0", "sbcs r0, r0")
                for first in range(0, len(totals), 2):
                    pairs = list(zip(totals[first:], ("r2", "r3")))
                    self.emit(f"ldm r1!, {{{', '.join(word for _, word in pairs)}}}")
                    self.emit(
                        *(line for total, word in pairs for line in (f"ands {word}, r0", f"orrs {total}, {word}"))
                    )
                self._move_table(4 * (words - len(totals)))
            self.emit("mov r0, r12", "subs r0, #1")
            self.branch("r0", 0, False, f"{label}b", (len(self.lines) - start) // 2)
        self._move_table(4 * (len(totals) - words * entries))
        self.emit("ldr r0, [sp, #0]", f"stm r0!, {{{', '.join(totals)}}}", "str r0, [sp, #0]")

    def _move_table(self, distance: int) -> None:
        if abs(distance) < 256:
            self.point("r1", "r1", distance)
        else:
            self.constant("r2", distance)
            self.emit("adds r1, r1, r2")

    def divstep(self, index: int) -> list[str]:
        """r4 is set if g is even. r6 is set if delta > 0, and then for a swap, when h plus the new g is g/2."""
        return [
            *("asrs r6, r1, #31", "asrs r3, r3, #1", "sbcs r4, r4", "mov r5, r6", "eors r5, r2", "bics r5, r4"),
            *("adcs r3, r5", "bics r6, r4", "eors r1, r6", "ands r6, r3", "adds r2, r2, r6", "subs r1, #1"),
        ]
