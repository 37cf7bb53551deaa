"""No command loses a user's work, and none is stopped by its streams, its cache or its parent's death."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import fpgen
from fpgen.cli import main

SPEC = "name: f\nprime: 2^31 - 1\nkernels: [neg]\ntargets: [arm-thumb2]\n"
FOLDER = Path("generated/f/arm-thumb2")
STRATEGY = ("strategy", "--isogeny", "1", "--multiply", "1", "--steps")
# The file, a command that writes it, and one that writes it otherwise.
WRITERS = [
    (FOLDER / "f.c", ("build", "f.yaml"), ("build", "f.yaml", "--rust")),
    (Path("a.svg"), (*STRATEGY, "4", "--svg", "a.svg"), (*STRATEGY, "5", "--svg", "a.svg")),
    (Path("a.json"), ("params", "431", "--out", "a.json"), ("params", "2^13*3^7-1", "--out", "a.json")),
]
FPGEN = f"'{sys.executable}' -m fpgen"


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def shell(line):
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True, timeout=120)


def copies():
    return sorted(path.name for path in Path().rglob("*.edited*"))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("f.yaml").write_text(SPEC)


@pytest.mark.parametrize(("path", "first", "second"), WRITERS, ids=lambda value: getattr(value, "name", ""))
def test_foreign_untouched_and_edited_files(path, first, second, caplog):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    refused = run(*first)
    assert refused.exit_code == 2 and "--force" in refused.stderr and path.read_text() == "mine"
    assert run(*first, "--force").exit_code == run(*second).exit_code == 0 and not copies()
    for number, ending in enumerate((".edited", ".edited.2")):
        path.write_text(edited := path.read_text() + f"note {number}")
        assert run(*first).exit_code == 0 and Path(f"{path}{ending}").read_text() == edited
        assert f"{path}{ending}" in caplog.text and "note" not in path.read_text()


def test_a_drawing_from_before_seals_is_ours_and_is_kept():
    run(*STRATEGY, "4", "--svg", "a.svg")
    Path("a.svg").write_text(re.sub("<!-- fpgen.*\n", "", Path("a.svg").read_text()))
    assert run(*STRATEGY, "5", "--svg", "a.svg").exit_code == 0 and copies() == ["a.svg.edited"]


def test_a_foreign_manifest_is_refused_and_a_damaged_one_is_kept():
    FOLDER.mkdir(parents=True)
    (FOLDER / "manifest.json").write_text('{"icons": []}')
    with pytest.raises(fpgen.InputError, match=r"manifest\.json"):
        fpgen.build("f.yaml")
    fpgen.build("f.yaml", force=True)
    (FOLDER / "manifest.json").write_text("{")
    fpgen.build("f.yaml")
    assert copies() == ["manifest.json.edited"]


def test_links_fifos_and_stdout_are_written_through():
    Path("link.svg").symlink_to("real.svg")
    for steps in "45":
        assert run(*STRATEGY, steps, "--svg", "link.svg").exit_code == 0
    drawing = Path("real.svg").read_text()
    assert Path("link.svg").is_symlink() and "<svg" in drawing
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert run(*STRATEGY, "5", "--svg", "pipe").exit_code == 0
    assert os.read(reader, 1 << 16).decode() == drawing and Path("pipe").is_fifo()
    os.close(reader)
    Path("out.svg").symlink_to("/dev/stdout")
    shell(f"echo first > log; {FPGEN} {' '.join(STRATEGY)} 5 --svg out.svg >> log")
    assert Path("log").read_text().startswith(f"first\n{drawing}cost")


def test_check_notices_the_folder_of_a_dropped_target():
    assert run("build", "f.yaml", "--target", "msp430x").exit_code == run("build", "f.yaml").exit_code == 0
    stale = run("build", "f.yaml", "--check")
    assert stale.exit_code == 1 and "f/msp430x" in stale.stderr
    assert run("build", "f.yaml", "--check", "--target", "arm-thumb2").exit_code == 0


def test_check_notices_a_proof_that_nobody_made():
    run("build", "f.yaml", "--no-prove")
    manifest = FOLDER / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"proved": false', '"proved": true'))
    assert run("build", "f.yaml", "--check", "--no-prove").exit_code == 1


@pytest.mark.slow
def test_two_protocols_share_a_folder():
    run("params", "11", "--out", "tiny.json")
    for name in "aba":
        arguments = ("sidh", "--params", "tiny.json", "--name", name, "--target", "arm-thumb2", "--out", "both")
        assert run("protocol", *arguments).exit_code == 0
    names = [json.loads(Path("both", file).read_text())["name"] for file in ("manifest.json", "b_fp.manifest.json")]
    assert names == ["a_fp", "b_fp"] and not copies()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_streams_that_cannot_be_written():
    full = shell(f"{FPGEN} build f.yaml > /dev/full")
    assert full.returncode == 2 and "stdout: No space" in full.stderr and "as it was" not in full.stderr
    assert shell(f"{FPGEN} build f.yaml --check 2>&-").returncode == 0
    (FOLDER / "f.S").write_text((FOLDER / "f.S").read_text().replace("bx lr", "movs r4, #0\n    bx lr"))
    assert shell(f"{FPGEN} verify generated 2> /dev/full | true").returncode == 1
    assert shell(f"{FPGEN} --version >&-").returncode == 2


def test_workers_end_with_their_parent():
    script = "import time; from fpgen.base.workers import run_all\ndef work(): print(flush=True); time.sleep(60)\n"
    parent = subprocess.Popen([sys.executable, "-c", script + "run_all(work, [(), ()], 2)"], stdout=subprocess.PIPE)
    assert parent.stdout.read(2) == b"\n\n"
    parent.kill()
    start = time.monotonic()
    parent.communicate()  # ends when no worker holds the pipe
    assert time.monotonic() - start < 30


def test_build_tells_the_size_of_the_prime():
    Path("f.yaml").write_text(SPEC.replace("2^31 - 1", "2^8 - 33"))
    assert "8-bit prime, 223" in run("build", "f.yaml").stdout


def test_help_cuts_no_description():
    assert "..." not in run("--help").stdout.split("Commands:")[1]
