"""Rows with MULX, their low halves added under the overflow flag and their high halves under the carry flag."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from fpgen.backends.asm.lower.chained_rows import ChainedRowLowering
from fpgen.backends.asm.lower.partial_products import Limb
from fpgen.backends.asm.lower.rows import Columns
from fpgen.backends.asm.lower.sums import BY_ROWS, DOUBLED_OPERAND
from fpgen.backends.asm.lower.words import Computation
from fpgen.backends.asm.mir.instructions import CARRY, FLAGS, OVERFLOW, Insn, Kind, Opcode, Value
from fpgen.backends.asm.x86_64.lowering import IF_NEGATIVE, X86Lowering
from fpgen.compiler.ir import Choices, Program, ops

_MULX = Opcode("mulx {3}, {0}, {1}", Kind.MULTIPLY, results=2, in_memory=1, timing="wide")
_CLEAR = Opcode("xor {e0}, {e0}", Kind.CARRY, writes=FLAGS, timing="zero")
_OPEN = replace(_CLEAR)  # starts a lone chain, and becomes CLC unless the chain reads its zero
_CLEAR_CARRY = Opcode("clc", Kind.CARRY, results=0, writes=CARRY, timing="zero")
_TEST = Opcode("test {0}, {0}", Kind.CARRY, results=0, writes=FLAGS, timing="alu")
_FEWEST_STREAMED = 7  # words of a masked constant; a shorter one fits the registers beside its sum
_SHIFT_LEFT, _SHIFT_RIGHT = (
    Opcode(f"{name} {{2}}, {{1}}, {{0}}", Kind.LOGIC, in_memory=0, timing="flags") for name in ("shlx", "shrx")
)
_DOUBLE_AND_ADD = Opcode("lea ({1},{2},2), {0}", Kind.LOGIC, timing="alu")
_ADD_UNDER = {
    flag: Opcode(text, Kind.CARRY, tied=(0,), in_memory=1, commutes=True, reads=flag, writes=flag, timing="adx")
    for flag, text in ((CARRY, "adcx {2}, {0}"), (OVERFLOW, "adox {2}, {0}"))
}


class AdxLowering(ChainedRowLowering, X86Lowering):
    square_methods = (BY_ROWS, DOUBLED_OPERAND)
    doubled_limbs = ("above", "below")
    tile_widths = (8, 6, 9, 4, 2)  # 9 limbs, a product's halves and two pointers fill the registers
    _in_rdx: tuple[Value, Value] | None = None  # a value, and its copy there

    def __init__(self, program: Program, choices: Choices) -> None:
        super().__init__(program, choices)
        kinds = set(map(type, program.ops))
        self._multiplies = (
            ops.Sum in kinds and ops.KernelInvocation not in kinds
        )  # one that calls leaves the products to others
        self._cleared = self.zero  # what the last XOR left in its register
        self._addends = {op for op, after in pairwise(program.ops) if _is_constant_added_under_mask(op, after)}
        self._is_streaming = False  # whether the next chain's addend is still being selected

    def run(self) -> list[Insn]:
        insns = super().run()
        read = {value for insn in insns for value in insn.inputs}
        for insn in insns:
            if insn.op is _OPEN and insn.values[0] not in read:
                insn.op, insn.values = _CLEAR_CARRY, ()
        return insns

    def forget(self) -> None:
        self._in_rdx = None

    def lower_operation(self, op: Computation) -> list[Value]:
        if isinstance(op, ops.Chain) and self._is_streaming:
            self._is_streaming = False
            pairs = zip(*(self.padded(self.words(one), len(op.out)) for one in (op.x, op.y)))
            return [self.emit(_ADD_UNDER[CARRY], *pair) for pair in pairs]
        if isinstance(op, ops.Masked) and op in self._addends:
            self._is_streaming = self.choices.pick("long addends", ["masked first", "streamed"]) == "streamed"
            if self._is_streaming:
                return self._streamed(self.words(op.x), self.words(op.mask)[0])
        return super().lower_operation(op)

    def _streamed(self, constant: list[Value], mask: Value) -> list[Value]:
        """ADCX leaves the sign alone, so each word can be selected just as the chain needs it, in one register."""
        self.emit_all(_TEST, mask)
        plain = {0: self.zero, self.ones: mask}
        return [plain.get(word.max) or self.emit(IF_NEGATIVE, self.zero, word, floats=True) for word in constant]

    def clear_flags(self, op: Opcode = _CLEAR) -> Value:
        """A zero that is in a register, for the price of clearing the flags."""
        self._cleared = self.emit(op, largest=0)
        self._cleared.constant = 0
        return self._cleared

    def add_word(self, x: Value, y: Value, carry_in: bool, carry_out: bool) -> Value:
        """On Zen, ADD and ADC may take the port that writes MULX's high half. ADCX and SHLX never stall it so."""
        is_alone = not carry_in and not carry_out
        if self._multiplies and is_alone and x is y:
            return self.emit(_SHIFT_LEFT, x, self.constant(1), floats=True)
        if is_alone or not self._multiplies:
            return super().add_word(x, y, carry_in, carry_out)
        if not carry_in:
            self.clear_flags(_OPEN)
        return self.emit(_ADD_UNDER[CARRY], x, y if y.max else self._cleared)

    def funnel(self, high: Value, low: Value, amount: int) -> Value:
        if amount == 63 and self.program.is_formula:  # it is short of the two ports that the flag's way takes twice
            return self.emit(_DOUBLE_AND_ADD, self.emit(_SHIFT_RIGHT, low, self.constant(63)), high)
        if amount == 63 or self.choices.pick("double-word shifts", ["apart", "shrd"]) == "shrd":
            return super().funnel(high, low, amount)
        return self.bitwise("or", self.shift(low, amount), self.emit(_SHIFT_LEFT, high, self.constant(64 - amount)))

    def add_doubled(self, words: list[Value], addend: Iterable[Value], length: int) -> list[Value]:
        chains, last = _TwoChains(self), length - 1
        return [
            chains.add(OVERFLOW, chains.add(CARRY, word, word, index == last), other, index == last)
            for index, (word, other) in enumerate(zip(self.padded(words, length), addend))
        ]

    def multiply(self, x: Limb, y: Limb) -> list[Value]:
        if self._in_rdx is None or self._in_rdx[0] is not x[0]:
            self._in_rdx = (x[0], self.into("rdx", x[0]))
        multiplier = self._in_rdx[1]
        other = multiplier if y[0] is x[0] else y[0]
        return list(self.emit_all(_MULX, multiplier, other, largest=x[0].max * y[0].max))

    def row(self, columns: Columns, x: Value, ys: list[Value], start: int) -> None:
        words, extra = self.gather(columns, start, len(ys))
        length, top_max = self.row_length(x, ys, words, extra)
        ys = self.padded(ys, length)
        costly = [y for y in ys if self._needs_multiplier(x, y)]
        # A product on its own goes first: IMUL changes the flags, and MULX had better keep a constant in rdx.
        made = {y: self._lone_product(x, y) for y in costly if len(costly) == 1}
        has_high = [extra.max > 0, *(x.max * y.max > self.ones for y in ys)]
        crowded = any(word.max and y.max and high for word, y, high in zip(words, ys, has_high))
        chains = _TwoChains(self) if crowded else None
        out, high, carry = [], extra, False
        for index, (word, y) in enumerate(zip(words, ys)):
            last = index + 1 == length
            if chains:
                word, high = chains.add(CARRY, high, word, last), self.zero
            low, next_high = made.get(y) or self._halves(x, y)
            if chains:
                out.append(chains.add(OVERFLOW, word, low, last))
            else:
                first, second = self.padded([part for part in (low, high, word) if part.max], 2)
                total, carry = self.add_step(first, second, carry, last)
                out.append(total)
            high = next_high
        self.scatter(columns, start, out, top_max)

    def _needs_multiplier(self, x: Value, y: Value) -> bool:
        if _is_trivial(x, y):
            return False
        is_power = _is_power_of_two(x) or _is_power_of_two(y)
        return not is_power or self.choices.pick("powers of two", ["shifts", "multiplier"]) == "multiplier"

    def _lone_product(self, x: Value, y: Value) -> list[Value]:
        if x.max * y.max > self.ones:
            return self.multiply((y,), (x,)) if y.constant else self.multiply((x,), (y,))
        (low,) = self.multiply_low(*(((y,), (x,)) if x.constant else ((x,), (y,))))
        return [low.narrow(x.max * y.max), self.zero]

    def _halves(self, x: Value, y: Value) -> list[Value]:
        if self._needs_multiplier(x, y):
            return self.multiply((x,), (y,))
        if _is_trivial(x, y):
            return [x if y.constant == 1 else y, self.zero]
        word, power = (x, y) if _is_power_of_two(y) else (y, x)
        amount, largest = power.max.bit_length() - 1, x.max * y.max
        low = self.emit(_SHIFT_LEFT, word, self.constant(amount))
        high = self.emit(_SHIFT_RIGHT, word, self.constant(64 - amount)) if largest > self.ones else self.zero
        return [low.narrow(largest), high.narrow(largest >> 64)]


