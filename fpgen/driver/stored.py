"""A folder of earlier output: what fpgen wrote there, and how that differs from a new build."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fpgen.base.errors import InputError
from fpgen.base.output import content_of
from fpgen.base.ownership import Hashes, is_marked, is_untouched, sha256, write_generated
from fpgen.contract.manifest import FILE_NAME, Manifest

_OTHER_FILES = "other_files"  # a manifest's key for the hashes of what was written beside its field

Changes = dict[Path, str | None]
"""Each file that must change, with its new text, or None if the last build wrote it and this one does not."""


def changes(folder: Path, manifest: Manifest, files: Mapping[str, str]) -> Changes:
    """`files` are by name, and may be more than the field's own."""
    texts = {name: text for name, text in files.items() if name != FILE_NAME}
    if others := {name: sha256(text.encode()) for name, text in texts.items() if name not in manifest.files}:
        manifest = replace(manifest, extra=manifest.extra | {_OTHER_FILES: others})
    stored, place = _manifests(folder), manifest_place(folder, manifest.name)
    wanted = {folder / name: text for name, text in texts.items()} | {place: manifest.to_json()}
    found: Changes = {path: text for path, text in wanted.items() if content_of(path) != text.encode()}
    if not (old := stored.get(place)):
        return found
    differs_by_proofs = found.keys() == {place} and _is_as_written(place, old) and old.without_proofs() == manifest
    if differs_by_proofs and (old.proved_files or old.ir_proof) and not old.has_stale_proof(folder):
        return {}  # a proof of the same bytes still stands
    hashes = _hashes(old)
    for path in sorted(folder.iterdir()):
        if path.name in hashes and path not in wanted and is_untouched(content_of(path) or b"", [hashes[path.name]]):
            found[path] = None
    return found


def apply(found: Changes, force: bool, written: Iterable[Hashes]) -> None:
    """`written` says, for each folder, what fpgen put there."""
    new = {path: text for path, text in found.items() if text is not None}
    known = {path: sums for hashes in written for path, sums in hashes.items()}
    write_generated(new, force, known, obsolete=found.keys() - new.keys())


def manifest_place(folder: Path, name: str) -> Path:
    """A folder's first field has `manifest.json`, and any other that shares the folder has `<name>.manifest.json`."""
    usual, own = folder / FILE_NAME, folder / f"{name}.{FILE_NAME}"
    stored = _manifests(folder)
    first = stored.get(usual)
    is_taken = first and first.name.lower() != name.lower() and (folder / first.kernel_file).exists()
    return own if is_taken or own in stored else usual


def written_in(folder: Path) -> Hashes:
    known: dict[Path, set[str]] = {}
    if any(is_marked(content_of(source) or b"") for source in folder.glob("*.[Sc]")):
        known[folder / FILE_NAME] = set()  # ours, even if it is damaged
    for path, manifest in _manifests(folder).items():
        has_additions = manifest.extra.keys() - {_OTHER_FILES} or any(k.extra for k in manifest.records.values())
        known[path] = set() if has_additions else {sha256(manifest.to_json().encode())}
        for name, digest in _hashes(manifest).items():
            known.setdefault(folder / name, set()).add(digest)
    return known


def left_over(folders: list[Path]) -> list[Path]:
    """Generated folders beside these, `<name>/<target>`, whose target is no longer built."""
    beside = {path.parent for folder in folders for path in folder.parent.glob(f"*/{FILE_NAME}")}
    return sorted(
        folder
        for folder in beside - set(folders)
        if any((each.name, each.target) == (folder.parent.name, folder.name) for each in _manifests(folder).values())
    )


def _manifests(folder: Path) -> dict[Path, Manifest]:
    found = {}
    for path in filter(Path.is_file, [folder / FILE_NAME, *folder.glob(f"*.{FILE_NAME}")]):
        with suppress(InputError):
            found[path] = Manifest.load(path)
    return found


def _hashes(manifest: Manifest) -> dict[str, str]:
    others = manifest.extra.get(_OTHER_FILES)
    return {
        name: str(digest) for name, digest in (manifest.files | (others if isinstance(others, dict) else {})).items()
    }


def _is_as_written(path: Path, manifest: Manifest) -> bool:
    return content_of(path) == manifest.to_json().encode()
