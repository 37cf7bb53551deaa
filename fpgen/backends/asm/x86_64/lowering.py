"""Instruction selection for every x86-64 processor. Products go column by column, through rax and rdx."""

from collections.abc import Sequence
from functools import cache

from fpgen.backends.asm.lower.partial_products import Limb, copied
from fpgen.backends.asm.lower.sums import SumLowering
from fpgen.backends.asm.lower.words import Computation
from fpgen.backends.asm.mir.instructions import CARRY, COPY, FLAGS, OVERFLOW, Kind, Opcode, Value
from fpgen.compiler.ir import Choices, Number, Program, ops

_MUL = Opcode("mulq {3}", Kind.MULTIPLY, results=2, in_memory=1, writes=FLAGS, timing="wide")
_IMUL = Opcode("imul {2}, {0}", Kind.MULTIPLY, tied=(0,), in_memory=1, commutes=True, writes=FLAGS, timing="slow")
_BORROW_MASK = Opcode("sbb {0}, {0}", Kind.CARRY, optional=True, reads=CARRY, writes=FLAGS, timing="flags")
_SIGN_TO_CARRY = Opcode("bt $63, {0}", Kind.CARRY, results=0, writes=FLAGS, timing="flags")
_IF_CARRY = Opcode("cmovc {2}, {0}", Kind.LOGIC, tied=(0,), in_memory=1, reads=CARRY, timing="flags")
# Whatever changes the sign flag changes the overflow flag too, so that stands for it.
IF_NEGATIVE = Opcode("cmovs {2}, {0}", Kind.LOGIC, tied=(0,), in_memory=1, reads=OVERFLOW, timing="flags")
_LOW_HALF = Opcode("mov {e1}, {e0}", Kind.MOVE, timing="alu")
_LOW_ONES = (1 << 32) - 1


@cache
def binary(mnemonic: str) -> Opcode:
    uses_carry = mnemonic in ("adc", "sbb")
    return Opcode(
        f"{mnemonic} {{2}}, {{0}}",
        Kind.LOGIC if mnemonic in ("and", "xor", "or") else Kind.CARRY,
        tied=(0,),
        in_memory=1,
        commutes=mnemonic not in ("sub", "sbb"),
        reads=CARRY * uses_carry,
        writes=FLAGS,
        timing="flags" if uses_carry else "alu",
    )


@cache
def _unary(text: str, timing: str = "flags") -> Opcode:
    return Opcode(text, Kind.LOGIC, tied=(0,), writes=FLAGS, timing=timing)


