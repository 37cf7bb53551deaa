"""The control IR on AArch64."""

from fpgen.backends.asm.control.writer import DivstepRegisters, Width, Writer
from fpgen.compiler.ir.control import Operator
from fpgen.contract.machines.convention import numbered

_MNEMONICS = {"+": "add", "-": "sub", "&": "and", "|": "orr", "^": "eor", "<<": "lsl", ">>": "lsr"}
_INSTRUCTIONS_PER_CYCLE = 3
_IMMEDIATES = 1 << 12
_GATHERING = range(16, 32)  # vector registers that no convention has a callee save


class A64Writer(Writer):
    WORK, ARGUMENTS, SPARES, RESULT = numbered("x", 9, 12), numbered("x", 0, 3), ("x9", "x10"), "x0"
    SAVED, SCRATCH = numbered("x", 19, 28), (*numbered("x", 1, 8), *numbered("x", 13, 15))
    ACCUMULATORS = 4
    DIVSTEPS = DivstepRegisters(("x1", "x2", "x3"), "x6")

    def arriving(self, count: int) -> list[str]:
        return list(numbered("x", 0, count - 1))

    def move(self, target: str, source: str) -> None:
        self.emit(f"mov {target}, {source}")

    def constant(self, target: str, value: int) -> None:
        if -(1 << 16) <= value < (1 << 16):
            self.emit(f"mov {target}, #{value}")
            return
        halves = {shift: (value >> shift) % (1 << 16) for shift in (16, 32, 48)}
        self.emit(f"mov {target}, #{value % (1 << 16)}")
        self.emit(*(f"movk {target}, #{half}, lsl #{shift}" for shift, half in halves.items() if half))

    def reaches(self, offset: int, width: Width) -> bool:
        return 0 <= offset < _IMMEDIATES * (1 if width == "byte" else 8)

    def transfer(self, is_load: bool, register: str, base: str, offset: int, width: Width) -> None:
        operand = f"b w{register[1:]}" if width == "byte" else f" {register}"
        self.emit(f"{'ldr' if is_load else 'str'}{operand}, [{base}, #{offset}]")

    def takes(self, operator: Operator, value: int) -> bool:
        return value > 0 and (value + 1).bit_count() == 1 if operator in ("&", "|", "^") else 0 <= value < _IMMEDIATES

    def operate(self, operator: Operator, target: str, left: str, right: str | int) -> None:
        self.emit(f"{_MNEMONICS[operator]} {target}, {left}, {'#' if isinstance(right, int) else ''}{right}")

    def nonzero(self, target: str, source: str, is_unsigned: bool) -> None:
        self.emit(f"cmp {f'w{source[1:]}' if is_unsigned else source}, #0", f"cset {target}, ne")

    def point(self, target: str, base: str, offset: int) -> None:
        name, (pages, rest) = "add" if offset >= 0 else "sub", divmod(abs(offset), _IMMEDIATES)
        if pages:
            self.emit(f"{name} {target}, {base}, #{pages}, lsl #12")
        if rest or not pages:
            self.emit(f"{name} {target}, {target if pages else base}, #{rest}")

    def point_at_table(self, target: str, symbol: str) -> None:
        """Through another register, so that no linker rewrites the pair."""
        self.emit(f"adrp x16, PAGE_OF(LOCAL({symbol}))", f"add {target}, x16, IN_PAGE(LOCAL({symbol}))")

    def branch(self, register: str, value: int, if_equal: bool, label: str, lines: int) -> None:
        if value:
            self.constant("x10", value)
            self.emit(f"cmp {register}, x10", f"b.{'eq' if if_equal else 'ne'} {label}")
        else:
            self.emit(f"{'cbz' if if_equal else 'cbnz'} {register}, {label}")

    def call(self, symbol: str) -> None:
        self.emit(f"bl CALLEE({symbol})")

    def cost(self, instruction: str) -> float:
        return 1 / _INSTRUCTIONS_PER_CYCLE

    def scan(self, entries: int, words: int) -> bool:
        """Each pass gathers up to 32 words by NEON. A last odd word is gathered in x7."""
        self.arrivals = self.arriving(3)
        for done in range(0, words, 2 * len(_GATHERING)):
            count = min(words - done, 2 * len(_GATHERING))
            totals = dict(zip(range(0, 8 * count - 8, 16), _GATHERING))
            odd = [8 * count - 8] * (count % 2)
            self.emit(
                *(f"eor v{one}.16b, v{one}.16b, v{one}.16b" for one in totals.values()), *["mov x7, #0"] * len(odd)
            )
            self.point("x3", "x1", 8 * done)
            self.emit("mov x4, x2", f"mov x5, #{entries}")
            with self.loop(entries) as label:
                self.emit("subs x4, x4, #1", "sbc x6, xzr, xzr")
                if totals:
                    self.emit("dup v0.2d, x6")
                for offset, total in totals.items():
                    self.emit(f"ldr q1, [x3, #{offset}]", f"bit v{total}.16b, v1.16b, v0.16b")
                for offset in odd:
                    self.emit(f"ldr x8, [x3, #{offset}]", "and x8, x8, x6", "orr x7, x7, x8")
                self.point("x3", "x3", 8 * words)
                self.emit("sub x5, x5, #1", f"cbnz x5, {label}b")
            self.emit(*(f"str q{total}, [x0, #{8 * done + offset}]" for offset, total in totals.items()))
            self.emit(*(f"str x7, [x0, #{8 * done + offset}]" for offset in odd))
        return True

    def divstep(self, index: int) -> list[str]:
        """x4 is g/2, and x5 what that gains. The second test is of whether f and g swap."""
        return [
            *("tst x3, #1", "asr x4, x3, #1", "eor x5, x2, x1, asr #63", "csinc x5, xzr, x5, eq"),
            *("tst x1, x3, ror #1", "add x3, x4, x5", "csel x2, x4, x2, mi", "cinv x1, x1, mi", "sub x1, x1, #1"),
        ]
