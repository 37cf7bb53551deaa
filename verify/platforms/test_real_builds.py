"""The C in shared libraries, under MemorySanitizer, and on chips with a watchdog or with DIT."""

import subprocess

import pytest

from fpgen.judge.emulate import link, open_machine
from tests.schemes.c_layer_builds import CLANG, ROOT, STRICT, field, folder, need, needs_host, run, write

FAMILIES = ["x25519", "kummer1271", "sidh_odd", "ctidh_toy"]
QUICK = [("gcc", "-O2"), (CLANG, "-O0")]
SLOW = [("gcc", "-O0"), ("gcc", "-O3"), ("gcc", "-Os"), (CLANG, "-O2"), (CLANG, "-Oz")]

WATCH_DIT = """
#include "x25519.h"
static uint64_t dit(void) { uint64_t x; __asm__ volatile("mrs %0, s3_3_c4_c2_5" : "=r"(x)); return x >> 24; }
static int fill(void *seen, uint8_t *out, size_t n) { while (n--) out[n] = 1; *(uint64_t *)seen = dit(); return 0; }
int main(void)
{
    uint8_t key[32], secret[32] = {1};
    uint64_t seen = 0;
    const fpgen_rng rng = {fill, &seen};
    return x25519_public(key, secret, &rng) ? 9 : (int)(2 * seen + dit());
}
"""
WATCH_WATCHDOG = """
#include "f.h"
#define WDTCTL (*(volatile uint16_t *)0x015C)
static uint16_t seen;
static void report(const char *kernel, int passed, uint32_t cycles) { seen = WDTCTL; }
int watch(void)
{
    WDTCTL = 0x5A04;
    return f_selftest(report) == 0 && (seen & 0x80) && (WDTCTL & 0xF7) == 0x04;
}
"""


def library(name, directory, compiler, *flags):
    built = folder(name, "x86_64")
    write(built.files, directory)
    run(compiler, "-fPIC", "-shared", *STRICT, *flags, *built.sources, "-o", "lib.so", cwd=directory)
    return run("nm", "-D", "--defined-only", directory / "lib.so").stdout


@needs_host
@pytest.mark.parametrize(("compiler", "level"), [*QUICK, *(pytest.param(*p, marks=pytest.mark.slow) for p in SLOW)])
@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.sampled(3)
def test_a_shared_library_makes_no_call_through_the_plt(name, compiler, level, tmp_path):
    need(compiler, "nm", "readelf")
    exported = library(name, tmp_path, compiler, level, "-fno-stack-protector")
    assert f"{name}_shared" in exported and f"{name}_fp_inv" in exported
    relocations = run("readelf", "-rW", tmp_path / "lib.so").stdout
    assert not [line for line in relocations.splitlines() if "JUMP_SLOT" in line and "__cxa_finalize" not in line]


@needs_host
@pytest.mark.parametrize("flag", ["-DFPGEN_HIDDEN", "-fvisibility=hidden"])
def test_the_c_symbols_can_be_hidden(flag, tmp_path):
    need("gcc", "nm")
    exported = library("x25519", tmp_path, "gcc", flag)
    assert not [
        name for name in ("shared", "public", "fp_to_bytes", "fp_cpu_supported") if f"x25519_{name}" in exported
    ]


@needs_host
@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.sampled(2)
def test_memory_sanitizer_finds_nothing(name, tmp_path):
    need(CLANG)
    write({"empty.c": "int main(void) { return 0; }"}, tmp_path)
    if subprocess.run(f"{CLANG} -fsanitize=memory empty.c && ./a.out", shell=True, cwd=tmp_path).returncode:
        pytest.skip("needs MemorySanitizer's runtime")
    built = folder(name, "x86_64")
    run(CLANG, "-fsanitize=memory", *STRICT, "example.c", *built.sources, cwd=write(built.files, tmp_path))
    assert "agree" in run(tmp_path / "a.out").stdout


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["-DFPGEN_SET_DIT"], 2)])
@pytest.mark.sampled(2)
def test_a_protocol_sets_dit_when_asked_and_restores_it(flags, status, tmp_path):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    built = folder("x25519", "aarch64")
    write(built.files | {"main.c": WATCH_DIT}, tmp_path)
    run("aarch64-linux-gnu-gcc", "-O2", "-static", *STRICT, *flags, "main.c", *built.sources, cwd=tmp_path)
    assert subprocess.run(["qemu-aarch64", "-cpu", "max", tmp_path / "a.out"]).returncode == status


def test_the_selftest_holds_the_watchdog_and_gives_it_back(tmp_path):
    write(field("f", "2^61 - 1", "msp430x").files | {"watch.c": WATCH_WATCHDOG}, tmp_path)
    sources = [tmp_path / name for name in ("watch.c", "f.c", "f.S", "f_selftest.c")]
    assert open_machine(link(sources, "msp430x", flags=["-Os"]), watch_memory=False).call("watch").result == 1


def test_the_cmake_example_needs_no_target_for_a_universal_binary(tmp_path):
    need("cmake", "cc", "make")
    options = ["-GUnix Makefiles", "-DFPGEN=fpgen", "-DCMAKE_OSX_ARCHITECTURES=arm64;x86_64"]
    run("cmake", "-S", ROOT / "examples" / "cmake", "-B", tmp_path, *options)
    rules = (tmp_path / "CMakeFiles" / "ed25519_field.dir" / "build.make").read_text()
    assert "fpgen bundle" in rules and "--target" not in rules
