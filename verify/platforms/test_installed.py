"""The package works outside the checkout, from a wheel and from a git URL, with no compiler on the path."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, capture_output=True)
    return next(folder.glob("*.whl"))


@pytest.mark.slow
@pytest.mark.parametrize("origin", [wheel, lambda folder: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_build_with_nothing_else_installed(origin, tmp_path):
    tools = tmp_path / "environment/bin"
    venv.create(tools.parent, with_pip=True)
    subprocess.run([tools / "pip", "install", "--quiet", origin(tmp_path / "dist")], check=True)
    bare = {"PATH": str(tools), "HOME": str(tmp_path)}
    for arguments in (["build", "--target", "msp430x"], ["protocol", "x25519", "--target", "aarch64", "--out", "x"]):
        subprocess.run(["fpgen", *arguments], check=True, env=bare, cwd=tmp_path)
    made, committed = (
        json.loads((top / "generated/p751/msp430x/manifest.json").read_text()) for top in (tmp_path, ROOT)
    )
    assert made["files"] == committed["files"]
    assert any((tmp_path / "x").glob("*.c"))
