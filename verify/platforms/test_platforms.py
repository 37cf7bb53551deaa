"""A bundle compiles without a warning for each platform, and runs on all that this machine can emulate."""

import platform
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from fpgen.judge.emulate import link, open_machine
from fpgen.judge.emulate.toolchain import C_SOURCES, zig
from tests.driver.bundles import bundle_in
from tests.schemes.c_layer_builds import STRICT, need, run

pytestmark = pytest.mark.slow
WALK = Path(__file__).with_name("walk.c")


class Platform(NamedTuple):
    flags: str
    has_assembly: bool
    runner: str | None = None
    exit_call: tuple[str, str, int, str] | None = None  # registers of the status and the call, its number, and the trap


ARM, A64 = ("r0", "r7", 1, "svc 0"), ("x0", "x8", 93, "svc 0")
X64, RISCV = ("rdi", "rax", 60, "syscall"), ("a0", "a7", 93, "ecall")
PLATFORMS = {
    "x86-64 with ADX": Platform("--target=x86_64-linux-gnu -mstackrealign", True, "qemu-x86_64 -cpu Broadwell", X64),
    "x86-64 without": Platform("--target=x86_64-linux-gnu -mstackrealign", True, "qemu-x86_64 -cpu Nehalem", X64),
    "x86-64 with BMI2 alone": Platform(
        "--target=x86_64-linux-gnu -mstackrealign", True, "qemu-x86_64 -cpu Haswell", X64
    ),
    "i386": Platform("--target=i686-linux-gnu -mstackrealign", False, "qemu-i386", ("ebx", "eax", 1, "int $0x80")),
    "AArch64": Platform("--target=aarch64-linux-gnu", True, "qemu-aarch64", A64),
    "AArch64 without NEON": Platform("--target=aarch64-linux-gnu -mgeneral-regs-only", True, "qemu-aarch64", A64),
    "big-endian AArch64": Platform("--target=aarch64_be-linux-gnu", False, "qemu-aarch64_be", A64),
    "Armv7-A": Platform("--target=armv7a-linux-gnueabihf -meabi gnu -fomit-frame-pointer", True, "qemu-arm", ARM),
    "Armv5": Platform("--target=armv5te-linux-gnueabi -meabi gnu -fomit-frame-pointer", False, "qemu-arm", ARM),
    "RV64": Platform("--target=riscv64-linux-gnu -mno-relax", True, "qemu-riscv64", RISCV),
    "RV32": Platform("--target=riscv32-linux-gnu -mno-relax", True, "qemu-riscv32", RISCV),
    "s390x": Platform("--target=s390x-linux-gnu", False, "qemu-s390x", ("r2", "r1", 1, "svc 0")),
    "big-endian PowerPC": Platform("--target=powerpc-linux-gnu", False, "qemu-ppc", ("r3", "r0", 1, "sc")),
    "Cortex-M33": Platform("--target=thumbv8m.main-none-eabi -mcpu=cortex-m33", True),
    "Cortex-M3": Platform("--target=thumbv7m-none-eabi", True),
    "Cortex-M23": Platform("--target=thumbv8m.base-none-eabi", True),
    "MSP430": Platform("--target=msp430", False),
    "x32": Platform("--target=x86_64-linux-gnux32", False),
    "macOS on x86-64": Platform("--target=x86_64-apple-macos11", True),
    "macOS on arm64": Platform("--target=arm64-apple-macos11", True),
    "Windows, MinGW": Platform("--target=x86_64-w64-windows-gnu", True),
    "Windows, MSVC's ABI": Platform("--target=x86_64-pc-windows-msvc", True),
    "ARM64EC": Platform("--target=arm64ec-pc-windows-msvc", False),
    "x86-64 in Intel's syntax": Platform(
        "--target=x86_64-linux-gnu -mstackrealign -masm=intel", True, "qemu-x86_64", X64
    ),
    "Windows on AArch64": Platform("--target=aarch64-pc-windows-msvc", True),
}


