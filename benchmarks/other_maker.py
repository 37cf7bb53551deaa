"""Our x86-64 kernels and the peers' in llvm-mca, for a core by the maker whose processor is not at hand.

`python -m benchmarks.other_maker [SPEC...]`
"""

import sys
import tempfile
from pathlib import Path

from benchmarks import mca, peers
from benchmarks.cell import Cell, as_text, job_for, write_field
from benchmarks.markdown import processor
from fpgen.base.workers import run_all
from fpgen.judge.emulate import Image, link

CPU = "icelake-server" if "AMD" in processor() else "znver3"
_SPARE = "r16"  # no code uses it, but llvm-mca 19 reads it
# As a caller would. Otherwise a kernel that reuses these registers seems to depend on its own last run.
_OPENING = [".intel_syntax noprefix", "top:", *(f"lea {name}, [rip + top]" for name in ("rdi", "rsi", "rdx"))]
# llvm-mca charges a call 100 cycles, and knows nothing of the engine that keeps the stack pointer.
_STAND_INS = {
    "endbr64": "nop",
    "push": "mov [rsp], {}",
    "pop": "mov {}, [rsp]",
    **dict.fromkeys(("call", "jmp", "ret", "repz ret"), "jmp top"),
}


def _lines(mnemonic: str, operands: str) -> list[str]:
    registers, _, source = operands.rpartition(",")
    if mnemonic.startswith("cmov") and "[" in source:  # llvm-mca would hold the load back until the flags are known
        return [f"mov {_SPARE},{source}", f"{mnemonic} {registers}, {_SPARE}"]
    return [_STAND_INS.get(mnemonic, f"{mnemonic} {{}}").format(operands)]


def _cycles(image: Image, symbol: str) -> float:
    lines = [line for insn in mca.trace(image, symbol, "x86_64") for line in _lines(*insn)]
    return mca.cycles([*_OPENING, *lines], "x86_64", CPU)


def measure(only: list[str] | None = None) -> list[Cell]:
    rivals = [peer for peer in peers.peers("x86_64") if peer.library != peers.SIDH and (not only or peer.spec in only)]
    specs = {peer.spec: [other for other in rivals if other.spec == peer.spec] for peer in rivals}
    cells = []
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        folder = Path(scratch)
        jobs = [
            (job_for(spec, "x86_64", tuple(peer.kernel for peer in group)), folder) for spec, group in specs.items()
        ]
        for group, (source, _) in zip(specs.values(), run_all(write_field, jobs, None)):
            image = link([source], "x86_64")
            for peer in group:
                theirs = _cycles(mca.peer_image(peer, "x86_64", folder), peer.symbol)
                cells.append(
                    Cell(peer.spec, peer.kernel, peer.library, _cycles(image, f"{peer.spec}_{peer.kernel}"), theirs)
                )
    return cells


if __name__ == "__main__":
    print(as_text(f"x86-64, cycles of {CPU} in llvm-mca's model", measure(sys.argv[1:])))
