"""A formula line by line: the steps that it became, each value's bound, and what it saves over calls."""

from collections import defaultdict

from fpgen.backends.search import Kernel, Scheduler
from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.field import Field
from fpgen.compiler.plan import Plan
from fpgen.compiler.plan.describe import equation
from fpgen.compiler.plan.recipes import Combine
from fpgen.compiler.plan.steps import Quantity, Step


def formula_report(kernel: Kernel, scheduler: Scheduler) -> str:
    plan, definition = kernel.plan, kernel.signature.definition
    assert plan and definition
    by_calls = scheduler.by_calls(kernel.name).cycles
    rows: dict[int, list[tuple[str, str, str]]] = defaultdict(list)
    for step in plan.steps:
        for result in step.results:
            bound = _bound(plan.largest[result], result, scheduler.field)
            rows[result.line].append((equation(step, result), bound, _remark(plan, step, result)))
    width = min(60, max((len(row[0]) for line in rows.values() for row in line), default=0))
    lines = [
        f"Formula {kernel.name}: {kernel.cycles:,} cycles, against {by_calls:,} by calls; "
        f"{by_calls - kernel.cycles:,} saved ({kernel.cycles / max(1, by_calls):.2f})",
        f"  inputs and outputs are below {'2p' if scheduler.field.is_lazy else 'p'}",
    ]
    for number, text in enumerate(definition.body.split("\n"), 1):
        if text:
            lines.append(f"  {number:>3}  {text}")
        lines += [f"         {what:<{width}}  {bound:<14}{remark}".rstrip() for what, bound, remark in rows[number]]
    return "\n".join(lines)


def _bound(largest: int, result: Quantity, field: Field) -> str:
    unit, name = (field.prime**2, "p^2") if result.is_wide else (field.prime, "p")
    hundredths = ceil_div(100 * (largest + 1), unit)
    if hundredths >= 10**6:
        return f"< 2^{largest.bit_length()}"
    return f"< {'' if hundredths == 100 else f'{hundredths / 100:g}'}{name}"


def _remark(plan: Plan, step: Step, result: Quantity) -> str:
    recipe = step.recipes[0]
    if step.kernel:
        return f"by a call of {step.kernel}"
    if isinstance(recipe, Combine) and recipe.reduces:
        products = sum(map(recipe.is_wide_summand, recipe.summands))
        shared = f"{products} products under one reduction" if products > 1 else "reduced"
        return shared if plan.largest[result] < plan.bound else f"{shared}, but for the last subtraction"
    if result in plan.reduced:
        return "reduced"
    return "left unreduced" if plan.largest[result] >= plan.bound else ""
