"""Portable C takes one path for all secrets, as compiled for each processor that QEMU can trace."""

import re
import subprocess
from pathlib import Path
from random import Random

import pytest

from fpgen.judge.emulate.toolchain import C_SOURCES, zig
from tests.backends.test_portable_c import built
from tests.schemes.c_layer_builds import need, run, slow_if, write
from verify.platforms.test_platforms import ARM, PLATFORMS, RISCV, Platform, exit_macro

PRIME, BYTES = "2^127 - 1", 16
THUMB = "-mthumb -fomit-frame-pointer -meabi gnu --target=arm-none-eabi"
TRACED = {
    name: one for name, one in PLATFORMS.items() if one.runner and not name.startswith(("x86-64 with ", "x86-64 in"))
} | {
    "Cortex-M0": Platform(f"{THUMB} -mcpu=cortex-m0", False, "qemu-arm -cpu max", ARM),
    "Cortex-M3": Platform(f"{THUMB} -mcpu=cortex-m3", False, "qemu-arm -cpu max", ARM),
    "RV32I": Platform("--target=riscv32-linux-gnu -march=rv32i -mno-relax", False, "qemu-riscv32", RISCV),
    "RV64I": Platform("--target=riscv64-linux-gnu -march=rv64i -mno-relax", False, "qemu-riscv64", RISCV),
}
GCC = {
    "Cortex-M0": "arm-none-eabi-gcc -mthumb -fomit-frame-pointer -mcpu=cortex-m0",
    "Cortex-M3": "arm-none-eabi-gcc -mthumb -fomit-frame-pointer -mcpu=cortex-m3",
    "RV32I": "riscv64-unknown-elf-gcc -march=rv32i -mabi=ilp32 -mno-relax",
    "RV32": "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -mno-relax",
}
EARLY_ENDING = {"Cortex-M3": r"\b[us]m(ull|lal)\b"}  # a trace does not show how long these take


def paths_taken(name, toolchain, level, files, folder):
    one = TRACED[name]
    compiler = GCC[name].split() if toolchain == "gcc" else [zig(), "clang", *one.flags.split(), "-nostdinc"]
    need(one.runner.split()[0], compiler[0])
    headers = ["-isystem", zig().parent / "lib" / "include"] * (toolchain == "clang")
    flags = [level, "-ffreestanding", "-fno-stack-protector", *headers, "-isystem", C_SOURCES / "include", "-I."]
    sources = [Path("f.c"), Path(__file__).with_name("secrets.c")]
    run(*compiler, *flags, exit_macro(one), "-c", *sources, cwd=write(files, folder))
    if name in EARLY_ENDING:
        assert not re.search(EARLY_ENDING[name], run(*compiler, *flags, "-S", "-o-", "f.c", cwd=folder).stdout)
    run(zig(), "ld.lld", "f.o", "secrets.o", "-o", "program", cwd=folder)  # with no library, not even the compiler's
    program, paths = (folder / "program").read_bytes(), set()
    at = program.index(b"SECRETS")
    for secret in (bytes(2 * BYTES), b"\x7f" + b"\xff" * 30 + b"\x7f", *(Random(n).randbytes(32) for n in range(3))):
        (folder / "program").write_bytes(program[:at] + secret + program[at + len(secret) :])
        traced = subprocess.run([*one.runner.split(), "-d", "exec,nochain", "program"], cwd=folder, capture_output=True)
        assert traced.returncode == 0
        paths.add(hash(tuple(re.findall(rb"\[\w+/(\w+)/", traced.stderr))))
    return len(paths)


@pytest.mark.parametrize(
    ("name", "toolchain", "limb_bits", "level"),
    [
        slow_if(
            (name, toolchain, limb_bits, level) != ("big-endian PowerPC", "clang", 32, "-O2"),
            name,
            toolchain,
            limb_bits,
            level,
        )
        for name in TRACED
        for toolchain in ("clang", *["gcc"] * (name in GCC))
        for limb_bits in (64, 32)
        for level in ("-O2", "-Os")
    ],
)
def test_one_path(name, toolchain, limb_bits, level, tmp_path):
    assert paths_taken(name, toolchain, level, built(PRIME, limb_bits).files, tmp_path) == 1


def test_a_seeded_branch_is_seen(tmp_path):
    files = built(PRIME, 32).files
    leaky = files["f.c"].replace("take(&x, &zero, too_large);", "if (too_large) copy(x.limbs, zero.limbs);")
    assert paths_taken("i386", "clang", "-O2", files | {"f.c": leaky}, tmp_path) > 1


def test_long_limbs_are_refused_where_they_would_branch(tmp_path):
    source = write(built(PRIME, 64).files, tmp_path) / "f.c"
    headers = ["-ffreestanding", "-nostdinc", "-isystem", zig().parent / "lib" / "include"]
    refused = subprocess.run(
        [zig(), "clang", "--target=msp430", *headers, "-E", source], capture_output=True, text=True
    )
    assert refused.returncode and "set limb_bits to 32" in refused.stderr
