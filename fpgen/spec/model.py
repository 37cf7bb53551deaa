"""A validated spec."""

from dataclasses import dataclass
from typing import Any

from fpgen.base.errors import InputError
from fpgen.contract import lanes as lane_contract
from fpgen.contract.curve import Curve
from fpgen.contract.kernels import KERNELS, kernels_for, usual_nonresidue
from fpgen.contract.machines import ISAS
from fpgen.spec.constants import constant_values, nonresidue_value
from fpgen.spec.curve import NEEDED_KERNELS, curve_value, require_free_names
from fpgen.spec.document import blamed_on
from fpgen.spec.formulas import resolve_formulas
from fpgen.spec.job import OPTIONS, Job
from fpgen.spec.lanes import check_lanes
from fpgen.spec.modulus import parse_prime
from fpgen.spec.powers import power_values
from fpgen.spec.settings import Settings
from fpgen.spec.targets import TARGETS, check_size, parse_cpu, parse_target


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
        options = {key: values[key] for key in (*OPTIONS, "integers") if key in values}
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
