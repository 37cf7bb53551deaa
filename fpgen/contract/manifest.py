"""`manifest.json`: what a folder of generated files promises, and what the judges hold its code to."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from fpgen.base.errors import InputError
from fpgen.base.output import publish
from fpgen.contract.curve import Curve, curve_from
from fpgen.contract.formula import Definition, Formula, Meaning, meaning_of, parse
from fpgen.contract.formula.stored import as_mapping, from_mapping
from fpgen.contract.helpers import FIRST_HELPERS, HELPERS, Helper, is_third_edition, possible_helpers, power_helper
from fpgen.contract.kernels import KERNELS, SMALL_BOUND, Argument, Signature, usual_nonresidue
from fpgen.contract.lanes import (
    LANES,
    LIMB_BITS,
    MOST_BITS,
    TARGET,
    VECTOR_BYTES,
    LaneForm,
    LaneKernel,
    batched,
    lane_kernels,
)
from fpgen.contract.machines import ISAS, c, hosts_of
from fpgen.contract.manifest_format import (
    FILE_NAME,
    FORMAT,
    Document,
    Spent,
    StoredField,
    StoredKernel,
    as_json,
    read_document,
    typed,
    unknown_keys,
)
from fpgen.contract.manifest_rules import require_meaning
from fpgen.contract.primitives import Primitive

_BIG_INTEGERS = ("prime", "radix", "bound", "wide_bound")
# So that a manifest from before they existed is saved as it was.
_LEFT_OUT_IF_EMPTY = (
    "guarantees",
    "proved_files",
    "nonresidue",
    "constants",
    "powers",
    "helpers",
    "small_bound",
    "lanes",
    "curve",
    "companion",
    "helper_programs",
    "routines",
    "ir_proof",
)


@dataclass
class KernelRecord:
    symbol: str
    bytes: int
    stack: int  # bytes used below the stack pointer at entry, callees included
    cycles: int
    proved: bool = False
    formula: Definition | None = None  # unless it is built in
    primitive: Primitive | None = None
    profile: list[Spent] = field(default_factory=list)  # of a program
    changes: list[str] = field(default_factory=list)  # of a private routine: the registers that it leaves to its caller
    extra: dict[str, Any] = field(default_factory=dict)  # keys that this version does not know


@dataclass
class Manifest:
    name: str
    target: str
    cpu: str
    prime: int
    limb_bits: int
    limbs: int
    radix: int
    bound: int
    wide_bound: int
    reduction: str
    version: str
    multiplier_base: int | None
    spec: dict[str, Any]
    kernels: dict[str, KernelRecord]
    files: dict[str, str]
    guarantees: list[str] = field(default_factory=list)
    nonresidue: int | None = None  # i^2, unless it is the usual one
    constants: dict[str, tuple[int, ...]] = field(default_factory=dict)  # the numbers that they stand for
    powers: dict[str, int] = field(default_factory=dict)  # the exponents
    helpers: list[str] | None = None  # the first release listed none
    small_bound: int = SMALL_BOUND  # what `mul_small` takes
    lanes: LaneForm | None = None
    ir_proof: str = ""  # of portable C, whose kernels are never `proved`: what was proved in their place
    curve: Curve | None = None
    companion: "Manifest | None" = None  # another field in the same files: a curve's is that modulo its order
    lane_records: dict[str, KernelRecord] = field(default_factory=dict)  # the file lists them under "kernels" too
    helper_programs: dict[str, KernelRecord] = field(default_factory=dict)  # the helpers that are not written in C
    routines: dict[str, KernelRecord] = field(default_factory=dict)  # the private ones that programs call
    proved_files: dict[str, str] = field(default_factory=dict, compare=False)  # the hashes of what `proved` speaks of
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def element_bytes(self) -> int:
        return self.limbs * self.limb_bits // 8

    @property
    def is_portable(self) -> bool:
        return self.target == c.NAME

    @property
    def chooses_at_run_time(self) -> bool:
        return bool(self.cpu and ISAS[self.target].core(self.cpu).falls_back_on)

    @property
    def kernel_file(self) -> str:
        return f"{self.name}.{'c' if self.is_portable else 'S'}"

    @property
    def sources(self) -> list[str]:
        """What a program that uses the field must compile."""
        return list(dict.fromkeys([f"{self.name}.c", self.kernel_file]))

    @property
    def hosts(self) -> tuple[tuple[str, str], ...]:
        return hosts_of(self.target, self.cpu, self.limb_bits)

    @property
    def square_of_i(self) -> int | None:
        return self.nonresidue or usual_nonresidue(self.prime)

    @property
    def is_small(self) -> bool:
        return self.spec.get("optimize") == "size"

    @property
    def promised_helpers(self) -> dict[str, Helper]:
        names = self.helpers or possible_helpers(FIRST_HELPERS, self.kernels, self.radix, has_fp2=False)
        powers = {name: power_helper(exponent) for name, exponent in self.powers.items()}
        return {name: HELPERS[name] for name in names} | powers

    @property
    def records(self) -> dict[str, KernelRecord]:
        """Of all that the kernels' file exports."""
        return self.kernel_records | self.helper_programs

    @property
    def kernel_records(self) -> dict[str, KernelRecord]:
        """Of every kernel, scalar or on lanes."""
        return self.kernels | self.lane_records

    @property
    def scalar_records(self) -> dict[str, KernelRecord]:
        return self.kernels | self.helper_programs

    @property
    def lane_kernels(self) -> dict[str, LaneKernel]:
        return lane_kernels(self.signatures) if self.lanes else {}

    @property
    def batched(self) -> dict[str, Signature]:
        """The scalar kernels that have a `_many`."""
        taken = {*self.kernels, *self.constants, *self.powers}
        wanted = batched(self.signatures) if self.lanes or is_third_edition(self.helpers) else {}
        return {name: signature for name, signature in wanted.items() if f"{name}_many" not in taken}

    @property
    def signatures(self) -> dict[str, Signature]:
        """Of the scalar kernels."""
        return {kernel: self.signature(kernel) for kernel in self.kernels}

    def array_bytes(self, argument: Argument) -> int:
        return argument.elements * self.element_bytes + argument.limbs * self.limb_bits // 8

    def lane_array_bytes(self, kernel: LaneKernel, argument: Argument) -> int:
        assert self.lanes
        each = LANES * self.element_bytes if kernel.is_ordinary(argument) else VECTOR_BYTES * self.lanes.limbs
        return argument.elements * each

    def with_records(self, change: Callable[[str, KernelRecord], KernelRecord]) -> "Manifest":
        groups = self.kernels, self.lane_records, self.helper_programs
        scalar, lanes, helpers = ({name: change(name, own[name]) for name in own} for own in groups)
        return replace(self, kernels=scalar, lane_records=lanes, helper_programs=helpers)

    def without_proofs(self) -> "Manifest":
        unproved = self.with_records(lambda _, record: replace(record, proved=False))
        return replace(unproved, ir_proof="", companion=self.companion and self.companion.without_proofs())

    def signature(self, kernel: str) -> Signature:
        """A lane kernel's is that of one lane."""
        if kernel in self.lane_records:
            return self.lane_kernels[kernel].signature
        record = self.record(kernel)
        if record.primitive:
            return record.primitive.signature(self.prime, self.limb_bits)
        return Signature.of(record.formula) if record.formula else KERNELS[kernel]

    def record(self, name: str) -> KernelRecord:
        """Of a kernel, or of a private routine."""
        exported = self.kernels.get(name) or self.lane_records.get(name) or self.helper_programs.get(name)
        return exported or self.routines[name]

    def meaning(self, kernel: str) -> Meaning:
        definition = self.signature(kernel).definition
        assert definition
        return meaning_of(definition, self.prime, self.square_of_i)

    def is_program(self, kernel: str) -> bool:
        return bool(self.record(kernel).formula) and self.meaning(kernel).is_program

    def formula(self, kernel: str) -> Formula:
        definition = self.signature(kernel).definition
        assert definition
        return parse(definition, self.prime, self.square_of_i)

    def hashes_for_proof(self, folder: Path) -> dict[str, str]:
        """Of the code, the header, and this manifest without these hashes and keys that fpgen does not know."""
        paths = [folder / f"{self.name}{suffix}" for suffix in (".S", ".h")]
        contents = {path.name: path.read_bytes() for path in paths if path.is_file()}
        known = self.with_records(lambda _, record: replace(record, extra={}))
        contents[FILE_NAME] = replace(known, proved_files={}, extra={}).to_json().encode()
        return {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}

    def has_stale_proof(self, folder: Path) -> bool:
        """Whether any `proved` speaks of other bytes than those in the folder."""
        if not any(record.proved for record in self.records.values()):
            return False
        now, source = self.hashes_for_proof(folder), f"{self.name}.S"
        # The first release recorded only what it had generated.
        return now != self.proved_files if self.proved_files else now.get(source) != self.files.get(source)

    def to_json(self) -> str:
        return as_json(self.to_document())

    def to_document(self) -> Document:
        document = {"format": FORMAT, **_plain(self)}
        document.update({key: hex(getattr(self, key)) for key in _BIG_INTEGERS})
        document["kernels"] = {name: _plain_kernel(one) for name, one in self.kernel_records.items()}
        document["helper_programs"] = {name: _plain_kernel(one) for name, one in self.helper_programs.items()}
        del document["lane_records"]
        document["routines"] = {name: _plain_routine(record) for name, record in self.routines.items()}
        document["lanes"] = self.lanes and {"count": LANES, "limbs": self.lanes.limbs, "bound": hex(self.lanes.bound)}
        document["curve"] = self.curve and self.curve.as_mapping()
        document["companion"] = self.companion and self.companion.to_document()
        document["nonresidue"] = self.nonresidue and hex(self.nonresidue)
        document["constants"] = {name: list(map(hex, parts)) for name, parts in self.constants.items()}
        document["powers"] = {name: hex(exponent) for name, exponent in self.powers.items()}
        document["small_bound"] = hex(self.small_bound) if self.helpers or self.small_bound != SMALL_BOUND else None
        return {key: value for key, value in document.items() if value or key not in _LEFT_OUT_IF_EMPTY}

    def save(self, path: Path) -> None:
        publish({path: self.to_json()})

    @staticmethod
    def load(path: Path) -> "Manifest":
        try:
            return manifest_from(read_document(path))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: {error}; run `fpgen build` again") from None


