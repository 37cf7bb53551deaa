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
    """Adds up the manifest's cycles for the assembly that C calls, of a field and of its companion."""

    def __init__(self, machine: UnicornMachine, field: Manifest) -> None:
        linked = [
            (record, own.signature(name))
            for own in filter(None, (field, field.companion))
            for name, record in own.scalar_records.items()
            if record.symbol in machine.image.symbols
        ]
        self._calls = {record.symbol: ctypes.c_uint64() for record, _ in linked}
        for symbol, count in self._calls.items():
            hook_instructions(machine, host_library("counter").on_arrival, count, machine.image.symbols[symbol])
        # A kernel's figure includes the cheaper ones that it calls, which are counted as well: take them out.
        self._own_cycles: dict[str, int] = {}
        longest = max(argument.elements for _, signature in linked for argument in signature.arguments)
        zeros = machine.allocate((longest + 1) * field.element_bytes)  # a curve's order may be longer than p
        for record, signature in sorted(linked, key=lambda pair: pair[0].cycles):
            machine.call(record.symbol, *(zeros if one.is_pointer else 0 for one in signature.arguments))
            self._own_cycles[record.symbol] = record.cycles - self.read()

    def read(self) -> int:
        """The cycles since the last reading."""
        total = sum(self._calls[name].value * cycles for name, cycles in self._own_cycles.items())
        for count in self._calls.values():
            count.value = 0
        return total
