"""Division by a constant, with the quotient estimated from the top words and never too large."""

from dataclasses import dataclass

from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.ir import Number, SumTerm, require


@dataclass(frozen=True)
class Estimate:
    """q = top * reciprocal >> scale, where the dividend lies in [top, top + slack) * 2^shift."""

    divisor: int
    shift: int
    scale: int
    slack: int = 1
    dropped: int = 0  # a bound on the partial products that are left out of top * reciprocal

    @property
    def reciprocal(self) -> int:
        return (1 << (self.shift + self.scale)) // self.divisor

    def largest_remainder(self, top_max: int) -> int:
        least_scaled_quotient = top_max * self.reciprocal - self.dropped - (1 << self.scale) + 1
        scaled_dividend = (((top_max + self.slack) << self.shift) - 1) << self.scale
        return (scaled_dividend - least_scaled_quotient * self.divisor) >> self.scale


def divide(context: Context, x: Number, divisor: int) -> tuple[Number, Number]:
    """q and x - q * divisor, which is below twice the divisor."""
    program, word, limb = context.program, context.field.word_bits, context.field.limb_bits
    shift = max(0, divisor.bit_length() - 4) // word * word
    top = program.shift_right(x, shift)
    scale, margin = word, max(1, divisor // 16)  # the margin is for the products that are left out
    while Estimate(divisor, shift, scale).largest_remainder(top.max) >= 2 * divisor - margin:
        scale += word
    # Each column that is left out holds fewer than len(top) products, so two guard limbs hide them all.
    skip_bits = max(0, scale // limb - 2) * limb
    estimate = Estimate(divisor, shift, scale, dropped=len(top) << (skip_bits + limb) if skip_bits else 0)
    require(estimate.largest_remainder(top.max) < 2 * divisor, "the quotient is at most one too small")
    scaled = program.sum([SumTerm(top, program.constant(estimate.reciprocal))], skip=skip_bits // word)
    quotient = program.shift_right(scaled, scale - skip_bits)
    return quotient, remainder(context, [x], quotient, divisor, min(x.max, estimate.largest_remainder(top.max)))


def remainder(context: Context, addends: list[Number], quotient: Number, divisor: int, largest: int) -> Number:
    """The sum of the addends less quotient * divisor, which the caller knows to lie in 0..largest."""
    program, length = context.program, context.words_for(largest)
    terms = [SumTerm(addend[:length]) for addend in addends]
    positive = program.constant(divisor)
    negative = program.constant(-divisor % (1 << (length * context.field.word_bits)))
    if negative.nonzero_words <= positive.nonzero_words + 2:
        result = program.sum([*terms, SumTerm(quotient[:length], negative)], wrap=length)
    else:
        multiple = program.sum([SumTerm(quotient[:length], positive)], wrap=length)
        result = program.subtract(program.sum(terms, wrap=length), multiple, wrap=length)
    exactly = [*map(SumTerm, addends), SumTerm(quotient, positive, negative=True)]
    return program.at_most(result, largest, equals=exactly)
