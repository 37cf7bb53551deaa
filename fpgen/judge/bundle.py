"""Test and prove a bundle as it stands: each part of its assembly alone, and the whole as each platform builds it."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from fpgen.base.errors import CheckError, InputError
from fpgen.base.output import publish
from fpgen.base.ownership import sha256
from fpgen.contract.bundle_manifest import BundleManifest, split
from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.judge.check import check_directory, check_helpers
from fpgen.judge.check.curve import check_curve
from fpgen.judge.check.dispatch import each_choice
from fpgen.judge.check.interface import require_true_header
from fpgen.judge.check.kernels import check_all, harnesses
from fpgen.judge.check.sections import fields_apart, objects_of, require_unchanged
from fpgen.judge.emulate import assemble

_JOINED_CALLS = 24
_Found = TypeVar("_Found")


def verify_bundle(directory: Path, bundle: BundleManifest, effort: int) -> str:
    for _, folder in _each_part(directory, bundle):
        with _blamed_on(directory, bundle, folder):
            check_directory(folder, effort)
    helpers = min(_check_joined(directory, bundle, effort, partial(_check_helpers, bundle)), key=len, default=[])
    first = max(bundle.parts.values(), key=lambda part: len(part.records))
    remarks = [f"{len(first.kernel_records)} kernels and {len(helpers)} helpers pass, in {len(bundle.parts)} builds"]
    if untested := [helper for helper in first.promised_helpers if helper not in helpers]:
        remarks.append(f"too slow to emulate, and not tested: {', '.join(untested)}")
    if bundle.proved_files and has_stale_proof(directory, bundle):
        remarks.append("`proved` is stale, as the files have changed: run `fpgen prove`")
    return "; ".join(remarks)


def has_stale_proof(directory: Path, bundle: BundleManifest) -> bool:
    path = directory / bundle.assembly
    return not path.is_file() or bundle.proved_files != {bundle.assembly: sha256(_read(path).encode())}


def prove_bundle(directory: Path, bundle: BundleManifest) -> str:
    """Record in the manifest which kernels are proved. Raise CheckError unless all that are in assembly are."""
    from fpgen.judge.prove import prove_directory

    result, failures = _without_assembly_proofs(bundle), []
    hashes = {bundle.assembly: sha256(_read(directory / bundle.assembly).encode())}
    try:
        require_intact_frame(directory, bundle)
        for label, folder in _each_platform(directory, bundle, bundle.assembly_parts):
            with _blamed_on(directory, bundle, folder, label):
                _check_assembly(folder, bundle, label, effort=1)
        for label, folder in _each_part(directory, bundle):
            try:
                with _blamed_on(directory, bundle, folder):
                    prove_directory(folder)
            except CheckError as error:
                failures.append(str(error))
            result.parts[label] = replace(Manifest.load(folder / FILE_NAME), proved_files={})
        result.proved_files = hashes
        if has_stale_proof(directory, result):
            raise CheckError(f"{directory}: the files changed while they were being proved")
    except CheckError as error:
        result, failures = _without_assembly_proofs(bundle), [str(error)]
    publish({directory / FILE_NAME: result.to_json()})
    if failures:
        raise CheckError("\n".join(failures))
    if not (proved := bundle.assembly_parts.values()):
        raise CheckError(f"{directory}: nothing was proved, as there is no assembly here")
    kernels = max(len(part.kernel_records) for part in proved)
    return f"{kernels} kernels proved, in {len(proved)} builds; the portable C is only tested"


def _without_assembly_proofs(bundle: BundleManifest) -> BundleManifest:
    """Only a build has the IR of the portable C, so what it said of that stands."""
    unproved = {label: part.without_proofs() for label, part in bundle.assembly_parts.items()}
    return replace(bundle, parts=bundle.parts | unproved, proved_files={})


def require_intact_frame(directory: Path, bundle: BundleManifest) -> None:
    """A part's proof holds in the whole file only if nothing round it, and no other part, changes its code."""
    source = directory / bundle.assembly
    if split(_read(source))[0] != bundle.frame:
        raise CheckError(f"{source}: it was edited outside its parts, so nothing is proved; run `fpgen bundle` again")
    for label, folder in _each_part(directory, bundle):
        part = bundle.parts[label]
        if part.name == bundle.name:  # it has its branch to itself
            continue
        with _blamed_on(directory, bundle, folder):
            for alone, whole in zip(objects_of(folder / part.kernel_file, part), objects_of(source, part)):
                require_unchanged(source, alone, whole)


