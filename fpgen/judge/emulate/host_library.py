"""The emulators' C parts, compiled for this machine on first use and kept in the user's cache folder."""

import ctypes
import hashlib
import os
import platform
import sys
import tempfile
from functools import cache
from pathlib import Path

from fpgen.base.errors import CheckError, InputError
from fpgen.judge.emulate.toolchain import C_SOURCES, run_tool, zig


@cache
def host_library(name: str) -> ctypes.CDLL:
    """Load `c/<name>.c`."""
    source = C_SOURCES / f"{name}.c"
    text = b"".join(path.read_bytes() for path in [source, *sorted(C_SOURCES.glob("*.h"))])
    file_name = f"{name}-{sys.platform}-{platform.machine()}-{hashlib.sha256(text).hexdigest()[:16]}.so"
    try:
        return _load(source, _cache_folder() / file_name)
    except (OSError, RuntimeError):  # no home folder, or one that cannot be written
        with tempfile.TemporaryDirectory(prefix="fpgen-", ignore_cleanup_errors=True) as folder:
            return _load(source, Path(folder) / file_name)


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fpgen"


def _load(source: Path, library: Path) -> ctypes.CDLL:
    """Loading a damaged library would crash the process, so its hash is kept beside it."""
    record = library.with_suffix(".sha256")
    if not (library.exists() and record.exists() and record.read_bytes() == _hash_of(library)):
        library.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=library.parent) as folder:
            try:
                built = _compile(source, Path(folder))
            except CheckError as error:
                raise InputError(str(error)) from None
            record.write_bytes(_hash_of(built))
            os.replace(built, library)
    return ctypes.CDLL(str(library))


def _hash_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).hexdigest().encode()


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
