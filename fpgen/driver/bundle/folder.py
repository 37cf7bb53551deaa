"""`fpgen bundle`: from specs to folders on disk."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fpgen.base import cache
from fpgen.base.errors import InputError
from fpgen.base.output import content_of
from fpgen.base.ownership import Hashes, is_marked, is_untouched, require_ours, sha256
from fpgen.base.workers import run_all
from fpgen.contract.bundle_manifest import BundleManifest, bundle_from, load_bundle
from fpgen.contract.machines import c
from fpgen.contract.manifest import FILE_NAME
from fpgen.driver import api, stored
from fpgen.driver.bundle import crate
from fpgen.driver.bundle.jobs import bundle_jobs
from fpgen.driver.bundle.join import bundle_banner, join
from fpgen.driver.pipeline import Built, Options, build_files, job_key
from fpgen.driver.scratch import scratch_folder, write_texts
from fpgen.driver.symbols import require_distinct_symbols
from fpgen.judge.bundle import check_joined, has_stale_proof, require_intact_frame
from fpgen.spec import Job

Bundle = tuple[BundleManifest, dict[str, str]]


def write_bundles(
    specs: Sequence[str],
    prime: str | None,
    name: str | None,
    out: Path,
    options: Options,
    *,
    target: Sequence[str] = (),
    jobs: int | None = None,
    check: bool = False,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> list[Path]:
    """Build and test all, and only then write. With `check`, raise CheckError in place of changing anything."""
    options, planned = replace(options, cache=options.cache and not check), dict[str, list[Job]]()
    for spec in api.load_specs(specs, prime, name):
        with cache.keeping(options.cache):
            own = bundle_jobs(spec, target)
        if planned.setdefault(own[0].name.lower(), own) != own:
            raise InputError(f"{spec.source} and another spec are both named {own[0].name}; give one another `name`")
        if options.rust:
            crate.require_possible(spec, own[0])
    require_distinct_symbols(job for own in planned.values() for job in own)
    folders = [out / own[0].name for own in planned.values()]
    if not check:
        api.require_writable(folders)
    for folder in [] if check or force else folders:
        names = [f"{folder.name}{ending}" for ending in (".h", ".c", "_asm.S")] + list(crate.FILES) * options.rust
        require_ours([folder / name for name in (*names, FILE_NAME)], _written_in(folder))
    changes: stored.Changes = {}
    for folder, own in zip(folders, planned.values()):
        changes |= _changes(folder, *build_bundle(own, options, jobs, progress, is_partial=bool(target)))
    if check:
        api.require_up_to_date(list(changes), [])
    else:
        stored.apply(changes, force, map(_written_in, folders))
    return folders


def build_bundle(
    jobs: list[Job],
    options: Options,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    is_partial: bool = False,
) -> Bundle:
    jobs = list(map(crate.with_encoder, jobs)) if options.rust else jobs
    targets = dict.fromkeys(job.target for job in jobs if is_partial)
    flags = "".join(f" --target {target}" for target in targets)
    flags += (f" --effort {options.effort}" if options.effort > 1 else "") + (" --rust" if options.rust else "")
    with cache.keeping(options.cache):
        if found := cache.recall(key := ("bundle", list(map(job_key, jobs)), options, flags)):
            return bundle_from(json.loads(found[0])), found[1]
        manifest, files = _joined(jobs, options, flags, workers, progress)
        cache.remember(key, (manifest.to_json(), files))
        return manifest, files


def _joined(
    jobs: list[Job], options: Options, flags: str, workers: int | None, progress: Callable[[int, int], None] | None
) -> Bundle:
    name, calls = jobs[0].name, []
    for job in jobs:
        is_checked = options.check and job.target != c.NAME  # the C is checked once it is joined
        own = Options(effort=options.effort, check=is_checked, prove=options.prove, cache=options.cache)
        calls.append((job, own))
    builds: list[Built] = run_all(build_files, calls, workers, progress)
    banner = bundle_banner(name, builds, flags)
    manifest, files = join(name, builds, banner)
    if options.check:
        _check(manifest, files, options.prove)
    if options.rust:
        files |= crate.render_crate(manifest, banner, files)
    manifest.files = {file: sha256(text.encode()) for file, text in files.items()}
    return manifest, files


def _check(manifest: BundleManifest, files: dict[str, str], is_proved: bool) -> None:
    with scratch_folder() as folder:
        write_texts(folder, files)
        check_joined(folder, manifest)
        if is_proved:
            require_intact_frame(folder, manifest)


def _stored(folder: Path) -> BundleManifest | None:
    with suppress(InputError):
        return load_bundle(folder / FILE_NAME)
    return None


def _written_in(folder: Path) -> Hashes:
    if old := _stored(folder):
        known = {folder / name: {str(digest)} for name, digest in old.files.items()}
        return known | {folder / FILE_NAME: {sha256(old.to_json().encode())}}
    is_ours = is_marked(content_of(folder / f"{folder.name}_asm.S") or b"")  # though the manifest is damaged
    return {folder / FILE_NAME: set()} if is_ours else {}


def _changes(folder: Path, manifest: BundleManifest, files: dict[str, str]) -> stored.Changes:
    old = _stored(folder)
    if old and old.proved_files and not has_stale_proof(folder, old) and old.without_proofs() == manifest:
        manifest = old  # a proof of the same bytes still stands
    wanted = {folder / name: text for name, text in (files | {FILE_NAME: manifest.to_json()}).items()}
    found: stored.Changes = {path: text for path, text in wanted.items() if content_of(path) != text.encode()}
    for name in crate.FILES if old else ():
        if old and name not in files and is_untouched(content_of(folder / name) or b"", [old.files.get(name, "")]):
            found[folder / name] = None
    return found
