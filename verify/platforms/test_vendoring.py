"""Generated files in other people's builds: the examples, strict compilers, and many in one program."""

import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from fpgen.judge.emulate import link, open_machine
from fpgen.judge.emulate.native import runs_lanes_natively
from fpgen.spec import TARGETS
from tests.schemes.c_layer_builds import CLANG, ROOT, STRICT, field, folder, need, needs_host, run, write

WITH_FPGEN = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
HARD_FLOAT = "-mfpu=fpv4-sp-d16 -mfloat-abi=hard"
PROTOCOLS = ["x25519", "kummer1271", "sidh_odd", "csidh_toy"]


def example(name, tmp_path):
    return shutil.copytree(ROOT / "examples" / name, tmp_path / name, ignore=shutil.ignore_patterns("build", "target"))


@pytest.mark.slow  # it builds for every target
def test_the_cmake_example(tmp_path):
    need("cmake", "cc", "make")
    run("cmake", "-S", example("cmake", tmp_path), "-B", tmp_path / "out", env=WITH_FPGEN)
    run("cmake", "--build", tmp_path / "out")
    printed = run(tmp_path / "out" / "decompress").stdout
    assert printed == "x = 0x216936d3cd6e53fec0a4e231fdd6dc5c692cc7609525a7b2c9562d608f25d51a\n"


@pytest.mark.slow  # it builds for every target
def test_the_ntt_example(tmp_path):
    need("cc", "make")
    printed = run("make", "--silent", "run", cwd=example("ntt", tmp_path), env=WITH_FPGEN).stdout
    assert printed.count(" right ") == 2 + runs_lanes_natively()


@pytest.mark.slow  # it fetches crates
def test_the_rust_example(tmp_path):
    need("cargo", "cc")
    directory = example("rust", tmp_path)
    run("fpgen", "bundle", "k256.yaml", "--rust", cwd=directory, env=WITH_FPGEN)
    done = run("cargo", "run", "--quiet", cwd=directory, env=os.environ | {"RUSTFLAGS": "-D warnings"})
    assert done.stdout == "y = 0x483ada7726a3c4655da4fbfc0e1108a8fd17b448a68554199c47d08ffb10d4b8\n"


@pytest.mark.parametrize(
    ("cpu", "builds"),
    [
        ("cortex-m4", [("-mfloat-abi=soft", "-O0"), (HARD_FLOAT, "-Os")]),
        ("cortex-m0", [("-mfloat-abi=soft", "-O0"), ("-mfloat-abi=soft", "-Os"), ("-mfloat-abi=soft", "-O2")]),
        ("cortex-m4f", [(HARD_FLOAT, "-O2"), (HARD_FLOAT.replace("hard", "softfp"), "-O0")]),
    ],
)
@pytest.mark.slow
def test_the_firmware_example_with_soft_and_hard_float(cpu, builds, tmp_path):
    need("make", "arm-none-eabi-gcc", "qemu-system-arm")
    directory = example("firmware", tmp_path)
    for floats, level in builds:
        done = run(
            "make", "run", f"CPU={cpu}", f"FLOAT={floats}", f"CFLAGS={level} -Werror", cwd=directory, env=WITH_FPGEN
        )
        assert "mul ok\n" in done.stderr and "FAILED" not in done.stderr
        assert "x25519: 422c8e7a6227d7bca1350b3e2bb7279f7897b87bb6854b783c60e80311ae3079\n" in done.stderr
        (directory / "build" / cpu / "firmware.elf").unlink()


@pytest.mark.sampled(1)
@pytest.mark.slow
def test_the_workflows_check_passes_on_fresh_output(tmp_path):
    steps = yaml.safe_load((ROOT / "examples" / "github-workflow" / "fpgen.yml").read_text())["jobs"]["check"]["steps"]
    write({"mine.yaml": "prime: 2^61 - 1\ntargets: [arm-thumb2]\nkernels: [add, mul]\n"}, tmp_path / "specs")
    commands = [step["run"] for step in steps if step.get("run", "").startswith("fpgen")]
    assert commands[0] == "fpgen build --check"
    for command in ("fpgen build", *commands):
        run(*command.split(), cwd=tmp_path, env=WITH_FPGEN)


def everything(target, directory):
    """Two fields and four protocols in one folder; returns their sources and a program that uses them all."""
    fields, folders = (
        [field("f", "2^61 - 1", target), field("g", "2^89 - 1", target)],
        [folder(n, target) for n in PROTOCOLS],
    )
    for built in (*fields, *folders):
        write(built.files, directory)
    names = ["f", "g", *PROTOCOLS, *(built.field.name for built in folders)]
    calls = ["f_selftest(0)", "g_selftest(0)", "x25519_public(key, secret, 0)", "kummer1271_public(key, secret, 0)"]
    calls += ["sidh_odd_public_a(key, secret, 0)", "!csidh_toy_public(key, secret, 0)"]
    program = "".join(f'#include "{name}.h"\n' for name in names * 2)
    program += f"static uint8_t key[48], secret[32];\nint main(void) {{ return {' || '.join(calls)}; }}\n"
    write({"main.c": program}, directory)
    return [f"{name}{end}" for name in "fg" for end in (".S", ".c", "_selftest.c")] + [
        source for built in folders for source in built.sources
    ]


