"""A bundle as a Rust crate, with the constants that `ff::PrimeField` asks for."""

import re
from dataclasses import replace
from itertools import count
from typing import Any

import gmpy2

from fpgen.backends.emit.c_files import field_values
from fpgen.backends.emit.c_rust import link_hash, rust_values
from fpgen.backends.emit.c_text import render
from fpgen.base.errors import InputError
from fpgen.contract.bundle_manifest import BundleManifest
from fpgen.contract.formula import Array, Definition
from fpgen.contract.manifest import Manifest
from fpgen.spec import Job, Spec
from fpgen.spec.formulas import SpecFormula

_SCALARS = "src/scalar.rs"  # only a curve has it
FILES = {"Cargo.toml": "Cargo.toml.j2", "build.rs": "build.rs.j2", "src/lib.rs": "lib.rs.j2", _SCALARS: "scalar.rs.j2"}
GENERATOR, ZETA = "generator", "zeta"
"""The spec's constants, if it has them, that become `MULTIPLICATIVE_GENERATOR` and `ZETA`."""

_ENCODER, _SHORT_BITS = "over_radix", 512
_NEEDED = ("add", "sub", "neg", "mul", "sqr")
_FREE_REGISTERS = 13  # for `asm!` on x86-64
_TRIAL_LIMIT, _RHO_STEPS = 1 << 16, 1 << 18


def require_possible(spec: Spec, job: Job) -> None:
    if missing := [kernel for kernel in _NEEDED if kernel not in job.signatures]:
        raise InputError(f"{spec.locate('kernels')}: a Rust crate needs {', '.join(missing)}; add to `kernels`")
    given = dict(job.constants).get(GENERATOR)
    if given and not (len(given) == 1 and _may_generate(given[0], job.prime, _factors(job.prime - 1))):
        raise InputError(
            f"{spec.locate('constants')}: the constant `{GENERATOR}` is the crate's MULTIPLICATIVE_GENERATOR, and this "
            f"one does not have order p - 1; use {least_generator(job.prime)}, or give it another name"
        )


def with_encoder(job: Job) -> Job:
    """A short element leaves Montgomery's form much sooner by a formula of its own than through `redc` in C."""
    definition = _encoder(job.prime, job.radix or 1, job.least_bits)
    is_free = _ENCODER not in (*job.signatures, *dict(job.constants), *dict(job.powers))
    return (
        replace(job, formulas=(*job.formulas, SpecFormula(_ENCODER, definition, None)))
        if definition and is_free
        else job
    )


def _encoder(prime: int, radix: int, element_bits: int) -> Definition | None:
    """Its result is stored as the number that its operand stands for."""
    if radix == 1 or element_bits > _SHORT_BITS or prime.bit_length() <= element_bits - 8:
        return None
    return Definition(f"r = a*{pow(radix, -1, prime):#x}", (Array("r", ("r",)),), ins=(Array("a", ("a",)),))


def _factors(number: int) -> set[int]:
    """The primes that a short search finds, and whatever it could not split."""
    found, rest = set(), gmpy2.mpz(number)
    for divisor in range(2, _TRIAL_LIMIT):
        if rest % divisor == 0:
            found.add(divisor)
            rest = gmpy2.remove(rest, divisor)[0]
    waiting = [rest] if rest > 1 else []
    while waiting:
        rest = waiting.pop()
        part = 1 if gmpy2.is_prime(rest) else _rho(rest)
        found |= set() if 1 < part < rest else {int(rest)}
        if 1 < part < rest:
            waiting += [part, rest // part]
    return found


def _rho(number: int) -> int:
    """Pollard's, in Brent's form: a divisor, which may be 1 or the number."""
    walker = anchor = gmpy2.mpz(2)
    for step in range(1, _RHO_STEPS):
        walker = (walker * walker + 1) % number
        if (divisor := gmpy2.gcd(walker - anchor, number)) > 1:
            return int(divisor)
        anchor = walker if step.bit_count() == 1 else anchor
    return 1


def _may_generate(candidate: int, prime: int, factors: set[int]) -> bool:
    return candidate % prime != 0 and all(pow(candidate, (prime - 1) // factor, prime) != 1 for factor in factors)


def least_generator(prime: int) -> int:
    factors = _factors(prime - 1)
    return next(candidate for candidate in count(2) if _may_generate(candidate, prime, factors))


def _symbols(name: str, files: dict[str, str]) -> list[str]:
    """All that the C and the assembly show the linker."""
    declared = re.findall(rf"^(?:void|int|extern|FPGEN_MUST_USE) [\w ]*?\b({name}_\w+)[(\[;]", files[f"{name}.h"], re.M)
    return sorted({*declared, *re.findall(r"\.globl (?:SYMBOL\()?(\w+)", files[f"{name}_asm.S"])})


def render_crate(bundle: BundleManifest, banner: str, files: dict[str, str]) -> dict[str, str]:
    field = bundle.public("c/64")
    kernels = {
        name: one for name, one in field.kernels.items() if all(name in part.kernels for part in bundle.parts.values())
    }
    package = field.spec.get("crate", {})
    shared = {
        "is_crate": True,
        "version": bundle.version,
        "package": package,
        "has_narrow_limbs": "c/32" in bundle.parts,
        "link_ending": "_" + link_hash("".join(files.values())),
        "symbols": _symbols(bundle.name, files),
    }
    values = _values(replace(field, kernels=kernels, lanes=bundle.lanes), banner) | shared
    crate = {file: render(f"rust/{template}", **values) for file, template in FILES.items() if file != _SCALARS}
    if field.companion:
        crate[_SCALARS] = render(f"rust/{FILES[_SCALARS]}", **_values(field.companion, banner) | shared)
    return crate


def _values(field: Manifest, banner: str) -> dict[str, Any]:
    p = field.prime
    generator = field.constants[GENERATOR][0] if GENERATOR in field.constants else least_generator(p)
    twos = gmpy2.bit_scan1(p - 1)
    unity = pow(generator, (p - 1) >> twos, p)
    numbers = {
        "TWO_INV": (p + 1) // 2,
        "MULTIPLICATIVE_GENERATOR": generator,
        "ROOT_OF_UNITY": unity,
        "ROOT_OF_UNITY_INV": pow(unity, -1, p),
        "DELTA": pow(generator, 1 << twos, p),
    }
    candidates = (*field.constants.get(ZETA, ())[:1], pow(generator, (p - 1) // 3, p))
    zeta = next((one for one in candidates if one != 1 and pow(one, 3, p) == 1), 0)
    square_of_i = field.square_of_i or -1
    encoder = field.kernels[_ENCODER].formula if _ENCODER in field.kernels else None
    return (
        field_values(field, banner)
        | rust_values(field)
        | {
            "encoder": encoder and encoder == _encoder(p, field.radix, 8 * field.element_bytes) and _ENCODER,
            "twos": twos,
            "prime_field": {name: (number * field.radix) % p for name, number in numbers.items()},
            "zeta": (zeta * field.radix) % p,
            "shift_of_no_square": next((k for k in range(p) if gmpy2.legendre(k * k - square_of_i, p) < 0), 0),
            # Both operands, the address of p, and a carry if p fills its limbs.
            "inline_sums": 2 * field.limbs + 1 + (p.bit_length() % 64 == 0) <= _FREE_REGISTERS,
        }
    )
