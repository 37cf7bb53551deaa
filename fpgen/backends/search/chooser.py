"""The one search for a field's kernels. A back end says how to build a candidate, and what it costs."""

import gc
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol, TypeVar

from fpgen.backends.search.descent import Budget, Candidate, descend
from fpgen.compiler.algorithms import Policy, has_algorithm, kernel_program
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Program
from fpgen.compiler.plan import Plan, Planner
from fpgen.contract.formula import parse
from fpgen.contract.kernels import KERNELS, Signature

Made = Mapping[str, Hashable]


class Trial(NamedTuple):
    choices: dict[str, Hashable]
    cycles: int
    score: float


@dataclass(frozen=True)
class Request:
    """What a job asks for, beyond the built-in kernels' code."""

    formulas: Mapping[str, Signature] = field(default_factory=dict)
    shares: Mapping[str, float] = field(default_factory=dict)  # the percentage of a program's time in some of them
    private: Collection[str] = ()  # the kernels that only other kernels call


class Search(NamedTuple):
    """How one kernel is searched for."""

    start: Made
    budget: Budget
    fixed: Collection[str] = ()
    openings: Sequence[Made] = ()
    rivals: Sequence[Made] = ()  # candidates that the winner must not be worse than


class Chosen(Protocol):
    choices: dict[str, Hashable]
    tried: list[Trial]

    @property
    def calls(self) -> list[str]: ...

    @property
    def cycles(self) -> int: ...


Product = TypeVar("Product", bound=Chosen)


class Chooser(ABC, Generic[Product]):
    """The best kernels of one field, each searched for when it is first asked for."""

    policy: Policy
    _planner: Planner

    def __init__(self, field: Field, effort: float, request: Request | None) -> None:
        self.field, self.effort, self.request = field, effort, request or Request()
        self._kernels: dict[str, Product] = {}

    @abstractmethod
    def candidate(self, name: str, choices: Choices) -> Product: ...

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
        if self._has_algorithm(name):
            return None, kernel_program(name, self.field, self.policy, choices)
        signature = self._signature(name)
        assert signature.definition
        formula = parse(signature.definition, self.field.prime, self.field.nonresidue)  # which keeps its results
        return self._planner.plan(signature, formula, choices)

    def _search(self, name: str) -> Product:
        search = self._search_for(name)
        tried, firsts = list[Trial](), list[Product]()

        def build(choices: Choices) -> Candidate[Product]:
            scored = self._scored(kernel := self.candidate(name, choices))
            if not tried:
                firsts.append(kernel)
            tried.append(Trial(kernel.choices, kernel.cycles, scored.score))
            return scored

        best = descend(build, search.start, search.budget, search.fixed, search.openings)
        rivals = (firsts[0] if one == search.start else self.candidate(name, Choices(one)) for one in search.rivals)
        best = min([best, *rivals], key=self._rank)
        best.tried = tried
        return best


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
