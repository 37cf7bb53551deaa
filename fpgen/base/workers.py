"""Independent jobs on several cores."""

import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from fpgen.base import cache
from fpgen.base.errors import InputError

_WATCH_SECONDS = 0.2

Result = TypeVar("Result")


def run_all(
    function: Callable[..., Result],
    calls: Sequence[tuple[Any, ...]],
    workers: int | None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Result]:
    """The results in the order of `calls`. The first failure stops the rest."""
    report = progress or (lambda done, total: None)
    report(0, len(calls))
    workers = min(workers or _cores(), len(calls))
    # Other start methods run the caller's script again, which a caller of `fpgen.build` does not expect.
    if workers <= 1 or "fork" not in multiprocessing.get_all_start_methods():
        results = []
        for arguments in calls:
            results.append(function(*arguments))
            report(len(results), len(calls))
        return results
    cache.before_fork()
    others = set(multiprocessing.active_children())
    with (
        tempfile.TemporaryDirectory(prefix="fpgen-", ignore_cleanup_errors=True) as scratch,
        ProcessPoolExecutor(
            workers, multiprocessing.get_context("fork"), _start_worker, (scratch, os.getpid())
        ) as pool,
    ):
        try:
            futures = [pool.submit(function, *arguments) for arguments in calls]
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                report(done, len(calls))
        except BrokenProcessPool:
            raise InputError("a worker process died, perhaps for lack of memory; try again with --jobs 1") from None
        except BaseException:
            for child in set(multiprocessing.active_children()) - others:
                child.terminate()
            raise
    return [future.result() for future in futures]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(scratch: str, parent: int) -> None:
    """The parent handles Ctrl-C, and removes whatever a worker that it stops leaves behind."""
    tempfile.tempdir = scratch
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent, scratch), daemon=True).start()


def _end_with(parent: int, scratch: str) -> None:
    """A parent that is killed stops nobody, and cleans nothing."""
    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
