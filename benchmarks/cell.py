"""One comparison of one kernel, and the fields that it is made from."""

from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean

from fpgen.backends.asm_compiler import compile_job
from fpgen.cli.report.table import table
from fpgen.driver.pipeline import Options, emit_files
from fpgen.spec import Job, load_spec


@dataclass(frozen=True)
class Cell:
    spec: str
    kernel: str
    peer: str
    ours: float
    par: float
    floor: float | None = None

    @property
    def ratio(self) -> float:
        return self.ours / self.par


def mean_ratio(cells: list[Cell]) -> float:
    return geometric_mean(cell.ratio for cell in cells)


def as_text(title: str, cells: list[Cell]) -> str:
    rows = [[c.spec, c.kernel, c.peer, round(c.ours, 1), round(c.par, 1), f"{c.ratio:.2f}"] for c in cells]
    listed = table([["spec", "kernel", "peer", "ours", "theirs", "ours / theirs"], *rows])
    return f"{title}\n{listed}\n  geometric mean: {mean_ratio(cells):.2f}\n"


def job_for(spec: str, target: str, kernels: tuple[str, ...], cpu: str | None = None) -> Job:
    return replace(load_spec(spec).job(target, cpu), kernels=kernels)


def write_field(job: Job, folder: Path) -> tuple[Path, dict[str, float]]:
    """The assembly file, and each kernel's floor."""
    compilation = compile_job(job)
    source = folder / f"{job.name}.S"
    source.write_text(emit_files(compilation, Options()).files[source.name])
    return source, {kernel.name: compilation.scheduler.target.floor(kernel.products) for kernel in compilation.kernels}
