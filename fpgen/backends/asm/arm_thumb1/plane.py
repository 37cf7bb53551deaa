"""Words that wait to be added, by column. Rows of products join them in one carry chain each."""

from collections.abc import Callable, Sequence

from fpgen.backends.asm.arm_thumb1.lowering import Thumb1Words
from fpgen.backends.asm.mir.instructions import Value

_LOOK_BACK = 2  # the columns before a row whose waiting words its chain may add on the way


class Plane:
    def __init__(self, lowering: Thumb1Words, length: int) -> None:
        """Whatever would reach column `length` is dropped."""
        self._lowering, self.length = lowering, length
        self.waiting: list[list[Value]] = [[] for _ in range(length)]
        self._window: dict[int, Value] = {}  # the last row's results, which are in registers

    def put(self, column: int, word: Value) -> None:
        """Two words whose sum cannot carry become one at once. A bit stays, to enter a chain as its carry."""
        if column >= self.length or not word.max:
            return
        words = self.waiting[column]
        if words and words[-1].max + word.max <= self._lowering.ones and max(words[-1].max, word.max) > 1:
            word = self._lowering.add_quietly(words.pop(), word)
        words.append(word)

    def put_all(self, start: int, words: Sequence[Value]) -> None:
        """Words that are in memory, so that none is read before its turn."""
        for column, word in enumerate(words[: max(0, self.length - start)], start):
            if word.max:
                self.waiting[column].append(word)

    def is_blank(self, start: int, stop: int) -> bool:
        """Whether a row over these columns would add nothing, and so has no carry to lose."""
        return not any(self.waiting[max(0, start - _LOOK_BACK) : stop]) and not self._window

    def add_row(self, start: int, products: Sequence[Callable[[], Value]]) -> None:
        """Each product is made just before it is added, and must leave the carry alone."""
        self.retire(start)
        first, carry = start, False
        while 0 < first <= self.length and first > start - _LOOK_BACK and len(self.waiting[first - 1]) > 1:
            first -= 1
        for column in range(first, min(start, self.length)):
            words = self.waiting[column]
            total, carry = self._add(column, words.pop(), words.pop(), carry)
            words.append(total)
        stop = min(start + len(products), self.length)
        for column, product in zip(range(start, stop), products):
            words = self.waiting[column]
            earlier = self._window.pop(column, None) or (words.pop() if words else self._lowering.zero)
            self._window[column], carry = self._add(column, product(), earlier, carry)
        while carry:
            self._window[stop], carry = self._add(
                stop, self._window.get(stop, self._lowering.zero), self._lowering.zero, True
            )
            stop += 1

    def retire(self, stop: int) -> None:
        """No later row reaches below this column."""
        for column in sorted(column for column in self._window if column < stop):
            word = self._window.pop(column)
            if word.max:
                self.waiting[column].append(word)

    def settle(self, start: int, stop: int, span: int) -> None:
        """Leave at most one word in each of these columns. Each run of `span` is finished before the next is begun."""
        self.retire(self.length)
        stop = min(stop, self.length)
        while (first := next((at for at in range(start, stop) if len(self.waiting[at]) > 1), None)) is not None:
            start, end = first, stop if stop - first <= span + 1 else first + span
            while crowded := [at for at in range(start, end) if len(self.waiting[at]) > 1]:
                self._pass(crowded[0], crowded[-1], end)

    def word(self, column: int) -> Value:
        """Of a settled column."""
        return self.waiting[column][0] if self.waiting[column] else self._lowering.zero

    def _pass(self, first: int, last: int, end: int) -> None:
        lowering, words = self._lowering, self.waiting[first]
        bit = (
            next((word for word in words if word.max == 1 and word.constant is None), None) if len(words) > 2 else None
        )
        if carry := bit is not None:
            words.remove(bit)
            lowering.shift(bit, 1)
        for column in range(first, end):
            if column > last and not carry:
                return
            words = self.waiting[column]
            x, y = (words.pop() if words else lowering.zero for _ in range(2))
            total, carry = self._add(column, x, y, carry)
            if total.max:
                words.append(total)
        if carry:
            self.waiting[end].insert(0, self._add(end, lowering.zero, lowering.zero, True)[0])

    def _add(self, column: int, x: Value, y: Value, carry: bool) -> tuple[Value, bool]:
        return self._lowering.add_step(x, y, carry, is_last=column + 1 == self.length)