class X86Lowering(SumLowering):
    selects_by_carry = True
    # Where the prologue puts them, under either convention. The multiplier needs rax and rdx.
    argument_registers: tuple[str, ...] = ("rdi", "rsi", "rcx", "r10", "r8", "r9", "r11", "rbx")

    def __init__(self, program: Program, choices: Choices) -> None:
        super().__init__(program, choices)
        self._carries_in_flags = {op.total.words[-1] for op in program.ops if isinstance(op, ops.TopBits)}

    def lower_operation(self, op: Computation) -> list[Value]:
        match op:
            case ops.TopBits():
                return [self._top_bits(op)]
            case ops.Chain(subtract=True, carry=Number() as borrow):
                return self._less_borrow(self.words(op.x), self.words(borrow)[0])
            case ops.Chain(subtract=True, exact=True) if op.x.is_constant and op.x.max == op.y.max == 1:
                return [self.bitwise("xor", self.words(op.y)[0], self.constant(1))]  # needs no register for the 1
            case ops.Chain(subtract=False) if self._carries_in_flags.intersection(op.out.words[-1:]):
                return self._add_into_flags(*(self.padded(self.words(one), len(op.out) - 1) for one in (op.x, op.y)))
        return super().lower_operation(op)

    def add_word(self, x: Value, y: Value, carry_in: bool, carry_out: bool) -> Value:
        return self.emit(binary("adc" if carry_in else "add"), x, y)

    def subtract_word(self, x: Value, y: Value, borrow_in: bool) -> Value:
        if borrow_in and not x.max and not y.max:
            return self.emit(_BORROW_MASK)
        return self.emit(binary("sbb" if borrow_in else "sub"), x, y)

    def set_carry(self, mask: Value) -> None:
        if mask.constant is not None:
            self.emit_all(Opcode("stc", Kind.CARRY, results=0, writes=FLAGS, timing="alu"))
        else:
            self.emit_all(_SIGN_TO_CARRY, mask)

    def bitwise(self, operator: str, x: Value, y: Value) -> Value:
        return self.emit(binary(operator), x, y)

    def masked(self, operator: str, x: Value, mask: Value) -> Value:
        if operator == "and" and x.constant == _LOW_ONES and mask.max:
            return self.emit(_LOW_HALF, mask, floats=True)
        return super().masked(operator, x, mask)

    def shift(self, x: Value, amount: int, signed: bool = False) -> Value:
        return self.emit(_unary(f"{'shl' if amount < 0 else 'sar' if signed else 'shr'} ${abs(amount)}, {{0}}"), x)

    def funnel(self, high: Value, low: Value, amount: int) -> Value:
        if amount == 63:
            self.emit_all(_SIGN_TO_CARRY, low)
            return self.add_word(high, high, carry_in=True, carry_out=False)
        return self.emit(_unary(f"shrd ${amount}, {{2}}, {{0}}", "funnel"), low, high)

    def scalar(self, argument: list[Value]) -> list[Value]:
        return [self.emit(_LOW_HALF, argument[0])]

    def nonzero_mask(self, argument: Value) -> Value:
        return self.subtract([], self.scalar([argument]), 2)[1]

    def select(self, mask: Value, if_set: Value, if_clear: Value) -> Value:
        self._carry_from(mask)
        return self.emit(_IF_CARRY, if_clear, if_set)

    def _less_borrow(self, xs: Sequence[Value], mask: Value) -> list[Value]:
        self._carry_from(mask)
        return [self.emit(binary("sbb"), x, self.zero) for x in xs]

    def _carry_from(self, mask: Value) -> None:
        if self.flags[CARRY].mask is not mask:
            self.set_carry(mask)
            self.flags[CARRY].mask = mask

    def _add_into_flags(self, xs: Sequence[Value], ys: Sequence[Value]) -> list[Value]:
        """The chain before `_top_bits`, without ADCX, which sets no sign. No instruction writes its last word."""
        pairs = ((x, y) if x.constant is None else (y, x) for x, y in zip(xs, ys))
        return [*(self.emit(binary("adc" if index else "add"), *pair) for index, pair in enumerate(pairs)), Value(1)]

    def _top_bits(self, op: ops.TopBits) -> Value:
        if_carry = op.constant + op.factor * (2 if op.has_sign else 1)
        word = self.emit(_IF_CARRY, self.constant(op.constant), self.constant(if_carry))
        if not op.has_sign:
            return word
        return self.emit(binary("add"), word, self.emit(IF_NEGATIVE, self.zero, self.constant(op.factor)))

    def multiply_low(self, x: Limb, y: Limb) -> Limb:
        if y[0].constant == self.ones:
            return (self.emit(_unary("neg {0}", "alu"), x[0]),)
        return (self.emit(_IMUL, x[0], y[0]),)

    def into(self, register: str, value: Value) -> Value:
        copy = self.emit(COPY, value, largest=value.max)
        copy.register = register
        return copy

    def _multiply_in_place(self, x: Value, y: Value) -> list[Value]:
        x, y = (y, x) if y.constant is not None else (x, y)
        low, high = self.emit_all(_MUL, self.into("rax", x), y, largest=x.max * y.max)
        low.register, high.register = "rax", "rdx"
        return [low, high]

    def _kept(self, words: list[Value]) -> list[Value]:
        """The words, out of the registers that the next product overwrites."""
        return [
            (copied(self, word) if word.max else self.zero) if word.register in ("rax", "rdx") else word
            for word in words
        ]

    def multiply(self, x: Limb, y: Limb) -> list[Value]:
        return self._kept(self._multiply_in_place(x[0], y[0]))

    def accumulate(self, total: list[Value], products: list[tuple[Limb, Limb]], lengths: list[int]) -> list[Value]:
        for (x, y), length in zip(products, lengths):
            total = self._kept(self.add(total, self._multiply_in_place(x[0], y[0]), length))
        return total
