"""The routines that a program needs and that are no formulas: their arguments, and what each must do."""

from dataclasses import dataclass
from typing import Literal

from fpgen.contract import inversion
from fpgen.contract.kernels import Argument, ArgumentKind, Signature

_MOST_ENTRIES, _MOST_PARTS = 1 << 10, 1 << 12


@dataclass(frozen=True)
class Primitive:
    """scan(r, table, digit) copies the entry of that number, for a digit below `entries`, and reads them all.

    pick does the same for a public digit, and reads that entry alone.

    is_zero(a) gives 1 if each part of `a` is 0 mod p, else 0. is_odd(a) gives the stored number mod p, mod 2.

    The other kinds are the parts of an inversion, which its own module describes.
    """

    kind: Literal["scan", "pick", "is_zero", "is_odd", inversion.Kind]
    parts: int = 1  # the elements of F_p in `a`, or in an entry
    entries: int = 1

    def __post_init__(self) -> None:
        has_entries = 2 <= self.entries <= _MOST_ENTRIES and self.entries.bit_count() == 1
        if not (0 < self.parts <= _MOST_PARTS and has_entries == self.is_lookup):
            raise ValueError(f"no {self.kind} has {self.entries} entries of {self.parts} parts")

    @property
    def is_lookup(self) -> bool:
        return self.kind in ("scan", "pick")

    @property
    def of_inversion(self) -> inversion.Kind | None:
        return next((kind for kind in inversion.KINDS if kind == self.kind), None)

    def signature(self, prime: int, limb_bits: int) -> Signature:
        if self.of_inversion:
            return inversion.Sizes(prime, limb_bits).signature(self.of_inversion)
        if not self.is_lookup:
            summary = f"1 if a is {'0' if self.kind == 'is_zero' else 'odd'} mod p, else 0"
            arguments = (Argument("a", ArgumentKind.ELEMENTS, parts=self.parts),)
            return Signature(arguments, summary, is_built_in=False, returns=True)
        result = Argument("r", ArgumentKind.ELEMENTS, read=False, written=True, parts=self.parts)
        table = Argument("table", ArgumentKind.ELEMENTS, parts=self.parts * self.entries)
        summary = f"r = table[digit], of {self.entries} entries"
        return Signature((result, table, Argument("digit", ArgumentKind.FLAG)), summary, is_built_in=False)
