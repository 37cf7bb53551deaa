"""Generated folders for the judges to work on, and ways to damage them."""

import re
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from fpgen.backends.asm_compiler import compile_job
from fpgen.backends.jobs import checked_job
from fpgen.base.cache import keeping
from fpgen.base.errors import CheckError
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.driver.pipeline import Options, emit_files
from fpgen.judge.prove.folder import Prover, Variant
from fpgen.judge.prove.symbolic.terms import Terms
from fpgen.spec import spec_from_mapping

# The compiler's tests draw primes and schedules, and the prover has to keep up with the same ones.

TARGETS = ["arm-thumb2", "msp430x", "aarch64", "x86_64"]
RISCV = ["riscv32", "riscv64"]
SHARED = Path(__file__).resolve().parents[3] / "shared"

# Dense, three or four limbs long, 3 mod 4, and with no spare bit, so that every carry matters.
PRIMES = {
    "arm-thumb2": 0xF3A5C96B_1D48E7F2_8B6C50D9_47E1A3C3,
    "msp430x": 0xF3A5C96B_1D48E7F2_8B6C50BB,
    "aarch64": 0xF3A5C96B1D48E7F2_8B6C50D947E1A2CB_9D3F71E6B5A80D5B,
}
PRIMES["x86_64"] = PRIMES["riscv64"] = PRIMES["aarch64"]
PRIMES["riscv32"] = PRIMES["arm-thumb1"] = PRIMES["arm-thumb2"]


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


def write_files(folder, compilation):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in emit_files(compilation, Options(check=False)).files.items():
        (folder / name).write_text(text)
    return folder


@cache
def _compilation(target, prime, settings):
    spec = spec_from_mapping(
        {
            "name": "f",
            "prime": prime,
            "targets": {target: {key: list(value) if isinstance(value, tuple) else value for key, value in settings}},
        }
    )
    cpu = dict(settings).get("cpu", "adx" if target == "x86_64" else None)  # one set of kernels, for a test to damage
    with keeping(is_on_disk=True):
        return compile_job(checked_job(spec, target, cpu), effort=0.25)


def generate(parent, target, prime=None, **settings):
    """A fresh folder with f.S, f.c, f.h and the manifest."""
    compilation = _compilation(target, prime or hex(PRIMES[target]), tuple(settings.items()))
    return write_files(parent / "f" / target, compilation)


def manifest_of(folder):
    return Manifest.load(folder / FILE_NAME)


def assert_kernels_proved(folder):
    """In the ELF builds alone, which is quicker where only the algebra is in question."""
    prover = Prover(folder, manifest := manifest_of(folder))
    assert [reason for kernel in manifest.kernels if (reason := prover.failure(kernel))] == []


def keep_only(folder, kernel):
    """Have the judges look at one kernel."""
    manifest = manifest_of(folder)
    manifest.kernels, manifest.helper_programs = {kernel: manifest.kernels[kernel]}, {}
    manifest.save(folder / FILE_NAME)
    source = folder / "f.S"
    others = rf"\.(globl|private_extern|def) (?!(SYMBOL\()?f_{kernel}\b).*"
    source.write_text(re.sub(others, "", source.read_text()))


def edit(folder, kernel, pattern, replacement, occurrence=0):
    """Replace one match of a pattern in a kernel's text, and give the number of its line."""
    source = folder / "f.S"
    text = source.read_text()
    start = re.search(rf"^(SYMBOL\()?f_{kernel}\)?:$", text, re.M).end()
    stop = text.index(f".size f_{kernel},", start)
    match = list(re.compile(pattern, re.M).finditer(text, start, stop))[occurrence]
    source.write_text(text[: match.start()] + match.expand(replacement) + text[match.end() :])
    return text.count("\n", 0, match.start()) + 1


def insert_first(folder, kernel, *instructions):
    """Put instructions before a kernel's first claim, or its first instruction if that comes sooner."""
    return edit(folder, kernel, r"^    ([a-z]|/\* claim)", "".join(f"    {one}\n" for one in instructions) + r"\g<0>")


def insert_last(folder, kernel, *instructions):
    """Put instructions before a kernel's last one."""
    return edit(folder, kernel, r"^    [a-z]", "".join(f"    {one}\n" for one in instructions) + r"\g<0>", -1)


def mutant_of(variant, address, bit):
    def flipped(section):
        data = bytearray(section.data)
        if section.address <= address < section.end:
            data[address - section.address] ^= 1 << bit
        return replace(section, data=bytes(data))

    mutant = Variant(
        variant.source, replace(variant.image, sections=[*map(flipped, variant.image.sections)]), variant.manifest
    )
    mutant.hints = variant.hints
    return mutant


def is_proved(variant, kernel):
    try:
        variant.prove(kernel, [], Terms())
    except CheckError:
        return False
    return True
