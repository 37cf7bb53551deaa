"""Programs that nobody chose: their meaning against Python's, and their code against their meaning."""

import random
from dataclasses import replace

import pytest

from fpgen.backends.interface import compile_for_target
from fpgen.contract.formula import Pair, meaning_of
from fpgen.contract.formula.interpreter import evaluate
from fpgen.contract.machines import ISAS
from fpgen.driver.pipeline import Options, emit_files
from fpgen.spec import spec_from_mapping
from fpgen.spec.thrift import Thrift
from tests.compiler.drawn_programs import python_values, random_program_job

MACHINES = [(name, {}) for name in ISAS]
MACHINES += [("msp430x", {"limb_bits": 16}), ("arm-thumb2", {"execute_only": True}), ("c", {"limb_bits": 32})]
MACHINES += [("arm-thumb1", {"execute_only": True})]


@pytest.mark.parametrize("seed", range(10))
def test_a_program_means_what_python_computes(seed):
    rng = random.Random(seed)
    for _ in range(10):
        job, source = random_program_job(rng, MACHINES[0], statements=8)
        definition, p = job.formulas[0].definition, job.prime
        procedure, bits = meaning_of(definition, p, None).procedure, definition.scalars[0][1]
        elements = {name: rng.choice([0, 1, p - 1, rng.randrange(p), rng.randrange(p)]) for name in "xyz"}
        k, f = rng.getrandbits(24), rng.getrandbits(1)
        got = evaluate(procedure, {name: Pair(one, 0) for name, one in elements.items()} | {"f": bool(f)}, {"k": k})
        due = python_values(source, p, dict(job.constants)["c"][0], bits, **elements, k=k, f=f)
        assert {name: int(value.real) for name, value in got.items()} == due, definition.body


def is_proved(job):
    manifest = emit_files(compile_for_target(job, effort=0.1), Options(prove=True)).manifest
    return manifest.kernels[job.formulas[0].name].proved or manifest.ir_proof


def build(seed, statements):
    job, _ = random_program_job(random.Random(seed), MACHINES[seed % len(MACHINES)], statements)
    assert is_proved(job)


@pytest.mark.parametrize("seed", range(len(MACHINES)))
@pytest.mark.sampled(2)
def test_a_random_program_is_tested_and_proved(seed):
    build(seed, statements=2)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 40))])
def test_where_bytes_are_short(seed):
    job, _ = random_program_job(random.Random(seed), MACHINES[seed % len(MACHINES)], 2 + 3 * bool(seed))
    job = replace(job, max_bytes=1 << 20, thrift=Thrift.CALLED_SUMS, keeps_divsteps=seed % 3 == 1)
    assert is_proved(job)


def test_a_small_factor_that_becomes_additions_is_proved():
    body = "for i = 1 to 2:\n  x = 3*x^2 - 2*x\nr = x"
    keys = {"optimize": "size", "kernels": [], "formulas": {"g": {"out": ["r"], "in": ["x"], "body": body}}}
    job = spec_from_mapping({"name": "f", "prime": "2^89 - 1", **keys}).job("arm-thumb2")
    assert is_proved(job)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 300))
def test_many_longer_programs(seed):
    build(seed, statements=6)


WALKS = """\
for j = 0 to 7:
  T[j] = x
  x = x + y
for i = 2 downto 0:
  for j = i + 3 downto i + 1:
    T[7 - j] = T[j + 1]*T[j - 1] + T[i]
  x = x*T[2 - i + k[2*i : 2*i + 2]]
  for j = 0 to i:
    x = x - T[j]*T[2*j + i]
r = x + T[2] - T[5]"""


@pytest.mark.parametrize(("target", "keys"), MACHINES)
@pytest.mark.sampled(len(MACHINES))
def test_arrays_walked_in_both_directions(target, keys):
    walks = {"out": ["r"], "in": ["x", "y"], "scalars": {"k": 6}, "body": WALKS}
    spec = {"name": "f", "prime": "2^89 - 1", "kernels": [], "formulas": {"g": walks}, "targets": {target: keys}}
    assert is_proved(spec_from_mapping(spec).job(target))