def check_joined(directory: Path, bundle: BundleManifest) -> None:
    """What a build tests: the kernels, and a curve's functions."""

    def check_any_curve(folder: Path, label: str) -> None:
        if (public := bundle.public(label)).companion:
            check_curve(folder, public)

    _check_joined(directory, bundle, 1, check_any_curve)


def _check_joined(
    directory: Path, bundle: BundleManifest, effort: int, check_more: Callable[[Path, str], _Found]
) -> list[_Found]:
    """Through the conditions and the dispatch, on every platform."""
    found = []
    for label, folder in _each_platform(directory, bundle, bundle.parts):
        with _blamed_on(directory, bundle, folder, label):
            if label in bundle.assembly_parts:
                _check_assembly(folder, bundle, label, effort)
            else:
                check_directory(folder, effort)
            found.append(check_more(folder, label))
    return found


def _each_platform(
    directory: Path, bundle: BundleManifest, parts: Mapping[str, Manifest]
) -> Iterator[tuple[str, Path]]:
    """The joined files in a scratch folder, with the manifest of the part that the platform takes."""
    name = bundle.name
    header, source, assembly = (_read(directory / f"{name}{ending}") for ending in (".h", ".c", "_asm.S"))
    # Of a target's parts that keep the bundle's name, the last is the one that its ELF build takes.
    for label in {(part.target, part.limb_bits, part.name): label for label, part in parts.items()}.values():
        opening = "" if label in bundle.assembly_parts else "#define FPGEN_PORTABLE\n#line 1\n"
        with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
            for ending, text in {".h": header, ".c": opening + source, ".S": assembly}.items():
                Path(scratch, f"{name}{ending}").write_bytes(text.encode())
            bundle.public(label).save(Path(scratch, FILE_NAME))
            yield label, Path(scratch)


def _first_call(bundle: BundleManifest, label: str) -> str | None:
    """An earlier release kept two x86-64 parts under other names, with the dispatch round them."""
    return f"{bundle.name}_cpu_supported" if bundle.parts[label].name != bundle.name else None


def _check_helpers(bundle: BundleManifest, folder: Path, label: str) -> list[str]:
    return check_helpers(folder, first_call=_first_call(bundle, label), has_many=bool(bundle.lanes))


def _check_assembly(folder: Path, bundle: BundleManifest, label: str, effort: int) -> None:
    public = bundle.public(label)
    with fields_apart(folder, public) if public.companion else nullcontext([folder]) as folders:
        for own, field in zip(folders, filter(None, (public, public.companion))):
            _check_kernels(own, field, effort * _JOINED_CALLS, _first_call(bundle, label))
            require_true_header(own, field)


def _check_kernels(folder: Path, public: Manifest, calls: int, first_call: str | None) -> None:
    source = folder / public.kernel_file
    for defines in ISAS[public.target].variants:
        whole = assemble(source, public.target, cpu=public.cpu, defines=defines)
        for image in each_choice(str(source), whole, public):
            scalar, *others = harnesses(image, public)
            if first_call:  # it asks the processor; from then on a kernel may read the answer, and may not write it
                scalar.machine.call(first_call)
                image.sections = [replace(section, writable=False) for section in image.sections]
            for harness in (scalar, *others):
                check_all(harness, image, calls, str(source))


def _each_part(directory: Path, bundle: BundleManifest) -> Iterator[tuple[str, Path]]:
    """Each part of the assembly, in a scratch folder such as `fpgen build` would write."""
    source = directory / bundle.assembly
    texts = split(_read(source))[1]
    listed = list(bundle.assembly_parts)
    if list(texts) != listed:
        raise CheckError(f"{source}: its parts are not those that the manifest lists: {', '.join(listed)}")
    for label in listed:
        with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
            part = bundle.parts[label]
            Path(scratch, part.kernel_file).write_bytes(texts[label].encode())
            part.save(Path(scratch, FILE_NAME))
            yield label, Path(scratch)


@contextmanager
def _blamed_on(directory: Path, bundle: BundleManifest, scratch: Path, label: str | None = None) -> Iterator[None]:
    try:
        yield
    except CheckError as error:
        message = str(error)
        for source in scratch.glob("*.S"):
            message = message.replace(str(source), str(directory / bundle.assembly))
        raise CheckError(
            message.replace(str(scratch), str(directory)) + (f"\n(built as {label})" if label else "")
        ) from None


def _read(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: no such file; run `fpgen bundle` again")
    return path.read_text(encoding="utf-8", errors="replace")
