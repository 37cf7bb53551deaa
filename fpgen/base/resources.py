"""Where the templates and the bundled specs and formulas are: inside the wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

TEMPLATES = _ROOT / "templates"
SPECS = _ROOT / "specs"
FORMULAS = _ROOT / "formulas"
PROTOCOL = TEMPLATES / "c" / "protocol"
