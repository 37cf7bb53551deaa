"""Reductions for primes near a power of two, which replace high limbs by their small residues."""

from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.algorithms.finish import reduce_to
from fpgen.compiler.algorithms.slices import Slice, folded_slices, packed
from fpgen.compiler.ir import Number, Program, SumTerm, require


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
    require(len(x) == 2 * words and len(factor) <= field.words_per_limb, "a whole product is folded by one limb")
    program.phase("Fold the top limb, then the rest of the high half with that limb's overflow")
    folded = program.sum([SumTerm(x[top:words]), SumTerm(x[words + top :], factor)])
    kept_bits = shape.bits - top * field.word_bits
    overflow = program.sum([SumTerm(program.shift_right(folded, kept_bits), program.constant(shape.gap))])
    low = x[:top].below(program.low_bits(folded, kept_bits), top)
    return program.sum([SumTerm(low), SumTerm(overflow), SumTerm(x[words : words + top], factor)])


def reduce_solinas(context: Context, terms: list[SumTerm]) -> Number:
    """The weight of each high limb, or of each run of high bits, is congruent to a few low weights."""
    program, shape = context.program, context.field.shape
    slices = folded_slices(shape, sum(term.max for term in terms).bit_length(), program.word_bits)
    variant = context.choices.pick(
        "variant", (["slices"] if slices else []) + (["folds"] if shape.folds else []) + ["matrix"]
    )
    if variant == "folds":
        return reduce_pseudo_mersenne(context, terms)
    x = program.sum(terms)
    program.phase("Solinas reduction")
    added, subtracted = _by_slices(program, x, slices) if variant == "slices" else _by_limbs(context, x)
    negative = program.sum(subtracted)
    added.append(SumTerm(program.constant(ceil_div(negative.max, shape.prime) * shape.prime)))
    total = program.sum(added)
    return reduce_to(context, program.subtract(total, negative) if negative.max else total, context.bound)


def _by_slices(program: Program, x: Number, slices: list[Slice]) -> tuple[list[SumTerm], list[SumTerm]]:
    added, subtracted = (packed(program, x, [one for one in slices if one.sign == sign]) for sign in (1, -1))
    return list(map(SumTerm, added)), list(map(SumTerm, subtracted))


def _by_limbs(context: Context, x: Number) -> tuple[list[SumTerm], list[SumTerm]]:
    program, field, step = context.program, context.field, context.field.words_per_limb
    added, subtracted = [SumTerm(x[: field.words])], []
    for start in range(field.words, len(x), step):
        plus, minus = _balanced_limbs(pow(2, start * field.word_bits, field.prime), field.prime, field.limb_bits)
        added.append(SumTerm(x[start : start + step], program.constant(plus)))
        subtracted.append(SumTerm(x[start : start + step], program.constant(minus)))
    return added, subtracted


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
