"""What a manifest guarantees beyond results, and the folders of a release that guaranteed less."""

import shutil

import pytest

from fpgen.base.errors import CheckError
from fpgen.contract.machines import ANY_MULTIPLIER_MODE, EXECUTE_ONLY, MASKS_INTERRUPTS
from fpgen.contract.machines.msp430x import MASKED_CYCLES
from fpgen.contract.manifest import FILE_NAME
from fpgen.judge.check import check_directory, check_helpers
from fpgen.judge.emulate import assemble, open_machine
from fpgen.judge.prove import prove_directory
from tests.judge.judged import TARGETS, edit, generate, keep_only, manifest_of
from tests.places import RELEASED


def released(tmp_path, target):
    """As the first release wrote it."""
    return shutil.copytree(RELEASED / "f4c9648" / target, tmp_path / target)


def both_refuse(folder, checked, proved):
    with pytest.raises(CheckError, match=checked):
        check_directory(folder)
    with pytest.raises(CheckError, match=proved):
        prove_directory(folder)


@pytest.mark.parametrize("target", TARGETS)
def test_a_released_folder_still_passes(tmp_path, target):
    folder = released(tmp_path, target)
    check_directory(folder)
    assert len(check_helpers(folder)) == 7
    assert prove_directory(folder) == ["add", "mul"]


@pytest.mark.parametrize(
    ("target", "guarantee", "checked", "proved"),
    [
        ("aarch64", EXECUTE_ONLY, "no right to", "execute-only"),
        ("arm-thumb2", EXECUTE_ONLY, "no right to", "execute-only"),
        ("msp430x", ANY_MULTIPLIER_MODE, "fractional or saturating", "fractional or saturating"),
        ("msp430x", MASKS_INTERRUPTS, "interrupts enabled", "interrupts enabled|may test only"),
    ],
)
def test_a_guarantee_that_the_code_does_not_keep(tmp_path, target, guarantee, checked, proved):
    folder = released(tmp_path, target)
    manifest = manifest_of(folder)
    manifest.guarantees = [guarantee]
    manifest.save(folder / FILE_NAME)
    both_refuse(folder, checked, proved)


def test_execute_only_thumb(tmp_path):
    folder = generate(tmp_path, "arm-thumb2", execute_only=True, kernels=("add", "mul"))
    assert manifest_of(folder).guarantees == [EXECUTE_ONLY]
    assert ".word" not in (folder / "f.S").read_text()
    check_directory(folder)
    assert prove_directory(folder) == ["add", "mul"]


@pytest.mark.parametrize(
    ("pattern", "replacement", "reason"),
    [
        (r"mov #MPYDLYWRTEN, ", "bis #MPYDLYWRTEN, ", "fractional or saturating|not fixed"),
        (r"mov #MPYDLYWRTEN, ", "mov #0x108, ", "fractional or saturating"),
        (r"mov_next r1, MPY32CTL0", "add #2, r1", "preserve the mode bits of MPY32CTL0"),
    ],
)
def test_the_multiplier_s_modes_must_be_set_and_given_back(tmp_path, pattern, replacement, reason):
    folder = generate(tmp_path, "msp430x")
    edit(folder, "mul_wide", pattern, replacement)
    keep_only(folder, "mul_wide")
    both_refuse(folder, reason, reason)


@pytest.mark.parametrize(
    ("pattern", "replacement", "reason"),
    [
        ("    mask_interrupts", "    push r2", "interrupts enabled"),
        ("    mask_interrupts", "    push r2\n    dint", "interrupts enabled"),
        (r"(.*MAC32L)", r"    allow_interrupts\n    mask_again\n\1", "not defined|holds no result"),
    ],
)
def test_no_handler_can_reach_the_multiplier(tmp_path, pattern, replacement, reason):
    folder = generate(tmp_path, "msp430x")
    edit(folder, "mul_wide", pattern, replacement)
    keep_only(folder, "mul_wide")
    with pytest.raises(CheckError, match=reason):
        prove_directory(folder)


@pytest.mark.parametrize("optimize", ["speed", "size"])
@pytest.mark.sampled(2)
def test_a_long_kernel_lets_interrupts_in(tmp_path, optimize):
    folder = generate(tmp_path, "msp430x", "2^383 - 421", kernels=("fp2_mul",), optimize=optimize)
    text, manifest = (folder / "f.S").read_text(), manifest_of(folder)
    assert "    call_kernel f_" in text
    machine = open_machine(assemble(folder / "f.S", "msp430x"))
    run = machine.call("f_fp2_mul", *(machine.allocate(2 * manifest.element_bytes) for _ in range(3)))
    assert run.cycles == manifest.kernels["fp2_mul"].cycles > 10 * MASKED_CYCLES
    assert 0 < machine.cpu.longest_masked <= MASKED_CYCLES
    assert prove_directory(folder) == ["fp2_mul"]


@pytest.mark.parametrize(("base", "has_modes"), [("0x4c0", True), ("0x130", False)])
@pytest.mark.sampled(2)
def test_a_16_bit_multiplier_has_modes_only_at_the_usual_address(tmp_path, base, has_modes):
    folder = generate(tmp_path, "msp430x", "2^61 - 1", limb_bits=16, multiplier_base=base, kernels=("mul",))
    assert (ANY_MULTIPLIER_MODE in manifest_of(folder).guarantees) == has_modes
    assert ("MPY32CTL0" in (folder / "f.S").read_text()) == has_modes
    assert prove_directory(folder) == ["mul"]
