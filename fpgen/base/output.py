"""Writing a set of files so that either all of them change or none does."""

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from fpgen.base.errors import InputError


def content_of(path: Path) -> bytes | None:
    """What writing to the path would replace."""
    return path.read_bytes() if path.is_file() and not _standard_stream(path) else None


def publish(files: Mapping[Path, str | bytes], obsolete: Iterable[Path] = ()) -> None:
    """Write every file beside its place, then rename them all. Files that would not change keep their dates.

    A link, a FIFO or a device is written through. Whose the files are is for `ownership` to ask.
    """
    made: list[Path] = []
    staged: dict[Path, Path | None] = dict.fromkeys(obsolete)
    contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    path = Path()
    try:
        streams = [path for path in contents if _is_stream(path)]
        for path, content in contents.items():
            if path not in streams and content_of(path) != content:
                _stage(Path(os.path.realpath(path)), content, staged, made)
        for path in streams:  # these cannot be undone, so they wait until the rest is ready
            descriptor = _standard_stream(path)
            with open(descriptor or path, "wb", closefd=not descriptor) as stream:
                stream.write(contents[path])
        with _uninterrupted():
            _swap(staged)
            made.clear()
    except OSError as error:
        reason = error.strerror or str(error)
        raise InputError(
            f"cannot write {path}: {reason}; earlier output is as it was. Fix that, or choose another --out"
        ) from None
    finally:
        with _uninterrupted():
            for leftover in filter(None, staged.values()):
                with suppress(OSError):
                    leftover.unlink()
            for folder in reversed(made):
                with suppress(OSError):
                    folder.rmdir()


def _standard_stream(path: Path) -> int | None:
    """The descriptor, if this is the file that stdout or stderr goes to, as /dev/stdout is."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _is_stream(path: Path) -> bool:
    return bool(_standard_stream(path)) or (os.path.exists(path) and not path.is_file() and not path.is_dir())


def _stage(place: Path, content: bytes, staged: dict[Path, Path | None], made: list[Path]) -> None:
    if place in staged:
        raise OSError("a link makes it the same file as another output")
    _make_folders(place.parent, made)
    staged[place] = temporary = _beside(place, "new")
    temporary.write_bytes(content)
    if os.path.lexists(place):
        shutil.copymode(place, temporary)


def _beside(path: Path, role: str) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.{role}")


def _make_folders(folder: Path, made: list[Path]) -> None:
    for missing in reversed([each for each in (folder, *folder.parents) if not each.is_dir()]):
        missing.mkdir(exist_ok=True)
        made.append(missing)


def _swap(staged: Mapping[Path, Path | None]) -> None:
    """Put each new file in place, or remove the old one if there is no new one. Undo it all on a failure."""
    undo: list[tuple[Path, Path | None]] = []
    try:
        for path, new in staged.items():
            if path.is_dir():
                raise IsADirectoryError(f"{path} is a folder")
            old = path.replace(_beside(path, "old")) if os.path.lexists(path) else None
            undo.append((path, old))
            if new:
                new.replace(path)
    except OSError:
        for path, old in reversed(undo):
            path.unlink(missing_ok=True)
            if old:
                old.replace(path)
        raise
    for _, old in undo:
        if old:
            old.unlink()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Past this point a Ctrl-C comes too late to keep the earlier output, so the work is finished instead."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
