"""Judge each of a curve's two fields alone, and show that sharing a file changes the code of neither."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fpgen.base.errors import CheckError, InputError
from fpgen.contract.machines import ISAS, variants_of
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.contract.sections import without_other_sections
from fpgen.judge.emulate.objects import read_object
from fpgen.judge.emulate.objects.model import ObjectFile, Role, Section
from fpgen.judge.emulate.toolchain import assemble_object


@contextmanager
def fields_apart(directory: Path, manifest: Manifest) -> Iterator[list[Path]]:
    """Scratch folders, such as `fpgen build` would write for each field. Errors name the true files."""
    assert manifest.companion
    paths = [directory / f"{manifest.name}{ending}" for ending in (".S", ".c", ".h")]
    if not (directory / manifest.kernel_file).is_file():
        raise InputError(f"{directory / manifest.kernel_file}: no such file; run `fpgen build` again")
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        fields = {Path(scratch, "base"): replace(manifest, companion=None), Path(scratch, "scalar"): manifest.companion}
        for folder, field in fields.items():
            folder.mkdir()
            field.save(folder / FILE_NAME)
            for path in filter(Path.is_file, paths):
                text = without_other_sections(path.read_text(encoding="utf-8", errors="replace"), field.name)
                for name in (field.name, manifest.name):  # the C includes the header by its true name
                    (folder / f"{name}{path.suffix}").write_bytes(text.encode())
        try:
            yield list(fields)
        except (CheckError, InputError) as error:
            message = str(error)
            for folder, field in fields.items():
                message = message.replace(f"{folder / field.name}.", f"{directory / manifest.name}.")
                message = message.replace(str(folder), str(directory))
            error.args = (message,)
            raise


def require_same_apart(directory: Path, manifest: Manifest) -> None:
    """For every system and variant, so that what is proved of each field alone holds in the file."""
    assert manifest.companion
    source = directory / manifest.kernel_file
    with fields_apart(directory, manifest) as folders:
        parts = [folder / field.kernel_file for folder, field in zip(folders, (manifest, manifest.companion))]
        for whole, *alone in zip(*(objects_of(path, manifest) for path in (source, *parts))):
            if whole.exports.keys() != alone[0].exports.keys() | alone[1].exports.keys() or any(
                one.role is Role.OTHER
                and not one.is_metadata
                and one.name not in {own.name for own in alone[0].sections}
                for one in whole.sections
            ):
                raise CheckError(f"{source}: it holds more than its two fields do")
            for part in alone:
                require_unchanged(source, part, whole)


def objects_of(source: Path, manifest: Manifest) -> Iterator[ObjectFile]:
    isa = ISAS[manifest.target]
    builds = [(isa.triple, defines) for defines in variants_of(manifest.target, manifest.guarantees)]
    for triple, defines in dict.fromkeys([*builds, *((one.triple, ()) for one in isa.other_systems)]):
        flags = [f"-D{macro}" for macro in defines]
        yield read_object(assemble_object(source, manifest.target, cpu=manifest.cpu, triple=triple, flags=flags))


def require_unchanged(source: Path, alone: ObjectFile, whole: ObjectFile) -> None:
    seen: set[tuple[Section, Section, int]] = set()
    for symbol, place in alone.exports.items():
        other = whole.exports.get(symbol)
        if not (place and other and _is_same(place.section, other.section, other.offset - place.offset, seen)):
            raise CheckError(f"{source}: another part changes the code of {symbol}")


def _is_same(alone: Section, joined: Section, start: int, seen: set[tuple[Section, Section, int]]) -> bool:
    """In its bytes, and those of all that it refers to. In a shared section, they `start` after the other part's."""
    if (alone, joined, start) in seen:
        return True
    seen.add((alone, joined, start))
    first, second = bytearray(alone.data), bytearray(joined.data[start:][: len(alone.data)])
    if start < 0 or alone.role is not joined.role:
        return False
    if [one[:3] for one in alone.relocations] != [one[:3] for one in joined.relocations] or (
        start and alone.relocations
    ):
        return False
    for own, other in zip(alone.relocations, joined.relocations):
        if not (own.target and other.target):
            return False
        if not _is_same(own.target.section, other.target.section, other.target.offset - own.target.offset, seen):
            return False
        first[own.offset : own.offset + own.size] = second[own.offset : own.offset + own.size] = bytes(own.size)
    return first == second
