"""A step in the formula's own names, for comments and for `explain`."""

from fpgen.compiler.plan.recipes import Choose, Halve, Recipe
from fpgen.compiler.plan.steps import Quantity, Step


def describe(step: Step) -> str:
    return ", ".join(equation(step, result) for result in step.results)


def equation(step: Step, result: Quantity) -> str:
    names = [operand.name or "constant" for operand in step.operands]
    return f"{result.name} = {_expression(step.recipes[step.results.index(result)], names)}"


def _expression(recipe: Recipe, names: list[str]) -> str:
    if isinstance(recipe, Halve):
        return f"{names[0]}/2"
    if isinstance(recipe, Choose):
        return f"select({recipe.flag}, {names[0]}, {names[1]})"
    text = ""
    for factor, operands in recipe.summands:
        factors = [f"{names[operands[0]]}^2"] if operands == (operands[0],) * 2 else [names[one] for one in operands]
        text += f" {'-' if factor < 0 else '+'} {'*'.join(([str(abs(factor))] if abs(factor) > 1 else []) + factors)}"
    return text[3:] if text.startswith(" +") else f"-{text[3:]}"
