"""The proof that a curve's programs give k*P: it holds for what is generated, and refuses seeded faults."""

import random
import re
from dataclasses import replace
from functools import cache

import gmpy2
import pytest

from fpgen.contract.curve import EDWARDS, MONTGOMERY, WEIERSTRASS, Curve
from fpgen.contract.endomorphism import endomorphism_of
from fpgen.contract.formula import Pair, meaning_of
from fpgen.contract.formula.interpreter import evaluate
from fpgen.judge.prove.group.claims import prove_group_law
from fpgen.judge.prove.group.multiples import Multiple
from fpgen.judge.prove.symbolic.terms import Unproved
from fpgen.schemes.curves import weierstrass, with_curve_programs
from fpgen.schemes.curves.choice import CurveBudget
from fpgen.spec import load_spec, spec_from_mapping
from fpgen.spec.thrift import Thrift
from tests.schemes.small_curves import TINY


@cache
def programs(name, target="arm-thumb2", **settings):
    spec = spec_from_mapping({"name": "c", **TINY[name]}) if name in TINY else load_spec(name)
    job = with_curve_programs(replace(spec.job(target), **settings))
    return job.curve, {formula.name: formula.definition for formula in job.formulas}


def run(curve, definition, elements, k=0):
    inputs = {name: Pair(value % curve.prime, 0) for name, value in zip(definition.input_names, elements)}
    results = evaluate(meaning_of(definition, curve.prime, None).procedure, inputs, {"k": k})
    return [value.real for value in results.values()]


def given(curve, point):
    if curve.model == MONTGOMERY:
        return [point[0]]
    x, y, z = (*point, 1) if point else (0, 1, 0)
    return [5 * x, 5 * y, 5 * z, 5 * x * y][: 4 if curve.model == EDWARDS else 3]


def is_point(curve, result, point):
    if curve.model == MONTGOMERY:
        return any(result) and (curve.divided(*result) if result[1] else None) == (point and point[0])
    due = given(curve, point)
    return any(result) and all(
        (x * due[j] - result[j] * y) % curve.prime == 0 for x, y in zip(result, due) for j in (1, 2)
    )


@pytest.mark.parametrize("name", TINY)
@pytest.mark.sampled(2)
def test_every_scalar_on_a_tiny_curve(name):
    curve, found = programs(name)
    for kernel, definition in found.items():
        prove_group_law(kernel, definition, curve)
    group = [curve.multiply(k, curve.generator) for k in range(curve.order)]
    others = group if curve.model == WEIERSTRASS else [one for one in curve.points() if one != (0, 0)]
    points = [curve.identity] * (curve.model != MONTGOMERY) + random.Random(0).sample(others, 2)
    for k in range(1 << found["curve_mul"].scalars[0][1]):
        for point in points:
            assert is_point(curve, run(curve, found["curve_mul"], given(curve, point), k), curve.multiply(k, point))
        if "curve_mul_base" in found:
            assert is_point(curve, run(curve, found["curve_mul_base"], [], k), group[k % curve.order])


def test_the_joint_multiplication_is_right_or_fails():
    curve, found = programs("prime")
    definition, rng, failures = found["curve_joint_mul"], random.Random(0), 0
    procedure = meaning_of(definition, curve.prime, None).procedure
    for secret in [0, *(rng.randrange(curve.order) for _ in range(600))]:
        point, (k, v) = curve.multiply(secret, curve.generator), (rng.getrandbits(n) for _, n in definition.scalars)
        inputs = {name: Pair(one % curve.prime, 0) for name, one in zip(definition.input_names, given(curve, point))}
        results = evaluate(procedure, inputs, {"k": k, "v": v})
        failures += (failed := results.pop("failed"))
        due = curve.multiply(k + v * secret, curve.generator)
        assert failed or is_point(curve, [value.real for value in results.values()], due)
    assert 5 < failures < 100


