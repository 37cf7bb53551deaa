"""One `.S` file builds without a warning for each object format and compiler, and says what it needs."""

import io
import re
import shutil
import subprocess

import capstone
import pytest
from elftools.dwarf.callframe import FDE
from elftools.elf.elffile import ELFFile

from fpgen.judge.emulate import assemble, link
from fpgen.judge.emulate.toolchain import zig
from fpgen.spec import TARGETS
from tests.backends.built_fields import built, source_of

# Long enough for kernels to call one another, and to need constants from memory.
PRIME = 2**493 * 3**307 - 1
M4 = ["--target=thumbv7em-none-eabi", "-mcpu=cortex-m4"]
CLANG = [
    ("x86_64", ["--target=x86_64-linux-gnu", "-fPIC"]),
    ("x86_64", ["--target=x86_64-apple-macos11"]),
    ("x86_64", ["--target=x86_64-w64-windows-gnu"]),
    ("x86_64", ["--target=x86_64-pc-windows-msvc"]),
    ("aarch64", ["--target=aarch64-linux-gnu", "-fPIC"]),
    ("aarch64", ["--target=arm64-apple-macos11"]),
    ("aarch64", ["--target=aarch64-w64-windows-gnu"]),
    ("aarch64", ["--target=aarch64-pc-windows-msvc"]),
    ("arm-thumb2", M4),
    ("arm-thumb2", ["--target=armv7a-linux-gnueabihf", "-fPIC"]),
    ("msp430x", ["--target=msp430"]),
]
GCC = [
    ("x86_64", ["x86_64-linux-gnu-gcc"]),
    ("x86_64", ["x86_64-w64-mingw32-gcc"]),
    ("aarch64", ["aarch64-linux-gnu-gcc"]),
    ("arm-thumb2", ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"]),
]


def field(target):
    return built(PRIME, target, range="lazy", kernels=("add", "fp2_mul"))


def compiled(command, source):
    output = source.with_suffix(".o")
    done = subprocess.run(
        [*command, "-std=c99", "-Wall", "-Wpedantic", "-Werror", "-c", source, "-o", output],
        capture_output=True,
        text=True,
    )
    return done, output


def elf_object(target, folder):
    flags = next(flags for name, flags in CLANG if name == target)
    return compiled([zig(), "clang", *flags], source_of(field(target), folder))[1]


@pytest.mark.parametrize(("target", "flags"), CLANG, ids=lambda value: value if isinstance(value, str) else value[0])
@pytest.mark.sampled(3)
def test_clang_has_nothing_to_say(target, flags, tmp_path):
    done, output = compiled([zig(), "clang", *flags], source_of(field(target), tmp_path))
    assert (done.returncode, done.stderr) == (0, "")
    content = output.read_bytes()
    assert (b"_f_fp2_mul" if "apple" in flags[0] else b"f_fp2_mul") in content
    assert "windows" not in flags[0] or (b".pdata" in content and b".xdata" in content)


@pytest.mark.parametrize(("target", "command"), GCC, ids=lambda value: value if isinstance(value, str) else value[0])
def test_gcc_has_nothing_to_say(target, command, tmp_path):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done, _ = compiled(command, source_of(field(target), tmp_path))
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="arm-none-eabi-gcc is not installed")
@pytest.mark.parametrize(
    ("prime", "cpu"), [(2**255 - 19, "cortex-m4f"), (2**216 * 3**137 - 1, "cortex-m4")], ids=["a", "b"]
)
@pytest.mark.sampled(2)
def test_gcc_and_clang_give_the_same_bytes(prime, cpu, tmp_path):
    source = source_of(built(prime, "arm-thumb2", cpu, range="lazy"), tmp_path)
    gcc, clang = (assemble(source, "arm-thumb2", cpu=cpu, toolchain=name) for name in ("gcc", "clang"))
    assert gcc.sections == clang.sections


@pytest.mark.parametrize("target", TARGETS)
def test_the_wrong_processor_is_named(target, tmp_path):
    done, _ = compiled([zig(), "clang", "--target=riscv64-linux-gnu"], source_of(field(target), tmp_path))
    assert done.returncode and "f.S is for" in done.stderr


def test_a_missing_feature_is_named(tmp_path):
    source = source_of(built(2**255 - 19, "arm-thumb2", "cortex-m4f", range="lazy"), tmp_path)
    assert "UMAAL" in compiled([zig(), "clang", "--target=thumbv7m-none-eabi", "-mcpu=cortex-m3"], source)[0].stderr
    assert "FPU registers" in compiled([zig(), "clang", *M4, "-mfloat-abi=soft"], source)[0].stderr


@pytest.mark.parametrize(("target", "mark"), [("x86_64", b"\xf3\x0f\x1e\xfa"), ("aarch64", b"\x5f\x24\x03\xd5")])
def test_hardening_marks_and_position_independence(target, mark, tmp_path):
    path = elf_object(target, tmp_path)
    elf = ELFFile(io.BytesIO(path.read_bytes()))
    assert elf.get_section_by_name(".note.GNU-stack")["sh_flags"] == 0
    assert elf.get_section_by_name(".eh_frame")
    assert elf.get_section_by_name(".text.f_add").data().startswith(mark)
    required = ["-z", "cet-report=error"] if target == "x86_64" else ["-z", "bti-report=error"]
    command = [zig(), "ld.lld", "-shared", "-z", "text", "--fatal-warnings", *required, path, "-o", tmp_path / "f.so"]
    assert subprocess.run(command).returncode == 0


