"""Multi-word numbers as single variables, so that reasoning about values does not grow with their length."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from fpgen.judge.prove.algebra.kernel.variables import Variables
from fpgen.judge.prove.algebra.poly import Poly


class WholeNumbers:
    def __init__(self, variables: Variables, word_bits: int) -> None:
        self._variables, self._word_bits = variables, word_bits
        self._words: dict[int, tuple[int, ...]] = {}
        self._by_words: dict[tuple[int, ...], int] = {}
        self._containing: dict[int, list[tuple[int, int]]] = defaultdict(list)  # a word's numbers and positions
        self._above: dict[int, int | None] = {}  # the word that follows one in every number, if there is such
        self._below: dict[int, int | None] = {}

    def words(self, variable: int) -> tuple[int, ...]:
        return self._words.get(variable) or (variable,)

    def words_in(self, poly: Poly) -> set[int]:
        return {word for variable in poly.variables for word in self.words(variable)}

    def enclosing(self, poly: Poly) -> set[int]:
        """The numbers that hold part of a polynomial's, and so may bound them."""
        return {whole for variable in poly.variables for whole, _ in self._containing[self.words(variable)[-1]]}

    def number(self, words: Sequence[int]) -> int:
        """The variable for the sum of these, each a word further up. It inherits bounds from numbers round it."""
        variables, words = self._variables, tuple(words)
        if words not in self._by_words:
            for below, word, above in zip((None, *words), words, (*words[1:], None)):
                self._below[word] = below if self._below.get(word, below) == below else None
                self._above[word] = above if self._above.get(word, above) == above else None
            self._by_words[words] = words[0] if len(words) == 1 else self._define(words)
        number = self._by_words[words]
        for whole, position in self._containing[words[0]]:
            if self._words[whole][position : position + len(words)] == words:
                self.tighten(number, 0, variables.upper[whole] >> (position * self._word_bits))
        return number

    def tighten(self, variable: int, lower: int, upper: int) -> None:
        shrinks = upper < self._variables.upper[variable]
        self._variables.tighten(variable, lower, upper)
        for position, word in enumerate(self._words.get(variable, ()) if shrinks else ()):
            self._variables.tighten(word, 0, upper >> (position * self._word_bits))

    def flattened(self, poly: Poly) -> Poly:
        return poly.substituted(
            {number: self._sum(self.words(number)) for number in poly.variables & self._words.keys()}
        )

    def grouped(self, poly: Poly) -> Poly:
        """The same polynomial, with words whose weights follow each other joined into numbers."""
        result, runs = Poly(), list[tuple[int, list[int]]]()
        for monomial, weight in sorted(self.flattened(poly).items(), key=lambda term: term[1]):
            if len(monomial) != 1 or weight.bit_count() != 1:
                result[monomial] = weight
            elif runs and weight == runs[-1][0] << (len(runs[-1][1]) * self._word_bits):
                runs[-1][1].append(monomial[0])
            else:
                runs.append((weight, [monomial[0]]))
        for weight, words in runs:
            result.include({(self.number(words),): weight})
        return result

    def join(self, words: Iterable[Poly]) -> Poly:
        return self.grouped(Poly.weighted((1 << (index * self._word_bits), word) for index, word in enumerate(words)))

    def pieces(self, variable: int) -> Poly:
        """A number as the sum of its longest parts that no other number cuts."""
        if variable not in self._words:
            return Poly.variable(self.number([variable]))
        result, words, start = Poly(), self.words(variable), 0
        for stop, (word, above) in enumerate(zip(words, (*words[1:], None)), 1):
            if above is None or self._above[word] != above or self._below[above] != word:
                result.include({(self.number(words[start:stop]),): 1 << (start * self._word_bits)})
                start = stop
        return result

    def refined(self, poly: Poly) -> Poly:
        """In variables of which no two share a word."""
        return self._variables.reduced(poly.substituted({number: self.pieces(number) for number in poly.variables}))

    def _sum(self, words: Sequence[int]) -> Poly:
        return Poly.weighted((1 << (index * self._word_bits), Poly.variable(word)) for index, word in enumerate(words))

    def _define(self, words: tuple[int, ...]) -> int:
        total = self._sum(words)
        number = self._variables.new(*self._variables.interval(total), total)
        self._words[number] = words
        for position, word in enumerate(words):
            self._containing[word].append((number, position))
        return number
