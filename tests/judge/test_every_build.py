"""A proof covers every way in which the file can be preprocessed and assembled, or the file is refused."""

import pytest

from fpgen.base.errors import CheckError
from fpgen.judge.prove import prove_directory
from tests.judge.judged import generate, insert_first, manifest_of

WRONG = {"x86_64": "xchg %rdi, %rsi", "aarch64": "mov x1, x0", "arm-thumb2": "mov r1, r0", "msp430x": "mov r12, r13"}


def small(tmp_path, target):
    return generate(tmp_path, target, kernels=("add",))


def refused(folder, reason):
    with pytest.raises(CheckError, match=reason):
        prove_directory(folder)
    assert not manifest_of(folder).kernels["add"].proved


def replace(folder, old, new):
    text = (folder / "f.S").read_text()
    assert old in text
    (folder / "f.S").write_text(text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("target", "test", "build"),
    [
        ("x86_64", "#ifdef __APPLE__", "x86_64-apple"),
        ("x86_64", "#if COFF && !defined(_WIN32)", "-D__CYGWIN__"),
        ("x86_64", "#ifndef __ELF__", "no macro"),
        ("aarch64", "#if defined __APPLE__ && defined(FPGEN_HIDDEN)", "arm64-apple.*-DFPGEN_HIDDEN"),
        ("arm-thumb2", "#if defined(__linux__) /* a\n comment */ && \\\n !defined(__unix__)", "-D__linux__"),
        ("msp430x", "#ifndef __clang__", "no macro"),
    ],
)
@pytest.mark.sampled(2)
def test_a_wrong_instruction_in_one_build(tmp_path, target, test, build):
    folder = small(tmp_path, target)
    insert_first(folder, "add", test.replace("\\", "\\\\"), WRONG[target], "#endif")
    refused(folder, f"{build}.* not the code that was proved: the bytes of .text.f_add differ")


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["#ifdef MINE", "mov x1, x0", "#endif"], "tests `MINE`"),
        (["#ifdef _WIN64", "mov x1, x0", "#endif"], "tests `_WIN64`"),
        (["#if FPGEN_HIDDEN", "mov x1, x0", "#endif"], "tests `FPGEN_HIDDEN`"),
        (["#if __GNUC__ > 99", "#error no", "#else", "nop", "#endif"], "tests `__GNUC__ > 99`"),
        (["%:ifdef MINE", "mov x1, x0", "%:endif"], "has `%:`"),
        (["add x1, x1, #(__GNUC__ - 4)"], "has `__GNUC__`"),
        ([".ifdef mine", "mov x1, x0", ".endif"], r"has `\.ifdef`"),
        (['#include "/dev/null"'], "has a #include"),
    ],
)
def test_a_file_that_depends_on_its_builder(tmp_path, lines, reason):
    folder = small(tmp_path, "aarch64")
    line = insert_first(folder, "add", *lines)
    refused(folder, rf"f\.S:{line}: not every build .*{reason}")


def test_a_guard_may_test_anything_but_hides_nothing(tmp_path):
    folder = small(tmp_path, "aarch64")
    insert_first(folder, "add", "#if defined(__APPLE__) && MINE < 3", "#error too old", "#endif", "# a remark")
    assert prove_directory(folder) == ["add"]
    insert_first(folder, "add", "#ifdef __APPLE__", WRONG["aarch64"], "#endif")
    refused(folder, "the bytes of .text.f_add differ")


@pytest.mark.parametrize(
    ("target", "old", "new", "reason"),
    [
        (
            "aarch64",
            "    ret\n",
            "    nop; ret\n",
            "apple.*bytes of .text.f_add",
        ),  # there, a semicolon starts a comment
        ("aarch64", '.rdata$f_add, "dr"', '.rdata$f_add, "dw"', "windows.*has a section .rdata"),
        ("aarch64", "label@PAGEOFF", "label@PAGEOFF+8", "apple"),
        ("x86_64", "    .const\n", "    .data\n", "apple.*has a section __DATA,__data"),
        ("x86_64", '.rdata$f_add, "dr"', '.rdata$f_add, "dw"', "windows.*has a section .rdata"),
        ("x86_64", "    .subsections_via", "    .globl _more\n_more: ret\n    .subsections_via", "exports more"),
        ("msp430x", "    reta\n", "    ret\n", "-D__MSP430X_LARGE__.*bytes of .text.f_add"),
    ],
)
@pytest.mark.sampled(2)
def test_an_object_that_differs(tmp_path, target, old, new, reason):
    folder = small(tmp_path, target)
    replace(folder, old, new)
    refused(folder, reason)


@pytest.mark.parametrize(("target", "macro"), [("aarch64", "__APPLE__"), ("x86_64", "__APPLE__"), ("x86_64", "_WIN32")])
def test_a_constant_that_differs(tmp_path, target, macro):
    folder = small(tmp_path, target)
    replace(folder, "    .quad ", f"#ifdef {macro}\n    .quad 1\n#endif\n    .quad ")
    refused(folder, "the bytes of .rodata.f_add differ")


@pytest.mark.slow
@pytest.mark.parametrize("target", ["x86_64", "aarch64", "arm-thumb2"])
def test_kernels_that_call_others_are_the_same_in_every_build(tmp_path, target):
    folder = generate(tmp_path, target, "2^1279 - 1", reduction="pseudo-mersenne", kernels=("fp2_sqr",))
    assert "CALLEE(f_" in (text := (folder / "f.S").read_text()) or "bl f_" in text
    assert prove_directory(folder) == ["fp2_sqr"]
