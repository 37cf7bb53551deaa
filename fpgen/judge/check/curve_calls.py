"""Calls a curve's functions on bytes, in an emulator."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fpgen.base.errors import CheckError
from fpgen.base.resources import PROTOCOL
from fpgen.contract import curve_api as api
from fpgen.contract.curve import EDWARDS
from fpgen.contract.manifest import Manifest
from fpgen.judge.check.kernels import machine_for
from fpgen.judge.emulate import link
from fpgen.judge.emulate.machine import Integer, Run

LONGEST_MESSAGE = 300
_UNWRITTEN, _GUARD = b"\xa5", 4
_DEEPEST_STACK = 1 << 16
_NEVER = 0xFFFF_FFFF


class Rng(NamedTuple):
    """A repeatable source."""

    seed: int
    good_fills: int = _NEVER  # it fails after these


class CurveCall(NamedTuple):
    outputs: list[bytes] | None  # None if it failed
    run: Run
    left_on_stack: bytes


class CurveCalls:
    def __init__(
        self,
        directory: Path,
        manifest: Manifest,
        functions: Sequence[str] = (),
        flags: Sequence[str] = ("-O2",),
        toolchain: str | None = None,
        watch_memory: bool = True,
    ) -> None:
        """Only `functions` are linked, if any are named."""
        assert manifest.curve
        self.name, self.sizes = manifest.name, api.sizes(manifest.curve)
        symbols = [f"{self.name}_{function}" for function in functions or api.functions_of(manifest.curve)]
        sources = [*(directory / name for name in manifest.sources), PROTOCOL / "seeded_rng.c"]
        target, cpu = manifest.hosts[0]
        self.image = link(
            sources, target, cpu=cpu, toolchain=toolchain, flags=flags, keep=[*symbols, "fpgen_seeded_rng"]
        )
        self.machine = machine = machine_for(self.image, manifest, watch_memory)
        machine.step_limit *= 16
        self.sizes[api.POINT] = (3 + (manifest.curve.model == EDWARDS)) * manifest.element_bytes
        self.sizes[api.LENGTH_OUT] = machine.isa.word_bits // 8
        self._slot_bytes = max(*self.sizes.values(), LONGEST_MESSAGE) + _GUARD
        self.slots = [machine.allocate(self._slot_bytes) for _ in range(3)]
        self._stack = range(max(machine.allocate(0), machine.entry_sp - _DEEPEST_STACK), machine.entry_sp)

    def __call__(self, function: str, *inputs: bytes, rng: Rng | None = None, over: int | None = None) -> CurveCall:
        """`over` is the index of an input that the first output overwrites."""
        machine, parameters = self.machine, api.FUNCTIONS[function].parameters
        arrays = [one for one in parameters if one.form not in (api.RNG, api.LENGTH)]
        # Bytes need no alignment.
        places = {one: slot + (one.form not in (api.POINT, api.LENGTH_OUT)) for one, slot in zip(arrays, self.slots)}
        read, written = ([one for one in arrays if one.written == is_output] for is_output in (False, True))
        if over is not None:
            places[written[0]] = places[read[over]]
        for slot in self.slots:
            machine.write(slot, _UNWRITTEN * self._slot_bytes)
        for parameter, data in zip(read, inputs, strict=True):
            machine.write(places[parameter], data)
        if rng:
            machine.write(self.image.symbols["fpgen_seed"], struct.pack("<II", 1 + rng.seed, rng.good_fills))
        machine.write(self._stack.start, _UNWRITTEN * len(self._stack))
        others = {
            api.RNG: self.image.symbols["fpgen_seeded_rng"] if rng else 0,
            api.LENGTH: Integer(len(inputs[-1]) if inputs else 0),
        }
        expected = self._memory()
        run = machine.call(f"{self.name}_{function}", *(places.get(one) or others[one.form] for one in parameters))
        outputs = [machine.read(places[one], self.sizes[one.form]) for one in written]
        for parameter, output in zip(written, outputs):
            start = places[parameter] - self.slots[0]
            expected[start : start + len(output)] = output
        if expected != self._memory():
            raise CheckError(f"{self.name}_{function}: it changes an input or the bytes after an array")
        if run.result and any(map(any, outputs)):
            raise CheckError(f"{self.name}_{function}: it fails, and its output is not zeroed")
        if function == "to_der":
            outputs = [outputs[0][: int.from_bytes(outputs[1], "little")]]
        left = machine.read(self._stack.start, len(self._stack)).lstrip(_UNWRITTEN)
        return CurveCall(None if run.result else outputs, run, left)

    def _memory(self) -> bytearray:
        return bytearray(self.machine.read(self.slots[0], self.slots[-1] + self._slot_bytes - self.slots[0]))
