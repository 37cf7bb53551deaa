"""`manifest.json`: what a folder of generated files promises, and what the judges hold its code to."""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from fpgen.base.errors import InputError
from fpgen.contract.formula import Definition, Formula, FormulaError, parse
from fpgen.contract.formula.stored import as_mapping, from_mapping
from fpgen.contract.helpers import FIRST_HELPERS, HELPERS, Helper, possible_helpers, power_helper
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
from fpgen.contract.machines import GUARANTEES, ISAS, c

FILE_NAME = "manifest.json"
FORMAT = 1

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
)
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_REQUIRED: Any = object()


@dataclass
class KernelRecord:
    symbol: str
    bytes: int
    stack: int  # bytes used below the stack pointer at entry, callees included
    cycles: int
    proved: bool = False
    formula: Definition | None = None  # unless it is built in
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
    lane_records: dict[str, KernelRecord] = field(default_factory=dict)  # the file lists them under "kernels" too
    proved_files: dict[str, str] = field(default_factory=dict, compare=False)  # the hashes of what `proved` speaks of
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def element_bytes(self) -> int:
        return self.limbs * self.limb_bits // 8

    @property
    def is_portable(self) -> bool:
        return self.target == c.NAME

    @property
    def kernel_file(self) -> str:
        return f"{self.name}.{'c' if self.is_portable else 'S'}"

    @property
    def sources(self) -> list[str]:
        """What a program that uses the field must compile."""
        return list(dict.fromkeys([f"{self.name}.c", self.kernel_file]))

    @property
    def hosts(self) -> tuple[tuple[str, str], ...]:
        """The targets and cpus that its code is run on."""
        return c.HOSTS[self.limb_bits] if self.is_portable else ((self.target, self.cpu),)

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
        """Of every kernel, scalar or on lanes."""
        return self.kernels | self.lane_records

    @property
    def lane_kernels(self) -> dict[str, LaneKernel]:
        return lane_kernels(self.signatures) if self.lanes else {}

    @property
    def batched(self) -> dict[str, Signature]:
        """The scalar kernels that have a `_many`."""
        return batched(self.signatures) if self.lanes else {}

    @property
    def signatures(self) -> dict[str, Signature]:
        """Of the scalar kernels."""
        return {kernel: self.signature(kernel) for kernel in self.kernels}

    def lane_array_bytes(self, kernel: LaneKernel, argument: Argument) -> int:
        assert self.lanes
        each = LANES * self.element_bytes if kernel.is_ordinary(argument) else VECTOR_BYTES * self.lanes.limbs
        return argument.elements * each

    def with_records(self, change: Callable[[str, KernelRecord], KernelRecord]) -> "Manifest":
        scalar, lanes = ({name: change(name, own[name]) for name in own} for own in (self.kernels, self.lane_records))
        return replace(self, kernels=scalar, lane_records=lanes)

    def without_proofs(self) -> "Manifest":
        return self.with_records(lambda _, record: replace(record, proved=False))

    def signature(self, kernel: str) -> Signature:
        """A lane kernel's is that of one lane."""
        if kernel in self.lane_records:
            return self.lane_kernels[kernel].signature
        definition = self.kernels[kernel].formula
        return Signature.of(definition) if definition else KERNELS[kernel]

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
        document = {"format": FORMAT, **_plain(self)}
        document.update({key: hex(getattr(self, key)) for key in _BIG_INTEGERS})
        document["kernels"] = {name: _plain_kernel(record) for name, record in self.records.items()}
        del document["lane_records"]
        document["lanes"] = self.lanes and {"count": LANES, "limbs": self.lanes.limbs, "bound": hex(self.lanes.bound)}
        document["nonresidue"] = self.nonresidue and hex(self.nonresidue)
        document["constants"] = {name: list(map(hex, parts)) for name, parts in self.constants.items()}
        document["powers"] = {name: hex(exponent) for name, exponent in self.powers.items()}
        document["small_bound"] = hex(self.small_bound) if self.helpers or self.small_bound != SMALL_BOUND else None
        document = {key: value for key, value in document.items() if value or key not in _LEFT_OUT_IF_EMPTY}
        return json.dumps(document, indent=2) + "\n"

    def save(self, path: Path) -> None:
        """Replace the file in one step, so that a reader never sees half of it."""
        handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=".manifest-")
        try:
            with os.fdopen(handle, "wb") as stream:
                stream.write(self.to_json().encode())
            os.chmod(temporary, path.stat().st_mode if path.exists() else 0o644)
            os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)

    @staticmethod
    def load(path: Path) -> "Manifest":
        try:
            manifest = manifest_from(json.loads(path.read_bytes()))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; `fpgen build` writes this file") from None
        except json.JSONDecodeError as error:
            raise InputError(f"{path}:{error.lineno}: not JSON: {error.msg}; run `fpgen build` again") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: {error}; run `fpgen build` again") from None
        return manifest


