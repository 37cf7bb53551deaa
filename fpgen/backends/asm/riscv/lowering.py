"""Products on RISC-V. A product takes two waiting words, whose carries its high half absorbs: eight instructions."""

from collections.abc import Iterable

from fpgen.backends.asm.lower.partial_products import Limb
from fpgen.backends.asm.lower.rows import Columns
from fpgen.backends.asm.lower.sums import BY_ROWS, DOUBLED_OPERAND
from fpgen.backends.asm.lower.tiling import WHOLE_ROWS
from fpgen.backends.asm.mir.instructions import Value
from fpgen.backends.asm.riscv.words import RiscvWords

_TILE_WIDTHS = (8, 10, 6, 4)
_LONGEST_WHOLE_ROW = 9  # the running sum and one operand then fit the registers


class RiscvLowering(RiscvWords):
    square_methods = (DOUBLED_OPERAND, BY_ROWS)

    def widths(self, limbs: int) -> list[int | str]:
        tiles: list[int | str] = [width for width in _TILE_WIDTHS if width < limbs]
        return [WHOLE_ROWS, *tiles] if limbs <= _LONGEST_WHOLE_ROW else [*tiles, WHOLE_ROWS]

    def multiply_low(self, x: Limb, y: Limb) -> Limb:
        if y[0].constant == self.ones:
            return (self.compute("sub", self.zero, x[0]),)
        return (self.compute("mul", x[0], y[0]),)

    def multiply(self, x: Limb, y: Limb) -> list[Value]:
        (a,), (b,) = x, y
        if not (largest := a.max * b.max):
            return [self.zero, self.zero]
        high = self.compute("mulhu", a, b, largest >> self.bits, floats=True) if largest > self.ones else self.zero
        return [self.compute("mul", a, b, largest, floats=True), high]

    def add_doubled(self, words: list[Value], addend: Iterable[Value], length: int) -> list[Value]:
        return self.add(self.double(self.padded(words, length)), list(addend), length)

    def row(self, columns: Columns, x: Value, ys: list[Value], start: int) -> None:
        for column, y in enumerate(ys, start):
            is_cleared = columns.clears and column == start
            if 1 in (x.constant, y.constant):
                columns.put(column, y if x.constant == 1 else x)
                if is_cleared:
                    self._settle_column(columns, column)
            elif is_cleared and len(columns.words[column]) == 1:
                self._clear(columns, column, x, y)
            elif y.max:
                self._accumulate(columns, column, x, y)

    def _clear(self, columns: Columns, column: int, x: Value, y: Value) -> None:
        """A sum that is 0 or a power of two carries unless its first word is zero, so it needs no low half."""
        carry = self.compute("sltu", self.zero, columns.words[column].pop(), 1)
        largest = (x.max * y.max) >> self.bits
        columns.put(column + 1, self.compute("add", self.compute("mulhu", x, y), carry, largest + 1))

    def _accumulate(self, columns: Columns, column: int, x: Value, y: Value) -> None:
        largest, words, waiting = x.max * y.max, list[Value](), columns.words[column]
        if largest <= self.ones:
            columns.put(column, self.compute("mul", x, y, largest))
            return
        carries = columns.cap(column + 1) > 0
        while waiting and (not carries or not (largest + waiting[-1].max) >> (2 * self.bits)):
            words.append(waiting.pop())
            largest += words[-1].max
        words = self.merge_small(words) if carries else words
        high = self.compute("mulhu", x, y) if carries else self.zero
        low = self.compute("mul", x, y)
        low, high = self.add_up(self.partial(low) if words else low, high, words, carries)
        columns.put(column, low)
        if carries:
            columns.put(column + 1, high.narrow(largest >> self.bits))

    def settle(self, columns: Columns, stop: int) -> None:
        """A column at a time, counting its carries in one word."""
        for column in range(columns.settled, stop):
            self._settle_column(columns, column)
        columns.settled = max(columns.settled, stop)

    def _settle_column(self, columns: Columns, column: int) -> None:
        if len(words := columns.words[column]) > 1:
            columns.words[column] = []
            low, high = self.add_words(words, carries=columns.cap(column + 1) > 0)
            columns.put(column, low)
            columns.put(column + 1, high)
