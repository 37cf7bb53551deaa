"""Code that is right only where one linker happens to put it is not proved."""

import re

import pytest

from fpgen.contract.manifest import FILE_NAME
from fpgen.judge.prove.folder import Prover
from tests.judge.judged import edit, generate, insert_first, insert_last, manifest_of

ELSEWHERE = ['.pushsection .text.elsewhere, "ax"', ".p2align 2", ".type elsewhere, %function", "elsewhere:"]


def table(*lines):
    return ['.pushsection .rodata.table, "a"', ".p2align 3", "table:", *lines, ".popsection"]


def failure(folder, kernel):
    """In the ELF builds. Most of these edits would not assemble for the others."""
    return Prover(folder, manifest_of(folder)).failure(kernel)


def refused(folder, kernel, reason):
    assert re.search(f"f_{kernel} is not proved: .*{reason}", failure(folder, kernel))


@pytest.mark.parametrize(
    ("target", "instructions", "reason"),
    [
        ("x86_64", [*table(".quad 0"), "mov table-8(%rip), %rax"], "reads offset -8 of .rodata.table"),
        ("x86_64", [*table(".quad 0"), "mov table+8(%rip), %rax"], "reads offset 8 of .rodata.table"),
        ("x86_64", [*table(".quad 0"), "lea table(%rip), %rax", "mov -8(%rax), %rax"], "reads offset -8"),
        ("x86_64", [*table(".quad table"), "mov table(%rip), %rax"], "depends on where the code is linked"),
        ("x86_64", ["mov -4096(%rip), %rax"], "execute-only"),
        ("x86_64", ["movabs $f_add, %rax"], "the linker changes this instruction"),
        ("x86_64", [*table(".quad 0"), "add $(table - .), %rax"], "the linker changes this instruction"),
        ("x86_64", ["call f_neg@PLT"], "a linker may bind to something else"),
        ("x86_64", ["jmp . - 4096"], "jumps to offset -"),
        ("aarch64", [*table(".quad 0"), "adrp x9, table-8", "ldr x9, [x9, :lo12:table-8]"], "reads offset -8"),
        ("aarch64", [*table(".quad 0, 0"), "adrp x9, table", "ldr x9, [x9, :lo12:table+8]"], "that address's page"),
        ("aarch64", [*table(".quad 0"), "adrp x9, table", "ldr x9, [x9]"], "not a fixed place"),
        ("aarch64", ["ldr x9, . - 64"], "execute-only"),
        ("arm-thumb2", ["ldr.w r3, [pc, #-256]"], "reads offset -"),
        ("arm-thumb2", ["movw r3, #0", "movt r3, #1", "ldr r3, [r3]"], "not a fixed place"),
        ("msp430x", ["mov &0x4000, r15"], "not a fixed place"),
        ("msp430x", ["call #0x4000"], "not a fixed place in its code"),
        ("msp430x", [*table(".word 0"), "mov &table+2, r15"], "reads offset 2 of .rodata.table"),
    ],
)
@pytest.mark.sampled(2)
def test_an_address_outside_its_section(tmp_path, target, instructions, reason):
    folder = generate(tmp_path, target)
    insert_first(folder, "neg", *instructions)
    refused(folder, "neg", reason)


@pytest.mark.parametrize(
    ("target", "instructions"),
    [
        ("x86_64", ["lea 0(%rip), %rax", "shr $40, %rax", "add %rax, %rdi"]),
        ("aarch64", ["adr x9, .", "add x0, x0, x9, lsr #40"]),
        ("arm-thumb2", ["adr r3, 1f", ".p2align 2", "1: add r0, r0, r3, lsr #24"]),
        ("msp430x", ["mov #f_add, r15", "and #1, r15", "add r15, r12"]),
    ],
)
def test_bits_of_an_address_that_are_zero_in_one_layout(tmp_path, target, instructions):
    folder = generate(tmp_path, target)
    insert_first(folder, "neg", *instructions)
    refused(folder, "neg", "not a fixed place")


@pytest.mark.parametrize(
    ("target", "instructions"),
    [
        ("x86_64", [*table(".quad 0"), "add table(%rip), %rdi"]),
        ("aarch64", [*table(".quad 0"), "adrp x9, table", "ldr x9, [x9, :lo12:table]", "add x0, x0, x9"]),
        ("msp430x", [*table(".word 0"), "mov &table, r15"]),
    ],
)
def test_a_constant_inside_its_section_is_known(tmp_path, target, instructions):
    folder = generate(tmp_path, target)
    insert_first(folder, "neg", *instructions)
    assert failure(folder, "neg") is None


def test_falling_into_the_next_section(tmp_path):
    folder = generate(tmp_path, "arm-thumb2")
    insert_last(folder, "neg", "b 1f", "1: nop", "nop", *ELSEWHERE)
    edit(folder, "neg", r"^    \.cfi_endproc", "    .popsection\n\\g<0>")
    refused(folder, "neg", "runs off the end of .text.f_neg")


@pytest.mark.parametrize(("register", "is_proved"), [("x15", True), ("x16", False)])
def test_a_veneer_may_change_its_registers_between_sections(tmp_path, register, is_proved):
    folder = generate(tmp_path, "aarch64")
    there_and_back = ["b elsewhere", *ELSEWHERE, "b 1f", ".popsection", "1:"]
    insert_first(folder, "neg", f"mov {register}, x0", *there_and_back, f"mov x0, {register}")
    if is_proved:
        assert failure(folder, "neg") is None
    else:
        refused(folder, "neg", "not a fixed place")


@pytest.mark.parametrize("probes", [["movq $0, -4096(%rsp)"], []], ids=["probed", "not probed"])
def test_a_windows_frame_grows_a_page_at_a_time(tmp_path, probes):
    folder = generate(tmp_path, "x86_64")
    deep = ["sub $6000, %rsp", "movq $0, (%rsp)", "add $6000, %rsp"]
    insert_first(folder, "neg", "#ifdef FPGEN_WIN64_ABI", *probes, "#endif", *deep)
    manifest = manifest_of(folder)
    manifest.kernels["neg"].stack += 6000
    manifest.save(folder / FILE_NAME)
    if probes:
        assert failure(folder, "neg") is None
    else:
        refused(folder, "neg", "past the guard page")
