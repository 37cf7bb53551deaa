"""Vector instructions as values. A word stands for one integer in each lane, and holds it modulo 2^64."""

from dataclasses import dataclass
from typing import NamedTuple

from fpgen.contract.lanes import LIMB_BITS

WORD_BITS = 64
LIMB_MASK = (1 << LIMB_BITS) - 1
EITHER_PORT, SHIFT_PORT, SHUFFLE_PORT = (0, 5), (0,), (5,)


class LaneOpcode(NamedTuple):
    """In `text`, {0} is the result and the operands follow. Timings are those of Ice Lake Xeon."""

    text: str
    latency: int = 1
    ports: tuple[int, ...] = EITHER_PORT
    overwrites: bool = False  # its first operand
    commutes: bool = False  # in its last two operands
    reads_memory: bool = True  # whether its last operand may lie there


CONSTANT, INPUT = LaneOpcode("constant", 0, ()), LaneOpcode("input", 0, ())  # no instructions: they lie in memory
COPY = LaneOpcode("", 0, (), overwrites=True, reads_memory=False)
ADD = LaneOpcode("vpaddq {2}, {1}, {0}", commutes=True)
SUBTRACT = LaneOpcode("vpsubq {2}, {1}, {0}")
AND = LaneOpcode("vpandq {2}, {1}, {0}", commutes=True)
_PRODUCT_LATENCY = 5  # fitted to timings: it is longer on the second port than the first one's 4
LOW_PRODUCT = LaneOpcode("vpmadd52luq {3}, {2}, {0}", _PRODUCT_LATENCY, overwrites=True, commutes=True)
HIGH_PRODUCT = LaneOpcode("vpmadd52huq {3}, {2}, {0}", _PRODUCT_LATENCY, overwrites=True, commutes=True)
SHIFT_LEFT = LaneOpcode("vpsllq ${immediate}, {1}, {0}", ports=SHIFT_PORT)
SHIFT_RIGHT = LaneOpcode("vpsrlq ${immediate}, {1}, {0}", ports=SHIFT_PORT)
SHIFT_SIGNED = LaneOpcode("vpsraq ${immediate}, {1}, {0}", ports=SHIFT_PORT)
SELECT = LaneOpcode("vpternlogq $0xb8, {3}, {2}, {0}", overwrites=True)  # {2} ? {3} : {1}, bit by bit
FLAG = LaneOpcode("kmovw {flag}, %k1\nvpternlogq $0xff, {0}, {0}, {0}{{%k1}}{{z}}", 4, SHUFFLE_PORT, reads_memory=False)
FIRST_PAIR = LaneOpcode("vbroadcasti32x4 {place}, {0}", 7, (), reads_memory=False)
INSERT_PAIR = LaneOpcode("vinserti32x4 ${immediate}, {place}, {1}, {0}", reads_memory=False)
EVEN_WORDS = LaneOpcode("vpunpcklqdq {2}, {1}, {0}", ports=SHUFFLE_PORT)
ODD_WORDS = LaneOpcode("vpunpckhqdq {2}, {1}, {0}", ports=SHUFFLE_PORT)
STORE = LaneOpcode("vmovdqu64 {1}, {place}", ports=(), reads_memory=False)
STORE_PAIR = LaneOpcode("vextracti32x4 ${immediate}, {1}, {place}", ports=(), reads_memory=False)


class LanePlace(NamedTuple):
    argument: str
    offset: int = 0  # in bytes


@dataclass(eq=False, slots=True)
class LaneWord:
    op: LaneOpcode
    operands: tuple["LaneWord", ...] = ()
    least: int = 0
    most: int = (1 << WORD_BITS) - 1
    immediate: int = 0
    place: LanePlace | None = None
    name: str = ""  # for the prover

    @property
    def is_zero(self) -> bool:
        return self.least == self.most == 0

    @property
    def magnitude(self) -> int:
        return max(-self.least, self.most)


