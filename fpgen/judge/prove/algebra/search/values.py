"""Bounds and congruences from the facts: by substitution, linear programming, and cases on small variables."""

from collections.abc import Sequence

from fpgen.judge.prove.algebra.kernel.facts import Fact, Facts
from fpgen.judge.prove.algebra.kernel.theorems import Bound, Divisibility, Equation, Step
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.algebra.search.forms import ReducedGoal, rewrite_equation, rewritings
from fpgen.judge.prove.algebra.search.simplex import Certificate, maximize

Assumed = dict[int, int]

_REACHES = (3, 10, 40, 400)  # how many facts on each side of the most relevant one a search uses, in turn
_MOST_VALUES = 4  # of a variable that is tried value by value
_DEEPEST_CASE = 5
_EFFORTS = ((2, 1), (3, _DEEPEST_CASE), (8, _DEEPEST_CASE))  # the reach and the depth spent on ruling out a case
_MOST_CASES = 2000


class Values:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._variables, self._numbers = facts, facts.variables, facts.numbers
        self._rules = facts.rules

    def squeezed(self, multiple: Divisibility) -> Equation | None:
        """A multiple of m that lies strictly between -m and m is zero."""
        upper = self.not_positive(multiple.poly - (multiple.modulus - 1))
        lower = upper and self.not_positive(-multiple.poly - (multiple.modulus - 1))
        return self._rules.squeeze(multiple, upper, lower) if upper and lower else None

    def not_positive(self, goal: Poly) -> Bound | None:
        if (bound := self._rules.bound(goal)).most <= 0:
            return bound
        for form in rewritings(self._facts, goal):
            if self._variables.interval(form.residue)[1] <= 0:
                return self._rules.bound(goal, form.steps)
        words = self._numbers.words_in(goal)
        relevant = [index for index, fact in enumerate(self._facts.all) if not fact.words.isdisjoint(words)]
        anchor = max(relevant, default=0)
        for reach in _REACHES:
            facts = self._around(anchor, reach)
            if found := self._refute(goal, self._equations(goal, facts), {}, _DEEPEST_CASE):
                return found
            if len(facts) == len(self._facts.all):
                break
        return None

    def is_zero(self, goal: Poly) -> Equation | None:
        # A word that occurs twice in a result leaves none of weight 1 to solve for, and only scaling gets past it.
        return self._by_size(goal, scaled=False) or self._by_rounds(goal) or self._by_size(goal, scaled=True)

    def _by_size(self, goal: Poly, scaled: bool) -> Equation | None:
        """A multiple of something that it cannot reach."""
        *_, form = rewritings(self._facts, goal, scaled=scaled)
        multiple = self._multiple(goal, form, self.power_above(goal))
        return self.squeezed(multiple or self._rules.multiple(goal, form.residue.content, form.steps))

    def _by_rounds(self, goal: Poly) -> Equation | None:
        """The sum of a loop's rounds, each of which drops a word."""
        for form in rewritings(self._facts, goal, scaled=True):
            if not form.residue:
                return self._rules.combine(form.steps)
        return None

    def is_multiple(self, goal: Poly, modulus: int) -> Divisibility | None:
        *_, form = rewritings(self._facts, goal, modulus if modulus % 2 else 0)
        return self._multiple(goal, form, modulus)

    def power_above(self, goal: Poly) -> int:
        """A power of two that exceeds the goal's magnitude."""
        return 1 << max(map(abs, self._variables.interval(goal))).bit_length()

    def _around(self, anchor: int, reach: int) -> list[Fact]:
        """Nearest first."""
        indices = range(max(0, anchor - reach), min(len(self._facts.all), anchor + reach + 1))
        return [self._facts.all[index] for index in sorted(indices, key=lambda index: abs(index - anchor))]

    def _is_small(self, variable: int) -> bool:
        return self._variables.upper[variable] - self._variables.lower[variable] < _MOST_VALUES

    def _equations(self, goal: Poly, facts: Sequence[Fact]) -> list[Equation]:
        """These facts, and what ties their numbers to one another."""
        equations = [fact.equation for fact in facts]
        numbers = self._numbers.enclosing(goal).union(goal.variables, *(one.zero.variables for one in equations))
        equations += map(self._rules.pieces, sorted(numbers))
        return [rewrite_equation(self._rules, one, self._variables.reduced) for one in equations if one.zero]

    def _refute(self, goal: Poly, equations: Sequence[Equation], case: Assumed, depth: int) -> Bound | None:
        """That the goal cannot be positive in this case."""
        form = ReducedGoal(goal).rewritten(self._rules, self._variables.reduced)
        polys = [poly.substituted(case) for poly in (form.residue, *(one.zero for one in equations))]
        outcome = maximize(polys[0], polys[1:], self._variables.box)
        if isinstance(outcome, Certificate):
            scale, assumed = outcome.scale, frozenset(case.items())
            steps: list[Step] = [(weight, (), one) for weight, one in zip(outcome.weights, equations) if weight]
            if not scale:
                return self._rules.bound(Poly(), steps, 1, assumed)
            steps += [(scale * weight, by, source) for weight, by, source in form.steps]
            return self._rules.bound(goal, steps, scale, assumed)
        for monomial in (monomial for poly in polys for monomial in poly) if depth else ():
            for variable in filter(self._is_small, monomial):
                if len(monomial) > 1 or outcome[monomial] % 1:
                    bounds = []
                    for value in self._variables.values(variable):
                        if not (bound := self._refute(goal, equations, case | {variable: value}, depth - 1)):
                            return None
                        bounds.append(bound)
                    return self._rules.not_positive_by_cases(goal, variable, bounds)
        return None

    def _multiple(self, goal: Poly, form: ReducedGoal, modulus: int) -> Divisibility | None:
        for effort in _EFFORTS:
            if residue := self._vanishes_in(form.residue.modulo(modulus), modulus, {}, effort, {}):
                return self._rules.multiple(goal, modulus, form.steps, using=residue)
        return None

    def _vanishes_in(
        self, residue: Poly, modulus: int, case: Assumed, effort: tuple[int, int], done: dict[object, Divisibility]
    ) -> Divisibility | None:
        """Give the newest small variable each value in turn: the residue must vanish, or the value be impossible."""
        if not residue:
            return self._rules.multiple(residue, modulus)
        first_mention = self._facts.first_mention
        small = [variable for variable in residue.variables if self._is_small(variable) and variable in first_mention]
        if not small or len(done) > _MOST_CASES:
            return None
        variable = max(small, key=lambda one: (first_mention[one], one))
        reach, depth = effort
        facts = self._around(first_mention[variable], reach)
        # Forgetting far assumptions lets cases merge, so the work does not double with each mask.
        case = {one: value for one, value in case.items() if any(one in fact.words for fact in facts)}
        key = residue.key, frozenset(case.items())
        if key not in done:
            cases, equations = list[Bound | Divisibility](), self._equations(Poly(), facts)
            for value in self._variables.values(variable):
                rest, narrower = residue.substituted({variable: value}).modulo(modulus), case | {variable: value}
                impossible = self._refute(Poly.of(1), equations, narrower, depth) if rest else None
                if not (theorem := impossible or self._vanishes_in(rest, modulus, narrower, effort, done)):
                    return None
                cases.append(theorem)
            done[key] = self._rules.multiple_by_cases(residue, modulus, variable, cases)
        return done[key]
