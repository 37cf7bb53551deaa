"""A number modulo a sparse prime, as a short signed sum of runs of its own bits."""

from itertools import combinations
from typing import NamedTuple

from fpgen.compiler.field import Shape
from fpgen.compiler.ir import Number, Program
from fpgen.compiler.signed_digits import signed_digits

_MOST_SLICES = 8
_OVERHANG = 8  # bits above p's that a slice may keep, since the sum's own excess is folded anyway


class Slice(NamedTuple):
    """The bits from `start` up to `stop`, moved so that the first is at `position`."""

    position: int
    start: int
    stop: int
    sign: int

    @property
    def end(self) -> int:
        return self.position + self.stop - self.start

    def shift(self, word_bits: int) -> int:
        """How far its bits move within their words."""
        return (self.position - self.start) % word_bits


def folded_slices(shape: Shape, length: int, word_bits: int) -> list[Slice]:
    """Slices that end near 2^bits and whose sum is congruent to a number of this length; none if that takes many."""
    waiting, done = [Slice(0, 0, length, 1)], list[Slice]()
    while waiting and len(done) < _MOST_SLICES:
        whole = waiting.pop()
        if whole.end <= shape.bits + _OVERHANG:
            done.append(whole)
            continue
        cut = whole.start + shape.bits - whole.position
        done.append(whole._replace(stop=cut))
        waiting += [Slice(power, cut, whole.stop, whole.sign * sign) for sign, power in signed_digits(shape.gap)]
    return done if not waiting and _is_provable(done, word_bits) else []


def _is_provable(slices: list[Slice], word_bits: int) -> bool:
    """The prover cannot relate two cuts of one word, nor two names for one shifted word."""
    cuts = {one.start for one in slices if one.start % word_bits}
    shifted_twice = any(
        one.shift(word_bits) == other.shift(word_bits) != 0 and one.start < other.stop and other.start < one.stop
        for one, other in combinations(slices, 2)
    )
    return len({cut // word_bits for cut in cuts}) == len(cuts) and not shifted_twice


def packed(program: Program, x: Number, slices: list[Slice]) -> list[Number]:
    """Numbers with the same sum as the slices, whatever their signs. Those that do not overlap share one."""
    rows: list[list[Slice]] = []
    for one in sorted(slices):
        if row := next((row for row in rows if row[-1].end <= one.position), None):
            row.append(one)
        else:
            rows.append([one])
    # A product leaves its highest words in registers, and what must be shifted is ready last.
    rows.sort(key=lambda row: (any(one.shift(program.word_bits) for one in row), -row[0].start))
    return [_joined(program, x, row) for row in rows]


def _joined(program: Program, x: Number, row: list[Slice]) -> Number:
    total = program.constant(0)
    for one in row:
        first, moved = one.position // program.word_bits, _moved(program, x, one)
        if len(total) > first:  # they meet within a word, and share no bit of it
            moved = program.add(total[first:], moved[:1], wrap=1).below(moved[1:], 1)
        total = total[:first].below(moved, first)
    return total


def _moved(program: Program, x: Number, one: Slice) -> Number:
    """The slice, from the word that holds its position on."""
    first, dropped = divmod(one.start, program.word_bits)
    words, offset = program.low_bits(x, one.stop)[first:], one.position % program.word_bits
    if dropped == offset:  # only the first word changes
        return program.shift_left(program.shift_right(words[:1], dropped), dropped).below(words[1:], 1)
    return program.shift_left(program.shift_right(words, dropped), offset)
