"""Formulas as kernels: any formula is tested and proved on any prime, and a wrong one is refused."""

import json
import random
import re
import subprocess
from dataclasses import replace
from functools import cache

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import fpgen
from fpgen.backends.asm_compiler import compile_job
from fpgen.backends.jobs import checked_job
from fpgen.base.errors import CheckError, InputError
from fpgen.cli import main
from fpgen.compiler.ir import Choices
from fpgen.contract.manifest import FILE_NAME
from fpgen.judge.check import check_directory
from fpgen.judge.prove import prove_directory
from fpgen.judge.prove.folder import Prover
from fpgen.spec import spec_from_mapping
from tests.backends.drawn import MACHINES, generators
from tests.compiler.drawn_formulas import random_formula_compilation, random_formula_job
from tests.judge.judged import TARGETS, assert_kernels_proved, edit, manifest_of, needs, write_files

NO_SPARE_BIT = "0xF3A5C96B_1D48E7F2_8B6C50D9_47E1A3C3"
EIGHT_ARGUMENTS = {
    "out": {"r": ["R", "S"]},
    "inout": ["U"],
    "in": {"a": ["X", "Y"], "b": ["V", "W"], "c": ["Z"], "d": ["T"]},
    "flags": ["first", "second"],
    "body": "cswap(X, Y, first)\nU = X*V - Y*W + 3*U\nR = select(second, U, Z)^2 - T/2\nS = a24*R + X",
}


@cache
def compiled(target, prime=NO_SPARE_BIT, formula=None, **keys):
    formulas = {"g": json.loads(formula) if formula else EIGHT_ARGUMENTS}
    spec = {"name": "f", "prime": prime, "constants": {"a24": 121666}, "kernels": [], "formulas": formulas, **keys}
    return compile_job(checked_job(spec_from_mapping(spec), target), effort=0.1)


def refusal(folder):
    return Prover(folder, manifest_of(folder)).failure("g") or ""


def check_and_prove(folder, rng, machine):
    job = random_formula_job(rng, machine)
    write_files(folder, random_formula_compilation(job, rng))
    check_directory(folder)
    assert_kernels_proved(folder)


@settings(max_examples=16, derandomize=True, deadline=None)
@given(generators, st.sampled_from(MACHINES))
def test_any_formula_on_any_prime(tmp_path_factory, rng, machine):
    check_and_prove(tmp_path_factory.mktemp("drawn"), rng, machine)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(400))
def test_many_random_formulas(tmp_path, seed):
    check_and_prove(tmp_path, random.Random(seed), MACHINES[seed % len(MACHINES)])


def test_a_pointer_is_spilled_before_it_steps(tmp_path):
    check_and_prove(tmp_path, random.Random(162), MACHINES[162 % len(MACHINES)])


@pytest.mark.parametrize("seed", [1486, 1836], ids=["a prime with a repeated limb", "an operand's word computed again"])
def test_a_right_step_is_proved_though_its_words_are_not_independent(tmp_path, seed):
    check_and_prove(tmp_path, random.Random(seed), MACHINES[2])


def test_a_buffer_that_a_callee_will_read_is_not_changed_in_place(tmp_path):
    spec = {"name": "f", "prime": "2^192 - 2^64 - 1", "kernels": [], "formulas": {"g": "sidh_double"}}
    check_directory(write_files(tmp_path, compile_job(checked_job(spec_from_mapping(spec), "msp430x"))))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sampled(3)
def test_eight_arguments_arrive_by_every_convention(tmp_path, target):
    compilation = compiled(target)
    write_files(tmp_path, compilation)
    check_directory(tmp_path)
    assert prove_directory(tmp_path) == ["g"]
    assert compilation.scheduler.best("g").cycles <= compilation.scheduler.by_calls("g").cycles


def test_a_formula_with_a_small_share_gives_up_speed_for_bytes():
    shares = (json.dumps({"use": "xdbl", "share": share}) for share in ("100%", "0.01%"))
    hot, cold = (compiled("arm-thumb2", formula=formula).scheduler.best("g") for formula in shares)
    assert hot.cycles < cold.cycles and len(hot.routine.insns) > 4 * len(cold.routine.insns)
    assert "sqr" not in cold.routine.calls


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sampled(2)
def test_a_select_after_a_call_tests_its_mask_again(tmp_path, target):
    body = "T = select(f, X, Y)\nU = T*X\nR = select(f, U, T)"
    compilation = compiled(target, formula=json.dumps({"out": ["R"], "in": ["X", "Y"], "flags": ["f"], "body": body}))
    scheduler = compilation.scheduler
    kernel = scheduler.candidate("g", Choices({"code": "products by calls"}))
    assert kernel.routine.calls == ["mul"]
    write_files(tmp_path, replace(compilation, kernels=[scheduler.best("mul"), kernel]))
    check_directory(tmp_path)


