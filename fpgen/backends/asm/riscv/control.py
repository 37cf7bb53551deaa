"""The control IR on RISC-V."""

from fpgen.backends.asm.control.writer import DivstepRegisters, Width, Writer
from fpgen.backends.asm.riscv.words import IMMEDIATES, signed
from fpgen.compiler.ir.control import Operator
from fpgen.contract.machines.convention import numbered

_MNEMONICS = {"+": "add", "-": "sub", "&": "and", "|": "or", "^": "xor", "<<": "sll", ">>": "srl", "signed >>": "sra"}
_NEAR_LINES = 500  # a branch reaches 1,024 instructions, and a call is two


class RiscvWriter(Writer):
    WORK, ARGUMENTS, SPARES, RESULT = numbered("t", 0, 3), numbered("a", 0, 3), ("t0", "t1"), "a0"
    SAVED, SCRATCH = numbered("s", 1, 11), (*numbered("a", 1, 7), "t4")  # t5 is for long offsets
    ACCUMULATORS = 12
    DIVSTEPS = DivstepRegisters(("a1", "a2", "a3"), "a7")

    def arriving(self, count: int) -> list[str]:
        return list(numbered("a", 0, count - 1))

    def move(self, target: str, source: str) -> None:
        self.emit(f"mv {target}, {source}")

    def constant(self, target: str, value: int) -> None:
        low = signed(value % 4096, 12)
        if value == low:
            self.emit(f"addi {target}, zero, {value}")
            return
        high = (value - low) >> 12
        if self.bits == 32 or -(1 << 19) <= high < (1 << 19):
            self.emit(f"lui {target}, {high % (1 << 20):#x}")
        else:
            self.constant(target, high)
            self.emit(f"slli {target}, {target}, 12")
        if low:
            self.emit(f"addi {target}, {target}, {low}")

    def reaches(self, offset: int, width: Width) -> bool:
        return offset in IMMEDIATES

    def transfer(self, is_load: bool, register: str, base: str, offset: int, width: Width) -> None:
        size = ("bu" if is_load else "b") if width == "byte" else "w" if self.bits == 32 else "d"
        self.emit(f"{'l' if is_load else 's'}{size} {register}, {offset}({base})")

    def takes(self, operator: Operator, value: int) -> bool:
        return value in IMMEDIATES

    def operate(self, operator: Operator, target: str, left: str, right: str | int) -> None:
        if operator == "-" and isinstance(right, int):
            operator, right = "+", -right
        self.emit(f"{_MNEMONICS[operator]}{'i' if isinstance(right, int) else ''} {target}, {left}, {right}")

    def nonzero(self, target: str, source: str, is_unsigned: bool) -> None:
        if is_unsigned and self.bits == 64:
            self.operate("<<", target, source, 32)
            source = target
        self.emit(f"sltu {target}, zero, {source}")

    def point(self, target: str, base: str, offset: int) -> None:
        if offset not in IMMEDIATES:
            self.constant("t5", offset)
        self.operate("+", target, base, offset if offset in IMMEDIATES else "t5")

    def point_at_table(self, target: str, symbol: str) -> None:
        self.emit("99:", f"auipc {target}, %pcrel_hi(.L{symbol})", f"addi {target}, {target}, %pcrel_lo(99b)")

    def branch(self, register: str, value: int, if_equal: bool, label: str, lines: int) -> None:
        if value:
            self.constant("t1", value)
        operands = f"{register}, {'t1' if value else 'zero'}"
        if lines <= _NEAR_LINES:
            self.emit(f"{'beq' if if_equal else 'bne'} {operands}, {label}")
        else:
            self.emit(f"{'bne' if if_equal else 'beq'} {operands}, 98f", f"jal zero, {label}", "98:")

    def call(self, symbol: str) -> None:
        self.emit(f"call .L{symbol}")

    def cost(self, instruction: str) -> float:
        return 2 if instruction.startswith("call") else 1

    def divstep(self, index: int) -> list[str]:
        """a4 is set if g is odd. a5 is set if delta > 0, and then for a swap, when h plus the new g is g/2."""
        return [
            *(
                "andi a4, a3, 1",
                "sub a4, zero, a4",
                f"srai a5, a1, {self.bits - 1}",
                "srai a3, a3, 1",
                "sub a3, a3, a4",
            ),
            *("xor a6, a2, a5", "and a6, a6, a4", "add a3, a3, a6", "and a5, a5, a4", "xor a1, a1, a5"),
            *("and a5, a5, a3", "add a2, a2, a5", "addi a1, a1, -1"),
        ]
