"""A curve's scalar multiplications, as programs. The methods are chosen by cost, from the curve's shape."""

from dataclasses import replace

from fpgen.contract.curve import EDWARDS, WEIERSTRASS
from fpgen.schemes.curves import edwards, montgomery, weierstrass
from fpgen.schemes.curves.choice import Budget
from fpgen.schemes.curves.text import Written
from fpgen.spec import Job


def curve_programs(job: Job) -> Written:
    assert job.curve
    model = {WEIERSTRASS: weierstrass, EDWARDS: edwards}.get(job.curve.model, montgomery)
    written: Written = model.programs(job.curve, Budget.of(job))
    return written


def with_curve_programs(job: Job) -> Job:
    if not job.curve:
        return job
    own = tuple(formula for formula in job.formulas if not formula.is_derived)
    return replace(job, formulas=own + curve_programs(job).formulas(job.prime))
