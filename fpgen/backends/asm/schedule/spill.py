"""Decide what is in registers when. The code is straight-line, so evict the value whose next use is furthest."""

from collections import defaultdict
from dataclasses import replace

from fpgen.backends.asm.mir.instructions import (
    CALL,
    COPY,
    ENTRY,
    LOAD,
    STORE,
    Address,
    Insn,
    Operand,
    Region,
    Temp,
    Value,
    placed,
)
from fpgen.backends.asm.schedule.homes import Homes

_NEVER = 1 << 40
_SOON = 24  # instructions; a value that is used again within this many is worth a register
_FETCH = replace(LOAD, in_memory=0)  # a copy of a value that is in no register is just a load


def spill(insns: list[Insn], registers: int, homes: Homes, caches: bool) -> list[Insn]:
    """Give each instruction its operands, adding loads and stores so that `registers` are enough.

    With `caches`, an operand that could stay in memory is loaded if a register is free and it is soon used again.
    """
    return _Spiller(insns, registers, homes, caches).run()


class _Spiller:
    def __init__(self, insns: list[Insn], registers: int, homes: Homes, caches: bool) -> None:
        self.insns, self.registers, self.homes, self.caches = insns, registers, homes, caches
        self.uses: dict[Value, list[int]] = defaultdict(list)  # the next use last
        self.reaches: dict[Value, list[tuple[int, Value | None]]] = defaultdict(list)  # what each pointer is needed for
        for position in reversed(range(len(insns))):
            insn = insns[position]
            for value in insn.inputs:
                self.uses[value].append(position)
                if value.home and type(value.home.base) is Value:
                    self.reaches[value.home.base].append((position, value))
                elif value.points_to:
                    self.reaches[value].append((position, None))
            if insn.address and type(insn.address.base) is Value:
                self.reaches[insn.address.base].append((position, None))
        self.resident: dict[Value, Temp] = {}
        self.in_reserved: dict[Value, Temp] = {}
        self.origin: dict[Value, tuple[Insn, Temp]] = {}
        self.stores_after: dict[Insn, list[Insn]] = defaultdict(list)
        self.out: list[Insn] = []
        self.position = 0
        self.locked: set[Value] = set()
        self.anonymous = 0  # registers that hold a copy for the current instruction

    def run(self) -> list[Insn]:
        for position, insn in enumerate(self.insns):
            self.position = position
            if insn.op is CALL:
                self._call(insn)
            elif insn.op is STORE:
                self._store(insn)
            elif insn.op is ENTRY:
                self._enter(insn)
            elif insn.values or insn.inputs:
                self._compute(insn)
            else:
                self.out.append(insn)
        # A pointer may have been put by for loads that never came.
        read = {place.base for insn in self.out for place in insn.operands if type(place) is Address}
        for stores in self.stores_after.values():
            stores[:] = [store for store in stores if store.needed_for is None or store.needed_for in read]
        return [each for insn in self.out for each in (insn, *self.stores_after.get(insn, ()))]

    def _enter(self, insn: Insn) -> None:
        self.out.append(insn)
        for value in insn.values:
            temp = Temp(value.register, points_to=value.points_to)
            insn.results.append(temp)
            self.resident[value], self.origin[value] = temp, (insn, temp)

    def _call(self, insn: Insn) -> None:
        for value in list(self.resident):
            if self._next_use(value) < _NEVER or value in insn.inputs:
                self._give_home(value)
        self._advance(insn)
        self.resident.clear()
        insn.operands = [self._address(value.home) for value in insn.inputs if value.home]
        self.out.append(insn)

    def _store(self, insn: Insn) -> None:
        (value,) = insn.inputs
        assert insn.address
        if value.home != insn.address:
            self.locked = {value}
            source = self._register(value)
            insn.operands = [source, self._address(insn.address)]
            self.out.append(insn)
            if value.home is None and value.constant is None and type(insn.address.base) is Region:
                value.home = insn.address  # a buffer is written once, so the value needs no spill beside it
        self.homes.hand_over(insn.address)
        self._advance(insn)

    def _compute(self, insn: Insn) -> None:
        op, inputs, resident = insn.op, insn.inputs, self.resident
        if op.commutes and self._is_better_second(insn):
            insn.inputs = inputs = (inputs[1], inputs[0], *inputs[2:])
        self.locked = set(inputs)
        if op is COPY and inputs[0] not in resident and inputs[0] not in self.in_reserved:
            insn.op = op = _FETCH
        in_place = self._updates_memory(insn)
        operands: list[Operand] = []
        for index, value in enumerate(inputs):
            if value in resident or value in self.in_reserved:
                operands.append(self._register(value))
            elif index in op.tied:
                operands.append(self._where(value) if in_place else self._load(value, keep=False))
            elif index and value is inputs[0] and value.home and type(operands[0]) is Temp:
                operands.append(operands[0])
            elif index == op.in_memory and not self._is_worth_caching(value):
                operands.append(self._where(value))
            else:
                operands.append(self._load(value))
        for index in op.tied:
            if resident.get(inputs[index]) is operands[index] or inputs[index] in self.in_reserved:
                operands[index] = self._surrender(insn, index, operands)
        self._advance(insn)
        self.locked = set()
        insn.operands = operands
        self.out.append(insn)
        self._define(insn)
        if op is _FETCH:
            insn.op = LOAD if not isinstance(operands[0], Temp) else COPY

    def _define(self, insn: Insn) -> None:
        tied = insn.op.tied
        for index, value in enumerate(insn.values):
            if index < len(tied):
                result = insn.operands[tied[index]]
            elif value.register:
                result = self.in_reserved[value] = Temp(value.register, reserved=True)
            else:
                self._make_room()
                result, self.anonymous = Temp(), self.anonymous + 1
            insn.results.append(result)
        self.anonymous = 0
        for index, (value, result) in enumerate(zip(insn.values, insn.results)):
            if isinstance(result, Address):
                value.home = insn.inputs[tied[index]].home
            elif isinstance(result, Temp) and not result.reserved and self.uses[value]:
                self.resident[value], self.origin[value] = result, (insn, result)

    def _is_better_second(self, insn: Insn) -> bool:
        """Whether the operand that is overwritten, or must be in a register, had better be the other one."""

        def cost(value: Value) -> int:
            if value in self.resident:
                return 0 if self._dies(value) else 2
            return 3 if value.constant is not None or value in self.in_reserved else 1

        return cost(insn.inputs[1]) < cost(insn.inputs[0])

    def _dies(self, value: Value) -> bool:
        return self.uses[value][0] == self.position

    def _updates_memory(self, insn: Insn) -> bool:
        if not insn.op.updates_memory:
            return False
        old, new = insn.inputs[insn.op.tied[0]], insn.values[0]
        if old in self.resident or not old.home or not self._dies(old) or not self.uses[new]:
            return False
        following = self.insns[self.uses[new][-1]]
        if following.address:
            return following.address == old.home
        return self.homes.is_own(old) and self.uses[new][-1] - self.position > _SOON // 2

    def _is_worth_caching(self, value: Value) -> bool:
        if not self.caches or len(self.resident) + self.anonymous + 3 > self.registers:
            return False
        uses = self.uses[value]
        return len(uses) > 2 and uses[-3] - self.position < 2 * _SOON

    def _surrender(self, insn: Insn, index: int, operands: list[Operand]) -> Temp:
        """A register that holds this operand and may be overwritten."""
        value = insn.inputs[index]
        temp = self._register(value)
        is_shared = any(operands[other] is temp for other in insn.op.tied if other != index)
        if not temp.reserved and not is_shared and (self._dies(value) or not self._keeps_copy(value)):
            if not self._dies(value):
                self._give_home(value)
            del self.resident[value]
            self.anonymous += 1
            return temp
        self._make_room()
        self.anonymous += 1
        copy = Temp()
        self.out.append(placed(COPY, [copy], [temp]))
        return copy

    def _keeps_copy(self, value: Value) -> bool:
        if value.constant is not None:
            return False
        if len(self.resident) + self.anonymous < self.registers:
            return True
        later = min(use for use in self.uses[value] if use > self.position)
        return any(self._next_use(other) > later for other in self.resident if other not in self.locked)

    def _register(self, value: Value) -> Temp:
        return self.resident.get(value) or self.in_reserved.get(value) or self._load(value)

    def _where(self, value: Value) -> Operand:
        if value.constant is not None:
            return value.constant
        assert value.home, "a value was used before it was made"
        return self._address(value.home)

    def _address(self, memory: Address) -> Address:
        if type(memory.base) is not Value:
            return memory
        self.locked.add(memory.base)
        return Address(self._register(memory.base), memory.offset)

    def _load(self, value: Value, keep: bool = True) -> Temp:
        source = self._where(value)
        self._make_room()
        temp = Temp(points_to=value.points_to)
        self.out.append(placed(LOAD, [temp], [source]))
        if keep:
            self.resident[value] = temp
        else:
            self.anonymous += 1
        return temp

    def _advance(self, insn: Insn) -> None:
        for value in insn.inputs:
            uses = self.uses[value]
            uses.pop()
            if not uses and not value.points_to:
                self.resident.pop(value, None)
        self.position += 1

    def _next_use(self, value: Value) -> int:
        if not value.points_to:
            uses = self.uses[value]
            return uses[-1] if uses else _NEVER
        reaches = self.reaches[value]
        while reaches and reaches[-1][0] < self.position:
            reaches.pop()
        for position, reached in reversed(reaches):
            if reached not in self.resident:
                return position
        return _NEVER - 1 if reaches else _NEVER

    def _make_room(self) -> None:
        while len(self.resident) + self.anonymous >= self.registers:
            victim = max((value for value in self.resident if value not in self.locked), key=self._regret)
            if self._next_use(victim) < _NEVER:
                self._give_home(victim)
            del self.resident[victim]

    def _regret(self, value: Value) -> float:
        """Larger for a better victim. One that needs no store, or no reload, is cheaper to lose."""
        use = self._next_use(value)
        distance = use - self.position + 1
        if use >= _NEVER or value.points_to:
            return -1 if use < _NEVER and self.homes.keeps_pointers else distance
        if value.home is None and value.constant is None:
            return distance
        insn = self.insns[use]
        stays_in_memory = insn.op.in_memory is not None and insn.inputs[insn.op.in_memory] is value
        return distance * (8 if stays_in_memory else 2)

    def _give_home(self, value: Value) -> None:
        """Store it where it was made, so that its register is free as early as can be."""
        if value.home is None and value.constant is None:
            value.home = home = self.homes.assign(value)
            insn, temp = self.origin[value]
            if type(home.base) is Value:
                home = Address(self.resident[home.base], home.offset)
            store = placed(STORE, [], [temp, home])
            store.needed_for = home.base if value.points_to else None
            self.stores_after[insn].append(store)
