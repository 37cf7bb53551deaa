"""The choices for one step of a formula. Each shape of step is scheduled on its own, once for a field."""

from collections.abc import Callable, Hashable
from math import inf

from fpgen.backends.asm import Target
from fpgen.backends.asm.schedule.candidate import schedule
from fpgen.backends.search.chooser import Made
from fpgen.backends.search.descent import Budget, Candidate, descend
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.ir import Choices, Program
from fpgen.compiler.plan.recipes import Combine, Recipe
from fpgen.compiler.plan.tasks import Task, task_program

_WORK = 3000  # for each unit of effort, how many instructions to schedule for a shape
_MOST_SHAPES = 40  # of one formula's worth; later ones take the choices of the kernel that is most like them


class StepTuner:
    def __init__(self, context: Context, target: Target, effort: float, choices_of: Callable[[str], Made]) -> None:
        """`choices_of` gives those that won for a built-in kernel."""
        self._context, self._target, self._effort, self._choices_of = context, target, effort, choices_of
        self._by_shape: dict[Hashable, Made] = {}
        self._by_task: dict[Hashable, Made] = {}
        self._allowance = 0

    def allow_more(self) -> None:
        """Before each formula, so that a long one does not use up the search of the next."""
        self._allowance = round(_MOST_SHAPES * self._effort)

    def first_choices(self, recipe: Recipe) -> Made:
        if not isinstance(recipe, Combine):
            return {}
        products = [one.operands for one in recipe.summands if len(one.operands) > 1]
        if products:
            kernel = "sqr" if all(x == y for x, y in products) else "mul"
            return self._choices_of(f"{kernel}_wide" if recipe.is_wide else kernel)
        if recipe.reduces:
            return self._choices_of("redc")
        return self._choices_of("add" if all(one.factor > 0 for one in recipe.summands) else "sub")

    def best_choices(self, task: Task, preferred: Made) -> Made:
        key = task, frozenset(preferred.items())
        if key not in self._by_task:
            start = {**self.first_choices(task.recipe), **preferred}
            program, largest = task_program(task, self._context, first := Choices(start))
            shape = _shape(program), frozenset(first.made.items())
            if shape not in self._by_shape and self._allowance > 0:
                self._allowance -= 1
                self._by_shape[shape] = {**start, **self._search(task, start, largest)}
            tuned = self._by_shape.get(shape, start)
            # The plan counts on this bound, and the answer for a like step may not keep it.
            self._by_task[key] = tuned if task_program(task, self._context, Choices(tuned))[1] <= largest else start
        return self._by_task[key]

    def _search(self, task: Task, start: Made, largest: int) -> Made:
        target = self._target

        def build(choices: Choices) -> Candidate[Made]:
            program, result = task_program(task, self._context, choices)
            if result > largest:
                return Candidate(choices.made, inf, 0)
            routine = schedule(program, target, Choices(), choices)
            # The registers are saved once for the whole formula.
            cycles = routine.cycles.total() - routine.cycles["prologue"] + routine.surcharge
            return Candidate(
                choices.made, cycles + target.code_bytes(routine) / target.bytes_per_cycle, len(routine.insns)
            )

        return descend(build, start, Budget(_WORK * self._effort, 4 * self._effort, 0.04 * self._effort))


def _shape(program: Program) -> Hashable:
    """The operations and their lengths, which is most of what the choices depend on."""
    return tuple((type(op).__name__, len(getattr(op, "out", ())), len(getattr(op, "terms", ()))) for op in program.ops)
