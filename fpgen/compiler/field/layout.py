"""How the elements of one field are stored, and the bounds that every kernel keeps."""

from dataclasses import dataclass
from functools import cached_property

from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.field.shape import Shape


def divides_by_radix(reduction: str) -> bool:
    """Whether the reduction's elements are in Montgomery's form, and not plain numbers."""
    return reduction.startswith("montgomery")


@dataclass(frozen=True)
class Field:
    prime: int
    word_bits: int  # a register's width
    limb_bits: int  # a multiplier operand's width: one word, or two on MSP430X
    reduction: str
    bound: int  # p or 2p
    nonresidue: int | None = -1  # i^2, if there is an F_p^2
    least_limbs: int = 0  # more than the prime needs, where the radix is pinned

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.prime)

    @property
    def limbs(self) -> int:
        return max(self.least_limbs, ceil_div(self.prime.bit_length(), self.limb_bits))

    @property
    def words_per_limb(self) -> int:
        return self.limb_bits // self.word_bits

    @property
    def words(self) -> int:
        return self.limbs * self.words_per_limb

    @property
    def capacity(self) -> int:
        """One more than the largest value that an element's limbs hold."""
        return 1 << (self.limbs * self.limb_bits)

    @property
    def radix(self) -> int:
        return self.capacity if divides_by_radix(self.reduction) else 1

    @property
    def is_lazy(self) -> bool:
        return self.bound > self.prime

    @cached_property
    def wide_bound(self) -> int:
        """What `redc` accepts: as much as costs nothing, so that F_p^2 can reduce sums of products."""
        needed = (self.bound - 1) ** 2 + 1
        if self.radix > 1:
            return max(needed, self.prime * self.radix)
        return 4 * self.bound**2 if 4 * self.bound <= self.capacity and self.shape.gap > 1 else needed

    @cached_property
    def operand_bound(self) -> int:
        """What `mul` accepts from other kernels: a sum of a few elements, where there is room."""
        sums = (count * self.bound for count in (8, 4, 2))
        return next((one for one in sums if one <= self.capacity and one**2 <= self.wide_bound), self.bound)

    @cached_property
    def factor_bound(self) -> int:
        """The same for `mul_wide`, whose product may be too large for `redc`. A spare bit keeps its carries few."""
        sums = (count * self.bound for count in (8, 4))
        return max(self.operand_bound, next((one for one in sums if 2 * one <= self.capacity), 0))

    @property
    def part_bound(self) -> int:
        """The same for each part of an operand of `fp2_mul` or `fp2_sqr`, which multiply sums of two parts."""
        return max(self.bound, self.operand_bound // 2) if self.nonresidue == -1 else self.bound
