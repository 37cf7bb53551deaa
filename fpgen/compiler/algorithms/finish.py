"""From a number that is a little too large to one below a bound: the last step of every kernel."""

from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.algorithms.quotient import divide, remainder
from fpgen.compiler.ir import Number, Program, SumTerm, require
from fpgen.compiler.signed_digits import signed_digits

_CORRECTIONS = ["mask", "select", "multiply"]
_MOST_POWERS = 4  # of two in a gap for which shifts of the whole number may beat a product


def reduce_to(context: Context, x: Number, bound: int) -> Number:
    """A number below the bound that is congruent to x. The bound is at least p."""
    prime, shape = context.field.prime, context.field.shape
    require(bound >= prime, "a bound leaves room for every residue")
    multiple = bound // prime * prime
    is_loose = multiple > prime
    context.program.reductions += x.max >= bound
    if is_loose and not shape.folds and _top_bit_tells(context, x, bound):
        return _subtract_if_top_bit(context, x)
    while x.max >= bound + multiple or (is_loose and x.max >= bound and _shrinks(context)):
        folded_max = (1 << shape.bits) - 1 + (x.max >> shape.bits) * shape.gap
        if not _may_fold(context, x, folded_max):
            context.program.phase("Subtract a multiple of p, estimated from the top words")
            x = divide(context, x, prime)[1]
        elif not is_loose and bound <= folded_max < 2 * prime and _folds_to_canonical(context):
            return _fold_canonically(context, x)
        else:
            x = _fold(context, x)
    if not is_loose and _top_bit_tells(context, x, bound):
        return _subtract_if_top_bit(context, x)
    return x if x.max < bound else _subtract_once(context, x, multiple, bound)


def _may_fold(context: Context, x: Number, folded_max: int) -> bool:
    """A long gap still serves for a short excess."""
    if 4 * folded_max > 3 * x.max:
        return False
    if context.field.shape.folds:
        return True
    return folded_max < 2 * context.field.prime and context.choices.pick("short excess", ["fold", "quotient"]) == "fold"


def _top_bit_tells(context: Context, x: Number, bound: int) -> bool:
    """Whether x has one bit more than p, and is below the bound if that bit is clear or else once p is taken off."""
    prime, top = context.field.prime, 1 << context.field.shape.bits
    fits = top <= bound <= x.max < min(bound + prime, 2 * top)
    return fits and context.choices.pick("lazy excess", ["by the top bit", "by comparing"]) == "by the top bit"


def _subtract_if_top_bit(context: Context, x: Number) -> Number:
    program, field, bits = context.program, context.field, context.field.shape.bits
    require(x.max >> bits <= 1, "the excess is one bit")
    program.phase(f"Subtract p if bit {bits} is set")
    top, prime = program.shift_right(x, bits), program.constant(field.prime)
    largest = max((1 << bits) - 1, x.max - field.prime)
    if context.choices.pick("excess", ["mask", "multiply"]) == "multiply":
        return remainder(context, [x], top, field.prime, largest)
    is_set = program.subtract(program.constant(0), top, wrap=1)
    return program.at_most(program.subtract(x, program.masked("and", prime, is_set)), largest)


def _shrinks(context: Context) -> bool:
    options = ["quotient", "subtraction"] if context.field.shape.folds else ["subtraction", "quotient"]
    return context.choices.pick("last step", options) == "quotient"


def _folds_to_canonical(context: Context) -> bool:
    return context.choices.pick("last fold", ["with p subtracted", "alone"]) == "with p subtracted"


def _fold(context: Context, x: Number, extra_gap: bool = False) -> Number:
    """Replace 2^bits by the gap, to which it is congruent. Add the gap once more if asked."""
    program, shape = context.program, context.field.shape
    program.phase(f"Fold the bits from 2^{shape.bits} up")
    if not extra_gap and _takes_from_flags(context, x, 2):
        excess = program.top_bits(x, shape.bits, shape.gap)
        return program.add(program.low_bits(x, shape.bits), excess)
    high, low, gap = program.shift_right(x, shape.bits), program.low_bits(x, shape.bits), program.constant(shape.gap)
    if shape.gap == 1:
        all_ones = program.constant((1 << program.word_bits) - 1)
        return program.add(low, high, carry=all_ones if extra_gap else None)
    if extra_gap:
        high = program.add(high, program.constant(1))
    if _is_sparse(program, gap) and context.choices.pick("sparse gap", ["product", "shifts"]) == "shifts":
        return program.at_most(_add_shifted(program, low, high, shape.gap), low.max + high.max * shape.gap)
    if len(high) + len(gap) <= 3 * program.words_per_limb:
        return program.add(low, program.sum([SumTerm(high, gap)]))
    return program.sum([SumTerm(low), SumTerm(high, gap)])


def _takes_from_flags(context: Context, x: Number, count: int) -> bool:
    """Whether x's `count` bits above p's are an addition's carry and sign, and are to be read from the flags."""
    program, shape = context.program, context.field.shape
    are_flags = shape.bits + count - 1 == (len(x) - 1) * program.word_bits and program.ends_in_carry(x)
    may_select = context.policy.works_on_flags and are_flags and len(program.constant(3 * shape.gap)) == 1
    return may_select and context.choices.pick("top bits", ["in the flags", "in a word"]) == "in the flags"


