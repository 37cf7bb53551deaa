"""Instruction selection for ARMv6-M. Shifts and additions change the carry; moves, logic and MULS keep it."""

from collections.abc import Sequence
from functools import cache

from fpgen.backends.asm.lower.words import Lowering
from fpgen.backends.asm.mir.instructions import CARRY, Kind, Opcode, Value
from fpgen.compiler.ir import Choices, Program
from fpgen.contract.machines.convention import numbered

HALF_BITS, HALF_ONES = 16, 0xFFFF
_HALF_REACH = 64  # bytes, of LDRH

_ADD = Opcode("adds {0}, {1}, {2}", Kind.CARRY, writes=CARRY)
_ADD_QUIETLY = Opcode("add {0}, {2}", Kind.CARRY, tied=(0,), commutes=True)
_ADD_CARRY = Opcode("adcs {0}, {2}", Kind.CARRY, tied=(0,), commutes=True, reads=CARRY, writes=CARRY)
_DOUBLE_CARRY = Opcode("adcs {0}, {0}", Kind.CARRY, tied=(0,), reads=CARRY, writes=CARRY)
_SUBTRACT = Opcode("subs {0}, {1}, {2}", Kind.CARRY, writes=CARRY)
_SUBTRACT_BORROW = Opcode("sbcs {0}, {2}", Kind.CARRY, tied=(0,), reads=CARRY, writes=CARRY)
_BORROW_MASK = Opcode("sbcs {0}, {0}", Kind.CARRY, reads=CARRY, writes=CARRY)
_NEGATE = Opcode("rsbs {0}, {1}, #0", Kind.CARRY, writes=CARRY)
_MULTIPLY = Opcode("muls {0}, {2}, {0}", Kind.MULTIPLY, tied=(0,), commutes=True)
_SQUARE = Opcode("muls {0}, {0}, {0}", Kind.MULTIPLY, tied=(0,))
_LOW_HALF = Opcode("uxth {0}, {1}", Kind.LOGIC)
# Of a word of an argument, which need not be loaded whole.
HALVES = (
    Opcode("uxth {0}, {1}", Kind.LOGIC, in_memory=0),
    Opcode("lsrs {0}, {1}, #16", Kind.LOGIC, in_memory=0, writes=CARRY),
)
_LOGIC = {
    operator: Opcode(f"{mnemonic} {{0}}, {{2}}", Kind.LOGIC, tied=(0,), commutes=True)
    for operator, mnemonic in (("and", "ands"), ("xor", "eors"), ("or", "orrs"))
}


@cache
def _with_immediate(mnemonic: str, value: int) -> Opcode:
    if mnemonic not in ("adds", "subs"):
        return Opcode(f"{mnemonic} {{0}}, {{1}}, #{value}", Kind.LOGIC, writes=CARRY)
    if value < 8:
        return Opcode(f"{mnemonic} {{0}}, {{1}}, #{value}", Kind.CARRY, writes=CARRY)
    return Opcode(f"{mnemonic} {{0}}, #{value}", Kind.CARRY, tied=(0,), writes=CARRY)


