"""A bundle's `manifest.json`, and how its assembly divides into the parts that the manifest lists."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fpgen.base.errors import InputError
from fpgen.base.ownership import sha256
from fpgen.contract.lanes import LaneForm
from fpgen.contract.manifest import Manifest, manifest_from
from fpgen.contract.manifest_format import BUNDLE, FORMAT, StoredBundle, as_json, document_of_kind, typed

_PART = re.compile(r"^(/\* ==== begin (\S+) ==== \*/\n)(.*?)^(/\* ==== end \2 ==== \*/\n)", re.M | re.S)


@dataclass
class BundleManifest:
    name: str
    version: str
    parts: dict[str, Manifest]  # by label, in the order in which the preprocessor tries them
    frame: str  # the hash of the assembly without its parts: the conditions, and the dispatch
    files: dict[str, str]
    proved_files: dict[str, str] = field(default_factory=dict)  # the hash of the assembly that `proved` speaks of

    @property
    def assembly(self) -> str:
        return f"{self.name}_asm.S"

    @property
    def assembly_parts(self) -> dict[str, Manifest]:
        """The others are portable C."""
        return {label: part for label, part in self.parts.items() if not part.is_portable}

    def public(self, label: str) -> Manifest:
        return renamed(self.parts[label], self.name)

    @property
    def lanes(self) -> LaneForm | None:
        """One part has them, and C stands in for them on the other platforms."""
        return next((part.lanes for part in self.parts.values() if part.lanes), None)

    def without_proofs(self) -> "BundleManifest":
        parts = {label: part.without_proofs() for label, part in self.parts.items()}
        return replace(self, parts=parts, proved_files={})

    def to_json(self) -> str:
        first = next(iter(self.parts.values()))
        document: dict[str, Any] = {"format": FORMAT, "kind": BUNDLE, "name": self.name, "version": self.version}
        document |= {key: hex(getattr(first, key)) for key in ("prime", "radix", "bound", "wide_bound")}
        document |= {"element_bytes": first.element_bytes, "files": self.files, "frame": self.frame}
        document |= {"proved_files": self.proved_files} if self.proved_files else {}
        document["parts"] = {label: part.to_document() for label, part in self.parts.items()}
        return as_json(document)


def renamed(part: Manifest, name: str) -> Manifest:
    return replace(part.with_records(lambda kernel, record: replace(record, symbol=f"{name}_{kernel}")), name=name)


def load_bundle(path: Path) -> BundleManifest | None:
    """None if the file is missing, or is not a bundle's manifest."""
    if not (document := document_of_kind(path, BUNDLE)):
        return None
    try:
        return bundle_from(document)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}; run `fpgen bundle` again") from None


def bundle_from(document: object) -> BundleManifest:
    """Raises ValueError."""
    stored = typed(document, StoredBundle)
    if not re.fullmatch(r"[A-Za-z_]\w*", stored.name, re.A):
        raise ValueError(f"the name {stored.name!r} is not a C identifier")
    parts = {label: manifest_from(part) for label, part in stored.parts.items()}
    for key in ("prime", "radix", "bound", "wide_bound"):
        if any(hex(getattr(part, key)) != getattr(stored, key) for part in parts.values()):
            raise ValueError(f'the parts do not all have the bundle\'s "{key}"')
    return BundleManifest(stored.name, stored.version, parts, stored.frame, stored.files, stored.proved_files)


def marked(label: str, text: str) -> str:
    return f"/* ==== begin {label} ==== */\n{text}/* ==== end {label} ==== */"


def split(assembly: str) -> tuple[str, dict[str, str]]:
    """The frame's hash, and each part as a file of its own, on the lines that it has in the whole."""
    parts = {found[2]: "\n" * assembly.count("\n", 0, found.start(3)) + found[3] for found in _PART.finditer(assembly)}
    return sha256(_PART.sub(r"\1\4", assembly).encode()), parts
