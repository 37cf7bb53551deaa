"""Where spilled values live: in the frame, or in the output word that they will become."""

from fpgen.backends.asm import Target
from fpgen.backends.asm.mir.instructions import CALL, STORE, Address, Insn, Region, Value, overlap_of

_MOST_KEPT_POINTERS = 3


class Homes:
    def __init__(self, insns: list[Insn], target: Target) -> None:
        self._target = target
        self._word = target.word_bits // 8
        self._regions: dict[str, Region] = {}
        has_few = sum(value.points_to is not None for value in insns[0].values) <= _MOST_KEPT_POINTERS
        self.keeps_pointers = target.works_in_memory and has_few and not any(insn.op is CALL for insn in insns)
        self._destinations = _destinations(insns, self.keeps_pointers) if target.works_in_memory else {}
        self._own: set[Address] = set()

    def assign(self, value: Value) -> Address:
        home = self._destinations.get(value) or self._slot(value)
        self._own.add(home)
        return home

    def hand_over(self, word: Address) -> None:
        """The word now holds what the program stores there, which a callee or the caller may yet read."""
        self._own.discard(word)

    def is_own(self, value: Value) -> bool:
        """Whether the value's home may be overwritten once the value is dead."""
        return value.home in self._own

    def _slot(self, value: Value) -> Address:
        if value.points_to:
            return Address(Region(self._target.pointer_bytes), 0)
        if not (self._target.keeps_numbers_together and value.name):
            return Address(Region(self._word), 0)
        number, index = value.name
        return Address(self._regions.setdefault(number, Region(0)), index * self._word)


def _destinations(insns: list[Insn], through_pointers: bool) -> dict[Value, Address]:
    """For each value that is changed in place until it is stored, the word that it is stored to."""
    last_use: dict[Value, int] = {}
    made: dict[Value, int] = {}
    last_read: dict[object, int] = {}
    for position, insn in enumerate(insns):
        for value in insn.inputs:
            last_use[value] = position
            if word := overlap_of(value.home):
                last_read[word] = position
        made.update(dict.fromkeys(insn.values, position))
    destinations: dict[Value, Address] = {}
    for position in reversed(range(len(insns))):
        insn = insns[position]
        if insn.op is STORE and insn.address and (through_pointers or isinstance(insn.address.base, Region)):
            value, home = insn.inputs[0], insn.address
        elif insn.op.updates_memory and insn.values[0] in destinations:
            value, home = insn.inputs[insn.op.tied[0]], destinations[insn.values[0]]
        else:
            continue
        is_free = made.get(value, -1) >= last_read.get(overlap_of(home), 0)
        if value in made and is_free and last_use[value] == position:
            destinations[value] = home
    return destinations
