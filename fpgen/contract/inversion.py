"""Inversion by the divsteps of Bernstein and Yang: the routines that it is made of, and what each must do.

A divstep takes (delta, f, g), with f odd, to (1 - delta, g, (g - f)/2) if delta > 0 and g is odd, and otherwise to
(1 + delta, f, (g + (g mod 2)*f)/2). From (1/2, p, a) enough of them leave g = 0, and f = +-1 unless a is 0.
Two more numbers follow the same steps mod p, so that d*a and e*a stay equal to f and g, but for a constant factor.

f, g, d and e are signed, and are stored with `bias` added. The lowest s bits of f and g decide s steps, which
multiply (f, g) by a matrix and divide it by 2^s. Its entries lie in (-2^s, 2^s], and the magnitudes in a row add up
to at most 2^s. A run finds that matrix on two limbs: above the low bits of f and of g lie their rows of the identity,
and the steps on these packed numbers carry the rows along. A batch is three runs, and its matrix fits limbs.
In less code, `batch` takes all its steps on the low limbs and the matrix's entries, with nothing packed.
The last batches read only low bits of f and g, and `combine_low` keeps no others. At the end bit 1 of f is its sign.
One last row gives 2p + d, or 2p - d if f is negative, and `redc` reduces that.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal, get_args

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.kernels import Argument, ArgumentKind, Signature

Update = Literal["combine", "combine_low", "combine_mod_p"]
RunKind = Literal["pack", "divsteps", "first_merge", "merge", "last_merge"]
Kind = Literal["enter", RunKind, "batch", Update, "sign_row"]
KINDS: tuple[Kind, ...] = get_args(Kind)
UPDATES: tuple[Update, ...] = get_args(Update)
RUN_KINDS: tuple[RunKind, ...] = get_args(RunKind)
RUNS = 3  # in a batch
LIMB_WIDTHS = (32, 64)


class RunSlot(IntEnum):
    """The limbs of the array `run`. Signed ones are in two's complement."""

    BALANCE = 0  # -(delta + 1/2), in the limb's lowest word
    HALF_F = 1  # the packed f is twice this, plus 1
    G = 2  # packed
    LOW_F = 3  # this and the next are right in their low bits, of which each run costs as many as it has steps
    LOW_G = 4
    FF = 5  # the batch's matrix so far, by rows
    FG = 6
    GF = 7
    GG = 8


class BatchSlot(IntEnum):
    """The limbs of the array `state`, which are single words. Each step doubles the row of f, and halves g."""

    BALANCE = 0
    F = 1
    G = 2
    FF = 3
    FG = 4
    GF = 5
    GG = 6


def divsteps_needed(bits: int) -> int:
    """Enough from delta = 1/2 for any 0 <= g <= f <= 2^bits: DIVSTEP_ENDTOEND_BITS_SIMPLE, proved in HOL Light."""
    return ceil_div(9437 * bits + 1, 4096)


@dataclass(frozen=True)
class Sizes:
    prime: int
    limb_bits: int
    is_low: bool = False  # whether only the lower half of a number counts, as if that were all

    def of(self, kind: Kind) -> "Sizes":
        return replace(self, is_low=kind == "combine_low")

    @property
    def run_steps(self) -> int:
        return (self.limb_bits - 2) // 3

    @property
    def batch_steps(self) -> int:
        return RUNS * self.run_steps

    @property
    def limbs(self) -> int:
        """Of f, g, d and e, which stay between -2p and 2p."""
        whole = ceil_div(self.prime.bit_length() + 2, self.limb_bits)
        return whole // 2 + 1 if self.is_low else whole

    @property
    def bias(self) -> int:
        return 1 << (self.limbs * self.limb_bits - 1)

    @property
    def squeeze(self) -> int:
        """1 if a packed number has no room for three fields of one bit more than the steps, and a sign. Else 0.

        Then the low bits are taken as a signed number, and stay within that range. And the top field overlaps the
        middle one by a bit, since its entry is even in the row of f and odd in that of g.
        """
        return int(3 * self.run_steps + 4 > self.limb_bits)

    @property
    def low_field(self) -> int:
        """In bits. The middle field has one more than the steps."""
        return self.run_steps + 1 - self.squeeze

    @property
    def low_lift(self) -> int:
        """A run starts from (x + this) mod 2^steps, less this, for the low limb x."""
        return self.squeeze << (self.run_steps - 1)

    @property
    def packed_ones(self) -> tuple[int, int]:
        """The rows of the identity less `low_lift`, as HALF_F and G hold them."""
        first = 1 << (self.low_field + self.run_steps)
        return (first - self.low_lift) // 2, (first << self.low_field) - self.low_lift

    def lift(self, row: int) -> int:
        """Added to a packed number after a run, it leaves no field negative. `unlifts` gives the entries back."""
        (middle, top), low = self.unlifts(row), self.low_field
        return (1 << (low - 1)) + (middle << low) + (top << (2 * low))

    def unlifts(self, row: int) -> tuple[int, int]:
        """What to take from the middle field, and from the top one times 2^squeeze."""
        return (1 << self.run_steps) - 1, (1 << self.run_steps) - row * self.squeeze

    def shift(self, reduces: bool) -> int:
        """Of a new f or g, or of a new d or e. That is at least halved, so with a multiple of p it stays within 2p."""
        return min(self.limb_bits, self.batch_steps + 3) if reduces else self.batch_steps

    def dropped(self, batches: int) -> int:
        """How many more halvings d and e have then had than f and g."""
        return batches * (self.shift(True) - self.shift(False))

    def signature(self, kind: Kind) -> Signature:
        def limbs(name: str, count: int, *, read: bool = True, written: bool = False, same: str = "") -> Argument:
            return Argument(name, ArgumentKind.LIMBS, read, written, limbs=count, overlaps=same or None)

        run, f, g = limbs("run", len(RunSlot), written=True, same="run"), limbs("f", 1), limbs("g", 1)
        result = limbs("r", length := self.of(kind).limbs, read=False, written=True, same="y")
        row = result, limbs("x", length), limbs("y", length, same="y"), limbs("row", 2)
        arguments, summary = {
            "enter": (
                (limbs("g", self.limbs, read=False, written=True), Argument("a", ArgumentKind.ELEMENTS)),
                "g = a mod p, to be inverted",
            ),
            "pack": ((run, f, g), "start a batch of divsteps, from the lowest limbs of f and g"),
            "divsteps": ((run,), f"{self.run_steps} divsteps, on f and g packed with their matrix"),
            "first_merge": ((run,), "make the run's matrix the batch's, and pack the next run"),
            "merge": ((run,), "multiply the batch's matrix by the run's, and pack the next run"),
            "last_merge": ((run,), "multiply the batch's matrix by the run's"),
            "batch": (
                (limbs("state", len(BatchSlot), written=True, same="state"),),
                f"{self.batch_steps} divsteps, on the lowest limbs of f and g and on their matrix",
            ),
            "combine": (row, f"r = (row[0]*x + row[1]*y) / 2^{self.batch_steps}"),
            "combine_low": (row, f"r = (row[0]*x + row[1]*y) / 2^{self.batch_steps}, but for its highest bits"),
            "combine_mod_p": (row, f"r = (row[0]*x + row[1]*y + q*p) / 2^{self.shift(True)}, for a |q| below that"),
            "sign_row": (
                (limbs("row", 2, read=False, written=True), f),
                f"row = (1 if f is 1 mod 4 and else -1, 1) times 2^{self.batch_steps}",
            ),
        }[kind]
        return Signature(arguments, summary, is_built_in=False)
