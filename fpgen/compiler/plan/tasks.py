"""One inline step on its own: a recipe, the bounds of its operands, and a bound for its result."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import NamedTuple, Protocol

from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Number, Program
from fpgen.compiler.plan.recipes import Choose, Recipe
from fpgen.compiler.plan.steps import Quantity, Step

_GRAIN = 16  # bounds are rounded up to this many parts of p, so that steps that differ by less are the same


class Task(NamedTuple):
    recipe: Recipe
    largest: tuple[int, ...]  # for each operand
    constants: frozenset[int]  # the operands that are always their largest value
    bound: int


class Tuner(Protocol):
    """Knows which choices suit a target."""

    def first_choices(self, recipe: Recipe) -> Mapping[str, Hashable]: ...

    def best_choices(self, task: Task, preferred: Mapping[str, Hashable]) -> Mapping[str, Hashable]: ...


def task_of(step: Step, largest: Mapping[Quantity, int], bound: int) -> Task:
    constants = frozenset(index for index, one in enumerate(step.operands) if one.constant is not None)
    sizes = tuple(largest[one] if one.constant is None else one.constant for one in step.operands)
    return Task(step.recipes[0], sizes, constants, bound)


def task_program(task: Task, context: Context, choices: Choices) -> tuple[Program, int]:
    """The step between buffers on the stack, where a formula's values mostly are, and its result's stated bound."""
    assert not isinstance(task.recipe, Choose)
    field = context.field
    context = replace(Context.blank(field, context.policy), choices=choices, bound=task.bound)
    program = context.program
    operands: list[Number] = []
    for index, largest in enumerate(task.largest):
        is_constant = index in task.constants
        place = program.buffer(context.words_for(largest))
        operands.append(program.constant(largest) if is_constant else program.load(place, largest))
    result = task.recipe.compute(context, operands)
    program.store(result, program.buffer(len(result)), len(result))
    return program, stated(result.max, task.bound, field)


def stated(largest: int, bound: int, field: Field) -> int:
    """A bound that is rounded up, but never to another bit."""
    unit = field.prime << max(0, (largest // field.prime).bit_length() - 3)
    parts = ceil_div((largest + 1) * _GRAIN, unit)
    return min(ceil_div(parts * unit, _GRAIN), bound, 1 << largest.bit_length()) - 1
