"""The choices for one step of a formula. Each shape of step is priced on its own, once for a kernel."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from math import inf
from typing import Protocol, TypedDict

from fpgen.backends.search.descent import Budget, Candidate, Made, descend
from fpgen.base import cache
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.ir import Choices, Program
from fpgen.compiler.plan.recipes import Combine, Recipe
from fpgen.compiler.plan.tasks import Task, task_program

_MOST_SHAPES = 40  # of one formula; later ones take the choices of the kernel that is most like them

_digest = lru_cache(maxsize=4096)(cache.digest)


class Pricer(Protocol):
    """What a back end knows of a step."""

    effort: float

    @property
    def identity(self) -> str: ...

    @property
    def step_budget(self) -> Budget: ...

    def choices_like(self, kernel: str) -> Made:
        """Those that a step starts from, if it is most like this built-in kernel."""

    def price_step(self, program: Program, choices: Choices) -> tuple[float, int]:
        """Its score, and the work that finding it took."""


class Tuning(TypedDict):
    """What was found for one kernel. No other's depends on it, so that editing a formula changes that one alone."""

    by_shape: dict[str, Made]
    by_task: dict[str, Made]


class StepTuner:
    def __init__(self, context: Context, pricer: Pricer) -> None:
        self._context, self._pricer = context, pricer
        self.tunings: dict[str, Tuning] = {}
        self._open: list[Tuning] = []
        self._searched: dict[Hashable, Made] = {}

    @contextmanager
    def working_on(self, kernel: str) -> Iterator[None]:
        self._open.append(self.tunings.setdefault(kernel, Tuning(by_shape={}, by_task={})))
        try:
            yield
        finally:
            self._open.pop()

    def first_choices(self, recipe: Recipe) -> Made:
        if not isinstance(recipe, Combine):
            return {}
        products, like = [one.operands for one in recipe.summands if len(one.operands) > 1], self._pricer.choices_like
        if products:
            kernel = "sqr" if all(x == y for x, y in products) else "mul"
            return like(f"{kernel}_wide" if recipe.is_wide else kernel)
        if recipe.reduces:
            return like("redc")
        return like("add" if all(one.factor > 0 for one in recipe.summands) else "sub")

    def best_choices(self, task: Task, preferred: Made) -> Made:
        by_shape, by_task = self._open[-1]["by_shape"], self._open[-1]["by_task"]
        key = _digest((task, frozenset(preferred.items())))
        if key not in by_task:
            start = {**self.first_choices(task.recipe), **preferred}
            program, largest = task_program(task, self._context, first := Choices(start))
            shape = _digest((_shape(program), frozenset(first.made.items())))
            if shape not in by_shape and len(by_shape) < round(_MOST_SHAPES * self._pricer.effort):
                by_shape[shape] = {**start, **self._recalled(task, start, lambda: self._search(task, start, largest))}
            tuned = by_shape.get(shape, start)
            # The plan counts on this bound, and the answer for a like step may not keep it.
            by_task[key] = tuned if task_program(task, self._context, Choices(tuned))[1] <= largest else start
        return by_task[key]

    def _recalled(self, task: Task, start: Made, search: Callable[[], Made]) -> Made:
        key = "step", self._pricer.identity, task, frozenset(start.items())
        if key not in self._searched:
            self._searched[key] = cache.kept(key, search)
        return self._searched[key]

    def _search(self, task: Task, start: Made, largest: int) -> Made:
        def build(choices: Choices) -> Candidate[Made]:
            program, result = task_program(task, self._context, choices)
            return Candidate(
                choices.made, *(self._pricer.price_step(program, choices) if result <= largest else (inf, 0))
            )

        return descend(build, start, self._pricer.step_budget)


def _shape(program: Program) -> Hashable:
    """The operations and their lengths, which is most of what the choices depend on."""
    return tuple((type(op).__name__, len(getattr(op, "out", ())), len(getattr(op, "terms", ()))) for op in program.ops)
