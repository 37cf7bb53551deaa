"""The failures that a user sees as one message and an exit status."""


class FpgenError(Exception):
    """Base of every error that fpgen reports on purpose."""

    exit_status = 2


class InputError(FpgenError):
    """Bad input, a missing tool, or a folder that cannot be written."""


class CheckError(FpgenError):
    """Code failed a test or a proof, or stored output is stale."""

    exit_status = 1


class NotProvedError(CheckError):
    """Some kernels are not proved, and the fault lies within these routines, not in the file round them."""

    routines: frozenset[str] = frozenset()
