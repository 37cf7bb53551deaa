"""Products on AArch64. Where the multiplier is slow, shifts and 32-bit products take over some of its work."""

from dataclasses import replace
from fractions import Fraction

from fpgen.backends.asm.aarch64 import long_chains, vectors
from fpgen.backends.asm.aarch64.words import AArch64Words, opcode
from fpgen.backends.asm.lower.partial_products import Limb, PartialProducts
from fpgen.backends.asm.lower.rows import Columns
from fpgen.backends.asm.lower.sums import BY_DIAGONALS, BY_ROWS, DOUBLED_OPERAND
from fpgen.backends.asm.mir.instructions import Insn, Kind, Value
from fpgen.backends.asm.mir.notes import Remark
from fpgen.backends.asm.schedule.order import sink_floating
from fpgen.compiler.ir import Choices, Program, ops
from fpgen.compiler.signed_digits import signed_digits

_MOST_SHIFTS = 3  # a constant made of no more powers of two than this may be cheaper than a slow multiplier
_FREE_SHIFT = 4
_VECTOR_SHARES = ("2/3", "1/2", "0", "4/5")
_FEWEST_PRODUCTS = 4


class A64Lowering(AArch64Words):
    square_methods = (BY_DIAGONALS, BY_ROWS, DOUBLED_OPERAND)
    tile_widths = (8, 12, 4, 2)

    def __init__(self, program: Program, choices: Choices, has_slow_multiplier: bool, has_vectors: bool) -> None:
        super().__init__(program, choices)
        self.has_slow_multiplier = has_slow_multiplier
        self._shifted: dict[tuple[Value, int], list[Value]] = {}  # a sparse prime's limbs often need the same shifts
        self._from_mul: set[Value] = set()  # low halves that cost a MUL, and nothing if they are not read
        self._has_vectors = has_vectors
        self._products: list[vectors.Product] = []  # since the last step of a formula began
        self._pairs: list[vectors.LanePair] = []

    def run(self) -> list[Insn]:
        insns = super().run()
        self._share_products()
        return vectors.move_to_vectors(sink_floating(insns), self._pairs) if self._pairs else insns

    def _mark(self, op: ops.StepStart | ops.Use | ops.Result) -> None:
        if isinstance(op, ops.StepStart):
            self._share_products()
        super()._mark(op)

    def _share_products(self) -> None:
        products, self._products, pick = self._products, [], self.choices.pick
        if len(products) >= _FEWEST_PRODUCTS and (share := Fraction(pick("share on NEON", _VECTOR_SHARES))):
            loadable = sum(all(map(vectors.is_argument, one.factors)) for one in products)
            sources = ["arguments", "any"] if loadable >= share * len(products) else ["any", "arguments"]
            arguments_only = 0 < loadable < len(products) and pick("factors on NEON", sources) == "arguments"
            self._pairs += vectors.choose_pairs(
                products, share, arguments_only, pick("NEON starts early by", [48, 96, 24])
            )

    def forget(self) -> None:
        super().forget()
        self._shifted.clear()

    def evaluate(self, heap: PartialProducts) -> tuple[list[Value], list[Value]]:
        # A slow multiplier hides the additions that long chains save.
        may_chain = heap.feedback and long_chains.suits(heap.feedback) and not self.has_slow_multiplier
        if not may_chain or self.choices.pick("sparse modulus", ["rows", "long chains"]) == "rows":
            return super().evaluate(heap)
        words, _ = super().evaluate(replace(heap, feedback=None))
        self.note(Remark("Clear the low half with a multiple of the modulus"))
        return long_chains.LongChains(self, self._multiply_within_chain, heap, words).run()

    def multiply_low(self, x: Limb, y: Limb) -> Limb:
        digits = [(sign, exponent) for sign, exponent in self._powers_of(y[0]) if exponent < 64]
        if not digits:
            return (self._three("mul", Kind.MULTIPLY, x[0], y[0], timing="low"),)
        total = self.zero
        for sign, exponent in reversed(digits):
            if total.max or sign < 0 or exponent:
                suffix = f", lsl #{exponent}" if exponent else ""
                total = self._three(
                    "add" if sign > 0 else "sub", Kind.CARRY, total, x[0], suffix, "shifted add" if exponent else "alu"
                )
            else:
                total = x[0]
        return (total,)

    def multiply(self, x: Limb, y: Limb) -> list[Value]:
        (a,), (b,) = (y, x) if x[0].constant is not None else (x, y)
        if not a.max * b.max or b.constant == 1:
            return [a if b.max else self.zero, self.zero]
        return (
            self._by_short_shifts(a, b)
            or self._by_half_words(a, b)
            or self._by_shifts(a, b)
            or self._by_multiplier(a, b)
        )

    def _multiply_within_chain(self, x: Limb, y: Limb) -> list[Value]:
        """By a constant, with no addition that would change the flags."""
        return self.multiply(x, y) if y[0].max.bit_count() == 1 or not x[0].max else self._by_multiplier(x[0], y[0])

    def _by_multiplier(self, a: Value, b: Value) -> list[Value]:
        largest = a.max * b.max
        low = self._three("mul", Kind.MULTIPLY, a, b, timing="low").narrow(largest)
        high = self._three("umulh", Kind.MULTIPLY, a, b, timing="high") if largest > self.ones else self.zero
        high.narrow(largest >> 64)
        self._from_mul.add(low)
        if self._has_vectors and high.max:
            self._products.append(vectors.Product(*self.insns[-2:]))
        return [low, high]

    def _powers_of(self, y: Value) -> list[tuple[int, int]]:
        """The signed powers of two that make up y, the highest first, if shifts are to replace the multiplier."""
        digits = signed_digits(y.constant or 0)[::-1]
        if not 0 < len(digits) <= _MOST_SHIFTS or y.constant == 1:
            return []
        name = "powers of two" if len(digits) == 1 else "sparse constants"
        options = ["shifts", "multiplier"] if self.has_slow_multiplier or len(digits) == 1 else ["multiplier", "shifts"]
        return digits if self.choices.pick(name, options) == "shifts" else []

    def _by_short_shifts(self, x: Value, y: Value) -> list[Value] | None:
        """A product of one word by a small odd constant, as additions whose shifts are free on some cores."""
        factor = y.constant or 0
        is_able = factor % 2 and factor < 2 << _FREE_SHIFT and factor.bit_count() <= _MOST_SHIFTS
        is_able = is_able and (self._has_vectors or not self.has_slow_multiplier)  # else every shift is tried anyway
        if (
            not is_able
            or x.max * factor > self.ones
            or self.choices.pick("one word", ["as others", "added"]) != "added"
        ):
            return None
        total = x
        for amount in (amount for amount in range(1, _FREE_SHIFT + 1) if (factor >> amount) & 1):
            total = self._three("add", Kind.CARRY, total, x, f", lsl #{amount}", "shifted")
            total.narrow(x.max * (factor % (2 << amount)))
        return [total, self.zero]

    def _by_shifts(self, x: Value, y: Value) -> list[Value] | None:
        """Both halves of x * y, if y is to be shifts. The positive powers go first, so no sum is ever negative."""
        total: list[Value] = []
        length = 1 + (x.max * y.max > self.ones)
        for sign, exponent in sorted(self._powers_of(y), reverse=True):
            words = self._shifted_left(x, exponent)
            total = self.add(total, words, length) if sign > 0 else self.subtract(total, words, length)
        return self.padded(total, 2) if total else None

    def _shifted_left(self, x: Value, amount: int) -> list[Value]:
        if amount % self.bits == 0:
            return [self.zero] * (amount // self.bits) + [x]
        if (x, amount) not in self._shifted:
            self._shifted[x, amount] = self.bit_field([x], -amount, None, 2)
        return self._shifted[x, amount]

    def _by_half_words(self, x: Value, y: Value) -> list[Value] | None:
        """A square, or a product by 2^32 + c or by c, as 32-bit products: some cores do six in the time of one."""
        is_short = y.constant is not None and y.constant >> 32 <= 1 and y.constant.bit_count() > 2
        if not (x is y or is_short) or x.max * y.max <= self.ones or not self.has_slow_multiplier:
            return None
        name = "squares of a limb" if x is y else "short constants"
        if self.choices.pick(name, ["by half words", "whole"]) == "whole":
            return None

        def product(first: Value, second: Value) -> Value:
            return self.emit(opcode("umull {0}, {w1}, {w2}", Kind.MULTIPLY, "half"), first, second, floats=True)

        upper = self.shift(x, 32)
        if x is y:
            cross = product(x, upper)
            low = self._three("adds", Kind.CARRY, product(x, x), cross, ", lsl #33", "shifted add")
            high = self._three("adc", Kind.CARRY, product(upper, upper), self.shift(cross, 31))
        else:
            factor = self.constant((y.constant or 0) % 2**32)
            cross = product(upper, factor)
            if y.max >> 32:
                cross = self.emit(opcode("add {0}, {1}, {w2}, uxtw", Kind.CARRY, "shifted add"), cross, x, floats=True)
            low = self._three("adds", Kind.CARRY, product(x, factor), cross, ", lsl #32", "shifted add")
            high = self._three("adc", Kind.CARRY, self.shift(cross, 32), upper if y.max >> 32 else self.zero)
        return [low, high.narrow((x.max * y.max) >> 64)]

    def row(self, columns: Columns, x: Value, ys: list[Value], start: int) -> None:
        words, extra = self.gather(columns, start, len(ys))
        length, top_max = self.row_length(x, ys, words, extra)
        halves = [self.multiply((x,), (y,)) for y in ys]
        lows = self.padded([low for low, _ in halves], length)
        highs = self.padded([extra, *(high for _, high in halves)], length)
        # A sum that is 0 or 2^64 carries unless its first word is zero, so that product's low half is not needed.
        cleared = int(columns.clears and halves[0][0] in self._from_mul)
        if cleared:
            self.set_carry(words[0])
        words, lows, highs, length = words[cleared:], lows[cleared:], highs[cleared:], length - cleared
        parts = [[word for word in column if word.max] for column in zip(words, lows, highs)]
        if all(len(column) < 3 for column in parts):
            firsts, seconds = zip(*(self.padded(column, 2) for column in parts)) if parts else ((), ())
            out = self.add(firsts, seconds, length, carry=bool(cleared))
        else:
            out = self.add(self.add(words, lows, length, carry=bool(cleared)), highs, length)
        self.scatter(columns, start + cleared, out, top_max)
