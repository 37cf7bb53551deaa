"""The kernels that have an algorithm of their own. Any other is a formula, and goes to the planner."""

from collections.abc import Callable
from dataclasses import replace

from fpgen.compiler.algorithms import fp2, linear, montgomery
from fpgen.compiler.algorithms.context import Context, Policy
from fpgen.compiler.algorithms.finish import reduce_to
from fpgen.compiler.algorithms.products import product
from fpgen.compiler.algorithms.reductions import reduce
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Number, Place, Program, SumTerm
from fpgen.contract.kernels import FACTOR_BOUND, KERNELS, only_flag

_R, _A, _B, _W = Place("r"), Place("a"), Place("b"), Place("w")


def has_algorithm(kernel: str, field: Field) -> bool:
    return kernel in _BUILDERS and (field.nonresidue == -1 or not kernel.startswith("fp2_"))


def kernel_program(kernel: str, field: Field, policy: Policy, choices: Choices) -> Program:
    context = replace(Context.blank(field, policy, KERNELS[kernel].arguments), choices=choices)
    _BUILDERS[kernel](context)
    return context.program


def _add(context: Context) -> None:
    context.store_element(linear.add(context, context.element(_A), context.element(_B)), _R)


def _sub(context: Context) -> None:
    context.store_element(linear.subtract(context, context.element(_A), context.element(_B)), _R)


def _neg(context: Context) -> None:
    zero = context.program.constant(0)
    if context.policy.shares_negation:
        context.program.call("sub", _R, context.buffered(zero, context.field.words), _A)
    else:
        context.store_element(linear.subtract(context, zero, context.element(_A)), _R)


def _operands(context: Context, square: bool, bound: int) -> tuple[Number, Number]:
    if square:
        a = context.element(_A)
        return a, a
    largest = (context.field.capacity if context.policy.shares_reduction else bound) - 1
    return context.program.load(_A, largest), context.program.load(_B, largest)


def _wide_product(context: Context, square: bool) -> None:
    program = context.program
    if square and context.policy.shares_square:
        program.call("mul_wide", _W, _A, _A)
    else:
        factors = _operands(context, square, context.field.factor_bound)
        program.store(program.sum([product(context, *factors)]), _W, 2 * context.field.words)


def _redc(context: Context) -> None:
    if context.policy.shares_reduction and context.field.reduction == "montgomery":
        result = montgomery.reduce_by_calls(context, _W)
    else:
        result = reduce(context, [SumTerm(context.program.load(_W, context.field.wide_bound - 1))])
    context.store_element(result, _R)


def _reduced_product(context: Context, square: bool) -> None:
    program = context.program
    if context.may_inline(2) and square and context.policy.shares_square:
        program.call("mul", _R, _A, _A)
        return
    if context.may_inline(2):
        factors = _operands(context, square, context.field.operand_bound)
        context.store_element(reduce(context, [product(context, *factors)]), _R)
        return
    wide = program.buffer(2 * context.field.words)
    if square:
        program.call("sqr_wide", wide, _A)
    else:
        program.call("mul_wide", wide, _A, _B)
    program.call("redc", _R, wide)


def _mul_small(context: Context) -> None:
    program = context.program
    factor = program.scalar("k", FACTOR_BOUND - 1)
    context.store_element(reduce_to(context, program.sum([SumTerm(factor, context.element(_A))]), context.bound), _R)


def _exchange(context: Context, first: Place, second: Place, both: bool) -> None:
    """Word by word, so that each word is written as soon as it has been read."""
    program = context.program
    mask = program.nonzero_mask(only_flag(program.arguments))
    x, y = (program.load(place, context.field.capacity - 1) for place in (first, second))
    for index in range(context.field.words):
        x_word, y_word = x[index : index + 1], y[index : index + 1]
        program.store(program.select(mask, y_word, x_word), first + index, 1)
        if both:
            program.store(program.select(mask, x_word, y_word), second + index, 1)


def _select(context: Context) -> None:
    program = context.program
    mask = program.nonzero_mask(only_flag(program.arguments))
    a, b = (program.load(place, context.field.capacity - 1) for place in (_A, _B))
    for index in range(context.field.words):
        program.store(program.select(mask, a[index : index + 1], b[index : index + 1]), _R + index, 1)


_BUILDERS: dict[str, Callable[[Context], None]] = {
    "add": _add,
    "sub": _sub,
    "neg": _neg,
    "mul_wide": lambda context: _wide_product(context, square=False),
    "sqr_wide": lambda context: _wide_product(context, square=True),
    "redc": _redc,
    "mul": lambda context: _reduced_product(context, square=False),
    "sqr": lambda context: _reduced_product(context, square=True),
    "mul_small": _mul_small,
    "cswap": lambda context: _exchange(context, _A, _B, both=True),
    "cmov": lambda context: _exchange(context, _R, _A, both=False),
    "select": _select,
    "fp2_mul": fp2.multiply,
    "fp2_sqr": fp2.square,
}
