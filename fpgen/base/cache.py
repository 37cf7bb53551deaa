"""Results that are kept by what they were made from. Outside `keeping`, nothing is kept and nothing is recalled."""

import hashlib
import json
import os
import sqlite3
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import diskcache
import platformdirs

from fpgen.base.resources import FORMULAS, PACKAGE, TEMPLATES

MOST_BYTES = 256 << 20
_WAIT_SECONDS = 2  # for another build's lock
_SUM_BYTES = 32
_TOOLS = ("capstone", "jinja2", "networkx", "unicorn", "ziglang")

Value = TypeVar("Value")


class _RawDisk(diskcache.Disk):
    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        """Never unpickled, whatever a damaged row says."""
        return value


class _Store:
    """In memory, and on disk if asked. Whatever goes wrong with the disk, the build goes on without it."""

    def __init__(self, is_on_disk: bool) -> None:
        self.is_on_disk, self._memory, self._disk = is_on_disk, dict[str, bytes](), None
        if is_on_disk:
            with self._giving_up():
                self._disk = diskcache.Cache(
                    _folder(), _WAIT_SECONDS, _RawDisk, size_limit=MOST_BYTES, disk_min_file_size=MOST_BYTES
                )

    def get(self, key: str) -> bytes | None:
        if key not in self._memory and self._disk is not None:
            with self._giving_up():
                row = self._disk.get(key)
                if isinstance(row, bytes) and row[:_SUM_BYTES] == _sum(key, row[_SUM_BYTES:]):
                    return zlib.decompress(row[_SUM_BYTES:])
        return self._memory.get(key)

    def set(self, key: str, content: bytes) -> None:
        self._memory[key] = content
        if self._disk is not None:
            with self._giving_up():
                packed = zlib.compress(content, 1)
                self._disk.set(key, _sum(key, packed) + packed)

    def close(self) -> None:
        """SQLite's connections must not cross a fork. The next use opens another."""
        if self._disk is not None:
            with self._giving_up():
                self._disk.close()

    @contextmanager
    def _giving_up(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._disk = None
            if type(error) is sqlite3.DatabaseError:  # it is damaged, so let the next build start another
                with suppress(OSError):
                    for path in _folder().glob(f"{diskcache.core.DBNAME}*"):
                        path.unlink()


_store: ContextVar[_Store | None] = ContextVar("store", default=None)


@contextmanager
def keeping(is_on_disk: bool) -> Iterator[None]:
    outer = _store.get()
    if outer and outer.is_on_disk == is_on_disk:
        yield
        return
    token = _store.set(store := _Store(is_on_disk))
    try:
        yield
    finally:
        _store.reset(token)
        store.close()


def is_on_disk() -> bool:
    return bool((store := _store.get()) and store.is_on_disk)


def before_fork() -> None:
    if store := _store.get():
        store.close()


def recall(key: object) -> Any:
    """None unless it was remembered. It went through JSON, and its lists come back as tuples."""
    content = (store := _store.get()) and store.get(digest((_sources(), key)))
    return _frozen(json.loads(content)) if content else None


def remember(key: object, value: object) -> None:
    if store := _store.get():
        store.set(digest((_sources(), key)), json.dumps(value).encode())


def kept(key: object, compute: Callable[[], Value]) -> Value:
    value: Value | None = recall(key)
    if value is None:
        remember(key, value := compute())
    return value


def digest(value: object) -> str:
    """The same for equal values, in any process."""
    return hashlib.sha256(_spelling(value).encode()).hexdigest()


def _spelling(value: Any) -> str:
    if isinstance(value, str | bool | float | Enum | range | None):
        return repr(value)
    if isinstance(value, int):
        return hex(value)
    if isinstance(value, bytes):
        return f"<{hashlib.sha256(value).hexdigest()}>"
    if isinstance(value, tuple | list):
        return f"({','.join(map(_spelling, value))})"
    if isinstance(value, set | frozenset):
        return f"{{{','.join(sorted(map(_spelling, value)))}}}"
    if isinstance(value, Mapping):
        return _spelling(list(value.items()))
    if is_dataclass(value):
        return type(value).__name__ + _spelling([getattr(value, one.name) for one in fields(value) if one.compare])
    raise TypeError(f"{type(value).__name__} cannot be part of a key")


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _frozen(one) for name, one in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _folder() -> Path:
    return Path(os.environ.get("FPGEN_CACHE_DIR") or platformdirs.user_cache_dir("fpgen")) / "results"


def _sum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


@cache
def _sources() -> str:
    """All that decides a result besides its key. The version number does not, as it changes only with a release."""
    patterns = ((PACKAGE, "*.py"), (PACKAGE, "*.[ch]"), (TEMPLATES, "*.*"), (FORMULAS, "*.*"))
    files = [
        (path.relative_to(root).as_posix(), path.read_bytes())
        for root, pattern in patterns
        for path in sorted(root.rglob(pattern))
    ]
    return digest((files, sys.version, [version(tool) for tool in _TOOLS]))
