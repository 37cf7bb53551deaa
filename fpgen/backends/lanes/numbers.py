"""Numbers whose limbs may run over or below zero, and the carries that bring them back."""

from collections.abc import Sequence
from itertools import count, zip_longest
from typing import NamedTuple

from fpgen.backends.lanes.words import COPY, LIMB_MASK, WORD_BITS, LaneProgram, LaneWord
from fpgen.base.arithmetic import ceil_div
from fpgen.contract.lanes import LIMB_BITS


class LaneNumber(NamedTuple):
    words: tuple[LaneWord, ...]  # word i has the weight 2^(52 i)
    least: int
    most: int

    @property
    def is_carried(self) -> bool:
        """Whether each word is a limb that the multiplier takes whole."""
        return all(word.least >= 0 and word.most <= LIMB_MASK for word in self.words)


def weighted(values: Sequence[int], bits: int = LIMB_BITS) -> int:
    return sum(value << (bits * index) for index, value in enumerate(values))


def limbs_of(value: int, length: int) -> list[int]:
    """The last takes all that is left, and the sign."""
    low = [(value >> (LIMB_BITS * index)) & LIMB_MASK for index in range(length - 1)]
    return [*low, value >> (LIMB_BITS * (length - 1))]


def length_of(value: int) -> int:
    return max(1, ceil_div(value.bit_length(), LIMB_BITS))


def top_range(words: Sequence[LaneWord], least: int, most: int, bits: int = LIMB_BITS) -> tuple[int, int]:
    """What the bounds of a whole number say of its last word."""
    *lower, top = words
    place = bits * len(lower)
    below_least, below_most = weighted([one.least for one in lower], bits), weighted([one.most for one in lower], bits)
    return max(top.least, -((below_most - least) >> place)), min(top.most, (most - below_least) >> place)


class LaneNumbers:
    def __init__(self, program: LaneProgram) -> None:
        self.program = program
        self._names = count(1)

    def constant(self, value: int) -> LaneNumber:
        return LaneNumber(tuple(map(self.program.constant, limbs_of(value, length_of(value)))), value, value)

    def named(self, number: LaneNumber) -> LaneNumber:
        """A step of the proof ends here. Only then does the prover know what the number's bounds say of its words."""
        if number.least == number.most:
            return self.constant(number.least)
        name, words = f"t{next(self._names)}", []
        ranges = [*((word.least, word.most) for word in number.words[:-1]), top_range(*number)]
        for index, (word, (least, most)) in enumerate(zip(number.words, ranges)):
            self.program.words.append(LaneWord(COPY, (word,), least, most, name=f"{name}[{index}]"))
            words.append(self.program.constant(least) if least == most else self.program.words[-1])
        return number._replace(words=tuple(words))

    def plus(self, number: LaneNumber, limbs: Sequence[int]) -> LaneNumber:
        program, value = self.program, weighted(limbs)
        pairs = zip_longest(number.words, map(program.constant, limbs), fillvalue=program.zero)
        return LaneNumber(tuple(program.add(*pair) for pair in pairs), number.least + value, number.most + value)

    def carried(self, number: LaneNumber) -> LaneNumber:
        """A number that is not negative, in as few limbs as hold it."""
        assert number.least >= 0
        return self.named(number._replace(words=self._ripple(number.words, length_of(number.most))))

    def _ripple(self, words: Sequence[LaneWord], length: int) -> tuple[LaneWord, ...]:
        program = self.program
        *lower, top = [*words, *[program.zero] * (length - len(words))]
        while len(lower) >= length:  # these cancel, so it does no harm that they run out of the word
            top = program.add(lower.pop(), program.shift_left(top, LIMB_BITS))
        limbs, carry = [], program.zero
        for word in lower:
            word = program.add(word, carry)
            limbs.append(program.low_bits(word, LIMB_BITS))
            carry = program.shift_right(word, LIMB_BITS)
        return *limbs, program.add(top, carry)

    def select(self, mask: LaneWord, if_set: LaneNumber, if_clear: LaneNumber) -> LaneNumber:
        least, most = min(if_set.least, if_clear.least), max(if_set.most, if_clear.most)
        return self.named(LaneNumber(self._select(mask, if_set.words, if_clear.words), least, most))

    def _select(self, mask: LaneWord, if_set: Sequence[LaneWord], if_clear: Sequence[LaneWord]) -> tuple[LaneWord, ...]:
        pairs = zip_longest(if_set, if_clear, fillvalue=self.program.zero)
        return tuple(self.program.select(mask, *pair) for pair in pairs)

    def below(self, number: LaneNumber, modulus: int) -> LaneNumber:
        """The remainder of a carried number below twice the modulus."""
        if number.most < modulus:
            return number
        length = len(number.words)
        less = self._ripple(self.plus(number, limbs_of(-modulus, length)).words, length)
        is_negative = self.program.shift_right(less[-1], WORD_BITS - 1)
        return self.named(LaneNumber(self._select(is_negative, number.words, less), 0, modulus - 1))