@pytest.mark.parametrize("outputs", [["S"], ["P", "S"]], ids=["only summed", "also reduced"])
@pytest.mark.sampled(2)
def test_a_called_product_takes_larger_factors_unless_redc_reads_it(tmp_path, outputs):
    body = "P = (X + Y + Z + W)*(X + 2*Y + Z)\nS = 99*P - X*W - Y*Z"
    formula = json.dumps({"out": outputs, "in": ["X", "Y", "Z", "W"], "body": body})
    compilation = compiled("x86_64", "0x1A5C96B1_D48E7F28_B6C50D94_7E1A3CD5", formula)
    scheduler = compilation.scheduler
    assert scheduler.field.factor_bound**2 > scheduler.field.wide_bound
    kernel = scheduler.candidate("g", Choices({"code": "products by calls", "shared reductions": "wherever possible"}))
    assert set(kernel.routine.calls) == {"mul_wide", "redc"}
    write_files(tmp_path, replace(compilation, kernels=[scheduler.best("mul_wide"), scheduler.best("redc"), kernel]))
    check_directory(tmp_path)
    assert not refusal(tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("X*V - Y*W", "X*V + Y*W"),
        ("3*U", "2*U"),
        ("U, Z", "Z, U"),
        ("T/2", "T/4"),
        ("first)", "second)"),
        ("+ X", "+ Y"),
    ],
)
def test_the_statement_is_the_manifests_formula(tmp_path, old, new):
    path = write_files(tmp_path, compiled("arm-thumb2")) / FILE_NAME
    document = json.loads(path.read_text())
    formula = document["kernels"]["g"]["formula"]
    assert old in formula["body"]
    formula["body"] = formula["body"].replace(old, new)
    path.write_text(json.dumps(document))
    assert "not shown to be what the formula gives" in refusal(tmp_path)
    with pytest.raises(CheckError, match="wrong result"):
        check_directory(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "replacement", "reason"),
    [
        (r"(value: S\S+ <) p,", r"\1 2*p,", "not shown to be below the bound"),
        (r"(value: S\S+ <) p,", r"\1 15*p/16,", "the bound may not hold"),
        (r"(value: U_out\S+ <) [^,]+,", r"\1 2^200,", "fails"),
        (r"(value: S.*) \+ (.*) mod p", r"\1 - \2 mod p", "may not be congruent"),
        (r"= second \? (\S+) : (\S+)", r"= second ? \2 : \1", "may be wrong for a flag"),
        (r"= second \?", "= first ?", "may be wrong for a flag"),
        (r"/\* value: S.*", "", "no value that a step has proved"),
        (r"/\* value: U_out.*", "", "no earlier step has proved"),
        (r"value: S.*\*/", "value: S is right */", "cannot be read"),
        (r"^    adcs(.*)", r"    adds\1", "fails"),
    ],
)
@pytest.mark.sampled(2)
def test_a_false_step_or_bound_is_refused(tmp_path, pattern, replacement, reason):
    edit(write_files(tmp_path, compiled("arm-thumb2")), "g", pattern, replacement)
    assert reason in refusal(tmp_path)


def test_a_result_that_is_stored_too_soon_is_refused(tmp_path):
    formula = json.dumps({"out": {"r": ["R", "S"]}, "in": {"a": ["X", "Y"]}, "body": "R = Y + Y\nS = X + X"})
    edit(
        write_files(tmp_path, compiled("arm-thumb2", formula=formula)),
        "g",
        r"^    /\* step",
        r"    str r1, [r0]\n\g<0>",
    )
    assert "may have overwritten (when a is r)" in refusal(tmp_path)
    with pytest.raises(CheckError, match="when a is r"):
        check_directory(tmp_path)


def mutants(folder, rng, count):
    """The folder with one instruction dropped, or given another's register, each time."""
    source = folder / "f.S"
    lines = source.read_text().split("\n")
    start = next(index for index, line in enumerate(lines) if "/* step:" in line)
    code = [index for index in range(start, len(lines)) if re.match(r"    [a-z]", lines[index])]
    registers = re.compile(r"\b[rx]\d+\b|%r\w+")
    for index in rng.sample(code, count):
        others = registers.findall(lines[rng.choice(code)])
        swapped = registers.sub(rng.choice(others), lines[index], 1) if others and rng.random() < 0.7 else ""
        source.write_text("\n".join([*lines[:index], swapped, *lines[index + 1 :]]))
        yield


