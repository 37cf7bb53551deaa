"""Show that what the code dropped is a known constant: carries by a bound, low words by a congruence."""

import heapq
from collections import defaultdict
from collections.abc import Container

from fpgen.judge.prove.algebra.kernel.facts import Facts
from fpgen.judge.prove.algebra.kernel.rules import Rules
from fpgen.judge.prove.algebra.kernel.theorems import Bound, Equation
from fpgen.judge.prove.algebra.kernel.variables import Split
from fpgen.judge.prove.algebra.poly import Monomial, Poly
from fpgen.judge.prove.algebra.search.elimination import eliminate
from fpgen.judge.prove.algebra.search.forms import ReducedGoal, at_scale

_SPARE_WORDS = 8  # of precision gained each time that a bound's weights run out of it


def settle(facts: Facts, form: ReducedGoal, stops: Container[int], modulus: int = 0) -> ReducedGoal:
    """The same form with fewer terms, if that can be shown. Multiples of `modulus` do no harm and may stay."""
    rules, variables, residue, steps = facts.rules, facts.variables, form.residue, form.steps
    harmful = Poly({monomial: weight for monomial, weight in residue.items() if not modulus or weight % modulus})
    unsettled: dict[int, Poly] = defaultdict(Poly)  # by the size of their weight
    for variable in sorted(harmful.variables):
        split = variables.definition[variable]
        if not isinstance(split, Split) or variable in stops:
            continue
        if variable == split.high:
            _bound_carry(facts, split, stops)
        elif equation := _only_value(rules, Poly.variable(variable), stops):
            facts.propagate(equation)
        if variable not in variables.known and (weight := residue.get((variable,))):
            unsettled[abs(weight)][variable,] = weight // abs(weight)
    # Some are constant only together: an overflow and the borrow that undoes it, or two words that sum to zero.
    for weight, group in unsettled.items():
        if len(group) == 1:
            group = Poly({key: own // weight for key, own in residue.items() if len(key) == 1 and abs(own) == weight})
        if len(group) > 1 and (equation := _joint_value(rules, group, stops)):
            residue, steps = residue - equation.zero * weight, (*steps, (weight, (), equation))
    return ReducedGoal(residue, steps, form.scale).rewritten(rules, variables.reduced)


def _bound_carry(facts: Facts, split: Split, stops: Container[int]) -> None:
    """Try to show that a sum never carries, or that a difference never borrows."""
    rules, variables, total, unit = facts.rules, facts.variables, split.total, 1 << split.bits
    upper, lower = rules.bound(total), rules.bound(-total)
    if total.get((), 0) >= unit // 2:  # how a borrow looks
        lower = _CarryBound(rules, stops).largest(-total, -(upper.most // unit * unit))
    while variables.tallies and variables.tallies[0] < split.high:
        tally = variables.tallies.popleft()
        if isinstance(row := variables.definition[tally], Poly) and tally not in stops:
            word = Poly.variable(tally)
            facts.add_bounds(word, _within_row(rules, row, stops, tally), rules.bound(-word))
    if -lower.most // unit < upper.most // unit:
        upper = _within_row(rules, total, stops)
    if -lower.most // unit < upper.most // unit:
        upper = _tightest(upper, _CarryBound(rules, stops).largest(total, unit - 1))
    facts.narrow(split.high, upper, lower)


def _within_row(rules: Rules, total: Poly, stops: Container[int], name: int | None = None) -> Bound:
    """Bound a word by its own row of a product. With two carry chains, the row's top is summed in two steps."""
    return _tightest(*(_CarryBound(rules, stops, steps).largest(total, 0, name) for steps in (0, 1)))


def _tightest(*bounds: Bound) -> Bound:
    return min(bounds, key=lambda bound: bound.most)


def _joint_value(rules: Rules, group: Poly, stops: Container[int]) -> Equation | None:
    least, most = rules.variables.interval(group)
    lower, upper = _CarryBound(rules, stops).largest(-group, -most), _CarryBound(rules, stops).largest(group, least)
    if -lower.most == upper.most:
        return rules.squeeze(rules.multiple(group - upper.most, 1), upper, lower)
    return _only_value(rules, group, stops)


def _only_value(rules: Rules, poly: Poly, stops: Container[int]) -> Equation | None:
    """The value of a sum of low words that is constant mod 2^bits, if its range holds only one such number."""
    unit = 1 << max(rules.variables.upper[variable] for variable in poly.variables).bit_length()
    form = eliminate(rules, poly, stops, unit)
    constant = form.residue.modulo(form.scale * unit).constant
    if constant is None:
        return None
    upper, lower = rules.bound(poly), rules.bound(-poly)
    value = -lower.most + (constant // form.scale + lower.most) % unit
    if value + unit <= upper.most:
        return None
    return rules.squeeze(rules.multiple(poly - value, unit, form.steps, form.scale), upper, lower)


class _CarryBound:
    """Bounds a sum by the sum of all that flowed into it, where the maxima of its own operands are too crude.

    It keeps `form` equal to `scale` times the sum by adding multiples of definitions, and `most` at its upper bound.
    """

    def __init__(self, rules: Rules, stops: Container[int], steps: int | None = None) -> None:
        """With `steps`, the search follows carries only, and looks behind no more than that many other words."""
        self._rules, self._variables, self._stops, self._steps = rules, rules.variables, stops, steps
        self._uses: list[tuple[int, int, Monomial, int]] = []
        self._form: dict[int, int] = {}  # the linear terms; the others count only in `most`
        self._order: list[int] = []
        self._scale, self._most = 1, 0

    def largest(self, total: Poly, enough: int, name: int | None = None) -> Bound:
        """A bound on a sum, or on the variable that is its `name`. The search stops once it is down to `enough`."""
        if name is not None:
            self._uses.append((1, 1, (), name))
        self._add(total, 1)
        best, scale, used = self._most, 1, len(self._uses)
        while self._order and best > enough:
            variable = -heapq.heappop(self._order)
            definition = self._variables.definition[variable]
            if isinstance(definition, Split):
                self._undo_split(definition)
            elif definition is not None and self._may_step():
                self._uses.append((self._scale, weight := self._take(variable), (), variable))
                self._add(definition, weight)
            if (most := self._most // self._scale) < best:
                best, scale, used = most, self._scale, len(self._uses)
        bounded = total if name is None else Poly.variable(name)
        return self._rules.bound(bounded, at_scale(scale, [use for use in self._uses[:used] if use[1]]), scale)

    def _may_step(self) -> bool:
        if self._steps is None:
            return True
        self._steps -= 1
        return self._steps >= 0

    def _undo_split(self, split: Split) -> None:
        if self._form.get(split.high, 0) % (1 << split.bits):
            gain = _SPARE_WORDS * split.bits
            self._scale, self._most = self._scale << gain, self._most << gain
            self._form = {variable: weight << gain for variable, weight in self._form.items()}
        low, high = self._take(split.low), self._take(split.high)
        weight = low if split.high in self._variables.known and self._may_step() else high >> split.bits
        self._uses.append((self._scale, weight, (), split.high))
        self._add(split.total, weight)
        self._most += self._largest((split.low,), low - weight)
        self._most += self._largest((split.high,), high - (weight << split.bits))

    def _largest(self, monomial: tuple[int, ...], weight: int) -> int:
        return weight * self._variables.box(monomial)[weight > 0]

    def _take(self, variable: int) -> int:
        weight = self._form.pop(variable, 0)
        self._most -= self._largest((variable,), weight)
        return weight

    def _add(self, poly: Poly, weight: int) -> None:
        for monomial, coefficient in poly.items() if weight else ():
            total = weight * coefficient
            if len(monomial) == 1:
                if monomial[0] not in self._form and monomial[0] not in self._stops:
                    heapq.heappush(self._order, -monomial[0])
                total += self._take(monomial[0])
                self._form[monomial[0]] = total
            self._most += self._largest(monomial, total)
