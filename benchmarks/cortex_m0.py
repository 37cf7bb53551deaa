"""Cycles on a Cortex-M0+. The tests hold the model to the emulator's count, cycle for cycle."""

from dataclasses import replace

from benchmarks.cell import Cell, as_text, job_for
from fpgen.backends.asm_compiler import scheduler_for
from fpgen.base.workers import run_all

KERNELS = ("mul", "sqr")
# Counted by the same rules. Each peer has a private calling convention, and ours is C's.
PAR = {"p25519": ("Pornin's x25519-cm0", (1464, 997)), "p256": ("Lenngren's P256-cortex-ecdh", (1411, 928))}


def _cells(spec: str) -> list[Cell]:
    scheduler, (peer, counts) = scheduler_for(replace(job_for(spec, "arm-thumb1", KERNELS), range="lazy")), PAR[spec]
    pairs = zip(map(scheduler.best, KERNELS), counts)
    return [Cell(spec, k.name, peer, k.cycles, theirs, scheduler.target.floor(k.products)) for k, theirs in pairs]


def measure() -> list[Cell]:
    return [cell for cells in run_all(_cells, [(spec,) for spec in PAR], None) for cell in cells]


if __name__ == "__main__":
    print(as_text("Cortex-M0+, modelled cycles", measure()))
