"""The one reader of `manifest.json`: the keys of each kind of manifest, and their types."""

import json
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Struct

from fpgen.base.errors import InputError
from fpgen.contract.primitives import Primitive

FILE_NAME = "manifest.json"
FORMAT = 1
BUNDLE, HARDWARE = "fpgen bundle", "fpgen hardware"
"""Values of `kind`. A field's manifest has none."""

Document = dict[str, Any]
Hex = Annotated[str, Meta(pattern=r"\A-?0x[0-9a-fA-F]+\Z")]


class Spent(NamedTuple):
    """One call or one loop of a program."""

    lines: list[int]  # the first and the last; 0 for the copying of its arguments
    depth: int  # in loops
    routine: str  # none for a loop
    times: int
    cycles: int  # in all, modelled


class StoredKernel(Struct):
    symbol: str
    bytes: int
    stack: int
    cycles: int
    proved: bool = False
    formula: Document | None = None
    primitive: Primitive | None = None
    profile: list[Spent] = []
    changes: list[str] = []


class StoredLanes(Struct):
    count: int
    limbs: int
    bound: Hex


class StoredField(Struct):
    format: int
    name: str
    target: str
    limb_bits: int
    limbs: int
    prime: Hex
    radix: Hex
    bound: Hex
    wide_bound: Hex
    kernels: dict[str, StoredKernel]
    cpu: str = ""
    reduction: str = ""
    version: str = ""
    multiplier_base: int | None = None
    spec: Document = {}
    files: dict[str, str] = {}
    guarantees: list[str] = []
    nonresidue: Hex | None = None
    constants: dict[str, Annotated[list[Hex], Meta(min_length=1, max_length=2)]] = {}
    powers: dict[str, Hex] = {}
    helpers: list[str] | None = None
    small_bound: Hex | None = None
    lanes: StoredLanes | None = None
    curve: Document | None = None
    companion: Document | None = None
    helper_programs: dict[str, StoredKernel] = {}
    routines: dict[str, StoredKernel] = {}
    ir_proof: str = ""
    proved_files: dict[str, str] = {}


class StoredBundle(Struct):
    format: int
    name: str
    version: str
    prime: Hex
    radix: Hex
    bound: Hex
    wide_bound: Hex
    parts: Annotated[dict[str, Document], Meta(min_length=1)]
    frame: str
    files: dict[str, str]
    proved_files: dict[str, str] = {}


Stored = TypeVar("Stored", StoredField, StoredBundle)


def read_document(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; `fpgen build` writes this file") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not JSON: {error.msg}; run `fpgen build` again") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}; run `fpgen build` again") from None


def document_of_kind(path: Path, kind: str) -> Document | None:
    """None if the file is missing, or is anything else."""
    try:
        document = read_document(path) if path.is_file() else None
    except InputError:
        return None
    return document if isinstance(document, dict) and document.get("kind") == kind else None


def typed(document: Any, layout: type[Stored]) -> Stored:
    """Raises ValueError."""
    if isinstance(document, dict) and document.get("format", FORMAT) != FORMAT:
        raise ValueError(f"this version of fpgen reads format {FORMAT}, not {document['format']}")
    try:
        return msgspec.convert(document, layout)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def unknown_keys(document: Document, layout: type[Struct]) -> Document:
    return {key: value for key, value in document.items() if key not in layout.__struct_fields__}


def as_json(document: Document) -> str:
    return json.dumps(document, indent=2) + "\n"
