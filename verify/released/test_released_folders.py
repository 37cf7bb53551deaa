"""What an earlier release wrote opens whole, and still verifies and proves."""

import shutil

import pytest
from click.testing import CliRunner

from fpgen.cli import main
from fpgen.contract.bundle_manifest import load_bundle
from fpgen.contract.manifest import Manifest
from fpgen.spec import spec_from_mapping
from tests.places import RELEASED


def fpgen(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/*/manifest.json")), ids=lambda path: path.parent.name)
def test_a_manifest_is_saved_as_it_was_and_its_spec_opens(path):
    if path.parent.name == "hardware":
        assert "this is hardware" in fpgen("verify", path.parent).output
        return
    bundle = load_bundle(path)
    assert (bundle or Manifest.load(path)).to_json() == path.read_text()
    for field in bundle.parts.values() if bundle else [Manifest.load(path)]:
        assert spec_from_mapping(field.spec).job(field.target).prime == field.prime


@pytest.mark.parametrize("name", ["formula", pytest.param("bundle", marks=pytest.mark.slow)])
def test_a_folder_verifies_and_proves_and_is_not_changed(name, tmp_path):
    folder = shutil.copytree(RELEASED / "f36cf84" / name, tmp_path / name)
    for command, words in (("verify", "helpers pass"), ("prove", "2 kernels proved")):
        result = fpgen(command, folder)
        assert result.exit_code == 0 and words in result.output and "stale" not in result.output, result.output
    assert (folder / "manifest.json").read_text() == (RELEASED / "f36cf84" / name / "manifest.json").read_text()


def test_hardware_is_replaced_without_force(tmp_path):
    folder = shutil.copytree(RELEASED / "f36cf84" / "hardware", tmp_path / "h")
    assert fpgen("hdl", "--prime", "2^19 - 1", "--name", "h", "--no-ghdl", "--out", folder).exit_code == 0
    assert not list(folder.glob("*.edited"))
