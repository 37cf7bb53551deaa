"""Reductions that estimate a quotient: Barrett's, and division by the special radix p + 1."""

from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.algorithms.finish import reduce_to
from fpgen.compiler.algorithms.quotient import divide
from fpgen.compiler.ir import Number, SumTerm


def reduce_barrett(context: Context, terms: list[SumTerm]) -> Number:
    """The special form needs no code of its own: zero limbs of p or -p cost no multiplication."""
    x = context.program.sum(terms)
    if context.choices.pick("variant", ["plain", "folded"]) == "folded":
        x = _fold_top(context, x)
    context.program.phase("Barrett reduction")
    return reduce_to(context, divide(context, x, context.field.prime)[1], context.bound)


def reduce_special_radix(context: Context, terms: list[SumTerm]) -> Number:
    """x = high * (p + 1) + low = high + low, where dividing by p + 1 = 2^twos * f is a shift and a short division."""
    program, shape = context.program, context.field.shape
    x = program.sum(terms)
    versions = ["version 1", "version 2", "version 3"]
    for _ in range(versions.index(context.choices.pick("variant", versions))):
        x = _fold_top(context, x)
    program.phase("Write the number in radix p + 1, and add its two digits")
    shifted = program.shift_right(x, shape.twos)
    high, rest = (shifted, program.constant(0)) if shape.cofactor == 1 else divide(context, shifted, shape.cofactor)
    digits = [high, program.shift_left(rest, shape.twos), program.low_bits(x, shape.twos)]
    return reduce_to(context, program.sum([SumTerm(digit) for digit in digits]), context.bound)


def _fold_top(context: Context, x: Number) -> Number:
    """Halve the part of x that is longer than p, with a precomputed power of two."""
    program, field = context.program, context.field
    cut = (len(x) + field.words + 1) // 2
    if cut >= len(x):
        return x
    program.phase(f"Fold the words from {cut} up")
    return program.sum(
        [SumTerm(x[:cut]), SumTerm(x[cut:], program.constant(pow(2, cut * field.word_bits, field.prime)))]
    )
