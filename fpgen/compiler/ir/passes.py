"""The control IR's loops over the words of elements, and the hints that prove them. Small kernels are made of these."""

from dataclasses import dataclass
from typing import NamedTuple

from fpgen.compiler.ir.control import Call, Cell, Place
from fpgen.contract.kernels import Signature


class Chain(NamedTuple):
    """result = x + y or x - y. Its carry is for a `Correct` just after."""

    result: Place
    x: Place
    y: Place
    subtract: bool


class Correct(NamedTuple):
    """Subtract the complement if the last chain borrowed, or did not carry. `mask` is the hint that names that."""

    result: Place
    complement: Place
    after_subtraction: bool
    mask: str


class Fill(NamedTuple):
    """With a number of one word."""

    result: Place
    value: int = 0


class Choose(NamedTuple):
    """`other` gets the one that is not chosen."""

    result: Place
    flag: Cell
    if_set: Place
    if_clear: Place
    other: Place | None = None


class Product(NamedTuple):
    """Twice an element's words: a * b, or else q below (a * b + q * complement) / radix."""

    result: Place
    a: Cell
    b: Cell
    complement: Place | None = None  # a limb of 1 / p follows it, unless the multiplier is a peripheral


class Name(NamedTuple):
    """What the prover is to call the words that lie there now."""

    words: str
    place: Place


class Comment(NamedTuple):
    text: str
    is_claim: bool = False


Pass = Chain | Correct | Fill | Choose | Product | Name | Comment | Call


@dataclass
class LoopedKernel:
    signature: Signature
    parameters: list[Cell]
    body: list[Pass]
    frame: int = 0  # the bytes behind FRAME
