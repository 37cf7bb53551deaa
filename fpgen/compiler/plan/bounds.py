"""Where to reduce. Each step reduces as far as its readers demand, and further where that saves them more."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from fpgen.compiler.algorithms.combination import BOUND_CHOICES, loosest_bound
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices
from fpgen.compiler.ir.count import word_operations
from fpgen.compiler.plan.recipes import Choose, Combine
from fpgen.compiler.plan.steps import Plan, Quantity, Step
from fpgen.compiler.plan.tasks import Task, Tuner, task_of, task_program

_ROUNDS = 3
_FURTHEST = 24  # steps through which one change is followed; one that reaches further is not made


class Forecast(NamedTuple):
    price: float
    largest: int
    variants: tuple[tuple[str, Hashable], ...] = ()  # other choices that may change either


class _Setting(NamedTuple):
    bound: int
    preferred: frozenset[tuple[str, Hashable]] = frozenset()


class Estimates:
    """The rough price of a step, from its IR alone. They are kept, since most plans of a field share their steps."""

    def __init__(self, context: Context, tuner: Tuner) -> None:
        self._context, self._tuner = context, tuner
        self._known: dict[tuple[Task, frozenset[tuple[str, Hashable]]], Forecast] = {}

    def of(self, task: Task, preferred: frozenset[tuple[str, Hashable]] = frozenset()) -> Forecast:
        if isinstance(task.recipe, Choose):
            return Forecast(self._context.words_for(max(task.largest)), max(task.largest))
        if (task, preferred) not in self._known:
            choices = Choices({**self._tuner.first_choices(task.recipe), **dict(preferred)})
            program, largest = task_program(task, self._context, choices)
            offered = ((name, option) for name in BOUND_CHOICES for option in choices.offered.get(name, ()))
            variants = tuple((name, option) for name, option in offered if option != choices.made[name])
            price = word_operations(program, self._context.policy.product_price)
            self._known[task, preferred] = Forecast(price, largest, variants)
        return self._known[task, preferred]


def plan_bounds(plan: Plan, context: Context, estimates: Estimates) -> None:
    """Set each inline step's `bound` and `preferred`."""
    _Climb(plan, context, estimates).run()


def call_result(step: Step, largest: Mapping[Quantity, int], context: Context) -> int:
    """The largest value that a kernel leaves, by its contract."""
    sizes = task_of(step, largest, 0).largest
    return sizes[0] * sizes[-1] if step.results[0].is_wide else context.field.bound - 1


def operand_limit(kernel: str, field: Field) -> int:
    """What a kernel's operands must be below, when a formula calls it."""
    limits = {"mul": field.operand_bound, "mul_wide": field.factor_bound, "redc": field.wide_bound}
    return field.part_bound if kernel in ("fp2_mul", "fp2_sqr") else limits.get(kernel, field.bound)


def _demands(plan: Plan, context: Context) -> dict[Quantity, int]:
    """For each value, what it must be below."""
    field = context.field
    demands = {result: loosest_bound(field, result.is_wide) for step in plan.steps for result in step.results}
    demands |= dict.fromkeys(plan.outputs.values(), field.bound)
    for step in reversed(plan.steps):
        recipe, limits = step.recipes[0], dict[Quantity, int]()
        if step.kernel == "mul_wide" and demands[step.results[0]] < field.factor_bound**2:  # `redc` reads it
            limits = dict.fromkeys(step.operands, field.operand_bound)
        elif step.kernel:
            limits = dict.fromkeys(step.operands, operand_limit(step.kernel, field))
        elif isinstance(recipe, Choose):
            limits = dict.fromkeys(step.operands, min(field.capacity, demands[step.results[0]]))
        elif isinstance(recipe, Combine):
            factors = (index for one in recipe.summands if len(one.operands) > 1 for index in one.operands)
            limits = {step.operands[index]: field.capacity for index in factors}
        demands.update({one: min(limit, demands.get(one, limit)) for one, limit in limits.items()})
    return demands


class _Climb:
    """Change one step's setting at a time, and keep the change if it and all that follows get cheaper."""

    def __init__(self, plan: Plan, context: Context, estimates: Estimates) -> None:
        self._steps, self._context, self._estimates = plan.steps, context, estimates
        demands = _demands(plan, context)
        self._demands = [demands[step.results[0]] for step in plan.steps]
        self._settings = [_Setting(demand) for demand in self._demands]
        self._largest: dict[Quantity, int] = defaultdict(lambda: context.field.bound - 1)
        self._readers: dict[Quantity, list[int]] = defaultdict(list)
        self._outcomes: list[Forecast] = []
        for index, step in enumerate(plan.steps):
            for operand in step.operands:
                self._readers[operand].append(index)
            self._outcomes.append(Forecast(0, 0))
            self._set(index, self._outcome(index))

    def run(self) -> None:
        for _ in range(_ROUNDS):
            changes = [self._try(index, other) for index in range(len(self._steps)) for other in self._others(index)]
            if not any(changes):
                break
        for step, setting in zip(self._steps, self._settings):
            step.bound, step.preferred = setting.bound, dict(sorted(setting.preferred))

    def _others(self, index: int) -> Iterator[_Setting]:
        step, field = self._steps[index], self._context.field
        if step.kernel or isinstance(step.recipes[0], Choose):
            return
        scale = field.capacity if step.results[0].is_wide else 1
        levels = {self._demands[index], *(scale * level for level in (field.capacity, 2 * field.prime, field.prime))}
        for bound in sorted((level for level in levels if level <= self._demands[index]), reverse=True):
            yield _Setting(bound)
            for variant in self._estimates.of(task_of(step, self._largest, bound)).variants:
                yield _Setting(bound, frozenset([variant]))

    def _outcome(self, index: int) -> Forecast:
        step, setting = self._steps[index], self._settings[index]
        if step.kernel:
            return Forecast(0, call_result(step, self._largest, self._context))
        return self._estimates.of(task_of(step, self._largest, setting.bound), setting.preferred)

    def _set(self, index: int, outcome: Forecast) -> None:
        self._outcomes[index] = outcome
        self._largest.update(dict.fromkeys(self._steps[index].results, outcome.largest))

    def _try(self, index: int, setting: _Setting) -> bool:
        old_setting, self._settings[index] = self._settings[index], setting
        before: dict[int, Forecast] = {}
        pending = [index]
        while pending and len(before) < _FURTHEST:
            position = heapq.heappop(pending)
            if position not in before:
                before[position] = self._outcomes[position]
                self._set(position, self._outcome(position))
                if self._outcomes[position].largest != before[position].largest:
                    for result in self._steps[position].results:
                        for reader in self._readers[result]:
                            heapq.heappush(pending, reader)
        saving = sum(old.price - self._outcomes[position].price for position, old in before.items())
        if not pending and (saving, before[index].largest) > (0, self._outcomes[index].largest):
            return True
        self._settings[index] = old_setting
        for position, old in before.items():
            self._set(position, old)
        return False
