"""Follow a finished routine, and see that each instruction finds the words and flags that the lowering meant it to.

The checker and the prover judge the bytes. This pass names the instruction at which a scheduling pass went wrong.
"""

from collections.abc import Hashable
from typing import NamedTuple

from fpgen.backends.asm.mir.instructions import (
    CALL,
    COPY,
    EACH_FLAG,
    MOVE_BY,
    POINT,
    STORE,
    Address,
    Flags,
    Insn,
    Kind,
    Operand,
    Region,
    Temp,
    Value,
)
from fpgen.base.errors import CheckError

_FRAME, _AT_ENTRY = "the frame", "at entry"


class _Address(NamedTuple):
    array: str  # an argument, the frame, or a spare register
    offset: int


def verify(insns: list[Insn], lowered: list[Insn], word_bytes: int) -> None:
    """Raise CheckError unless `insns` do what `lowered`, from which they were scheduled, say."""
    state = _State(lowered, word_bytes)
    for position, insn in enumerate(insns):
        if fault := state.step(insn):
            raise CheckError(f"the scheduler is at fault: instruction {position}, `{insn.op.text}`, {fault}")
    if missing := [place for place in state.stored if isinstance(place.base, Value) and not state.is_in_place(place)]:
        raise CheckError(f"the scheduler is at fault: {_address(missing[0])} does not get its result")


class _State:
    """What each register and word of memory holds: a constant, an address, or a word that an instruction made."""

    def __init__(self, lowered: list[Insn], word_bytes: int) -> None:
        self._word_bytes = word_bytes
        self._made = {value for insn in lowered for value in insn.values}
        self.stored = {insn.address: insn.inputs[0] for insn in lowered if insn.op is STORE and insn.address}
        self._overlaps = {value.points_to: value.overlaps for value in lowered[0].values if value.points_to}
        self._outputs = {_address(place).array for place in self.stored}
        self._registers: dict[str | None, Hashable] = {}
        self._memory: dict[_Address, Hashable] = {}
        self._flags: dict[int, Flags | None] = {}

    def step(self, insn: Insn) -> str | None:
        """What is wrong with the instruction, if anything."""
        op = insn.op
        if any(self._flags.get(flag) is not wanted for flag, wanted in insn.flags_in):
            return "reads stale flags"
        if op is CALL:
            return self._call(insn)
        found = [] if op is POINT else self._read_operands(insn)
        if any(held != self._meaning(value) for held, value in zip(found, insn.inputs)):
            return "reads the wrong word"
        if op.writes:
            self._flags.update((flag, insn.flags_out) for flag in EACH_FLAG if op.changes & flag)
        for place, content in self._writes(insn, found):
            self._write(place, content)
        return None

    def _read_operands(self, insn: Insn) -> list[Hashable]:
        sources = insn.operands[:-1] if insn.op.kind is Kind.STORE else insn.operands
        if insn.op.kind is Kind.LOAD:  # a constant stands for its place in a pool
            last, count = sources[-1], len(insn.results)
            sources = [self._further(last, index) for index in range(count)] if isinstance(last, Address) else [last]
        found = {}
        if insn.steps:  # the pointer moves before any other address is formed
            position = insn.op.in_memory or 0
            place = sources[position]
            assert isinstance(place, Address) and isinstance(place.base, Temp)
            found[position] = self._read(place)
            self._write(place.base, self._locate(self._further(place, 1)))
        return [found[index] if index in found else self._read(source) for index, source in enumerate(sources)]

    def _writes(self, insn: Insn, found: list[Hashable]) -> list[tuple[Operand, Hashable]]:
        op, last = insn.op, insn.operands[-1] if insn.operands else None
        if op.kind is Kind.STORE:
            assert isinstance(last, Address)
            return [(self._further(last, index), content) for index, content in enumerate(found)]
        if op is POINT:
            assert isinstance(last, Address)
            return [(insn.results[0], self._locate(last))]
        if op is MOVE_BY:
            assert isinstance(last, int) and isinstance(insn.results[0], Temp)
            return [(insn.results[0], self._locate(Address(insn.results[0], last)))]
        is_added_move = not insn.values and (op is COPY or op.kind is Kind.LOAD)
        return list(zip(insn.results, found if is_added_move else map(self._meaning, insn.values)))

    def _call(self, insn: Insn) -> str | None:
        if [self._read(operand) for operand in insn.operands] != [self._meaning(value) for value in insn.inputs]:
            return "passes the wrong argument"
        extents = insn.callee.arguments
        read = [word for extent in extents if extent.read for word in extent.words]
        if not all(self.is_in_place(word) or self._get(_address(word)) == _at_entry(word) for word in read):
            return "passes an array that is not ready, or has been overwritten"
        self._registers.clear()
        self._flags.clear()
        for word in (word for extent in extents if extent.written for word in extent.words):
            self._put(_address(word), self._original(word))
        return None

    def is_in_place(self, word: Address) -> bool:
        return self._get(_address(word)) == self._original(word)

    def _original(self, word: Address) -> Hashable:
        """What a word of an array stands for: what the program stores there, or what a caller or a callee left."""
        if word in self.stored:
            return self._meaning(self.stored[word])
        return word if isinstance(word.base, Region) else _at_entry(word)

    def _meaning(self, value: Value) -> Hashable:
        if value.constant is not None:
            return value.constant
        if value.points_to:
            return _Address(value.points_to, 0)
        if value in self._made:
            return value
        assert value.home
        return self._original(value.home) if isinstance(value.home.base, Region) else _at_entry(value.home)

    def _further(self, place: Address, words: int) -> Address:
        return Address(place.base, place.offset + words * self._word_bytes)

    def _locate(self, place: Address) -> _Address:
        if not isinstance(place.base, Temp):
            return _address(place)
        pointer = self._registers.get(place.base.register)
        if not isinstance(pointer, _Address):
            raise CheckError(f"the scheduler is at fault: {place.base.register} is used as a pointer, and holds none")
        return _Address(pointer.array, pointer.offset + place.offset)

    def _read(self, operand: Operand) -> Hashable:
        if isinstance(operand, Address):
            return self._get(self._locate(operand))
        return self._registers.get(operand.register) if isinstance(operand, Temp) else operand

    def _write(self, operand: Operand, content: Hashable) -> None:
        if isinstance(operand, Address):
            self._put(self._locate(operand), content)
        elif isinstance(operand, Temp):
            self._registers[operand.register] = content

    def _get(self, address: _Address) -> Hashable:
        return self._memory.get(address, None if address.array == _FRAME else (_AT_ENTRY, address))

    def _put(self, address: _Address, content: Hashable) -> None:
        """A write to an argument also spoils that word of each input that may be the same array."""
        self._memory[address] = content
        if group := self._overlaps.get(address.array):
            for other in (name for name, overlaps in self._overlaps.items() if overlaps == group):
                if other not in self._outputs:
                    self._memory.setdefault(_Address(other, address.offset), None)


def _at_entry(word: Address) -> Hashable:
    return _AT_ENTRY, _address(word)


def _address(place: Address) -> _Address:
    base = place.base
    if isinstance(base, Region):
        return _Address(base.register, 0) if base.register else _Address(_FRAME, base.offset + place.offset)
    assert base.points_to
    return _Address(base.points_to, place.offset)
