"""The default x86-64 file runs on every x86-64 processor, and both of its sets of kernels are judged."""

import re
import subprocess

import pytest

from fpgen.base.errors import CheckError
from fpgen.judge.check import check_directory
from fpgen.judge.prove import prove_directory
from tests.judge.judged import PRIMES, generate, needs

MAIN = """
#include <stdio.h>
#include "f.h"
int main(void)
{
    f_element a = {5}, b = {7}, r;
    f_select(r, a, b, 1); /* the first call, which asks, has the most arguments */
    f_limb x[2 * F_LIMBS] = {3, [F_LIMBS] = 4};
    f_fp2_mul(x, x, x);
    printf("%d %llu", (int)r[0], (unsigned long long)x[0]);
}
"""


@pytest.fixture
def folder(tmp_path):
    return generate(tmp_path, "x86_64", cpu="any", kernels=("select", "fp2_mul"), reduction="montgomery")


def test_it_is_tested_and_proved(folder):
    check_directory(folder)
    assert prove_directory(folder) == ["select", "fp2_mul"]


@needs("qemu-x86_64")
@needs("x86_64-linux-gnu-gcc")
def test_it_runs_with_and_without_adx(folder):
    (folder / "main.c").write_text(MAIN)
    subprocess.run(["x86_64-linux-gnu-gcc", "-static", "main.c", "f.S", "-o", "run"], cwd=folder, check=True)
    p = PRIMES["x86_64"]
    for cpu in ("qemu64", "Nehalem", "Haswell", "max"):
        command = ["qemu-x86_64", "-cpu", cpu, "-d", "in_asm", "./run"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        assert done.stdout == f"5 {-7 * pow(2, -192, p) % p % 2**64}"
        assert bool(re.search(r"IN: f\.base_fp2_mul\n(?:.+\n){4}", done.stderr)) == (cpu != "max")


@pytest.mark.parametrize(
    ("pattern", "new", "words"),
    [
        (r"jle (SYMBOL)", r"jl \1", "does not choose"),
        (r"0x80100, %ebx", "0x100, %ebx", "does not choose"),
        (r"f_select\.entry\)\(", "f_fp2_mul.entry)(", "does not choose"),
        (r"\.long 0\n", ".long 1\n", "starts as 0"),
        (r"jle SYMBOL\(f\.base_select", "jle SYMBOL(f.base_fp2_mul", "does not choose"),
        (r"(?s)(SYMBOL\(f\.base_fp2_mul\):.*?)\badc ", r"\1add ", "without ADX"),
        (r"(?s)(SYMBOL\(f\.base_select\):.*?)    ret", r"\1    adcx %rax, %rax\n    ret", "without ADX"),
    ],
)
def test_a_seeded_fault_is_refused(folder, pattern, new, words):
    text, count = re.subn(pattern, new, (folder / "f.S").read_text(), count=1)
    assert count
    (folder / "f.S").write_text(text)
    with pytest.raises(CheckError, match=words):
        prove_directory(folder)
