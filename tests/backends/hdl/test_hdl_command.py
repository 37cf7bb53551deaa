import json
import shutil
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from fpgen.backends.hdl import ghdl
from fpgen.base.errors import CheckError
from fpgen.cli import main
from fpgen.judge.check.survey import survey
from tests.places import RELEASED

SMALL = ("--prime", "2^31 - 1", "--no-ghdl")


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_folder_and_its_manifest(tmp_path):
    (tmp_path / "f.yaml").write_text("name: mine\nprime: 2^40 - 87\n")
    assert run("hdl", tmp_path / "f.yaml", "--out", tmp_path / "hw", "--dsp", "9 X 18").exit_code == 0
    files = contents(tmp_path / "hw")
    assert files.keys() == {"mine_mul.vhd", "mine_mul_tb.vhd", "mine_mul.svg", "manifest.json"}
    manifest = json.loads(files["manifest.json"])
    assert manifest["block"] == "18x9" and f"r follows {manifest['latency']} edges" in files["mine_mul.vhd"].decode()
    assert len(ElementTree.fromstring(files["mine_mul.svg"]).findall(".//{*}rect")) > manifest["dsp"] > 0
    assert run("hdl", tmp_path / "f.yaml", "--out", tmp_path / "hw", "--dsp", "18x9", "--no-ghdl").exit_code == 0
    assert contents(tmp_path / "hw") == files


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["p256"], "a c of 224 bits"),
        (["p448"], "a c of 225 bits"),
        (["--prime", "5"], "a c of 2 bits"),
        (["--prime", "2^607 - 1"], "up to 521"),
        (["p521", "--dsp", "2x2"], "larger --dsp"),
        (["m127", "--dsp", "24"], "like 24x17"),
        (["m127", "--dsp", "0x17"], "like 24x17"),
        (["m127", "--name", "_a__b_"], "--name a_b"),
        (["m127", "--cores", "2"], "needs --protocol"),
        ([], "give one of"),
        (["m127", "--protocol", "x25519"], "give one of"),
        (["--protocol", "x448"], "x25519"),
        (["--protocol", "x25519", "--fault-check"], "two jobs"),
    ],
)
def test_refusals_name_their_cause(tmp_path, arguments, cause):
    result = run("hdl", *arguments, "--out", tmp_path / "hw")
    assert result.exit_code == 2 and cause in result.stderr and not (tmp_path / "hw").exists()


def test_a_program_or_a_curve_is_refused(tmp_path):
    (tmp_path / "f.yaml").write_text("prime: 2^31 - 1\nformulas:\n  f: {out: [r], in: [x], body: r = 1/x}\n")
    for spec, cause in (
        (tmp_path / "f.yaml", "f.yaml:2: `hdl` makes no core for the program f"),
        ("ed25519", "a curve"),
    ):
        result = run("hdl", spec, "--out", tmp_path / "hw")
        assert result.exit_code == 2 and cause in result.stderr and "--prime" in result.stderr


@pytest.mark.parametrize("name", ["manifest.json", "p31_mul.vhd", "p31_mul_tb.vhd"])
def test_a_foreign_file_needs_force(tmp_path, name):
    (tmp_path / name).write_text("{}")
    assert "--force" in run("hdl", *SMALL, "--out", tmp_path).stderr
    assert contents(tmp_path) == {name: b"{}"}
    assert run("hdl", *SMALL, "--out", tmp_path, "--force").exit_code == 0


def test_an_edit_is_kept_and_another_design_is_left_alone(tmp_path):
    run("hdl", *SMALL, "--out", tmp_path)
    edited = (tmp_path / "p31_mul.vhd").read_bytes() + b"-- mine\n"
    (tmp_path / "p31_mul.vhd").write_bytes(edited)
    run("hdl", *SMALL, "--out", tmp_path, "--name", "other")
    run("hdl", *SMALL, "--out", tmp_path, "--dsp", "8x8")
    files = contents(tmp_path)
    assert files.pop("p31_mul.vhd.edited") == edited and len(files) == 7


def test_a_failed_test_leaves_earlier_output(tmp_path, monkeypatch):
    def fail(*_):
        raise CheckError("wrong")

    run("hdl", *SMALL, "--out", tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(ghdl, "is_installed", lambda: True)
    monkeypatch.setattr(ghdl, "simulate", fail)
    assert run("hdl", "--prime", "2^31 - 1", "--dsp", "8x8", "--out", tmp_path).exit_code == 1
    assert contents(tmp_path) == before


def test_the_judges_pass_over_hardware(tmp_path):
    shutil.copytree(RELEASED / "f4c9648" / "aarch64", tmp_path / "aarch64")
    run("hdl", *SMALL, "--out", tmp_path / "x86_64")
    assert list(survey(tmp_path).manifests) == [tmp_path / "aarch64" / "manifest.json"]
    assert "this is hardware" in run("verify", tmp_path / "x86_64").stderr
    assert "--force" in run("hdl", *SMALL, "--out", tmp_path / "aarch64").stderr
