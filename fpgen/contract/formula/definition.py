"""A formula as a spec or a manifest gives it, before its body is read."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from fpgen.contract.formula.rings import Pair

MOST_ARGUMENTS, MOST_ELEMENTS, MOST_SCALAR_BITS = 8, 256, 16384
_MOST_IN_A_BLOCK = 4096
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


class FormulaError(ValueError):
    """`line` counts from 1 in the body, and is 0 for a fault in the arguments."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


class Array(NamedTuple):
    """One pointer argument, and the elements that lie end to end behind it."""

    name: str
    elements: tuple[str, ...]


@dataclass(frozen=True)
class Definition:
    body: str
    outs: tuple[Array, ...] = ()
    inouts: tuple[Array, ...] = ()
    ins: tuple[Array, ...] = ()
    flags: tuple[str, ...] = ()
    over: str = "fp"
    constants: tuple[tuple[str, Pair[int]], ...] = ()
    uses: tuple[tuple[str, "Definition"], ...] = ()
    note: str = ""  # for the header and the crate, where it goes through `in_comment`
    scalars: tuple[tuple[str, int], ...] = ()  # each with its bits
    returns: str = ""  # a flag's name
    public: tuple[str, ...] = ()  # the scalars on which an address may depend
    integers: tuple[tuple[str, int], ...] = ()  # the constants that may be exponents, ends or indices, not reduced

    @property
    def degree(self) -> int:
        """How many elements of F_p one name stands for."""
        return 2 if self.over == "fp2" else 1

    @property
    def input_names(self) -> list[str]:
        return [name for array in (*self.inouts, *self.ins) for name in array.elements]

    @property
    def output_names(self) -> list[str]:
        return [name for array in (*self.outs, *self.inouts) for name in array.elements]

    @property
    def parameter_names(self) -> list[str]:
        """What another formula passes to it."""
        return [*self.input_names, *dict(self.scalars), *self.flags]

    def validate(self, most_elements: int = _MOST_IN_A_BLOCK) -> None:
        """A spec's formula is held to `MOST_ELEMENTS`. A block of a program has that program's variables too."""
        arrays = (*self.outs, *self.inouts, *self.ins)
        arguments = [*(array.name for array in arrays), *(name for name, _ in self.scalars), *self.flags]
        if self.over not in ("fp", "fp2"):
            raise FormulaError(f"`over` is fp or fp2, not {self.over}")
        if not (self.outs or self.inouts or self.returns):
            raise FormulaError("it has no result; give it `out` or `inout`, such as `out: {r: [X3, Z3]}`")
        if len(arguments) > MOST_ARGUMENTS:
            raise FormulaError(
                f"it has {len(arguments)} arguments, and the limit is {MOST_ARGUMENTS}; let elements share an array"
            )
        if (count := sum(len(array.elements) for array in arrays)) > most_elements:
            raise FormulaError(f"its arrays have {count:,} elements, and the limit is {most_elements}; split it")
        if empty := [array.name for array in arrays if not array.elements]:
            raise FormulaError(f"the array {empty[0]} has no elements; list their names, such as [X1, Z1]")
        for name, bits in self.scalars:
            if not 1 <= bits <= MOST_SCALAR_BITS:
                raise FormulaError(f"the scalar {name} must have from 1 to {MOST_SCALAR_BITS:,} bits")
        if unknown := [name for name in self.public if name not in dict(self.scalars)]:
            raise FormulaError(f"`public` lists {unknown[0]}, which is no scalar; only a scalar can be public")
        if self.returns in self.output_names:
            raise FormulaError(f"{self.returns} is an output element, and `returns` names a flag; rename one")
        for name in (*arguments, *self.input_names, *self.output_names, *filter(None, [self.returns])):
            if not NAME.fullmatch(name):
                raise FormulaError(f"{name!r} is no name; use a letter, then letters, digits and underscores")
        if self.over == "fp2" and "i" in (*self.input_names, *self.output_names, *self.flags):
            raise FormulaError("over fp2, i is the generator; choose another name")
        _require_distinct(arguments, "arguments")
        _require_distinct(self.parameter_names, "inputs")


def _require_distinct(names: list[str], what: str) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise FormulaError(f"two {what} are named {name}; rename one")
        seen.add(name)
