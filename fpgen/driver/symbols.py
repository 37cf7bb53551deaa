"""Fields that one command builds must link into one program."""

from collections.abc import Iterable

from fpgen.base.errors import InputError
from fpgen.contract.curve_api import SCALARS, functions_of
from fpgen.contract.helpers import EXPORTS, HELPERS
from fpgen.contract.lanes import batched, lane_kernels
from fpgen.spec import Job

_TYPES = ("limb", "element", "fp2")


def require_distinct_symbols(jobs: Iterable[Job]) -> None:
    owners: dict[tuple[str, str], str] = {}
    for job in jobs:
        for symbol in (f"{job.name}_{name}" for name in _names(job)):
            if (owner := owners.setdefault((job.target, symbol), job.name)) != job.name:
                raise InputError(
                    f"the fields {owner} and {job.name} would both define {symbol}; "
                    "give one another `name`, or rename its formula, constant or power"
                )


def _names(job: Job) -> list[str]:
    """What may follow the field's name in its header."""
    helpers = [name for name, helper in HELPERS.items() if job.square_of_i or not helper.is_over_fp2]
    names = [*job.signatures, *job.exported_constants, *dict(job.powers), *helpers, *EXPORTS, *_TYPES]
    if job.curve and job.scalar_job:
        names += ["point", *functions_of(job.curve), *(f"{SCALARS}_{name}" for name in _names(job.scalar_job))]
    names += [f"{name}_many" for name in batched(job.signatures)]
    return [*names, *lane_kernels(job.signatures)] if job.has_lanes else names
