"""The algorithms on the IR's interpreter, with no target: any prime, any spec, any choices, any operands."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpgen.backends.asm_compiler import layouts, machine_for
from fpgen.compiler.algorithms import Policy, kernel_program
from fpgen.compiler.field import Field, Shape
from fpgen.compiler.ir import BoundError, Choices, ops
from fpgen.compiler.ir.count import limb_products
from fpgen.compiler.ir.interpret import interpret
from fpgen.contract.kernels import FACTOR_BOUND
from fpgen.spec import load_spec
from tests.backends.drawn import MACHINES, RandomChoices, generators, random_job


def below(bound):
    """Numbers near either end, powers of two less one, and anything."""
    ends = st.integers(0, min(2, bound - 1)).flatmap(lambda step: st.sampled_from([step, bound - 1 - step]))
    return ends | st.integers(0, bound.bit_length()).map(lambda bits: (2**bits - 1) % bound) | st.integers(0, bound - 1)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(generators, st.sampled_from(MACHINES), st.booleans(), st.data())
def test_every_kernel_computes_its_formula(rng, machine, by_calls, data):
    job = random_job(rng, machine, most_limbs=14)
    target, policy = machine_for(job)
    policy = replace(policy, inline_products=0, shares_square=True, shares_reduction=True) if by_calls else policy
    field = rng.choice(layouts(job, target, job.reduction))
    p, size = field.prime, field.capacity
    a, a1, b, b1 = (data.draw(below(field.bound)) for _ in range(4))
    w, k, flag = data.draw(below(field.wide_bound)), data.draw(below(FACTOR_BOUND)), data.draw(st.sampled_from([0, 2]))
    unscale = pow(field.radix, -1, p)

    def program(kernel):
        return kernel_program(kernel, field, policy, RandomChoices(rng))

    def run(kernel):
        return interpret(
            program(kernel), {"r": b, "a": a + a1 * size, "b": b + b1 * size, "w": w, "k": k, "flag": flag}, program
        )

    expected = {
        "add": [a + b],
        "sub": [a - b],
        "neg": [-a],
        "mul": [a * b * unscale],
        "sqr": [a * a * unscale],
        "redc": [w * unscale],
        "mul_small": [a * k],
        "cmov": [a if flag else b],
        "fp2_mul": [(a * b - a1 * b1) * unscale, (a * b1 + a1 * b) * unscale],
        "fp2_sqr": [(a * a - a1 * a1) * unscale, 2 * a * a1 * unscale],
    }
    for kernel in expected.keys() & job.signatures.keys():
        result = run(kernel)["r"]
        for index, value in enumerate(expected[kernel]):
            element = result // size**index % size
            assert element < field.bound and element % p == value % p, kernel
    assert run("mul_wide")["w"] == a * b
    assert run("sqr_wide")["w"] == a * a
    swapped = run("cswap")
    assert (swapped["a"] % size, swapped["b"] % size) == ((b, a) if flag else (a, b))


def test_the_interpreter_rejects_a_false_bound():
    p = load_spec("p256").prime
    program = kernel_program("add", Field(p, 64, 64, "montgomery", p), Policy(), Choices())
    lemma = next(op for op in program.ops if isinstance(op, ops.Lemma))
    program.ops.append(ops.Lemma(replace(lemma.x, max=p - 2)))
    with pytest.raises(BoundError):
        interpret(program, {"a": p - 1, "b": 0})


@pytest.mark.parametrize(
    ("spec", "reduction", "count"),
    [
        ("p751", "montgomery", 84),
        ("p751", "montgomery-shifted", 72),
        ("p765", "montgomery", 72),
        ("csidh512", "montgomery", 72),
    ],
)
def test_redc_needs_the_published_number_of_multiplications(spec, reduction, count):
    p = load_spec(spec).prime
    assert limb_products(kernel_program("redc", Field(p, 64, 64, reduction, p), Policy(), Choices())) == count


@pytest.mark.parametrize(("levels", "count"), [(0, 256), (1, 192), (2, 144), (3, 108)])
def test_karatsuba_levels_are_obeyed(levels, count):
    p = 2**1024 - 105
    program = kernel_program("mul_wide", Field(p, 64, 64, "montgomery", p), Policy(karatsuba=levels), Choices())
    assert limb_products(program) == count


@pytest.mark.parametrize(
    ("spec", "form"),
    [
        ("m127", "Mersenne: 2^127 - 1"),
        ("p25519", "pseudo-Mersenne: 2^255 - 19"),
        ("p256", "Solinas: 2^256 - 2^224 + 2^192 + 2^96 - 1"),
        ("p751", "Montgomery-friendly: 2^372 * f - 1, f of 379 bits"),
        ("bn254", "no special form"),
    ],
)
def test_the_shape_comes_from_the_value(spec, form):
    assert form in Shape(load_spec(spec).prime).describe()
