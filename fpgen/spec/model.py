"""A validated spec."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from fpgen.base.arithmetic import ceil_div
from fpgen.base.errors import InputError
from fpgen.contract import lanes as lane_contract
from fpgen.contract.curve import Curve
from fpgen.contract.curve_api import SCALARS
from fpgen.contract.endomorphism import FEWEST_BITS, endomorphism_of
from fpgen.contract.formula import Definition
from fpgen.contract.helper_programs import helper_programs
from fpgen.contract.helpers import HELPERS, possible_helpers
from fpgen.contract.kernels import KERNELS, Signature, kernels_for, usual_nonresidue
from fpgen.contract.machines import ISAS, Chip
from fpgen.spec.constants import constant_values, nonresidue_value
from fpgen.spec.curve import NEEDED_KERNELS, curve_value, require_free_names
from fpgen.spec.document import blamed_on
from fpgen.spec.formulas import SpecFormula, resolve_formulas
from fpgen.spec.lanes import check_lanes
from fpgen.spec.modulus import parse_prime
from fpgen.spec.names import is_exported
from fpgen.spec.powers import power_values
from fpgen.spec.settings import Settings
from fpgen.spec.targets import TARGETS, check_size, parse_cpu, parse_target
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
        for key, default in _OPTIONS.items():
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
_OPTIONS = {one.name: one.default for one in fields(Job) if one.name not in _SETTLED_BY_SPEC}
"""The keys whose values go from a spec to its jobs as they are, with their defaults."""


@dataclass(frozen=True)
class Spec:
    """A spec whose prime is a prime and whose keys are known. `job` checks it against one target."""

    source: str  # the file or option that it came from, for messages
    name: str
    prime: int
    expression: str
    settings: Settings
    overrides: dict[str, Settings]  # by listed target

    @property
    def targets(self) -> tuple[str, ...]:
        """What to build by default: the targets listed, or else all that the prime fits."""
        fitting = (name for name in TARGETS if self.prime.bit_length() <= max(ISAS[name].largest.values()))
        return tuple(self.overrides or fitting)

    @property
    def curve(self) -> Curve | None:
        return self.job(self.targets[0]).curve if "curve" in self.settings else None

    @property
    def is_one_job(self) -> bool:
        """Whether it spells one job out, as a banner's spec does, and so says nothing of the other targets."""
        if len(self.overrides) != 1:
            return False
        (machine,) = self.overrides.values()
        return machine.keys() >= {"cpu", "limb_bits"} and self.settings.keys() >= {"range", "karatsuba", "reduction"}

    def locate(self, key: str, target: str | None = None) -> str:
        """The file and line that set `key` for `target`, or the file alone if none does."""
        setting = self._settings_for(target).get(key)
        return setting.place if setting else self.source

    def job(self, target: str, cpu: str | None = None) -> Job:
        """The job for any target, listed or not. `cpu` overrides the spec's."""
        target = parse_target(target)
        isa = ISAS[target]
        values = {key: setting.value for key, setting in self._settings_for(target).items()}
        cpu = parse_cpu(cpu, target) if cpu else None
        with blamed_on(self.locate("cpu", target)):
            cpu = cpu or parse_cpu(values.get("cpu", isa.cpus[0]), target)
        if values.get("optimize") == "size":  # one set of kernels, which runs everywhere
            cpu = isa.core(cpu).falls_back_on or cpu
        with blamed_on(self.locate("limb_bits", target)):
            limb_bits = _limb_bits(values.get("limb_bits"), target)
        with blamed_on(self.locate("multiplier_base", target)):
            multiplier_base = _multiplier_base(values.get("multiplier_base"), target, limb_bits)
        with blamed_on(self.locate("prime", target)):
            prime, expression = self.prime, self.expression
            if self.overrides.get(target, {}).keys() & {"prime", "where"}:
                prime, expression = parse_prime(values["prime"], values.get("where"))
            check_size(prime.bit_length(), target, limb_bits)
        with blamed_on(self.locate("radix", target)):
            _check_radix(values.get("radix"), prime, target, limb_bits)
        with blamed_on(self.locate("karatsuba", target)):
            if values.get("optimize") == "size" and values.get("karatsuba"):
                raise InputError("Karatsuba's method is unrolled, and `optimize` is size; leave `karatsuba` at auto")
        values |= self._field_values(values, prime, target)
        options = {key: values[key] for key in (*_OPTIONS, "integers") if key in values}
        name = values.get("name", self.name)
        job = Job(name, prime, expression, target, cpu, limb_bits, multiplier_base=multiplier_base, **options)
        with blamed_on(self.locate("lanes", target)):
            if job.has_lanes:
                check_lanes(prime, job.square_of_i, job.signatures, [*job.exported_constants, *dict(job.powers)])
            elif job.lanes > 1 and "lanes" in self.overrides.get(target, {}):
                raise InputError(f"{target} has no lanes; move `lanes` under the target {lane_contract.TARGET}")
        return job

    def _field_values(self, values: dict[str, Any], prime: int, target: str) -> dict[str, Any]:
        """The keys whose meaning depends on the prime."""
        where, found = values.get("where", {}), dict[str, Any]()
        if "nonresidue" in values:
            with blamed_on(self.locate("nonresidue", target)):
                found["nonresidue"] = nonresidue_value(values["nonresidue"], prime, where)
        square_of_i = found.get("nonresidue") or usual_nonresidue(prime)
        constants, integers = constant_values(
            values.get("constants", {}), prime, where, has_pairs=square_of_i is not None
        )
        found["integers"] = tuple(integers.items())
        formulas = resolve_formulas(values.get("formulas", {}), constants, integers, prime, square_of_i)
        with blamed_on(self.locate("kernels", target)):
            if missing := [kernel for kernel in values.get("kernels", ()) if kernel not in kernels_for(square_of_i)]:
                raise InputError(
                    f"{missing[0]} needs p = 3 mod 4, and this prime is 1 mod 4; "
                    "set `nonresidue`, or take it off `kernels`"
                )
            if values.get("kernels") == () and not formulas and "curve" not in values:
                raise InputError("`kernels` lists nothing, and there are no `formulas`; write it like [add, mul]")
        powers = power_values(values.get("powers", {}), prime, where, {*constants, *values.get("formulas", {})})
        with blamed_on(self.locate("powers", target)):
            if powers and "mul" not in values.get("kernels", KERNELS):
                raise InputError("`powers` are computed with the kernel mul; add it to `kernels`")
        if "curve" in values:
            found["curve"] = curve = curve_value(values["curve"], prime, where)
            for key in ("constants", "powers", "formulas"):
                with blamed_on(self.locate(key, target)):
                    require_free_names(values.get(key, ()))
            with blamed_on(self.locate("curve", target)):
                check_size(curve.order.bit_length(), target, _limb_bits(values.get("limb_bits"), target))
            is_tight = "max_bytes" in values or ISAS[target].multiplier_base is not None
            asked = {*values.get("kernels", () if is_tight else kernels_for(found.get("nonresidue"))), *NEEDED_KERNELS}
            found["kernels"] = tuple(kernel for kernel in KERNELS if kernel in asked)
        return found | {"constants": tuple(constants.items()), "powers": tuple(powers.items()), "formulas": formulas}

    def _settings_for(self, target: str | None) -> Settings:
        return self.settings | self.overrides.get(target or "", {})


