"""Our AArch64 kernels and the peers' in one model, on the instructions that one call runs in the emulator."""

import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks import a64_trace, mca, peers
from benchmarks.cell import Cell, as_text, job_for, write_field
from fpgen.base.workers import run_all
from fpgen.judge.emulate import Image, link

# llvm-mca lets the Cortex-A57 start a multiplication in every cycle, which the chip cannot. For the M1 it has the
# model of a far older core.
_LLVM, _OURS = "llvm-mca's model", "fpgen's model"
JUDGES = {"neoverse-n1": _LLVM, "neoverse-v2": _LLVM, "cortex-a57": _OURS, "apple-m1": _OURS}
# As a caller would. Otherwise a kernel that reuses these registers seems to depend on its own last run.
_ARGUMENTS = [("add", f"x{number}, x29, #{mca.ARRAY_BYTES * number}") for number in range(3)]


def measure(cpu: str, only: list[str] | None = None, built_for: str | None = None) -> tuple[list[Cell], list[Cell]]:
    """Modelled cycles beside the peer's fastest scalar version, and beside its NEON version."""
    rivals = [
        peer for peer in peers.peers("aarch64") if peer.kernel in ("mul", "sqr") and (not only or peer.spec in only)
    ]
    if JUDGES[cpu] == _OURS:  # our model of those has no vector unit
        rivals = [peer for peer in rivals if peer.library != peers.NEON]
    jobs = {}
    for peer in rivals:
        job = job_for(peer.spec, "aarch64", ("mul", "sqr"), built_for or cpu)
        if job.range == "lazy" and peer.library != peers.SIDH:  # the others' results are canonical
            jobs[f"{peer.spec}, ours lazy"], job = job, replace(job, range="canonical")
        jobs[peer.spec] = job
    scalar: dict[tuple[str, str], Cell] = {}
    neon = []
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        tasks = [(job, Path(tempfile.mkdtemp(dir=scratch))) for job in jobs.values()]
        for (label, job), (source, floors) in zip(jobs.items(), run_all(write_field, tasks, None)):
            image = link([source], "aarch64")
            ours = {kernel: cycles(image, f"{job.name}_{kernel}", cpu) for kernel in ("mul", "sqr")}
            for peer in (peer for peer in rivals if peer.spec == job.name):
                theirs = cycles(mca.peer_image(peer, "aarch64", Path(scratch)), peer.symbol, cpu)
                cell = Cell(label, peer.kernel, peer.library, ours[peer.kernel], theirs, floors[peer.kernel])
                if peer.library == peers.NEON:
                    neon.append(cell)
                elif cell.par < scalar.setdefault((label, peer.kernel), cell).par:
                    scalar[label, peer.kernel] = cell
    return list(scalar.values()), neon


def cycles(image: Image, symbol: str, cpu: str) -> float:
    if JUDGES[cpu] == _OURS:
        return a64_trace.cycles(_trace(image, symbol), cpu, mca.ITERATIONS)
    return mca_cycles(image, symbol, cpu)


def _trace(image: Image, symbol: str) -> list[tuple[str, str]]:
    return [*_ARGUMENTS, *mca.trace(image, symbol, "aarch64")]


def mca_cycles(image: Image, symbol: str, cpu: str) -> float:
    lines = []
    for mnemonic, operands in _trace(image, symbol):
        # llvm-mca charges a call 100 cycles, and wants labels for addresses.
        text = f"{'b' if mnemonic == 'bl' else mnemonic} {operands}"
        has_address = mnemonic in ("b", "bl", "ldr", "adr", "adrp")
        lines.append(re.sub(r"#0x1[0-9a-f]{8}$", "top", text) if has_address else text)
    return mca.cycles(["top:", *lines], "aarch64", cpu)


if __name__ == "__main__":
    for name in [cpu for cpu in JUDGES if cpu in sys.argv] or JUDGES:
        at_par, vectored = measure(name, [spec for spec in sys.argv[1:] if spec not in JUDGES])
        print(as_text(f"AArch64, cycles of {name} in {JUDGES[name]}", at_par))
        if vectored:
            print(as_text("The same, beside NEON code", vectored))
