"""`fpgen build`, `bench` and `explain` as a user runs them."""

import hashlib
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import fpgen
from fpgen.backends import asm_compiler
from fpgen.base.output import publish
from fpgen.cli import main

SPEC = "prime: 2^61 - 1\nkernels: [add, mul]\ntargets: [arm-thumb2, msp430x]\n"
ARM = Path("generated/m61/arm-thumb2")


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def command(*arguments):
    return [sys.executable, "-m", "fpgen", *arguments]


def snapshot(folder="generated"):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder with a spec in specs/, already built."""
    monkeypatch.chdir(tmp_path)
    Path("specs").mkdir()
    Path("specs/m61.yaml").write_text(SPEC)
    assert run("build", "--jobs", "1").exit_code == 0
    return snapshot()


def test_the_folder_and_its_manifest(project):
    manifest = json.loads((ARM / "manifest.json").read_text())
    assert sorted(path.name for path in ARM.iterdir()) == ["m61.S", "m61.c", "m61.h", "manifest.json"]
    assert (manifest["format"], manifest["prime"], manifest["limbs"]) == (1, hex(2**61 - 1), 2)
    assert list(manifest["kernels"]) == ["add", "mul"]
    assert manifest["files"] == {
        name: hashlib.sha256((ARM / name).read_bytes()).hexdigest() for name in manifest["files"]
    }


def test_output_does_not_depend_on_jobs_or_hashing(project):
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    subprocess.run(command("build", "--jobs", "2", "--out", "other"), check=True, env=environment)
    assert snapshot("other") == project


def test_the_spec_in_the_banner_builds_the_same_files(project):
    banner = (ARM / "m61.h").read_text().split("*/")[0]
    Path("again.yaml").write_text("".join(line[7:] for line in banner.splitlines(True) if line.startswith(" *     ")))
    assert fpgen.build("again.yaml", check=True) == [ARM]


@pytest.mark.sampled(1)
@pytest.mark.slow
def test_check_names_what_differs_and_writes_nothing(project):
    assert run("build", "--check").exit_code == 0
    (ARM / "m61.h").write_text("edited")
    (ARM / "m61.c").unlink()
    before, result = snapshot(), run("build", "--check")
    assert result.exit_code == 1 and snapshot() == before
    assert "m61.h" in result.stderr and "m61.c (missing)" in result.stderr and "m61.S" not in result.stderr


def test_a_proof_of_the_same_bytes_is_kept(project):
    assert run("build", "--check", "--no-prove").exit_code == run("build", "--no-prove").exit_code == 0
    assert all(kernel["proved"] for kernel in json.loads((ARM / "manifest.json").read_text())["kernels"].values())
    (ARM / "m61.S").write_text((ARM / "m61.S").read_text() + "\n")
    assert run("build").exit_code == 0
    (ARM / "m61.S.edited").unlink()
    assert snapshot() == project


def test_a_file_of_an_earlier_option_is_removed_and_a_user_s_is_not(project):
    assert run("build", "--selftest", "--rust").exit_code == 0
    assert (ARM / "m61_selftest.c").exists()
    (ARM / "notes.txt").write_text("mine")
    assert run("build").exit_code == 0
    assert snapshot() == {**project, Path("m61/arm-thumb2/notes.txt"): b"mine"}


def test_wrong_code_is_never_written(project, monkeypatch):
    render = asm_compiler.render_assembly
    monkeypatch.setattr(
        asm_compiler, "render_assembly", lambda *arguments: render(*arguments).replace("    adds.w", "    add.w")
    )
    result = run("build", "--jobs", "1", "--no-cache")
    assert result.exit_code == 1 and "m61_add" in result.stderr and "a = 0x" in result.stderr
    assert snapshot() == project


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("prime: 2^255 - 19\nreduction: special-radix\n", ["bad.yaml:2", "2^x * f - 1", "pseudo-mersenne"]),
        ("prime: 2^216*3^137 - 1\n\nreduction: solinas\n", ["bad.yaml:3", "powers of two", "montgomery"]),
        ("prime: 2^127 - 1\nkaratsuba: 2\n", ["bad.yaml:2", "aarch64", "at most 1"]),
        ("name: M61\nprime: 2^89 - 1\n", ["both named"]),
    ],
)
def test_an_impossible_spec_is_refused_before_any_work(project, spec, words):
    Path("specs/bad.yaml").write_text(spec)
    result = run("build")
    assert result.exit_code == 2 and all(word in result.stderr for word in words), result.stderr
    assert snapshot() == project


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--name", "x"], "--name goes with --prime"),
        (["--target", "msp430x", "--cpu", "cortex-m4f"], "belongs to the target arm-thumb2"),
        (["--out", "specs/m61.yaml/deeper"], "is not a folder"),
    ],
)
def test_flags_that_cannot_work_are_refused(project, arguments, words):
    result = run("build", *arguments)
    assert result.exit_code == 2 and words in result.stderr


def test_a_full_disk_leaves_earlier_output(project):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    Path("specs/m61.yaml").write_text(SPEC + "range: lazy\n")
    done = subprocess.run(command("build"), capture_output=True, text=True, preexec_fn=limit_files)
    assert done.returncode == 2 and "File too large" in done.stderr and "Traceback" not in done.stderr
    assert snapshot() == project


def test_a_failure_between_two_renames_is_undone(tmp_path):
    (tmp_path / "first").write_text("old")
    (tmp_path / "last").mkdir()
    before = snapshot(tmp_path)
    with pytest.raises(fpgen.InputError, match="last"):
        publish({tmp_path / "first": "new", tmp_path / "a/b/second": "new", tmp_path / "last": "new"})
    assert snapshot(tmp_path) == before


def test_ctrl_c_leaves_earlier_output(project, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    Path("specs/m61.yaml").write_text(SPEC + "range: lazy\n")
    process = subprocess.Popen(
        command("build", "specs/m61.yaml", "p751", "--jobs", "2"),
        env={**os.environ, "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not any(scratch.glob("fpgen-*/fpgen-*")) and process.poll() is None:
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGINT)
    message = process.communicate()[1].decode()
    assert (process.returncode, message) == (130, "fpgen: interrupted; earlier output is as it was\n")
    assert snapshot() == project and not any(scratch.iterdir())


def test_the_python_form(tmp_path):
    (folder,) = fpgen.build({"name": "f", "prime": 101, "kernels": ["neg"]}, target="aarch64", out=tmp_path)
    assert folder == tmp_path / "f/aarch64" and "f_neg" in (folder / "f.h").read_text()
    with pytest.raises(fpgen.InputError, match=r"composite|not prime|not a prime"):
        fpgen.build(prime=91, name="f", out=tmp_path)


def test_bench_reports_the_manifest_s_figures(project):
    (row,) = json.loads(run("bench", "--target", "arm-thumb2", "--json").stdout)
    stored = json.loads((ARM / "manifest.json").read_text())["kernels"]
    assert row["kernels"] == {name: {key: stored[name][key] for key in ("cycles", "bytes", "stack")} for name in stored}
    assert "modelled cycles" in run("bench", "--target", "msp430x").stdout


def test_explain_has_every_method_and_where_the_cycles_go(tmp_path):
    spec = tmp_path / "p.yaml"
    spec.write_text("prime: 2^372*3^239 - 1\nrange: lazy\nkernels: [redc]\n")
    lines = [line.split() for line in run("explain", str(spec), "--target", "x86_64").stdout.splitlines()]
    assert [line[:2] for line in lines if line and line[0].startswith("montgomery")] == [
        ["montgomery", "84"],
        ["montgomery-shifted", "72"],
    ]
    assert sum(line[:1] == ["special-radix,"] for line in lines) == 3
    assert ["kernel", "cycles", "floor"] in [line[:3] for line in lines]
