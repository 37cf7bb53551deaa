"""The record that the emulators' C parts keep of one call: the mirror of `c/probe.h`."""

import ctypes

MAX_REGIONS = 16


def integers(names: str) -> list[tuple[str, type]]:
    return [(name, ctypes.c_uint64) for name in names.split()]


class ProbedRegion(ctypes.Structure):
    _fields_ = integers("start end writable")


class Probe(ctypes.Structure):
    _fields_ = (
        *integers("trace steps_left stack_floor lowest stray_kind stray_address region_count"),
        ("regions", ProbedRegion * MAX_REGIONS),
    )