@pytest.mark.parametrize(("target", "flags"), [case for case in CLANG if "windows" not in case[1][0]], ids=str)
def test_fpgen_hidden_hides_every_kernel(target, flags, tmp_path):
    if not shutil.which("llvm-readobj-19"):
        pytest.skip("llvm-readobj-19 is not installed")
    for macros, count in (([], 0), (["-DFPGEN_HIDDEN"], 2)):
        _, path = compiled([zig(), "clang", *flags, *macros], source_of(field(target), tmp_path))
        symbols = subprocess.run(["llvm-readobj-19", "--symbols", path], capture_output=True, text=True).stdout
        assert len(re.findall("STV_HIDDEN|PrivateExtern", symbols)) == count


def test_thumb_gets_landing_pads_under_branch_protection(tmp_path):
    flags = ["--target=thumbv8.1m.main-none-eabi", "-mcpu=cortex-m85", "-mbranch-protection=standard"]
    done, path = compiled([zig(), "clang", *flags], source_of(field("arm-thumb2"), tmp_path))
    assert (done.returncode, done.stderr) == (0, "")
    elf = ELFFile(io.BytesIO(path.read_bytes()))
    functions = [
        one for one in elf.get_section_by_name(".symtab").iter_symbols() if one["st_info"]["type"] == "STT_FUNC"
    ]
    assert len(functions) > 2
    for function in functions:
        assert elf.get_section(function["st_shndx"]).data()[function["st_value"] - 1 :][:4].hex() == "aff30f80"


@pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="arm-none-eabi-gcc is not installed")
@pytest.mark.parametrize("execute_only", [False, True])
def test_a_bare_metal_link_is_silent(execute_only, tmp_path):
    source = source_of(built(2**127 - 1, "arm-thumb2", kernels=("add",), execute_only=execute_only), tmp_path)
    (tmp_path / "start.c").write_text("void _start(void) { for (;;); }")
    command = ["arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m4", "-nostdlib", *["-mpure-code"] * execute_only]
    done = subprocess.run([*command, "start.c", source], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")


def test_thumb_on_linux_needs_no_executable_stack(tmp_path):
    flags = ["--target=armv7a-linux-gnueabihf", "-U__clang__"]
    _, path = compiled([zig(), "clang", *flags], source_of(field("arm-thumb2"), tmp_path))
    assert ELFFile(io.BytesIO(path.read_bytes())).get_section_by_name(".note.GNU-stack")["sh_flags"] == 0


@pytest.mark.parametrize(("part", "has_cpux"), [("f1611", 0), ("g2553", 0), ("f4794", 0), ("f2618", 1), ("fr5994", 1)])
def test_clang_refuses_a_part_without_cpux(part, has_cpux, tmp_path):
    done, _ = compiled(
        [zig(), "clang", "--target=msp430", f"-mmcu=msp430{part}"], source_of(field("msp430x"), tmp_path)
    )
    assert ("needs the CPUX" in done.stderr, bool(done.returncode)) == (not has_cpux, not has_cpux)


def test_aarch64_unwind_data_says_where_each_register_is_saved(tmp_path):
    elf = ELFFile(io.BytesIO(elf_object("aarch64", tmp_path).read_bytes()))
    frames = [
        entry for entry in elf.get_dwarf_info(relocate_dwarf_sections=False).EH_CFI_entries() if type(entry) is FDE
    ]
    kernels = [section.data() for section in elf.iter_sections() if section.name.startswith(".text.f_")]
    assert len(frames) == len(kernels) > 2
    decoder, checked = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM), set()
    for frame, code in zip(frames, kernels):
        depth, saved = 0, {}
        for insn in decoder.disasm(code[4:], 4):
            text = f"{insn.mnemonic} {insn.op_str}"
            if step := re.fullmatch(r"sub sp, sp, #(\w+)", text):
                depth += int(step[1], 0)
            elif pair := re.fullmatch(r"stp x(\d\d), x(\d\d), \[sp(?:, #(\w+))?\]", text):
                offset = int(pair[3] or "0", 0) - depth
                saved |= {int(pair[1]): offset, int(pair[2]): offset + 8}
            elif not text.startswith("add x29"):
                break
        rows = [row for row in frame.get_decoded().table if row["pc"] - frame["initial_location"] <= insn.address]
        assert rows[-1]["cfa"].offset == depth
        assert {register: rule.arg for register, rule in rows[-1].items() if type(register) is int} == saved
        checked |= saved.keys()
    assert {19, 29, 30} <= checked


@pytest.mark.parametrize("target", TARGETS)
def test_the_linker_drops_unused_kernels(target, tmp_path):
    symbols = link([source_of(field(target), tmp_path)], target, keep=["f_add"]).symbols
    assert "f_add" in symbols and "f_fp2_mul" not in symbols and "f_redc" not in symbols
