"""Any candidate that the search could keep is right: Hypothesis draws the prime, the spec and the choices."""

import pytest
from hypothesis import Phase, given, settings

from fpgen.driver.pipeline import Options, emit_files
from tests.backends.drawn import MACHINES, generators, random_compilation, random_job


def passes_the_checker(rng, machine, most_limbs):
    job = random_job(rng, machine, most_limbs)
    built = emit_files(random_compilation(job, rng), Options())
    assert tuple(built.manifest.kernels) == tuple(job.signatures)
    assert built.manifest.reduction == job.reduction


@pytest.mark.parametrize("machine", MACHINES, ids=str)
@settings(max_examples=2, derandomize=True, deadline=None, phases=[Phase.generate])
@given(rng=generators)
@pytest.mark.sampled(2)
def test_random_schedules(machine, rng):
    passes_the_checker(rng, machine, most_limbs=9)


@pytest.mark.slow
@pytest.mark.parametrize("machine", MACHINES, ids=str)
@settings(max_examples=150, derandomize=True, deadline=None, phases=[Phase.generate])
@given(rng=generators)
def test_many_random_schedules(machine, rng):
    passes_the_checker(rng, machine, most_limbs=18)
