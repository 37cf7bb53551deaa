"""A curve's scalar multiplications, as programs. The methods are chosen by cost, from the curve's shape."""

from dataclasses import replace

from fpgen.contract.curve import EDWARDS, WEIERSTRASS, Curve
from fpgen.schemes.curves import edwards, montgomery, weierstrass
from fpgen.schemes.curves.choice import CurveBudget
from fpgen.schemes.curves.text import Written
from fpgen.spec import Job
from fpgen.spec.formulas import SpecFormula

_BESIDE_A_LADDER = 100  # elements of a table
# Percentages of its time that a microcontroller is taken to spend in one program, which set the price of its bytes.
_OF_A_FIRMWARE, _RARELY = 40, 4


def curve_programs(job: Job) -> Written:
    assert job.curve
    model = {WEIERSTRASS: weierstrass, EDWARDS: edwards}.get(job.curve.model, montgomery)
    written: Written = model.programs(job.curve, CurveBudget.of(job))
    return written


def blinded_comb(name: str, curve: Curve, job: Job) -> tuple[SpecFormula, ...]:
    """For a key exchange on a Montgomery curve, unless there is no room. Where flash is scarce, the ladder has most."""
    budget = CurveBudget.of(job)
    if not budget.is_roomy:
        budget = replace(budget, comb_elements=min(budget.comb_elements, _BESIDE_A_LADDER))
    formulas = montgomery.fixed_base(curve, budget, is_blinded=True).formulas(job.prime)
    return tuple(one._replace(name=name, share=None if budget.is_roomy else _RARELY) for one in formulas)


def with_curve_programs(job: Job) -> Job:
    if not job.curve:
        return job
    own = tuple(formula for formula in job.formulas if not formula.is_derived)
    share = None if CurveBudget.of(job).is_roomy else _OF_A_FIRMWARE
    derived = (formula._replace(share=share) for formula in curve_programs(job).formulas(job.prime))
    return replace(job, formulas=(*own, *derived))
