"""The ways to make a theorem. Each computes its conclusion itself, or checks it and raises Unproved."""

from collections.abc import Callable, Sequence

from fpgen.judge.prove.algebra.kernel.numbers import WholeNumbers
from fpgen.judge.prove.algebra.kernel.theorems import ALWAYS, Bound, Case, Divisibility, Equation, Steps
from fpgen.judge.prove.algebra.kernel.variables import Split, Variables
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.symbolic.terms import Unproved


def require(condition: object) -> None:
    if not condition:
        raise Unproved("the prover's search proposed a step that does not hold")


def most_of(poly: Poly, bound: Bound) -> int:
    """What a bound says of a polynomial that differs from its own by a constant."""
    offset = (poly - bound.poly).constant
    require(offset is not None and not bound.case)
    return bound.most + (offset or 0)


class Rules:
    def __init__(self, variables: Variables, numbers: WholeNumbers) -> None:
        self.variables, self.numbers = variables, numbers
        self._rewrites = (variables.reduced, variables.flat_bits, numbers.refined, numbers.grouped)

    def rewrite(self, poly: Poly, how: Callable[[Poly], Poly]) -> Equation:
        """By one of the kernel's own functions that keep a polynomial's value."""
        require(how in self._rewrites)
        return Equation(poly, how(poly))

    def pieces(self, number: int) -> Equation:
        return Equation(self.numbers.pieces(number), Poly.variable(number))

    def split(self, total: Poly, bits: int) -> tuple[Poly, Poly, Equation]:
        low, high = self.variables.split(total, bits)
        return low, high, Equation(total, low + high * (1 << bits))

    def substitute(self, poly: Poly, variable: int, factor: int, equation: Equation) -> Equation:
        """Take a multiple of zero from a variable, wherever it occurs."""
        return Equation(poly, poly.substituted({variable: Poly.variable(variable) - equation.zero * factor}))

    def combine(self, steps: Steps) -> Equation:
        total = Poly()
        for weight, monomial, source in steps:
            if isinstance(source, Equation):
                total.include(source.zero, weight, monomial)
                continue
            definition = self.variables.definition[source]
            if isinstance(definition, Split):
                total.include({(definition.low,): 1, (definition.high,): 1 << definition.bits}, weight, monomial)
                total.include(definition.total, -weight, monomial)
            elif definition is not None:
                total.include({(source,): 1}, weight, monomial)
                total.include(definition, -weight, monomial)
        return Equation(total, Poly())

    def primitive(self, equation: Equation) -> Equation:
        return Equation(equation.zero.divided(equation.zero.content or 1), Poly())

    def bound(self, poly: Poly, steps: Steps = (), scale: int = 1, case: Case = ALWAYS) -> Bound:
        """By interval arithmetic on what the steps leave of scale * poly."""
        require(scale > 0)
        rest = (poly * scale - self.combine(steps).zero).substituted(dict(case))
        return Bound(poly, self.variables.interval(rest)[1] // scale, case)

    def multiple(
        self, poly: Poly, modulus: int, steps: Steps = (), scale: int = 1, using: Divisibility | None = None
    ) -> Divisibility:
        """What the steps leave of scale * poly is a multiple term by term, or but for one that is known."""
        require(scale > 0 and modulus > 0 and (using is None or (using.modulus == modulus and not using.case)))
        rest = (poly - using.poly if using else poly) * scale - self.combine(steps).zero
        require(not rest.modulo(modulus * scale))
        return Divisibility(poly, modulus)

    def squeeze(self, multiple: Divisibility, upper: Bound, lower: Bound) -> Equation:
        """A multiple of m that lies strictly between -m and m is zero. A lower bound is one on the negative."""
        poly = multiple.poly
        require(not multiple.case and max(most_of(poly, upper), most_of(-poly, lower)) < multiple.modulus)
        return Equation(poly, Poly())

    def not_positive_by_cases(self, poly: Poly, variable: int, bounds: Sequence[Bound]) -> Bound:
        require(all(one.is_absurd or (one.poly == poly and one.most <= 0) for one in bounds))
        return Bound(poly, 0, self._rest_of_cases(variable, bounds))

    def multiple_by_cases(
        self, poly: Poly, modulus: int, variable: int, cases: Sequence[Bound | Divisibility]
    ) -> Divisibility:
        for value, one in zip(self.variables.values(variable), cases):
            if isinstance(one, Bound):
                require(one.is_absurd)
            else:
                require(one.modulus == modulus and not (poly.substituted({variable: value}) - one.poly).modulo(modulus))
        return Divisibility(poly, modulus, self._rest_of_cases(variable, cases))

    def _rest_of_cases(self, variable: int, theorems: Sequence[Bound | Divisibility]) -> Case:
        """There is one theorem for each value of the variable, in order. Give what else they assume."""
        values = self.variables.values(variable)
        require(len(values) == len(theorems))
        return ALWAYS.union(*(one.case - {(variable, value)} for value, one in zip(values, theorems)))
