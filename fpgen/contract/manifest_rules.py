"""A manifest is refused if its figures would leave a kernel's promise empty or meaningless."""

import re
from typing import TYPE_CHECKING

from fpgen.contract.curve_api import SCALARS
from fpgen.contract.formula import FormulaError
from fpgen.contract.helpers import FIRST_HELPERS, HELPERS, possible_helpers
from fpgen.contract.inversion import LIMB_WIDTHS
from fpgen.contract.kernels import KERNELS, SMALL_BOUND
from fpgen.contract.machines import GUARANTEES, ISAS

if TYPE_CHECKING:
    from fpgen.contract.manifest import Manifest

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def require_meaning(manifest: "Manifest") -> None:
    """Raises ValueError."""
    for check in (_check_machine, _check_numbers, _check_helpers, _check_companion, _check_records):
        check(manifest)


def _check_machine(manifest: "Manifest") -> None:
    if not _IDENTIFIER.fullmatch(manifest.name):
        raise ValueError(f"the name {manifest.name!r} is not a C identifier")
    if manifest.target not in ISAS:
        raise ValueError(f"the target {manifest.target!r} is not one of {', '.join(ISAS)}")
    isa = ISAS[manifest.target]
    if manifest.cpu and manifest.cpu not in isa.cpus:
        raise ValueError(f"the cpu {manifest.cpu!r} is not one of {', '.join(isa.cpus)}")
    if manifest.limb_bits not in isa.largest:
        raise ValueError(f"{manifest.target} has no limbs of {manifest.limb_bits} bits")
    if not 0 < manifest.limbs * manifest.limb_bits <= max(isa.largest.values()) + manifest.limb_bits:
        raise ValueError(f"{manifest.limbs} is no possible number of limbs")
    if unknown := [name for name in manifest.guarantees if name not in GUARANTEES]:
        raise ValueError(f"{unknown[0]!r} is not a guarantee that this version of fpgen knows")


def _check_numbers(manifest: "Manifest") -> None:
    bits = manifest.limbs * manifest.limb_bits
    if manifest.prime < 3 or manifest.prime % 2 == 0:
        raise ValueError('"prime" is not an odd prime')
    if not manifest.prime <= manifest.bound <= 1 << bits:
        raise ValueError('"bound" must be at least the prime, and fit the limbs')
    if not (manifest.bound - 1) ** 2 < manifest.wide_bound <= 1 << (2 * bits):
        raise ValueError('"wide_bound" must exceed (bound - 1)^2, and fit twice the limbs')
    if manifest.radix < 1 or manifest.radix.bit_count() != 1:
        raise ValueError('"radix" is not a power of two')
    if not (SMALL_BOUND <= manifest.small_bound <= 1 << 32 and manifest.small_bound.bit_count() == 1):
        raise ValueError('"small_bound" must be a power of two from 2^20 to 2^32')


def _check_helpers(manifest: "Manifest") -> None:
    possible = possible_helpers(HELPERS, KERNELS, manifest.radix, manifest.square_of_i is not None)
    if unknown := [name for name in manifest.helpers or () if name not in possible]:
        raise ValueError(f"{unknown[0]!r} is not a helper that this version of fpgen knows for this field")
    if odd := [name for name in manifest.constants if not _IDENTIFIER.fullmatch(name)]:
        raise ValueError(f"the constant {odd[0]!r} is not a C identifier")
    for name, exponent in manifest.powers.items():
        if (
            not _IDENTIFIER.fullmatch(name)
            or name in (manifest.helpers or FIRST_HELPERS)
            or not 0 <= exponent < manifest.prime
        ):
            raise ValueError(f"the power {name!r} must have a C identifier of its own, and an exponent below p")


def _check_companion(manifest: "Manifest") -> None:
    if manifest.curve and (other := manifest.companion):
        due = (f"{manifest.name}_{SCALARS}", manifest.curve.order, manifest.target, manifest.cpu, None)
        if (other.name, other.prime, other.target, other.cpu, other.companion) != due:
            raise ValueError(f'the "companion" must be the field {due[0]} modulo the order, for the same target')


def _check_records(manifest: "Manifest") -> None:
    if not manifest.kernels:
        raise ValueError("the manifest lists no kernel")
    if twice := manifest.records.keys() & manifest.routines.keys():
        raise ValueError(f"{min(twice)} is both a kernel and a private routine")
    if stray := manifest.helper_programs.keys() - (manifest.promised_helpers.keys() - manifest.kernels.keys()):
        raise ValueError(f"{min(stray)} is no helper of this field")
    for name, record in (manifest.scalar_records | manifest.routines).items():
        if record.changes and name not in manifest.routines:
            raise ValueError(f"{name} is exported, and must keep the calling convention")
        if record.primitive and (record.formula or name in KERNELS or name not in manifest.routines):
            raise ValueError(f"{name} cannot be a primitive")
        if record.primitive and record.primitive.of_inversion and manifest.limb_bits not in LIMB_WIDTHS:
            raise ValueError(f"{name} needs longer limbs")
        if name not in KERNELS and not ((record.formula or record.primitive) and _IDENTIFIER.fullmatch(name)):
            raise ValueError(f"{name!r} is not a kernel that this version of fpgen knows")
        if name in KERNELS and record.formula:
            raise ValueError(f"{name} is built in, and takes no formula")
        try:
            if manifest.signature(name).definition:
                manifest.meaning(name)
        except FormulaError as error:
            raise ValueError(f"line {error.line} of the formula of {name}: {error}") from None
    for name, record in (manifest.records | manifest.routines).items():
        if record.symbol != f"{manifest.name}_{name}":
            raise ValueError(f"the symbol of {name} must be {manifest.name}_{name}")
        if record.stack < 0:
            raise ValueError(f"the stack of {name} is negative")
