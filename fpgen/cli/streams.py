"""Standard streams that cannot stop a command halfway: the work is finished, and its status stays true."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from fpgen.base.errors import InputError


class _Patient(io.FileIO):
    """Remembers the first failure to write, and drops all that follows."""

    failure: OSError | None = None

    def write(self, data: Any) -> int | None:  # type: ignore[override]
        if self.failure is None:
            try:
                return super().write(data)
            except OSError as error:
                self.failure = error
        return len(data)


def _reopened(descriptor: int, stream: TextIO | None) -> tuple[TextIO, _Patient]:
    if stream is None:
        # It was closed. Hold its number, which the next file to be opened would take, in a way that cannot be written.
        os.dup2(os.open(os.devnull, os.O_RDONLY), descriptor)
    raw = _Patient(descriptor, "w", closefd=False)
    encoding = stream.encoding if stream else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=True), raw


@contextmanager
def patient_streams() -> Iterator[None]:
    """A reader that left, as `head` does, is no failure. Results lost in any other way are."""
    before = sys.stdout, sys.stderr
    if before != (sys.__stdout__, sys.__stderr__) or sys.platform == "win32":  # a caller's streams, or a console's
        yield
        return
    (sys.stdout, results), (sys.stderr, _) = _reopened(1, sys.stdout), _reopened(2, sys.stderr)
    try:
        yield
    except SystemExit as ending:
        sys.stdout.flush()
        if results.failure and results.failure.errno != errno.EPIPE:
            reason = results.failure.strerror
            print(f"fpgen: cannot write to stdout: {reason}; the command ran to its end", file=sys.stderr)
            raise SystemExit(ending.code or InputError.exit_status) from None
        raise
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        sys.stdout, sys.stderr = before
