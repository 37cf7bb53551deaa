"""One job from start to finish: compile, emit, assemble, check and prove, all in a scratch folder.

The back ends and the judge load only when they are needed, so that a job that is in the cache ends at once.
"""

import json
import logging
import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from fpgen.backends.interface import Compiled, Figures, compile_for_target
from fpgen.base import cache
from fpgen.base.errors import CheckError, NotProvedError
from fpgen.base.ownership import sha256
from fpgen.base.version import __version__
from fpgen.contract.kernels import FACTOR_BOUND, KERNELS
from fpgen.contract.lanes import LaneForm
from fpgen.contract.manifest import FILE_NAME, KernelRecord, Manifest, manifest_from
from fpgen.driver.banner import job_banner
from fpgen.driver.scratch import AssembledSizes, assembled, scratch_folder, write_texts
from fpgen.spec import Job

_IR_PROOF = (
    "When this C was built, the IR that its kernels are printed from was proved: the same IR was lowered to {target} "
    "assembly, and that was proved. The C itself, its printer and your compiler are tested, not proved."
)


@dataclass(frozen=True)
class Options:
    effort: int = 1
    check: bool = True
    prove: bool = False
    selftest: bool = False
    rust: bool = False
    cache: bool = False


@dataclass(frozen=True)
class Built:
    manifest: Manifest
    files: dict[str, str]  # by name, the manifest's text among them


def build_files(job: Job, options: Options | None = None) -> Built:
    options = options or Options()
    with cache.keeping(options.cache):
        if files := cache.recall(key := ("files", job_key(job), options)):
            return Built(manifest_from(json.loads(files[FILE_NAME])), files)
        built = _built_anew(job, options)
        cache.remember(key, built.files)
        return built


def job_key(job: Job) -> object:
    return job, job.as_spec(), os.environ.get("FPGEN_TOOLCHAIN")


def _built_anew(job: Job, options: Options) -> Built:
    from fpgen.driver.fitting import completed
    from fpgen.schemes.curve_layer import with_curve_constants

    if job.curve:
        return _curve(completed(with_curve_constants(job), options.effort), options)
    return _first_that_is_proved(completed(job, options.effort), options)


def _curve(job: Job, options: Options) -> Built:
    from fpgen.driver.curve_files import join_curve
    from fpgen.judge.check.curve import check_curve
    from fpgen.judge.check.sections import require_same_apart

    assert job.scalar_job
    scalars, base = build_files(job.scalar_job, options), _first_that_is_proved(job, options)
    manifest, files = join_curve(base.manifest, base.files, scalars.manifest, scalars.files)
    with scratch_folder(job.name, job.target) as folder:
        write_texts(folder, files)
        if options.check:
            check_curve(folder, manifest)
        if base.manifest.proved_files:
            require_same_apart(folder, manifest)
            manifest.proved_files = manifest.hashes_for_proof(folder)
    return Built(manifest, {**files, FILE_NAME: manifest.to_json()})


def _first_that_is_proved(job: Job, options: Options) -> Built:
    """Where the proof stops in a routine, that routine's next candidate is tried."""
    from fpgen.backends.search.chooser import NoCandidateError

    refused, first_error = Counter[str](), None
    while True:
        try:
            compiled = compile_for_target(job, options.effort, refused)
            built = emit_files(compiled, options)
        except NotProvedError as error:
            first_error = first_error or error
            if not error.routines or not error.routines <= compiled.searched:
                raise
            refused.update(error.routines)
        except NoCandidateError as error:
            raise CheckError(f"{first_error}\nNo other candidate for {error} is proved either.") from None
        else:
            for name, count in sorted(refused.items()):
                note = "fpgen: %s's %s for %s is candidate %d, as the prover refused those that are cheaper"
                logging.getLogger("fpgen").warning(note, job.name, name, job.target, count + 1)
            return built


def emit_files(compiled: Compiled, options: Options) -> Built:
    job = compiled.job
    banner = job_banner(job, options.effort, options.selftest, options.rust)
    with scratch_folder(job.name, job.target) as folder:
        files = compiled.assembly(banner)
        manifest = _manifest(compiled, assembled(job, folder, files))
        files |= compiled.c_files(manifest, banner, options.selftest, options.rust)
        manifest.files = {name: sha256(text.encode()) for name, text in files.items()}
        write_texts(folder, files | {FILE_NAME: manifest.to_json()})
        if options.check:
            from fpgen.judge.check import check_directory

            check_directory(folder)
        if options.prove:
            manifest = _proved(compiled, folder, manifest)
    return Built(manifest, {**files, FILE_NAME: manifest.to_json()})


def _proved(compiled: Compiled, folder: Path, manifest: Manifest) -> Manifest:
    from fpgen.judge.prove import prove_directory

    if not (witness := compiled.witness()):
        prove_directory(folder)
        return Manifest.load(folder / FILE_NAME)
    (place := folder / "witness").mkdir()
    _manifest(witness, assembled(witness.job, place, witness.assembly(""))).save(place / FILE_NAME)
    prove_directory(place)
    return replace(manifest, ir_proof=_IR_PROOF.format(target=witness.job.target))


def _manifest(compiled: Compiled, sizes: AssembledSizes) -> Manifest:
    job, field = compiled.job, compiled.field
    formulas = {name: signature.definition for name, signature in job.formula_signatures.items()}
    formulas |= (helpers := job.helper_programs)

    def record(name: str, figures: Figures) -> KernelRecord:
        symbol = f"{job.name}_{name}"
        size = sizes.by_symbol[symbol] if figures.bytes is None else figures.bytes
        formula = None if name in KERNELS else formulas.get(name, figures.formula)
        details = formula, figures.primitive, list(figures.profile), list(figures.changes)
        return KernelRecord(symbol, size, figures.stack, figures.cycles, False, *details)

    exported = {name: record(name, figures) for name, figures in compiled.figures.items()}
    return Manifest(
        name=job.name,
        target=job.target,
        cpu=job.cpu,
        prime=job.prime,
        limb_bits=job.limb_bits,
        limbs=field.limbs,
        radix=field.radix,
        bound=field.bound,
        wide_bound=field.wide_bound,
        reduction=field.reduction,
        version=__version__,
        multiplier_base=job.multiplier_base,
        spec=job.as_spec(),
        kernels={name: one for name, one in exported.items() if name not in helpers},
        files={},
        guarantees=compiled.guarantees,
        nonresidue=job.nonresidue,
        constants=job.exported_constants,
        powers=dict(job.powers),
        helpers=job.helpers(field.radix),
        helper_programs={name: one for name, one in exported.items() if name in helpers},
        small_bound=FACTOR_BOUND,
        lanes=LaneForm.of(job.prime) if job.has_lanes else None,
        curve=job.curve,
        routines={name: record(name, figures) for name, figures in compiled.routines.items()},
        lane_records={name: record(name, figures) for name, figures in compiled.lane_figures.items()},
    )
