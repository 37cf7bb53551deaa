"""A vector's lanes multiply half words. Where four such products are joined as below, they make one of whole words."""

from collections import defaultdict

from fpgen.judge.prove.symbolic.terms import Node, Term, Terms, ones


class Halves:
    """Arithmetic in one lane, which remembers the whole products that its results may be."""

    def __init__(self, terms: Terms, bits: int) -> None:
        self._terms, self._bits, self._half = terms, bits, bits // 2
        self._words: dict[Term, dict[Term, None]] = defaultdict(dict)  # by their lower halves
        self._whole: dict[Term, Term] = {}

    def split(self, word: Term) -> tuple[Term, Term]:
        lower = self._terms.low(word, self._half)
        self._words[lower][word] = None
        return lower, self._terms.high(word, self._half)

    def join(self, lower: Term, upper: Term) -> Term:
        return self._terms.join(lower, upper, self._half, self._bits)

    def add(self, x: Term, y: Term) -> Term:
        return self._terms.low(self._terms.sum((1, x), (1, y)), self._bits)

    def multiply_add(self, x: Term, y: Term, total: Term) -> Term:
        return self._terms.low(self._terms.sum((1, x, y), (1, total)), self._bits)

    def multiply(self, x: Term, y: Term) -> Term:
        """If these are the lower halves of two words, it may be the start of their product."""
        terms, bits = self._terms, self._bits
        for left in self._words.get(x, ()):
            for right in self._words.get(y, ()):
                whole, (low, high) = terms.sum((1, left, right)), self.by_halves(left, right)
                self._whole |= {low: terms.low(whole, bits), high: terms.field(whole, bits, bits)}
        return self.multiply_add(x, y, 0)

    def by_halves(self, x: Term, y: Term) -> tuple[Term, Term]:
        """The two words of x * y. Nothing wraps: with h = 2^half, no sum exceeds (h - 1)^2 + 2(h - 1) = h^2 - 1."""
        terms, half = self._terms, self._half
        (x0, x1), (y0, y1) = ((terms.low(word, half), terms.high(word, half)) for word in (x, y))
        lowest = self.multiply_add(x0, y0, 0)
        first = self.multiply_add(x1, y0, terms.high(lowest, half))
        second = self.multiply_add(x0, y1, terms.bitwise("and", first, ones(half), self._bits))
        high = self.add(self.multiply_add(x1, y1, terms.high(first, half)), terms.high(second, half))
        return self.join(terms.low(lowest, half), terms.low(second, half)), high

    def simplest(self, word: Node) -> Term:
        """The same number."""
        return self._whole.get(word, word)
