"""Instruction selection for Thumb-2 with the DSP extension."""

from collections.abc import Sequence
from functools import cache

from fpgen.backends.asm.arm_thumb2.encoding import ONES, is_immediate
from fpgen.backends.asm.lower.partial_products import Limb
from fpgen.backends.asm.lower.rows import COLUMNS, Columns, RowLowering
from fpgen.backends.asm.lower.tiling import WHOLE_ROWS
from fpgen.backends.asm.mir.instructions import CARRY, LANES, Kind, Opcode, Value

_UMAAL = Opcode("umaal {0}, {1}, {4}, {5}", Kind.MULTIPLY, results=2, tied=(0, 1))
_UMULL = Opcode("umull {0}, {1}, {2}, {3}", Kind.MULTIPLY, results=2)
_MUL = Opcode("mul {0}, {1}, {2}", Kind.MULTIPLY)
_MLA = Opcode("mla {0}, {1}, {2}, {3}", Kind.MULTIPLY)
_ADD_THREE = Opcode("umaal {0}, {1}, {4}, {5}", Kind.CARRY, results=2, tied=(0, 1))
_SET_GE = Opcode("uadd8 {0}, {1}, {1}", Kind.LOGIC, writes=LANES)
_SELECT = Opcode("sel {0}, {1}, {2}", Kind.LOGIC, reads=LANES)


@cache
def _op(text: str, kind: Kind = Kind.LOGIC) -> Opcode:
    mnemonic = text.split()[0]
    reads = CARRY if mnemonic.startswith(("adc", "sbc")) else 0
    return Opcode(text, kind, reads=reads, writes=CARRY if mnemonic.endswith("s") else 0)


