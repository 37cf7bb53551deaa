"""A plan: the values that a formula's kernel computes, and the steps that compute them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from fpgen.compiler.ir import Place
from fpgen.compiler.plan.recipes import Recipe


@dataclass(eq=False)
class Quantity:
    name: str
    line: int = 0  # of the formula's body
    is_wide: bool = False
    place: Place | None = None  # for an input
    constant: int | None = None  # as it is stored


@dataclass(eq=False)
class Step:
    """There is a recipe for each result. A call may have two, and they say what its kernel does."""

    recipes: Sequence[Recipe]
    operands: Sequence[Quantity]
    results: Sequence[Quantity]
    kernel: str | None = None
    factor: int | None = None  # for `mul_small`
    bound: int = 0  # an inline step reduces its result until it is below this
    preferred: dict[str, Hashable] = field(default_factory=dict)  # the choices that the bounds were planned with


@dataclass
class Plan:
    steps: list[Step]
    outputs: dict[Place, Quantity]
    bound: int  # that the inputs and outputs are below
    largest: dict[Quantity, int] = field(default_factory=dict)  # each value's bound, once the program is written
    reduced: set[Quantity] = field(default_factory=set)  # those that would have been larger if left alone
