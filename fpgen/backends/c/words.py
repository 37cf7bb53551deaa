"""Statements on single words, with the carries and products that their bounds rule out left away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(eq=False, slots=True)
class Cell:
    """One word, assigned once."""

    max: int
    constant: int | None = None
    is_carry: bool = False


class Statement(NamedTuple):
    """`form` has a {} for each result and then each operand. One with no result is there for its effect."""

    form: str
    results: tuple[Cell, ...]
    operands: tuple[Cell, ...]
    price: float = 1  # in additions of words
    without_high: str | None = None  # a cheaper form, for when the second result is not read
    settled: str | None = None  # the form for when the result is read inside a carry chain


ZERO = Cell(0, 0)
PRODUCT_PRICE = 3


def constant(value: int) -> Cell:
    return Cell(value, value) if value else ZERO


def word_at(cells: Sequence[Cell], index: int) -> Cell:
    return cells[index] if 0 <= index < len(cells) else ZERO


class Words:
    def __init__(self, bits: int) -> None:
        self.bits, self.ones = bits, (1 << bits) - 1
        self.statements: list[Statement] = []
        self._hidden: dict[Cell, Cell] = {}

    def value(self, expression: str, largest: int, *operands: Cell, price: float = 1) -> Cell:
        if not largest:
            return ZERO
        result = Cell(min(largest, self.ones))
        settled = f"{{}} = SETTLED({expression});" if price else None
        self.statements.append(Statement(f"{{}} = {expression};", (result,), operands, price, settled=settled))
        return result

    def hidden(self, cell: Cell) -> Cell:
        """A mask or a bit, which a compiler that knew it for one could turn into a branch."""
        if cell.constant is None and cell not in self._hidden:
            self._hidden[cell] = self.value("opaque({})", cell.max, cell, price=0)
        return self._hidden.get(cell, cell)

    def add(self, x: Cell, y: Cell, carry: Cell) -> tuple[Cell, Cell]:
        """The low word and the carry."""
        addends, largest = [cell for cell in (x, y, carry) if cell.max], x.max + y.max + carry.max
        if not carry.max and len(addends) < 2:
            return word_at(addends, 0), ZERO
        if not carry.max and x.constant is not None and y.constant is not None and largest <= self.ones:
            return constant(largest), ZERO
        if not carry.max and largest <= self.ones:
            return self.value("{} + {}", largest, x, y), ZERO
        if not (x.max or y.max):
            return self.value("carry_word({})", 1, carry), ZERO
        low, out = Cell(min(largest, self.ones)), Cell(1, is_carry=True)
        self.statements.append(Statement("ADD({}, {}, {}, {}, {});", (low, out), (x, y, carry)))
        return low, out if largest > self.ones else ZERO

    def subtract(self, x: Cell, y: Cell, borrow: Cell) -> tuple[Cell, Cell]:
        if not (y.max or borrow.max):
            return x, ZERO
        low, out = Cell(self.ones), Cell(1, is_carry=True)
        self.statements.append(Statement("SUB({}, {}, {}, {}, {});", (low, out), (x, y, borrow)))
        return low, out

    def chain(self, xs: Sequence[Cell], ys: Sequence[Cell], length: int, carry: Cell = ZERO) -> list[Cell]:
        total = []
        for index in range(length):
            low, carry = self.add(word_at(xs, index), word_at(ys, index), carry)
            total.append(low)
        return total

    def funnel(self, high: Cell, low: Cell, shift: int) -> Cell:
        """The word that starts `shift` bits into these two."""
        if not shift:
            return low
        rest = self.bits - shift
        largest = (high.max << rest) + (low.max >> shift)
        if not high.max:
            return self.value(f"{{}} >> {shift}", largest, low)
        if not low.max >> shift:
            return self.value(f"{{}} << {rest}", largest, high)
        return self.value(f"funnel({{}}, {{}}, {shift})", largest, high, low, price=2)

    def multiply(self, x: Cell, y: Cell) -> tuple[Cell, Cell]:
        """The low word and the high one."""
        largest = x.max * y.max
        if not largest or 1 in (x.constant, y.constant):
            return (y if x.constant == 1 else x) if largest else ZERO, ZERO
        x, y = self._factor(x), self._factor(y)
        if largest <= self.ones:
            return self.value("TIMES({}, {})", largest, x, y, price=self._price(x, y)), ZERO
        low, high = Cell(self.ones), Cell(largest >> self.bits)
        statement = Statement("MUL({}, {}, {}, {});", (low, high), (x, y), self._price(x, y), "{} = TIMES({}, {});")
        self.statements.append(statement)
        return low, high

    def multiply_add(self, x: Cell, y: Cell, first: Cell, second: Cell) -> tuple[Cell, Cell]:
        """x * y and two more words, which never overflow two words."""
        largest = x.max * y.max + first.max + second.max
        if not x.max * y.max and not (first.max and second.max):
            return first if first.max else second, ZERO
        x, y = self._factor(x), self._factor(y)
        low, high = Cell(min(largest, self.ones)), Cell(largest >> self.bits)
        price = self._price(x, y) + bool(first.max) + bool(second.max)
        forms = "MAC({}, {}, {}, {}, {}, {});", "{} = TIMES({}, {}) + {} + {};"
        self.statements.append(Statement(forms[0], (low, high), (x, y, first, second), price, forms[1]))
        return low, high if high.max else ZERO

    def _factor(self, cell: Cell) -> Cell:
        return self.hidden(cell) if cell.max < 4 else cell

    @staticmethod
    def _price(x: Cell, y: Cell) -> float:
        """A compiler shifts for a power of two."""
        bits = min((cell.constant.bit_count() for cell in (x, y) if cell.constant is not None), default=2)
        return min(bits * 2, PRODUCT_PRICE)
