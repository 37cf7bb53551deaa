"""Run x86-64 kernels on the host: the same bytes that the emulator ran, mapped into this process."""

import ctypes
import mmap
import platform
import sys
import time
from functools import cache

from fpgen.contract.kernels import SMALL_BOUND, ArgumentKind
from fpgen.contract.machines import ISAS
from fpgen.contract.machines.x86_64 import ADX
from fpgen.contract.manifest import Manifest
from fpgen.judge.emulate.host_library import host_library
from fpgen.judge.emulate.image import Image
from fpgen.judge.emulate.machine import MOST_ARGUMENTS

_RAM_BYTES = 1 << 19
_BATCH_NANOSECONDS = 200_000


@cache
def runs_natively(target: str, cpu: str | None) -> bool:
    if target != "x86_64" or platform.machine() != "x86_64" or sys.platform == "win32":
        return False
    try:
        _executable_memory(mmap.PAGESIZE).close()
    except OSError:  # a hardened system
        return False
    return ADX not in ISAS[target].core(cpu).features or bool(host_library("repeat").has_bmi2_and_adx())


def runs_lanes_natively() -> bool:
    return runs_natively("x86_64", "adx") and bool(host_library("repeat").has_avx512_ifma())


def _executable_memory(size: int) -> mmap.mmap:
    return mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)


def _address_of(memory: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


class NativeMachine:
    """Memory and calls as a `Machine` has them, with none of its protection: use it on code that passed in one."""

    def __init__(self, image: Image) -> None:
        sections = image.sections
        start = min(section.address for section in sections)
        self._code = _executable_memory(max(section.end for section in sections) - start)
        for section in sections:
            self._code[section.address - start : section.end - start] = section.data
        self._entries = {name: _address_of(self._code) + address - start for name, address in image.symbols.items()}
        self._ram = mmap.mmap(-1, _RAM_BYTES)
        self._base = self._free = _address_of(self._ram)
        self._repeat = host_library("repeat").repeat
        self._repeat.argtypes, self._repeat.restype = [ctypes.c_uint64, ctypes.c_void_p, *[ctypes.c_uint64] * 2], None

    def read(self, address: int, size: int) -> bytes:
        return self._ram[address - self._base : address - self._base + size]

    def write(self, address: int, data: bytes) -> None:
        self._ram[address - self._base : address - self._base + len(data)] = data

    def allocate(self, content: int | bytes) -> int:
        data, address = bytes(content), self._free
        self._free += len(data) + -len(data) % 64
        self.write(address, data)
        return address

    def call(self, symbol: str, *arguments: int, count: int = 1) -> None:
        self._repeat(self._entries[symbol], (ctypes.c_uint64 * MOST_ARGUMENTS)(*arguments), len(arguments), count)


def time_kernel(image: Image, manifest: Manifest, kernel: str, batches: int = 100) -> float:
    """Nanoseconds for one call in the best of many batches. Where it can, each call takes the last one's result."""
    machine, size = NativeMachine(image), manifest.element_bytes
    values: dict[str, int] = {}
    lane_kernel = manifest.lane_kernels.get(kernel)
    for index, argument in enumerate(manifest.signature(kernel).arguments):
        element = (manifest.prime * (index + 2) // 11).to_bytes(size, "little")
        array = element + bytes(size) if argument.kind is ArgumentKind.WIDE else element * argument.elements
        array = array or element[:1] * argument.scalar_bytes
        array = bytes(manifest.lane_array_bytes(lane_kernel, argument)) if lane_kernel else array
        values[argument.name] = machine.allocate(array) if array else SMALL_BOUND - 1
    output, *others = manifest.signature(kernel).arguments
    if chained := [one for one in others if not one.written and one.overlaps and one.overlaps == output.overlaps]:
        values[chained[0].name] = values[output.name]

    def batch(count: int) -> float:
        start = time.perf_counter_ns()
        machine.call(manifest.records[kernel].symbol, *values.values(), count=count)
        return (time.perf_counter_ns() - start) / count

    trial = max(1, min(200, round(_BATCH_NANOSECONDS / batch(1))))
    count = max(trial // 10, 1, round(_BATCH_NANOSECONDS / min(batch(trial), batch(trial))))
    return min(batch(count) for _ in range(batches))
