"""Faults put into generated files by hand. The checker and the prover must each refuse them, and say why."""

import pytest

from fpgen.base.errors import CheckError
from fpgen.contract.manifest import FILE_NAME
from fpgen.judge.check import check_directory, check_helpers
from fpgen.judge.prove import prove_directory
from tests.judge.judged import TARGETS, edit, generate, insert_first, insert_last, keep_only, manifest_of

DROPPED_CARRY = {
    "arm-thumb2": (r"\badcs", "adds"),
    "msp430x": (r"\baddc\b", "add"),
    "aarch64": (r"\badcs", "adds"),
    "x86_64": (r"\badc(q?) ", r"add\1 "),
}
CLOBBER = {"arm-thumb2": "mov r11, #0", "msp430x": "clr r4", "aarch64": "mov x28, #0", "x86_64": "xor %r15d, %r15d"}
SECRET_BRANCH = {
    "arm-thumb2": ["ldr r3, [r1]", "cmp r3, #0", "beq 1f", "nop", "1:"],
    "msp430x": ["tst 0(r13)", "jeq 1f", "nop", "1:"],
    "aarch64": ["ldr x9, [x1]", "cbz x9, 1f", "nop", "1:"],
    "x86_64": ["cmpq $0, (%rsi)", "je 1f", "nop", "1:"],
}
SECRET_ADDRESS = {
    "arm-thumb2": ["ldr r3, [r1]", "and r3, r3, #4", "ldr r3, [r1, r3]"],
    "msp430x": ["mov @r13, r15", "and #2, r15", "add r13, r15", "mov @r15, r15"],
    "aarch64": ["ldr x9, [x1]", "and x9, x9, #8", "ldr x9, [x1, x9]"],
    "x86_64": ["mov (%rsi), %rax", "and $8, %eax", "mov (%rsi,%rax), %rax"],
}


def refusals(folder, kernel):
    """The messages of the checker and of the prover."""
    keep_only(folder, kernel)
    with pytest.raises(CheckError, match=f"f_{kernel}: ") as checked:
        check_directory(folder)
    with pytest.raises(CheckError, match=rf"f\.S:\d+.*: f_{kernel} is not proved") as proved:
        prove_directory(folder)
    assert not manifest_of(folder).kernels[kernel].proved
    return str(checked.value), str(proved.value).partition("\n")[0]


@pytest.mark.parametrize("target", TARGETS)
def test_untouched_files_pass(tmp_path, target):
    folder = generate(tmp_path, target)
    check_directory(folder)
    assert len(check_helpers(folder)) == 32
    assert prove_directory(folder) == list(manifest_of(folder).kernels)
    assert all(record.proved for record in manifest_of(folder).kernels.values())


@pytest.mark.parametrize("target", TARGETS)
def test_a_dropped_carry(tmp_path, target):
    folder = generate(tmp_path, target)
    edit(folder, "add", *DROPPED_CARRY[target])
    checked, proved = refusals(folder, "add")
    assert "\n  a = 0x" in checked
    assert "\n  b = 0x" in checked
    assert "claim" in proved


def test_a_montgomery_carry_that_is_wrong_for_one_word_in_2_to_the_64(tmp_path):
    folder = generate(tmp_path, "aarch64")
    edit(folder, "redc", r"(cmp x\d+), #1$", r"\1, #2", 1)
    keep_only(folder, "redc")
    with pytest.raises(CheckError, match="f_redc is not proved"):
        prove_directory(folder)


@pytest.mark.parametrize("target", TARGETS)
def test_a_wrong_constant(tmp_path, target):
    """The code and its claims agree on a modulus that is not the manifest's."""
    folder = generate(tmp_path, target)
    manifest = manifest_of(folder)
    source = folder / "f.S"
    source.write_text(
        source.read_text().replace("*p */", f"*{manifest.prime} */").replace("- p ", f"- {manifest.prime} ")
    )
    manifest.prime -= 4
    manifest.save(folder / FILE_NAME)
    assert "wrong result" in refusals(folder, "mul")[0]


@pytest.mark.parametrize("target", TARGETS)
def test_a_clobbered_register(tmp_path, target):
    folder = generate(tmp_path, target)
    insert_first(folder, "neg", CLOBBER[target])
    assert all("does not preserve" in message for message in refusals(folder, "neg"))


@pytest.mark.parametrize("fault", [SECRET_BRANCH, SECRET_ADDRESS], ids=["branch", "address"])
@pytest.mark.parametrize("target", TARGETS)
def test_a_secret_that_steers(tmp_path, target, fault):
    folder = generate(tmp_path, target)
    insert_first(folder, "neg", *fault[target])
    checked, proved = refusals(folder, "neg")
    assert "not constant time" in checked
    assert ("conditional branch" if fault is SECRET_BRANCH else "not a fixed place") in proved


