"""One job from start to finish: compile, emit, assemble, check and prove, all in a scratch folder."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fpgen.backends.interface import Compiled, Figures, compile_for_target
from fpgen.base.errors import CheckError
from fpgen.base.version import __version__
from fpgen.contract.helpers import HELPERS, possible_helpers
from fpgen.contract.kernels import small_bound
from fpgen.contract.lanes import LaneForm
from fpgen.contract.manifest import FILE_NAME, KernelRecord, Manifest
from fpgen.driver.banner import job_banner
from fpgen.judge.check import check_directory
from fpgen.judge.emulate import assemble
from fpgen.spec import Job


@dataclass(frozen=True)
class Options:
    effort: int = 1
    check: bool = True
    prove: bool = False
    selftest: bool = False
    rust: bool = False


@dataclass(frozen=True)
class Built:
    manifest: Manifest
    files: dict[str, str]  # by name, the manifest's text among them


def build_files(job: Job, options: Options | None = None) -> Built:
    options = options or Options()
    return emit_files(compile_for_target(job, options.effort), options)


def emit_files(compiled: Compiled, options: Options) -> Built:
    job = compiled.job
    banner = job_banner(job, options.effort, options.selftest, options.rust)
    with _scratch_folder(job) as folder:
        files = compiled.assembly(banner)
        manifest = _manifest(compiled, _assembled_sizes(job, folder, files))
        files |= compiled.c_files(manifest, banner, options.selftest, options.rust)
        return _judged(folder, manifest, files, options)


def _assembled_sizes(job: Job, folder: Path, files: dict[str, str]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
        sizes |= assemble(folder / name, job.target, cpu=job.cpu).sizes
    return sizes


@contextmanager
def _scratch_folder(job: Job) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        folder = Path(scratch, job.name, job.target)
        folder.mkdir(parents=True)
        try:
            yield folder
        except CheckError as error:
            raise CheckError(f"nothing was written: {str(error).replace(scratch + '/', '')}") from None


def _judged(folder: Path, manifest: Manifest, files: dict[str, str], options: Options) -> Built:
    manifest.files = {name: hashlib.sha256(content.encode()).hexdigest() for name, content in files.items()}
    for name, content in files.items():
        (folder / name).write_bytes(content.encode())
    manifest.save(folder / FILE_NAME)
    if options.check:
        check_directory(folder)
    if options.prove and not manifest.is_portable:
        from fpgen.judge.prove import prove_directory

        prove_directory(folder)
        manifest = Manifest.load(folder / FILE_NAME)
    return Built(manifest, {**files, FILE_NAME: manifest.to_json()})


def _manifest(compiled: Compiled, sizes: dict[str, int]) -> Manifest:
    job, field = compiled.job, compiled.field
    formulas = {name: signature.definition for name, signature in job.formula_signatures.items()}

    def record(name: str, figures: Figures) -> KernelRecord:
        symbol = f"{job.name}_{name}"
        size = sizes[symbol] if figures.bytes is None else figures.bytes
        return KernelRecord(symbol, size, figures.stack, figures.cycles, formula=formulas.get(name))

    kernels = {name: record(name, figures) for name, figures in compiled.figures.items()}
    own_names = {*kernels, *dict(job.constants), *dict(job.powers)}  # these win over a later helper's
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
        kernels=kernels,
        files={},
        guarantees=compiled.guarantees,
        nonresidue=job.nonresidue,
        constants=job.exported_constants,
        powers=dict(job.powers),
        helpers=possible_helpers(
            [name for name in HELPERS if name not in own_names], kernels, field.radix, job.square_of_i is not None
        ),
        small_bound=small_bound(job.limb_bits),
        lanes=LaneForm.of(job.prime) if job.has_lanes else None,
        lane_records={name: record(name, figures) for name, figures in compiled.lane_figures.items()},
    )
