"""One kernel's proof so far. Each method returns only if the search brings the theorem that was asked for."""

from collections.abc import Collection

from fpgen.judge.prove.algebra.kernel.facts import Facts
from fpgen.judge.prove.algebra.kernel.numbers import WholeNumbers
from fpgen.judge.prove.algebra.kernel.rules import Rules, most_of, require
from fpgen.judge.prove.algebra.kernel.theorems import Divisibility
from fpgen.judge.prove.algebra.kernel.translation import Translation
from fpgen.judge.prove.algebra.kernel.variables import Variables
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.algebra.search.tactics import Tactics
from fpgen.judge.prove.symbolic.terms import Node, ones


class Proof:
    def __init__(self, word_bits: int, named: Collection[Node] = ()) -> None:
        self.word_bits = word_bits
        self.variables = Variables()
        self.numbers = WholeNumbers(self.variables, word_bits)
        self.translate = Translation(self.variables, word_bits, named)
        self.facts = Facts(Rules(self.variables, self.numbers))
        self.tactics = Tactics(self.facts, word_bits)

    def equal(self, left: Poly, right: Poly) -> None:
        require(self.tactics.equal(left, right).zero == left - right)

    def congruent(self, left: Poly, right: Poly, modulus: int) -> None:
        require(self.tactics.congruent(left, right, modulus) == Divisibility(left - right, modulus))

    def at_most(self, left: Poly, right: Poly) -> None:
        require(most_of(left - right, self.tactics.at_most(left, right)) <= 0)

    def any_word(self) -> Poly:
        return Poly.variable(self.variables.new(0, ones(self.word_bits)))

    def low_word(self, poly: Poly) -> Poly:
        return self.translate.word(self.variables.split(poly, self.word_bits)[0])
