"""One prime on one target."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from fpgen.base.arithmetic import ceil_div
from fpgen.contract import lanes as lane_contract
from fpgen.contract.curve import Curve
from fpgen.contract.curve_api import SCALARS
from fpgen.contract.endomorphism import FEWEST_BITS, endomorphism_of
from fpgen.contract.formula import Definition
from fpgen.contract.helper_programs import helper_programs
from fpgen.contract.helpers import HELPERS, possible_helpers
from fpgen.contract.kernels import KERNELS, Signature, kernels_for, usual_nonresidue
from fpgen.contract.machines import ISAS, Chip
from fpgen.spec.curve import NEEDED_KERNELS
from fpgen.spec.formulas import SpecFormula
from fpgen.spec.names import is_exported
from fpgen.spec.thrift import Thrift

_OVER_FP2 = tuple(name for name, helper in HELPERS.items() if helper.is_over_fp2)

_LONG = 10**12  # from here on a number is written in hexadecimal


@dataclass(frozen=True)
class Job:
    """One prime on one target, with every default filled in: all that the compiler is told.

    A spec key is a field here, under its own name and with its default, and a reader in `settings`.
    """

    name: str
    prime: int
    expression: str  # the prime in plain ASCII with `where` substituted; safe inside a comment
    target: str
    cpu: str
    limb_bits: int
    range: str = "canonical"
    karatsuba: int | None = None  # None is `auto`
    reduction: str = "auto"
    radix: int | None = None  # None leaves it to the reduction
    optimize: str = "speed"
    kernels: tuple[str, ...] | None = None  # None is all that the field can have
    multiplier_base: int | None = None  # msp430x only: the address of the MPY register
    execute_only: bool = False  # keep all data out of code sections
    nonresidue: int | None = None  # as the spec gives it
    constants: tuple[tuple[str, tuple[int, ...]], ...] = ()  # each is one number mod p, or a pair
    powers: tuple[tuple[str, int], ...] = ()
    formulas: tuple[SpecFormula, ...] = ()
    lanes: int = 1
    max_bytes: int | None = None
    crate: tuple[tuple[str, str], ...] = ()
    curve: Curve | None = None
    # No key: the whole value of each constant that is an integer, for an exponent or the end of a loop.
    integers: tuple[tuple[str, int], ...] = field(default=(), compare=False)
    least_bits: int = 0  # no key: a bundle pads elements to one size on all its targets
    thrift: Thrift = Thrift.NONE  # no key: the ways to save space that are taken from the start
    comb_elements: int | None = None  # no key: the most that a curve's table may hold, unless the target says
    keeps_divsteps: bool = False  # no key: whether they invert even where bytes are short
    scalars_keep_divsteps: bool = False  # no key: the same for a curve's field of scalars
    left_out: tuple[str, ...] = ()  # no key: the helpers that a curve has no use for

    @property
    def is_small(self) -> bool:
        return self.optimize == "size" or self.thrift == Thrift.LOOPS

    @property
    def square_of_i(self) -> int | None:
        """None where there is no F_p^2."""
        return self.nonresidue or usual_nonresidue(self.prime)

    @property
    def limbs(self) -> int:
        """A pinned radix may ask for more than the prime does."""
        return ceil_div(
            max(self.prime.bit_length(), self.least_bits, (self.radix or 1).bit_length() - 1), self.limb_bits
        )

    @property
    def has_lanes(self) -> bool:
        return self.lanes > 1 and self.target == lane_contract.TARGET

    @property
    def exported_constants(self) -> dict[str, tuple[int, ...]]:
        return {name: parts for name, parts in self.constants if is_exported(name)}

    @property
    def formula_signatures(self) -> dict[str, Signature]:
        return {formula.name: Signature.of(formula.definition) for formula in self.formulas}

    @property
    def shares(self) -> dict[str, float]:
        return {formula.name: formula.share for formula in self.formulas if formula.share}

    @property
    def signatures(self) -> dict[str, Signature]:
        """The kernels to export."""
        usual = kernels_for(self.square_of_i)
        return {
            name: KERNELS[name] for name in (usual if self.kernels is None else self.kernels)
        } | self.formula_signatures

    def helpers(self, radix: int) -> list[str]:
        own_names = {*self.signatures, *dict(self.constants), *dict(self.powers)}  # these win over a later helper's
        names = [name for name in HELPERS if name not in own_names and name not in self.left_out]
        if self.curve and self.kernels and not any(kernel.startswith("fp2_") for kernel in self.kernels):
            unused = (*_OVER_FP2, *(["is_square"] if self.max_bytes and not self.least_bits else []))
            names = [name for name in names if name not in unused]
        return possible_helpers(names, self.signatures, radix, self.square_of_i is not None)

    @property
    def helper_programs(self) -> dict[str, Definition]:
        """They are the same with any radix."""
        return helper_programs(self.helpers(radix=1), dict(self.powers), self.prime, self.square_of_i)

    @property
    def exported(self) -> list[str]:
        """All that is compiled, and that a caller sees."""
        return [*self.signatures, *self.helper_programs]

    @property
    def scalar_job(self) -> "Job | None":
        """The field modulo a curve's order. In a bundle, its elements too are the same on every target."""
        if not self.curve:
            return None
        order = self.curve.order
        splits = order.bit_length() >= FEWEST_BITS and endomorphism_of(self.curve)
        padded = (order.bit_length() + -order.bit_length() % 64) if self.least_bits else 0
        return Job(
            *(f"{self.name}_{SCALARS}", order, hex(order), self.target, self.cpu, self.limb_bits),
            radix=1 << padded if padded else None,
            optimize="size" if self.max_bytes and self.thrift else self.optimize,
            kernels=tuple(
                kernel for kernel in KERNELS if kernel in NEEDED_KERNELS or (splits and kernel == "mul_wide")
            ),
            multiplier_base=self.multiplier_base,
            execute_only=self.execute_only,
            least_bits=padded,
            keeps_divsteps=self.scalars_keep_divsteps,
            thrift=Thrift.LOOPS if self.max_bytes or self.chip.isa.is_microcontroller else Thrift.NONE,  # seldom used
            left_out=(*_OVER_FP2, *(("sqrt", "is_square") if self.max_bytes and not padded else ())),
        )

    @property
    def chip(self) -> Chip:
        isa = ISAS[self.target]
        return Chip(isa, isa.core(self.cpu), self.limb_bits, self.multiplier_base, self.execute_only)

    def _without_curve_names(self) -> "Job":
        """The driver adds those again from the curve."""
        pairs: dict[str, Any] = {
            key: tuple(pair for pair in getattr(self, key) if not pair[0].startswith("curve_"))
            for key in ("constants", "integers", "powers")
        }
        return replace(self, formulas=tuple(one for one in self.formulas if not one.name.startswith("curve_")), **pairs)

    def as_spec(self) -> dict[str, Any]:
        """A spec that gives this job again, however the first one was written or saved."""
        if self.curve and self != (given := self._without_curve_names()):
            return given.as_spec()
        machine: dict[str, Any] = {"cpu": self.cpu, "limb_bits": self.limb_bits}
        if self.multiplier_base is not None:
            machine["multiplier_base"] = hex(self.multiplier_base)
        shown: dict[str, Any] = {
            "name": self.name,
            "prime": self.expression,
            "range": self.range,
            "karatsuba": "auto" if self.karatsuba is None else self.karatsuba,
            "reduction": self.reduction,
        }
        # The other keys appear only where they are set, so that a new key changes no stored spec.
        for key, default in OPTIONS.items():
            value = getattr(self, key)
            if key not in shown and value != default:
                shown[key] = list(value) if isinstance(value, tuple) else value
        if self.constants:
            shown["constants"] = {name: _written(parts, self.prime) for name, parts in self.constants}
            shown["constants"] |= {name: str(one) if abs(one) < _LONG else hex(one) for name, one in self.integers}
        if self.curve:
            shown["curve"] = self.curve.as_mapping()
        if self.crate:
            shown["crate"] = dict(self.crate)
        if self.radix:
            shown["radix"] = f"2^{self.radix.bit_length() - 1}" if self.radix > 1 else 1
        if self.powers:
            shown["powers"] = {name: hex(exponent) for name, exponent in self.powers}
        shown.pop("formulas", None)
        if written := [formula for formula in self.formulas if not formula.is_derived]:
            shown["formulas"] = {formula.name: formula.as_spec() for formula in written}
        return shown | {"targets": {self.target: machine}}


def _written(parts: tuple[int, ...], prime: int) -> str | list[str]:
    nearest = [part - prime if 2 * part > prime else part for part in parts]
    texts = [str(part) if abs(part) < _LONG else hex(part % prime) for part in nearest]
    return texts if len(texts) > 1 else texts[0]


_SETTLED_BY_SPEC = (
    "name",
    "prime",
    "expression",
    "target",
    "cpu",
    "limb_bits",
    "multiplier_base",
    "integers",
    "least_bits",
    "thrift",
    "comb_elements",
    "keeps_divsteps",
    "scalars_keep_divsteps",
    "left_out",
)
OPTIONS = {one.name: one.default for one in fields(Job) if one.name not in _SETTLED_BY_SPEC}
"""The keys whose values go from a spec to its jobs as they are, with their defaults."""
