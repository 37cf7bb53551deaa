"""The prover refuses a helper whose assembly has a seeded fault. No test is run first, so the proof must."""

import json
import re
from functools import cache

import pytest

from fpgen.backends.asm_compiler import compile_job
from fpgen.contract.manifest import FILE_NAME
from fpgen.judge.prove.folder import Prover
from fpgen.spec import spec_from_mapping
from tests.backends.helpers.test_inversion import tight
from tests.judge.judged import manifest_of, write_files

M4, RV, MSP = "arm-thumb2", "riscv64", "msp430x"
TIGHT_M4, TIGHT_RV = f"{M4} tight", f"{RV} tight"
STEP, RESULT, DIFFERS = "not shown to be a divstep", "claim|its result", "is not shown to be what the program gives"


@cache
def compilation(target):
    """After a space may come "tight", for the inversion that `max_bytes` takes."""
    target, _, is_tight = target.partition(" ")
    spec = {"name": "f", "prime": "2^130 - 5", "range": "lazy", "kernels": ["mul"], "powers": {"long": "(p - 3)/4"}}
    job = spec_from_mapping(spec).job(target, "adx" if target == "x86_64" else None)
    return compile_job(tight(job) if is_tight else job, effort=0.1)


def verdict(folder, target, helper, routine=None, pattern=None, replacement=None):
    source = write_files(folder, compilation(target)) / "f.S"
    if routine:
        text = source.read_text()
        start = re.search(rf"^(SYMBOL\(|\.L)?f_{routine}\)?:$", text, re.M).end()
        match = re.compile(pattern).search(text, start)
        changed = replacement(match) if callable(replacement) else match.expand(replacement)
        source.write_text(text[: match.start()] + changed + text[match.end() :])
    return Prover(folder, manifest_of(folder)).failure(helper)


def test_they_are_proved_as_they_stand(tmp_path):
    assert [verdict(tmp_path, M4, helper) for helper in ("inv", "sqrt", "is_square", "long")] == [None] * 4


