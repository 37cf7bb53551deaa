"""A design's folder: its files and its manifest, written all together or not at all."""

from pathlib import Path

from fpgen.backends.hdl.design import Design
from fpgen.base.output import content_of
from fpgen.base.ownership import Hashes, is_untouched, require_ours, sha256, write_generated
from fpgen.base.version import __version__
from fpgen.contract.manifest_format import FILE_NAME, FORMAT, HARDWARE, as_json, document_of_kind


def require_room(folder: Path, entity: str) -> None:
    """So that a refusal comes before the long work."""
    names = (FILE_NAME, f"{entity}.vhd", f"{entity}_tb.vhd", f"{entity}.svg")
    require_ours((folder / name for name in names), _known(folder))


def write_design(folder: Path, design: Design, force: bool) -> None:
    """Untouched files that the same design had before, and has no longer, are removed."""
    hashes = {name: sha256(text.encode()) for name, text in design.files.items()}
    manifest = {"kind": HARDWARE, "format": FORMAT, "version": __version__, **design.facts, "files": hashes}
    files = {folder / name: text for name, text in (design.files | {FILE_NAME: as_json(manifest)}).items()}
    old = document_of_kind(folder / FILE_NAME, HARDWARE) or {}
    obsolete = []
    if old.get("name") == design.facts["name"] and isinstance(listed := old.get("files"), dict):
        dropped = [path for path in sorted(folder.iterdir()) if path.name in listed and path not in files]
        obsolete = [path for path in dropped if is_untouched(content_of(path) or b"", [listed[path.name]])]
    write_generated(files, force, _known(folder), obsolete)


def _known(folder: Path) -> Hashes:
    """The other files carry their own seals."""
    old = document_of_kind(folder / FILE_NAME, HARDWARE)
    return {folder / FILE_NAME: [sha256(as_json(old).encode())]} if old else {}
