"""Words and multi-word numbers, each with the largest value that it can take."""

from dataclasses import dataclass
from typing import Self


class BoundError(AssertionError):
    """A number is outside the range that an algorithm gave it, or needs it in."""


def require(holds: bool, precondition: str) -> None:
    """An algorithm states what it needs of its operands' bounds, so that it is never applied beyond them."""
    if not holds:
        raise BoundError(f"an algorithm was applied beyond its bounds: {precondition}")


@dataclass(eq=False, slots=True)
class Word:
    """Assigned once, by one operation."""

    max: int
    constant: int | None = None

    def narrow(self, largest: int) -> Self:
        """Take note of a bound that was learnt after the word was made."""
        if self.constant is None and largest < self.max:
            self.max = largest
        return self


@dataclass(frozen=True, eq=False, slots=True)
class Number:
    """Little-endian words. Words past the end count as zero."""

    words: tuple[Word, ...]
    word_bits: int
    max: int

    @classmethod
    def fresh(cls, largest: int, word_bits: int) -> "Number":
        ones = (1 << word_bits) - 1
        starts = range(0, largest.bit_length(), word_bits)
        return cls(tuple(Word(min(ones, largest >> start)) for start in starts), word_bits, largest)

    @classmethod
    def of(cls, value: int, word_bits: int) -> "Number":
        digits = [(value >> start) & ((1 << word_bits) - 1) for start in range(0, value.bit_length(), word_bits)]
        return cls(tuple(Word(digit, digit) for digit in digits), word_bits, value)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, span: slice) -> "Number":
        start = span.indices(len(self))[0]
        words = self.words[span]
        by_words = sum(word.max << (index * self.word_bits) for index, word in enumerate(words))
        return Number(words, self.word_bits, min(by_words, self.max >> (start * self.word_bits)))

    def below(self, high: "Number", position: int) -> "Number":
        """This number, with `high` placed from word `position` on."""
        assert len(self) <= position
        if not high.words:
            return self
        padding = (Word(0, 0),) * (position - len(self))
        largest = self.max + (high.max << (position * self.word_bits))
        return Number(self.words + padding + high.words, self.word_bits, largest)

    @property
    def is_constant(self) -> bool:
        return all(word.constant is not None for word in self.words)

    @property
    def nonzero_words(self) -> int:
        return sum(word.max > 0 for word in self.words)