def macros_of(manifest, has_assembly):
    part = next(iter(manifest.parts.values()))
    p, x, y = part.prime, 0xFEDCBA9876543210, 0
    for _ in range(20):
        y = x * x - y
        x, y = (x * y + 1) % p, -y % p
    x = pow(x, -1, p)
    expected = x.to_bytes(-(-p.bit_length() // 8), "little")
    stored = ((x * part.radix) % p).to_bytes(part.element_bytes, "little")
    lists = {"EXPECTED": expected, "STORED": stored, "WANTS_ASSEMBLY": [int(has_assembly)]}
    return [f"-D{name}={','.join(map(str, values))}" for name, values in lists.items()]


def exit_macro(one):
    status, call, number, trap = one.exit_call
    registers = f'register long s __asm__("{status}") = status, n __asm__("{call}") = {number}'
    return f'-DEXIT={registers}; __asm__ volatile("{trap}" : : "r"(s), "r"(n))'


def compile_all(folder, flags):
    headers = ["-nostdinc", "-isystem", zig().parent / "lib" / "include", "-isystem", C_SOURCES / "include", "-I."]
    clang = [zig(), "clang", *flags, "-ffreestanding", "-fno-stack-protector", "-O2", *headers, "-c"]
    for source in ("f.c", WALK):
        run(*clang, "-std=c99", *STRICT, source, "-o", f"{Path(source).stem}.o", cwd=folder)
    assert not run(*clang, "-Qunused-arguments", "f_asm.S", "-o", "f_asm.o", cwd=folder).stderr
    run(*clang, C_SOURCES / "runtime.c", "-o", "runtime.o", cwd=folder)
    return ["f.o", "f_asm.o", "walk.o", "runtime.o"]


@pytest.mark.parametrize("name", PLATFORMS)
def test_a_platform(name, tmp_path):
    is_whole = any(word in name for word in ("endian", "x86", "NEON"))
    one, manifest = PLATFORMS[name], bundle_in(tmp_path, "whole" if is_whole else "plain")
    flags = [*one.flags.split(), *macros_of(manifest, one.has_assembly)]
    objects = compile_all(tmp_path, [*flags, exit_macro(one)] if one.exit_call else flags)
    if one.runner:
        need(one.runner.split()[0])
        run(zig(), "ld.lld", *objects, "-o", "walk", cwd=tmp_path)
        assert subprocess.run([*one.runner.split(), "./walk"], cwd=tmp_path, capture_output=True).returncode == 0


def test_webassembly(tmp_path):
    need("node")
    objects = compile_all(tmp_path, ["--target=wasm32", *macros_of(bundle_in(tmp_path, "whole"), False)])
    run(zig(), "wasm-ld", "--no-entry", "--export=walk", *objects, "-o", "walk.wasm", cwd=tmp_path)
    module = "new WebAssembly.Module(require('fs').readFileSync('walk.wasm'))"
    assert run("node", "-p", f"new WebAssembly.Instance({module}).exports.walk()", cwd=tmp_path).stdout == "0\n"


@pytest.mark.parametrize("toolchain", ["gcc", "clang"])
@pytest.mark.parametrize("cpu", ["cortex-m0", "cortex-m4"])
def test_cortex_m(cpu, toolchain, tmp_path):
    need("arm-none-eabi-gcc")
    flags = [f"-mcpu={cpu}", "-Os", f"-I{tmp_path}", *macros_of(bundle_in(tmp_path, "plain"), True)]
    sources = [tmp_path / "f.c", WALK, tmp_path / "f_asm.S"]
    image = link(
        sources,
        "arm-thumb2" if cpu == "cortex-m4" else "arm-thumb1",
        toolchain=toolchain,
        flags=[*flags, *STRICT],
        keep=["walk"],
    )
    assert open_machine(image, watch_memory=False).call("walk").result == 0


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")
@pytest.mark.parametrize("macro", ["FPGEN_PORTABLE", "FPGEN_HIDDEN", "NOTHING"])
def test_gcc_on_this_machine_and_a_shared_library(macro, tmp_path):
    need("gcc", "g++", "readelf")
    flags = [*macros_of(bundle_in(tmp_path, "plain"), macro != "FPGEN_PORTABLE"), f"-D{macro}", "-O2", "-I.", *STRICT]
    run("g++", *flags, "-fsyntax-only", "-xc++", "f.h", cwd=tmp_path)
    run(
        "gcc", *flags, "-fPIC", "-shared", "-Wl,--fatal-warnings", "f.c", "f_asm.S", WALK, "-o", "libf.so", cwd=tmp_path
    )
    symbols = run("readelf", "-W", "--dyn-syms", "libf.so", cwd=tmp_path).stdout
    assert (" f_mul\n" in symbols) == (macro != "FPGEN_HIDDEN") and "adx" not in symbols
    assert "f_mul" not in run("readelf", "-W", "--relocs", "libf.so", cwd=tmp_path).stdout
    run("gcc", *flags, "-DWITH_MAIN", "-Wl,--fatal-warnings", "f.c", "f_asm.S", WALK, "-o", "walk", cwd=tmp_path)
    run("./walk", cwd=tmp_path)


def test_mingw_links_it(tmp_path):
    need("x86_64-w64-mingw32-gcc")
    flags = [*macros_of(bundle_in(tmp_path, "plain"), True), "-DWITH_MAIN", "-O2", "-I.", *STRICT]
    assert not run("x86_64-w64-mingw32-gcc", *flags, "f.c", "f_asm.S", WALK, cwd=tmp_path).stderr
