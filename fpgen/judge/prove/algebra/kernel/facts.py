"""What has been proved so far: equations in order, and the bounds of variables. Only a theorem adds to either."""

from typing import NamedTuple

from fpgen.base.arithmetic import ceil_div
from fpgen.judge.prove.algebra.kernel.rules import Rules, most_of, require
from fpgen.judge.prove.algebra.kernel.theorems import Bound, Divisibility, Equation
from fpgen.judge.prove.algebra.kernel.variables import Split
from fpgen.judge.prove.algebra.poly import Poly


class Fact(NamedTuple):
    equation: Equation
    words: set[int]  # all that it mentions
    results: set[int]  # the words that it is best solved for


class Facts:
    def __init__(self, rules: Rules) -> None:
        self.rules, self.variables, self.numbers = rules, rules.variables, rules.numbers
        self.all: list[Fact] = []
        self.first_mention: dict[int, int] = {}
        self.is_closed = False  # then it takes no more: one that restates an old fact only misleads the search

    def add_between(self, poly: Poly, least: int, most: int) -> None:
        """Assume bounds. This is for a kernel's contract: the search must use `add_bounds`."""
        if (variable := poly.alone) is not None:
            self.numbers.tighten(variable, least, most)
        else:
            self.add(Equation(poly - least, Poly.variable(self.variables.new(0, most - least))))

    def add_bounds(self, poly: Poly, upper: Bound, lower: Bound) -> None:
        self.add_between(poly, -most_of(-poly, lower), most_of(poly, upper))

    def add(self, equation: Equation, result: Poly | None = None) -> None:
        if not equation.zero or self.is_closed:
            return
        equation, numbers = self.rules.primitive(equation), self.numbers
        for variable in equation.zero.variables:
            numbers.number(numbers.words(variable))
        self.propagate(equation)
        words = numbers.words_in(equation.zero)
        for word in words:
            self.first_mention.setdefault(word, len(self.all))
        self.all.append(Fact(equation, words, numbers.words_in(result or Poly())))

    def propagate(self, equation: Equation) -> None:
        """Bound each variable of an equation by the other terms."""
        zero = equation.zero
        for monomial, weight in zero.items():
            if len(monomial) == 1:
                least, most = self.variables.interval((Poly({monomial: weight}) - zero) * (1 if weight > 0 else -1))
                self.numbers.tighten(monomial[0], ceil_div(least, abs(weight)), most // abs(weight))

    def narrow(self, split_high: int, upper: Bound, lower: Bound) -> None:
        """Bound the two parts of a sum by bounds on the sum."""
        split = self.variables.definition[split_high]
        assert isinstance(split, Split)
        unit, least, most = 1 << split.bits, -most_of(-split.total, lower), most_of(split.total, upper)
        self.variables.tighten(split.high, least // unit, most // unit)
        if least // unit == most // unit:
            self.variables.tighten(split.low, least % unit, most % unit)

    def identify(self, word: int, value: Poly, equation: Equation) -> None:
        """Have a word replaced by what it equals from now on."""
        require(equation.zero == Poly.variable(word) - value)
        self.numbers.number([word])
        self.variables.known[word] = value

    def name_quotient(self, multiple: Divisibility) -> Equation:
        require(not multiple.case)
        least, most = (bound // multiple.modulus for bound in self.variables.interval(multiple.poly))
        return Equation(multiple.poly, (Poly.variable(self.variables.new(0, most - least)) + least) * multiple.modulus)

    def cut(self, number: Poly, bits: int) -> tuple[Poly, Poly]:
        """number mod 2^bits, and number >> bits."""
        flat = self.numbers.flattened(number)
        low, high = map(self.numbers.grouped, self.variables.split(flat, bits))
        fresh = Poly.weighted((1, Poly.variable(word)) for word in self.numbers.words_in(low) - flat.variables)
        self.add(Equation(number, low + high * (1 << bits)), fresh)
        quotient = self.variables.name(high, *(bound >> bits for bound in self.variables.interval(number)))
        self.add(Equation(quotient, high), quotient)
        return low, quotient
