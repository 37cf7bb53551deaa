"""From a lane kernel's run to its promise, which comes from the manifest and never from a hint."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from fpgen.contract.kernels import Argument
from fpgen.contract.lanes import LANES, LIMB_BITS, VECTOR_BYTES
from fpgen.contract.manifest import Manifest
from fpgen.contract.reference import aliasings, describe_aliasing
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.contract import reads_before_writing
from fpgen.judge.prove.identities import Symbols
from fpgen.judge.prove.lanes.cpu import FLAG, LaneCpu, LaneTerm, common_word, of_lane
from fpgen.judge.prove.lanes.ledger import Ledger
from fpgen.judge.prove.symbolic.cpu import Code, Cpu
from fpgen.judge.prove.symbolic.memory import Content, MemoryArray, Pointer, Token
from fpgen.judge.prove.symbolic.run import enter, place_arguments, run_to_return
from fpgen.judge.prove.symbolic.terms import Terms, Unproved

Names = Mapping[int, Sequence[tuple[str, int] | None]]
"""The hints: by the address at which an instruction ends, the number and the limb that it writes."""


def prove_lane_kernel(name: str, manifest: Manifest, code: Code, names: Names) -> None:
    run = LaneRun(name, manifest, code, names)
    symbols, formula = Symbols(manifest.prime), manifest.formula(name)
    assert manifest.lanes
    ledger = Ledger(manifest.prime, symbols, (manifest.lanes.radix, manifest.radix))
    inputs: dict[str, list[Poly]] = {}
    for flag, word in run.flags.items():
        ledger.add_flag(word, flag)
    for argument, numbers in run.inputs.items():
        bits, bound, radix = run.form(argument)
        inputs[argument.name] = [symbols.unknown() for _ in numbers]
        for words, symbol in zip(numbers, inputs[argument.name]):
            ledger.assume(words, bits, bound - 1, symbol * radix)  # the one assumption: the caller keeps the contract
    results = formula.evaluate(symbols, inputs)
    for label, address, words in run.named_numbers():
        try:
            ledger.add(words, LIMB_BITS)
        except Unproved as error:
            error.args, error.address = (f"the number {label}: {error}",), address
            raise
    for argument, outputs in run.outputs.items():
        bits, bound, radix = run.form(argument)
        for index, (output, result) in enumerate(zip(outputs, results[argument.name], strict=True)):
            try:
                known = ledger.stored(output, bits)
                if known.most >= bound:
                    raise Unproved("it is not shown to be below the bound")
                if not symbols.is_zero(known.meaning - result * radix):
                    raise Unproved("it is not shown to be what the formula gives")
            except Unproved as error:
                raise Unproved(f"element {index} of {argument.name}: {error}") from None


class LaneRun:
    """One symbolic call. An argument's numbers are lists of words, each of which stands for all eight lanes."""

    def __init__(self, name: str, manifest: Manifest, code: Code, names: Names) -> None:
        self._manifest, self._kernel, self._names = manifest, manifest.lane_kernels[name], names
        self._named: dict[str, dict[int, LaneTerm]] = defaultdict(dict)
        self._last_addresses: dict[str, int] = {}
        self.inputs: dict[Argument, list[list[LaneTerm]]] = {}
        self.flags: dict[str, LaneTerm] = {}
        record, signature = manifest.lane_records[name], self._kernel.signature
        self._cpu = cpu = LaneCpu(code, Terms())
        enter(cpu, record.stack)
        cpu.memory.execute_only = True
        place_arguments(cpu, [self._pass(argument) for argument in signature.arguments])
        run_to_return(cpu, code.layout.entry(record.symbol), self._observe)
        self.outputs = {argument: self._results(argument) for argument in signature.arrays if argument.written}
        for aliasing in aliasings(signature):
            accesses = (access for access in cpu.memory.accesses if access[0] in aliasing)
            if not reads_before_writing(accesses, aliasing):
                raise Unproved(f"it reads a word that it may have overwritten (when {describe_aliasing(aliasing)})")

    def form(self, argument: Argument) -> tuple[int, int, int]:
        """The bits of its words, its bound and its radix."""
        manifest, lanes = self._manifest, self._manifest.lanes
        assert lanes
        is_ordinary = self._kernel.is_ordinary(argument)
        return (64, manifest.bound, manifest.radix) if is_ordinary else (LIMB_BITS, lanes.bound, lanes.radix)

    def named_numbers(self) -> Iterator[tuple[str, int, list[LaneTerm]]]:
        """In the order of the numbers that their names end in."""
        for label in sorted(self._named, key=lambda label: int(re.findall(r"\d{1,9}", f"0 {label}")[-1])):
            yield label, self._last_addresses[label], [word for _, word in sorted(self._named[label].items())]

    def _offsets(self, argument: Argument) -> list[list[range]]:
        """For each of its numbers and each word of that, where the eight lanes have it."""
        manifest = self._manifest
        assert manifest.lanes
        if self._kernel.is_ordinary(argument):
            length, word_step, lane_step = manifest.limbs, 8, argument.elements * manifest.element_bytes
        else:
            length, word_step, lane_step = manifest.lanes.limbs, VECTOR_BYTES, 8
        starts = [[word_step * (part * length + index) for index in range(length)] for part in range(argument.elements)]
        return [[range(start, start + LANES * lane_step, lane_step) for start in number] for number in starts]

    def _pass(self, argument: Argument) -> Content:
        if not argument.elements:
            self.flags[argument.name] = LaneTerm("flag")
            return Token(FLAG, self.flags[argument.name])
        array = MemoryArray(self._manifest.lane_array_bytes(self._kernel, argument), argument.written)
        self._cpu.memory.arrays[argument.name] = array
        for number in self._offsets(argument) if argument.read else ():
            words = [LaneTerm("input") for _ in number]
            self.inputs.setdefault(argument, []).append(words)
            for word, offsets in zip(words, number):
                array.cells.update({offset: of_lane(word, lane) for lane, offset in enumerate(offsets)})
        return Pointer(argument.name)

    def _results(self, argument: Argument) -> list[list[LaneTerm | int]]:
        cells, unwritten = self._cpu.memory.arrays[argument.name].cells, Token("never written")
        try:
            return [
                [common_word(tuple(cells.get(offset, unwritten) for offset in offsets)) for offsets in number]
                for number in self._offsets(argument)
            ]
        except Unproved:
            raise Unproved(f"it does not leave the same word of each lane in its place in {argument.name}") from None

    def _observe(self, cpu: Cpu, end: int | None) -> None:
        for name in self._names.get(end or 0, ()):
            if name and end and (word := self._cpu.name_last_result()):
                self._named[name[0]][name[1]], self._last_addresses[name[0]] = word, end - 1
