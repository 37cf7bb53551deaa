"""Sums of products on a multiplier of 16 by 16 bits.

The products of one half-word with every other half of a number lie end to end, and MULS keeps the carry, so one chain
adds them all. Those that start in the middle of a word are summed apart first, and shifted into place only once.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise

from fpgen.backends.asm.arm_thumb1.lowering import HALF_BITS, Thumb1Words
from fpgen.backends.asm.arm_thumb1.plane import Plane
from fpgen.backends.asm.mir.instructions import Value
from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.ir import ops

_ALL = 1 << 10
_SHORT_SQUARE = 8  # words; it is best summed whole
_LOW, _HIGH = False, True

Words = Sequence[Value]


class Thumb1Lowering(Thumb1Words):
    def lower_sum(self, op: ops.Sum) -> list[Value]:
        if not op.is_of_low_words:
            return _Sum(self, op).run()
        total: list[Value] = []
        for x, y in (self.words(term.x) + self.words(term.y) for term in op.terms if term.y):
            product = self.times(x, y)
            total = self.add(total, [product], 1)
        return total


class _Sum:
    def __init__(self, lowering: Thumb1Words, op: ops.Sum) -> None:
        self._lowering, self._op, self._pick = lowering, op, lowering.choices.pick
        self._dropped = len(op.montgomery.quotient) if op.montgomery else op.skip
        self._total = Plane(lowering, self._dropped + len(op.out))
        self._halves: dict[tuple[Value, bool], Value] = {}

    def run(self) -> list[Value]:
        lowering, total = self._lowering, self._total
        for term in (term for term in self._op.terms if term.y is None):
            total.put_all(term.shift, lowering.words(term.x))
        for term in self._op.terms:
            if term.y is term.x and not self._op.skip:
                self._square(term.shift, lowering.words(term.x))
            elif term.y is not None and self._op.skip:
                self._truncated(term.shift, lowering.words(term.x), lowering.words(term.y))
            elif term.y is not None:
                self._multiply(term.shift, lowering.words(term.x), lowering.words(term.y))
        if self._op.montgomery:
            lowering.bind(self._op.montgomery.quotient, self._clear_low_words(self._op.montgomery.modulus), prefix="q")
        self._settle(total, 0, total.length)
        return [total.word(column) for column in range(self._dropped, total.length)]

    def _settle(self, plane: Plane, start: int, stop: int) -> None:
        plane.retire(plane.length)
        is_deep = stop - start > 4 and any(len(words) > 2 for words in plane.waiting[start:stop])
        is_short = self._op.terms[0].y is self._op.terms[0].x and plane.length <= _SHORT_SQUARE
        plane.settle(start, stop, self._pick("columns at once", [4, 3, 5, _ALL]) if is_deep and not is_short else _ALL)

    def _truncated(self, start: int, xs: Words, ys: Words) -> None:
        """Without the products of words that start below the sum's first."""
        for index, x in enumerate(xs):
            cut = max(0, self._op.skip - start - index)
            self._multiply(start + index + cut, [x], ys[cut:])

    def _multiply(self, start: int, xs: Words, ys: Words) -> None:
        if all(word.constant is not None for word in xs):
            xs, ys = ys, xs
        for kind, offset, run in self._runs(ys):
            if kind == "ones":  # 2^k - 1
                shifted = [*[self._lowering.zero] * len(run), *xs]
                self._total.put_all(start + offset, self._lowering.subtract(shifted, xs, len(shifted)))
            elif kind == "bit":
                for index, bits in enumerate(word.max.bit_length() - 1 for word in run):
                    moved = self._lowering.bit_field(xs, -bits, None, len(xs) + 1) if bits else xs
                    self._total.put_all(start + offset + index, moved)
            elif kind == "any":
                self._tiled(start + offset, xs, run)

    def _runs(self, words: Words) -> Iterator[tuple[str, int, list[Value]]]:
        """Stretches of a factor that are alike: zeros, ones, single bits, or words that need the multiplier."""

        def kind(word: Value) -> str:
            if word.constant is None and word.max:
                return "any"
            plain = {0: "zero", self._lowering.ones: "ones"}
            return plain.get(word.max) or ("bit" if word.max.bit_count() == 1 else "any")

        for name, group in groupby(enumerate(words), key=lambda pair: kind(pair[1])):
            offsets, run = zip(*group)
            yield name, offsets[0], list(run)

    def _tiled(self, start: int, xs: Words, ys: Words) -> None:
        """The halves of a tile wait in the high registers, while the other factor's pass by as rows."""
        if len(ys) == 1 or (len(xs) > 1 and ys[0].constant is not None):
            xs, ys = ys, xs
        for offset, tile in self._tiles(ys, "tile" if len(xs) > 1 else "tile of one row"):
            self._strip(start + offset, xs, tile)

    def _tiles(self, words: Words, choice: str) -> Iterator[tuple[int, Words]]:
        width = self._pick(choice, list(dict.fromkeys(min(width, len(words)) for width in (4, 3, 2))))
        count = ceil_div(len(words), width)
        ends = [ceil_div(len(words) * index, count) for index in range(count + 1)]
        return ((first, words[first:stop]) for first, stop in pairwise(ends))

    def _strip(self, start: int, xs: Words, tile: Words) -> None:
        total = self._total
        xs = xs[: max(0, total.length - start)]
        for parities in [[_LOW], [_HIGH]] if len(xs) == len(tile) == 1 else [[_LOW, _HIGH]]:
            self._add_odd_products(total, start, xs, tile, parities, HALF_BITS)
        if len(xs) > 1 and self._pick("halves of a row", ["cut again", "kept"][:: 1 if len(xs) > 2 else -1]) != "kept":
            self._halves = {key: half for key, half in self._halves.items() if key[0] in tile}
        for column, x in enumerate(xs, start):
            self._row(total, column, x, _LOW, tile, _LOW)
            self._row(total, column + 1, x, _HIGH, tile, _HIGH)
        self._settle(total, start + len(xs) - 1, start + len(xs) + len(tile))
        self._halves = {key: half for key, half in self._halves.items() if len(xs) == 1 and key[0] is xs[0]}

    def _add_odd_products(
        self, plane: Plane, start: int, xs: Words, tile: Words, parities: list[bool], shift: int
    ) -> None:
        """Of a low half and a high one. Each word of their sum is shifted as soon as it is finished."""
        lowering = self._lowering
        odd = Plane(lowering, max(0, min(len(xs) + len(tile), plane.length - start)))
        for column in range(odd.length):
            for is_high in parities if column < len(xs) else ():
                self._row(odd, column, xs[column], is_high, tile, not is_high)
            odd.retire(column + 1)
            if (word := odd.word(column)).max:
                plane.put(start + column, lowering.shift(word, -shift))
                if word.max >> (lowering.bits - shift) and start + column + 1 < plane.length:
                    plane.put(start + column + 1, lowering.shift(word, lowering.bits - shift))

    def _half(self, word: Value, is_high: bool) -> Value:
        if (word, is_high) not in self._halves:
            self._halves[word, is_high] = self._lowering.half(word, is_high)
        return self._halves[word, is_high]

    def _row(self, plane: Plane, start: int, x: Value, x_is_high: bool, ys: Words, is_high: bool) -> None:
        ys = list(ys[: max(0, plane.length - start)])
        while ys and not ys[-1].max >> (HALF_BITS * is_high):
            ys.pop()
        if not ys or not (factor := self._half(x, x_is_high)).max:
            return
        for y in ys if is_high and not plane.is_blank(start, start + len(ys)) else ():
            self._half(y, is_high)  # before the chain, whose carry this would change
        plane.add_row(start, [partial(self._product, factor, y, is_high) for y in ys])

    def _product(self, factor: Value, y: Value, is_high: bool) -> Value:
        return self._lowering.times(self._half(y, is_high), factor)

    def _square(self, start: int, xs: Words) -> None:
        """Each product of two different halves once, and doubled."""
        lowering, total = self._lowering, self._total
        cross = Plane(lowering, max(0, min(2 * len(xs), total.length - start)))
        is_shifted_twice = len(xs) == 1 or self._pick("odd products", ["doubled", "shifted by 17"]) != "doubled"
        for offset, tile in self._tiles(xs, "tile of a square"):
            if is_shifted_twice:
                self._add_odd_products(total, start + offset, xs, tile, [_LOW], HALF_BITS + 1)
            else:
                self._add_odd_products(cross, offset, xs, tile, [_LOW], HALF_BITS)
            for index, x in enumerate(xs[: offset + len(tile) - 1]):
                skipped = max(0, index + 1 - offset)
                for is_high in (_LOW, _HIGH):
                    self._row(cross, index + offset + skipped + is_high, x, is_high, tile[skipped:], is_high)
            cross.retire(cross.length)
        self._settle(cross, 0, cross.length)
        words = [cross.word(column) for column in range(cross.length)]
        halves = [self._half(x, is_high) for x in xs for is_high in (_LOW, _HIGH)][: cross.length]
        total.put_all(start, [lowering.times(half, half, floats=True) for half in halves])
        total.put_all(start, words)
        total.put_all(start, words)
        self._settle(total, start, start + cross.length)
        self._halves = {}

    def _clear_low_words(self, modulus: int) -> list[Value]:
        """Montgomery's quotient, by blocks. Within one, each word needs only the modulus's first few."""
        lowering, total, radix = self._lowering, self._total, 1 << self._lowering.bits
        factor = -pow(modulus, -1, radix) % radix
        limbs = lowering.words(lowering.program.constant(modulus + (factor == 1)))  # then the word itself is dropped
        free = next(index for index, word in enumerate(limbs) if word.max)
        sizes = ([free] if free > 1 else []) + [4, 3, 2, 1]
        size = self._pick("quotient block", list(dict.fromkeys(min(one, self._dropped) for one in sizes)))
        quotient: list[Value] = []
        for first in range(0, self._dropped, size):
            stop = min(first + size, self._dropped)
            near = stop - first
            self._settle(total, 0, stop)
            for column in range(first, stop):
                self._settle(total, 0, stop)
                word = total.word(column)
                is_negated = factor == lowering.ones and word.max
                word = (
                    lowering.subtract([], [word], 1)[0]
                    if is_negated
                    else lowering.times(word, lowering.constant(factor))
                )
                quotient.append(word)
                self._multiply(column, [word], limbs[:near])
            self._settle(total, 0, stop)
            self._multiply(first + near, quotient[first:], limbs[near:])
        return quotient
