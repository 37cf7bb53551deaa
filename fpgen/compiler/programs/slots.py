"""Give each element that waits between steps a slot in the frame. Copies vanish where their ends can share one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, product
from typing import NamedTuple

from fpgen.compiler.programs.steps import Block, Cutter, Looped, Shared, Step
from fpgen.contract.formula.procedure import Instruction

_LOOP_WEIGHT = 8

Group = dict[int, int]
"""Variables at fixed distances from each other."""


class _Copy(NamedTuple):
    weight: int
    target: int
    source: int


def assign_slots(cutter: Cutter, steps: Sequence[Step], saves_stack: bool) -> dict[int, int]:
    """Unless it `saves_stack`, no result takes the place of another operand of its block, which would have to wait."""
    layout = _Layout(cutter)
    layout.visit(steps, set(), 1)
    for _, target, source in sorted(layout.copies, key=lambda copy: -copy.weight):
        layout.merge(target, source)
    return layout.placed(saves_stack)


def _origins(block: Block) -> dict[int, int]:
    """For each variable that a block sets, the operand that it then equals, or else a negative number for its value."""
    origin, new = dict[int, int](), count(-1, -1)
    for one in block.instructions:
        if one.mnemonic == "copy":
            origin.update({target: origin.get(value, value) for target, value in zip(one.targets, one.operands)})
        else:
            origin.update(zip(one.targets, new))
    return origin


class _Layout:
    def __init__(self, cutter: Cutter) -> None:
        self._cutter = cutter
        self.copies: list[_Copy] = []
        self._groups: dict[int, Group] = {}
        self._apart: dict[int, set[int]] = defaultdict(set)
        self._better_apart: dict[int, set[int]] = defaultdict(set)

    def _held(self, variables: Iterable[int]) -> list[int]:
        """Those that need a slot."""
        held = [one for one in variables if self._cutter.is_element(one) and one not in self._cutter.constants]
        for variable in held:
            self._groups.setdefault(variable, {variable: 0})
        return held

    def _together(self, variables: Sequence[int]) -> None:
        group = {variable: at for at, variable in enumerate(variables)}
        self._groups.update(dict.fromkeys(variables, group))

    def _separate(self, pairs: Iterable[tuple[int, int]], is_needed: bool = True) -> None:
        edges = self._apart if is_needed else self._better_apart
        for one, other in pairs:
            if one != other:
                edges[one].add(other)
                edges[other].add(one)

    def visit(self, steps: Sequence[Step], live: set[int], weight: int) -> None:
        """Backwards. `live` goes from the elements that are read after the steps to those read from their start."""
        for step in reversed(steps):
            if isinstance(step, Looped):
                live.update(self._held(_read_first(step.body, set())))
                self.visit(step.body, set(live), weight * _LOOP_WEIGHT)
                continue
            targets = self._held(sorted(step.kept) if isinstance(step, Block) else step.targets)
            operands = self._held(step.operands)
            if isinstance(step, Block):
                step.waiting = set(live)
                self._block(step, targets, operands, live, weight)
            else:
                self._separate(product(targets, [*live, *targets]))
                self._arrays(step, targets, operands)
            live.difference_update(targets)
            live.update(operands)

    def _block(self, block: Block, targets: list[int], operands: list[int], live: set[int], weight: int) -> None:
        origin = {target: value for target, value in _origins(block).items() if target in block.kept}
        self._separate(
            (one, other)
            for one, other in product(targets, [*live, *targets])
            if origin[one] != origin.get(other, other)
        )
        self._separate(product(targets, operands), is_needed=False)
        self.copies += [_Copy(weight, target, origin[target]) for target in targets if origin[target] in operands]
        firsts = {origin[target]: target for target in reversed(targets)}
        self.copies += [_Copy(weight, target, firsts[origin[target]]) for target in targets]

    def _arrays(self, step: Shared | Instruction, targets: list[int], operands: list[int]) -> None:
        """An `out` array may be an `in` array of its length, and may not overlap one in any other way."""
        arrays = step.arrays if isinstance(step, Shared) else (tuple(targets),)
        for array in arrays:
            self._together(array)
        seats = {variable: (len(array), at) for array in arrays for at, variable in enumerate(array)}
        changed = set(targets) & set(operands)
        self._separate(
            (one, other)
            for one, other in product(targets, operands)
            if seats[one] != seats[other] or one in changed or other in changed
        )

    def _fits(self, group: Group, others: Group, distance: int, edges: Sequence[dict[int, set[int]]]) -> bool:
        return not any(
            others.get(neighbour) == at + distance
            for variable, at in group.items()
            for kind in edges
            for neighbour in kind[variable]
        )

    def merge(self, target: int, source: int) -> None:
        group, others = self._groups[target], self._groups[source]
        distance = others[source] - group[target]
        if group is not others and self._fits(group, others, distance, [self._apart]):
            others.update({variable: at + distance for variable, at in group.items()})
            self._groups.update(dict.fromkeys(group, others))

    def placed(self, saves_stack: bool) -> dict[int, int]:
        edges = [self._apart] if saves_stack else [self._apart, self._better_apart]
        groups = {id(self._groups[variable]): self._groups[variable] for variable in sorted(self._groups)}
        slots: dict[int, int] = {}
        for group in sorted(groups.values(), key=lambda group: min(group.values()) - max(group.values())):
            distance = next(one for one in count(-min(group.values())) if self._fits(group, slots, one, edges))
            slots.update({variable: at + distance for variable, at in group.items()})
        return slots


def _read_first(steps: Sequence[Step], written: set[int]) -> Iterator[int]:
    for step in steps:
        if isinstance(step, Looped):
            yield from _read_first(step.body, set(written))
        else:
            yield from (operand for operand in step.operands if operand not in written)
            written.update(step.kept if isinstance(step, Block) else step.targets)
