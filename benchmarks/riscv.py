"""Instructions on RISC-V. The tests hold the count to the emulator's, instruction for instruction."""

import sys
from dataclasses import replace

from benchmarks.cell import Cell, as_text, job_for
from fpgen.backends.asm_compiler import scheduler_for
from fpgen.base.workers import run_all

TARGETS, KERNELS = ("riscv32", "riscv64"), ("mul", "sqr")
PEER = "best generated C"
# The best of modarith and fiat-crypto, under GCC 12 at -O2 and -O3 and clang 19 at -O3. By target, then by kernel.
PAR = {
    "p25519": ((690, 487), (227, 147)),
    "p256": ((1007, 743), (342, 301)),
    "p384": ((2223, 1480), (723, 582)),
    "secp256k1": ((969, 734), (249, 187)),
    "sqisign1": ((750, 540), (272, 217)),
    "bn254": ((1311, 1041), (418, 363)),
    "p751": ((9116, 5891), (2182, 1497)),
}


def _cells(spec: str, target: str) -> list[Cell]:
    scheduler = scheduler_for(replace(job_for(spec, target, KERNELS), range="lazy"))  # as the peers are
    pairs = zip(map(scheduler.best, KERNELS), PAR[spec][TARGETS.index(target)])
    return [Cell(spec, k.name, PEER, k.cycles, theirs, scheduler.target.floor(k.products)) for k, theirs in pairs]


def measure(target: str, only: list[str] | None = None) -> list[Cell]:
    calls = [(spec, target) for spec in PAR if not only or spec in only]
    return [cell for cells in run_all(_cells, calls, None) for cell in cells]


if __name__ == "__main__":
    for name in TARGETS:
        print(as_text(f"{name}, instructions", measure(name, sys.argv[1:])))