def _is_constant_added_under_mask(op: ops.Op, after: ops.Op) -> bool:
    match op, after:
        case ops.Masked(operator="and") as masked, ops.Chain(subtract=False, carry=None, exact=False) as chain:
            return masked.x.is_constant and len(masked.x) >= _FEWEST_STREAMED and chain.y.words == masked.out.words
    return False


def _is_trivial(x: Value, y: Value) -> bool:
    """Whether a row's product is zero or one of its factors."""
    return not y.max or 1 in (x.constant, y.constant)


def _is_power_of_two(word: Value) -> bool:
    return (word.constant or 0).bit_count() == 1


class _TwoChains:
    """Additions under either flag. A chain that is not running is skipped where it has nothing to add."""

    def __init__(self, lowering: AdxLowering) -> None:
        self.lowering = lowering
        self.running = {CARRY: False, OVERFLOW: False}
        self.zero = lowering.clear_flags()

    def add(self, flag: int, x: Value, y: Value, is_last: bool) -> Value:
        if not self.running[flag] and not (x.max and y.max):
            return x if x.max else y
        x, y = (x, y) if x.max else (y, x)
        largest = x.max + y.max + self.running[flag]
        total = self.lowering.emit(_ADD_UNDER[flag], x if x.max else self.lowering.zero, y if y.max else self.zero)
        total.narrow(largest)
        self.running[flag] = largest > self.lowering.ones and not is_last
        return total
