"""The control IR's loops over the words of elements, and the hints that prove them. Small kernels are made of these."""

from dataclasses import dataclass
from typing import NamedTuple

from fpgen.compiler.ir.control import BytePlace, Call, Cell
from fpgen.contract.inversion import Sizes
from fpgen.contract.kernels import Signature


class ChainPass(NamedTuple):
    """result = x + y or x - y. Its carry is for a `Correct` just after."""

    result: BytePlace
    x: BytePlace
    y: BytePlace
    subtract: bool


class Correct(NamedTuple):
    """Subtract the complement if the last chain borrowed, or did not carry. `mask` is the hint that names that."""

    result: BytePlace
    complement: BytePlace
    after_subtraction: bool
    mask: str


class Fill(NamedTuple):
    """With a number of one word."""

    result: BytePlace
    value: int = 0


class ChoosePass(NamedTuple):
    """`other` gets the one that is not chosen."""

    result: BytePlace
    flag: Cell
    if_set: BytePlace
    if_clear: BytePlace
    other: BytePlace | None = None


class ProductPass(NamedTuple):
    """Twice an element's words: a * b, or else q below (a * b + q * complement) / radix."""

    result: BytePlace
    a: Cell
    b: Cell
    complement: BytePlace | None = None  # a limb of 1 / p follows it, unless the multiplier is a peripheral


class AddToWord(NamedTuple):
    """With no carry. A word that is not `is_set` yet counts as zero."""

    place: BytePlace
    value: int
    is_set: bool


class CombinePass(NamedTuple):
    """All of an inversion's `combine`, or with a modulus all of its `combine_mod_p`."""

    sizes: Sizes
    modulus: BytePlace | None = None  # a limb of -1 / p, and then p


class Naming(NamedTuple):
    """What the prover is to call the words that lie there now."""

    words: str
    place: BytePlace


class Comment(NamedTuple):
    text: str
    is_claim: bool = False


Pass = ChainPass | Correct | Fill | ChoosePass | ProductPass | AddToWord | CombinePass | Naming | Comment | Call


@dataclass
class LoopedKernel:
    signature: Signature
    parameters: list[Cell]
    body: list[Pass]
    frame: int = 0  # the bytes behind FRAME