@needs_host
@pytest.mark.parametrize("compiler", ["gcc", CLANG])
@pytest.mark.sampled(2)
def test_fields_and_protocols_link_into_one_program_without_a_warning(compiler, tmp_path):
    need(compiler)
    sources = everything("x86_64", tmp_path)
    run(compiler, "-std=c99", "-O2", *STRICT, "-DFPGEN_NO_MAIN", "main.c", *sources, "-o", "all", cwd=tmp_path)
    run(tmp_path / "all")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sampled(4)
def test_headers_are_clean_as_c99_and_as_cpp(target, tmp_path):
    need("gcc", "g++", CLANG)
    everything(target, tmp_path)
    for compiler in ("gcc", CLANG):
        for language in (["-xc", "-std=c99"], ["-xc++", "-std=c++11"]):
            assert not run(compiler, *language, *STRICT, "-fsyntax-only", "main.c", cwd=tmp_path).stderr


@needs_host
def test_the_rust_bindings_compile_without_std(tmp_path):
    need("rustc")
    write(
        field("f", "2^61 - 1", "x86_64").files | {"lib.rs": '#![no_std]\npub mod f { include!("f.rs"); }\n'}, tmp_path
    )
    assert not run("rustc", "--edition=2021", "--crate-type=lib", "-Dwarnings", "lib.rs", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("name", "target", "tools", "variables"),
    [
        *(pytest.param(name, "x86_64", ["cc"], [], marks=needs_host) for name in PROTOCOLS),
        ("x25519", "aarch64", ["aarch64-linux-gnu-gcc", "qemu-aarch64"], ["EMULATOR=qemu-aarch64"]),
    ],
)
def test_a_folders_makefile_runs_its_example(name, target, tools, variables, tmp_path):
    need("make", *tools)
    done = run("make", "--no-print-directory", "run", *variables, cwd=write(folder(name, target).files, tmp_path))
    assert done.stdout.endswith(f"{name}: Alice and Bob agree\n") and not done.stderr


@pytest.mark.parametrize("target", ["arm-thumb2", "msp430x"])
@pytest.mark.sampled(2)
def test_the_example_runs_on_a_bare_chip(target, tmp_path):
    built = folder("sidh_odd", target)
    sources = [write(built.files, tmp_path) / name for name in ("example.c", *built.sources)]
    assert open_machine(link(sources, target, flags=["-Os", *STRICT]), watch_memory=False).call("main").result == 0


@needs_host
def test_the_selftest_reports_a_wrong_kernel(tmp_path):
    need("cc")
    files = field("f", "2^61 - 1", "x86_64").files
    swapped = files["f.S"].replace("f_add", "f_@").replace("f_sub", "f_add").replace("f_@", "f_sub")
    for assembly, fails in ((files["f.S"], False), (swapped, True)):
        run("cc", "f.S", "f.c", "f_selftest.c", cwd=write(files | {"f.S": assembly}, tmp_path))
        printed = run("sh", "-c", "./a.out; echo status $?", cwd=tmp_path).stdout
        failed = {line.split()[0] for line in printed.splitlines() if "FAILED" in line}
        assert failed & {"f_add", "f_sub", "f_mul"} == ({"f_add", "f_sub"} if fails else set())
        assert ("f_reduce_bytes" in failed) == fails and f"status {int(fails)}" in printed


@pytest.mark.slow
def test_the_signing_example_agrees_with_openssl(tmp_path):
    need("make", "openssl", "basenc", "arm-none-eabi-gcc", "qemu-system-arm")
    example("firmware", tmp_path)
    done = run("make", "-s", "run", "CFLAGS=-O2 -Werror", cwd=example("signing", tmp_path), env=WITH_FPGEN)
    assert done.stdout.endswith("Verified OK\n")


@pytest.mark.slow
def test_the_go_example(tmp_path):
    need("go", "cc")
    run("go", "generate", cwd=(directory := example("go", tmp_path)), env=WITH_FPGEN)
    assert run("go", "run", ".", cwd=directory).stdout == "1000 of 1000 right\n"


@needs_host
def test_fields_and_protocols_share_one_translation_unit(tmp_path):
    need("gcc")
    sources = everything("x86_64", tmp_path)
    unity = "".join(f'#include "{name}"\n' for name in (*sources, "main.c") if name.endswith(".c"))
    assembly = [name for name in sources if name.endswith(".S")]
    run(
        "gcc",
        "-std=c99",
        "-O1",
        *STRICT,
        "-DFPGEN_NO_MAIN",
        "unity.c",
        *assembly,
        cwd=write({"unity.c": unity}, tmp_path),
    )
    run(tmp_path / "a.out")


def test_a_protocol_is_plain_c99(tmp_path):
    need("gcc")
    built = folder("x25519", "c")
    run(
        "gcc",
        "-U__GNUC__",
        "-ffreestanding",
        "-std=c99",
        "-fsyntax-only",
        *built.sources,
        cwd=write(built.files, tmp_path),
    )
