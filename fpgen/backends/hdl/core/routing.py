"""How each result gets to its readers, as one control word for each cycle.

A unit's input takes either another unit's output, in the very cycle that it appears, or what was fetched for it in the
cycle before. So the wide selection among registers has a stage to itself, and only a narrow one precedes the unit.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fpgen.backends.hdl.core.tasks import Constant, UnitKind
from fpgen.backends.hdl.core.timetable import Given, Issue, TimedValue, Timetable, Unit
from fpgen.backends.hdl.linear import Factors
from fpgen.backends.hdl.netlist import ones


class Register(NamedTuple):
    """It is written by one unit only."""

    unit: Unit
    number: int


class Inlet(NamedTuple):
    unit: Unit
    number: int


Origin = Unit | Register | Given | Constant
ControlWord = dict[str, int]
"""Control signals by name, and 0 where absent. If the flag of job `x_job` is set, `x_toggle` flips bits of `x`."""

ZERO = Constant(0)


@dataclass
class Routing:
    words: list[ControlWord]
    registers: list[Register]
    fetched: dict[Inlet, list[Origin]] = field(default_factory=lambda: defaultdict(lambda: [ZERO]))
    forwarded: dict[Inlet, list[Origin | None]] = field(default_factory=lambda: defaultdict(lambda: [None]))


def name_of(part: Unit | Register | Inlet) -> str:
    if isinstance(part, Unit):
        return f"{part.kind}{part.number}"
    return f"{name_of(part.unit)}_{'kept' if isinstance(part, Register) else 'in'}{part.number}"


def route(table: Timetable, modes: Mapping[UnitKind, Sequence[Factors]]) -> Routing:
    homes = _allocate(table)
    length = max(issue.ready for issue in table.issues) + 2
    routing = Routing([{} for _ in range(length)], sorted(set(homes.values())))
    words = routing.words
    for issue in table.issues:
        if issue.task.factors:
            words[issue.time][f"{name_of(issue.unit)}_mode"] = modes[issue.unit.kind].index(issue.task.factors)
        if issue in homes:
            words[issue.ready][f"{name_of(homes[issue])}_write"] = 1
        if issue.task.output:
            words[issue.ready][f"job{issue.job}_{issue.task.output}"] = 1
        for number, values in enumerate(issue.operands):
            inlet = Inlet(issue.unit, number)
            fetched, forwarded = zip(*(_path(value, issue.time, homes) for value in values))
            _steer(words[issue.time - 1], f"{name_of(inlet)}_fetch", routing.fetched[inlet], fetched, issue.job)
            _steer(words[issue.time], f"{name_of(inlet)}_forward", routing.forwarded[inlet], forwarded, issue.job)
    for time, job in table.flag_fetches:
        words[time][f"job{job}_next_flag"] = 1
    words[-1]["finish"] = 1
    return routing


def _path(value: TimedValue, time: int, homes: Mapping[Issue, Register]) -> tuple[Origin, Unit | None]:
    """What to fetch, and which output to take instead."""
    if not isinstance(value, Issue):
        return value, None
    if time == value.ready:
        return ZERO, value.unit
    return value.unit if time == value.ready + 1 else homes[value], None


def _steer(word: ControlWord, name: str, menu: list, wanted: Sequence[Hashable], job: int) -> None:
    menu.extend(each for each in dict.fromkeys(wanted) if each not in menu)
    if_clear, if_set = map(menu.index, wanted)
    word[name] = if_clear
    if if_clear != if_set:
        word[f"{name}_toggle"], word[f"{name}_job"] = if_clear ^ if_set, job


def _allocate(table: Timetable) -> dict[Issue, Register]:
    """A task has one register for all steps. It joins values that go to the same inlets, to keep selections narrow."""
    cycles: dict[Hashable, int] = defaultdict(int)  # a set of cycles, as the bits of a number
    inlets: dict[Hashable, set[Inlet]] = defaultdict(set)
    kept: dict[Hashable, set[Issue]] = defaultdict(set)
    for issue in table.issues:
        for number, values in enumerate(issue.operands):
            for value in values:
                if isinstance(value, Issue) and issue.time > value.ready + 1:
                    cycles[value.identity] |= ones(issue.time - value.ready - 1) << (value.ready + 1)
                    inlets[value.identity].add(Inlet(issue.unit, number))
                    kept[value.identity].add(value)
    banks: dict[Unit, list[Register]] = defaultdict(list)
    homes: dict[Issue, Register] = {}
    for identity in sorted(kept, key=lambda each: -len(kept[each])):
        unit = next(iter(kept[identity])).unit
        free = [register for register in banks[unit] if not cycles[register] & cycles[identity]]
        if not free:
            free = [Register(unit, len(banks[unit]))]
            banks[unit] += free
        home = min(free, key=lambda register: len(inlets[identity] - inlets[register]))
        cycles[home] |= cycles[identity]
        inlets[home] |= inlets[identity]
        homes |= dict.fromkeys(kept[identity], home)
    return homes
