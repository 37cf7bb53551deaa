"""Seeded faults in lane kernels, which the checker and the prover must both find."""

import json
import random
import shutil
from collections import Counter

import pytest

from fpgen.base.errors import CheckError, InputError
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.judge.check.kernels import check_kernel, variants
from fpgen.judge.prove import prove_directory
from fpgen.judge.prove.folder import Variant
from tests.backends.lanes.lane_builds import PICK, lane_folder
from tests.judge.judged import edit, is_proved, mutant_of


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return lane_folder(tmp_path_factory.mktemp("lanes"), kernels=["add", "mul"], formulas={"pick": PICK})


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "f")


def variant_of(folder, is_windows=False):
    manifest = Manifest.load(folder / FILE_NAME)
    source, image = next(one for one in variants(folder, manifest) if bool(one[1].defines) == is_windows)
    return Variant(source, image, manifest)


RETURN = r"^    ret$"
# The kernel, an edit, and what the checker and the prover say.
FAULTS = {
    "a half of a product": ("x8_mul", "vpmadd52huq", "vpmadd52luq", "wrong result|bits", "earlier numbers"),
    "a limb left uncarried": ("x8_add", r"vpandq \S+ (.*)", r"vpsrlq $0, \1", "more than 52 bits", "not shown"),
    "two lanes exchanged": ("mul_by8", r"(vinserti32x4 \$)3", r"\g<1>2", "wrong result", "same word of each lane"),
    "a read past the array": ("mul_by8", r"176\(%rsi\)", "184(%rsi)", "no right to", "offset 192 of a"),
    "a write to an input": ("x8_add", RETURN, "vmovdqu64 %zmm0, (%rdx)\n ret", "no right to", "writes to its input"),
    "a flag that is ignored": ("x8_pick", r"\{%k1\}\{z\}", "", "wrong result", "does not know"),
    "an instruction that is not known": ("x8_add", "vpaddq", "vpaddd", "does not know", "does not know"),
    "an early store": ("x8_add", r"^    v", "vmovdqu64 %zmm0, (%rdi)\n    v", "when . is r", "may have overwritten"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_both_judges_refuse(folder, fault):
    kernel, pattern, replacement, checked, proved = FAULTS[fault]
    edit(folder, kernel, pattern, replacement)
    variant = variant_of(folder)
    with pytest.raises(CheckError, match=checked):
        check_kernel(variant.harnesses[kernel], kernel, 48)
    with pytest.raises(CheckError, match=proved):
        variant.prove(kernel, [], None)


def test_windows_gets_its_vector_registers_back(folder):
    edit(folder, "x8_add", RETURN, "vpxord %zmm9, %zmm9, %zmm9\n ret")
    assert is_proved(variant_of(folder), "x8_add")
    variant = variant_of(folder, is_windows=True)
    with pytest.raises(CheckError, match="does not preserve xmm9"):
        check_kernel(variant.harnesses["x8_add"], "x8_add", 1)
    with pytest.raises(CheckError, match="does not preserve xmm9"):
        variant.prove("x8_add", [], None)


def test_a_fault_too_rare_for_any_test_is_not_proved(folder):
    """The third row's carry is not rounded up when its column ends in a 1, which is once in 2^52."""
    source, label = folder / "f.S", "LOCAL(f_x8_mul_constants)"
    source.write_text(source.read_text().replace(f"{label}:", f".quad 1\n{label}:"))
    edit(folder, "x8_mul", r"vpsrlq \$52, (\S+),", rf"vpsubq {label}-8(%rip){{1to8}}, \1, \1\n \g<0>", 2)
    check_kernel(variant_of(folder).harnesses["x8_mul"], "x8_mul", 96)
    with pytest.raises(CheckError, match="f_x8_mul is not proved"):
        prove_directory(folder)
    records = Manifest.load(folder / FILE_NAME).records
    assert [name for name, record in records.items() if not record.proved] == ["x8_mul"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document["kernels"].pop("mul_by8"), "'mul_by8' is a missing kernel"),
        (lambda document: document.pop("lanes"), "'x8_load' is not a kernel"),
        (lambda document: document["lanes"].update(bound="0x1"), "a bound of 2p"),
    ],
)
def test_a_manifest_cannot_promise_less(folder, change, message):
    change(document := json.loads((folder / FILE_NAME).read_text()))
    (folder / FILE_NAME).write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        Manifest.load(folder / FILE_NAME)


@pytest.mark.parametrize("count", [15, pytest.param(3000, marks=pytest.mark.slow)])
@pytest.mark.sampled(2)
def test_no_wrong_mutant_is_proved(original, count):
    variant, rng, tally = variant_of(original, is_windows=True), random.Random(0), Counter()
    for _ in range(count):
        kernel, record = rng.choice(list(variant.manifest.lane_records.items()))
        address, bit = variant.image.symbols[record.symbol] + rng.randrange(record.bytes), rng.randrange(8)
        mutant = mutant_of(variant, address, bit)
        tally[proved := is_proved(mutant, kernel)] += 1
        if proved:
            check_kernel(mutant.harnesses[kernel], kernel, 400)
    print(f"{tally[False]} mutants refused; {tally[True]} proved, and right in the interpreter")
    assert tally[False] > count * 0.7
