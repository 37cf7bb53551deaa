"""Lanes as programs use them: from C and Rust, in a bundle, and on processors that have none."""

import json
import os
import platform
import shutil
import sys
from pathlib import Path

import pytest

from fpgen.base.errors import CheckError
from fpgen.judge.check import check_helpers
from fpgen.judge.emulate.native import runs_lanes_natively
from fpgen.judge.emulate.toolchain import zig
from tests.backends.lanes.lane_builds import DENSE, PICK, lane_folder
from tests.schemes.c_layer_builds import STRICT, need, run

HERE = Path(__file__).parent
WITH_FPGEN = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")
with_ifma = pytest.mark.skipif(not runs_lanes_natively(), reason="no AVX-512 IFMA here")
slow = pytest.mark.slow


def fpgen(*arguments, cwd):
    return run("fpgen", *arguments, cwd=cwd, env=WITH_FPGEN).stdout


def write_spec(folder):
    kernels = ["add", "sub", "neg", "mul", "sqr"]
    spec = {"name": "f", "prime": DENSE, "lanes": 8, "kernels": kernels, "formulas": {"pick": PICK}}
    (folder / "f.yaml").write_text(json.dumps(spec))


def assert_many_right(folder, *sources):
    need("gcc", "qemu-x86_64")
    run("gcc", "-O2", "-std=c99", *STRICT, "-DSMALLEST_GAP=1", "-I.", HERE / "many_user.c", *sources, cwd=folder)
    assert run("./a.out", cwd=folder).stdout == f"{int(runs_lanes_natively())}\n"
    assert run("qemu-x86_64", "-cpu", "Broadwell", "./a.out", cwd=folder).stdout == "0\n"


@on_x86_64
def test_any_count_and_alignment_with_lanes_and_without(tmp_path):
    assert_many_right(lane_folder(tmp_path, kernels=["add", "mul"], formulas={"pick": PICK}), "f.c", "f.S")


@slow
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("count >= 8 &&", "count > 0 &&", "no right to.*with lanes"),
        (">> 31) << lane", ">> 31) << 0", "wrong result"),
        ("bits |= (", 'if (flags[lane] && ({ __asm__ volatile("nop"); 1; })) bits |= (', "not constant time"),
    ],
)
def test_verify_finds_a_fault_in_many_on_any_host(tmp_path, old, new, message):
    folder = lane_folder(tmp_path, kernels=[], formulas={"pick": PICK})
    assert "pick_many" in check_helpers(folder)
    (folder / "f.c").write_text((folder / "f.c").read_text().replace(old, new))
    with pytest.raises(CheckError, match=f"f_pick_many: .*{message}"):
        check_helpers(folder)


@slow
@with_ifma
def test_the_windows_convention_on_this_processor(tmp_path):
    need("gcc")
    formula = {"out": ["r"], "in": list("abcdeg"), "flags": ["f"], "body": "r = select(f, a*b + c*d, e*g)"}
    lane_folder(tmp_path, prime="2^521 - 1", radix=1, kernels=[], formulas={"g": formula})
    assert "%xmm15" in (tmp_path / "f.S").read_text()
    run("gcc", "-O2", "-DFPGEN_WIN64_ABI", "-I.", HERE / "windows_user.c", "f.S", cwd=tmp_path)
    run("./a.out", cwd=tmp_path)


@slow
@on_x86_64
def test_the_commands_the_self_test_and_the_bindings(tmp_path):
    need("gcc", "g++", "rustc")
    write_spec(tmp_path)
    fpgen("build", "f.yaml", "--target", "x86_64", "--out", ".", "--prove", "--selftest", "--rust", cwd=tmp_path)
    fpgen("build", "f.yaml", "--target", "x86_64", "--out", ".", "--check", "--selftest", "--rust", cwd=tmp_path)
    folder = tmp_path / "f" / "x86_64"
    assert "16 kernels" in fpgen("verify", ".", cwd=folder)
    assert all(record["proved"] for record in json.loads((folder / "manifest.json").read_text())["kernels"].values())
    run("gcc", "-O2", "-std=c99", *STRICT, "f_selftest.c", "f.c", "f.S", cwd=folder)
    printed = run("./a.out", cwd=folder).stdout
    assert "f_pick_many" in printed and ("f_x8_pick" in printed) == runs_lanes_natively()
    run("g++", *STRICT, "-fsyntax-only", "-xc++", "f.h", cwd=folder)
    run("rustc", "--edition=2021", "--crate-type=lib", "-Dwarnings", "f.rs", cwd=folder)
    assert all(
        "mul_by8" in fpgen(command, "f.yaml", "--target", "x86_64", cwd=tmp_path) for command in ("bench", "explain")
    )


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    write_spec(parent := tmp_path_factory.mktemp("bundle"))
    fpgen("bundle", "f.yaml", "--out", ".", "--rust", cwd=parent)
    return parent / "f"


@slow
@on_x86_64
def test_a_bundle_has_lanes_here_and_stands_in_for_them_elsewhere(bundle):
    assert_many_right(bundle, "f.c", "f_asm.S")
    need("aarch64-linux-gnu-gcc", "qemu-aarch64", "x86_64-w64-mingw32-gcc")
    flags = ["-O2", "-std=c99", *STRICT, "-DSMALLEST_GAP=8", "-DANY_X8", "-I.", HERE / "many_user.c", "f.c", "f_asm.S"]
    run("gcc", "-DFPGEN_PORTABLE", *flags, cwd=bundle)
    assert run("./a.out", cwd=bundle).stdout == "0\n"
    run("aarch64-linux-gnu-gcc", "-static", *flags, cwd=bundle)
    assert run("qemu-aarch64", "./a.out", cwd=bundle).stdout == "0\n"
    assert not run("x86_64-w64-mingw32-gcc", "-shared", *STRICT, "f.c", "f_asm.S", cwd=bundle).stderr
    run(zig(), "clang", "--target=x86_64-apple-macos11", "-c", "f_asm.S", cwd=bundle)


@slow
def test_a_bundle_is_verified_and_proved(bundle):
    assert "19 kernels" in fpgen("verify", ".", cwd=bundle)  # three are the crate's `over_radix`
    assert "19 kernels" in fpgen("prove", ".", cwd=bundle)


@slow
def test_the_crate(bundle):
    need("cargo", "cc")
    (bundle / "examples").mkdir()
    shutil.copy(HERE / "crate_user.rs", bundle / "examples")
    for flags, has_lanes in (([], runs_lanes_natively()), (["--features", "portable"], False)):
        done = run("cargo", "run", "--example", "crate_user", *flags, cwd=bundle)
        assert done.stdout == f"{str(has_lanes).lower()}\n" and "warning" not in done.stderr, done.stderr
