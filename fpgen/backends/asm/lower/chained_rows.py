"""Rows on targets whose multiplier gives a product's halves and adds nothing."""

from fpgen.backends.asm.lower.rows import Columns, RowLowering
from fpgen.backends.asm.lower.tiling import WHOLE_ROWS
from fpgen.backends.asm.mir.instructions import Value
from fpgen.base.arithmetic import ceil_div


class ChainedRowLowering(RowLowering):
    """For targets that add a row's low halves with one carry chain and its high halves with another."""

    tile_widths: tuple[int, ...]  # the likeliest first

    def widths(self, limbs: int) -> list[int | str]:
        tiles = list(
            dict.fromkeys(ceil_div(limbs, ceil_div(limbs, width)) for width in self.tile_widths if width < limbs)
        )
        return [WHOLE_ROWS, *tiles] if limbs <= max(self.tile_widths) else [*tiles, WHOLE_ROWS]

    def gather(self, columns: Columns, start: int, length: int) -> tuple[list[Value], Value]:
        """The words that a row adds to, and a second one for its first column.

        Above the row, only words that the row before left, or the sum's last, are taken in: others would start a
        long ripple.
        """
        top = start + length
        words = [columns.take(column) or self.zero for column in range(start, top)]
        # After the last row, one chain adds whatever is left. If there is to be one, it takes the second word for less.
        ends_with_chain = not columns.next_row and start >= columns.settled and any(columns.words[start + 1 : top])
        extra = (None if ends_with_chain else columns.take(start)) or self.zero
        highest = top if top + 1 == len(columns.words) else columns.last_top
        if highest <= top + 1:
            words += [columns.take(column) or self.zero for column in range(top, highest + 1)]
        words = self.padded(words, max(len(words), length + 1) + any(word.max for word in words[length:]))
        while words and not columns.cap(start + len(words) - 1):
            words.pop()
        return words, extra

    def scatter(self, columns: Columns, start: int, words: list[Value], top_max: int) -> None:
        if words and words[-1].name is None:
            words[-1].narrow(top_max)
        for column, word in enumerate(words, start):
            columns.put(column, word)
            if word.max:
                columns.last_top = column

    def row_length(self, x: Value, ys: list[Value], words: list[Value], extra: Value) -> tuple[int, int]:
        """How many words the row's own sum needs, and the largest value of the last of them."""
        parts = [x.max * y.max for y in ys]
        total = extra.max + sum(
            part << (i * self.bits) for values in (parts, [w.max for w in words]) for i, part in enumerate(values)
        )
        length = min(len(words), ceil_div(total.bit_length(), self.bits))
        return length, min(self.ones, total >> (max(0, length - 1) * self.bits))
