"""Instruction selection for RISC-V: everything but products. There are no flags, so a carry is a word."""

from collections.abc import Sequence
from functools import cache

from fpgen.backends.asm.lower.rows import RowLowering
from fpgen.backends.asm.mir.instructions import Insn, Kind, Opcode, Value
from fpgen.compiler.ir import Choices, Program
from fpgen.contract.machines.riscv import PARTIAL_SUM

IMMEDIATES = range(-2048, 2048)
_WITH_IMMEDIATE = {"add": "addi", "sltu": "sltiu", "and": "andi", "or": "ori", "xor": "xori"}
_KINDS = {
    **dict.fromkeys(("mul", "mulhu"), Kind.MULTIPLY),
    **dict.fromkeys(("add", "addi", "sub", "sltu", "sltiu"), Kind.CARRY),
}


@cache
def _opcode(text: str) -> Opcode:
    return Opcode(text, _KINDS.get(text.split()[0], Kind.LOGIC))


def signed(word: int, bits: int) -> int:
    return word - ((word >> (bits - 1)) << bits)


class RiscvWords(RowLowering):
    argument_registers = tuple(f"a{number}" for number in range(8))
    doubled_limbs = ("above", "below")

    def __init__(self, program: Program, choices: Choices) -> None:
        super().__init__(program, choices)
        self._carry = self.zero  # of the chain in progress, or its borrow: 0 or 1

    def run(self) -> list[Insn]:
        """Without the carries that nothing reads."""
        kept: list[Insn] = []
        read: set[Value] = set()
        for insn in reversed(super().run()):
            if not insn.op.text or insn.values[0].name or insn.values[0] in read:
                kept.append(insn)
                read.update(insn.inputs)
        return kept[::-1]

    def compute(self, mnemonic: str, x: Value, y: Value, largest: int | None = None, floats: bool = False) -> Value:
        """One instruction, with the zero register or an immediate where one serves."""
        if x.constant and mnemonic in ("add", "and", "or", "xor"):
            x, y = y, x
        inputs = [x] if x.max else []
        first = "{1}" if x.max else "zero"
        immediate = signed(y.constant or 0, self.bits) * (-1 if mnemonic == "sub" else 1)
        short = _WITH_IMMEDIATE.get("add" if mnemonic == "sub" else mnemonic)
        if short and immediate and immediate in IMMEDIATES:
            mnemonic, second = short, str(immediate)
        elif y.max:
            inputs.append(y)
            second = f"{{{len(inputs)}}}"
        else:
            second = "zero"
        return self.emit(_opcode(f"{mnemonic} {{0}}, {first}, {second}"), *inputs, floats=floats, largest=largest)

    @staticmethod
    def partial(word: Value) -> Value:
        word.register = PARTIAL_SUM
        return word

    def merge_small(self, words: Sequence[Value]) -> list[Value]:
        """Fewer words with the same sum. An addition that cannot carry takes one instruction in place of three."""
        words = sorted((word for word in words if word.max), key=lambda word: word.max)
        while len(words) > 1 and (largest := words[0].max + words[1].max) <= self.ones:
            x, y, *rest = words
            is_constant = x.constant is not None and y.constant is not None
            total = self.constant(largest) if is_constant else self.compute("add", x, y, largest)
            words = sorted([total, *rest], key=lambda word: word.max)
        return words

    def add_up(self, low: Value, high: Value, words: Sequence[Value], carries: bool) -> tuple[Value, Value]:
        """high:low plus each of the words. The caller sees to it that two words hold the sum."""
        for count, word in enumerate(words, 1):
            low = self.compute("add", low, word)
            if count < len(words):
                self.partial(low)
            if carries:
                carry = self.compute("sltu", low, word, 1)
                high = self.compute("add", high, carry) if high.max else carry
        return low, high

    def add_words(self, words: Sequence[Value], carries: bool) -> tuple[Value, Value]:
        """The low word of their sum, and what it carries if that is wanted."""
        words = self.merge_small(words) if carries else [word for word in words if word.max]
        first, *others = words or [self.zero]
        low, high = self.add_up(first, self.zero, others, carries)
        if others:
            largest = sum(word.max for word in words)
            return low.narrow(largest), high.narrow((largest >> self.bits) * carries)
        return low, high

    def add_word(self, x: Value, y: Value, carry_in: bool, carry_out: bool) -> Value:
        total, self._carry = self.add_words([x, y, self._carry if carry_in else self.zero], carry_out)
        return total

    def subtract_word(self, x: Value, y: Value, borrow_in: bool) -> Value:
        borrow = self._carry if borrow_in else self.zero
        if not x.max and not y.max:
            return self.compute("sub", x, borrow)
        first, *rest = self.merge_small([y, borrow])[::-1]
        difference, self._carry = self.compute("sub", x, first), self.compute("sltu", x, first, 1)
        if rest:
            (second,), partial = rest, self.partial(difference)
            difference = self.compute("sub", partial, second)
            self._carry = self.compute("add", self._carry, self.compute("sltu", partial, second, 1), 1)
        return difference

    def set_carry(self, mask: Value) -> None:
        self._carry = self.constant(1) if mask.constant else self.compute("and", mask, self.constant(1), 1)

    def double(self, words: Sequence[Value]) -> list[Value]:
        return self.bit_field(words, -1, None, len(words))

    def bitwise(self, operator: str, x: Value, y: Value) -> Value:
        return self.compute(operator, x, y, floats=True)

    def shift(self, x: Value, amount: int, signed: bool = False) -> Value:
        mnemonic = "slli" if amount < 0 else "srai" if signed else "srli"
        return self.emit(_opcode(f"{mnemonic} {{0}}, {{1}}, {abs(amount)}"), x, floats=True)

    def scalar(self, argument: list[Value]) -> list[Value]:
        return argument if self.bits == 32 else [self.shift(self.shift(argument[0], -32), 32)]

    def nonzero_mask(self, argument: Value) -> Value:
        return self.compute("sub", self.zero, self.compute("sltu", self.zero, self.scalar([argument])[0], 1))

    def select(self, mask: Value, if_set: Value, if_clear: Value) -> Value:
        if not if_clear.max:
            return self.bitwise("and", mask, if_set)
        change = self.bitwise("xor", if_set, if_clear) if if_set.max else if_clear
        return self.bitwise("xor", self.bitwise("and", change, mask), if_clear)
