"""What one step of a plan does, apart from which values it does it to. Steps with one recipe share their tuning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fpgen.compiler.algorithms import combination
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.algorithms.finish import reduce_to
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Number, ops


class Summand(NamedTuple):
    factor: int
    operands: tuple[int, ...]  # one, or two to multiply; by their position among the step's


@dataclass(frozen=True)
class Combine:
    """A sum of small multiples. A wide number is on the scale of a product, which carries the radix twice."""

    summands: tuple[Summand, ...]
    wide_operands: frozenset[int] = frozenset()
    is_wide: bool = False

    def is_wide_summand(self, summand: Summand) -> bool:
        return len(summand.operands) == 2 or summand.operands[0] in self.wide_operands

    @property
    def reduces(self) -> bool:
        """Whether it has a product's reduction in it."""
        return not self.is_wide and any(map(self.is_wide_summand, self.summands))

    def compute(self, context: Context, operands: Sequence[Number]) -> Number:
        wide: list[combination.Addend] = []
        narrow: list[combination.Addend] = []
        for summand in self.summands:
            multiple = combination.Addend(summand.factor, *(operands[index] for index in summand.operands))
            (wide if self.is_wide_summand(summand) else narrow).append(multiple)
        return (combination.wide_sum if self.is_wide else combination.reduced_sum)(context, wide, narrow)

    def relation(self, field: Field, operands: Sequence[Number]) -> ops.Congruence:
        radix = field.radix if self.is_wide or self.reduces else 1
        terms = [
            (summand.factor * (1 if self.is_wide_summand(summand) else radix), [operands[i] for i in summand.operands])
            for summand in self.summands
        ]
        return ops.Congruence(1 if self.is_wide else radix, terms)


@dataclass(frozen=True)
class Halve:
    def compute(self, context: Context, operands: Sequence[Number]) -> Number:
        return reduce_to(context, combination.half(context, operands[0]), context.bound)

    def relation(self, field: Field, operands: Sequence[Number]) -> ops.Congruence:
        return ops.Congruence(2, [(1, [operands[0]])])


@dataclass(frozen=True)
class Choose:
    flag: str

    def compute(self, context: Context, operands: Sequence[Number]) -> Number:
        return context.program.select(context.program.nonzero_mask(self.flag), *operands)

    def relation(self, field: Field, operands: Sequence[Number]) -> ops.Selection:
        return ops.Selection(self.flag, *operands)


Recipe = Combine | Halve | Choose

ADD = Combine((Summand(1, (0,)), Summand(1, (1,))))
SUBTRACT = Combine((Summand(1, (0,)), Summand(-1, (1,))))
REDUCE = Combine((Summand(1, (0,)),), frozenset({0}))


def multiple(factor: int) -> Combine:
    return Combine((Summand(factor, (0,)),))


def product(is_square: bool, is_wide: bool = False) -> Combine:
    return Combine((Summand(1, (0, 0 if is_square else 1)),), is_wide=is_wide)


def pair_product(is_square: bool, nonresidue: int) -> tuple[Combine, Combine]:
    """The real part and the imaginary part."""
    real, imaginary = (0, 1) if is_square else (2, 3)
    return (
        Combine((Summand(1, (0, real)), Summand(nonresidue, (1, imaginary)))),
        Combine((Summand(1, (0, imaginary)), Summand(1, (1, real)))),
    )