@pytest.mark.parametrize("count", [3, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sampled(3)
def test_a_mutant_that_is_proved_is_right(tmp_path, target, count):
    refused = 0
    for _ in mutants(write_files(tmp_path, compiled(target)), random.Random(target), count):
        try:
            is_proved = not refusal(tmp_path)
        except CheckError:  # it does not assemble
            is_proved = False
        refused += not is_proved
        if is_proved:
            check_directory(tmp_path, effort=4)
    assert refused > count / 2


def long_formula(operations):
    """Each product waits for the end, so that the frame is large too."""
    count = operations // 4
    lines = [f"P{index + 1} = (P{index} + Y)*X" for index in range(count)]
    lines += ["R = P0", *(f"R = R*Y - P{index}" for index in range(count, 0, -1))]
    return json.dumps({"out": ["R"], "in": ["P0", "X", "Y"], "body": "\n".join(lines)})


@pytest.mark.slow
def test_a_long_formula_with_a_deep_frame_is_right_on_thumb(tmp_path):
    compilation = compiled("arm-thumb2", "2^89 - 1", long_formula(1500))
    assert compilation.scheduler.best("g").routine.frame > 4096
    check_directory(write_files(tmp_path, compilation))


@pytest.mark.slow
def test_a_large_formula_fits_the_msp430x_and_one_too_deep_is_refused(tmp_path):
    spec = {"name": "f", "prime": "2^256 - 189", "constants": {"xi": [2, 1]}, "formulas": {"g": "fp12_mul"}}
    (folder,) = fpgen.build(spec, target="msp430x", out=tmp_path, prove=True)
    assert manifest_of(folder).kernels["g"].proved
    with pytest.raises(InputError, match="bytes for its arrays and its stack"):
        compiled("msp430x", "2^256 - 189", long_formula(1200))


SPEC = """\
name: f
prime: 2^61 - 1
kernels: [mul]
constants: {a24: 5, xi: [1, 2]}
formulas:
  step: montgomery_step
  type:
    out: {fn: [R]}
    in: {a: [X, Y]}
    body: |
      total = X + Y   # */ is only text
      R = total^2*a24
"""
CALLER = """\
#include "f.h"
int main(void)
{
    uint8_t bytes[F_BYTES] = {3};
    f_limb a[2 * F_LIMBS];
    f_element r;
    f_from_bytes(a, bytes);
    f_mul(a + F_LIMBS, f_a24, f_xi + F_LIMBS);
    f_type(r, a);
    f_to_bytes(bytes, r);
    return bytes[0] + 256 * bytes[1] != 13 * 13 * 5 || f_selftest(0);
}
"""


@needs("gcc")
@pytest.mark.sampled(1)
@pytest.mark.slow
def test_c_and_rust_call_a_formula_and_the_banner_gives_it_again(tmp_path):
    (tmp_path / "f.yaml").write_text(SPEC)
    options = {"cpu": "x86-64", "selftest": True, "rust": True}
    (folder,) = fpgen.build(tmp_path / "f.yaml", out=tmp_path, **options)
    (tmp_path / "main.c").write_text(CALLER)
    sources = [tmp_path / "main.c", *folder.glob("*.[cS]")]
    flags = ["-Wall", "-Wextra", "-Werror", "-DFPGEN_NO_MAIN", f"-I{folder}"]
    subprocess.run(["gcc", *flags, *sources, "-o", tmp_path / "main"], check=True)
    subprocess.run([tmp_path / "main"], check=True)
    assert re.search(r"pub fn type_\(\s+fn_: &mut", (folder / "f.rs").read_text())
    assert "/* total[0] */" in (folder / "f.S").read_text()
    banner = re.findall(r"^ \*     (.*)$", (folder / "f.S").read_text().partition("*/")[0], re.M)
    (tmp_path / "again.yaml").write_text("\n".join(banner))
    assert fpgen.build(tmp_path / "again.yaml", out=tmp_path, check=True, **options) == [folder]


@pytest.mark.sampled(1)
@pytest.mark.slow
def test_explain_and_search_know_formulas(tmp_path):
    (tmp_path / "f.yaml").write_text(SPEC)
    text = CliRunner().invoke(main, ["explain", str(tmp_path / "f.yaml"), "--target", "arm-thumb2"]).output
    cycles, by_calls, saved = map(int, re.search(r"Formula type: (\d+) .* (\d+) by calls; (\d+) saved", text).groups())
    assert 0 < saved == by_calls - cycles
    assert re.search(r"1  total = X \+ Y\n +total = X \+ Y +< 2p +left unreduced\n +2  R = total\^2\*a24", text)
    search = ["search", "2^k - 1", "--where", "k=31,61", "--target", "arm-thumb2", "--json", "--formula"]
    rows = json.loads(CliRunner().invoke(main, [*search, f"{tmp_path / 'f.yaml'}:type"]).output)
    assert [row["bits"] for row in rows] == [31, 61] and rows[1]["cycles"] == cycles
