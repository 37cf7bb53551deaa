"""Test the `_many` functions in emulation: as on a CPU without lanes, and with the interpreter standing in for them."""

from itertools import islice

from fpgen.base.errors import CheckError
from fpgen.contract.manifest import Manifest
from fpgen.contract.operands import Operands, OperandSource
from fpgen.contract.reference import promises
from fpgen.judge.check.kernels import machine_for
from fpgen.judge.emulate import Image, Machine, UnicornMachine
from fpgen.judge.emulate.lane_machine import LaneMachine
from fpgen.judge.emulate.machine import Integer

_COUNTS, _LANE_COUNTS = (0, 2, 2), (0, 1, 8, 19, 19)
_FRAME_BYTES = 256


def check_many(image: Image, manifest: Manifest, kernel: str, first_call: str | None) -> None:
    has_answer = f"{manifest.name}_lanes_answer" in image.symbols  # a bundle's other platforms have none
    cases = OperandSource(manifest, kernel).cases(kernel)
    for uses_lanes in (False, True) if has_answer else (False,):
        traces: dict[int, int] = {}
        for count in _LANE_COUNTS if has_answer else _COUNTS if _fits_twice(image, manifest, kernel) else (0,):
            try:
                trace = _run(image, manifest, kernel, list(islice(cases, count)), uses_lanes, first_call)
                if traces.setdefault(count, trace) != trace:
                    raise CheckError("it is not constant time: its instructions or addresses differ between calls")
            except CheckError as error:
                raise CheckError(f"{error} (for {count}, {'with' if uses_lanes else 'without'} lanes)") from None


def _fits_twice(image: Image, manifest: Manifest, kernel: str) -> bool:
    """A large formula's arrays and stack may fill a small chip's RAM."""
    arrays = 3 * manifest.signature(kernel).elements * manifest.element_bytes
    return arrays + manifest.kernels[kernel].stack + _FRAME_BYTES < len(image.isa.memory.ram)


def _run(
    image: Image, manifest: Manifest, kernel: str, cases: list[Operands], uses_lanes: bool, first_call: str | None
) -> int:
    """Gives the trace."""
    signature, size = manifest.signature(kernel), manifest.element_bytes
    machine = machine_for(image, manifest)
    machine.step_limit *= 1 + len(cases)
    machines: list[Machine] = [machine]
    if first_call:
        machine.call(first_call)
    if uses_lanes:
        assert isinstance(machine, UnicornMachine)
        machines.append(lanes := LaneMachine(image))
        machine.write(image.symbols[f"{manifest.name}_lanes_answer"], (1).to_bytes(4, "little"))
        machine.hand_over(f"{manifest.name}_{kernel}_by8", lanes)
    spans: dict[str, range] = {}
    for argument in signature.arguments:
        width = size if argument.elements else min(machine.isa.word_bits // 8, 4)
        parts = [part for case in cases for part in case.get(argument.name, [0] * argument.parts)]
        start = machine.allocate(b"".join(part.to_bytes(width, "little") for part in parts) + bytes(size))
        spans[argument.name] = range(start, start + width * len(parts))
    written = [spans[argument.name] for argument in signature.arguments if argument.written]
    read, memory = [span for span in spans.values() if span not in written], machine.isa.memory
    for each in machines:
        each.restrict(read, [*written, memory.globals, range(machine.stack_floor, memory.ram.stop)])
    run = machine.call(f"{manifest.name}_{kernel}_many", *(span.start for span in spans.values()), Integer(len(cases)))
    for index, case in enumerate(cases):
        for promise in promises(kernel, manifest, case):
            argument = promise.argument
            address = spans[argument.name].start + size * (index * argument.parts + promise.index)
            got = int.from_bytes(machine.read(address, size), "little")
            if got % manifest.prime != promise.value or got >= manifest.bound:
                raise CheckError(f"wrong result at index {index} of {argument.name}")
    return run.trace
