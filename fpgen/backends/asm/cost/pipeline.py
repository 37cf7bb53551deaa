"""An out-of-order core, cycle by cycle: issue width, a reorder window, ports and latencies."""

from collections import defaultdict
from dataclasses import dataclass
from heapq import heappop, heappush, heapreplace
from typing import NamedTuple

_NEVER = 1 << 40


class Timing(NamedTuple):
    ports: str  # a letter for each port that can run it; none if the renamer does the work
    latency: int = 1
    slots: int = 1  # of the issue width and of the window
    busy: int = 1  # cycles for which it holds its port
    splits: bool = False  # whether a memory operand takes a slot of its own
    stagger: int = 0  # how much later a second result comes


@dataclass(frozen=True, eq=False)
class Pipeline:
    width: int
    window: int
    units: str  # a port's letter for each of its units
    timings: dict[str, Timing]  # by an opcode's `timing`, and for "move", "constant", "load" and "store"
    chains_calls: bool  # whether each call takes the last one's result as `a`, or the calls are independent
    binds_early: bool = False  # whether an operation gets its port as it enters the window, free or not
    enters_whole: bool = False  # whether all of an instruction's slots must be in one cycle
    favours_needed: bool = False  # whether an operation counts as older by one for each that waits for it


class PipelineOperation(NamedTuple):
    timing: Timing
    slots: int
    sources: tuple[tuple[int, int], ...]  # earlier operations, each with the extra cycles that its result takes


class _Ports:
    """Ports that share work take turns. One has had its turn when all its units are busy, whatever with."""

    def __init__(self, core: Pipeline) -> None:
        self._free_from = {port: [0] * core.units.count(port) for port in core.units}  # the soonest first
        self._queued = dict.fromkeys(core.units, 0)
        self._round = self._still_due = core.timings["alu"].ports

    def bind(self, ports: str, slot: int) -> str:
        """Alternate slots take the least and the second least loaded port."""
        queued, port = self._queued, ports
        if len(ports) > 1:
            best, second = sorted(ports, key=queued.__getitem__)[:2]
            port = second if slot % 2 and queued[second] - queued[best] < 3 else best
        queued[port] += 1
        return port

    def start(self, ports: str, cycle: int, busy: int) -> bool:
        """Take a unit of one of these ports, if any is free."""
        port = ports if len(ports) == 1 else self._whose_turn(ports, cycle)
        units = self._free_from[port]
        if units[0] > cycle:
            return False
        heapreplace(units, cycle + busy)
        self._queued[port] -= 1
        if units[0] > cycle:
            self._still_due = self._still_due.replace(port, "") or self._round
        return True

    def _whose_turn(self, ports: str, cycle: int) -> str:
        free = [port for port in ports if self._free_from[port][0] <= cycle]
        if ports[0] not in self._round:  # another unit's, which keep turns of their own
            return min(free or ports, key=self._free_from.__getitem__)
        due = [port for port in free if port in self._still_due]
        if free and not due:
            self._still_due = self._round
        return (due or free or ports)[0]


def simulate(core: Pipeline, operations: list[PipelineOperation]) -> list[int]:
    """The cycle in which each operation retires. Of those that are ready, the oldest goes first."""
    count, ports = len(operations), _Ports(core)
    done, earliest, missing, bound = [_NEVER] * count, [0] * count, [0] * count, [""] * count
    users: list[list[tuple[int, int]]] = [[] for _ in operations]
    waking: dict[int, list[int]] = defaultdict(list)
    ready: dict[str, list[tuple[int, int]]] = defaultdict(list)  # for each set of ports, a heap by rank
    retired: list[int] = []
    cycle = head = tail = in_window = credit = 0
    while tail < count:
        while tail < head and done[tail] < cycle:
            in_window -= operations[tail].slots
            retired.append(cycle)
            tail += 1
        credit = min(credit, 0) + core.width
        while head < count:
            timing, slots, sources = operations[head]
            if credit < (slots if core.enters_whole else 1) or in_window + slots > core.window:
                break
            bound[head] = ports.bind(timing.ports, credit) if core.binds_early and timing.ports else timing.ports
            credit, in_window, earliest[head] = credit - slots, in_window + slots, cycle + 1
            for source, late in sources:
                if done[source] == _NEVER:
                    users[source].append((head, late))
                    missing[head] += 1
                elif done[source] + late > earliest[head]:
                    earliest[head] = done[source] + late
            if not missing[head]:
                waking[earliest[head]].append(head)
            head += 1
        full: list[str] = []
        while True:
            # What takes no time wakes its users within the cycle.
            for index in waking.pop(cycle, ()):
                heappush(ready[bound[index]], (index - len(users[index]) * core.favours_needed, index))
            heads = [heap[0] for wanted, heap in ready.items() if heap and wanted not in full]
            if not heads:
                break
            index = min(heads)[1]
            wanted, timing = bound[index], operations[index].timing
            if wanted and not ports.start(wanted, cycle, timing.busy):
                full.append(wanted)
                continue
            heappop(ready[wanted])
            done[index] = finish = cycle + timing.latency
            for user, late in users[index]:
                earliest[user] = max(earliest[user], finish + late)
                missing[user] -= 1
                if not missing[user]:
                    waking[earliest[user]].append(user)
        cycle += 1
    return retired
