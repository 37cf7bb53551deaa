"""Vector instructions as values. A word stands for one integer in each lane, and holds it modulo 2^64."""

from dataclasses import dataclass
from typing import NamedTuple

from fpgen.contract.lanes import LIMB_BITS

WORD_BITS = 64
LIMB_MASK = (1 << LIMB_BITS) - 1
EITHER_PORT, SHIFT_PORT, SHUFFLE_PORT = (0, 5), (0,), (5,)


class Opcode(NamedTuple):
    """In `text`, {0} is the result and the operands follow. Timings are those of Ice Lake Xeon."""

    text: str
    latency: int = 1
    ports: tuple[int, ...] = EITHER_PORT
    overwrites: bool = False  # its first operand
    commutes: bool = False  # in its last two operands
    reads_memory: bool = True  # whether its last operand may lie there


CONSTANT, INPUT = Opcode("constant", 0, ()), Opcode("input", 0, ())  # no instructions: they lie in memory
COPY = Opcode("", 0, (), overwrites=True, reads_memory=False)
ADD = Opcode("vpaddq {2}, {1}, {0}", commutes=True)
SUBTRACT = Opcode("vpsubq {2}, {1}, {0}")
AND = Opcode("vpandq {2}, {1}, {0}", commutes=True)
_PRODUCT_LATENCY = 5  # fitted to timings: it is longer on the second port than the first one's 4
LOW_PRODUCT = Opcode("vpmadd52luq {3}, {2}, {0}", _PRODUCT_LATENCY, overwrites=True, commutes=True)
HIGH_PRODUCT = Opcode("vpmadd52huq {3}, {2}, {0}", _PRODUCT_LATENCY, overwrites=True, commutes=True)
SHIFT_LEFT = Opcode("vpsllq ${immediate}, {1}, {0}", ports=SHIFT_PORT)
SHIFT_RIGHT = Opcode("vpsrlq ${immediate}, {1}, {0}", ports=SHIFT_PORT)
SHIFT_SIGNED = Opcode("vpsraq ${immediate}, {1}, {0}", ports=SHIFT_PORT)
SELECT = Opcode("vpternlogq $0xb8, {3}, {2}, {0}", overwrites=True)  # {2} ? {3} : {1}, bit by bit
FLAG = Opcode("kmovw {flag}, %k1\nvpternlogq $0xff, {0}, {0}, {0}{{%k1}}{{z}}", 4, SHUFFLE_PORT, reads_memory=False)
FIRST_PAIR = Opcode("vbroadcasti32x4 {place}, {0}", 7, (), reads_memory=False)
INSERT_PAIR = Opcode("vinserti32x4 ${immediate}, {place}, {1}, {0}", reads_memory=False)
EVEN_WORDS = Opcode("vpunpcklqdq {2}, {1}, {0}", ports=SHUFFLE_PORT)
ODD_WORDS = Opcode("vpunpckhqdq {2}, {1}, {0}", ports=SHUFFLE_PORT)
STORE = Opcode("vmovdqu64 {1}, {place}", ports=(), reads_memory=False)
STORE_PAIR = Opcode("vextracti32x4 ${immediate}, {1}, {place}", ports=(), reads_memory=False)


class Place(NamedTuple):
    argument: str
    offset: int = 0  # in bytes


@dataclass(eq=False, slots=True)
class Word:
    op: Opcode
    operands: tuple["Word", ...] = ()
    least: int = 0
    most: int = (1 << WORD_BITS) - 1
    immediate: int = 0
    place: Place | None = None
    name: str = ""  # for the prover

    @property
    def is_zero(self) -> bool:
        return self.least == self.most == 0

    @property
    def magnitude(self) -> int:
        return max(-self.least, self.most)


class Program:
    """Makes words, and leaves out every instruction whose result the bounds give away."""

    def __init__(self) -> None:
        self.words: list[Word] = []
        self.stores: list[Word] = []  # they come last, so that an output may be an input
        self._constants: dict[int, Word] = {}
        self.zero = self.constant(0)

    def constant(self, value: int) -> Word:
        return self._constants.setdefault(value, Word(CONSTANT, (), value, value))

    def emit(self, word: Word) -> Word:
        if word.least == word.most:
            return self.constant(word.least)
        self.words.append(word)
        return word

    def add(self, x: Word, y: Word) -> Word:
        if x.is_zero or y.is_zero:
            return y if x.is_zero else x
        return self.emit(Word(ADD, (x, y), x.least + y.least, x.most + y.most))

    def subtract(self, x: Word, y: Word) -> Word:
        return x if y.is_zero else self.emit(Word(SUBTRACT, (x, y), x.least - y.most, x.most - y.least))

    def low_bits(self, x: Word, bits: int) -> Word:
        if x.least >= 0 and x.most < (1 << bits):
            return x
        return self.emit(Word(AND, (x, self.constant((1 << bits) - 1)), *_remainders(x.least, x.most, bits)))

    def shift_left(self, x: Word, count: int) -> Word:
        if count <= 1:  # an addition can take either port
            return self.add(x, x) if count else x
        return self.emit(Word(SHIFT_LEFT, (x,), x.least << count, x.most << count, count))

    def shift_right(self, x: Word, count: int) -> Word:
        is_signed = x.least < 0
        assert x.magnitude < 1 << (WORD_BITS - is_signed)
        op = SHIFT_SIGNED if is_signed else SHIFT_RIGHT
        return self.emit(Word(op, (x,), x.least >> count, x.most >> count, count)) if count else x

    def low_product(self, total: Word, x: Word, y: Word) -> Word:
        """The total, plus the low half of the product of the low 52 bits of x and y."""
        least, most = _remainders(*_products(x, y), LIMB_BITS)
        if y.op is CONSTANT and y.least:  # the product has its trailing zeros
            most -= most % (y.least & -y.least)
        return self._accumulate(LOW_PRODUCT, total, x, y, least, most)

    def high_product(self, total: Word, x: Word, y: Word) -> Word:
        least, most = _products(x, y)
        return self._accumulate(HIGH_PRODUCT, total, x, y, least >> LIMB_BITS, most >> LIMB_BITS)

    def _accumulate(self, op: Opcode, total: Word, x: Word, y: Word, least: int, most: int) -> Word:
        if least == most:
            return self.add(total, self.constant(least))
        return self.emit(Word(op, (total, x, y), total.least + least, total.most + most))

    def select(self, mask: Word, if_set: Word, if_clear: Word) -> Word:
        """A mask stands for 0 or -1."""
        least, most = min(if_set.least, if_clear.least), max(if_set.most, if_clear.most)
        return self.emit(Word(SELECT, (if_clear, mask, if_set), least, most))

    def store(self, op: Opcode, word: Word, place: Place, immediate: int = 0) -> None:
        if word.op is INPUT:  # an earlier store may overwrite it
            word = self.emit(Word(COPY, (word,)))
        self.stores.append(Word(op, (word,), immediate=immediate, place=place))


def _remainders(least: int, most: int, bits: int) -> tuple[int, int]:
    mask = (1 << bits) - 1
    return (least & mask, most & mask) if least >> bits == most >> bits else (0, mask)


def _products(x: Word, y: Word) -> tuple[int, int]:
    (x_least, x_most), (y_least, y_most) = (_remainders(word.least, word.most, LIMB_BITS) for word in (x, y))
    return x_least * y_least, x_most * y_most
