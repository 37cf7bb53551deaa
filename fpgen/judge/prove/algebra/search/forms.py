"""A goal as the search rewrites it, with the steps by which the kernel can follow."""

from collections.abc import Callable, Iterator
from math import gcd
from typing import NamedTuple

from fpgen.judge.prove.algebra.kernel.facts import Facts
from fpgen.judge.prove.algebra.kernel.rules import Rules
from fpgen.judge.prove.algebra.kernel.theorems import Equation, Step
from fpgen.judge.prove.algebra.poly import Monomial, Poly

_MOST_TERMS = 20_000


class ReducedGoal(NamedTuple):
    """scale * goal, less the steps, is the residue."""

    residue: Poly
    steps: tuple[Step, ...] = ()
    scale: int = 1

    def after(self, equation: Equation) -> "ReducedGoal":
        """For an equation whose left side is the residue."""
        return ReducedGoal(equation.right, (*self.steps, (1, (), equation)), self.scale)

    def rewritten(self, rules: Rules, *rewrites: Callable[[Poly], Poly]) -> "ReducedGoal":
        form = self
        for how in rewrites:
            form = form.after(rules.rewrite(form.residue, how))
        return form

    def summed(self, rules: Rules) -> "ReducedGoal":
        """With one step, so that the kernel need not add the others up for each use."""
        return self._replace(steps=((1, (), rules.combine(self.steps)),))

    def negated(self) -> "ReducedGoal":
        """The form of the goal's negative."""
        return ReducedGoal(-self.residue, tuple((-weight, by, source) for weight, by, source in self.steps), self.scale)


def at_scale(scale: int, uses: list[tuple[int, int, Monomial, int]]) -> tuple[Step, ...]:
    """Steps from uses of definitions: each has the scale at its time, then a weight, a monomial and a variable."""
    bits = scale.bit_length()
    return tuple((weight << (bits - then.bit_length()), by, variable) for then, weight, by, variable in uses)


def rewritings(facts: Facts, goal: Poly, modulus: int = 0, scaled: bool = False) -> Iterator[ReducedGoal]:
    """The goal in ever older terms, as each fact's result is replaced: equal to it, or so mod an odd `modulus`.

    With `scaled`, a fact about a multiple of its result serves too, where the goal has a multiple of that.
    """
    rules, numbers = facts.rules, facts.numbers

    def tidy(form: ReducedGoal) -> ReducedGoal:
        form = form.rewritten(rules, facts.variables.flat_bits)
        return form._replace(residue=form.residue.modulo(modulus)) if modulus else form

    yield (form := tidy(ReducedGoal(goal).rewritten(rules, numbers.refined)))
    words = numbers.words_in(form.residue)
    for index, fact in reversed(list(enumerate(facts.all))):
        if fact.results.isdisjoint(words) or len(form.residue) > _MOST_TERMS:
            continue
        equation = rules.primitive(rewrite_equation(rules, fact.equation, numbers.refined))
        zero = equation.zero
        entangled = {variable for monomial in zero if len(monomial) > 1 for variable in monomial}
        results = [one for one in zero.variables - entangled if numbers.words(one)[0] in fact.results]
        if not results:
            continue
        fresh = [one for one in results if facts.first_mention.get(numbers.words(one)[0]) == index]
        result = min(fresh or results, key=lambda one: abs(zero[one,]))
        weight = zero[result,]
        if abs(weight) == 1 or (modulus and gcd(weight, modulus) == 1):
            inverse = pow(weight, -1, modulus) if modulus else weight
            yield (form := tidy(form.after(rules.substitute(form.residue, result, inverse, equation))))
        elif scaled and (times := form.residue.get((result,), 0)) % weight == 0:
            steps = (*form.steps, (times // weight, (), equation))
            yield (form := tidy(ReducedGoal(form.residue - zero * (times // weight), steps)))
        words = numbers.words_in(form.residue)


def rewrite_equation(rules: Rules, equation: Equation, how: Callable[[Poly], Poly]) -> Equation:
    change = rules.rewrite(equation.zero, how)
    return equation if change.right is change.left else rules.combine([(1, (), equation), (-1, (), change)])
