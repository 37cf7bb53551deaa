"""Products and squares of integers, by the schoolbook or by Karatsuba."""

from itertools import combinations

from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.ir import Number, Program, SumTerm

MOST_LEVELS = 3
_MOST_PAIRED = 5


def most_levels(limbs: int) -> int:
    """How often an operand of this length can be halved."""
    return min(MOST_LEVELS, limbs.bit_length() - 1)


def product(context: Context, x: Number, y: Number) -> SumTerm:
    """x * y as a term of a later sum. A schoolbook product is left open, so that a reduction can be fused into it."""
    levels = _levels(context, fewest=int(context.policy.splits_products and x is not y))
    return SumTerm(_karatsuba(context, x, y, levels)) if levels else _leaf(context, x, y)


def _levels(context: Context, fewest: int) -> int:
    policy, limbs = context.policy, context.field.limbs
    if policy.karatsuba is not None:
        return policy.karatsuba
    likely = most_levels(max(1, limbs // policy.karatsuba_leaf))
    options = [levels for levels in range(fewest, most_levels(limbs) + 1) if abs(levels - likely) <= 1]
    return context.choices.pick("karatsuba", sorted(options, key=lambda levels: levels != likely))


def _karatsuba(context: Context, x: Number, y: Number, levels: int) -> Number:
    program, limb = context.program, context.field.words_per_limb
    half = ceil_div(max(len(x), len(y)), 2 * limb) * limb
    if not levels or min(len(x), len(y)) <= half:
        return program.sum([_leaf(context, x, y)])

    def multiply(left: Number, right: Number) -> Number:
        return _karatsuba(context, left, left if x is y else right, levels - 1)

    x0, x1, y0, y1 = x[:half], x[half:], y[:half], y[half:]
    middle_terms = [SumTerm(x0, y1), SumTerm(x1, y0)]
    largest = sum(term.max for term in middle_terms)
    length = context.words_for(largest)
    program.phase(f"Karatsuba on {len(x)} words: a product of the low halves, of the high, and for the middle term")
    form = context.choices.pick(
        "middle term", [*(["refined"] if context.policy.refines_karatsuba else []), "subtractive", "additive"]
    )
    if form == "refined":
        low = multiply(x0, y0)
        x_distance, x_negative = _distance(program, x0, x1, half)
        y_distance, y_negative = (x_distance, None) if x is y else _distance(program, y1, y0, half)
        cross = multiply(x_distance, y_distance)
        negative = None if y_negative is None else program.masked("xor", x_negative, y_negative)
        term = _leaf(context, x1, x1 if x is y else y1) if levels == 1 else SumTerm(multiply(x1, y1))
        raised = program.sum([term, SumTerm(low[half:])])
        return _refined(program, SumTerm(x, y), low[:half], raised, cross, negative, half)
    if form == "additive":
        x_sum = program.add(x0, x1)
        cross = multiply(x_sum, x_sum if x is y else program.add(y0, y1))
        low, high = multiply(x0, y0), multiply(x1, y1)
        middle = program.subtract(program.subtract(cross, low, wrap=length), high, wrap=length)
    else:
        # With additions between the products, and not before and after them, a slow multiplier is seldom idle.
        low, high = multiply(x0, y0), multiply(x1, y1)
        x_distance, x_negative = _distance(program, x0, x1, half)
        y_distance, y_negative = (x_distance, None) if x is y else _distance(program, y1, y0, half)
        negative = None if y_negative is None else program.masked("xor", x_negative, y_negative)
        both = program.add(low, high, wrap=length)
        middle = _add_signed(program, both, multiply(x_distance, y_distance), negative, length)
    middle = program.at_most(middle, largest, equals=middle_terms)
    whole = SumTerm(x, y)
    upper = program.add(low[half:].below(high, half), middle, wrap=context.words_for(whole.max) - half)
    return program.at_most(low[:half].below(upper, half), whole.max, equals=[whole])


def _refined(
    program: Program, whole: SumTerm, low: Number, raised: Number, cross: Number, negative: Number | None, half: int
) -> Number:
    """The low product's upper half and the high product occur together twice, so `raised` is their sum."""
    length = ceil_div(whole.max.bit_length(), program.word_bits) - half
    both = program.add(raised, low.below(raised, half), wrap=length)
    upper = _add_signed(program, both, cross, negative, length)
    return program.at_most(low.below(upper, half), whole.max, equals=[whole])


def _leaf(context: Context, x: Number, y: Number) -> SumTerm:
    """Where the multiplier is so slow that even short products are worth splitting, they may go by pairs."""
    policy = context.policy
    may_pair = policy.karatsuba is None and policy.karatsuba_leaf <= _MOST_PAIRED and x is not y
    if not may_pair or policy.refines_karatsuba or not 2 <= len(x) == len(y) <= _MOST_PAIRED:
        return SumTerm(x, y)
    # Halving does better on four limbs.
    options = ["by pairs", "schoolbook"] if len(x) != 4 else ["schoolbook", "by pairs"]
    is_paired = context.choices.pick(f"products of {len(x)} limbs", options) == "by pairs"
    return SumTerm(_by_pairs(context.program, x, y)) if is_paired else SumTerm(x, y)


def _by_pairs(program: Program, x: Number, y: Number) -> Number:
    """Karatsuba's identity for every pair of words: x_i y_j + x_j y_i = x_i y_i + x_j y_j + (x_i - x_j)(y_j - y_i)."""
    count, whole = len(x), SumTerm(x, y)
    xs, ys = ([number[index : index + 1] for index in range(count)] for number in (x, y))
    program.phase(f"Karatsuba on each pair of {count} words")
    diagonal = program.sum([SumTerm(xs[index], ys[index], index) for index in range(count)])
    total = program.sum([SumTerm(diagonal, shift=index) for index in range(count)])
    terms = {(i, j): SumTerm(xs[i], ys[i], i + j) for i in range(count) for j in range(count)}
    for i, j in combinations(range(count), 2):
        x_distance, x_negative = _distance(program, xs[i], xs[j], 1)
        y_distance, y_negative = _distance(program, ys[j], ys[i], 1)
        cross, negative = program.sum([SumTerm(x_distance, y_distance)]), program.masked("xor", x_negative, y_negative)
        upper = _add_signed(program, total[i + j :], cross, negative, 2 * count - i - j)
        terms |= {(i, j): SumTerm(xs[i], ys[j], i + j), (j, i): SumTerm(xs[j], ys[i], i + j)}
        largest = sum(term.max for term in terms.values())
        total = program.at_most(total[: i + j].below(upper, i + j), largest, equals=list(terms.values()))
    return program.at_most(total, whole.max, equals=[whole])


def _add_signed(program: Program, total: Number, magnitude: Number, negative: Number | None, length: int) -> Number:
    """total + magnitude, or total - magnitude if the mask is set or there is none, in `length` words."""
    if negative is None:
        return program.subtract(total, magnitude, wrap=length)
    return program.add(
        total,
        _extended(program.masked("xor", magnitude[:length], negative), negative, length),
        carry=negative,
        wrap=length,
    )


def _extended(x: Number, mask: Number, length: int) -> Number:
    while len(x) < length:
        x = x.below(mask, len(x))
    return x


def _distance(program: Program, x: Number, y: Number, length: int) -> tuple[Number, Number]:
    """|x - y|, and a mask that is set if x < y."""
    difference, negative = program.difference(x, y, length)
    flipped = program.masked("xor", difference, negative)
    magnitude = program.subtract(flipped, _extended(negative, negative, length), wrap=length)
    return program.at_most(magnitude, max(x.max, y.max)), negative
