"""The constants and the power that the C round a curve's programs takes from its field."""

from dataclasses import replace

from fpgen.contract.curve import EDWARDS, MONTGOMERY, square_roots
from fpgen.spec import Job


def with_curve_constants(job: Job) -> Job:
    curve, p = job.curve, job.prime
    assert curve
    constants = dict(zip(("curve_gx", "curve_gy"), curve.generator))
    powers = {}
    if curve.model == EDWARDS:
        constants |= {"curve_a": curve.a, "curve_d": curve.d}
        if p % 8 != 1:  # then the root of a ratio takes one power, and no inversion
            powers["curve_root"] = (p - 3) // 4 if p % 4 == 3 else (p - 5) // 8
        if p % 8 == 5:
            constants["curve_i"] = square_roots(-1, p)[0]
    elif curve.model != MONTGOMERY:
        constants |= {"curve_a": curve.a, "curve_b": curve.b}
    all_constants = dict(job.constants) | {name: (value,) for name, value in constants.items()}
    return replace(job, constants=tuple(all_constants.items()), powers=(*job.powers, *powers.items()))
