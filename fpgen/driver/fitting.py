"""Complete a job: add its curve's programs, and find the fastest code that fits its `max_bytes`."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fpgen.backends.interface import compile_for_target
from fpgen.base import status
from fpgen.base.errors import InputError
from fpgen.contract.machines import c
from fpgen.schemes.curves import with_curve_programs
from fpgen.spec import Job
from fpgen.spec.model import LOOPS

_SLACK = 48  # bytes, for a driver that grows with its comb


class _Trial(NamedTuple):
    job: Job
    size: int
    cycles: int
    tables: int  # bytes


def completed(job: Job, effort: int) -> Job:
    if job.max_bytes is None:
        return with_curve_programs(job)
    element_bytes = job.limbs * job.limb_bits // 8
    if job.target == c.NAME:  # its compiler decides its size, so only the tables are held to it
        most = min(job.chip.isa.helper_costs.comb_elements, job.max_bytes // 2 // element_bytes)
        return with_curve_programs(replace(job, comb_elements=most))
    beside = _tried(job.scalar_job, effort).size if job.scalar_job else 0
    best, least = None, None
    for trial in _trials(job, effort, job.max_bytes - beside):
        least = min(trial.size + beside, least or trial.size + beside)
        if trial.size + beside <= job.max_bytes:
            if best and trial.cycles > best.cycles:
                break
            best = trial
            if not job.curve:
                break
    if not best:
        raise InputError(
            f"{job.name} takes at least {least:,} bytes on {job.target}, and `max_bytes` is {job.max_bytes:,}; "
            f"set it to {least} or more, or list fewer `kernels` and `formulas`"
        )
    return best.job


def _trials(job: Job, effort: int, room: int) -> Iterator[_Trial]:
    """From the fastest code to the smallest. A curve's comb takes the room that the code leaves."""
    for thrift in range(LOOPS if job.optimize == "size" else 0, LOOPS + 1):
        status.announce(job.name, job.target, "fitting", str(thrift + 1), [str(one + 1) for one in range(LOOPS + 1)])
        trial = _tried(replace(job, thrift=thrift), effort)
        if job.curve and (trial.tables or job.optimize == "size"):
            spare = room - (trial.size - trial.tables) - _SLACK
            trial = _tried(replace(trial.job, comb_elements=max(0, 8 * spare // (job.limbs * job.limb_bits))), effort)
            if trial.size > room and trial.job.comb_elements:
                trial = _tried(replace(trial.job, comb_elements=0), effort)
        yield trial


def _tried(job: Job, effort: int) -> _Trial:
    from fpgen.judge.emulate import assemble

    compiled = compile_for_target(job := with_curve_programs(job), effort)
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        ((name, text),) = compiled.assembly("").items()
        Path(scratch, name).write_bytes(text.encode())
        sections = assemble(Path(scratch, name), job.target, cpu=job.cpu).sections
    cycles = {name: figures.cycles for name, figures in compiled.figures.items()}
    variable = cycles.get("curve_mul") or cycles.get("curve_mul_split", 0)
    total = variable + cycles.get("curve_mul_base", variable)
    return _Trial(job, sum(len(section.data) for section in sections), total, compiled.table_bytes)