def manifest_from(document: object) -> Manifest:
    """Raises ValueError."""
    manifest = _parse(document)
    if manifest.lanes:
        _take_lane_records(manifest)
    _validate(manifest)
    return manifest


def _plain(record: Manifest | KernelRecord) -> dict[str, Any]:
    return {item.name: getattr(record, item.name) for item in fields(record) if item.name != "extra"} | record.extra


def _plain_kernel(record: KernelRecord) -> dict[str, Any]:
    plain = _plain(record) | {"formula": record.formula and as_mapping(record.formula)}
    return {key: value for key, value in plain.items() if value or key != "formula"}


class _Reader:
    """Takes typed values out of a JSON object. What it leaves are the unknown keys."""

    def __init__(self, document: object, what: str) -> None:
        if not isinstance(document, dict):
            raise ValueError(f"{what} is not a JSON object")
        self.rest, self.what = dict(document), what

    def take(self, key: str, kind: type, default: Any = _REQUIRED) -> Any:
        value = self.rest.pop(key, default)
        if value is _REQUIRED:
            raise ValueError(f'{self.what} has no "{key}"')
        if type(value) is not kind and value is not default:
            raise ValueError(f'"{key}" in {self.what} must be of type {kind.__name__}')
        return value

    def take_big(self, key: str) -> int:
        text = self.take(key, str)
        if not re.fullmatch(r"0x[0-9a-fA-F]+", text):
            raise ValueError(f'"{key}" must be a string of the form "0x..."')
        return int(text, 16)


def _parse(document: object) -> Manifest:
    top = _Reader(document, "the manifest")
    if (found := top.take("format", int)) != FORMAT:
        raise ValueError(f"this version of fpgen reads format {FORMAT}, not {found}")
    return Manifest(
        **{key: top.take(key, str) for key in ("name", "target")},
        **{key: top.take(key, str, "") for key in ("cpu", "reduction", "version")},
        **{key: top.take(key, int) for key in ("limb_bits", "limbs")},
        **{key: top.take_big(key) for key in _BIG_INTEGERS},  # type: ignore[arg-type]
        multiplier_base=top.take("multiplier_base", int, None),
        spec=top.take("spec", dict, {}),
        kernels={name: _parse_kernel(name, record) for name, record in top.take("kernels", dict).items()},
        files=top.take("files", dict, {}),
        guarantees=top.take("guarantees", list, []),
        nonresidue=int(top.take("nonresidue", str, "0"), 16) or None,
        constants={name: _parse_constant(name, parts) for name, parts in top.take("constants", dict, {}).items()},
        powers={name: int(str(exponent), 16) for name, exponent in top.take("powers", dict, {}).items()},
        helpers=top.take("helpers", list, None),
        small_bound=int(top.take("small_bound", str, hex(SMALL_BOUND)), 16),
        lanes=_parse_lanes(top.take("lanes", dict, None)),
        proved_files=top.take("proved_files", dict, {}),
        extra=top.rest,
    )


def _parse_kernel(name: str, document: object) -> KernelRecord:
    record = _Reader(document, f"kernel {name!r}")
    symbol, size, stack = record.take("symbol", str), record.take("bytes", int), record.take("stack", int)
    cycles, proved, formula = (
        record.take("cycles", int),
        record.take("proved", bool, False),
        record.take("formula", dict, None),
    )
    return KernelRecord(
        symbol, size, stack, cycles, proved, None if formula is None else from_mapping(formula), record.rest
    )


