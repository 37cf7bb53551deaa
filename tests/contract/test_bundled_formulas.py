"""The bundled formulas against PARI/GP's curves, isogenies and field extensions, which know nothing of their text."""

import json
import random
import subprocess

import pytest

import fpgen
from fpgen.contract.formula import Integers, parse
from fpgen.spec import spec_from_mapping
from fpgen.spec.formulas import bundled_formulas
from tests.judge.judged import needs

pytestmark = needs("gp")

P = 2**61 - 1
SIDH_PRIME = 2**13 * 3**7 - 1
KUMMER_PRIME = 2**127 - 1
KUMMER_ORDER = 2**250 - 0x334D69820C75294D2C27FC9F9A154FF47730B4B840C05BD


def gp(script):
    """The value of the last expression: integers and vectors of them."""
    *steps, last = script.strip().split("\n")
    text = "".join(f"{step.strip()};\n" for step in ["setrand(1)", *steps]) + f"print({last.strip()})\n"
    result = subprocess.run(["gp", "-q"], input=text, capture_output=True, text=True, check=True)
    assert not result.stderr
    return json.loads(result.stdout)


def run(name, prime, constants, *arrays, **flags):
    """The outputs, end to end."""
    constants = {
        key: list(map(str, value)) if isinstance(value, list) else str(value) for key, value in constants.items()
    }
    spec = {"prime": str(prime), "formulas": {"g": name}} | ({"constants": constants} if constants else {})
    definition = spec_from_mapping(spec).job("x86_64").formulas[0].definition
    inputs = {array.name: values for array, values in zip((*definition.inouts, *definition.ins), arrays, strict=True)}
    results = parse(definition, prime, -1).evaluate(Integers(prime, flags), inputs)
    return [value for values in results.values() for value in values]


def ratio(x, z, power=1):
    return x * pow(z, -power, P) % P


def weierstrass(a):
    """b, then P, Q, 2P and P + Q."""
    return gp(f"""
        b = 0; until(!#polrootsmod(x^3 + {a}*x + b, {P}), b++); E = ellinit([{a}, b], {P})
        P = random(E); Q = random(E)
        concat(b, lift([P, Q, elladd(E, P, P), elladd(E, P, Q)]))""")


def jacobian(point, z):
    return [point[0] * z**2, point[1] * z**3, z]


@pytest.mark.parametrize(("a", "doubling"), [(0, "jacobian_double_a0"), (-3, "jacobian_double_am3")])
def test_jacobian_formulas(a, doubling):
    _, p, q, twice, total = weierstrass(a)
    for name, arrays, expected in [
        (doubling, [jacobian(p, 5)], twice),
        ("jacobian_add_unchecked", [jacobian(p, 5), jacobian(q, 7)], total),
        ("jacobian_add_affine_unchecked", [jacobian(p, 5), q], total),
    ]:
        x, y, z = run(name, P, {}, *arrays)
        assert [ratio(x, z, 2), ratio(y, z, 3)] == expected, name


@pytest.mark.parametrize("a", [0, -3, 123456789])
def test_the_complete_addition_has_no_exception(a):
    b, p, q, twice, total = weierstrass(a)
    first, infinity, opposite = [5 * p[0], 5 * p[1], 5], [0, 1, 0], [p[0], -p[1], 1]
    for other, expected in [([7 * q[0], 7 * q[1], 7], total), ([*p, 1], twice), (infinity, p)]:
        x, y, z = run("complete_add", P, {"a": a, "b": b}, first, other)
        assert [ratio(x, z), ratio(y, z)] == expected
    x, y, z = run("complete_add", P, {"a": a, "b": b}, first, opposite)
    assert x == z == 0 != y


def test_montgomery_formulas():
    p, q, difference, twice_p, twice_q, total = gp(f"""
        E = ellinit([0, 486662, 0, 1, 0], {P}); P = random(E); Q = random(E)
        [lift(R[1]) | R <- [P, Q, ellsub(E, P, Q), elladd(E, P, P), elladd(E, Q, Q), elladd(E, P, Q)]]""")
    constants, first, second = {"a24": 121666}, [5 * p, 5], [7 * q, 7]
    assert ratio(*run("xdbl", P, constants, first)) == twice_p
    assert ratio(*run("xdbl_projective", P, {}, first, [3 * 121666, 3])) == twice_p
    assert ratio(*run("xadd", P, {}, first, second, [3 * difference, 3])) == total
    for swap, twice in enumerate([twice_p, twice_q]):
        x2, z2, x3, z3 = run("montgomery_step", P, constants, first, second, [difference], swap=swap)
        assert (ratio(x2, z2), ratio(x3, z3)) == (twice, total)


