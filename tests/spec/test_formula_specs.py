"""Formulas and constants as a spec gives them: what they mean, and how a mistake is reported."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from fpgen.base.errors import InputError
from fpgen.contract.formula import Integers, parse
from fpgen.contract.formula.stored import as_mapping, from_mapping
from fpgen.spec import parse_spec, spec_from_mapping
from fpgen.spec.body import read_body
from fpgen.spec.document import parse_document

P = 2**127 - 1
HEAD = "prime: 2^127 - 1\nconstants: {c: 7, z: p, xi: [2, 3]}\nformulas:\n"


def job_of(text):
    return parse_spec(text, "s.yaml").job("x86_64")


def formula_text(*lines, name="g", keys="out: {r: [R]}\n    in: {a: [X, Y]}\n    flags: [f]"):
    return f"  {name}:\n    {keys}\n    body: |\n" + "".join(f"      {line}\n" for line in lines)


def value_of(job, arrays, flags=None):
    return parse(job.formulas[-1].definition, P, -1).evaluate(Integers(P, flags), arrays)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["R = X - Y - 1"], -3),
        (["R = -X^2 + c*Y"], 26),
        (["R = X/2*4/(c - 5)"], 3),
        (["R = X^0 + X^5 + 0x10"], 260),
        (["R = X*-Y"], -15),
        (["R = select(f, X, Y)"], 3),
        (["cswap(X, Y, f)", "R = 10*X + Y"], 53),
        (["lambda = X  # a keyword elsewhere", "", "lambda = lambda*lambda;", "R = lambda"], 9),
        (["c = X", "R = c + 1"], 4),
        (["x = 1", "R = X + x"], 4),
        (["R := (X − 1)² · Y"], 20),
        (["R = X**3"], 27),
        (["1. t₁ ← X · Y", "2: R ← t₁ − Y  ＃ */ ½"], 10),
        (["t0 = X+Y", "t1 = t0^2", "t2 = 4*t1", "R = c*t2"], 1792),
    ],
)
def test_a_body_means_field_arithmetic(lines, expected):
    assert value_of(job_of(HEAD + formula_text(*lines)), {"a": [3, 5]}, {"f": 1}) == {"r": [expected % P]}


def test_over_fp2_names_are_pairs():
    job = job_of(HEAD + formula_text("R = (conj(X)*xi + i)/xi", keys="out: [R]\n    in: [X]\n    over: F_p^2"))
    real, imaginary = value_of(job, {"X": [4, 1]})["R"]
    assert ((2 * real - 3 * imaginary) % P, (3 * real + 2 * imaginary) % P) == (11, 11)


@pytest.mark.parametrize(
    "lines",
    [
        ["S, D = both(X, Y + 0)", "R = S*D"],
        ["[S, D] = both([X, Y])", "R = S*D"],
        ["both(S, D, X, Y)", "R = S*D"],
        ["R = square(X) - square(Y)"],
    ],
)
def test_one_formula_uses_another(lines):
    both = formula_text("S = X + Y", "D = X - Y", name="both", keys="out: {r: [S, D]}\n    in: {a: [X, Y]}")
    square = formula_text("R = X^2", name="square", keys="out: [R]\n    in: [X]")
    job = job_of(HEAD + both + square + formula_text(*lines))
    assert value_of(job, {"a": [5, 3]}) == {"r": [16]}
    assert from_mapping(json.loads(json.dumps(as_mapping(job.formulas[-1].definition)))) == job.formulas[-1].definition


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (formula_text("T = X", "R = T*U"), 10, "U is read before it is set"),
        (formula_text("R = x"), 9, "did you mean X"),
        (formula_text("T = X", "R = T*X’"), 10, "QUOTATION MARK, in column 14"),
        (formula_text("R = X  # first", "R = R + 1").replace("|", ">"), 8, "takes in the next"),
        (formula_text("T = X"), 9, "the output R is never set"),
        (formula_text("R = X/z"), 9, "0 mod p"),
        (formula_text("R = X/(c - 7)"), 9, "0 mod p"),
        (formula_text("T = X", "R = g(T, Y, f)"), 10, "g uses itself"),
        (formula_text("R = h(X, Y, f)") + formula_text("R = g(X, Y, f)", name="h"), 15, "g uses itself through h"),
        (formula_text("R = X", name="mul"), 4, "collides with the kernel"),
        (formula_text("R = X", name="inv"), 4, "collides with the helper"),
        (formula_text("R = X", name="c"), 4, "both named c"),
        (formula_text("R = X", *["R = R*Y"] * 2001), 2010, "over 2,000 operations"),
        (formula_text("R = X^Y"), 9, "takes an integer"),
        (formula_text("R = 2X"), 9, "write a product with *"),
        (formula_text("R = (X + Y"), 9, ") is due"),
        (formula_text("R = " + "(" * 500 + "X" + ")" * 500), 9, "nested over"),
        (formula_text("R = f*X"), 9, "f is a flag"),
        (formula_text("R = select(X, X, Y)"), 9, "X is an element, not a flag"),
        (formula_text("R = conj(X)"), 9, "needs `over: fp2`"),
        (formula_text("R = xi*X"), 9, "xi is a pair"),
        (formula_text("R = X */ Y"), 9, "a name is due"),
        (formula_text("R = X", keys="out: [R]\n    in: [X, b, c, d, e, f, g, h]"), 4, "9 arguments"),
        (formula_text("R = X", keys="out: [R]\n    in: {a: [X], b: [X]}"), 4, "two inputs are named X"),
        (formula_text("R = X", keys="out: {int: [R]}\n    in: [X]"), 5, "keyword"),
        (formula_text("R = X", keys="in: [X]"), 4, "no result"),
        (formula_text("R = X", keys="outs: [R]"), 5, "unknown key of a formula 'outs'"),
        (formula_text("T = X", "R = T").replace("|", ">"), 8, "write `body: |`"),
        ("  g: {use: xadd, share: 0.2}\n", 4, "like 20%"),
        ("  g: {use: xadd, share: 0%}\n", 4, "above 0"),
        ("  g: {use: xadd, share: 101%}\n", 4, "up to 100"),
        ("  g: montgomery_stepp\n", 4, "did you mean 'montgomery_step'"),
        ("  g: montgomery_step\n", 4, "a24 is read before it is set"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_refused_with_its_line(text, line, cause):
    with pytest.raises(InputError) as refusal:
        job_of(HEAD + text)
    assert str(refusal.value).startswith(f"s.yaml:{line}: ") and cause in str(refusal.value)


def test_formulas_that_double_at_each_level_are_refused_before_they_grow():
    levels = [formula_text(f"R = g{n}(X, Y, f)*g{n}(Y, X, f)", name=f"g{n + 1}") for n in range(40)]
    with pytest.raises(InputError, match="over 2,000 operations"):
        job_of(HEAD + "".join(reversed(levels)) + formula_text("R = X*Y", name="g0"))


def body_of(*lines):
    (text,) = parse_document("- |\n" + "".join(f"  {line}\n" for line in lines), "s.yaml").items
    return [statement for _, statement in read_body(text)][: len(lines)]


def test_blocks_comparisons_and_slices_reach_the_parser_as_they_are():
    lines = ["for i = 10 to 15:", "  e = not x == y and k[10:30] != 0 xor true", "", "r = select(~e, T[i], 0)"]
    assert body_of(*lines) == lines


@pytest.mark.parametrize("labels", [("8. ", "9. ", "10. ", "11. "), ("8:  ", "9:  ", "10: ", "11: ")])
def test_step_numbers_are_passed_over_and_nesting_is_kept(labels):
    lines = ["x = 1", "for i = 0 to 3:", "  x = x*y", "r = x"]
    assert body_of(*map(str.__add__, labels, lines)) == lines


def test_a_constant_is_a_whole_integer_in_an_exponent():
    constants = dict(job_of("prime: 2^127 - 1\nconstants: {e: (p^2 - 1)/3, m: -1, k: 5^e, n: 5^m}").constants)
    assert (constants["k"], constants["n"]) == ((pow(5, (P * P - 1) // 3, P),), (pow(5, -1, P),))


def test_a_constant_with_a_kernels_name_serves_formulas_alone():
    job = job_of(HEAD.replace("z: p", "half: 1/2") + formula_text("R = half*(X + Y)"))
    assert value_of(job, {"a": [3, 5]}) == {"r": [4]}
    assert list(job.exported_constants) == ["c", "xi"] and "half" in job.signatures


def test_constants_are_numbers_mod_p():
    p = 2**255 - 19
    job = job_of("prime: 2^255 - 19\nconstants: {d: -121665/121666, i: 2^((p - 1)/4), e: 2*d, h: 6/3}")
    d, i, e, h = (value for _, (value,) in job.constants)
    assert (d * 121666 % p, i * i % p, e, h) == (p - 121665, p - 1, 2 * d % p, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nonresidue: -1", "is a square mod p"),
        ("constants: {c: [1, 1]}", "set `nonresidue`"),
        ("constants: {c: 1/p}", "0 mod p"),
        ("constants: {one: 1}", "collides"),
        ("constants: {a: -1, c: A + 2, A: 5}", "letter case matters"),
        ("constants: {e: 1/3, c: 5^e}", "known only mod p"),
        ("kernels: []", "no `formulas`"),
        ("formulas: {g: sidh_double}", "set `nonresidue`"),
    ],
)
def test_a_key_that_this_prime_cannot_have_is_refused(text, cause):
    with pytest.raises(InputError, match=f"s.yaml:2: .*{cause}"):
        job_of(f"prime: 2^255 - 19\n{text}")


def test_a_job_is_given_again_by_its_own_spec_which_the_schema_accepts():
    bundled = "  s: {use: xadd, over: fp2}\n  t: fp6_mul\n  u: {use: xadd, share: 0.25 %}\n"
    text = (
        HEAD
        + formula_text("R = c*X # */", "", "R = select(f, R, Y)")
        + bundled
        + "kernels: []\nnonresidue: -4\ncrate: {version: 1.2.3}"
    )
    job = job_of(text)
    assert spec_from_mapping(job.as_spec()).job("x86_64") == job
    schema = json.loads((Path(__file__).parents[2] / "docs" / "spec.schema.json").read_text())
    for spec in (yaml.safe_load(text), job.as_spec()):
        jsonschema.validate(spec, schema)
