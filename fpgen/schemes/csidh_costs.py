"""What each batch's multiplication and isogeny cost, in the modelled cycles of a field's own kernels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fpgen.contract.manifest import Manifest
from fpgen.schemes.batches import Batch, chain_bits

BLOCK_FORMULAS = (
    *("squares", "baby_step", "curve_block", "quadratic", "point_block"),
    *("monomials", "absorb_curve_block", "absorb_point_block"),
)
"""Those of the square-root method. Without them every multiple of a kernel is taken alone."""

# By the bits of a pointer: the most blocks, and the most points that are pushed at once. Both cost stack.
_ROOM = {16: (1, 2), 32: (2, 4), 64: (6, 6)}
_USUAL_PUSHED = 2
_SAMPLING_PRODUCTS = 200  # most of them stand for the test of a square


class IsogenyShape(NamedTuple):
    """How an isogeny goes through half of its kernel. A giant step takes four multiples with each block."""

    blocks: int
    giants: int
    singles: int


class Costs:
    """The lists have an entry for each batch."""

    def __init__(self, batches: Sequence[Batch], field: Manifest) -> None:
        self.batches = batches
        self._cycles = {name: kernel.cycles for name, kernel in field.kernels.items()}
        width = 16 if field.target == "msp430x" else 64 if field.limb_bits == 64 else 32
        self._most_blocks, self.most_pushed = _ROOM[width] if BLOCK_FORMULAS[0] in field.kernels else (0, 2)
        self.shapes = [min(self._shapes(one), key=lambda shape: self._isogeny(shape, _USUAL_PUSHED)) for one in batches]
        self.push = [self._isogeny(shape, 1) - self._isogeny(shape, 0) for shape in self.shapes]
        self.multiply = [max(map(self._chain, batch.primes)) for batch in batches]
        self.clear = sum(self._chain(prime) for batch in batches for prime in batch.primes)
        self.sample = _SAMPLING_PRODUCTS * self._cycles["mul"]

    def _chain(self, prime: int) -> int:
        return self._of(double_point=1, split=2, add_points=chain_bits(prime).bit_length())

    def _of(self, **calls: int) -> int:
        return sum(self._cycles[name] * count for name, count in calls.items() if count)

    def _shapes(self, batch: Batch) -> Iterator[IsogenyShape]:
        halves = [prime // 2 for prime in batch.primes]
        yield IsogenyShape(0, 0, halves[-1])
        for blocks in range(1, self._most_blocks + 1):
            span = 4 * blocks
            for giants in range(max(1, halves[0] // span), halves[-1] // span + 1):
                yield IsogenyShape(blocks, giants, max(half - span * min(giants, half // span) for half in halves))

    def _isogeny(self, shape: IsogenyShape, pushed: int) -> int:
        blocks, giants, singles = shape
        for_curve = self._of(
            add_points=2 * blocks + giants + max(0, singles - 1),
            squares=2 * blocks + giants,
            baby_step=2 * blocks,
            curve_block=2 * blocks,
            monomials=giants,
            absorb_curve_block=2 * blocks * giants,
            mul=2 * singles,
        )
        for_point = self._of(
            squares=min(1, blocks),
            quadratic=2 * blocks,
            point_block=blocks,
            absorb_point_block=blocks * giants,
            absorb=singles,
            mul=2,
            sqr=2,
        )
        return for_curve + pushed * for_point
