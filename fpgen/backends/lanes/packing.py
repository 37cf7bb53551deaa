"""Between eight ordinary elements in memory and limbs across lanes: a transposition, and a change of limb size."""

from collections.abc import Sequence

from fpgen.backends.lanes import words
from fpgen.backends.lanes.numbers import LaneNumber, length_of
from fpgen.backends.lanes.words import WORD_BITS, LanePlace, LaneProgram, LaneWord
from fpgen.contract.lanes import LANES, LIMB_BITS

_WORD_BYTES = WORD_BITS // 8
_PAIRS = LANES // 2  # in a vector


class Rows:
    """An ordinary array: a row of words for each lane.

    Words move in pairs, one pair to each quarter of a vector. That touches nothing outside the rows, and leaves
    most of the shuffling to the load and store units.
    """

    def __init__(self, program: LaneProgram, argument: str, length: int) -> None:
        self._program, self._argument, self._length = program, argument, length
        self._pairs: dict[int, tuple[LaneWord, LaneWord]] = {}
        self._columns: dict[int, LaneWord] = {}

    def load(self, column: int, most: int) -> LaneWord:
        if self._length == 1:
            return LaneWord(words.INPUT, most=most, place=LanePlace(self._argument))
        if column not in self._columns:
            first = self._first_of_pair(column)
            if first not in self._pairs:
                self._pairs[first] = self._load_pairs(first, 0), self._load_pairs(first, 1)
            op = words.EVEN_WORDS if column == first else words.ODD_WORDS
            self._columns[column] = self._program.emit(LaneWord(op, self._pairs[first], most=most))
        return self._columns[column]

    def store(self, columns: Sequence[LaneWord]) -> None:
        if self._length == 1:
            self._program.store(words.STORE, columns[0], LanePlace(self._argument))
            return
        for first in map(self._first_of_pair, range(0, self._length, 2)):
            for parity, op in enumerate((words.EVEN_WORDS, words.ODD_WORDS)):
                pairs = self._program.emit(LaneWord(op, (columns[first], columns[first + 1])))
                for quarter in range(_PAIRS):
                    self._program.store(words.STORE_PAIR, pairs, self._place(2 * quarter + parity, first), quarter)

    def _first_of_pair(self, column: int) -> int:
        """In a row of odd length, the last two pairs overlap."""
        return min(column - column % 2, self._length - 2)

    def _load_pairs(self, first: int, parity: int) -> LaneWord:
        """From the even lanes' rows, or from the odd ones'."""
        pairs = self._program.emit(LaneWord(words.FIRST_PAIR, place=self._place(parity, first)))
        for quarter in range(1, _PAIRS):
            place = self._place(2 * quarter + parity, first)
            pairs = self._program.emit(LaneWord(words.INSERT_PAIR, (pairs,), immediate=quarter, place=place))
        return pairs

    def _place(self, lane: int, column: int) -> LanePlace:
        return LanePlace(self._argument, _WORD_BYTES * (lane * self._length + column))


def unpack(program: LaneProgram, columns: Sequence[LaneWord], most: int, shift: int) -> LaneNumber:
    """The limbs of a number in 64-bit words, times 2^shift."""
    limbs, waiting = list[LaneWord](), list(columns)
    rest, bits = program.zero, shift  # what no limb has taken yet
    while len(limbs) < length_of(most << shift):
        if bits >= LIMB_BITS or not waiting:
            limbs.append(program.low_bits(rest, LIMB_BITS))
            rest, bits = program.shift_right(rest, LIMB_BITS), bits - LIMB_BITS
        elif not bits:
            rest, bits = waiting.pop(0), WORD_BITS
        else:  # one product shifts, masks and adds
            word = waiting.pop(0)
            limbs.append(program.low_product(rest, word, program.constant(1 << bits)))
            rest, bits = program.shift_right(word, LIMB_BITS - bits), bits + WORD_BITS - LIMB_BITS
    return LaneNumber(tuple(limbs), 0, most << shift)


def pack(program: LaneProgram, number: LaneNumber, length: int) -> list[LaneWord]:
    """A carried number in 64-bit words."""
    columns = [program.zero] * (length + 2)
    for index, limb in enumerate(number.words):
        column, start = divmod(LIMB_BITS * index, WORD_BITS)
        room = min(WORD_BITS - start, LIMB_BITS)
        columns[column] = program.add(columns[column], program.shift_left(program.low_bits(limb, room), start))
        columns[column + 1] = program.shift_right(limb, room)
    assert all(word.is_zero for word in columns[length:])
    return columns[:length]
