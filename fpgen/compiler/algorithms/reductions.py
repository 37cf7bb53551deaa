"""The reductions by name, behind one interface, and the primes that each can serve."""

from collections.abc import Callable
from dataclasses import dataclass

from fpgen.compiler.algorithms import division, folding, montgomery
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.field import Shape
from fpgen.compiler.ir import Number, SumTerm


@dataclass(frozen=True)
class Reduction:
    reduce: Callable[[Context, list[SumTerm]], Number]  # a sum of terms, over the radix, to an element
    applies: Callable[[Shape, int], bool] = lambda shape, limb_bits: True
    needs: str = ""  # completes "it needs a prime ..."


# The simpler come first.
REDUCTIONS = {
    "pseudo-mersenne": Reduction(
        folding.reduce_pseudo_mersenne,
        lambda shape, limb_bits: shape.is_pseudo_mersenne,
        "2^k - c with c of at most k/2 bits",
    ),
    "montgomery": Reduction(montgomery.reduce),
    "montgomery-shifted": Reduction(
        montgomery.reduce_shifted,
        lambda shape, limb_bits: shape.twos >= limb_bits,
        "2^x * f + 1 or 2^x * f - 1 with x of at least one limb",
    ),
    "barrett": Reduction(division.reduce_barrett),
    "special-radix": Reduction(
        division.reduce_special_radix,
        lambda shape, limb_bits: shape.sign < 0 and shape.twos >= min(limb_bits, shape.bits // 3),
        "2^x * f - 1 with x of at least one limb, or a third of the prime's length",
    ),
    "solinas": Reduction(
        folding.reduce_solinas,
        lambda shape, limb_bits: shape.is_solinas,
        "that is a sum or difference of at most seven powers of two",
    ),
}


def reduce(context: Context, terms: list[SumTerm]) -> Number:
    return REDUCTIONS[context.field.reduction].reduce(context, terms)