def manifest_from(document: object) -> Manifest:
    """Raises ValueError."""
    manifest = _parse(document)
    if manifest.lanes:
        _take_lane_records(manifest)
    require_meaning(manifest)
    return manifest


def _plain(record: Manifest | KernelRecord) -> dict[str, Any]:
    return {item.name: getattr(record, item.name) for item in fields(record) if item.name != "extra"} | record.extra


def _plain_kernel(record: KernelRecord) -> dict[str, Any]:
    plain = _plain(record) | {"formula": record.formula and as_mapping(record.formula)}
    return {
        key: value for key, value in plain.items() if value or key not in ("formula", "primitive", "profile", "changes")
    }


def _plain_routine(record: KernelRecord) -> dict[str, Any]:
    """It is proved with each program that calls it."""
    plain = _plain_kernel(record) | ({"primitive": vars(record.primitive)} if record.primitive else {})
    return {key: value for key, value in plain.items() if key != "proved"}


def _parse(document: Any) -> Manifest:
    stored = typed(document, StoredField)
    if stored.lanes and stored.lanes.count != LANES:
        raise ValueError(f"this version of fpgen knows only {LANES} lanes")
    values: Document = asdict(stored) | {
        **{key: int(getattr(stored, key), 16) for key in _BIG_INTEGERS},
        **{
            key: {name: _parse_kernel(one, document[key][name]) for name, one in getattr(stored, key).items()}
            for key in ("kernels", "helper_programs", "routines")
        },
        "nonresidue": int(stored.nonresidue or "0", 16) or None,
        "constants": {name: tuple(int(part, 16) for part in parts) for name, parts in stored.constants.items()},
        "powers": {name: int(exponent, 16) for name, exponent in stored.powers.items()},
        "small_bound": int(stored.small_bound, 16) if stored.small_bound else SMALL_BOUND,
        "lanes": stored.lanes and LaneForm(stored.lanes.limbs, int(stored.lanes.bound, 16)),
        "curve": stored.curve and curve_from(stored.curve, int(stored.prime, 16)),
        "companion": stored.companion and manifest_from(stored.companion),
    }
    del values["format"]
    return Manifest(**values, extra=unknown_keys(document, StoredField))


def _parse_kernel(stored: StoredKernel, document: Document) -> KernelRecord:
    formula = None if stored.formula is None else from_mapping(stored.formula)
    values: Document = asdict(stored) | {"formula": formula}
    return KernelRecord(**values, extra=unknown_keys(document, StoredKernel))


def _take_lane_records(manifest: Manifest) -> None:
    """The scalar kernels say which lane kernels there must be."""
    assert manifest.lanes
    if manifest.target != TARGET or manifest.prime.bit_length() > MOST_BITS:
        raise ValueError(f'"lanes" are for {TARGET}, and primes of up to {MOST_BITS} bits')
    if manifest.lanes != LaneForm.of(manifest.prime):
        raise ValueError(f'"lanes" must have as few limbs of {LIMB_BITS} bits as hold 4p, and a bound of 2p')
    records = manifest.kernels
    manifest.kernels = {name: record for name, record in records.items() if name in KERNELS or record.formula}
    manifest.lane_records = {name: record for name, record in records.items() if name not in manifest.kernels}
    if odd := manifest.lane_records.keys() ^ manifest.lane_kernels.keys():
        raise ValueError(f"{min(odd)!r} is {'not a' if min(odd) in records else 'a missing'} kernel of these lanes")
