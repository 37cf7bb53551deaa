"""Whatever the compiler can emit must be provable."""

import random

import pytest

from tests.judge.judged import TARGETS, assert_kernels_proved, generate, manifest_of, write_files

from tests.backends.drawn import MACHINES, random_compilation, random_job  # isort: skip

from fpgen.backends.asm.target import RegisterBudget
from fpgen.backends.asm_compiler import Compilation, compile_job, layouts, machine_for
from fpgen.backends.jobs import checked_job
from fpgen.backends.search import Scheduler
from fpgen.compiler.algorithms import REDUCTIONS
from fpgen.judge.prove import prove_directory
from fpgen.spec import bundled_names, load_spec, spec_from_mapping

PRIME_FOR = {
    "montgomery": "2^73*3^30 - 1",
    "montgomery-shifted": "2^73*3^30 - 1",
    "barrett": "2^73*3^30 - 1",
    "special-radix": "2^73*3^30 - 1",
    "pseudo-mersenne": "2^130 - 5",
    "solinas": "2^192 - 2^64 - 1",
}


def assert_proved(folder):
    assert prove_directory(folder) == list(manifest_of(folder).kernels)


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sampled(3)
def test_every_reduction(tmp_path, target, reduction):
    assert_kernels_proved(
        generate(tmp_path, target, PRIME_FOR[reduction], reduction=reduction, kernels=("redc", "sqr"))
    )


@pytest.mark.parametrize("levels", [1, 2, 3])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sampled(5)
def test_every_karatsuba_level(tmp_path, target, levels):
    prime = "2^521 - 1" if "64" in target else "2^255 - 19"
    assert_kernels_proved(generate(tmp_path, target, prime, karatsuba=levels, kernels=("mul_wide", "sqr_wide")))


# A spec, its target and kernel, and the choices that bring the case about.
HARD_CASES = {
    "a row's lowest product is its quotient limb": (
        {"prime": "2^320 - 2^208 + 2^64 + 1"},
        "aarch64",
        "redc",
        {"modulus": "p"},
    ),
    "a row's first carry is known": (
        {"prime": 3, "range": "lazy"},
        "aarch64",
        "fp2_mul",
        {"form": "calls", "sparse constants": "multiplier"},
    ),
    "a top limb of 1 leaves a column of cross products empty": (
        {"prime": "2^192 + 133"},
        "aarch64",
        "sqr",
        {"karatsuba": 0, "square": "double the cross products"},
    ),
    "a square's top word has room for just one carry": (
        {
            "prime": "2^320 - 2^256 + 0xb4fd51e8602fe80d*2^128 - 1",
            "karatsuba": 0,
            "targets": {"aarch64": {"cpu": "neoverse-v2"}},
        },
        "aarch64",
        "sqr",
        {"square": "double the cross products", "sparse modulus": "long chains", "sparse constants": "shifts"},
    ),
    "a fold adds and subtracts one shifted number": (
        {"prime": "2^384 - 2^128 - 2^96 + 2^32 - 1", "reduction": "pseudo-mersenne"},
        "aarch64",
        "redc",
        {"sparse gap": "shifts"},
    ),
    "a spill's store sinks past a long run of loads": (
        {"prime": "2^159 + 299", "karatsuba": 1},
        "arm-thumb2",
        "mul",
        {
            "middle term": "subtractive",
            "correction": "mask",
            "product tiles": 0,
            "deferred words": 0,
            "reduction tiles": 5,
            "registers": RegisterBudget(12, 14),
        },
    ),
    "a word with a lower bound is cut twice": (
        {"prime": "2^97 - 141", "range": "lazy", "reduction": "pseudo-mersenne"},
        "msp430x",
        "fp2_mul",
        {"form": "three products", "fold": "at the prime's length"},
    ),
}


@pytest.mark.parametrize("case", HARD_CASES)
def test_schedules_that_are_hard_to_prove(tmp_path, case):
    spec, target, kernel, choices = HARD_CASES[case]
    job = spec_from_mapping({"name": "f", "reduction": "montgomery", **spec}).job(target)
    machine, policy = machine_for(job)
    scheduler = Scheduler(layouts(job, machine, job.reduction)[0], machine, policy, effort=0.1, fixed=choices)
    kernels = [scheduler.best(name) for name in dict.fromkeys([*scheduler.best(kernel).routine.calls, kernel])]
    assert_kernels_proved(write_files(tmp_path, Compilation(job, scheduler, kernels, {kernel})))


@pytest.mark.parametrize("seed", [*range(10), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(10, 592))])
@pytest.mark.sampled(2)
def test_random_primes_and_schedules(tmp_path, seed):
    rng = random.Random(seed)
    job = random_job(rng, MACHINES[seed % len(MACHINES)], most_limbs=5 if seed < 400 else 14)
    assert_proved(write_files(tmp_path, random_compilation(job, rng)))


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", bundled_names("."))
def test_bundled_specs(tmp_path, name, target):
    assert_proved(write_files(tmp_path, compile_job(checked_job(load_spec(name), target))))