def drawn_curve(rng, model):
    """With its points counted."""
    while True:
        p = int(gmpy2.next_prime(rng.getrandbits(rng.randint(8, 12)) + 200))
        keys = {
            "a": rng.choice([0, 1, -1, -3, rng.randrange(p)]),
            "d" if model == EDWARDS else "b": rng.randrange(1, p),
        }
        template = replace(programs({WEIERSTRASS: "prime", EDWARDS: "edwards"}.get(model, model))[0], prime=p, b=0, d=0)
        curve = replace(template, **{key: value % p for key, value in keys.items()})
        try:
            curve.require_smooth()
        except ValueError:
            continue
        points = list(curve.points())
        size = len(points) + (model != EDWARDS)
        order = max(n for n in range(2, size + 1) if size % n == 0 and gmpy2.is_prime(n))
        generator = curve.multiply(size // order, rng.choice(points))
        if order > 2 and generator != curve.identity:
            return replace(curve, generator=generator, order=order, cofactor=size // order)


@pytest.mark.parametrize("model", [WEIERSTRASS, EDWARDS, MONTGOMERY])
def test_random_curves_with_any_room_for_tables(model):
    rng, plain = random.Random(model), spec_from_mapping({"name": "c", **TINY["prime"]})
    for _ in range(12):
        curve, room = drawn_curve(rng, model), rng.choice([0, 14, 30, 100, 1000])
        job = replace(plain.job(rng.choice(["x86_64", "msp430x"])), prime=curve.prime, curve=curve, comb_elements=room)
        job = replace(job, thrift=rng.choice([Thrift.NONE, Thrift.CALLED_SUMS]))
        for formula in with_curve_programs(job).formulas:
            prove_group_law(formula.name, formula.definition, curve)
            if formula.name == "curve_mul_base":
                k = rng.getrandbits(formula.definition.scalars[0][1])
                assert is_point(curve, run(curve, formula.definition, [], k), curve.multiply(k, curve.generator))


def test_one_table_whose_top_tooth_is_past_the_end():
    curve, found = programs("ed25519", comb_elements=16)
    assert "k[258*0 + column" in found["curve_mul_base"].body
    k = (1 << 256) - 5
    assert is_point(curve, run(curve, found["curve_mul_base"], [], k), curve.multiply(k, curve.generator))


def barreto_naehrig(rng, bits):
    """A curve with a = 0 whose order is known."""
    while True:
        x = rng.getrandbits(bits // 4) + 2 ** (bits // 4)
        p = 36 * x**4 + 36 * x**3 + 24 * x**2 + 6 * x + 1
        if gmpy2.is_prime(p) and gmpy2.is_prime(order := p - 6 * x**2):
            for b in range(1, 99):
                curve = Curve(WEIERSTRASS, p, 0, b, 0, (0, 0), order, 1, "sha256")
                if (points := curve.points_at(1)) and curve.multiply(order, points[0]) is None:
                    return replace(curve, generator=points[0])


@pytest.mark.parametrize("bits", [32, 44, 57, 90])
def test_two_halves_on_a_curve_with_an_endomorphism(bits):
    rng = random.Random(bits)
    curve, budget = barreto_naehrig(rng, bits), CurveBudget.of(load_spec("k256").job("x86_64"))
    found = {one.name: one.definition for one in weierstrass.programs(curve, budget, 0).formulas(curve.prime)}
    for kernel in ("curve_mul_split", "curve_double_mul_split"):
        prove_group_law(kernel, found[kernel], curve)
    definition = found["curve_mul_split"]
    length, procedure = definition.scalars[0][1], meaning_of(definition, curve.prime, None).procedure
    inputs = {
        name: Pair(one % curve.prime, 0) for name, one in zip(definition.input_names, given(curve, curve.generator))
    }
    first, second = (rng.choice([0, 2**length - 1, rng.getrandbits(length)]) for _ in "12")
    result = [value.real for value in evaluate(procedure, inputs, {"k1": first, "k2": second}).values()]
    k = (2 * first + 1 - 2**length) + endomorphism_of(curve).factor * (2 * second + 1 - 2**length)
    assert is_point(curve, result, curve.multiply(k, curve.generator))
    mutant = replace(definition, body=re.sub(r"downto (\d+):\n  for j", "downto 0:\n  for j", definition.body))
    with pytest.raises(Unproved, match="equal or opposite"):
        prove_group_law("curve_mul_split", mutant, curve)


def changed(definition, old, new):
    """In its own text, or in that of any formula that it uses."""
    uses = tuple((name, changed(used, old, new)) for name, used in definition.uses)
    return replace(definition, body=definition.body.replace(old, new), uses=uses)


@pytest.mark.parametrize(
    ("name", "kernel", "old", "new", "cause"),
    [
        # The last digit is added by the incomplete formula, which meets equal points for one k.
        ("secp256r1", "curve_mul", "i = 62 downto 1", "i = 62 downto 0", "equal or opposite"),
        ("prime", "curve_mul", "2*i + 1 -", "2*i -", "another multiple|equal or opposite"),
        ("prime", "curve_mul", "select(is_odd, X, SX)", "X", "not the coordinates"),
        ("prime", "curve_mul", "is_odd = k[0]", "is_odd = k[1]", "another multiple"),
        ("prime", "curve_mul", "is_infinite = U == 0", "is_infinite = false", "not shown to give"),
        ("prime", "curve_mul", "W = a*U^4", "W = a*U^2", "not the coordinates"),
        ("prime", "curve_mul", "H*ZZ + X", "H*Z + X", "no law"),
        ("prime", "curve_mul", "- 2*V", "- V", "no law"),
        ("prime", "curve_mul_base", "Sum[half], AX", "Sum[0], AX", "another multiple|equal or opposite"),
        ("prime", "curve_mul_base", "base_x, base_y", "base_x, -base_y", "another multiple|no law|not shown"),
        ("prime", "curve_joint_mul", "failed = Z == 0", "failed = SZ == 0", "not shown to fail"),  # misses the last sum
        ("prime", "curve_joint_mul", "failed = Z == 0", "failed = is_infinite", "not shown to fail"),
        ("prime", "curve_joint_mul", "failed = Z == 0", "failed = Z != 0", "without a cause"),
        ("prime", "curve_joint_mul", "is_odd = v[0]", "is_odd = k[0]", "another multiple"),
        ("prime", "curve_add", "3*b*ZZ", "2*b*ZZ", "does not obey"),
        ("edwards", "curve_mul", "T[0], true", "T[0], false", "another multiple"),
        ("edwards", "curve_mul", "(2*d)*T", "d*T", "no law"),
        ("edwards3", "curve_mul_base", "plus(E[digit - 1]", "plus(E[0]", "another multiple"),
        ("montgomery", "curve_mul", "swap xor k[i]", "k[i]", "another multiple"),
        ("montgomery", "curve_mul", "BB + a24*E", "AA + a24*E", "no law"),
    ],
    ids=lambda value: value[:20],
)
def test_a_seeded_fault_is_refused(name, kernel, old, new, cause):
    curve, found = programs(name)
    mutant = changed(found[kernel], old, new)
    assert mutant != found[kernel]
    with pytest.raises(Unproved, match=cause):
        prove_group_law(kernel, mutant, curve)


def test_a_multiple_that_is_never_zero_by_the_test_never_is():
    rng, passed = random.Random(0), 0
    for _ in range(3000):
        order, scale = rng.choice([11, 13, 31, 37]), rng.randrange(1, 11)
        weights = [scale * rng.choice([2, -2, 4, 8, -4, 16, 3]) for _ in range(rng.randint(0, 3))]
        constant = scale * rng.randint(-9, 9)
        terms = [(("P", 0), constant), *((("P", 1 << at), weight) for at, weight in enumerate(weights))]
        if Multiple(terms, {"P": order}).is_never_zero:
            passed += bool(weights)
            sums = (sum(one for at, one in enumerate(weights) if (bits >> at) % 2) for bits in range(8))
            assert all((constant + total) % order for total in sums)
    assert passed > 50