def _limb_bits(asked: int | None, target: str) -> int:
    widths = list(ISAS[target].largest)
    if asked is not None and asked not in widths:
        choices = " or ".join(map(str, widths))
        raise InputError(f"{target} cannot have {asked}-bit limbs; set `limb_bits` to {choices} for it")
    return asked or widths[0]


def _check_radix(radix: int | None, prime: int, target: str, limb_bits: int) -> None:
    """Montgomery's radix is the size of an element's limbs. They may be padded to the next multiple of 64 bits."""
    bits = prime.bit_length()
    sizes = range(bits + -bits % limb_bits, bits + -bits % 64 + 1, limb_bits)
    if radix not in (None, 1, *(1 << size for size in sizes)):
        assert radix
        raise InputError(
            f"`radix` cannot be 2^{radix.bit_length() - 1} on {target}: Montgomery's reduction divides by the size of "
            f"an element, which is whole limbs of {limb_bits} bits for a prime of {bits}; "
            f"use {' or '.join(f'2^{size}' for size in sizes)}, or 1 for plain numbers"
        )


def _multiplier_base(asked: int | None, target: str, limb_bits: int) -> int | None:
    usual = ISAS[target].multiplier_base
    if asked is not None and usual is None:
        raise InputError(f"{target} has no multiplier peripheral; move `multiplier_base` under the target msp430x")
    if asked not in (None, usual) and limb_bits != 16:
        raise InputError(f"the 32-bit multiplier is at {usual:#x}; for another `multiplier_base` set `limb_bits: 16`")
    return asked or usual
