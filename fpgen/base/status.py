"""What a long job is doing just now, for whoever listens. A forked worker keeps its parent's listener."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_listeners: list[Callable[[str], None]] = []


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def announce(field: str, target: str, action: str, kernel: str, kernels: list[str]) -> None:
    for listener in _listeners:
        listener(f"{field} for {target}: {action} {kernel} ({kernels.index(kernel) + 1} of {len(kernels)})")