class LaneProgram:
    """Makes words, and leaves out every instruction whose result the bounds give away."""

    def __init__(self) -> None:
        self.words: list[LaneWord] = []
        self.stores: list[LaneWord] = []  # they come last, so that an output may be an input
        self._constants: dict[int, LaneWord] = {}
        self.zero = self.constant(0)

    def constant(self, value: int) -> LaneWord:
        return self._constants.setdefault(value, LaneWord(CONSTANT, (), value, value))

    def emit(self, word: LaneWord) -> LaneWord:
        if word.least == word.most:
            return self.constant(word.least)
        self.words.append(word)
        return word

    def add(self, x: LaneWord, y: LaneWord) -> LaneWord:
        if x.is_zero or y.is_zero:
            return y if x.is_zero else x
        return self.emit(LaneWord(ADD, (x, y), x.least + y.least, x.most + y.most))

    def subtract(self, x: LaneWord, y: LaneWord) -> LaneWord:
        return x if y.is_zero else self.emit(LaneWord(SUBTRACT, (x, y), x.least - y.most, x.most - y.least))

    def low_bits(self, x: LaneWord, bits: int) -> LaneWord:
        if x.least >= 0 and x.most < (1 << bits):
            return x
        return self.emit(LaneWord(AND, (x, self.constant((1 << bits) - 1)), *_remainders(x.least, x.most, bits)))

    def shift_left(self, x: LaneWord, count: int) -> LaneWord:
        if count <= 1:  # an addition can take either port
            return self.add(x, x) if count else x
        return self.emit(LaneWord(SHIFT_LEFT, (x,), x.least << count, x.most << count, count))

    def shift_right(self, x: LaneWord, count: int) -> LaneWord:
        is_signed = x.least < 0
        assert x.magnitude < 1 << (WORD_BITS - is_signed)
        op = SHIFT_SIGNED if is_signed else SHIFT_RIGHT
        return self.emit(LaneWord(op, (x,), x.least >> count, x.most >> count, count)) if count else x

    def low_product(self, total: LaneWord, x: LaneWord, y: LaneWord) -> LaneWord:
        """The total, plus the low half of the product of the low 52 bits of x and y."""
        least, most = _remainders(*_products(x, y), LIMB_BITS)
        if y.op is CONSTANT and y.least:  # the product has its trailing zeros
            most -= most % (y.least & -y.least)
        return self._accumulate(LOW_PRODUCT, total, x, y, least, most)

    def high_product(self, total: LaneWord, x: LaneWord, y: LaneWord) -> LaneWord:
        least, most = _products(x, y)
        return self._accumulate(HIGH_PRODUCT, total, x, y, least >> LIMB_BITS, most >> LIMB_BITS)

    def _accumulate(self, op: LaneOpcode, total: LaneWord, x: LaneWord, y: LaneWord, least: int, most: int) -> LaneWord:
        if least == most:
            return self.add(total, self.constant(least))
        return self.emit(LaneWord(op, (total, x, y), total.least + least, total.most + most))

    def select(self, mask: LaneWord, if_set: LaneWord, if_clear: LaneWord) -> LaneWord:
        """A mask stands for 0 or -1."""
        least, most = min(if_set.least, if_clear.least), max(if_set.most, if_clear.most)
        return self.emit(LaneWord(SELECT, (if_clear, mask, if_set), least, most))

    def store(self, op: LaneOpcode, word: LaneWord, place: LanePlace, immediate: int = 0) -> None:
        if word.op is INPUT:  # an earlier store may overwrite it
            word = self.emit(LaneWord(COPY, (word,)))
        self.stores.append(LaneWord(op, (word,), immediate=immediate, place=place))


def _remainders(least: int, most: int, bits: int) -> tuple[int, int]:
    mask = (1 << bits) - 1
    return (least & mask, most & mask) if least >> bits == most >> bits else (0, mask)


def _products(x: LaneWord, y: LaneWord) -> tuple[int, int]:
    (x_least, x_most), (y_least, y_most) = (_remainders(word.least, word.most, LIMB_BITS) for word in (x, y))
    return x_least * y_least, x_most * y_most