def _parse_lanes(document: object) -> LaneForm | None:
    if document is None:
        return None
    lanes = _Reader(document, '"lanes"')
    if lanes.take("count", int) != LANES:
        raise ValueError(f"this version of fpgen knows only {LANES} lanes")
    return LaneForm(lanes.take("limbs", int), lanes.take_big("bound"))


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


def _parse_constant(name: str, parts: object) -> tuple[int, ...]:
    if not (_IDENTIFIER.fullmatch(name) and isinstance(parts, list) and len(parts) in (1, 2)):
        raise ValueError(f"the constant {name!r} must be a C identifier with a list of one or two numbers")
    return tuple(int(str(part), 16) for part in parts)


def _validate(manifest: Manifest) -> None:
    """Refuse figures under which a kernel's promise would be empty or meaningless."""
    if not _IDENTIFIER.fullmatch(manifest.name):
        raise ValueError(f"the name {manifest.name!r} is not a C identifier")
    if manifest.target not in ISAS:
        raise ValueError(f"the target {manifest.target!r} is not one of {', '.join(ISAS)}")
    isa = ISAS[manifest.target]
    if manifest.cpu and manifest.cpu not in isa.cpus:
        raise ValueError(f"the cpu {manifest.cpu!r} is not one of {', '.join(isa.cpus)}")
    if manifest.limb_bits not in isa.largest:
        raise ValueError(f"{manifest.target} has no limbs of {manifest.limb_bits} bits")
    bits = manifest.limbs * manifest.limb_bits
    if not 0 < bits <= max(isa.largest.values()) + manifest.limb_bits:
        raise ValueError(f"{manifest.limbs} is no possible number of limbs")
    if manifest.prime < 3 or manifest.prime % 2 == 0:
        raise ValueError('"prime" is not an odd prime')
    if not manifest.prime <= manifest.bound <= 1 << bits:
        raise ValueError('"bound" must be at least the prime, and fit the limbs')
    if not (manifest.bound - 1) ** 2 < manifest.wide_bound <= 1 << (2 * bits):
        raise ValueError('"wide_bound" must exceed (bound - 1)^2, and fit twice the limbs')
    if manifest.radix.bit_count() != 1:
        raise ValueError('"radix" is not a power of two')
    if unknown := [name for name in manifest.guarantees if name not in GUARANTEES]:
        raise ValueError(f"{unknown[0]!r} is not a guarantee that this version of fpgen knows")
    if not (SMALL_BOUND <= manifest.small_bound <= 1 << 32 and manifest.small_bound.bit_count() == 1):
        raise ValueError('"small_bound" must be a power of two from 2^20 to 2^32')
    possible = possible_helpers(HELPERS, KERNELS, manifest.radix, manifest.square_of_i is not None)
    if unknown := [name for name in manifest.helpers or () if name not in possible]:
        raise ValueError(f"{unknown[0]!r} is not a helper that this version of fpgen knows for this field")
    for name, exponent in manifest.powers.items():
        if not _IDENTIFIER.fullmatch(name) or name in HELPERS or not 0 <= exponent < manifest.prime:
            raise ValueError(f"the power {name!r} must have a C identifier of its own, and an exponent below p")
    if not manifest.kernels:
        raise ValueError("the manifest lists no kernel")
    for name, record in manifest.kernels.items():
        if name not in KERNELS and not (record.formula and _IDENTIFIER.fullmatch(name)):
            raise ValueError(f"{name!r} is not a kernel that this version of fpgen knows")
        if name in KERNELS and record.formula:
            raise ValueError(f"{name} is built in, and takes no formula")
        try:
            if manifest.signature(name).definition:
                manifest.formula(name)
        except FormulaError as error:
            raise ValueError(f"line {error.line} of the formula of {name}: {error}") from None
    for name, record in manifest.records.items():
        if record.symbol != f"{manifest.name}_{name}":
            raise ValueError(f"the symbol of {name} must be {manifest.name}_{name}")
        if record.stack < 0:
            raise ValueError(f"the stack of {name} is negative")
