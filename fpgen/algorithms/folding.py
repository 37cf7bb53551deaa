"""Reductions for primes near a power of two, which replace high limbs by their small residues."""

from fpgen.algorithms.context import Context
from fpgen.algorithms.finish import reduce_to
from fpgen.ir import Number, SumTerm


def reduce_pseudo_mersenne(context: Context, terms: list[SumTerm]) -> Number:
    program, field, shape = context.program, context.field, context.field.shape
    x, words = program.sum(terms), field.words
    factor = program.constant((shape.gap * field.capacity) >> shape.bits)
    options = ["at the prime's length"]
    if len(x) > words and field.limbs > 1 and field.capacity >> shape.bits > 1:
        options.insert(shape.gap == 1, "at a limb")
        if len(x) == 2 * words and len(factor) <= field.words_per_limb:
            options.append("top limb first")
    match context.choices.pick("fold", options):
        case "at a limb":
            program.phase("Fold the high half")
            x = program.sum([SumTerm(x[:words]), SumTerm(x[words:], factor)])
        case "top limb first":
            x = _fold_top_limb_first(context, x, factor)
    return reduce_to(context, x, context.bound)


def _fold_top_limb_first(context: Context, x: Number, factor: Number) -> Number:
    """Fold the top limb twice before the others once, so that its overflow enters as their carry."""
    program, field, shape = context.program, context.field, context.field.shape
    words, top = field.words, field.words - field.words_per_limb
    program.phase("Fold the top limb, then the rest of the high half with that limb's overflow")
    folded = program.sum([SumTerm(x[top:words]), SumTerm(x[words + top :], factor)])
    kept_bits = shape.bits - top * field.word_bits
    overflow = program.sum([SumTerm(program.shift_right(folded, kept_bits), program.constant(shape.gap))])
    low = x[:top].below(program.low_bits(folded, kept_bits), top)
    return program.sum([SumTerm(low), SumTerm(overflow), SumTerm(x[words : words + top], factor)])


def reduce_solinas(context: Context, terms: list[SumTerm]) -> Number:
    """Each high limb's weight is congruent to a few small multiples of low weights: add and subtract those."""
    program, field = context.program, context.field
    if field.shape.folds and context.choices.pick("variant", ["folds", "matrix"]) == "folds":
        return reduce_pseudo_mersenne(context, terms)
    x, step = program.sum(terms), field.words_per_limb
    program.phase("Solinas reduction")
    added, subtracted = [SumTerm(x[: field.words])], []
    for start in range(field.words, len(x), step):
        plus, minus = _balanced_limbs(pow(2, start * field.word_bits, field.prime), field.prime, field.limb_bits)
        added.append(SumTerm(x[start : start + step], program.constant(plus)))
        subtracted.append(SumTerm(x[start : start + step], program.constant(minus)))
    negative = program.sum(subtracted)
    added.append(SumTerm(program.constant(-(-negative.max // field.prime) * field.prime)))
    return reduce_to(context, program.subtract(program.sum(added), negative), context.bound)


def _balanced_limbs(residue: int, prime: int, limb_bits: int) -> tuple[int, int]:
    """Two numbers with small limbs whose difference is congruent to the residue."""
    rest = residue if 2 * residue < prime else residue - prime
    plus = minus = position = 0
    half = 1 << (limb_bits - 1)
    while rest:
        limb = (rest + half) % (2 * half) - half
        plus, minus = plus + (max(limb, 0) << position), minus + (max(-limb, 0) << position)
        rest, position = (rest - limb) >> limb_bits, position + limb_bits
    return plus, minus
