"""`fpgen.build`: from specs to files on disk."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fpgen.base.errors import CheckError, InputError
from fpgen.driver.symbols import require_distinct_symbols
from fpgen.spec import Job, Spec, load_spec, parse_target, spec_from_mapping, spec_from_prime, target_of_cpu
from fpgen.spec.curve import warn_if_weak

if TYPE_CHECKING:
    from fpgen.driver.pipeline import Built

SpecLike = str | os.PathLike[str] | Mapping[str, Any]


def build(
    *specs: SpecLike | Sequence[SpecLike],
    prime: int | str | None = None,
    name: str | None = None,
    target: str | Sequence[str] = (),
    cpu: str | None = None,
    out: str | os.PathLike[str] = "generated",
    jobs: int | None = None,
    check: bool = False,
    prove: bool = True,
    cache: bool = True,
    selftest: bool = False,
    rust: bool = False,
    effort: int = 1,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> list[Path]:
    """Generate, assemble, test and prove each spec, and only then write. Return the folders, `out/<name>/<target>`.

    A spec is a path, a bundled name, or a mapping with a spec's keys. The keywords are the flags of `fpgen build`;
    `progress` is called with the folders done and their total. Raises InputError or CheckError.
    """
    flat = [each for spec in specs for each in (spec if isinstance(spec, list | tuple) else [spec])]
    loaded = load_specs(flat, prime, name)
    planned = _plan(loaded, [target] if isinstance(target, str) else target, cpu)
    if effort < 1 or (jobs is not None and jobs < 1):
        raise InputError("`effort` and `jobs` must be at least 1")
    folders = [Path(out, job.name, job.target) for job in planned]
    if not check:
        require_writable(folders)

    from fpgen.base.ownership import require_ours
    from fpgen.base.workers import run_all
    from fpgen.driver import stored
    from fpgen.driver.pipeline import Options, build_files

    if not (check or force):
        for folder, job in zip(folders, planned):
            require_ours((folder / f"{job.name}.{ending}" for ending in "Sch"), stored.written_in(folder))
    options = Options(effort=effort, prove=prove, selftest=selftest, rust=rust, cache=cache and not check)
    results: list[Built] = run_all(build_files, [(job, options) for job in planned], jobs, progress)
    changes: stored.Changes = {}
    for folder, built in zip(folders, results):
        changes |= stored.changes(folder, built.manifest, built.files)
    is_partial = target or cpu or any(spec.is_one_job for spec in loaded)
    left_over = [] if is_partial else stored.left_over(folders)
    notes = [
        f"{folder} is left from a target that its spec does not list; delete it, or list it" for folder in left_over
    ]
    if check:
        require_up_to_date(list(changes), notes)
    else:
        stored.apply(changes, force, map(stored.written_in, folders))
        for note in notes:
            logging.getLogger("fpgen").warning("fpgen: %s", note)
    return folders


def require_up_to_date(differing: list[Path], notes: list[str]) -> None:
    if differing:
        listed = "".join(f"\n  {path}{'' if path.exists() else ' (missing)'}" for path in differing)
        notes = [f"these files differ from what would be built; run the same command without --check:{listed}", *notes]
    if notes:
        raise CheckError("\n".join(notes))


def plan_jobs(
    specs: Sequence[Any], prime: int | str | None, name: str | None, targets: Sequence[str], cpu: str | None
) -> list[Job]:
    """Every spec on every target asked for, with all bad input refused before any work starts."""
    return _plan(load_specs(specs, prime, name), targets, cpu)


def _plan(specs: list[Spec], targets: Sequence[str], cpu: str | None) -> list[Job]:
    from fpgen.backends.jobs import checked_job

    planned: dict[tuple[str, str], tuple[Job, str]] = {}
    for spec in specs:
        for target, target_cpu in machines(targets, cpu, spec.targets):
            job = checked_job(spec, target, target_cpu)
            # Folders whose names differ only in case are one folder on macOS and Windows.
            earlier, source = planned.setdefault((job.name.lower(), target), (job, spec.source))
            if earlier != job:
                raise InputError(f"{source} and {spec.source} are both named {job.name}; give one another `name`")
    jobs = [job for job, _ in planned.values()]
    require_distinct_symbols(jobs)
    return jobs


def machines(targets: Sequence[str], cpu: str | None, default: Sequence[str]) -> list[tuple[str, str | None]]:
    """Each target with its cpu. A cpu alone stands for its target."""
    wanted = list(dict.fromkeys(map(parse_target, targets)))
    owner = target_of_cpu(cpu) if cpu else None
    if owner and wanted and owner not in wanted:
        raise InputError(f"--cpu {cpu} belongs to the target {owner}; add --target {owner}, or drop --cpu")
    return [(target, cpu if target == owner else None) for target in wanted or ([owner] if owner else default)]


def load_specs(specs: Sequence[Any], prime: int | str | None, name: str | None) -> list[Spec]:
    if name is not None and prime is None:
        raise InputError("--name goes with --prime; a spec file sets its name with the key `name`")
    if not specs and prime is None:
        specs = sorted(Path("specs").glob("*.yaml")) or ["p751"]
    loaded = [spec_from_mapping(spec) if isinstance(spec, Mapping) else load_spec(spec) for spec in specs]
    for spec in loaded:
        if curve := spec.curve:
            warn_if_weak(spec.name, curve)
    return loaded if prime is None else [*loaded, spec_from_prime(prime, name)]


def require_writable(folders: list[Path]) -> None:
    for folder in folders:
        nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
        if not nearest.is_dir():
            raise InputError(f"cannot write {folder}: {nearest} is not a folder; choose another --out")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"cannot write {folder}: {nearest} is not writable; choose another --out")