@pytest.mark.parametrize(("a", "addition"), [(-1, "edwards_add_am1"), (-1, "edwards_add"), (5, "edwards_add")])
def test_edwards_formulas_by_way_of_the_equivalent_weierstrass_curve(a, addition):
    p, q, twice, total = gp(f"""
        a = Mod({a}, {P}); d = Mod(11, {P}); A = 2*(a + d)/(a - d); B = 4/(a - d)
        E = ellinit([0, A/B, 0, 1/B^2, 0]); P = random(E); Q = random(E)
        [lift([R[1]/R[2], (B*R[1] - 1)/(B*R[1] + 1)]) | R <- [P, Q, elladd(E, P, P), elladd(E, P, Q)]]""")
    first, second = ([x * z, y * z, z, x * y * z] for (x, y), z in ((p, 5), (q, 7)))
    for name, arrays, expected in [(addition, [first, second], total), ("edwards_double", [first], twice)]:
        x, y, z, t = run(name, P, {"a": a, "d": 11}, *arrays)
        assert [ratio(x, z), ratio(y, z)] == expected and (x * y - z * t) % P == 0


SUPERSINGULAR = f"""
    i = ffgen(Mod(1, {SIDH_PRIME})*(x^2 + 1), 'i); pair(z) = [polcoef(z.pol, 0), polcoef(z.pol, 1)]
    E = ellinit([0, 6, 0, 1, 0], i); P = random(E)"""


def fp2_checks(values, *conditions):
    """PARI's verdict on each condition, with the named lists of pairs as vectors over F_p^2."""
    vectors = [f"{name} = [{', '.join(f'{x} + {y}*i' for x, y in zip(v[::2], v[1::2]))}]" for name, v in values.items()]
    return gp("\n".join([SUPERSINGULAR, *vectors, f"[{', '.join(conditions)}]"]))


def test_sidh_doubling_and_tripling():
    point = [*gp(f"{SUPERSINGULAR}\npair(5*P[1])"), 5, 0]
    twice, thrice = (run(name, SIDH_PRIME, {}, point, [24, 0, 12, 0]) for name in ("sidh_double", "sidh_triple"))
    conditions = [f"{name}[1]/{name}[2] == ellmul(E, P, {n})[1]" for name, n in (("D", 2), ("T", 3))]
    assert fp2_checks({"D": twice, "T": thrice}, *conditions) == [1, 1]


@pytest.mark.parametrize("degree", [2, 3, 4])
def test_sidh_isogenies_are_those_of_velu(degree):
    kernel, x, velu = gp(f"""{SUPERSINGULAR}
        until(ellorder(E, K) == {degree} && K[1]^3 != K[1], K = ellmul(E, random(E), {(SIDH_PRIME + 1) // degree}))
        [F, f] = ellisogeny(E, K); Q = elladd(E, P, P); R = elladd(E, Q, P); S = elladd(E, R, P)
        [X, Y, Z] = [ellisogenyapply(f, T)[1] | T <- [P, Q, R]]
        [pair(K[1]), [pair(T[1]) | T <- [P, Q, R]], concat(pair(ellinit(F).j), pair((X - Y)/(X - Z)))]""")
    results = run(f"isogeny{degree}_curve", SIDH_PRIME, {}, [3 * kernel[0], 3 * kernel[1], 3, 0])
    images = [v for one in x for v in run(f"isogeny{degree}_point", SIDH_PRIME, {}, [*one, 1, 0], results[4:])]
    coefficient = "2*(e[1] + e[2])/(e[1] - e[2])" if degree == 3 else "4*e[1]/e[2] - 2"
    # Isomorphic curves have one j, and x-coordinates that differ by an affine map.
    assert fp2_checks(
        {"e": results[:4], "v": velu, "m": images},
        f"(G = ellinit([0, {coefficient}, 0, 1, 0])).j == v[1]",
        "(m[1]/m[2] - m[3]/m[4])/(m[1]/m[2] - m[5]/m[6]) == v[2]",
        "ellmul(G, [m[1]/m[2], ellordinate(G, m[1]/m[2])[1]], 2)[1] == m[3]/m[4]",
    ) == [1, 1, 1]


