"""Addition and subtraction of elements."""

from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.algorithms.finish import add_if_negative, lower_unless_carried, reduce_to
from fpgen.compiler.algorithms.quotient import Estimate, remainder
from fpgen.compiler.ir import Number, SumTerm, require


def add(context: Context, a: Number, b: Number) -> Number:
    is_mersenne = context.field.shape.gap == 1 and a.max + b.max < 2 * context.field.prime
    if is_mersenne and context.choices.pick("Mersenne sum", ["with a carry in", "plain"]) == "with a carry in":
        context.program.phase("Add, and add 1")
        all_ones = context.program.constant((1 << context.field.word_bits) - 1)
        return lower_unless_carried(context, context.program.add(a, b, carry=all_ones))
    if early := _with_p_taken_off_first(context, a, b):
        return early
    estimate = _early_estimate(context, a, b)
    if estimate is None or context.choices.pick("addition", ["sum first", "quotient first"]) == "sum first":
        context.program.phase("Add")
        return reduce_to(context, context.program.add(a, b), context.bound)
    program = context.program
    program.phase("Estimate (a + b) / p from the top words, so that one pass both adds and reduces")
    top = program.add(program.shift_right(a, estimate.shift), program.shift_right(b, estimate.shift))
    quotient = program.sum([SumTerm(top, program.constant(estimate.reciprocal))])[1:]
    return remainder(context, [a, b], quotient, estimate.divisor, estimate.largest_remainder(top.max))


def _with_p_taken_off_first(context: Context, a: Number, b: Number) -> Number | None:
    """Where p fills its words, the last carry of a + (b - p) says whether that was right, and needs no word."""
    program, field = context.program, context.field
    if field.shape.bits != field.words * field.word_bits or max(a.max, b.max) >= field.prime:
        return None
    match context.choices.pick("full sum", ["plain", "gap first", "negated"]):
        case "gap first":
            program.phase(f"Add, and add 2^{field.shape.bits} - p")
            return lower_unless_carried(context, program.add(program.add(a, program.constant(field.shape.gap)), b))
        case "negated":
            program.phase("Negate the second addend")
            return subtract(context, a, program.subtract(program.constant(field.prime), b))
    return None


def _early_estimate(context: Context, a: Number, b: Number) -> Estimate | None:
    """A one-word estimate that is good enough for a lazy range, from whole words if they will do."""
    field, word = context.field, context.field.word_bits
    for shift in ((len(a) - 1) * word, (a.max + b.max).bit_length() - word + 1):
        if shift > 0:
            estimate, top_max = Estimate(field.prime, shift, word, slack=2), (a.max >> shift) + (b.max >> shift)
            if not top_max >> word and estimate.largest_remainder(top_max) < context.bound:
                return estimate
    return None


def subtract(context: Context, a: Number, b: Number) -> Number:
    field = context.field
    require(a.max < field.bound and b.max <= field.bound, "adding the bound once makes a difference an element")
    context.program.phase(f"Subtract, and add {'2p' if field.is_lazy else 'p'} if that went below zero")
    difference, negative = context.program.difference(a, b, field.words)
    return add_if_negative(context, difference, negative, field.bound, field.bound - 1)
