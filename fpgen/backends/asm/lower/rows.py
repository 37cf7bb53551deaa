"""Sums of products row by row, for targets whose registers hold a limb."""

from abc import abstractmethod

from fpgen.backends.asm.lower import tiling
from fpgen.backends.asm.lower.partial_products import PartialProducts
from fpgen.backends.asm.lower.sums import SumLowering
from fpgen.backends.asm.lower.tiling import WHOLE_ROWS, TileRow, Tiling
from fpgen.backends.asm.mir.instructions import Value
from fpgen.backends.asm.mir.notes import Remark

COLUMNS = "columns"


class Columns:
    """The words that wait to be added in each column, the latest last. Any order of adding them is right."""

    def __init__(self, heap: PartialProducts, bits: int) -> None:
        self.words: list[list[Value]] = [[] for _ in range(heap.columns)]
        self.products_left = [0] * heap.columns
        self.next_row = range(0)  # the columns of the step that follows
        self.last_top = -1  # the highest column that the step before wrote
        self.deferred: set[Value] = set()  # words that a product passed over, each of which holds a register
        self.settled = 0  # columns below this hold one word, for good
        self.clears = False  # whether the current step is sure to leave zero in its first column
        self.carry_pending = False  # whether the carry flag belongs to column `settled`
        self._bits = bits
        self._total, self._largest = 0, heap.largest

    def count(self, amount: int, column: int) -> None:
        """Raise the bound of the sum so far."""
        self._total = min(self._largest, self._total + (amount << (column * self._bits)))

    def cap(self, column: int) -> int:
        """No word in this column is larger, and no carry into it is possible if this is zero."""
        return min((1 << self._bits) - 1, self._total >> (column * self._bits)) if column < len(self.words) else 0

    def put(self, column: int, word: Value) -> None:
        cap = self.cap(column)
        if word.max and cap:
            self.words[column].append(word if word.name else word.narrow(cap))

    def add(self, column: int, word: Value) -> None:
        """Put in a word that the sum's bound does not count yet."""
        self.count(word.max, column)
        self.put(column, word)

    def result(self, zero: Value) -> list[Value]:
        """The sum's words, once no column holds more than one."""
        return [words[0] if words else zero for words in self.words]

    def take(self, column: int) -> Value | None:
        return self.words[column].pop() if column < len(self.words) and self.words[column] else None


class RowLowering(SumLowering):
    @abstractmethod
    def widths(self, limbs: int) -> list[int | str]:
        """The tile widths worth trying for rows of this length, the likeliest first."""

    @abstractmethod
    def row(self, columns: Columns, x: Value, ys: list[Value], start: int) -> None:
        """Add x * ys to the columns from `start` on."""

    def settle(self, columns: Columns, stop: int) -> None:
        """Leave at most one word in each column below `stop`, by as many carry chains as that takes."""
        while crowded := [c for c in range(columns.settled, stop) if len(columns.words[c]) > 1]:
            carry = False
            for column in range(crowded[0], len(columns.words)):
                if len(columns.words[column]) + carry > 1 or carry:
                    carry = self.add_in_column(columns, column, carry, absorb=column < stop)
                if not carry and column >= crowded[-1]:
                    break
        columns.settled = max(columns.settled, stop)

    def add_in_column(self, columns: Columns, column: int, carry: bool, absorb: bool = True) -> bool:
        """Replace two of a column's words and the carry flag by their sum. Return whether that may carry."""
        x, y = ((columns.take(column) if absorb else None) or self.zero for _ in range(2))
        total, carry_out = self.add_step(x, y, carry, is_last=not columns.cap(column + 1))
        columns.put(column, total)
        return carry_out

    def evaluate(self, heap: PartialProducts) -> tuple[list[Value], list[Value]]:
        shape = self._tiling(heap)
        if shape is None:
            return super().evaluate(heap)
        steps, columns = tiling.plan(heap, shape), Columns(heap, self.bits)
        for start, limbs in heap.addends:
            for column, (word,) in enumerate(limbs, start):
                columns.add(column, word)
        rows = [step for step in steps if isinstance(step, TileRow)]
        for step in rows:
            for column, y in enumerate(step.ys, step.column):
                columns.products_left[column] += isinstance(y, int) or y.max > 0
        following = iter([range(step.column, step.column + len(step.ys)) for step in rows[1:]])
        quotient: list[Value] = []
        for item in steps:
            if isinstance(item, str):
                self.note(Remark(item))
            elif isinstance(item, int):
                quotient.append(self._quotient_limb(heap, columns, item))
            else:
                columns.next_row = next(following, range(0))
                columns.clears = bool(heap.feedback and heap.feedback.factor) and item.x == item.column
                self._step(columns, item, quotient)
        self.settle(columns, heap.columns)
        return columns.result(self.zero), quotient

    def _tiling(self, heap: PartialProducts) -> Tiling | None:
        """None stands for product scanning."""
        wide = [rows for rows in heap.groups if len(rows) > 1]
        product_width: int | str = WHOLE_ROWS
        if wide:
            length = max(len(row.ys) for rows in wide for row in rows)
            is_thin = max(map(len, wide)) <= 2 and length > 3
            product_width = self.choices.pick("thin tiles" if is_thin else "product tiles", self.widths(length))
        reduction_width: int | str = WHOLE_ROWS
        if heap.feedback:
            nonzero = [index for index, (limb,) in enumerate(heap.feedback.limbs) if limb.max]
            widths = self.widths(nonzero[-1] - nonzero[0] + 1)
            # One nonzero limb makes one long row, as long as the zeros below it allow.
            widths = [nonzero[0], *widths] if len(nonzero) == 1 and nonzero[0] not in widths else widths
            reduction_width = self.choices.pick("reduction tiles", widths)
        if isinstance(product_width, str) or isinstance(reduction_width, str):
            return None
        fused = bool(wide and heap.feedback) and self.choices.pick("order", ["fused", "separate"]) == "fused"
        return Tiling(product_width, reduction_width, fused)

    def _quotient_limb(self, heap: PartialProducts, columns: Columns, column: int) -> Value:
        assert heap.feedback
        self.settle(columns, column + 1)
        word = columns.words[column][0] if columns.words[column] else self.zero
        return self.multiply_low((word,), heap.feedback.factor)[0] if heap.feedback.factor and word.max else word

    def _step(self, columns: Columns, step: TileRow, quotient: list[Value]) -> None:
        x, *ys = (quotient[limb] if isinstance(limb, int) else limb for limb in (step.x, *step.ys))
        for column, (planned, y) in enumerate(zip(step.ys, ys), step.column):
            if not x.max * y.max:
                columns.products_left[column] -= isinstance(planned, int) or planned.max > 0
        if step.sign_of:
            last = step.column + len(ys) - 1
            columns.count(x.max, last)
            columns.put(last, self.if_negative(step.sign_of, (x,))[0])
        while ys and not ys[-1].max:
            ys.pop()
        if x.max and ys:
            columns.count(x.max * sum(y.max << (index * self.bits) for index, y in enumerate(ys)), step.column)
            self.row(columns, x, ys, step.column)
