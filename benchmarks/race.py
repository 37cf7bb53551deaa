"""Functions of three pointers, timed on this machine in one process, in turns."""

import ctypes
import subprocess
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from benchmarks import peers

Key = TypeVar("Key", bound=Hashable)

# Each entrant has a loop of its own. Through one pointer, Zen 3 takes a nanosecond longer for all but a lucky one.
_TIMER = """
void timed_{0}(void *, void *, void *) __asm__("{0}");
__attribute__((aligned(64))) double nanoseconds_{0}(void *r, void *a, void *b, long calls) {{
    struct timespec start, end;
    for (long i = 0; i < (calls + 1) / 2 && i < 4; i++) timed_{0}(r, a, b); /* the others have had the caches */
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < calls; i++) timed_{0}(r, a, b);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / calls;
}}
"""
_TIMER_TYPE = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_void_p] * 3, ctypes.c_long)
_ARRAY_BYTES = 1280  # so that no two arrays lie a multiple of 4 KiB apart


class Entrant(NamedTuple):
    symbol: str
    is_chained: bool  # whether each call is f(r, r, b), or calls f(r, a, b) may overlap
    calls: int  # in a batch


def link(
    folder: Path, c_sources: Sequence[Path], assembly: Sequence[Path], glue: Sequence[str], timed: Iterable[str]
) -> ctypes.CDLL:
    """A library in which the `timed` symbols can be raced."""
    source, library = folder / "glue.c", folder / "race.so"
    source.write_text("\n".join(["#include <time.h>", *glue, *map(_TIMER.format, dict.fromkeys(timed))]))
    flags = ["-O2", "-std=gnu11", "-shared", "-fPIC", "-falign-loops=64", "-Wl,-Bsymbolic,-z,noexecstack"]
    flags.append(f"-I{folder}")
    sources = [source, *c_sources, "-x", "assembler-with-cpp", *dict.fromkeys(assembly)]
    subprocess.run(["gcc", *flags, *peers.compile_flags(), *map(str, sources), "-o", str(library)], check=True)
    return ctypes.CDLL(str(library))


def call(library: ctypes.CDLL, symbol: str, a: bytes, b: bytes) -> bytes:
    result = ctypes.create_string_buffer(len(a))
    library[symbol](result, a, b)
    return result.raw


def race(library: ctypes.CDLL, entrants: Mapping[Key, Entrant], rounds: int) -> dict[Key, float]:
    """Nanoseconds for one call, in each one's best batch."""
    memory = ctypes.create_string_buffer(b"\1" * (4 * _ARRAY_BYTES))
    r, a, b = (((ctypes.addressof(memory) + 63) & ~63) + index * _ARRAY_BYTES for index in range(3))
    timers = {
        key: partial(_TIMER_TYPE((f"nanoseconds_{one.symbol}", library)), r, r if one.is_chained else a, b, one.calls)
        for key, one in entrants.items()
    }
    best = dict.fromkeys(entrants, float("inf"))
    for _ in range(rounds):
        for key, timer in timers.items():
            best[key] = min(best[key], timer())
    return best