@pytest.mark.parametrize(("name", "powers"), [("fp6_mul", [0, 2, 4]), ("fp12_mul", [0, 2, 4, 1, 3, 5])])
def test_tower_products_are_those_of_polynomials(name, powers):
    rng = random.Random(name)
    a, b = ([rng.randrange(P) for _ in range(2 * len(powers))] for _ in "ab")
    a_text, b_text = (" + ".join(f"({x} + {y}*i)*w^{n}" for x, y, n in zip(v[::2], v[1::2], powers)) for v in (a, b))
    assert run(name, P, {"xi": [9, 1]}, a, b) == gp(f"""
        w = 'w; i = ffgen(Mod(1, {P})*(x^2 + 1), 'i); r = (({a_text})*({b_text})) % (w^6 - 9 - i)
        concat([[polcoef(z.pol, 0), polcoef(z.pol, 1)] | z <- [polcoef(r, n) | n <- {powers}]])""")


def test_butterflies_make_a_fourier_transform_and_undo_it():
    p, values = 257, [3, 1, 4, 1, 5, 9, 2, 6]

    def transform(xs, root):
        if len(xs) == 1:
            return xs
        evens, odds = transform(xs[::2], root**2), transform(xs[1::2], root**2)
        pairs = [run("butterfly", p, {}, [u], [v], [root**k]) for k, (u, v) in enumerate(zip(evens, odds))]
        return [pair[half] for half in (0, 1) for pair in pairs]

    assert transform(values, 4) == gp(f"[lift(subst(Polrev({values}), x, Mod(4, {p})^k)) | k <- [0..7]]")
    u, v = run("butterfly", p, {}, [3], [5], [4])
    assert run("inverse_butterfly", p, {}, [u], [v], [pow(4, -1, p)]) == [6, 10]


def test_the_kummer_step_finds_the_order_of_gaudry_and_schosts_jacobian():
    p, identity = KUMMER_PRIME, [-11, 22, 19, 3]
    duals = run("hadamard", p, {}, identity)
    constants = {
        f"{letter}{n + 1}": pow(v, -1, p) for letter, vs in (("k", identity), ("h", duals)) for n, v in enumerate(vs)
    }
    definition = spec_from_mapping({"prime": p, "constants": constants, "formulas": {"g": "kummer_step"}})
    step = parse(definition.job("x86_64").formulas[0].definition, p, -1)

    def multiple(point, scalar):
        pair, wrapped = [identity, point], [point[0] * pow(other, -1, p) for other in point[1:]]
        for bit in map(int, bin(scalar)[2:]):
            result = step.evaluate(Integers(p), {"p": pair[bit], "q": pair[1 - bit], "w": wrapped})
            pair[bit], pair[1 - bit] = result["p"], result["q"]
        return [coordinate * identity[0] * pow(pair[0][0], -1, p) % p for coordinate in pair[0]]

    points = gp(f"""
        [a, b, c, d] = Mod({identity}, {p}); [A, B, C, D] = [a+b+c+d, a+b-c-d, a-b+c-d, a-b-c+d]
        E = 4*a*b*c*d*(A*B*C*D/((a*d - b*c)*(a*c - b*d)*(a*b - c*d)))^2
        F = (a^2-b^2-c^2+d^2)/(a*d-b*c); G = (a^2-b^2+c^2-d^2)/(a*c-b*d); H = (a^2+b^2-c^2-d^2)/(a*b-c*d)
        K(y, z, t) = (x^2+y^2+z^2+t^2 - F*(x*t+y*z) - G*(x*z+y*t) - H*(x*y+z*t))^2 - E*x*y*z*t
        concat([[[lift(r), 2, 3, t] | r <- Vec(polrootsmod(K(2, 3, t)))] | t <- [4..12]])""")
    # A point of the surface comes from the Jacobian or from its twist.
    assert [value % p for value in identity] in [multiple(point, 16 * KUMMER_ORDER) for point in points]


@pytest.mark.slow
@pytest.mark.parametrize("target", ["arm-thumb2", "msp430x", "aarch64", "x86_64"])
@pytest.mark.parametrize("name", bundled_formulas())
def test_every_bundled_formula_is_built_and_proved(tmp_path, name, target):
    constants = {"a24": 121666, "a": -3, "b": "1/7", "d": "1/11", "xi": [1, 1]}
    constants |= {f"{letter}{index}": 100 * index - 233 for letter in "hk" for index in range(1, 5)}
    spec = {"name": "f", "prime": "2^192 - 2^64 - 1", "constants": constants, "kernels": [], "formulas": {"g": name}}
    (folder,) = fpgen.build(spec | {"lanes": 8}, target=target, out=tmp_path, prove=True)
    records = json.loads((folder / "manifest.json").read_text())["kernels"]
    assert "g" in records and all(record["proved"] for record in records.values())
