"""Lanes against our own scalar kernels, on this machine, in nanoseconds for each element.

It rewrites the table in docs/lanes.md, or prints one for the specs that are named.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks import race
from benchmarks.formulas import job_with
from benchmarks.markdown import DOCS, processor, rewrite, table
from fpgen.base.workers import run_all
from fpgen.contract.lanes import LANES
from fpgen.driver.pipeline import build_files
from fpgen.judge.emulate.native import runs_lanes_natively

SPECS = ("bn254", "bls12_381", "bn254_scalar", "m127", "p25519", "p256", "p521", "p751", "p980")
COUNT, ROUNDS = 64, 4000

_GLUE = """
#include "{0}.h"
static {0}_element {0}_arrays[3][{count} + 3] __attribute__((aligned(64)));
#define {0}_ALL(i) {0}_arrays[0][i], {0}_arrays[1][i], {0}_arrays[2][i]
void {0}_mul_loop(void) {{ for (int i = 0; i < {count}; i++) {0}_mul({0}_ALL(i)); }}
void {0}_mul_all(void) {{ {0}_mul_many({0}_ALL(0), {count}); }}
void {0}_butterfly_loop(void) {{ for (int i = 0; i < {count}; i++) {0}_butterfly({0}_ALL(i)); }}
void {0}_butterfly_all(void) {{ {0}_butterfly_many({0}_ALL(0), {count}); }}
"""
# Each column's scalar entrant and its entrant on lanes: a symbol, whether calls are chained, and its elements.
_COLUMNS = {
    "`x8_mul`, dependent": (("mul", True, 1), ("x8_mul", True, LANES)),
    "`x8_mul`, independent": (("mul", False, 1), ("x8_mul", False, LANES)),
    "`x8_sqr`, independent": (("sqr", False, 1), ("x8_sqr", False, LANES)),
    "`mul_many`": (("mul_loop", False, COUNT), ("mul_all", False, COUNT)),
    "`butterfly_many`": (("butterfly_loop", False, COUNT), ("butterfly_all", False, COUNT)),
}


def report(specs: tuple[str, ...]) -> str:
    if not runs_lanes_natively():
        sys.exit("this machine has no AVX-512 IFMA")
    jobs = [replace(job_with(spec, "x86_64", ("butterfly",)), lanes=LANES, kernels=("mul", "sqr")) for spec in specs]
    entrants = {
        (spec, *entrant): race.Entrant(f"{spec}_{entrant[0]}", entrant[1], max(8, 200 // entrant[2]))
        for spec in specs
        for pair in _COLUMNS.values()
        for entrant in pair
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for built in run_all(build_files, [(job,) for job in jobs], None):
            for file, text in built.files.items():
                (folder / file).write_text(text)
        sources, assembly = ([folder / f"{spec}.{ending}" for spec in specs] for ending in "cS")
        glue = [_GLUE.format(spec, count=COUNT) for spec in specs]
        library = race.link(folder, sources, assembly, glue, (one.symbol for one in entrants.values()))
        times = race.race(library, entrants, ROUNDS)

    def cell(spec: str, column: str) -> str:
        scalar, lanes = (times[spec, *entrant] / entrant[2] for entrant in _COLUMNS[column])
        return f"{lanes:.1f} / {scalar:.1f} = **{scalar / lanes:.1f}×**"

    rows = [[spec, *(cell(spec, column) for column in _COLUMNS)] for spec in specs]
    return f"Processor: {processor()}.\n\n{table([['spec', *_COLUMNS], *rows])}"


if __name__ == "__main__":
    if sys.argv[1:]:
        print(report(tuple(sys.argv[1:])))
    else:
        rewrite(DOCS / "lanes.md", {"lanes": report(SPECS)})
