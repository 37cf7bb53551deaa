"""Bring any number under a limit, and carry it: subtract the multiple of p that its leading words suggest."""

from fractions import Fraction
from math import floor
from typing import NamedTuple

from fpgen.backends.lanes.numbers import LaneNumber, LaneNumbers, length_of, limbs_of, weighted
from fpgen.backends.lanes.sums import LaneSum
from fpgen.backends.lanes.words import LIMB_MASK
from fpgen.contract.lanes import LIMB_BITS

QUOTIENT_BITS = 40  # what one round takes off; the estimate needs the rest of a limb for its precision
_GUARD_BITS = 5


class _Estimate(NamedTuple):
    """The number is about head * 2^exponent, and its quotient about head * reciprocal / 2^52."""

    shifts: dict[int, int]  # to the left, for each word that the head is made of
    reciprocal: int
    most: int  # of what is left


def fitted(numbers: LaneNumbers, number: LaneNumber, prime: int, limit: int) -> LaneNumber:
    """The same number mod p, carried and below a limit of at least 2p."""
    offset = prime * max(0, -(number.least // prime))
    if number.most + offset < limit:
        return numbers.carried(numbers.plus(number, limbs_of(offset, length_of(offset))))
    number = numbers.named(_with_no_negative_word(numbers, number, prime))
    while True:
        most = weighted([word.most for word in number.words])
        excess = max(0, most.bit_length() - prime.bit_length() - QUOTIENT_BITS)
        number = numbers.carried(_less_multiple(numbers, number, prime << excess))
        if number.most < limit:
            return number


def _with_no_negative_word(numbers: LaneNumbers, number: LaneNumber, prime: int) -> LaneNumber:
    """Add a multiple of p, in words that are at least what each one lacks."""
    lacking = [max(0, -word.least) for word in number.words]
    rest = -weighted(lacking) % prime
    length = max(len(lacking), length_of(rest))
    lacking += [0] * (length - len(lacking))
    return numbers.plus(number, [one + other for one, other in zip(lacking, limbs_of(rest, length))])


def _less_multiple(numbers: LaneNumbers, number: LaneNumber, modulus: int) -> LaneNumber:
    """Below twice the modulus."""
    program = numbers.program
    exponents = (LIMB_BITS * (len(number.words) - 1), modulus.bit_length() - _GUARD_BITS)  # the first needs no shift
    estimate = next(filter(None, (_estimate(number, modulus, exponent) for exponent in exponents)))
    head = program.zero
    for index, count in estimate.shifts.items():
        shift = program.shift_left if count >= 0 else program.shift_right
        head = program.add(head, shift(number.words[index], abs(count)))
    quotient = program.high_product(program.zero, head, program.constant(estimate.reciprocal))
    difference = LaneSum(program)
    difference.add(number)
    difference.add_multiple(LaneNumber((quotient,), quotient.least, quotient.most), -modulus)
    return LaneNumber(difference.total().words, 0, estimate.most)


def _estimate(number: LaneNumber, modulus: int, exponent: int) -> _Estimate | None:
    unit, shifts, head, rest = Fraction(2) ** exponent, {}, Fraction(0), Fraction(0)
    for index, word in enumerate(number.words):
        size = Fraction(word.most << (LIMB_BITS * index))
        if size >= unit:
            shifts[index] = LIMB_BITS * index - exponent
            head += size / unit
        rest += min(size, unit) if LIMB_BITS * index < exponent else 0
    reciprocal = floor(unit * (1 << LIMB_BITS) / modulus)
    error = unit - Fraction(reciprocal * modulus, 1 << LIMB_BITS)
    most = floor(modulus + head * error + rest)
    is_good = head <= LIMB_MASK and reciprocal <= LIMB_MASK and most < 2 * modulus
    return _Estimate(shifts, reciprocal, most) if is_good else None
