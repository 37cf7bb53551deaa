"""Run an emitted test bench, where GHDL is installed."""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from fpgen.base.errors import CheckError

_PASSED = "all results are right"


def is_installed() -> bool:
    return shutil.which("ghdl") is not None


def simulate(files: Mapping[str, str], bench: str, **generics: int) -> str:
    """Analyses the `.vhd` files in their order, and returns what the bench printed."""
    sources = [name for name in files if name.endswith(".vhd")]
    settings = [f"-g{name}={value}" for name, value in generics.items()]
    with tempfile.TemporaryDirectory(prefix="fpgen-") as folder:
        for name in sources:
            Path(folder, name).write_text(files[name], encoding="utf-8")
        for command in (["-a", "--std=08", *sources], ["--elab-run", "--std=08", bench, *settings]):
            run = subprocess.run(["ghdl", *command], cwd=folder, capture_output=True, text=True, errors="replace")
            if run.returncode:
                break
    if run.returncode or _PASSED not in run.stdout + run.stderr:
        report = "\n".join((run.stdout + run.stderr).splitlines()[:10])
        raise CheckError(f"{bench} fails in GHDL, so nothing was written:\n{report}")
    return run.stdout + run.stderr
