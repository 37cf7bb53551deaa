"""The operations. Each works on whole numbers, so that a target can lower it to its own idiom.

A mask is a one-word number that is zero or all ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fpgen.compiler.ir.choices import Choices
from fpgen.compiler.ir.numbers import Number


@dataclass(frozen=True)
class Place:
    """A position, in words, in an argument's array or in a buffer on the stack."""

    array: str
    offset: int = 0

    def __add__(self, words: int) -> "Place":
        return Place(self.array, self.offset + words)


@dataclass(frozen=True)
class LoadNumber:
    out: Number
    place: Place
    name: str | None = None  # of a formula's value
    is_named: bool = False  # whether these words got that name before they were stored here


@dataclass(frozen=True)
class StoreNumber:
    """Takes effect once every word that it may overwrite has been read."""

    value: Number
    place: Place
    length: int


@dataclass(frozen=True)
class Scalar:
    """An argument passed by value, as it is or as a mask that says whether it is non-zero."""

    out: Number
    argument: str
    as_mask: bool


@dataclass(frozen=True)
class KernelInvocation:
    kernel: str
    arguments: tuple[Place | str | int, ...]  # an array, one of the caller's flags, or a small factor


@dataclass(frozen=True)
class Chain:
    """x + y or x - y, where y is one more if the mask `carry` is set. Unless `exact`, it wraps at the end of `out`."""

    out: Number
    x: Number
    y: Number
    subtract: bool
    carry: Number | None
    exact: bool


@dataclass(frozen=True)
class Masked:
    """Each word of x combined with the mask."""

    out: Number
    operator: Literal["and", "xor"]
    x: Number
    mask: Number


@dataclass(frozen=True)
class Select:
    out: Number
    mask: Number
    if_set: Number
    if_clear: Number


@dataclass(frozen=True)
class Bits:
    """x shifted right, or left if `shift` is negative, and cut to `width` bits if that is given."""

    out: Number
    x: Number
    shift: int
    width: int | None


@dataclass(frozen=True)
class TopBits:
    """constant + factor * (total >> shift), chosen by the flags of the addition just before, which gave the total.

    Those bits are its carry, which nothing else may read, and perhaps its sign.
    """

    out: Number
    total: Number
    shift: int
    factor: int
    constant: int

    @property
    def has_sign(self) -> bool:
        return self.shift % self.total.word_bits != 0


@dataclass(frozen=True)
class SumTerm:
    """x * y, or x alone, moved up by `shift` words. It is a square if y is x."""

    x: Number
    y: Number | None = None
    shift: int = 0
    negative: bool = False  # only in a lemma
    mask: Number | None = None  # there too: the term counts only if this is set

    @property
    def max(self) -> int:
        return (self.x.max * (1 if self.y is None else self.y.max)) << (self.shift * self.x.word_bits)


@dataclass(frozen=True)
class Montgomery:
    """Add quotient * modulus, with the quotient that clears the low words, and drop those words."""

    modulus: int
    quotient: Number


@dataclass(frozen=True)
class Sum:
    """A sum of products. Limb products that start below word `skip` are left out, and `out` starts there."""

    out: Number
    terms: tuple[SumTerm, ...]
    exact: bool
    skip: int = 0
    montgomery: Montgomery | None = None

    @property
    def is_of_low_words(self) -> bool:
        """Whether it is several products of unknown words, of which only the lowest word is wanted."""
        factors = [factor for term in self.terms for factor in (term.x, term.y)]
        are_words = all(factor and len(factor) == 1 and not factor.is_constant for factor in factors)
        is_plain = not (self.exact or self.skip or any(term.shift for term in self.terms))
        return are_words and is_plain and len(self.out) == 1 < len(self.terms)


@dataclass(frozen=True)
class Lemma:
    """A fact that follows from earlier operations: x is the sum of the terms, or else at most `x.max`."""

    x: Number
    terms: tuple[SumTerm, ...] = ()
    witness: str = ""  # the name by which a contract speaks of x


@dataclass(frozen=True)
class Phase:
    title: str


@dataclass(frozen=True)
class StepStart:
    """Opens one step of a formula. It has its own choices, and knows of earlier values only their stated bounds."""

    title: str
    choices: Choices


@dataclass(frozen=True)
class Use:
    """An earlier step's result in words of their own, so that a lemma of this step reaches no other."""

    out: Number
    x: Number


class Congruence(NamedTuple):
    """A result times `scale` is, mod p, the sum of these products, each with a factor."""

    scale: int
    terms: Sequence[tuple[int, Sequence[Number]]]


class Selection(NamedTuple):
    flag: str
    if_set: Number
    if_clear: Number


@dataclass(frozen=True)
class Result:
    """What a step gives: x under a name and a bound. The prover checks the relation, and then forgets the step."""

    out: Number
    x: Number
    name: str
    relation: Congruence | Selection


Op = (
    LoadNumber
    | StoreNumber
    | Scalar
    | KernelInvocation
    | Chain
    | Masked
    | Select
    | Bits
    | TopBits
    | Sum
    | Lemma
    | Phase
    | StepStart
    | Use
    | Result
)
