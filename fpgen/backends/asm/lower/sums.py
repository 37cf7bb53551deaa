"""Sums of products: what is common to the two orders of multiplication."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator

from fpgen.backends.asm.lower import partial_products
from fpgen.backends.asm.lower.partial_products import Limb, PartialProducts, Row, largest
from fpgen.backends.asm.lower.words import Lowering
from fpgen.backends.asm.mir.instructions import Value
from fpgen.backends.asm.mir.notes import Remark
from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.ir import Number, ops

DOUBLED_OPERAND, BY_ROWS, BY_DIAGONALS = "double an operand", "double the cross products", "double the diagonals"
_PROVER_SLACK = 3  # it bounds a square's top word only this closely, so less room than this must not absorb a carry


class SumLowering(Lowering):
    """Product scanning: one column of the result at a time, in an accumulator of a few words."""

    square_methods: tuple[str, ...] = (DOUBLED_OPERAND, BY_ROWS)

    @abstractmethod
    def multiply_low(self, x: Limb, y: Limb) -> Limb: ...

    @abstractmethod
    def multiply(self, x: Limb, y: Limb) -> list[Value]:
        """The whole product. The flags are left alone."""

    def accumulate(self, total: list[Value], products: list[tuple[Limb, Limb]], lengths: list[int]) -> list[Value]:
        """Add the products to `total`, which has `lengths[i]` words after product i."""
        for (x, y), length in zip(products, lengths):
            total = self.add(total, self.multiply(x, y), length)
        return total

    def add_doubled(self, words: list[Value], addend: Iterable[Value], length: int) -> list[Value]:
        """Twice the words, plus an addend whose words are made as they are asked for."""
        return self.add(self.add(words, words, length), list(addend), length)

    def if_negative(self, sign_of: Value, limb: Limb) -> Limb:
        mask = self.shift(sign_of, self.bits - 1, signed=True)
        kept = tuple(self.masked("and", word, mask) for word in limb)
        return tuple(new if new is mask else new.narrow(old.max) for new, old in zip(kept, limb))

    def lower_sum(self, op: ops.Sum) -> list[Value]:
        if op.is_of_low_words and self.program.words_per_limb == 1:
            return self._low_word(op)
        open_terms, squares = [], []
        for term in op.terms:
            if term.y is term.x and not term.shift and self._squares_apart(term.x):
                squares.append(self._square(term.x))
            else:
                open_terms.append(term)
        heap = partial_products.expand(self, op, open_terms)
        heap.addends += [(0, partial_products.limbs_of(self, square)) for square in squares]
        words, quotient = self.evaluate(heap)
        if op.montgomery:
            self.bind(op.montgomery.quotient, quotient, prefix="q")
        return words[len(quotient) + op.skip :]

    def _low_word(self, op: ops.Sum) -> list[Value]:
        total: list[Value] = []
        for term in op.terms:
            assert term.y
            product = self.multiply_low(tuple(self.words(term.x)), tuple(self.words(term.y)))
            total = self.add(total, product, len(op.out))
        return total

    def _squares_apart(self, x: Number) -> bool:
        several_limbs = len(x) > self.program.words_per_limb
        return several_limbs and self.choices.pick("square", self.square_methods) != DOUBLED_OPERAND

    def _square(self, x: Number) -> list[Value]:
        limbs, cross = partial_products.limbs_of(self, self.words(x)), list[Value]()
        if self.choices.pick("square", self.square_methods) == BY_DIAGONALS:
            for distance in range(len(limbs) - 1, 0, -1):
                diagonal = list(self._diagonal(limbs, distance))
                cross = [*[self.zero] * len(limbs[0]), *self.add(cross, diagonal, len(diagonal))]
        else:
            cross, _ = self.evaluate(partial_products.cross_products(self, x))
        length = ceil_div((x.max**2).bit_length(), self.bits)
        words = self.add_doubled(cross, self._diagonal(limbs, 0), length)
        if (top_max := x.max**2 >> ((length - 1) * self.bits)) < self.ones - _PROVER_SLACK:
            words[-1].narrow(top_max)
        return words

    def _diagonal(self, limbs: list[Limb], distance: int) -> Iterator[Value]:
        """The products of limbs this far apart. They do not overlap, so one carry chain adds them all."""
        return (word for low, high in zip(limbs, limbs[distance:]) for word in self.multiply(low, high))

    def evaluate(self, heap: PartialProducts) -> tuple[list[Value], list[Value]]:
        """The words of the sum, and of Montgomery's quotient if there is one."""
        return _Scan(self, heap).run()


class _Scan:
    def __init__(self, lowering: SumLowering, heap: PartialProducts) -> None:
        self.lowering, self.heap = lowering, heap
        self.size = lowering.program.words_per_limb
        self.products: list[list[tuple[Limb, Limb]]] = [[] for _ in range(heap.columns)]
        self.total: list[Value] = []
        self.total_max = 0
        self.column = 0

    def run(self) -> tuple[list[Value], list[Value]]:
        lowering, heap, feedback = self.lowering, self.heap, self.heap.feedback
        rows = [row for group in heap.groups for row in group]
        for row in rows:
            self._file(row)
        corrections = [(row.column + len(row.ys) - 1, row.sign_of, row.x) for row in rows if row.sign_of]
        words: list[Value] = []
        quotient: list[Value] = []
        for self.column in range(heap.columns):
            if len(self.products[self.column]) > 1:
                lowering.note(Remark(f"Column {self.column}: {len(self.products[self.column])} products"))
            for start, limbs in heap.addends:
                if 0 <= self.column - start < len(limbs):
                    self._add(limbs[self.column - start])
            for column, sign_of, limb in corrections:
                if column == self.column:
                    self._add(lowering.if_negative(sign_of, limb))
            self._multiply(self.products[self.column])
            if feedback and self.column < feedback.columns:
                limb = tuple(lowering.padded(self.total, self.size))
                if feedback.factor and largest(limb, lowering.bits):
                    limb = lowering.multiply_low(limb, feedback.factor)
                    self._multiply([(limb, feedback.limbs[0])])
                self._file(Row(limb, feedback.limbs[1:], self.column + 1))
                quotient += limb
            words += lowering.padded(self.total, self.size)
            self.total, self.total_max = self.total[self.size :], self.total_max >> (self.size * lowering.bits)
        return words, quotient

    def _file(self, row: Row) -> None:
        bits = self.lowering.bits
        for column, y in enumerate(row.ys, row.column):
            if self.heap.first <= column < self.heap.columns and largest(row.x, bits) and largest(y, bits):
                self.products[column].append((row.x, y))

    def _grow(self, amount: int) -> int:
        """Count `amount` into the accumulator's bound, and return how many words it then needs."""
        bits, start = self.lowering.bits, self.column * self.size
        self.total_max = min(self.total_max + amount, self.heap.largest >> (start * bits))
        return min(ceil_div(self.total_max.bit_length(), bits), self.heap.columns * self.size - start)

    def _add(self, limb: Limb) -> None:
        self.total = self.lowering.add(self.total, limb, self._grow(largest(limb, self.lowering.bits)))

    def _multiply(self, products: list[tuple[Limb, Limb]]) -> None:
        bits, real = self.lowering.bits, []
        for x, y in products:
            if any(limb[0].constant == 1 == largest(limb, bits) for limb in (x, y)):
                self._add(y if x[0].constant == 1 == largest(x, bits) else x)
            else:
                real.append((x, y))
        if real:
            lengths = [self._grow(largest(x, bits) * largest(y, bits)) for x, y in real]
            self.total = self.lowering.accumulate(self.total, real, lengths)
