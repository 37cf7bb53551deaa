"""Instruction selection for the MSP430X CPU."""

from collections.abc import Sequence
from functools import cache

from fpgen.backends.asm.lower.partial_products import Limb
from fpgen.backends.asm.lower.sums import SumLowering
from fpgen.backends.asm.mir.instructions import CARRY, Kind, Opcode, Value
from fpgen.compiler.ir import Choices, Program

_MOST_DOUBLINGS = 4
_BORROW_MASK = Opcode("subc {0}, {0}", Kind.CARRY, reads=CARRY, writes=CARRY)
_SET_CARRY = Opcode("cmp #1, {0}", Kind.CARRY, results=0, writes=CARRY)
_CARRY_OF_LOW_BIT = Opcode("bit #1, {0}", Kind.CARRY, results=0, writes=CARRY)
_ROTATE = Opcode("rrc {0}", Kind.CARRY, tied=(0,), reads=CARRY, writes=CARRY)


@cache
def binary(mnemonic: str) -> Opcode:
    """All but BIC and BIS change the carry flag."""
    return Opcode(
        f"{mnemonic} {{2}}, {{0}}",
        Kind.CARRY if mnemonic.startswith(("add", "sub")) else Kind.LOGIC,
        tied=(0,),
        in_memory=1,
        commutes=mnemonic not in ("sub", "subc", "bic"),
        updates_memory=True,
        reads=CARRY * (mnemonic in ("addc", "subc")),
        writes=CARRY * (mnemonic not in ("bic", "bis")),
    )


@cache
def _unary(text: str, cycles: int = 1) -> Opcode:
    return Opcode(text, Kind.LOGIC, tied=(0,), writes=CARRY, cycles=cycles)


class MspLowering(SumLowering):
    argument_registers = ("r12", "r13", "r14", "r15", "r11", "r10", "r9", "r8")  # the prologue loads the last four

    def __init__(self, program: Program, choices: Choices) -> None:
        super().__init__(program, choices)
        self._complements: dict[Value, Value] = {}
        self._differences: dict[frozenset[Value], Value] = {}

    def add_word(self, x: Value, y: Value, carry_in: bool, carry_out: bool) -> Value:
        return self.emit(binary("addc" if carry_in else "add"), x, y)

    def subtract_word(self, x: Value, y: Value, borrow_in: bool) -> Value:
        if borrow_in and not x.max and not y.max:
            return self.emit(_BORROW_MASK)
        return self.emit(binary("subc" if borrow_in else "sub"), x, y)

    def set_carry(self, mask: Value) -> None:
        self.emit_all(_SET_CARRY, mask)

    def bitwise(self, operator: str, x: Value, y: Value) -> Value:
        return self.emit(binary("bis" if operator == "or" else operator), x, y)

    def masked(self, operator: str, x: Value, mask: Value) -> Value:
        if operator != "and" or x.constant in (0, self.ones) or mask.constant is not None:
            return super().masked(operator, x, mask)
        # BIC leaves the carry alone, so it can run inside the chain that adds its result.
        if mask not in self._complements:
            self._complements[mask] = self.bitwise("xor", mask, self.constant(self.ones))
        return self.emit(binary("bic"), x, self._complements[mask], floats=True)

    def shift(self, x: Value, amount: int, signed: bool = False) -> Value:
        if amount == 15:
            is_clear = self._sign_is_clear(x)
            return (
                self.bitwise("xor", is_clear, self.constant(self.ones))
                if signed
                else self.add_word(is_clear, self.constant(1), False, False)
            )
        assert not signed
        mnemonic, count = "rlam_w" if amount < 0 else "rrum_w", abs(amount)
        if count >= 8:
            for text in ("swpb {0}", "mov.b {0}, {0}")[:: 1 if amount > 0 else -1]:
                x = self.emit(_unary(text), x)
        for done in range(0, count % 8, 4):
            step = min(4, count % 8 - done)
            x = self.emit(_unary(f"{mnemonic} {step}, {{0}}", step), x)
        return x

    def funnel(self, high: Value, low: Value, amount: int) -> Value:
        """One bit goes through the carry."""
        if amount != 1:
            return super().funnel(high, low, amount)
        self.emit_all(_CARRY_OF_LOW_BIT, high)
        return self.emit(_ROTATE, low)

    def bit_field(self, xs: Sequence[Value], shift: int, width: int | None, length: int) -> list[Value]:
        """A shift by nearly a whole word is a few doublings, since the CPU shifts by one bit in a cycle."""
        doublings, dropped = -shift % 16, int(shift > 0)
        if width is not None or doublings > _MOST_DOUBLINGS or len(xs) == 1:
            return super().bit_field(xs, shift, width, length)
        for _ in range(doublings):
            xs = self.add(xs, xs, length + dropped)
        return list(xs[dropped:])

    def _sign_is_clear(self, x: Value) -> Value:
        self.emit(_unary("add {0}, {0}"), x)
        return self.emit(_BORROW_MASK)

    def if_negative(self, sign_of: Value, limb: Limb) -> Limb:
        is_clear = self._sign_is_clear(sign_of)
        clear = binary("bic")
        return tuple(self.emit(clear, one, is_clear, floats=True, largest=one.max) if one.max else one for one in limb)

    def nonzero_mask(self, argument: Value) -> Value:
        return self.subtract([], [argument], 2)[1]

    def select(self, mask: Value, if_set: Value, if_clear: Value) -> Value:
        """A swap selects twice between the same two words, and masks their difference once."""
        key = frozenset((mask, if_set, if_clear))
        if key not in self._differences:
            self._differences[key] = self.bitwise("and", self.bitwise("xor", if_set, if_clear), mask)
        return self.bitwise("xor", if_clear, self._differences[key])
