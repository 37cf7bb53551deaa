"""Test generated files as they stand, in emulation, against their manifest."""

from fpgen.judge.check.helpers import check_helpers
from fpgen.judge.check.kernels import check_directory

__all__ = ["check_directory", "check_helpers"]
