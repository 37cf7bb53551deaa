"""Calls of lane kernels: eight cases at a time, laid out as x8 arrays or as ordinary ones."""

import random
from dataclasses import replace
from functools import cached_property
from itertools import islice

from fpgen.base.arithmetic import ceil_div
from fpgen.base.errors import CheckError
from fpgen.contract.formula import Integers
from fpgen.contract.kernels import Argument
from fpgen.contract.lanes import LANES, LIMB_BITS, VECTOR_BYTES, LaneKernel
from fpgen.contract.manifest import KernelRecord
from fpgen.contract.operands import Operands, OperandSource
from fpgen.contract.reference import Aliasing
from fpgen.judge.check.harness import Harness
from fpgen.judge.emulate import Machine

_LIMB_MASK = (1 << LIMB_BITS) - 1
_EDGE_LIMBS = (0, 0, _LIMB_MASK, _LIMB_MASK, _LIMB_MASK, 1, _LIMB_MASK - 1, 1 << (LIMB_BITS - 1))
_INTERPRETED_CYCLES, _FEWEST_CALLS = 30_000, 2  # a long kernel gets no more calls than add up to these cycles


class LaneHarness(Harness):
    """An operand lists the first lane's parts, then the second's, and so on. A flag is one number."""

    _alignment = 1

    @property
    def records(self) -> dict[str, KernelRecord]:
        return self.manifest.lane_records

    @cached_property
    def _kernels(self) -> dict[str, LaneKernel]:
        return self.manifest.lane_kernels

    def select(self, kernel: str, aliasing: Aliasing) -> None:
        super().select(kernel, aliasing)
        self._formula = self.manifest.formula(kernel)

    def cases(self, kernel: str, calls: int) -> list[Operands]:
        lane_kernel, noise = self._kernels[kernel], random.Random(kernel)
        bound, radix = self._form(lane_kernel.reads_ordinary)
        source = OperandSource(replace(self.manifest, bound=bound, radix=radix), f"{kernel} {calls}")
        singles, count = source.cases(lane_kernel.scalar or kernel), ceil_div(calls, LANES)
        if isinstance(self.machine, Machine):
            count = min(count, max(_FEWEST_CALLS, _INTERPRETED_CYCLES // max(1, self.records[kernel].cycles)))

        def on_edges(value: int) -> int:
            limbs = noise.choices(_EDGE_LIMBS, k=1 + bound.bit_length() // LIMB_BITS)
            pattern = sum(limb << (LIMB_BITS * index) for index, limb in enumerate(limbs))
            return pattern % (1 << (bound.bit_length() - 1)) if noise.random() < 0.25 else value

        cases = []
        for index in range(count):
            lanes = list(islice(singles, LANES))
            case = {name: [part for lane in lanes for part in lane[name]] for name in lanes[0]}
            if index >= count // 2:  # the extremes come first, and stay
                case = {name: list(map(on_edges, parts)) for name, parts in case.items()}
            flags = [argument.name for argument in lane_kernel.signature.arguments if not argument.elements]
            cases.append(case | {flag: [noise.getrandbits(32)] for flag in flags})
        return cases

    def _form(self, is_ordinary: bool) -> tuple[int, int]:
        """The bound and the radix."""
        form = self.manifest if is_ordinary else self.manifest.lanes
        assert form
        return form.bound, form.radix

    def _array_bytes(self, kernel: str, argument: Argument) -> int:
        return self.manifest.lane_array_bytes(self._kernels[kernel], argument)

    def _encoded(self, argument: Argument, parts: list[int]) -> bytes:
        if self._kernels[self._kernel].is_ordinary(argument):
            return super()._encoded(argument, parts)
        assert self.manifest.lanes
        return b"".join(
            ((number >> (LIMB_BITS * limb)) & _LIMB_MASK).to_bytes(8, "little")
            for part in range(argument.parts)
            for limb in range(self.manifest.lanes.limbs)
            for number in parts[part :: argument.parts]
        )

    def _decoded(self, argument: Argument, data: bytes) -> list[int]:
        size = len(data) // argument.parts
        if self._kernels[self._kernel].is_ordinary(argument):
            step = size // LANES
            return [int.from_bytes(data[start : start + step], "little") for start in range(0, len(data), step)]
        numbers = []
        for lane in range(LANES):
            for first in range(8 * lane, len(data), size):
                limbs = [int.from_bytes(data[at : at + 8], "little") for at in range(first, first + size, VECTOR_BYTES)]
                if max(limbs) > _LIMB_MASK:
                    raise CheckError(f"a limb of {argument.name} has more than {LIMB_BITS} bits, in lane {lane}")
                numbers.append(sum(limb << (LIMB_BITS * index) for index, limb in enumerate(limbs)))
        return numbers

    def _judge_results(self, operands: Operands, after: bytes) -> None:
        kernel, prime = self._kernels[self._kernel], self.manifest.prime
        unscale = pow(self._form(kernel.reads_ordinary)[1], -1, prime)
        bound, radix = self._form(kernel.writes_ordinary)
        formula, results = self._formula, {}
        for name, argument in self._arrays.items():
            if argument.written:
                results[name] = self._decoded(argument, after[self._span(name).start : self._span(name).stop])
        for lane in range(LANES):
            flags = {name: (operands[name][0] >> lane) & 1 for name in formula.definition.flags}
            inputs = {
                name: [part * unscale for part in operands[name][lane * one.parts : (lane + 1) * one.parts]]
                for name, one in self._arrays.items()
                if one.read
            }
            for name, values in formula.evaluate(Integers(prime, flags), inputs).items():
                for index, value in enumerate(values, lane * len(values)):
                    got, due = results[name][index], (value * radix) % prime
                    if got % prime != due:
                        raise CheckError(f"wrong result: {name}{index} is {got:#x}, and should be {due:#x} mod p")
                    if got >= bound:
                        raise CheckError(f"the result is not below the bound: {name}{index} is {got:#x}")
