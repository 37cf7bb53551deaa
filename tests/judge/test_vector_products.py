"""AArch64's products on NEON: where they are used, the identity that the prover takes for them, and seeded faults."""

import subprocess
from itertools import product
from random import Random

import pytest

from fpgen.base.errors import CheckError
from fpgen.judge.check.kernels import check_kernel
from fpgen.judge.emulate import assemble
from fpgen.judge.emulate.toolchain import zig
from fpgen.judge.prove.folder import Prover, Variant
from fpgen.judge.prove.symbolic.halves import Halves
from fpgen.judge.prove.symbolic.terms import Terms, ones
from tests.backends.drawn import random_compilation, random_job
from tests.compiler.test_formula_kernels import check_and_prove
from tests.judge.judged import assert_kernels_proved, edit, generate, manifest_of, write_files

N1 = ("aarch64", {"cpu": "neoverse-n1"})
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 40))]
PRIME = "2^256 - 2^224 + 2^192 + 2^96 - 1"
FAULTS = [
    (r"\bumlal2\b", "umull2"),
    (r"\busra\b", "ushr"),
    (r"\btrn1\b", "zip1"),
    (r"\bzip1\b", "trn1"),
    (r"(ushr .*)#32", r"\1#31"),
    (r"#0xffffffff$", "#0xffffff"),
    (r"\.s\[1\]", ".s[0]"),
    (r"\.d\[1\]", ".d[0]"),
    (r"^ +and v.*", ""),
]


def test_four_half_products_make_the_whole_one():
    edges = [0, 1, ones(32), 1 << 32, ones(64) - ones(32), ones(64) - 1, ones(64), Random(0).getrandbits(64)]
    for bits, words in ((2, range(4)), (4, range(16)), (6, range(64)), (64, edges)):
        for x, y in product(words, repeat=2):
            assert Halves(Terms(), bits).by_halves(x, y) == (x * y % 2**bits, x * y >> bits)


@pytest.mark.parametrize(("cpu", "has_vectors"), [("neoverse-n1", True), (None, False)])
def test_only_the_n1_s_products_need_vector_registers(tmp_path, cpu, has_vectors):
    folder = generate(tmp_path, "aarch64", PRIME, kernels=("mul",), **({"cpu": cpu} if cpu else {}))
    assert ("umlal" in (folder / "f.S").read_text()) == has_vectors
    assert_kernels_proved(folder)
    command = [zig(), "clang", "--target=aarch64-linux-gnu", "-mgeneral-regs-only", "-E", folder / "f.S"]
    assert ("uses NEON" in subprocess.run(command, capture_output=True, text=True).stderr) == has_vectors


@pytest.mark.parametrize(("pattern", "replacement"), FAULTS)
def test_a_fault_in_a_lane_is_found_by_both_judges(tmp_path, pattern, replacement):
    folder = generate(tmp_path, "aarch64", PRIME, kernels=("mul",), cpu="neoverse-n1")
    edit(folder, "mul", pattern, replacement)
    manifest = manifest_of(folder)
    assert "f_mul is not proved" in Prover(folder, manifest).failure("mul")
    variant = Variant(folder / "f.S", assemble(folder / "f.S", "aarch64"), manifest)
    with pytest.raises(CheckError):
        check_kernel(variant.harnesses["mul"], "mul", 50)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_fields_and_schedules_are_proved(tmp_path, seed):
    rng = Random(seed)
    assert_kernels_proved(write_files(tmp_path, random_compilation(random_job(rng, N1, most_limbs=8), rng)))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_formulas_are_right_and_proved(tmp_path, seed):
    check_and_prove(tmp_path, Random(seed), N1)
