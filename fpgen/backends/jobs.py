"""What a job may ask of any back end."""

from fpgen.base.arithmetic import ceil_div
from fpgen.base.errors import InputError
from fpgen.compiler.algorithms import REDUCTIONS
from fpgen.compiler.algorithms.products import most_levels
from fpgen.compiler.field import Shape, divides_by_radix
from fpgen.spec import Job, Spec
from fpgen.spec.document import blamed_on


def checked_job(spec: Spec, target: str, cpu: str | None = None) -> Job:
    """The spec's job for a target, refused if it asks for something that this prime cannot have."""
    job = spec.job(target, cpu)
    with blamed_on(spec.locate("radix", target)):
        if job.reduction != "auto" and not _gives_radix(job.reduction, job):
            has = "divides by the size of an element" if job.radix == 1 else "works on plain numbers, so its radix is 1"
            raise InputError(f"{job.reduction} reduction {has}; change `radix`, or leave `reduction` at auto")
    with blamed_on(spec.locate("reduction", target)):
        possible = applicable_reductions(job)
        if job.reduction not in ("auto", *possible):
            raise InputError(
                f"{job.reduction} reduction needs a prime {REDUCTIONS[job.reduction].needs}, and on {job.target} "
                f"{job.name} is not one; use auto or one of {', '.join(possible)}"
            )
    with blamed_on(spec.locate("karatsuba", target)):
        limbs = ceil_div(job.prime.bit_length(), job.limb_bits)
        if (job.karatsuba or 0) > most_levels(limbs):
            raise InputError(
                f"karatsuba: {job.karatsuba} needs at least {1 << (job.karatsuba or 0)} limbs, and on {job.target} "
                f"{job.name} has {limbs}; use auto or at most {most_levels(limbs)}"
            )
    return job


def applicable_reductions(job: Job) -> list[str]:
    fitting = [name for name, reduction in REDUCTIONS.items() if reduction.applies(Shape(job.prime), job.limb_bits)]
    return [name for name in fitting if _gives_radix(name, job)]


def _gives_radix(reduction: str, job: Job) -> bool:
    return job.radix is None or divides_by_radix(reduction) == (job.radix > 1)
