"""What a driver may count on when it reaches the first instruction of a routine that is proved."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from fpgen.contract.inversion import RUN_KINDS
from fpgen.contract.kernels import Signature
from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import Manifest
from fpgen.contract.primitives import Primitive
from fpgen.judge.prove.symbolic.run import Runner
from fpgen.judge.prove.symbolic.terms import Terms

Parts = Mapping[str, Collection[int]]
"""For each array, the numbers of some of its elements of F_p."""


class Contract(NamedTuple):
    name: str
    signature: Signature
    primitive: Primitive | None
    stack: int
    changes: list[str]
    keeps_first: bool  # whether it leaves its first argument in its register
    reads: Parts  # those that must be elements
    writes: Parts  # the others stay as they are


class Contracts:
    def __init__(self, manifest: Manifest, runner: Runner, require_proof: Callable[[str], None]) -> None:
        self._manifest, self._runner, self._require_proof = manifest, runner, require_proof
        symbols, records = runner.code.image.symbols, manifest.scalar_records | manifest.routines
        self._names = {symbols[one.symbol]: name for name, one in records.items() if one.symbol in symbols}
        self._found: dict[int, Contract] = {}

    def at(self, address: int) -> Contract | None:
        if address in self._names and address not in self._found:
            name = self._names[address]
            self._require_proof(name)
            if self._runner.entry(name).address != address:
                return None
            record, signature = self._manifest.record(name), self._manifest.signature(name)
            effects = record.changes, self._keeps_first(name), *self._touched(name)
            self._found[address] = Contract(name, signature, record.primitive, record.stack, *effects)
        return self._found.get(address)

    def _keeps_first(self, name: str) -> bool:
        """Only the routines of an inversion's run are looked at. A run takes the one path that there is."""
        primitive, arrays = self._manifest.record(name).primitive, self._manifest.signature(name).arrays
        if not primitive or primitive.of_inversion not in RUN_KINDS:
            return False
        return self._runner.run(name, {one.name: one.name for one in arrays}, Terms()).keeps_first

    def _touched(self, name: str) -> tuple[Parts, Parts]:
        """A block's `inout` array spans elements that are not its own. A run shows which it leaves alone."""
        manifest, arrays = self._manifest, self._manifest.signature(name).arrays
        reads: dict[str, Collection[int]] = {one.name: range(one.parts if one.read else 0) for one in arrays}
        writes: dict[str, Collection[int]] = {one.name: range(one.parts if one.written else 0) for one in arrays}
        changed = [one.name for one in arrays if one.read and one.written]
        if not changed or manifest.is_program(name) or manifest.record(name).primitive:
            return reads, writes
        needed: dict[str, set[int]] = defaultdict(set)
        written: dict[tuple[str, int], set[int]] = defaultdict(set)
        for array, offset, is_write in self._runner.run(name, {one.name: one.name for one in arrays}, Terms()).accesses:
            part = offset // manifest.element_bytes
            if is_write:
                written[array, part].add(offset)
            elif offset not in written[array, part]:
                needed[array].add(part)
        words = 8 * manifest.element_bytes // ISAS[manifest.target].word_bits
        for array in changed:
            counts = {part: len(offsets) for (own, part), offsets in written.items() if own == array and offsets}
            reads[array] = needed[array] | {part for part, count in counts.items() if count < words}
            writes[array] = set(counts)
        return reads, writes
