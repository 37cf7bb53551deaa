"""The one search for a field's kernels. A back end says how to build a candidate, and what it costs."""

import gc
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

from fpgen.backends.search.descent import Budget, Candidate, Made, descend
from fpgen.backends.search.request import Request
from fpgen.backends.search.tuning import StepTuner
from fpgen.base import cache
from fpgen.compiler.algorithms import Policy, has_algorithm, kernel_program
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.algorithms.inversion import inversion_program
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Program
from fpgen.compiler.plan import BY_CALLS, Plan, Planner
from fpgen.contract.formula import parse
from fpgen.contract.kernels import KERNELS, Signature


class NoCandidateError(Exception):
    """All of a kernel's candidates have been passed over."""


class Trial(NamedTuple):
    choices: dict[str, Hashable]
    cycles: int
    score: float


class Search(NamedTuple):
    """How one kernel is searched for."""

    start: Made
    budget: Budget
    fixed: Collection[str] = ()
    openings: Sequence[Made] = ()
    rivals: Sequence[Made] = ()  # candidates that the winner must not be worse than


class Chosen(Protocol):
    name: str
    choices: dict[str, Hashable]
    tried: list[Trial]

    @property
    def calls(self) -> list[str]: ...

    @property
    def cycles(self) -> int: ...


Product = TypeVar("Product", bound=Chosen)


class Chooser(ABC, Generic[Product]):
    """The best kernels of one field, each searched for when it is first asked for."""

    def __init__(self, field: Field, policy: Policy, effort: float, request: Request | None, machine: object) -> None:
        """`machine` is whatever else the result depends on."""
        self.field, self.effort, self.request = field, effort, request or Request()
        self.identity = cache.digest((type(self).__name__, field, effort, set(self.request.private), policy, machine))
        self._kernels: dict[str, Product] = {}
        self._refused: dict[str, int] = {}  # how many of a kernel's best candidates are passed over
        self._adopt(policy)

    def _adopt(self, policy: Policy) -> None:
        self.policy = policy
        self._tuner = StepTuner(Context.blank(self.field, policy), self)
        self._planner = Planner(self.field, policy, self._tuner)

    def under(self, policy: Policy, is_affected: Callable[[Product], bool], wanted: Iterable[str]) -> Self:
        """For a policy that shares more code. It searches again only for the affected kernels, and their callers."""

        def is_stale(kernel: Product) -> bool:
            return is_affected(kernel) or any(is_stale(self.best(callee)) for callee in set(kernel.calls))

        other = copy(self)
        other._kernels = {kernel.name: kernel for kernel in self.with_callees(wanted) if not is_stale(kernel)}
        other.identity = cache.digest((self.identity, policy, other._kernels.keys() & KERNELS.keys()))
        other._adopt(policy)
        return other

    def refusing(self, refused: Mapping[str, int]) -> Self:
        """With that many of these kernels' best candidates passed over."""
        other = copy(self)
        other._kernels, other._refused = {}, dict(refused)
        other._adopt(self.policy)
        return other

    @property
    @abstractmethod
    def step_budget(self) -> Budget: ...

    @abstractmethod
    def price_step(self, program: Program, choices: Choices) -> tuple[float, int]: ...

    def choices_like(self, kernel: str) -> Made:
        return self.best(kernel).choices

    @abstractmethod
    def candidate(self, name: str, choices: Choices) -> Product: ...

    @abstractmethod
    def _written(self, name: str) -> Product:
        """From its driver."""

    @abstractmethod
    def _search_for(self, name: str) -> Search: ...

    @abstractmethod
    def _scored(self, kernel: Product) -> Candidate[Product]: ...

    def _rank(self, kernel: Product) -> tuple[float, ...]:
        """What decides between the winner and its rivals."""
        return (kernel.cycles,)

    def _accept(self, kernel: Product) -> None:
        """Check a winner."""

    def best(self, name: str) -> Product:
        if name in self.request.drivers and name not in self._kernels:
            self._kernels[name] = self._written(name)
        if name not in self._kernels:
            with _collector_paused():
                self._kernels[name] = self._search(name)
            self._accept(self._kernels[name])
        return self._kernels[name]

    def with_callees(self, wanted: Iterable[str]) -> list[Product]:
        names, needed = set(wanted), set[str]()
        while names:
            needed |= names
            names = {callee for name in sorted(names) for callee in self.best(name).calls} - needed
        return [self.best(name) for name in (*KERNELS, *self.request.formulas) if name in needed]

    def _signature(self, name: str) -> Signature:
        return self.request.formulas.get(name) or KERNELS[name]

    def _has_algorithm(self, name: str) -> bool:
        return has_algorithm(name, self.field)

    def _program(self, name: str, choices: Choices) -> tuple[Plan | None, Program]:
        if (primitive := self.request.primitives.get(name)) and primitive.of_inversion:
            return None, inversion_program(primitive.of_inversion, self.field, self.policy, choices)
        if self._has_algorithm(name):
            return None, kernel_program(name, self.field, self.policy, choices)
        signature = self._signature(name)
        assert signature.definition
        formula = parse(signature.definition, self.field.prime, self.field.nonresidue)  # which keeps its results
        with self._tuner.working_on(name):
            return self._planner.plan(signature, formula, choices)

    def _search(self, name: str) -> Product:
        """What is kept is the ranking of the candidates, and one of them is built again from it."""
        place = self._refused.get(name, 0)
        if name in self.request.cold and not place:
            return self.candidate(name, Choices(BY_CALLS))
        # A search starts from the choices of built-in kernels, and counts their cycles.
        others = {other: count for other, count in sorted(self._refused.items()) if other != name and other in KERNELS}
        key = (
            "search",
            self.identity,
            others,
            name,
            self._signature(name).definition,
            self.request.shares.get(name),
            name in self.request.bare,
        )
        if found := cache.recall(key):
            ranking, self._tuner.tunings[name] = found
        else:
            best, ranking = self._ranked(name)
            cache.remember(key, (ranking, self._tuner.tunings.get(name, {})))
            if not place:
                return best
        if place >= len(ranking):
            raise NoCandidateError(name)
        return self.candidate(name, Choices(ranking[place]))

    def _ranked(self, name: str) -> tuple[Product, list[Made]]:
        """The winner, and what was preferred for each different candidate, the winner's first."""
        search = self._search_for(name)
        tried, preferences, firsts = list[Trial](), list[Made](), list[Product]()

        def build(choices: Choices) -> Candidate[tuple[Product, Made]]:
            kernel, score, work = self._scored(self.candidate(name, choices))
            if not tried:
                firsts.append(kernel)
            tried.append(Trial(kernel.choices, kernel.cycles, score))
            preferences.append(choices.preferred)
            return Candidate((kernel, choices.preferred), score, work)

        winner = descend(build, search.start, search.budget, search.fixed, search.openings)
        rivals = [
            (firsts[0] if one == search.start else self.candidate(name, Choices(one)), one) for one in search.rivals
        ]
        best, preferred = min([winner, *rivals], key=lambda entry: self._rank(entry[0]))
        best.tried = tried
        by_score = sorted(zip(tried, preferences), key=lambda entry: entry[0].score)
        ranking = {frozenset(best.choices.items()): preferred}
        for made, one in [*((trial.choices, one) for trial, one in by_score), *((k.choices, one) for k, one in rivals)]:
            ranking.setdefault(frozenset(made.items()), one)
        return best, list(ranking.values())


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Candidates are many small objects with no cycles among them, which the collector would scan in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
