"""For each kind of statement, what to try and in what order. Each gives a theorem and remembers it."""

from collections.abc import Iterator
from contextlib import suppress

from fpgen.judge.prove.algebra.kernel.facts import Facts
from fpgen.judge.prove.algebra.kernel.theorems import Bound, Divisibility, Equation
from fpgen.judge.prove.algebra.kernel.variables import Split
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.algebra.search.dropped import settle
from fpgen.judge.prove.algebra.search.elimination import eliminate
from fpgen.judge.prove.algebra.search.forms import ReducedGoal
from fpgen.judge.prove.algebra.search.values import Values
from fpgen.judge.prove.symbolic.terms import Unproved, ones

_MOST_KEPT_CARRIES = 2


class Tactics:
    def __init__(self, facts: Facts, word_bits: int) -> None:
        self._facts, self._rules, self._variables, self._numbers = facts, facts.rules, facts.variables, facts.numbers
        self._word_bits, self._values = word_bits, Values(facts)
        self.explained: set[int] = set()  # words that a statement accounts for, so that none need look behind them

    def equal(self, left: Poly, right: Poly) -> Equation:
        equation = self._follows(left - right, right) or self._values.is_zero(left - right)
        if not equation:
            raise Unproved("the two sides may differ")
        self._remember(equation, left)
        return equation

    def congruent(self, left: Poly, right: Poly, modulus: int) -> Divisibility:
        goal, rules = left - right, self._rules
        for form, stops in self._forms(goal, right, modulus):
            form = settle(self._facts, form, stops, modulus * form.scale)
            if not form.residue.modulo(modulus * form.scale):
                form = form.summed(rules)
                multiple, carries = rules.multiple(goal, modulus, form.steps, form.scale), form.residue.variables
                # The code's own last carry is the best name for the multiple: a select may be driven by it.
                if len(carries) <= _MOST_KEPT_CARRIES and all(map(self._variables.is_bit, carries)):
                    self._remember(rules.combine(form.steps), left)
                else:
                    self._remember(self._facts.name_quotient(multiple), left)
                return multiple
        if not (found := self._values.is_multiple(goal, modulus)):
            raise Unproved("the two sides may not be congruent")
        if max(map(abs, self._variables.interval(goal))) < modulus:  # or else it adds nothing to the facts
            self._remember(rules.squeeze(found, rules.bound(goal), rules.bound(-goal)), left)
        return found

    def at_most(self, left: Poly, right: Poly) -> Bound:
        goal, rules = left - right, self._rules
        uppers, lowers = [rules.bound(goal)], [rules.bound(-goal)]
        for form, stops in self._forms(goal, right):
            form = settle(self._facts, form, stops).summed(rules)
            uppers.append(rules.bound(goal, form.steps, form.scale))
            lowers.append(rules.bound(-goal, form.negated().steps, form.scale))
        best, lower = (min(bounds, key=lambda bound: bound.most) for bounds in (uppers, lowers))
        if not (upper := best if best.most <= 0 else self._values.not_positive(goal)):
            raise Unproved("the bound may not hold")
        self._facts.add_bounds(goal - goal.get((), 0), upper, lower)
        self.explained |= self._numbers.words_in(goal)
        return upper

    def bit_of(self, mask: Poly) -> Poly:
        """1 or 0, for a word that is all ones or zero."""
        values, full = self._values, ones(self._word_bits)
        mask = self._variables.reduced(mask)
        if not mask.modulo(full) and values.not_positive(mask - full) and values.not_positive(-mask):
            return mask.divided(full)
        if (word := mask.alone) is not None:
            for bit in self._candidate_bits(word):
                if equation := values.squeezed(self._rules.multiple(mask - bit * full, 1)):
                    self._facts.identify(word, bit * full, equation)
                    return bit
        raise Unproved("a mask may be neither zero nor all ones")

    def _candidate_bits(self, word: int) -> Iterator[Poly]:
        split = self._variables.definition[word]
        if isinstance(split, Split) and word == split.low and self._variables.is_bit(split.high):
            yield 1 - Poly.variable(split.high)
        _, top, equation = self._rules.split(Poly.variable(word), self._word_bits - 1)
        self._facts.add(equation)
        yield top

    def _forms(self, goal: Poly, given: Poly, modulus: int = 0) -> Iterator[tuple[ReducedGoal, set[int]]]:
        """What the instructions leave of a goal. Two operations may share a word, so try again with fewer stops."""
        if any(self._variables.definition[word] for word in self._numbers.words_in(goal) - self.explained):
            for stops in (self.explained, self.explained & self._numbers.words_in(given)):
                with suppress(Unproved):
                    yield eliminate(self._rules, goal, stops, modulus), stops

    def _follows(self, goal: Poly, given: Poly) -> Equation | None:
        """That the goal is zero, if the instructions show it."""
        rules = self._rules
        for form, stops in self._forms(goal, given):
            if max(map(abs, self._variables.interval(form.residue))) >= form.scale:
                form = settle(self._facts, form, stops, self._values.power_above(goal) * form.scale)
            # The goal is a multiple of `step`, so it is zero if it cannot reach one step either way.
            content = form.residue.content
            step = content // form.scale if content and content % form.scale == 0 else 1
            if step == 1 and max(map(abs, self._variables.interval(form.residue))) >= form.scale:
                continue
            form = form.summed(rules)
            upper = self._below(goal, form, step)
            if upper and (lower := self._below(-goal, form.negated(), step)):
                multiple = rules.multiple(goal, step, form.steps, form.scale) if step > 1 else rules.multiple(goal, 1)
                equation = rules.squeeze(multiple, upper, lower)
                self._facts.propagate(rules.combine([(form.scale, (), equation), *form.negated().steps]))
                return equation
        return None

    def _below(self, goal: Poly, form: ReducedGoal, limit: int) -> Bound | None:
        bound = self._rules.bound(goal, form.steps, form.scale)
        return bound if bound.most < limit else self._values.not_positive(goal - limit + 1)

    def _remember(self, equation: Equation, result: Poly) -> None:
        self._facts.add(equation, result)
        self.explained |= self._numbers.words_in(equation.zero) | self._numbers.words_in(result)
