"""The cycles that the search minimises are those that the code takes in the emulator."""

import shutil

import pytest

from benchmarks import a64_trace, aarch64
from benchmarks.regression import worse
from fpgen.backends.asm_compiler import scheduler_for
from fpgen.spec import spec_from_mapping
from tests.backends.built_fields import Runner, built

PRIMES = [2**127 - 1, 2**216 * 3**137 - 1, 0x30644E72E131A029B85045B68181585D97816A916871CA8D3C208C16D87CFD47]


@pytest.mark.parametrize(
    ("target", "cpu", "prime"),
    [
        *(("arm-thumb2", "cortex-m4", prime) for prime in PRIMES[:2]),
        ("arm-thumb2", "cortex-m4f", PRIMES[2]),
        *(("msp430x", None, prime) for prime in PRIMES),
    ],
    ids=lambda value: f"{value.bit_length()} bits" if isinstance(value, int) else None,
)
@pytest.mark.sampled(2)
def test_modelled_cycles_are_the_emulator_s(prime, target, cpu, tmp_path):
    call = Runner(built(prime, target, cpu, range="lazy"), tmp_path)
    for kernel, record in call.manifest.kernels.items():
        call(kernel)
        # Unicorn ends a block at each KiB, and a load after a block's end is not counted as pipelined.
        slack = 0 if target == "msp430x" else 2 + call.run.cycles // 100
        assert 0 <= call.run.cycles - record.cycles <= slack, kernel


@pytest.mark.skipif(not shutil.which("llvm-mca-19"), reason="llvm-mca-19 is not installed")
@pytest.mark.parametrize("prime", [2**255 - 19, PRIMES[1]], ids=lambda prime: f"{prime.bit_length()} bits")
@pytest.mark.parametrize("cpu", ["neoverse-n1", "neoverse-v2"])
@pytest.mark.sampled(3)
def test_modelled_cycles_are_close_to_llvm_s(prime, cpu, tmp_path):
    call = Runner(built(prime, "aarch64", cpu, range="lazy", kernels=("mul", "sqr")), tmp_path)
    for kernel, record in call.manifest.kernels.items():
        judged = aarch64.mca_cycles(call.image, f"f_{kernel}", cpu)
        assert record.cycles == pytest.approx(judged, rel=0.08), kernel


def test_a_limb_product_takes_the_a57_seven_cycles():
    product = [("mul", "x2, x0, x1"), ("umulh", "x3, x0, x1")]
    assert a64_trace.cycles(product, "cortex-a57", 1000) == pytest.approx(7, abs=0.02)


@pytest.mark.parametrize("prime", [2**255 - 19, PRIMES[2]], ids=lambda prime: f"{prime.bit_length()} bits")
@pytest.mark.sampled(2)
def test_the_a57_s_code_is_as_fast_there_as_the_default(prime, tmp_path):
    calls = {}
    for cpu in ("cortex-a57", "armv8-a"):
        (tmp_path / cpu).mkdir()
        calls[cpu] = Runner(built(prime, "aarch64", cpu, range="lazy", kernels=("mul", "sqr")), tmp_path / cpu)
    for kernel, record in calls["cortex-a57"].manifest.kernels.items():
        own, default = (aarch64.cycles(call.image, f"f_{kernel}", "cortex-a57") for call in calls.values())
        assert own <= default * 1.02 and record.cycles == pytest.approx(own, rel=0.08), kernel


@pytest.mark.parametrize("prime", [2**521 - 1, 2**192 - 2**64 - 1], ids=lambda prime: f"{prime.bit_length()} bits")
@pytest.mark.sampled(2)
def test_the_fpu_never_makes_a_kernel_slower(prime):
    spec = spec_from_mapping({"name": "f", "prime": hex(prime), "range": "lazy"})
    plain, with_fpu = (scheduler_for(spec.job("arm-thumb2", cpu), 0.3) for cpu in ("cortex-m4", "cortex-m4f"))
    for kernel in ("add", "sub", "mul", "fp2_sqr"):
        assert with_fpu.best(kernel).cycles <= plain.best(kernel).cycles, kernel


def test_the_regression_check_rejects_one_cycle_more():
    assert worse({"p434 mul": 618, "p434 add": 92}, {"p434 mul": 619, "p434 add": 91}) == ["p434 mul: 618 became 619"]
