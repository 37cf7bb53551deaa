"""The prover refuses a program whose assembly has a seeded fault. No test is run first, so the proof must."""

import re
from dataclasses import replace
from functools import cache

import pytest

from fpgen.backends.asm_compiler import compile_job
from fpgen.judge.prove.folder import Prover
from fpgen.spec import spec_from_mapping
from tests.judge.judged import manifest_of, write_files

BODY = """\
precompute:
  c = 3
  for j = 0 to 3:
    c = c*c + 1
    G[j] = c
r = x
for i = 4 downto 0:
  r = r^2*G[k[2*i : 2*i + 2]]
  r = select(k[i], r, -r)
ok = r != x
"""


@cache
def compilation(target):
    program = {"out": ["r"], "in": ["x"], "scalars": {"k": 10}, "returns": "ok", "body": BODY}
    spec = {"name": "f", "prime": "2^61 - 1", "range": "lazy", "kernels": [], "formulas": {"g": program}}
    return compile_job(spec_from_mapping(spec).job(target, "adx" if target == "x86_64" else None), effort=0.1)


def verdict(folder, target, start=None, pattern=None, replacement=None):
    source = write_files(folder, compilation(target)) / "f.S"
    if start:
        text = source.read_text()
        match = re.compile(pattern).search(text, re.search(start, text, re.M).end())
        source.write_text(text[: match.start()] + match.expand(replacement) + text[match.end() :])
    return Prover(folder, manifest_of(folder)).failure("g")


DRIVER, SCAN, TEST = (rf"^(SYMBOL\()?f_{name}\w*\)?:$" for name in ("g", "scan", "is_zero"))
TABLE = r"^(\.L|LOCAL\()f_table\w+\)?:\n(?=.*\n?.*,.*,.*,)"
DIFFERS = "is not shown to be"


@pytest.mark.parametrize("target", ["arm-thumb2", "x86_64"])
def test_it_is_proved_as_it_stands(tmp_path, target):
    assert verdict(tmp_path, target) is None


@pytest.mark.parametrize(
    ("fault", "target", "start", "pattern", "replacement", "cause"),
    [
        ("a count off by one", "arm-thumb2", DRIVER, r"(movs r\d), #4\n2:", r"\1, #3\n2:", DIFFERS),
        ("a count off by one", "riscv32", DRIVER, r"zero, -1", "zero, 0", DIFFERS),
        ("a wrong bit", "arm-thumb2", DRIVER, r"(and r\d, r\d), #7", r"\1, #3", DIFFERS),
        ("a wrong bit", "aarch64", DRIVER, r"(lsr x\d+, x\d+), #3", r"\1, #4", DIFFERS),
        ("a byte past the scalar", "x86_64", DRIVER, r"movzbq \(", "movzbq 1(", "reads offset 2 of k"),
        ("a digit too wide", "arm-thumb2", DRIVER, r"(and r\d, r\d), #3", r"\1, #7", "below the number of entries"),
        ("a scan that skips entries", "arm-thumb2", SCAN, r"movs r0, #2", "movs r0, #1", "entry|outside|offset"),
        ("a scan that skips an entry", "msp430x", SCAN, r"mov #4, (r\d+)\n", r"mov #3, \1\n", "entry 3"),
        ("a scan with a wrong mask", "x86_64", SCAN, r"sub \$1, %rcx", "sub $2, %rcx", "entry"),
        ("a scan that stops early", "aarch64", SCAN, r"cbnz x5", "cbnz x4", "depend on a value"),
        ("a wrong table entry", "x86_64", TABLE, r"0x[0-9a-f]{16}", "0x0000000000000007", DIFFERS),
        ("an operand beyond its bound", "x86_64", TABLE, r"0x[0-9a-f]{16}", "0x4000000000000000", "below the bound"),
        (
            "an operand that is no element",
            "arm-thumb2",
            DRIVER,
            r"(add r0, sp, #\d+)(\n.*is_zero)",
            r"\1 + 4\2",
            "element",
        ),
        ("a test that forgets p", "riscv64", TEST, r"    xor (t\d), .*\n", "", "test's result"),
        ("a value kept in a scratch register", "arm-thumb2", DRIVER, r"(bl f_is_zero.*\n).*", r"\1", DIFFERS),
        (
            "a branch on a bit",
            "arm-thumb2",
            DRIVER,
            r"and (r\d), r\d, #1\n",
            r"\g<0>cmp \1, #0\nbeq 9f\n9:\n",
            "branch",
        ),
        ("a register that is not restored", "arm-thumb2", DRIVER, r"    add r0, sp", r"mov r11, r0\n\g<0>", "r11"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_seeded_fault_is_refused(tmp_path, fault, target, start, pattern, replacement, cause):
    assert re.search(cause, verdict(tmp_path, target, start, pattern, replacement) or "proved"), fault


def test_a_secret_digit_may_not_pick_its_entry(tmp_path):
    program = {"out": ["r"], "in": ["x"], "scalars": {"k": 10}, "public": ["k"], "returns": "ok", "body": BODY}
    job = spec_from_mapping({"name": "f", "prime": "2^61 - 1", "kernels": [], "formulas": {"g": program}}).job(
        "riscv32"
    )
    manifest = manifest_of(write_files(tmp_path, compile_job(job, effort=0.1)))
    assert any(name.startswith("pick") for name in manifest.routines) and not Prover(tmp_path, manifest).failure("g")
    manifest.kernels["g"].formula = replace(manifest.kernels["g"].formula, public=())
    assert "not a public scalar" in Prover(tmp_path, manifest).failure("g")


def test_a_fault_in_a_callee_is_the_program_s_too(tmp_path):
    reason = verdict(tmp_path, "x86_64", r"^SYMBOL\(f_block\w+\):", r"\bmulx (\S+), (\S+), (\S+)", r"mulx \1, \3, \2")
    assert re.search(r"f_block_\w+ is not proved", reason)
