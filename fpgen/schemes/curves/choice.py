"""Choose windows and combs by their price in products of the field."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fpgen.base.arithmetic import ceil_div
from fpgen.spec import Job
from fpgen.spec.thrift import Thrift

SQUARE = 0.8
_WIDEST = 8
_MOST_ROUNDS = 32


class Prices(NamedTuple):
    doubling: float
    addition: float  # of an entry of a table
    entry: float  # of making one at run time
    columns: int  # the elements in an entry


class Comb(NamedTuple):
    """A signed comb. Each block has a table, and takes one digit in each round, from bits that lie `rounds` apart."""

    teeth: int
    blocks: int
    rounds: int
    short: int  # the rounds of one more block, which are the last ones
    rest: int  # the top bits, an unsigned digit that also takes back the signed digits' offset

    @property
    def entries(self) -> int:
        return 1 << (self.teeth - 1)

    @property
    def additions(self) -> int:
        return self.blocks * self.rounds + self.short

    @property
    def bits(self) -> int:
        """Of the signed digits."""
        return self.teeth * self.additions

    @property
    def tables(self) -> int:
        return self.blocks + bool(self.short)

    def elements(self, columns: int) -> int:
        return self.tables * self.entries * columns + ((columns + 1) << self.rest)

    def is_finite(self, order: int) -> bool:
        return all((((2 * digit + 1) << self.bits) - 1) % order for digit in range(1 << self.rest))

    def __str__(self) -> str:
        return (
            f"a signed comb of {self.teeth} teeth, with {self.tables} tables of {self.entries} points: "
            f"{self.additions} additions and {self.rounds - 1} doublings"
        )


@dataclass(frozen=True)
class CurveBudget:
    scan_price: float  # of one element of a table
    comb_elements: int
    most_windows: int
    is_small: bool
    is_thrifty: bool
    is_roomy: bool  # whether a formula may be written out again for each program that uses it
    has_cheap_squares: bool  # so that a square and two sums beat a product
    has_dear_products: bool  # so that they do even with a halving

    @staticmethod
    def of(job: Job) -> "CurveBudget":
        costs, words = (
            job.chip.isa.helper_costs,
            job.limbs * job.limb_bits // min(job.chip.isa.word_bits, job.limb_bits),
        )
        is_small = job.optimize == "size" or (job.is_small and job.comb_elements == 0)
        elements = (0 if is_small else costs.comb_elements) if job.comb_elements is None else job.comb_elements
        is_roomy = not (job.chip.isa.is_microcontroller or is_small or job.thrift)
        return CurveBudget(
            costs.scan_price / words,
            elements,
            costs.most_windows,
            is_small,
            is_small or job.thrift >= Thrift.COLD_BLOCKS,
            is_roomy,
            job.limbs >= 7,
            job.limbs >= costs.squaring_limbs,
        )

    def window(self, bits: int, prices: Prices, scalars: int = 1) -> int:
        """The bits of a signed odd digit, for a point that is given at run time. The scalars share their doublings."""

        def price(width: int) -> float:
            entries, digits = 1 << (width - 1), ceil_div(bits, width) - 1
            each = width * prices.doubling + scalars * (prices.addition + entries * prices.columns * self.scan_price)
            return digits * each + entries * prices.entry

        widths = range(2, 3 if self.is_small else self.most_windows.bit_length() + 1)
        return min((width for width in widths if width == 2 or 2 * width <= bits), key=price)

    def comb(self, bits: int, prices: Prices, least_rest: int, order: int = 0) -> Comb | None:
        """None if no table fits. Given the group's order, the top digit never stands for infinity."""

        def price(comb: Comb) -> tuple[float, int]:
            scanned = comb.additions * comb.entries * prices.columns + ((prices.columns + 1) << comb.rest)
            total = comb.additions * prices.addition + (comb.rounds - 1) * prices.doubling + scanned * self.scan_price
            return round(total, 1), comb.elements(prices.columns)

        fitting = (one for one in _combs(bits, least_rest) if one.elements(prices.columns) <= self.comb_elements)
        return min((one for one in fitting if not order or one.is_finite(order)), key=price, default=None)


def _combs(bits: int, least_rest: int) -> Iterator[Comb]:
    for teeth in range(2, _WIDEST + 1):
        fewer = (bits - least_rest) // teeth
        for additions in (fewer, fewer + 1)[: 1 if least_rest else 2]:
            for rounds in range(1, min(additions, max(_MOST_ROUNDS, additions // 2)) + 1):
                blocks, short = divmod(additions, rounds)
                yield Comb(teeth, blocks, rounds, short, max(0, bits - teeth * additions))
            if additions > 0:
                yield Comb(teeth, 1, additions, 0, max(0, bits - teeth * additions))
