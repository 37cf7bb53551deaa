"""Our x86-64 kernels and the peers', timed on this machine in one process, in turns."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import peers, race
from benchmarks.cell import Cell, as_text, job_for, write_field
from fpgen.base.workers import run_all

MODES = ("dependent", "independent")
ROUNDS = 30_000  # about a minute, so that every entrant meets a quiet moment on a shared host
CALLS = 200

Times = dict[tuple[str, str], float]  # by symbol and mode


def measure(only: list[str] | None = None) -> tuple[dict[str, list[Cell]], float]:
    """Nanoseconds beside each peer's, by mode, and the most that a ratio differs between the race's two halves."""
    rivals = [peer for peer in peers.peers("x86_64") if not only or peer.spec in only]
    specs = dict.fromkeys(peer.spec for peer in rivals)
    jobs = [job_for(spec, "x86_64", tuple(peer.kernel for peer in rivals if peer.spec == spec)) for spec in specs]
    symbols = [symbol for peer in rivals for symbol in (f"{peer.spec}_{peer.kernel}", peer.symbol)]
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        fields = run_all(write_field, [(job, Path(scratch)) for job in jobs], None)
        assembly = [*(source for source, _ in fields), *(peer.source for peer in rivals)]
        library = race.link(Path(scratch), [], assembly, [peer.glue for peer in rivals], symbols)
    for peer in rivals:
        peers.require_agreement(peer, partial(race.call, library, peer.symbol))
    entrants = {(symbol, mode): race.Entrant(symbol, mode == MODES[0], CALLS) for mode in MODES for symbol in symbols}
    first, second = (race.race(library, entrants, ROUNDS // 2) for _ in range(2))

    def cells(times: Times, mode: str) -> list[Cell]:
        return [
            Cell(p.spec, p.kernel, p.library, times[f"{p.spec}_{p.kernel}", mode], times[p.symbol, mode])
            for p in rivals
        ]

    drift = max(abs(x.ratio - y.ratio) for mode in MODES for x, y in zip(cells(first, mode), cells(second, mode)))
    best = {entrant: min(time, second[entrant]) for entrant, time in first.items()}
    return {mode: cells(best, mode) for mode in MODES}, drift


if __name__ == "__main__":
    by_mode, largest_drift = measure(sys.argv[1:])
    for name, raced in by_mode.items():
        print(as_text(f"x86-64, {name} calls, measured nanoseconds", raced))
    print(f"No ratio differs by more than {largest_drift:.2f} between the two halves of the race.")
