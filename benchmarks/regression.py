"""Fail if a modelled cycle count is worse than the recorded one. `--update` records today's."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.formulas import job_with
from fpgen.backends.asm_compiler import scheduler_for
from fpgen.backends.lanes import compile_lanes
from fpgen.base.workers import run_all
from fpgen.contract import lanes as lane_contract
from fpgen.spec import TARGETS

_RECORD = Path(__file__).with_name("cycles.json")
# One prime of each shape. p751 is held by the manifests in generated/.
_SPECS = ("p434", "sqisign1", "p25519", "p256", "secp256k1", "bn254")
_KERNELS = ("add", "sub", "mul", "sqr", "fp2_mul")
_MACHINES = [*((target, None) for target in TARGETS), ("aarch64", "cortex-a57"), ("aarch64", "neoverse-v2")]
_FORMULAS = {"p25519": ("montgomery_step",), "p256": ("jacobian_double_am3",)}


def _cycles(spec: str, target: str, cpu: str | None) -> dict[str, int]:
    formulas = _FORMULAS.get(spec, ())
    job = job_with(spec, target, formulas, cpu=cpu)
    names = [name for name in (*_KERNELS, *formulas) if name in job.signatures]
    counts = {name: scheduler_for(job).best(name).cycles for name in names}
    if target == lane_contract.TARGET:
        routines = compile_lanes(replace(job, kernels=("add", "mul", "sqr")), scheduler_for(job).field)
        counts |= {routine.name: routine.cycles for routine in routines}
    return {f"{spec} {cpu or target} {name}": cycles for name, cycles in counts.items()}


def worse(recorded: dict[str, int], current: dict[str, int]) -> list[str]:
    return [f"{cell}: {old} became {current[cell]}" for cell, old in recorded.items() if current[cell] > old]


if __name__ == "__main__":
    parts = run_all(_cycles, [(spec, *machine) for spec in _SPECS for machine in _MACHINES], None)
    counts = {cell: cycles for part in parts for cell, cycles in part.items()}
    if sys.argv[1:] == ["--update"]:
        _RECORD.write_text(json.dumps(counts, indent=0) + "\n")
    elif losses := worse(json.loads(_RECORD.read_text()), counts):
        sys.exit("\n".join(["modelled cycle counts got worse:", *losses]))
    print(f"{len(counts)} modelled cycle counts are no worse than recorded")