def test_an_early_read_of_the_multiplier(tmp_path):
    folder = generate(tmp_path, "msp430x")
    edit(folder, "mul_wide", r"^.*OP2H.*$", "\\g<0>\n    mov &RES3, r3")
    assert all("before it is ready" in message for message in refusals(folder, "mul_wide"))


@pytest.mark.parametrize(
    ("instructions", "reason"),
    [
        (["ldr x9, [x1, #24]"], "reads offset 24 of a"),
        (["str xzr, [x0, #-8]"], "writes offset -8 of r"),
        (["ldr x9, [x1]", "str x9, [x1]"], "writes to its input a"),
        (["ldr x9, [sp]"], "outside its frame"),
        (["sub sp, sp, #4096", "str xzr, [sp]", "add sp, sp, #4096"], "leaves the frame"),
        (["str xzr, [x0]"], "(when a is r)"),
    ],
)
def test_an_access_out_of_place(tmp_path, instructions, reason):
    folder = generate(tmp_path, "aarch64")
    insert_first(folder, "neg", *instructions)
    assert reason in refusals(folder, "neg")[1]


def test_a_flag_tested_with_the_garbage_above_it(tmp_path):
    folder = generate(tmp_path, "aarch64")
    insert_first(folder, "cmov", "orr x2, x2, x2, lsr #32")
    assert "for a flag of 0" in refusals(folder, "cmov")[1]


def test_a_flag_tested_by_its_low_byte(tmp_path):
    folder = generate(tmp_path, "arm-thumb2")
    insert_first(folder, "cswap", "uxtb r2, r2")
    assert "wrong result" in refusals(folder, "cswap")[0]


def test_a_result_that_may_reach_the_bound(tmp_path):
    folder = generate(tmp_path, "aarch64", "2^130 - 5", range="lazy")
    manifest = manifest_of(folder)
    assert manifest.bound > manifest.prime
    manifest.bound = manifest.prime
    manifest.save(folder / FILE_NAME)
    assert "not below the bound" in refusals(folder, "sub")[0]


@pytest.mark.parametrize(
    ("target", "macro", "instruction"),
    [("x86_64", "FPGEN_WIN64_ABI", "xor %r15d, %r15d"), ("msp430x", "__MSP430X_LARGE__", "mov r4, r4")],
)
def test_a_fault_in_one_variant_only(tmp_path, target, macro, instruction):
    folder = generate(tmp_path, target)
    insert_last(folder, "neg", f"#ifdef {macro}", instruction, "#endif")
    assert all(f"-D{macro}" in message for message in refusals(folder, "neg"))


def test_a_fault_on_one_input_in_2_to_the_32_passes_the_tests_but_not_the_proof(tmp_path):
    folder = generate(tmp_path, "arm-thumb2")
    # Wrap the kernel: add one to the result's low word if that of `a` is 0x5a5a5a5a, without a branch.
    before = ["ldr r3, [r1]", "eor r3, r3, #0x5a5a5a5a", "push {r0, r3, r4, lr}", "bl 1f", "pop {r0, r3, r4, lr}"]
    after = ["ldr r1, [r0]", "rsbs r3, r3, #0", "adc r1, r1, #0", "str r1, [r0]", "bx lr", "1:"]
    insert_first(folder, "mul_wide", *before, *after)
    keep_only(folder, "mul_wide")
    manifest = manifest_of(folder)
    manifest.kernels["mul_wide"].stack += 16
    manifest.save(folder / FILE_NAME)
    check_directory(folder)
    with pytest.raises(CheckError, match="what it leaves in w"):
        prove_directory(folder)
    edit(folder, "mul_wide", "adc r1, r1, #0", "add r1, r1, #0")
    assert prove_directory(folder) == ["mul_wide"]


@pytest.mark.parametrize(
    ("helper", "wrapper", "message"),
    [
        ("is_zero", "return !real(a);", "wrong answer"),
        ("is_odd", "return a[0] ? real(a) : real(a) & real(a);", "not constant time"),
    ],
)
def test_a_faulty_helper(tmp_path, helper, wrapper, message):
    source = generate(tmp_path, "aarch64") / "f.c"
    text = source.read_text().replace(f"int f_{helper}(", "int real(")
    source.write_text(f"{text}\nint f_{helper}(const f_limb *a) {{ {wrapper} }}\n")
    with pytest.raises(CheckError, match=f"f_{helper}: .*{message}"):
        check_helpers(source.parent, optimization="-O0")