class ArmLowering(RowLowering):
    argument_registers = ("r0", "r1", "r2", "r3", "r12", "lr", "r4", "r5")  # the prologue loads the last four

    def _arithmetic(self, mnemonic: str, x: Value, y: Value) -> Value:
        if y.constant is not None and is_immediate(y.constant):
            return self.emit(_op(f"{mnemonic} {{0}}, {{1}}, #{y.constant:#x}", Kind.CARRY), x)
        opposite = {"adc": "sbc", "sbc": "adc"}.get(mnemonic[:3])
        if opposite and y.constant is not None and is_immediate(y.constant ^ ONES):
            return self._arithmetic(opposite + mnemonic[3:], x, self.constant(y.constant ^ ONES))
        return self.emit(_op(f"{mnemonic} {{0}}, {{1}}, {{2}}", Kind.CARRY), x, y)

    def add_word(self, x: Value, y: Value, carry_in: bool, carry_out: bool) -> Value:
        return self._arithmetic(("adc" if carry_in else "add") + ("s" if carry_out else ""), x, y)

    def subtract_word(self, x: Value, y: Value, borrow_in: bool) -> Value:
        if borrow_in and not x.max and not y.max:
            last = self.flags[CARRY].word  # any word would do, and this one is in a register
            assert last
            return self.emit(_op("sbc {0}, {1}, {1}", Kind.CARRY), last)
        if not borrow_in and x.constant is not None and y.constant is None and is_immediate(x.constant):
            return self._arithmetic("rsbs", y, x)
        return self._arithmetic("sbcs" if borrow_in else "subs", x, y)

    def set_carry(self, mask: Value) -> None:
        self.emit(_op("adds {0}, {1}, {1}", Kind.CARRY), mask)

    def bitwise(self, operator: str, x: Value, y: Value) -> Value:
        mnemonic = {"and": "and", "xor": "eor", "or": "orr"}[operator]
        if y.constant is not None:
            if is_immediate(y.constant):
                return self.emit(_op(f"{mnemonic} {{0}}, {{1}}, #{y.constant:#x}"), x, floats=True)
            if operator == "and" and is_immediate(y.constant ^ ONES):
                return self.emit(_op(f"bic {{0}}, {{1}}, #{y.constant ^ ONES:#x}"), x, floats=True)
            if operator == "and" and not y.constant & (y.constant + 1):
                return self.emit(_op(f"ubfx {{0}}, {{1}}, #0, #{y.constant.bit_length()}"), x, floats=True)
        return self.emit(_op(f"{mnemonic} {{0}}, {{1}}, {{2}}"), x, y, floats=True)

    def shift(self, x: Value, amount: int, signed: bool = False) -> Value:
        mnemonic = "lsl" if amount < 0 else "asr" if signed else "lsr"
        return self.emit(_op(f"{mnemonic} {{0}}, {{1}}, #{abs(amount)}"), x, floats=True)

    def funnel(self, high: Value, low: Value, amount: int) -> Value:
        return self.emit(
            _op(f"orr {{0}}, {{1}}, {{2}}, lsr #{amount}"), self.shift(high, amount - 32), low, floats=True
        )

    def nonzero_mask(self, argument: Value) -> Value:
        return self.subtract([], [argument], 2)[1]

    def select(self, mask: Value, if_set: Value, if_clear: Value) -> Value:
        if self.flags[LANES].mask is not mask:
            self.emit(_SET_GE, mask)
            self.flags[LANES].mask = mask
        return self.emit(_SELECT, if_set, if_clear, floats=self.program.is_formula)

    def double(self, words: Sequence[Value]) -> list[Value]:
        if self.choices.pick("doubling", ["carry chain", "shifts"]) == "shifts":
            return self.bit_field(words, -1, None, len(words))
        return super().double(words)

    def if_negative(self, sign_of: Value, limb: Limb) -> Limb:
        return self.emit_all(_op("and {0}, {1}, {2}, asr #31"), limb[0], sign_of, floats=True, largest=limb[0].max)

    def multiply_low(self, x: Limb, y: Limb) -> Limb:
        if y[0].constant == ONES:
            return (self.emit(_op("rsb {0}, {1}, #0", Kind.CARRY), x[0]),)
        return (self.emit(_MUL, x[0], y[0]),)

    def multiply(self, x: Limb, y: Limb) -> list[Value]:
        return list(self.emit_all(_UMULL, x[0], y[0], floats=True))

    def widths(self, limbs: int) -> list[int | str]:
        return [*dict.fromkeys(min(width, limbs) for width in (5, 4, 6, 3)), WHOLE_ROWS, COLUMNS]

    def row(self, columns: Columns, x: Value, ys: list[Value], start: int) -> None:
        # A product with one word to add needs a register of zero, unless it leaves that word to the next row.
        deferrals = self.choices.pick("deferred words", [1, 0, 2, 8]) if len(ys) > 1 else 0
        for column, y in enumerate(ys, start):
            if not y.max:
                continue
            self._settle_finished(columns)
            words = columns.words[column]
            is_open = column >= columns.settled and column in columns.next_row
            if len(words) == 1 and is_open and len(columns.deferred) < deferrals:
                columns.deferred.add(words[0])
                addends = []
            else:
                addends = [words.pop() for _ in range(min(2, len(words)))]
                columns.deferred.difference_update(addends)
            self._multiply_into(columns, column, x, y, addends)
            columns.products_left[column] -= 1
        self._settle_finished(columns)

    def _multiply_into(self, columns: Columns, column: int, x: Value, y: Value, addends: list[Value]) -> None:
        largest = x.max * y.max + sum(word.max for word in addends)
        has_high = largest > ONES and columns.cap(column + 1) > 0
        if not has_high and len(addends) < 2:
            results: tuple[Value, ...] = (self.emit(_MLA if addends else _MUL, x, y, *addends),)
        elif addends:
            results = self.emit_all(_UMAAL, *self.padded(addends, 2), x, y)
        else:
            results = self.emit_all(_UMULL, x, y)
        self._put(columns, column, results, largest)

    def _put(self, columns: Columns, column: int, results: tuple[Value, ...], largest: int) -> None:
        for index, word in enumerate(results):
            columns.put(column + index, word.narrow(largest >> (32 * index)))

    def _settle_finished(self, columns: Columns) -> None:
        stop = max(0, columns.settled - 1)  # the quotient of the last settled column may still add to it
        while stop < len(columns.words) and not columns.products_left[stop]:
            stop += 1
        self.settle(columns, stop)

    def settle(self, columns: Columns, stop: int) -> None:
        """One pass, since UMAAL by one adds three words. Nothing else in a sum touches the flag, so it can wait."""
        for column in range(columns.settled, stop):
            words = columns.words[column]
            columns.deferred.difference_update(words)
            while len(words) > 2:
                three = [words.pop() for _ in range(3)]
                results = self.emit_all(_ADD_THREE, *three, self.constant(1))
                self._put(columns, column, results, sum(word.max for word in three))
            if len(words) > 1 or columns.carry_pending:
                columns.carry_pending = self.add_in_column(columns, column, columns.carry_pending)
        columns.settled = max(columns.settled, stop)
