"""What a user's names and text become in the output."""

import subprocess

import pytest
import yaml

import fpgen
from fpgen.base.comments import in_comment
from fpgen.contract.manifest import Manifest
from fpgen.judge.check.header_comments import require_true_comments

NOTE = "x */ extern int escaped; /* ??/ é\u202e \\"
FORMULA = {"out": ["r"], "in": ["x", "y"], "flags": ["s"], "note": NOTE, "body": "t = x*y\nr = select(s, t, y)"}
SPEC = {"name": "f", "prime": "2^31 - 1", "kernels": [], "formulas": {"g": FORMULA}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return fpgen.build(SPEC, target="aarch64", out=tmp_path_factory.mktemp("out"), prove=False)[0]


def test_a_note_stays_text(folder):
    seen = subprocess.run(["cc", "-std=c99", "-Werror", "-Wall", "-E", folder / "f.h"], capture_output=True, check=True)
    assert b"escaped" not in seen.stdout
    banner = (folder / "f.h").read_text().partition("\n */")[0].split("\n")
    assert (
        yaml.safe_load("\n".join(line[7:] for line in banner if line.startswith(" *     ")))["formulas"]["g"]["note"]
        == NOTE
    )
    assert in_comment(NOTE) == "x * / extern int escaped; / * ? ?/ é (backslash)"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("select(s, t, y)", "select(s, y, t)"),
        ("select(s, t, y)", "select(s, t, y) + 1"),
        ("select(s, t, y)", "select(s, t, y)\n *     r = -r"),
        (" *     t = x*y\n", ""),
        ("x = [x], y = [y]", "x = [y], y = [x]"),
        ("x_[F_LIMBS], const f_limb y_[", "y_[F_LIMBS], const f_limb x_["),
        ("i^2 = -1", "i^2 = -2"),
    ],
)
def test_a_header_that_states_another_formula_is_refused(folder, tmp_path, old, new):
    manifest, text = Manifest.load(folder / "manifest.json"), (folder / "f.h").read_text()
    (tmp_path / "f.h").write_text(text.replace("select(s, t,", "select(s,\n *     t,"))
    require_true_comments(tmp_path / "f.h", manifest)
    (tmp_path / "f.h").write_text(text.replace(old, new))
    with pytest.raises(fpgen.CheckError, match="disagrees with the manifest"):
        require_true_comments(tmp_path / "f.h", manifest)


def test_fields_whose_symbols_collide_are_refused(tmp_path):
    curve = SPEC | {"name": "curve", "formulas": {"scalar_mul": FORMULA}}
    with pytest.raises(fpgen.InputError, match="both define curve_scalar_mul"):
        fpgen.build(curve, {"name": "curve_scalar", "prime": 7}, out=tmp_path)
