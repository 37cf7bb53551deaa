"""The emulators' C parts, compiled for this machine on first use."""

import ctypes
import platform
import sys
import tempfile
from functools import cache
from pathlib import Path

from fpgen.base.cache import kept
from fpgen.base.errors import CheckError, InputError
from fpgen.judge.emulate.toolchain import C_SOURCES, run_tool, zig


@cache
def host_library(name: str) -> ctypes.CDLL:
    """Load `c/<name>.c`."""
    with tempfile.TemporaryDirectory(prefix="fpgen-", ignore_cleanup_errors=True) as folder:
        key, library = ("library", name, sys.platform, platform.machine()), Path(folder, f"{name}.so")
        try:
            content = kept(key, lambda: _compile(C_SOURCES / f"{name}.c", Path(folder)).read_bytes().hex())
        except CheckError as error:
            raise InputError(str(error)) from None
        library.write_bytes(bytes.fromhex(content))
        try:
            return ctypes.CDLL(str(library))
        except OSError as error:
            raise InputError(f"cannot load the emulator: {error}; set TMPDIR to a folder where code may run") from None


def _compile(source: Path, folder: Path) -> Path:
    output, failure = folder / "library.so", f"cannot compile {source.name} for this machine"
    flags = ["-O2", "-std=c11", "-fPIC", "-ffreestanding", "-fno-stack-protector"]
    if sys.platform == "linux":  # `zig cc` would first build its runtime libraries, which these files do not need
        headers = ["-nostdinc", "-isystem", str(zig().parent / "lib" / "include")]
        run_tool([zig(), "clang", *flags, *headers, "-c", source, "-o", folder / "object.o"], failure)
        run_tool([zig(), "ld.lld", "-shared", "-Bsymbolic", folder / "object.o", "-o", output], failure)
    else:
        run_tool([zig(), "cc", *flags, "-shared", source, "-o", output], failure)
    return output
