"""Sums of small multiples of numbers and of products, kept positive with a multiple of p."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.algorithms import linear
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.algorithms.finish import add_if_negative, reduce_to
from fpgen.compiler.algorithms.products import product
from fpgen.compiler.algorithms.reductions import reduce
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Number, SumTerm

BOUND_CHOICES = ("negative terms", "addition", "last step", "lazy excess", "addends")
"""The choices that trade a step's cost against the bound of its result."""

_HEADROOM = 4  # bits of an unreduced number's extra limb that are kept free for the next sum


class Addend(NamedTuple):
    """factor * x, or x * y with a factor of 1."""

    factor: int
    x: Number
    y: Number | None = None


def loosest_bound(field: Field, is_wide: bool) -> int:
    """What even a number that is only added to others is kept below."""
    return (field.capacity ** (2 if is_wide else 1)) << (field.limb_bits - _HEADROOM)


def reduced_sum(context: Context, wide: Sequence[Addend], narrow: Sequence[Addend]) -> Number:
    """The wide terms over the radix, plus the narrow ones, below the context's bound."""
    if wide and narrow and all(one.factor > 0 for one in narrow):
        options = ["within the product", "after the reduction"]
        if context.choices.pick("addends", options) == options[0]:
            wide, narrow = [*wide, *_widened(context, narrow)], []
    if wide:
        loose = replace(context, bound=loosest_bound(context.field, is_wide=False)) if narrow else context
        reduced = reduce(loose, _wide_terms(context, wide))
        if not narrow:
            return reduced
        narrow = [Addend(1, reduced), *narrow]
    addends = [one.x for one in narrow for _ in range(min(one.factor, 3)) if not one.x.is_constant]
    is_addition = len(addends) == 2 == sum(abs(one.factor) for one in narrow)
    if is_addition and addends[0].max + addends[1].max >= context.bound:
        return linear.add(context, *addends)
    return reduce_to(context, _signed_sum(context, narrow, context.field.prime), context.bound)


def wide_sum(context: Context, wide: Sequence[Addend], narrow: Sequence[Addend]) -> Number:
    """The wide terms, plus the narrow ones times the radix, below the context's bound."""
    field = context.field
    total = context.program.sum(_wide_terms(context, [*wide, *_widened(context, narrow)]))
    if total.max < context.bound:
        return total
    upper = reduce_to(context, total[field.words :], context.bound // field.capacity)
    return total[: field.words].below(upper, field.words)


def half(context: Context, x: Number) -> Number:
    """(x - 1)/2 + (p + 1)/2 for an odd x."""
    program, addend = context.program, context.program.constant((context.field.prime + 1) // 2)
    program.phase("Halve, and add (p + 1)/2 if a bit fell out")
    shifted, is_odd = program.shift_right(x, 1), program.low_bits(x, 1)
    if context.choices.pick("halving", ["mask", "multiply"]) == "multiply":
        total = program.sum([SumTerm(shifted), SumTerm(is_odd, addend)])
    else:
        total = program.add(
            shifted, program.masked("and", addend, program.subtract(program.constant(0), is_odd, wrap=1))
        )
    return program.at_most(total, (x.max + context.field.prime) // 2)


def _widened(context: Context, narrow: Sequence[Addend]) -> list[Addend]:
    words = context.field.words if context.field.radix > 1 else 0
    return [Addend(factor, context.program.constant(0).below(x, words)) for factor, x, _ in narrow]


def _wide_terms(context: Context, multiples: Sequence[Addend]) -> list[SumTerm]:
    """Products are left open, so that a reduction can be fused into them."""
    products = [product(context, x, y) for _, x, y in multiples if y is not None]
    others = [one for one in multiples if one.y is None]
    if all(one.factor == 1 for one in others) and (products or len(others) == 1):
        return [*products, *(SumTerm(one.x) for one in others)]
    # A multiple of p whose lower half is zero costs half as much to add.
    return [*products, SumTerm(_signed_sum(context, others, context.field.prime * context.field.capacity))]


def _signed_sum(context: Context, multiples: Sequence[Addend], unit: int) -> Number:
    """A number that differs from the sum by a multiple of `unit`."""
    program = context.program
    constant = sum(factor * x.max for factor, x, _ in multiples if x.is_constant) % unit
    variables = [one for one in multiples if not one.x.is_constant]
    added = [term for factor, x, _ in variables if factor > 0 for term in _scaled(context, x, factor)]
    taken = [term for factor, x, _ in variables if factor < 0 for term in _scaled(context, x, -factor)]
    most_taken = sum(term.max for term in taken)
    if taken and context.choices.pick("negative terms", ["offset", "correction"]) == "correction":
        total, modulus = (
            _total(context, [*added, SumTerm(program.constant(constant))]),
            ceil_div(most_taken, unit) * unit,
        )
        largest = max(total.max, modulus - 1)
        difference, negative = program.difference(total, _total(context, taken), context.words_for(largest))
        return add_if_negative(context, difference, negative, modulus, largest)
    total = _total(context, [*added, SumTerm(program.constant(most_taken + (constant - most_taken) % unit))])
    for term in taken:
        if term.y is None:
            total = program.subtract(total, term.x)
    products = [term for term in taken if term.y is not None]
    return program.subtract(total, program.sum(products)) if products else total


def _scaled(context: Context, x: Number, factor: int) -> list[SumTerm]:
    program = context.program
    options = (
        (["additions"] if factor <= 3 else [])
        + (["shifts"] if factor.bit_count() <= 2 < factor else [])
        + ["multiplier"]
    )
    match "additions" if factor == 1 else context.choices.pick("small factors", options):
        case "additions":
            return [SumTerm(x)] * factor
        case "shifts":
            return [SumTerm(program.shift_left(x, bit)) for bit in range(factor.bit_length()) if (factor >> bit) & 1]
    return [SumTerm(x, program.constant(factor))]


def _total(context: Context, terms: Sequence[SumTerm]) -> Number:
    program, terms = context.program, [term for term in terms if term.max]
    plain, products = [term.x for term in terms if term.y is None], [term for term in terms if term.y is not None]
    if len(plain) + bool(products) > 2 and context.choices.pick("many addends", ["in chains", "at once"]) == "at once":
        return program.sum(terms)
    total = plain[0] if plain else program.constant(0)
    for addend in plain[1:]:
        total = program.add(total, addend)
    return program.sum([SumTerm(total), *products])
