"""One job from start to finish: compile, emit, assemble, check and prove, all in a scratch folder."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import Any

import yaml

from fpgen.backends.asm_compiler import Compilation, applicable_reductions, compile_job
from fpgen.backends.c.compiler import portable_compiler
from fpgen.backends.emit.assembly import render_assembly
from fpgen.backends.emit.c_files import render_c_files
from fpgen.backends.lanes import compile_lanes
from fpgen.base.errors import CheckError
from fpgen.base.version import __version__
from fpgen.compiler.field import Field
from fpgen.contract.helpers import HELPERS, possible_helpers
from fpgen.contract.kernels import small_bound
from fpgen.contract.lanes import LaneForm
from fpgen.contract.machines import c
from fpgen.contract.manifest import FILE_NAME, KernelRecord, Manifest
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
    if job.target == c.NAME:
        return _build_portable(job, options)
    return emit_files(compile_job(job, options.effort), options)


def emit_files(compilation: Compilation, options: Options) -> Built:
    job, scheduler, banner = compilation.job, compilation.scheduler, _banner(compilation.job, options)
    source = f"{job.name}.S"
    lanes = compile_lanes(job, scheduler.field) if job.has_lanes else []
    text = render_assembly(
        job, scheduler.field, scheduler.target, compilation.kernels, compilation.public, banner, lanes
    )
    with _scratch_folder(job) as folder:
        (folder / source).write_bytes(text.encode())
        sizes = assemble(folder / source, job.target, cpu=job.cpu).sizes
        figures = {
            kernel.name: (sizes[f"{job.name}_{kernel.name}"], kernel.stack, kernel.cycles)
            for kernel in compilation.kernels
            if kernel.name in compilation.public
        }
        manifest = _manifest(job, scheduler.field, figures)
        for routine in lanes:
            symbol = f"{job.name}_{routine.name}"
            manifest.lane_records[routine.name] = KernelRecord(
                symbol, sizes[symbol], routine.frame.stack, routine.cycles
            )
        files = {source: text, **render_c_files(manifest, banner, options.selftest, options.rust)}
        return _judged(folder, manifest, files, options)


def _build_portable(job: Job, options: Options) -> Built:
    """A kernel's bytes are those of its source, and its cycles are its price in additions of words."""
    compiler = portable_compiler(job, applicable_reductions(job), options.effort)
    kernels = compiler.with_callees()
    figures = {
        kernel.name: (sum(map(len, kernel.function.lines)), kernel.stack, kernel.price)
        for kernel in kernels
        if kernel.name in job.signatures
    }
    manifest = _manifest(job, compiler.field, figures)
    files = render_c_files(manifest, _banner(job, options), options.selftest, options.rust, kernels)
    with _scratch_folder(job) as folder:
        return _judged(folder, manifest, files, replace(options, prove=False))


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
    if options.prove:
        from fpgen.judge.prove import prove_directory

        prove_directory(folder)
        manifest = Manifest.load(folder / FILE_NAME)
    return Built(manifest, {**files, FILE_NAME: manifest.to_json()})


def _manifest(job: Job, field: Field, figures: dict[str, tuple[int, int, int]]) -> Manifest:
    """`figures` are each exported kernel's bytes, stack and cycles."""
    formulas = {name: signature.definition for name, signature in job.formula_signatures.items()}
    kernels = {
        name: KernelRecord(f"{job.name}_{name}", *numbers, formula=formulas.get(name))
        for name, numbers in figures.items()
    }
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
        guarantees=[] if job.target == c.NAME else job.chip.guarantees,
        nonresidue=job.nonresidue,
        constants=job.exported_constants,
        powers=dict(job.powers),
        helpers=possible_helpers(
            [name for name in HELPERS if name not in own_names], kernels, field.radix, job.square_of_i is not None
        ),
        small_bound=small_bound(job.limb_bits),
        lanes=LaneForm.of(job.prime) if job.has_lanes else None,
    )


def _yaml_lines(key: str, value: Any) -> list[str]:
    """On one line, but for formulas, which are laid out as people write them."""
    if key == "formulas":
        lines = [f"{key}:"]
        for name, formula in value.items():
            lines += [f"  {name}: {formula}"] if isinstance(formula, str) else [f"  {name}:"]
            for part, text in {} if isinstance(formula, str) else formula.items():
                body = [f"      {line}" for line in text.split("\n")] if part == "body" else []
                lines += [f"    {part}: {'|' if body else _quoted(text)}", *body]
        return lines
    return [f"{key}: {value if isinstance(value, str) else json.dumps(value)}"]


def _quoted(value: Any) -> str:
    """As YAML, with no mark of a comment and no trigraph."""
    text = yaml.safe_dump(value, default_style='"', width=inf).strip() if isinstance(value, str) else json.dumps(value)
    return text.replace("/", r"\x2F").replace("??", r"?\x3F")


def _banner(job: Job, options: Options) -> str:
    flags = [f" --effort {options.effort}"] * (options.effort > 1) + [" --selftest"] * options.selftest
    flags += [" --rust"] * options.rust
    command = f"fpgen build {job.name}.yaml{''.join(flags)}"
    return banner_of(f"for {job.target} ({job.cpu})", command, job.name, spec_lines(job.as_spec()))


def spec_lines(spec: dict[str, Any]) -> list[str]:
    return [line for key, value in spec.items() for line in _yaml_lines(key, value)]


def banner_of(purpose: str, command: str, name: str, spec: list[str]) -> str:
    lines = [
        f"Generated by fpgen {__version__} {purpose}. To regenerate it, save the spec below",
        f"as {name}.yaml and run `{command}`.",
        "",
        *(f"    {line}" for line in spec),
        "",
        "You may use this file under any licence that you choose. It comes with no warranty.",
    ]
    return "\n".join(["/*", *(f" * {line}".replace("*/", "* /").rstrip() for line in lines), " */"])
