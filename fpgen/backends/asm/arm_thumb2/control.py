"""The control IR on Cortex-M4, in forms that GNU as and LLVM encode alike."""

from fpgen.backends.asm.arm_thumb2.encoding import ONES, is_immediate
from fpgen.backends.asm.arm_thumb2.listing import load_constant
from fpgen.backends.asm.control.writer import DivstepRegisters, Width, Writer
from fpgen.compiler.ir.control import Operator
from fpgen.contract.machines.convention import numbered

_MNEMONICS = {"+": "add", "-": "sub", "&": "and", "|": "orr", "^": "eor", "<<": "lsl", ">>": "lsr"}
_LOW = set(numbered("r", 0, 7))
_REFILL = 2
_LARGEST_OFFSET = 4095
_PAIR_REACH = 1020  # of LDRD


class ThumbWriter(Writer):
    WORK = ARGUMENTS = numbered("r", 0, 3)
    SPARES, RESULT, SAVED = ("r12", "lr"), "r0", numbered("r", 4, 11)
    ACCUMULATORS, TAKEN_BRANCH = 4, _REFILL
    DIVSTEPS = DivstepRegisters(("r1", "r2", "r3"), "r6", ("r4", "r5", "r6"))

    _follows_load = False

    def arriving(self, count: int) -> list[str]:
        return [*self.ARGUMENTS, *self.SAVED][:count]

    def move(self, target: str, source: str) -> None:
        self.emit(f"mov {target}, {source}")

    def constant(self, target: str, value: int) -> None:
        is_narrow = target in _LOW and 0 <= value < 256
        self.emit(*([f"movs {target}, #{value}"] if is_narrow else load_constant(target, value & ONES).split("\n")))

    def reaches(self, offset: int, width: Width) -> bool:
        return 0 <= offset <= _LARGEST_OFFSET

    def transfer(self, is_load: bool, register: str, base: str, offset: int, width: Width) -> None:
        self.emit(f"{'ldr' if is_load else 'str'}{'b' if width == 'byte' else ''} {register}, [{base}, #{offset}]")

    def takes(self, operator: Operator, value: int) -> bool:
        return 0 <= value <= _LARGEST_OFFSET if operator in ("+", "-") else value >= 0 and is_immediate(value)

    def operate(self, operator: Operator, target: str, left: str, right: str | int) -> None:
        name, is_sum, is_shift = _MNEMONICS[operator], operator in ("+", "-"), operator in ("<<", ">>")
        is_low = _LOW.issuperset(one for one in (target, left, right) if isinstance(one, str))
        if isinstance(right, str):
            if is_low and is_sum:
                self.emit(f"{name}s {target}, {left}, {right}")
            elif is_low and target == left and not is_shift:
                self.emit(f"{name}s {target}, {right}")
            else:
                self.emit(f"{name}.w {target}, {left}, {right}")
        elif is_sum:
            is_narrow = is_low and target == left and right < 256
            self.emit(f"{name}s {target}, #{right}" if is_narrow else f"{name}w {target}, {left}, #{right}")
        else:
            self.emit(f"{name}{('s' if is_low else '.w') * is_shift} {target}, {left}, #{right}")

    def nonzero(self, target: str, source: str, is_unsigned: bool) -> None:
        self.emit(f"rsbs {target}, {source}, #0", f"sbcs {target}, {target}", f"rsbs {target}, {target}, #0")

    def point(self, target: str, base: str, offset: int) -> None:
        name, (pages, rest) = "add" if offset >= 0 else "sub", divmod(abs(offset), _LARGEST_OFFSET + 1)
        if base == "sp" and target in _LOW and offset % 4 == 0 and 0 <= offset < 1024:
            self.emit(f"add {target}, sp, #{offset}")
            return
        for digit, shift in ((pages >> 8, 20), (pages % 256, 12)):
            if digit:
                self.emit(f"{name}.w {target}, {base}, #{digit << shift}")
                base = target
        if rest:
            self.operate("+" if offset > 0 else "-", target, base, rest)
        elif target != base:
            self.move(target, base)

    def point_at_table(self, target: str, symbol: str) -> None:
        """Only code beside a table can find it without an absolute address, which code that may not be read has."""
        if self.chip.execute_only:
            self.emit(f"movw {target}, #:lower16:.L{symbol}", f"movt {target}, #:upper16:.L{symbol}")
        else:
            self.makes_calls = True
            self.cycles += self._times * (2 + _REFILL)
            self.emit(f"bl {symbol}.local", f"mov {target}, r12")

    def branch(self, register: str, value: int, if_equal: bool, label: str, lines: int) -> None:
        if 0 <= value < 256:
            last = [line for line in self.lines[-2:] if not line.startswith("    str ")][-1:]
            is_known = not value and last == [f"    subs {register}, #1"]
            if not is_known:
                self.emit(f"cmp {register}, #{value}")
        elif -256 < value < 0:
            self.emit(f"cmn {register}, #{-value}")
        else:
            self.constant("r1", value)
            self.emit(f"cmp {register}, r1")
        self.emit(f"b{'eq' if if_equal else 'ne'}{'.w' if lines > 50 else '.n'} {label}")

    def call(self, symbol: str) -> None:
        self.emit(f"bl {symbol}.local")

    def cost(self, instruction: str) -> float:
        if instruction.startswith(("ldrd", "strd")):
            self._follows_load = False
            return 3
        mnemonic = instruction.split()[0].removesuffix("b") if instruction[:3] in ("ldr", "str") else instruction[:3]
        hidden, self._follows_load = self._follows_load, mnemonic == "ldr"
        if "{" in instruction:
            return 2 + instruction.partition("{")[2].count(",")
        return {"ldr": 2 - hidden, "str": 1 - hidden, "bl ": 1 + _REFILL}.get(mnemonic, 1)

    def scan(self, entries: int, words: int) -> bool:
        """Each pass gathers up to eight words: it subtracts each entry times a mask, which is -1 for the one wanted."""
        self.arrivals, self.saved, self.frame = ["r0", "r1", "r2"], ["lr", *self.SAVED], 12
        passes, rest = divmod(words, len(self.SAVED))
        self.emit("strd r0, r2, [sp]")
        if passes > 1:
            self.constant("r0", passes)
            with self.loop(passes) as label:
                self.emit("str r0, [sp, #8]")
                self._gather(entries, words, self.SAVED)
                self.emit("ldr r0, [sp, #8]", "subs r0, #1", f"bne.w {label}b")
        for width in filter(None, [len(self.SAVED) * (passes == 1), rest]):
            self._gather(entries, words, self.SAVED[:width])
        return True

    def _gather(self, entries: int, words: int, totals: tuple[str, ...]) -> None:
        for register in totals:
            self.constant(register, 0)
        self.emit("ldr r12, [sp, #4]")
        reachable = max(1, _PAIR_REACH // (4 * words))
        at_a_time = min(1 if self.saves_space else 4 if entries > 8 else 2, 1 << (reachable.bit_length() - 1))
        self.constant("r0", entries // at_a_time)
        with self.loop(entries // at_a_time) as label:
            for entry in range(at_a_time):
                self.emit("subs.w r12, r12, #1", "sbc.w lr, lr, lr")
                for start in range(0, len(totals), 2):
                    pairs, place = list(zip(totals[start:], ("r2", "r3"))), f"[r1, #{4 * (entry * words + start)}]"
                    self.emit(f"ldrd r2, r3, {place}" if len(pairs) == 2 else f"ldr r2, {place}")
                    self.emit(*(f"mls {total}, {word}, lr, {total}" for total, word in pairs))
            self.point("r1", "r1", 4 * words * at_a_time)
            self.emit("subs r0, #1", f"bne.n {label}b")
        self.point("r1", "r1", 4 * (len(totals) - words * entries))
        self.emit("ldr r0, [sp]", f"stm r0!, {{{', '.join(totals)}}}", "str r0, [sp]")

    def batch(self, steps: int) -> bool:
        """r1 to r7 have the state. r9 is 1 for a swap, and r8 if g is odd and there is none."""
        self.arrivals, self.saved, state = (
            ["r0"],
            list(numbered("r", 4, 9)),
            f"r0, {{{', '.join(numbered('r', 1, 7))}}}",
        )
        self.emit(f"ldm.w {state}", f"mov r12, #{steps}")
        with self.loop(steps) as label:
            self.emit("and r8, r3, #1", "and r9, r8, r1, lsr #31", "eor r8, r8, r9")
            for x, y in (("r2", "r3"), ("r4", "r6"), ("r5", "r7")):
                self.emit(f"mla {y}, r8, {x}, {y}", f"mls {y}, r9, {x}, {y}", f"mla {x}, r9, {y}, {x}")
            self.emit("lsrs r3, r3, #1", "lsls r4, r4, #1", "lsls r5, r5, #1")
            self.emit("rsb r9, r9, #0", "eor r1, r1, r9", "subs r1, #1", "subs r12, #1", f"bne.n {label}b")
        self.emit(f"stm.w {state}")
        return True

    def divstep(self, index: int) -> list[str]:
        """r4 is set if g is even, and then its sign says whether f and g swap. If so, h plus the new g is g/2."""
        return [
            *("asrs r3, r3, #1", "sbcs r4, r4", "eor.w r5, r2, r1, asr #31", "bics r5, r4", "adcs r3, r5"),
            *("bic.w r4, r1, r4", "and.w r5, r3, r4, asr #31", "adds r2, r2, r5", "eor.w r1, r1, r4, asr #31"),
            "subs r1, #1",
        ]
