"""Complete a job: add its curve's programs, and find the fastest code that fits its `max_bytes`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from fpgen.backends.interface import compile_for_target
from fpgen.base import status
from fpgen.base.errors import InputError
from fpgen.contract.machines import c
from fpgen.driver.scratch import assembled, scratch_folder
from fpgen.schemes.curves import with_curve_programs
from fpgen.spec import Job
from fpgen.spec.thrift import Thrift

_DRIVER_BYTES = 512  # that a simpler comb's driver may save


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
    steps, sizes, best = [Thrift.LOOPS] if job.optimize == "size" else list(Thrift), list[int](), None
    for step in steps:
        status.announce(job.name, job.target, "fitting", str(step + 1), [str(one + 1) for one in Thrift])
        trials = list(_trials(replace(job, thrift=step), effort, job.max_bytes))
        sizes += [trial.size for trial in trials]
        if fastest := min((one for one in trials if one.size <= job.max_bytes), key=attrgetter("cycles"), default=None):
            best = min(best or fastest, fastest, key=attrgetter("cycles"))
            if not job.curve or (best is not fastest and step != Thrift.CALLED_PARTS):  # the next one may undo that
                break
    if not best:
        raise InputError(
            f"{job.name} takes at least {min(sizes):,} bytes on {job.target}, and `max_bytes` is {job.max_bytes:,}; "
            f"set it to {min(sizes)} or more, or list fewer `kernels` and `formulas`"
        )
    return best.job


def _trials(job: Job, effort: int, room: int) -> Iterator[_Trial]:
    """While there is room, one more field inverts by divsteps: first a curve's scalars, whose products are slow."""
    gains = (["scalars_keep_divsteps"] if job.curve else []) + ["keeps_divsteps"]
    for count in range(1 + len(gains) * bool(job.thrift)):
        changes: dict[str, Any] = dict.fromkeys(gains[:count], True)
        yield (trial := _with_comb(replace(job, **changes), effort, room))
        if trial.size > room:
            return


def _with_comb(job: Job, effort: int, room: int) -> _Trial:
    """A curve's comb takes the room that the code leaves."""
    if not job.curve:
        return _tried(job, effort)
    trial, element_bytes = _tried(replace(job, comb_elements=0), effort), job.limbs * job.limb_bits // 8
    elements = (room - trial.size) // element_bytes
    if job.chip.isa.bytes_per_product:  # the chip's own room may be less
        elements = min(elements, job.chip.isa.helper_costs.comb_elements)
    while elements > 0 and (larger := _tried(replace(job, comb_elements=elements), effort)).tables > trial.tables:
        if larger.size <= room:
            return larger
        fewer = larger.tables - trial.tables - max(1, larger.size - room - _DRIVER_BYTES)
        elements = min(elements - 1, fewer // element_bytes)
    return trial


@lru_cache(maxsize=32)
def _tried(job: Job, effort: int) -> _Trial:
    """A curve's cycles are roughly those of making a key, an exchange, a signature and its check."""
    compiled = compile_for_target(job := with_curve_programs(job), effort)
    cycles = {name: figures.cycles for name, figures in compiled.figures.items()}
    with scratch_folder(job.name, job.target) as folder:
        size = assembled(job, folder, compiled.assembly("")).total
    if not job.scalar_job:
        return _Trial(job, size, cycles.get("inv", 0), compiled.table_bytes)
    scalars, variable = _tried(job.scalar_job, effort), cycles.get("curve_mul") or cycles["curve_mul_split"]
    total = 2 * variable + 3 * (cycles.get("curve_mul_base", variable) + cycles["inv"]) + 2 * scalars.cycles
    return _Trial(job, size + scalars.size, total, compiled.table_bytes)
