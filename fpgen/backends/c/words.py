"""Statements on single words, with the carries and products that their bounds rule out left away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fpgen.compiler.ir import Word


@dataclass(eq=False, slots=True)
class CWord(Word):
    is_carry: bool = False


class CStatement(NamedTuple):
    """`form` has a {} for each result and then each operand. One with no result is there for its effect."""

    form: str
    results: tuple[CWord, ...]
    operands: tuple[CWord, ...]
    price: float = 1  # in additions of words
    without_high: str | None = None  # a cheaper form, for when the second result is not read
    settled: str | None = None  # the form for when the result is read inside a carry chain


ZERO = CWord(0, 0)
PRODUCT_PRICE = 3


def constant(value: int) -> CWord:
    return CWord(value, value) if value else ZERO


def word_at(cells: Sequence[CWord], index: int) -> CWord:
    return cells[index] if 0 <= index < len(cells) else ZERO


class Words:
    def __init__(self, bits: int, fuses_products: bool) -> None:
        """A fused product and two words are one double word, which needs no carry flag."""
        self.bits, self.ones, self.fuses_products = bits, (1 << bits) - 1, fuses_products
        self.statements: list[CStatement] = []
        self._hidden: dict[CWord, CWord] = {}

    def value(self, expression: str, largest: int, *operands: CWord, price: float = 1) -> CWord:
        if not largest:
            return ZERO
        result = CWord(min(largest, self.ones))
        settled = f"{{}} = SETTLED({expression});" if price else None
        self.statements.append(CStatement(f"{{}} = {expression};", (result,), operands, price, settled=settled))
        return result

    def hidden(self, cell: CWord) -> CWord:
        """A mask or a bit, which a compiler that knew it for one could turn into a branch."""
        if cell.constant is None and cell not in self._hidden:
            self._hidden[cell] = self.value("opaque({})", cell.max, cell, price=0)
        return self._hidden.get(cell, cell)

    def add(self, x: CWord, y: CWord, carry: CWord) -> tuple[CWord, CWord]:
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
        low, out = CWord(min(largest, self.ones)), CWord(1, is_carry=True)
        self.statements.append(CStatement("ADD({}, {}, {}, {}, {});", (low, out), (x, y, carry)))
        return low, out if largest > self.ones else ZERO

    def subtract(self, x: CWord, y: CWord, borrow: CWord) -> tuple[CWord, CWord]:
        if not (y.max or borrow.max):
            return x, ZERO
        low, out = CWord(self.ones), CWord(1, is_carry=True)
        self.statements.append(CStatement("SUB({}, {}, {}, {}, {});", (low, out), (x, y, borrow)))
        return low, out

    def chain(self, xs: Sequence[CWord], ys: Sequence[CWord], length: int, carry: CWord = ZERO) -> list[CWord]:
        total = []
        for index in range(length):
            low, carry = self.add(word_at(xs, index), word_at(ys, index), carry)
            total.append(low)
        return total

    def funnel(self, high: CWord, low: CWord, shift: int) -> CWord:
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

    def multiply(self, x: CWord, y: CWord) -> tuple[CWord, CWord]:
        """The low word and the high one."""
        largest = x.max * y.max
        if not largest or 1 in (x.constant, y.constant):
            return (y if x.constant == 1 else x) if largest else ZERO, ZERO
        x, y = self._factor(x), self._factor(y)
        if largest <= self.ones:
            return self.value("TIMES({}, {})", largest, x, y, price=self._price(x, y)), ZERO
        low, high = CWord(self.ones), CWord(largest >> self.bits)
        statement = CStatement("MUL({}, {}, {}, {});", (low, high), (x, y), self._price(x, y), "{} = TIMES({}, {});")
        self.statements.append(statement)
        return low, high

    def multiply_add(self, x: CWord, y: CWord, first: CWord, second: CWord) -> tuple[CWord, CWord]:
        """x * y and two more words, which never overflow two words."""
        largest = x.max * y.max + first.max + second.max
        if not x.max * y.max and not (first.max and second.max):
            return first if first.max else second, ZERO
        x, y = self._factor(x), self._factor(y)
        low, high = CWord(min(largest, self.ones)), CWord(largest >> self.bits)
        price = self._price(x, y) + bool(first.max) + bool(second.max)
        forms = "MAC({}, {}, {}, {}, {}, {});", "{} = TIMES({}, {}) + {} + {};"
        self.statements.append(CStatement(forms[0], (low, high), (x, y, first, second), price, forms[1]))
        return low, high if high.max else ZERO

    def _factor(self, cell: CWord) -> CWord:
        return self.hidden(cell) if cell.max < 4 else cell

    @staticmethod
    def _price(x: CWord, y: CWord) -> float:
        """A compiler shifts for a power of two."""
        bits = min((cell.constant.bit_count() for cell in (x, y) if cell.constant is not None), default=2)
        return min(bits * 2, PRODUCT_PRICE)