class Thumb1Words(Lowering):
    argument_registers = numbered("r", 0, 7)  # the prologue loads the last four

    def __init__(self, program: Program, choices: Choices) -> None:
        super().__init__(program, choices)
        self._differences: dict[tuple[Value, frozenset[Value]], Value] = {}

    def forget(self) -> None:
        self._differences.clear()

    def add_word(self, x: Value, y: Value, carry_in: bool, carry_out: bool) -> Value:
        if not carry_in:
            is_short = y.constant is not None and y.constant < 256
            return self.emit(_with_immediate("adds", y.max), x) if is_short else self.emit(_ADD, x, y)
        if x is y:
            return self.emit(_DOUBLE_CARRY, x)
        return self.emit(_SUBTRACT_BORROW, x, self.zero) if y.constant == self.ones else self.emit(_ADD_CARRY, x, y)

    def add_quietly(self, x: Value, y: Value) -> Value:
        """Two words whose sum fits one. The carry is left alone."""
        return self.emit(_ADD_QUIETLY, x, y, largest=x.max + y.max)

    def subtract_word(self, x: Value, y: Value, borrow_in: bool) -> Value:
        if not borrow_in:
            if y.constant is not None and y.constant < 256:
                return self.emit(_with_immediate("subs", y.constant), x)
            return self.emit(_SUBTRACT, x, y) if x.max else self.emit(_NEGATE, y)
        if x is y:  # this keeps the carry, so one mask serves the rest of a chain
            last = self.insns[-1]
            return last.values[0] if last.op is _BORROW_MASK else self.emit(_BORROW_MASK)
        return self.emit(_ADD_CARRY, x, self.zero) if y.constant == self.ones else self.emit(_SUBTRACT_BORROW, x, y)

    def set_carry(self, mask: Value) -> None:
        self.emit(_ADD, mask, mask)

    def bitwise(self, operator: str, x: Value, y: Value) -> Value:
        if x is y:
            return self.zero if operator == "xor" else x
        return self.emit(_LOGIC[operator], x, y, floats=True)

    def shift(self, x: Value, amount: int, signed: bool = False) -> Value:
        word = self.emit(_with_immediate("lsls" if amount < 0 else "asrs" if signed else "lsrs", abs(amount)), x)
        if amount < 0:
            return word.narrow(min(x.max << -amount, (self.ones >> -amount) << -amount))
        return word if signed else word.narrow(x.max >> amount)

    def funnel(self, high: Value, low: Value, amount: int) -> Value:
        return self.emit(_LOGIC["or"], self.shift(low, amount), self.shift(high, amount - self.bits))

    def bit_field(self, xs: Sequence[Value], shift: int, width: int | None, length: int) -> list[Value]:
        if width is None or width <= 8:
            return super().bit_field(xs, shift, width, length)
        if width == HALF_BITS:
            return [self.half(xs[0], is_high=False)]
        return [self.shift(self.shift(xs[0], width - self.bits), self.bits - width)]

    def nonzero_mask(self, argument: Value) -> Value:
        return self.subtract([], [argument], 2)[1]

    def select(self, mask: Value, if_set: Value, if_clear: Value) -> Value:
        """A swap's two selections share the masked difference."""
        if not if_clear.max:
            return self.bitwise("and", mask, if_set) if if_set.max else self.zero
        key = mask, frozenset((if_set, if_clear))
        if key not in self._differences:
            difference = self.bitwise("xor", if_set, if_clear) if if_set.max else if_clear
            self._differences[key] = self.bitwise("and", difference, mask)
        return self.emit(_LOGIC["xor"], self._differences[key], if_clear, floats=self.program.is_formula)

    def half(self, word: Value, is_high: bool) -> Value:
        """Taking the high one changes the carry."""
        if word.constant is not None or word.max <= HALF_ONES:
            part = word.max >> HALF_BITS if is_high else word.max & HALF_ONES
            return word if word.constant is None and not is_high else self.constant(part)
        if word.home and isinstance(word.home.base, Value) and word.home.offset < _HALF_REACH:
            half = self.emit(HALVES[is_high], word, floats=True)
            return half.narrow(word.max >> HALF_BITS if is_high else HALF_ONES)
        if is_high:
            return self.shift(word, HALF_BITS)
        return self.emit(_LOW_HALF, word, floats=True, largest=HALF_ONES)

    def times(self, x: Value, y: Value, floats: bool = False) -> Value:
        """The low word of the product."""
        if not (x.max and y.max) or None not in (x.constant, y.constant):
            return self.constant((x.max * y.max) & self.ones)
        if 1 in (x.constant, y.constant):
            return y if x.constant == 1 else x
        word = self.emit(_SQUARE, x, floats=floats) if x is y else self.emit(_MULTIPLY, x, y, floats=floats)
        return word.narrow(x.max * y.max)
