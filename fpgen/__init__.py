"""A compiler for prime-field arithmetic. The names in `__all__` are the public API; every submodule is private."""

from typing import TYPE_CHECKING, Any

from fpgen.base.errors import CheckError, FpgenError, InputError
from fpgen.base.version import __version__

__all__ = ["CheckError", "FpgenError", "InputError", "__version__", "build"]

if TYPE_CHECKING:
    from fpgen.driver.api import build


def __getattr__(name: str) -> Any:
    """`build` loads on first use, so that importing the prover loads nothing that generates."""
    if name == "build":
        from fpgen.driver.api import build

        return build
    raise AttributeError(f"module 'fpgen' has no attribute {name!r}")