def _is_sparse(program: Program, gap: Number) -> bool:
    """Whether it has several limbs but few powers of two, all served by whole words and one shift."""
    exponents = [exponent for _, exponent in signed_digits(gap.max)]
    offsets = {exponent % program.word_bits for exponent in exponents} - {0}
    return len(gap) > program.words_per_limb and len(exponents) <= _MOST_POWERS and len(offsets) <= 1


def _add_shifted(program: Program, total: Number, x: Number, factor: int) -> Number:
    """total + x * factor, for a sparse factor. The positive powers go first, so no sum is ever negative."""
    digits = sorted(signed_digits(factor), key=lambda digit: -digit[0])
    shifted = program.shift_left(x, max(exponent % program.word_bits for _, exponent in digits))
    for sign, exponent in digits:
        words, offset = divmod(exponent, program.word_bits)
        term = program.constant(0).below(shifted if offset else x, words)
        total = program.add(total, term) if sign > 0 else program.subtract(total, term)
    return total


def _fold_canonically(context: Context, x: Number) -> Number:
    """A fold to y < 2p, done as y - p + 2^bits, whose top bit says whether subtracting p was right."""
    return lower_unless_carried(context, _fold(context, x, extra_gap=True))


def lower_unless_carried(context: Context, raised: Number) -> Number:
    """y mod p, for y < 2p, from y + gap."""
    program, shape = context.program, context.field.shape
    require(raised.max < 2 * shape.prime + shape.gap, "one subtraction of p is enough")
    program.phase("Take the extra gap back unless it carried")
    if _takes_from_flags(context, raised, 1):
        gap = program.top_bits(raised, shape.bits, -shape.gap, constant=shape.gap)
        return program.at_most(program.subtract(raised[:-1], gap), shape.prime - 1)
    carried, one = program.shift_right(raised, shape.bits), program.constant(1)
    if shape.gap == 1 and context.choices.pick("extra gap", ["as a bit", "as a mask"]) == "as a bit":
        result = program.subtract(program.low_bits(raised, shape.bits), program.subtract(one, carried))
    elif shape.gap == 1:  # every word of -1 is the mask itself
        is_clear, words = program.subtract(carried, one, wrap=1), context.field.words
        minus_one = program.masked("and", program.constant(context.field.capacity - 1), is_clear)
        result = program.add(program.low_bits(raised, shape.bits), minus_one, wrap=words)
    else:
        gap = program.masked("and", program.constant(shape.gap), program.subtract(carried, one, wrap=1))
        result = program.subtract(program.low_bits(raised, shape.bits), gap)
    return program.at_most(result, shape.prime - 1)


def _subtract_once(context: Context, x: Number, multiple: int, bound: int) -> Number:
    program, times = context.program, multiple // context.field.prime
    require(x.max - multiple < bound, "one subtraction is enough")
    program.phase(f"Subtract {times if times > 1 else ''}p unless that goes below zero")
    length = max(context.field.words, context.words_for(bound - 1))
    difference, negative = program.difference(x, program.constant(multiple), length)
    return add_if_negative(context, difference, negative, multiple, max(multiple - 1, x.max - multiple), restored=x)


def add_if_negative(
    context: Context, x: Number, negative: Number, modulus: int, largest: int, restored: Number | None = None
) -> Number:
    """x, a two's complement difference, plus the modulus if the mask is set. `restored` is that sum, if at hand.

    x is at least -modulus, and neither x nor the result is above `largest`.
    """
    program, length, addend = context.program, len(x), context.program.constant(modulus)
    require(modulus - 1 <= largest < 1 << (length * program.word_bits), "the result fits the difference's words")
    program.reductions += 1
    gap = program.constant(-modulus % (1 << (length * program.word_bits)))  # adding the modulus subtracts this
    is_all_ones = (modulus & (modulus + 1)) == 0
    # Taking the borrow off again clears every bit above the modulus, so x may have none there.
    may_borrow = is_all_ones and largest <= modulus and context.policy.works_on_flags
    options = _CORRECTIONS + (["gap"] if 2 * len(gap) <= length else []) + (["borrow"] if may_borrow else [])
    match context.choices.pick("correction", options):
        case "borrow":
            result = program.low_bits(program.less_borrow(x, negative), modulus.bit_length())
            return program.at_most(result, largest, equals=[SumTerm(x), SumTerm(gap, negative=True, mask=negative)])
        case "gap":
            result = program.subtract(x, program.masked("and", gap, negative), wrap=length)
        case "select":
            restored = program.add(x, addend, wrap=length) if restored is None else restored[:length]
            result = program.select(negative, restored, x)
        case "multiply":
            result = program.sum([SumTerm(x), SumTerm(program.low_bits(negative, 1), addend)], wrap=length)
        case _:
            result = program.add(x, program.masked("and", addend, negative), wrap=length)
    return program.at_most(result, largest)
