"""Formulas against the same formulas by calls, in modelled Cortex-M4 cycles."""

from collections.abc import Mapping
from statistics import geometric_mean

from benchmarks.cell import Cell
from fpgen.backends.asm_compiler import scheduler_for
from fpgen.base.workers import run_all
from fpgen.spec import Job, load_spec, spec_from_mapping

_CONSTANTS = {"a24": 121666, "a": -1, "b": "1/7", "d": "1/11"}
_FORMULAS = ("montgomery_step", "jacobian_double_a0", "jacobian_double_am3", "edwards_double")
_SPECS = ("m127", "p25519", "sqisign1", "bn254", "p256", "secp256k1", "bls12_381", "p384")


def job_with(
    spec: str,
    target: str,
    formulas: tuple[str, ...],
    constants: Mapping[str, object] | None = None,
    cpu: str | None = None,
) -> Job:
    keys = {"constants": {**_CONSTANTS, **(constants or {})}, "formulas": {name: name for name in formulas}}
    keys = keys if formulas else {}
    return spec_from_mapping(load_spec(spec).job(target, cpu).as_spec() | keys).job(target)


def _cells(spec: str) -> list[Cell]:
    scheduler = scheduler_for(job_with(spec, "arm-thumb2", _FORMULAS))
    return [
        Cell(spec, name, "calls", scheduler.best(name).cycles, scheduler.by_calls(name).cycles) for name in _FORMULAS
    ]


def measure() -> list[Cell]:
    return [cell for cells in run_all(_cells, [(spec,) for spec in _SPECS], None) for cell in cells]


def verdict(cells: list[Cell]) -> str:
    ratios = [cell.ratio for cell in cells]
    return f"Geometric mean: **{geometric_mean(ratios):.2f}** of the cycles by calls. The worst is {max(ratios):.2f}."
