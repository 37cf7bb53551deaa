"""The jobs of a bundle: one for each machine, all with the same interface and the same bytes for an element."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fpgen.backends.jobs import checked_job
from fpgen.base import cache
from fpgen.base.arithmetic import ceil_div
from fpgen.base.errors import InputError
from fpgen.contract.machines import ISAS, c, x86_64
from fpgen.spec import Job, Spec, parse_target
from fpgen.spec.settings import Setting

KNOWN_BY_SYSTEM = {"apple-m1": "defined(__APPLE__)"}
"""The cpus that a system implies. Their code takes the place of the default's there, unless the spec names a cpu."""

_WIDEST_LIMB = 64
_OF_ONE_MACHINE = ("cpu", "limb_bits", "multiplier_base")
_INTERFACE = ("name", "prime", "kernels", "nonresidue", "constants", "powers", "formulas", "curve")


def bundle_jobs(spec: Spec, targets: Sequence[str] = ()) -> list[Job]:
    """In the order in which the preprocessor tries them. Bad input is refused before any long work.

    `targets` keeps only their assembly, and changes nothing else: an element is the same in every bundle of a spec.
    """
    jobs, wanted = _jobs(spec, {}), list(map(parse_target, targets))
    if absent := [target for target in wanted if all(job.target != target for job in jobs)]:
        raise InputError(
            f"a bundle of {spec.source} has no assembly for {absent[0]}; use `fpgen build --target {absent[0]}`"
        )
    for job in jobs:
        if differing := [key for key in _INTERFACE if getattr(job, key) != getattr(jobs[0], key)]:
            place = spec.locate(differing[0], job.target if job.target in spec.overrides else jobs[0].target)
            raise InputError(f"{place}: a bundle has one `{differing[0]}` for all targets; move it out of `targets`")
    pinned = {job.radix for job in jobs if job.radix}
    if len(pinned) > 1:
        raise InputError(f"{spec.source}: a bundle has one `radix` for all targets; move it out of `targets`")
    leader = next((job for job in jobs if job.reduction != "auto"), None)
    size = ceil_div(jobs[0].prime.bit_length(), _WIDEST_LIMB) * _WIDEST_LIMB
    if pinned:
        radix = pinned.pop()
    elif leader:
        radix = 1 << size if leader.reduction.startswith("montgomery") else 1
    else:
        radix = _best_radix(next(job for job in jobs if job.target == x86_64.ISA.name))
    jobs = [replace(job, least_bits=size) for job in _jobs(spec, {"radix": radix})]
    return [job for job in jobs if not wanted or job.target in (*wanted, c.NAME)]


def _best_radix(job: Job) -> int:
    def search() -> int:
        from fpgen.backends.asm_compiler import scheduler_for

        return scheduler_for(job).field.radix

    return cache.kept(("radix", job), search)


def _jobs(spec: Spec, shared: dict[str, Any]) -> list[Job]:
    """Lazy results would differ from one target to the next, and canonical ones keep every promise of lazy ones."""
    jobs = []
    for target, cpu, limb_bits in _machines(spec):
        settings = spec.settings | spec.overrides.get(target, {})
        fixed = {"range": "canonical", "limb_bits": limb_bits, **shared}
        settings = {key: one for key, one in settings.items() if key not in _OF_ONE_MACHINE}
        settings |= {key: Setting(value=value, place=spec.locate(key, target)) for key, value in fixed.items()}
        own = {key: settings[key] for key in spec.overrides.get(target, {}) if key in settings}
        jobs.append(checked_job(replace(spec, settings=settings, overrides={target: own}), target, cpu))
    return jobs


def _machines(spec: Spec) -> list[tuple[str, str, int]]:
    """A multiplier that is a peripheral is left out: no macro says whether a chip has it, or where."""
    machines = []
    for isa in ISAS.values():
        asked = (spec.settings | spec.overrides.get(isa.name, {})).get("cpu")
        if isa.cores[0].falls_back_on:  # a bundle runs on every processor
            cpus = [isa.cpus[0]]
        elif asked and asked.value in isa.cpus:
            cpus = [asked.value]
        else:
            cpus = [*(cpu for cpu in isa.cpus if cpu in KNOWN_BY_SYSTEM), isa.cpus[0]]
        widths = [width for width, largest in isa.largest.items() if spec.prime.bit_length() <= largest]
        if isa.multiplier_base is None:
            machines += [(isa.name, cpu, width) for cpu in cpus for width in widths]
    return machines
