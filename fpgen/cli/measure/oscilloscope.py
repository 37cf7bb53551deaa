"""Power traces from the Cortex-M4 emulator, summed by group as they are taken."""

import ctypes
import math
from collections.abc import Callable
from contextlib import suppress

from unicorn import arm_const
from unicorn.unicorn_py3.unicorn import uclib

from fpgen.base.errors import CheckError
from fpgen.cli.measure.code_hooks import hook_instructions
from fpgen.judge.emulate import Fault
from fpgen.judge.emulate.host_library import host_library
from fpgen.judge.emulate.probe import integers
from fpgen.judge.emulate.unicorn_machine import UnicornMachine

_REGISTERS = tuple(getattr(arm_const, f"UC_ARM_REG_R{number}") for number in (*range(13), 14))
_Totals = ctypes.c_uint64 * (1 << 18) * 2


class _Scope(ctypes.Structure):
    """The mirror of `scope` in `emulate/c/power.c`."""

    _fields_ = (
        ("stop", ctypes.c_void_p),
        ("read_registers", ctypes.c_void_p),
        *integers("trigger marks first_mark last_mark group length noise"),
        ("numbers", ctypes.c_int * len(_REGISTERS)),
        ("previous", ctypes.c_uint32 * len(_REGISTERS)),
        ("sums", _Totals),
        ("squares", _Totals),
    )


class Oscilloscope:
    """Records from the first of `calls` to the function at `trigger` until the one after the last, and stops there."""

    def __init__(self, machine: UnicornMachine, trigger: int, calls: range) -> None:
        stop, read = (
            ctypes.cast(function, ctypes.c_void_p) for function in (uclib.uc_emu_stop, uclib.uc_reg_read_batch)
        )
        self._scope = _Scope(stop, read, trigger, first_mark=calls.start, last_mark=calls.stop, numbers=_REGISTERS)
        self._counts, self._length = [0, 0], 0
        hook_instructions(machine, host_library("power").on_instruction, self._scope)

    def record(self, group: int, run: Callable[[], object]) -> None:
        scope = self._scope
        scope.group, scope.marks, scope.length = group, 0, 0
        with suppress(Fault):  # the trigger stops the call before it returns
            run()
        if scope.marks != scope.last_mark or self._length not in (0, scope.length):
            raise CheckError("the traces do not line up: the code's timing depends on its input, or it failed")
        self._length = scope.length
        self._counts[group] += 1

    def t_statistics(self) -> list[float]:
        """Welch's t between the two groups, for each sample."""
        moments = []
        for n, sums, squares in zip(self._counts, self._scope.sums, self._scope.squares):
            totals = zip(sums[: self._length], squares[: self._length])
            moments.append([(total / n, (n * square - total**2) / (n * n * (n - 1))) for total, square in totals])
        return [(m0 - m1) / math.sqrt(v0 + v1) if v0 + v1 else 0 for (m0, v0), (m1, v1) in zip(*moments)]