@pytest.mark.parametrize(
    ("target", "routine", "pattern", "replacement", "cause"),
    [
        # No test would see the first two: nearly every number needs far fewer steps than the bound.
        (M4, "inv", r"(movs r\d), #10\n", r"\1, #9\n", "270 divsteps, and 300 may be needed"),
        (M4, "inv", "#0xffffffff", "#0", "same step"),
        (M4, "inv", r"(movs r\d), #3\n", r"\1, #2\n", "same step"),
        (M4, "inv", r"f_inv_combine\.local", "f_inv_combine_mod_p.local", "inversion's e"),
        (RV, "inv", r"f_inv_merge", "f_inv_first_merge", "same step"),
        (M4, "inv_divsteps", r"asrs r3", "lsrs r3", STEP),
        (M4, "inv_divsteps", r"subs r1, #1", "subs r1, #2", STEP),
        (M4, "inv_divsteps", r"movs r6, #5", "movs r6, #4", STEP),
        ("aarch64", "inv_divsteps", r"asr #63", "asr #62", STEP),
        ("x86_64", "inv_divsteps", r"cmovne", "cmove", STEP),
        (RV, "inv_divsteps", r"(srai \w+, \w+), 63", r"\1, 40", STEP),
        (M4, "inv_combine", r"\beors?(\.w)?", "orr.w", RESULT),
        (M4, "inv_combine_mod_p", r"\bsbcs?(\.w)?", "sub.w", RESULT),
        ("x86_64", "inv_combine", r"\bsbb\b", "sub", RESULT),
        ("x86_64", "inv_combine_mod_p", r"\bimul\b", "add", RESULT),
        (M4, "inv_merge", r"(str r\d+, \[r\d+), #20\]", r"\1, #24]", RESULT),
        (M4, "inv_pack", r"(str r\d+, \[r\d+), #32\]", r"\1]", "changes the balance"),
        (M4, "inv_enter", r"\bsbcs(\.w)?", "subs.w", RESULT),
        (M4, "inv_sign_row", r"(lsrs? r\d, r\d), #1\b", r"\1, #2", RESULT),
        (M4, "inv", r"movs (r\d), #0\n", r"movs \1, #1\n", "high words of w"),
        (M4, "inv", r"adds r2, #44", "adds r2, #4", "2p less the bias"),
        ("x86_64", "inv_combine_low", r"\bsbb\b", "sub", RESULT),
        ("x86_64", "inv", r"sub \$3, %rax", "sub $4, %rax", "too few bits"),
        ("x86_64", "inv_pack", r"mov %\w+, 64\(%rdi\)", r"\g<0>\n    add $8, %rdi", "not in the driver's frame"),
        (TIGHT_M4, "inv", r"movs r0, #1\n", "movs r0, #2\n", "identity"),
        (TIGHT_M4, "inv_batch", r"mls r6, r9", "mls r6, r8", STEP),
        (TIGHT_M4, "inv_batch", r"#30", "#29", STEP),
        (TIGHT_M4, "inv_combine", r"eors r6, r5", "eors r6, r4", RESULT),
        (TIGHT_M4, "inv_combine_mod_p", r"\bsbc\b", "sub", RESULT),
        (TIGHT_RV, "inv_batch", r"(slli \w+, \w+), 1\n", r"\1, 2\n", STEP),
        (TIGHT_RV, "inv_combine", r"sltu t0, t1, t0", "sltu t0, t0, t1", RESULT),
        (TIGHT_RV, "inv_combine_mod_p", r"mul a7, a7", "add a7, a7", RESULT),
        (MSP, "inv_combine", r"xor r10, r7", "xor r11, r7", RESULT),
        (MSP, "inv_combine", r"rla r4", "rra r4", RESULT),
        (MSP, "inv_combine", r"mov #4, r6", "mov #3, r6", "never writes"),
        (MSP, "inv_combine_mod_p", r"addc &SUMEXT, r5", "addc #0, r5", RESULT),
        (MSP, "inv_combine_mod_p", r"subc r6, r8", "sub r6, r8", RESULT),
        (MSP, "inv_enter", r"bic r13, r11", "bis r13, r11", RESULT),
        (MSP, "inv_enter", r"#-32768", "#16384", RESULT),
    ],
)
def test_a_faulty_inversion_is_refused(tmp_path, target, routine, pattern, replacement, cause):
    assert re.search(cause, verdict(tmp_path, target, "inv", routine, pattern, replacement) or "proved")


@pytest.mark.parametrize(("word", "cause"), [(0, "inversion's f"), (5, DIFFERS), (10, "2p less the bias")])
def test_a_wrong_start_is_refused(tmp_path, word, cause):
    source = write_files(tmp_path, compilation(M4)) / "f.S"
    text = source.read_text()
    table = re.compile(r"0xfffffffb, 0xffffffff, 0xffffffff, 0xffffffff, 0x00000003").search(text).start()
    match = list(re.compile(r"0x[0-9a-f]{8}").finditer(text, table))[word]
    source.write_text(f"{text[: match.start()]}{int(match[0], 16) ^ 4:#010x}{text[match.end() :]}")
    assert cause in Prover(tmp_path, manifest_of(tmp_path)).failure("inv")


@pytest.mark.parametrize(
    ("helper", "pattern", "replacement"),
    [
        ("sqrt", r"f_is_odd_1_by_1\.local", "f_is_zero_1_by_1.local"),
        ("is_square", r"(eor(\.w)? r\d+, r\d+), #1", r"\1, #0"),
        ("long", r"(r\d+), #(\w+)\n2:", lambda match: f"{match[1]}, #{int(match[2], 0) - 1}\n2:"),
    ],
)
def test_a_faulty_root_or_power_is_refused(tmp_path, helper, pattern, replacement):
    assert re.search("is not shown to be|not one that", verdict(tmp_path, M4, helper, helper, pattern, replacement))


def test_a_manifest_cannot_give_a_helper_another_text(tmp_path):
    path = write_files(tmp_path, compilation(M4)) / FILE_NAME
    document = json.loads(path.read_text())
    document["helper_programs"]["inv"]["formula"] = document["helper_programs"]["long"]["formula"]
    path.write_text(json.dumps(document))
    assert "its text in the manifest is not" in Prover(tmp_path, manifest_of(tmp_path)).failure("inv")
