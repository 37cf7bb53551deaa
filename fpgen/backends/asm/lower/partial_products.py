"""A sum's terms as limb products, ready for either order of multiplication."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fpgen.backends.asm.lower.words import Lowering
from fpgen.backends.asm.mir import instructions
from fpgen.backends.asm.mir.instructions import Value
from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.ir import Number, ops

Limb = tuple[Value, ...]  # one word, or two where the multiplier is wider than a register


class Row(NamedTuple):
    """x times each of ys, the first at `column`. A square's row also adds x at its end if `sign_of` is negative."""

    x: Limb
    ys: list[Limb]
    column: int
    sign_of: Value | None = None


class Feedback(NamedTuple):
    """Montgomery's rule: for each of the low columns, multiply it by `factor` and add that multiple of `limbs`."""

    columns: int
    limbs: list[Limb]
    factor: Limb | None  # None where the factor is 1 and `limbs` are those of modulus + 1


@dataclass
class PartialProducts:
    columns: int
    largest: int  # of the whole sum, before any wrap
    first: int = 0  # products below this column are left out
    addends: list[tuple[int, list[Limb]]] = field(default_factory=list)
    groups: list[list[Row]] = field(default_factory=list)  # one for each term
    feedback: Feedback | None = None


def largest(limb: Limb, bits: int) -> int:
    return sum(word.max << (index * bits) for index, word in enumerate(limb))


def limbs_of(lowering: Lowering, words: list[Value]) -> list[Limb]:
    size = lowering.program.words_per_limb
    words = lowering.padded(words, ceil_div(len(words), size) * size)
    return [tuple(words[start : start + size]) for start in range(0, len(words), size)]


def expand(lowering: Lowering, op: ops.Sum, terms: list[ops.SumTerm]) -> PartialProducts:
    """The given terms of `op`. A product's rows run over its shorter factor."""
    size, bits = lowering.program.words_per_limb, lowering.bits
    dropped = len(op.montgomery.quotient) if op.montgomery else op.skip
    length = dropped + len(op.out)
    total = ((op.out.max + 1) << (dropped * bits)) - 1 if op.exact else 2 << (length * bits)
    heap = PartialProducts(ceil_div(length, size), total, op.skip // size)
    for term in terms:
        column, padding = divmod(term.shift, size)
        xs = limbs_of(lowering, [lowering.zero] * padding + lowering.words(term.x))
        if term.y is None:
            heap.addends.append((column, xs))
        elif term.y is term.x and not term.shift:
            heap.groups.append(_square_rows(lowering, term.x))
        else:
            ys = limbs_of(lowering, lowering.words(term.y))
            if term.y.nonzero_words < term.x.nonzero_words:
                xs, ys = ys, xs
            heap.groups.append([Row(x, ys, column + index) for index, x in enumerate(xs) if largest(x, bits)])
    if op.montgomery:
        heap.feedback = _feedback(lowering, op.montgomery.modulus, dropped // size)
    return heap


def cross_products(lowering: Lowering, x: Number) -> PartialProducts:
    """Each product of two different limbs, once."""
    limbs = limbs_of(lowering, lowering.words(x))
    rows = [Row(limb, limbs[index + 1 :], 2 * index + 1) for index, limb in enumerate(limbs[:-1])]
    # The words' own bounds: no claim states a tighter one for this sum, so the prover could not follow it.
    by_words = largest(tuple(lowering.words(x)), lowering.bits)
    return PartialProducts(2 * len(limbs) - 1, by_words**2 // 2, groups=[rows])


def _feedback(lowering: Lowering, modulus: int, columns: int) -> Feedback:
    radix = 1 << (lowering.bits * lowering.program.words_per_limb)
    factor = -pow(modulus, -1, radix) % radix

    def limbs(value: int) -> list[Limb]:
        return limbs_of(lowering, lowering.words(lowering.program.constant(value)))

    if factor == 1:
        return Feedback(columns, limbs(modulus + 1), None)
    return Feedback(columns, limbs(modulus), limbs(factor)[0])


def _square_rows(lowering: Lowering, x: Number) -> list[Row]:
    limbs = limbs_of(lowering, lowering.words(x))
    has_spare_bit = len(limbs) > 1 and not limbs[-1][-1].max >> (lowering.bits - 1)
    if has_spare_bit and lowering.choices.pick("doubled limbs", lowering.doubled_limbs) == "above":
        return _rows_doubled_above(lowering, limbs)
    return _rows_doubled_below(lowering, limbs)


def _rows_doubled_above(lowering: Lowering, limbs: list[Limb]) -> list[Row]:
    """Limb j times itself, and times twice the limbs above it. The first of those takes no bit from limb j."""
    doubled = limbs_of(lowering, lowering.double([word for limb in limbs[1:] for word in limb]))
    firsts = [doubled[0], *(tuple(lowering.double(limb)) for limb in limbs[2:])]
    # Zeros in front keep each limb at one index in every row, which tiles go by.
    blank = (lowering.zero,) * len(limbs[0])
    return [
        Row(limb, [*[blank] * index, limb, *firsts[index : index + 1], *doubled[index + 1 :]], index)
        for index, limb in enumerate(limbs)
    ]


def _rows_doubled_below(lowering: Lowering, limbs: list[Limb]) -> list[Row]:
    """Limb j times twice the limbs below it, and times itself. The bit that the doubling pushes out is added apart."""
    lower = [word for limb in limbs[:-1] for word in limb]
    doubled = limbs_of(lowering, lowering.double(lower))
    rows = []
    for index, limb in enumerate(limbs):
        below = limbs[index - 1][-1] if index else lowering.zero
        rows.append(Row(limb, [*doubled[:index], limb], index, below if below.max >> (lowering.bits - 1) else None))
    return rows


def copied(lowering: Lowering, value: Value) -> Value:
    return lowering.emit(instructions.COPY, value, largest=value.max)
