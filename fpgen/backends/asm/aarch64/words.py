"""Instruction selection for AArch64: everything but products."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from fpgen.backends.asm.lower.chained_rows import ChainedRowLowering
from fpgen.backends.asm.lower.partial_products import Limb
from fpgen.backends.asm.mir.instructions import CARRY, Kind, Opcode, Value
from fpgen.compiler.ir import Choices, Program


@cache
def opcode(text: str, kind: Kind, timing: str = "alu") -> Opcode:
    mnemonic = text.split()[0]
    reads = CARRY if mnemonic.startswith(("adc", "sbc", "csel")) else 0
    writes = CARRY if mnemonic in ("adds", "adcs", "subs", "sbcs", "cmp", "cmn") else 0
    if timing == "alu" and (reads or writes):
        timing = "sets flags" if writes else "reads flags"
    return Opcode(text, kind, results=int(not mnemonic.startswith("cm")), reads=reads, writes=writes, timing=timing)


_BORROW_MASK = replace(opcode("sbc {0}, xzr, xzr", Kind.CARRY), optional=True)
_CARRY_BIT = replace(opcode("adc {0}, xzr, xzr", Kind.CARRY), optional=True)


class AArch64Words(ChainedRowLowering):
    argument_registers = ("x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7")
    selects_by_carry = True
    doubled_limbs = ("above", "below")

    def __init__(self, program: Program, choices: Choices) -> None:
        super().__init__(program, choices)
        self._shift_of: dict[Value, tuple[Value, str]] = {}  # what an addition may take in place of a shifted word

    def forget(self) -> None:
        self._shift_of.clear()

    def _three(self, mnemonic: str, kind: Kind, x: Value, y: Value, suffix: str = "", timing: str = "alu") -> Value:
        """An instruction on two registers, with the zero register for a zero."""
        inputs = [value for value in (x, y) if value.max]
        first, second = "{1}" if x.max else "xzr", f"{{{len(inputs)}}}" if y.max else "xzr"
        op = opcode(f"{mnemonic} {{0}}, {first}, {second}{suffix}", kind, timing)
        return self.emit(op, *inputs, floats=not op.reads)

    def _arithmetic(self, mnemonic: str, x: Value, y: Value) -> Value:
        if mnemonic.startswith(("add", "sub")) and x.max and y.constant:
            opposite = {"add": "sub", "sub": "add"}[mnemonic[:3]] + mnemonic[3:]  # it sets the same carry
            for name, immediate in ((mnemonic, y.constant), (opposite, self.ones + 1 - y.constant)):
                if immediate < 4096:
                    return self.emit(opcode(f"{name} {{0}}, {{1}}, #{immediate}", Kind.CARRY), x)
        if mnemonic.startswith("add") and x in self._shift_of and y not in self._shift_of:
            x, y = y, x
        may_shift = mnemonic.startswith(("add", "sub")) and y in self._shift_of
        if may_shift and self.choices.pick("shifted operands", ["apart", "folded in"]) == "folded in":
            return self._three(mnemonic, Kind.CARRY, x, *self._shift_of[y], "shifted add")
        if mnemonic.startswith(("adc", "sbc")) and y.constant == self.ones:
            return self._three({"adc": "sbc", "sbc": "adc"}[mnemonic[:3]] + mnemonic[3:], Kind.CARRY, x, self.zero)
        return self._three(mnemonic, Kind.CARRY, x, y)

    def add_word(self, x: Value, y: Value, carry_in: bool, carry_out: bool) -> Value:
        if carry_in and not x.max and not y.max:
            bit = self.flags[CARRY].bit = self.emit(_CARRY_BIT)
            return bit
        return self._arithmetic(("adc" if carry_in else "add") + ("s" if carry_out else ""), x, y)

    def subtract_word(self, x: Value, y: Value, borrow_in: bool) -> Value:
        if borrow_in and not x.max and not y.max:
            return self.emit(_BORROW_MASK)
        return self._arithmetic("sbcs" if borrow_in else "subs", x, y)

    def subtract(self, xs: Sequence[Value], ys: Sequence[Value], length: int) -> list[Value]:
        if length == 1 and (*xs, *ys) == (self.flags[CARRY].bit, self.constant(1)):
            # A carry less one is the borrow mask of the flag that it came from.
            mask = self.flags[CARRY].mask = self.emit(_BORROW_MASK)
            return [mask]
        return super().subtract(xs, ys, length)

    def set_carry(self, mask: Value) -> None:
        if mask.constant is None:
            self.emit_all(opcode("cmp {0}, #1", Kind.CARRY), mask)
        else:
            self.emit_all(opcode("cmp xzr, xzr", Kind.CARRY))

    def bitwise(self, operator: str, x: Value, y: Value) -> Value:
        mnemonic = {"and": "and", "xor": "eor", "or": "orr"}[operator]
        if (
            y.constant
            and any(is_run(bits) for bits in (y.constant, y.constant ^ self.ones))
            and y.constant != self.ones
        ):
            return self.emit(opcode(f"{mnemonic} {{0}}, {{1}}, #{y.constant:#x}", Kind.LOGIC), x, floats=True)
        return self._three(mnemonic, Kind.LOGIC, x, y)

    def shift(self, x: Value, amount: int, signed: bool = False) -> Value:
        mnemonic = "lsl" if amount < 0 else "asr" if signed else "lsr"
        shifted = self.emit(opcode(f"{mnemonic} {{0}}, {{1}}, #{abs(amount)}", Kind.LOGIC), x, floats=True)
        self._shift_of[shifted] = (x, f", {mnemonic} #{abs(amount)}")
        return shifted

    def funnel(self, high: Value, low: Value, amount: int) -> Value:
        if amount == 63 and self.choices.pick("shifts by one", ["extr", "through the carry"]) != "extr":
            self.emit_all(opcode("cmn {0}, {0}", Kind.CARRY), low)
            return self._three("adc", Kind.CARRY, high, high)
        return self._three("extr", Kind.LOGIC, high, low, f", #{amount}", "extract")

    def scalar(self, argument: list[Value]) -> list[Value]:
        return [self.bitwise("and", argument[0], self.constant(0xFFFF_FFFF))]

    def nonzero_mask(self, argument: Value) -> Value:
        return self.subtract([], self.scalar([argument]), 2)[1]

    def select(self, mask: Value, if_set: Value, if_clear: Value) -> Value:
        if self.flags[CARRY].mask is not mask:
            self.emit_all(opcode("cmp xzr, {0}", Kind.CARRY), mask)
            self.flags[CARRY].mask = mask
        return self._three("csel", Kind.LOGIC, if_set, if_clear, ", lo")

    def if_negative(self, sign_of: Value, limb: Limb) -> Limb:
        return (self._three("and", Kind.LOGIC, limb[0], sign_of, ", asr #63", "shifted").narrow(limb[0].max),)


def is_run(bits: int) -> bool:
    """Whether the set bits are consecutive."""
    return bits > 0 and not (bits + (bits & -bits)) & bits
