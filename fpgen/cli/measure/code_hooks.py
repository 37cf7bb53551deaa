"""Hooks in C on Unicorn's instructions: counting calls of kernels, where the emulator has no timing of its own."""

import ctypes
from typing import Any

import unicorn
from unicorn.unicorn_py3.unicorn import uclib

from fpgen.contract.manifest import Manifest
from fpgen.judge.emulate.host_library import host_library
from fpgen.judge.emulate.unicorn_machine import UnicornMachine


def hook_instructions(machine: UnicornMachine, function: Any, state: Any, address: int | None = None) -> None:
    """Calls `function` with `state` before the instruction at `address`, or before each. Keep `state` alive."""
    span = map(ctypes.c_uint64, (1, 0) if address is None else (address, address))
    handle, pointer = ctypes.byref(ctypes.c_size_t()), ctypes.cast(function, ctypes.c_void_p)
    if status := uclib.uc_hook_add(machine.cpu._uch, handle, unicorn.UC_HOOK_CODE, pointer, ctypes.byref(state), *span):
        raise unicorn.UcError(status)


class KernelMeter:
    """Adds up the manifest's cycles for the kernels that a program calls."""

    def __init__(self, machine: UnicornMachine, field: Manifest) -> None:
        linked = {name: kernel for name, kernel in field.kernels.items() if kernel.symbol in machine.image.symbols}
        self._calls = {name: ctypes.c_uint64() for name in linked}
        for name, kernel in linked.items():
            entry = machine.image.symbols[kernel.symbol]
            hook_instructions(machine, host_library("counter").on_arrival, self._calls[name], entry)
        # A kernel's figure includes the cheaper ones that it calls, which are counted as well: take them out.
        self._own_cycles: dict[str, int] = {}
        longest = max(argument.elements for name in linked for argument in field.signature(name).arguments)
        zeros = machine.allocate(longest * field.element_bytes)
        for name, kernel in sorted(linked.items(), key=lambda item: item[1].cycles):
            machine.call(kernel.symbol, *(zeros if one.is_pointer else 0 for one in field.signature(name).arguments))
            self._own_cycles[name] = kernel.cycles - self.read()

    def read(self) -> int:
        """The cycles since the last reading."""
        total = sum(self._calls[name].value * cycles for name, cycles in self._own_cycles.items())
        for count in self._calls.values():
            count.value = 0
        return total
