"""Where the templates and the bundled specs and formulas are: inside the wheel, or at the top of a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = PACKAGE / "_data" if (PACKAGE / "_data").is_dir() else PACKAGE.parent

TEMPLATES = _ROOT / "templates"
SPECS = _ROOT / "specs"
FORMULAS = _ROOT / "formulas"
PROTOCOL = TEMPLATES / "c" / "protocol"
