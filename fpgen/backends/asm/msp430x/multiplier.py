"""A column of products on the multiplier peripheral: multiply the first, accumulate the rest, count the overflows."""

from functools import cache

from fpgen.backends.asm.lower.partial_products import Limb, copied, largest
from fpgen.backends.asm.mir.instructions import CARRY, Access, Kind, Opcode, Value
from fpgen.backends.asm.msp430x.lowering import MspLowering
from fpgen.compiler.ir import Choices, Program
from fpgen.contract.machines.msp430x import OFFSETS


@cache
def _write(register: str) -> Opcode:
    return Opcode(f"mov {{0}}, &{register}", Kind.MULTIPLY, results=0, in_memory=0, access=Access(register, True))


@cache
def _read(mnemonic: str, register: str, through_pointer: bool) -> Opcode:
    adds = mnemonic != "mov"
    return Opcode(
        f"{mnemonic} {f'@{{{1 + adds}}}' if through_pointer else f'&{register}'}, {{0}}",
        Kind.CARRY,
        tied=(0,) if adds else (),
        reads=CARRY * (mnemonic == "addc"),
        writes=CARRY * adds,
        access=Access(register, False, through_pointer),
    )


class MultiplierLowering(MspLowering):
    def __init__(self, program: Program, choices: Choices, base: int) -> None:
        super().__init__(program, choices)
        self._base = base
        self._size = program.words_per_limb
        self._results = ("RES0", "RES1", "RES2", "RES3") if self._size == 2 else ("RESLO", "RESHI")
        self._first_operand: tuple[Limb, str] | None = None  # the peripheral keeps it for the next product
        self._points_at_overflow = False

    def forget(self) -> None:
        self._first_operand = None

    def multiply(self, x: Limb, y: Limb) -> list[Value]:
        return self.accumulate([], [(x, y)], [2 * self._size])

    def multiply_low(self, x: Limb, y: Limb) -> Limb:
        return tuple(self.padded(self.accumulate([], [(y, x)], [self._size]), self._size))

    def accumulate(self, total: list[Value], products: list[tuple[Limb, Limb]], lengths: list[int]) -> list[Value]:
        width, length = 2 * self._size, lengths[-1]
        total = self.padded(total, length)
        self._points_at_overflow = len(products) > 3
        held = 0  # a bound on what the peripheral holds
        may_have_overflowed = False
        for index, (x, y) in enumerate(products):
            writes = self._writes(x, y, "MAC" if index else "MPY", is_alone=len(products) == 1)
            for position, (register, word) in enumerate(writes):
                # The flag lasts until the next product starts, so the first write need not wait for its read.
                if may_have_overflowed and (position or register.startswith("OP2")):
                    total[width], _ = self._add_result(total[width], "SUMEXT", 1, False)
                    may_have_overflowed = False
                self.emit_all(_write(register), word)
            held += largest(x, 16) * largest(y, 16)
            may_have_overflowed = held >> (16 * width) > 0 and length > width
        carry = False
        for index in range(length):
            if index < width and held >> (16 * index):
                bound = min(self.ones, held >> (16 * index))
                total[index], carry = self._add_result(total[index], self._results[index], bound, carry)
            elif index == width and may_have_overflowed:
                total[index], carry = self._add_result(total[index], "SUMEXT", 1, carry)
            else:
                total[index], carry = self.add_step(total[index], self.zero, carry, is_last=index + 1 == length)
        return total

    def _writes(self, x: Limb, y: Limb, mode: str, is_alone: bool) -> list[tuple[str, Value]]:
        if self._size == 2 and x[1].max and not y[1].max:
            x, y = y, x
        is_wide = self._size == 2 and x[1].max > 0
        first = [(f"{mode}32L", x[0]), (f"{mode}32H", x[1])] if is_wide else [(mode, x[0])]
        if self._first_operand == (x, mode):
            first = []
        self._first_operand = (x, mode)
        # Two narrow operands would accumulate into 32 bits only.
        if self._size == 1 or (is_alone and not y[1].max):
            return [*first, ("OP2", y[0])]
        # While the last product runs there is time for one load, which makes a later write a cycle shorter.
        fills_wait = mode == "MAC" and is_wide and y[0].max > 0
        return [*first, ("OP2L", copied(self, y[0]) if fills_wait else y[0]), ("OP2H", y[1])]

    def _add_result(self, word: Value, register: str, bound: int, carry: bool) -> tuple[Value, bool]:
        pointer = (
            [self.constant(self._base + OFFSETS[register])] if register == "SUMEXT" and self._points_at_overflow else []
        )
        mnemonic = "addc" if carry else "add" if word.max else "mov"
        inputs = [] if mnemonic == "mov" else [word if word.max else self.zero]
        total = self.emit(_read(mnemonic, register, bool(pointer)), *inputs, *pointer, largest=word.max + bound + carry)
        return total, word.max + bound + carry > self.ones
