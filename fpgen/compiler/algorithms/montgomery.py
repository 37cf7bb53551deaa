"""Montgomery reduction: add the multiple of p that clears the low half, and drop that half."""

from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.algorithms.finish import add_if_negative, reduce_to
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Number, Place, SumTerm, require


def reduce(context: Context, terms: list[SumTerm]) -> Number:
    """The form that a target may fuse into the products, with whichever of p and radix - p is cheaper."""
    program, field = context.program, context.field
    complement = field.radix - field.prime
    options = ["p"]
    if _costly_limbs(field, complement) < _costly_limbs(field, field.prime):
        options.insert(0, "radix - p")
    program.phase("Multiply, and reduce by Montgomery's method" if terms[0].y else "Montgomery reduction")
    if context.choices.pick("modulus", options) == "p":
        return reduce_to(context, program.montgomery(terms, field.prime, field.words)[0], context.bound)
    # Adding q * (radix - p) and then taking q * radix away subtracts q * p.
    raised, quotient = program.montgomery(terms, complement, field.words)
    largest = sum(term.max for term in terms) // field.radix
    length = max(field.words, context.words_for(largest))
    difference, negative = program.difference(raised, quotient, length)
    return reduce_to(
        context,
        add_if_negative(context, difference, negative, field.prime, max(largest, field.prime - 1)),
        context.bound,
    )


def _costly_limbs(field: Field, modulus: int) -> int:
    """Limb products in one row. The limbs of m + 1 stand in for those of m where m = -1 modulo a limb."""
    ones = (1 << field.limb_bits) - 1
    is_friendly = modulus & ones == ones
    limbs = [
        ((modulus + is_friendly) >> start) & ones for start in range(0, (modulus + 1).bit_length(), field.limb_bits)
    ]
    return sum(limb > 1 for limb in limbs) + (not is_friendly)


def reduce_shifted(context: Context, terms: list[SumTerm]) -> Number:
    """For p = 2^x * f +- 1: multiply by f alone, several limbs of the quotient at once, and shift the product."""
    program, field, shape = context.program, context.field, context.field.shape
    require(shape.twos >= field.limb_bits, "p is 1 or -1 modulo a limb")
    x = program.sum(terms)
    largest = (x.max + (field.radix - (shape.sign < 0)) * field.prime) // field.radix
    program.phase("Montgomery reduction by the odd part of p +- 1")
    if shape.sign > 0:
        # The multiple of p is subtracted here, so start from a number that is large enough.
        x = x[: field.words].below(program.add(x[field.words :], program.constant(field.prime)), field.words)
    block = shape.twos // field.limb_bits * field.words_per_limb
    for start in range(0, field.words, block):
        length = min(block, field.words - start)
        multiple = program.sum([SumTerm(x[:length], program.constant(shape.cofactor))])
        multiple = program.shift_left(multiple, shape.twos - length * field.word_bits)
        x = program.subtract(x[length:], multiple) if shape.sign > 0 else program.add(x[length:], multiple)
    return reduce_to(context, program.at_most(x, largest), context.bound)


def reduce_by_calls(context: Context, wide: Place) -> Number:
    """Two whole products, for a chip that has room for the code of only one."""
    program, field, words = context.program, context.field, context.field.words
    factor, largest = -pow(field.prime, -1, field.radix) % field.radix, field.radix - 1
    program.phase("Montgomery reduction: the quotient is the low half of w * -1/p")
    _, quotient = context.product_by_call(wide, context.buffered(program.constant(factor), words), largest * factor)
    prime = context.buffered(program.constant(field.prime), words)
    multiple, _ = context.product_by_call(quotient, prime, largest * field.prime)
    program.phase("Adding the quotient times p clears the low half")
    total = program.add(program.load(wide, field.wide_bound - 1), multiple)
    program.at_most(total[:words], 0)
    return reduce_to(context, total[words:], context.bound)
