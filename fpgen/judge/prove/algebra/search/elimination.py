"""Replace variables by their definitions, newest first. In a right computation all cancels but what was dropped."""

import heapq
from collections.abc import Container

from fpgen.judge.prove.algebra.kernel.rules import Rules
from fpgen.judge.prove.algebra.kernel.variables import Split, Variables
from fpgen.judge.prove.algebra.poly import Monomial, Poly, times, without
from fpgen.judge.prove.algebra.search.forms import ReducedGoal, at_scale
from fpgen.judge.prove.symbolic.terms import Unproved

_HIGHEST_DEGREE = 4
_TERMS_PER_VARIABLE = 64  # wrong code cancels nothing, and would grow without end


def eliminate(rules: Rules, goal: Poly, stops: Container[int], modulus: int = 0) -> ReducedGoal:
    """The scale is a power of two. Multiples of `modulus` are left as they are."""
    variables = rules.variables
    return _Elimination(variables, stops, modulus).run(goal).rewritten(rules, variables.reduced, variables.flat_bits)


class _Elimination:
    def __init__(self, variables: Variables, stops: Container[int], modulus: int) -> None:
        self._variables, self._stops, self._modulus = variables, stops, modulus
        self._scale, self._residue = 1, Poly()
        self._pending: dict[int, dict[Monomial, int]] = {}  # terms, by the newest variable in them that can be replaced
        self._order: list[int] = []
        self._uses: list[tuple[int, int, Monomial, int]] = []
        self._budget = _TERMS_PER_VARIABLE * (len(variables.lower) + 1024)

    def run(self, goal: Poly) -> ReducedGoal:
        self._add(goal, 1, ())
        replaced_lows: set[tuple[int, Monomial]] = set()
        while self._order:
            variable = -heapq.heappop(self._order)
            definition, terms = self._variables.definition[variable], self._pending[variable]
            while terms:
                monomial, coefficient = terms.popitem()
                cofactor = without(monomial, variable)
                if not coefficient or (self._modulus and coefficient % (self._modulus * self._scale) == 0):
                    self._residue.include({monomial: coefficient})
                elif not isinstance(definition, Split):
                    self._uses.append((self._scale, coefficient, cofactor, variable))
                    self._add(definition or {}, coefficient, cofactor)
                elif variable == definition.low:
                    self._uses.append((self._scale, coefficient, cofactor, variable))
                    replaced_lows.add((definition.high, cofactor))
                    self._add(definition.total, coefficient, cofactor)
                    self._add({(definition.high,): -1 << definition.bits}, coefficient, cofactor)
                elif (variable, cofactor) in replaced_lows:  # a dropped carry
                    self._residue.include({monomial: coefficient})
                else:  # a dropped low word
                    self._replace_high(definition, coefficient, cofactor)
            del self._pending[variable]
        return ReducedGoal(self._residue, at_scale(self._scale, self._uses), self._scale)

    def _replace_high(self, split: Split, coefficient: int, cofactor: Monomial) -> None:
        missing = max(0, split.bits - (coefficient & -coefficient).bit_length() + 1)
        if missing:
            self._scale <<= missing
            for terms in (self._residue, *self._pending.values()):
                for monomial in terms:
                    terms[monomial] <<= missing
        weight = (coefficient << missing) >> split.bits
        self._uses.append((self._scale, weight, cofactor, split.high))
        self._add(split.total, weight, cofactor)
        self._residue.include({(split.low,): -weight}, 1, cofactor)

    def _add(self, poly: dict[Monomial, int], weight: int, cofactor: Monomial) -> None:
        definitions, stops = self._variables.definition, self._stops
        self._budget -= len(poly)
        if self._budget < 0 or len(cofactor) >= _HIGHEST_DEGREE:
            raise Unproved("the instructions do not compute this")
        for monomial, coefficient in poly.items():
            if cofactor:
                monomial = times(monomial, cofactor)
            for variable in monomial:
                definition = definitions[variable]
                if definition is None or variable in stops or (type(definition) is Split and definition.low in stops):
                    continue
                if variable not in self._pending:
                    self._pending[variable] = {}
                    heapq.heappush(self._order, -variable)
                terms = self._pending[variable]
                terms[monomial] = terms.get(monomial, 0) + weight * coefficient
                break
            else:
                self._residue.include({monomial: weight * coefficient})
