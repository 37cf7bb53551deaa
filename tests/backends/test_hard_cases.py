"""Inputs that have broken other tools."""

import re

import gmpy2
import pytest

import fpgen
from fpgen.spec import TARGETS
from tests.backends.built_fields import Runner, built

NO_SPARE_BIT = 2**192 - 2**64 - 1
every_target = pytest.mark.parametrize("target", TARGETS)


@every_target
@pytest.mark.parametrize("p", [3, 2**32 - 5])
@pytest.mark.sampled(3)
def test_a_prime_of_one_limb(p, target, tmp_path):
    call = Runner(built(p, target), tmp_path)
    assert call.manifest.limbs == 1
    for a in (0, 1, 2, p - 1):
        for b in (0, 1, p - 1):
            assert call("mul", a, b) * call.manifest.radix % p == a * b % p
            assert call("sub", a, b) == (a - b) % p


@every_target
@pytest.mark.sampled(3)
def test_sums_and_montgomery_results_overflow_the_top_limb(target, tmp_path):
    p = NO_SPARE_BIT
    call = Runner(built(p, target, reduction="montgomery", range="lazy"), tmp_path)
    assert call.manifest.bound == p
    assert call("add", p - 1, p - 1) == p - 2
    assert call("redc", call.manifest.wide_bound - 1) == (call.manifest.wide_bound - 1) * pow(2, -192, p) % p


@every_target
@pytest.mark.sampled(2)
def test_a_result_equal_to_p_becomes_zero(target, tmp_path):
    p = NO_SPARE_BIT
    call = Runner(built(p, target, reduction="montgomery", range="lazy"), tmp_path)
    assert [call("add", 1, p - 1), call("neg", 0), call("redc", p), call("redc", 5 * p)] == [0, 0, 0, 0]


@every_target
def test_doubled_cross_terms_carry_twice(target, tmp_path):
    call = Runner(built(NO_SPARE_BIT, target, reduction="montgomery", range="lazy"), tmp_path)
    for a in (NO_SPARE_BIT - 1, 2**128 - 1, 2**191 + 2**127 + 2**63, 2**192 - 2**65):
        assert call("sqr_wide", a) == a * a


def test_a_kernel_too_long_for_its_literal_pools(tmp_path):
    p = int(gmpy2.next_prime(3**807))
    field = built(p, "arm-thumb2", kernels=("mul",))
    assert field.manifest.kernels["mul"].bytes > 3 * 4096
    # Those far from both ends are loaded from the frame.
    assert (
        0
        < len(re.findall(r"ldr.w \w+, \.L", field.files["f.S"].partition("\nf_mul:")[2].partition(".size f_mul,")[0]))
        <= 2 * field.manifest.limbs + 2
    )
    assert Runner(field, tmp_path)("mul", p - 1, p - 2) * field.manifest.radix % p == 2


def test_a_kernel_that_was_not_asked_for_stays_local(tmp_path):
    field = built(2**521 - 1, "msp430x", kernels=("sqr",))
    assert list(field.manifest.kernels) == ["sqr"]
    assert "f_redc:" in field.files["f.S"]
    assert re.findall(r"\.globl (\w+)", field.files["f.S"]) == ["f_sqr"]


@pytest.mark.parametrize("cpu", ["adx", pytest.param("x86-64", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("prime", "kernel"),
    [
        ("2^127 - 25", "add"),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("2^63 - 25", "add"),
                ("2^383 - 187", "add"),
                ("2^192 - 237", "sqr"),
                ("2^320 - 197", "mul"),
            ]
        ),
    ],
)
def test_a_fold_by_the_flags_is_proved(prime, kernel, cpu, tmp_path):
    spec = {"name": "f", "prime": prime, "range": "lazy", "reduction": "pseudo-mersenne", "kernels": [kernel]}
    (folder,) = fpgen.build(spec | {"cpu": cpu}, target="x86_64", out=tmp_path, prove=True)
    assert "top bits: in the flags" in (folder / "f.S").read_text()


@pytest.mark.parametrize("bits", [61, *(pytest.param(bits, marks=pytest.mark.slow) for bits in (127, 521, 1279))])
def test_a_mersenne_difference_takes_its_borrow_again(bits, tmp_path):
    spec = {"name": "f", "prime": f"2^{bits} - 1", "kernels": ["sub"]}
    (folder,) = fpgen.build(spec, target="x86_64", out=tmp_path, prove=True)
    assert "correction: borrow" in (folder / "f.S").read_text()
