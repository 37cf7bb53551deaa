"""The order of a plan's steps."""

from collections import Counter, defaultdict
from collections.abc import Callable

from fpgen.compiler.plan.recipes import Combine
from fpgen.compiler.plan.steps import Plan, Quantity, Step

_WINDOW = 12  # how far ahead of its place a step may be taken, so that few values wait at once


def _is_product(step: Step) -> bool:
    recipe = step.recipes[0]
    return isinstance(recipe, Combine) and (recipe.reduces or any(len(one.operands) > 1 for one in recipe.summands))


def as_written(plan: Plan) -> list[Step]:
    return plan.steps


def when_needed(plan: Plan) -> list[Step]:
    """Products as written, and each other step just before its first reader."""
    makers = {result: step for step in plan.steps for result in step.results}
    written = set(plan.outputs.values())
    placed: dict[Step, None] = {}
    for step in plan.steps:
        pending = [step] if _is_product(step) or not written.isdisjoint(step.results) else []
        while pending:
            missing = [makers[one] for one in pending[-1].operands if one in makers and makers[one] not in placed]
            if missing:
                pending += reversed(missing)
            else:
                placed[pending.pop()] = None
    return list(placed)


def handed_on(plan: Plan) -> list[Step]:
    """Wherever it can be, a result is read by the next step, while it is still in registers."""
    reads = Counter(operand for step in plan.steps for operand in set(step.operands))
    reads.update(plan.outputs.values())

    def merit(step: Step, done: list[Step]) -> tuple[bool, ...]:
        fresh = [one for one in step.operands if done and one in done[-1].results]
        return bool(fresh), any(reads[one] == 1 for one in fresh), bool(fresh) and not _is_product(step)

    return _greedily(when_needed(plan), merit)


def interleaved(plan: Plan) -> list[Step]:
    """For a core that runs ahead: no step waits for the last product, and long chains of products start first.

    Other steps go before products, so that a product's work hides their latency.
    """
    height: dict[Quantity, int] = defaultdict(int)
    for step in reversed(plan.steps):
        above = max(height[result] for result in step.results) + (8 if _is_product(step) else 1)
        height.update({operand: max(height[operand], above) for operand in step.operands})

    def merit(step: Step, done: list[Step]) -> tuple[int, ...]:
        recent: list[Quantity] = []
        for earlier in reversed(done[-_WINDOW:]):
            recent += earlier.results
            if _is_product(earlier):
                break
        waits = any(operand in recent for operand in step.operands)
        return not waits, not _is_product(step), max(height[result] for result in step.results)

    return _greedily(plan.steps, merit)


def _greedily(steps: list[Step], merit: Callable[[Step, list[Step]], tuple[int, ...]]) -> list[Step]:
    """Always the step of most merit among those that are ready, and of equals the earliest."""
    waiting, done = list(steps), list[Step]()
    missing = {result for step in steps for result in step.results}
    while waiting:
        ready = [step for step in waiting[:_WINDOW] if missing.isdisjoint(step.operands)]
        best = max(ready, key=lambda step: merit(step, done))
        waiting.remove(best)
        done.append(best)
        missing.difference_update(best.results)
    return done


ORDERS: dict[str, Callable[[Plan], list[Step]]] = {
    "handed on": handed_on,
    "when needed": when_needed,
    "as written": as_written,
    "interleaved": interleaved,
}
