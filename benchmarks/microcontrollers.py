"""Modelled cycles on Cortex-M4 and MSP430X. The tests hold both models to the emulators, cycle for cycle."""

import sys
from dataclasses import replace

from benchmarks import par
from benchmarks.cell import Cell, as_text, job_for
from fpgen.backends.asm_compiler import scheduler_for
from fpgen.base.workers import run_all


def _cells(spec: str, target: str, cpu: str | None, peer: str, theirs: dict[str, int]) -> list[Cell]:
    scheduler = scheduler_for(replace(job_for(spec, target, tuple(theirs), cpu), range="lazy"))  # as the peers are
    kernels = [scheduler.best(name) for name in theirs]
    return [Cell(spec, k.name, peer, k.cycles, theirs[k.name], scheduler.target.floor(k.products)) for k in kernels]


def cortex_m4(cpu: str, only: list[str] | None = None) -> list[Cell]:
    rows = [(spec, row) for spec, row in par.CORTEX_M4.items() if not only or spec in only]
    calls = [(spec, "arm-thumb2", cpu, peer, dict(zip(par.CORTEX_M4_KERNELS, cycles))) for spec, (peer, cycles) in rows]
    return [cell for cells in run_all(_cells, calls, None) for cell in cells]


def msp430x() -> list[Cell]:
    return _cells("p751", "msp430x", None, "the paper", par.MSP430X_P751)


if __name__ == "__main__":
    print(as_text("Cortex-M4, modelled cycles", cortex_m4("cortex-m4", sys.argv[1:])))
