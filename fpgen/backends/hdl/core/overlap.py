"""Modulo scheduling: start a ladder step every `period` cycles, while the last one is still in the pipelines.

Dependences are bounds on differences of start times, and always hold: a task that moves pushes others along. Annealing
then moves tasks until no unit is wanted by too many in one cycle of the period. Its budget is a count of moves, so the
result is reproducible.
"""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import count
from random import Random
from typing import NamedTuple

from fpgen.backends.hdl.core.tasks import TaskList, TaskResult, UnitKind
from fpgen.base.arithmetic import ceil_div

FLAG_LEAD = 3
"""A flag is fetched this many cycles before the first task that it steers."""

_MOVES_PER_TASK = 1500
_TEMPERATURE = 0.2


class Pool(NamedTuple):
    """The units of one kind."""

    size: int
    latency: int


class Overlap(NamedTuple):
    period: int
    starts: list[list[int]]  # by job, then by task; each job begins within the first period


def overlap(step: TaskList, jobs: int, pools: Mapping[UnitKind, Pool]) -> Overlap:
    demand = Counter(task.unit for task in step.tasks)
    size = len(step.tasks)
    for period in count(max(ceil_div(jobs * wanted, pools[unit].size) for unit, wanted in demand.items())):
        gaps = _gaps(step, pools, period)
        if (earliest := _earliest(size, gaps)) is None:
            continue
        annealing = _Annealing(
            period,
            [time + job * period // jobs for job in range(jobs) for time in earliest],
            [(task.unit, pools[task.unit].size) for task in step.tasks] * jobs,
            [(job * size + first, job * size + second, gap) for job in range(jobs) for first, second, gap in gaps],
        )
        if annealing.run():
            starts = [annealing.times[job * size : (job + 1) * size] for job in range(jobs)]
            return min(
                (_rotated(starts, min(first), period) for first in starts), key=lambda o: max(map(max, o.starts))
            )
    raise AssertionError


def _rotated(starts: list[list[int]], origin: int, period: int) -> Overlap:
    shifts = [min(times) - (min(times) - origin) % period for times in starts]
    return Overlap(period, [[time - shift for time in times] for times, shift in zip(starts, shifts)])


def _gaps(step: TaskList, pools: Mapping[UnitKind, Pool], period: int) -> list[tuple[int, int, int]]:
    """(first, second, gap): the second task starts at least `gap` cycles after the first. A gap may be negative."""
    gaps = set()
    for reader, task in enumerate(step.tasks):
        for source in (source for operand in task.operands for source in operand):
            is_carried = source in step.outputs
            writer = step.outputs[source] if is_carried else source  # type: ignore[index]
            if isinstance(writer, TaskResult):
                wait = pools[step.tasks[writer.task].unit].latency - period * is_carried
                gaps.add((writer.task, reader, wait))
                gaps.add((reader, writer.task, -wait - period - 1))  # the next step's value takes its register
    steered = [number for number, task in enumerate(step.tasks) if task.is_steered]
    gaps |= {(first, second, FLAG_LEAD - 1 - period) for first in steered for second in steered if first != second}
    return sorted(gaps)


def _earliest(size: int, gaps: list[tuple[int, int, int]]) -> list[int] | None:
    """By Bellman and Ford. None if a chain of dependences is longer than the period."""
    times = [0] * size
    for _ in range(size + 1):
        before = times.copy()
        for first, second, gap in gaps:
            times[second] = max(times[second], times[first] + gap)
        if times == before:
            return times
    return None


class _Annealing:
    def __init__(
        self, period: int, times: list[int], units: list[tuple[UnitKind, int]], gaps: list[tuple[int, int, int]]
    ) -> None:
        self.times, self._period = times, period
        free = {unit: [number] * period for unit, number in units}
        self._free = [free[unit] for unit, _ in units]  # for each task, its kind's idle units in each cycle
        self._pushed: dict[int, list[list[tuple[int, int]]]] = {way: [[] for _ in times] for way in (1, -1)}
        for first, second, gap in gaps:
            self._pushed[1][first].append((second, gap))
            self._pushed[-1][second].append((first, gap))
        for slots, time in zip(self._free, times):
            slots[time % period] -= 1
        self._clashes = sum(max(0, -idle) for slots in free.values() for idle in slots)

    def run(self) -> bool:
        random = Random(self._period)
        for _ in range(_MOVES_PER_TASK * len(self.times)):
            if not self._clashes:
                return True
            task, before = random.randrange(len(self.times)), self._clashes
            old = self._place(self._push(task, random.choice((1, -1)), random.choice((1, 1, 1, 2, 3, 5))))
            if self._clashes > before and random.random() > math.exp((before - self._clashes) / _TEMPERATURE):
                self._place(old)
        return not self._clashes

    def _push(self, task: int, way: int, distance: int) -> dict[int, int]:
        """The new times of the task and of all that must give way."""
        moved, waiting = {task: self.times[task] + way * distance}, [task]
        for pusher in waiting:
            for other, gap in self._pushed[way][pusher]:
                time = moved[pusher] + way * gap
                if way * (time - moved.get(other, self.times[other])) > 0:
                    moved[other] = time
                    waiting.append(other)
        return moved

    def _place(self, moved: dict[int, int]) -> dict[int, int]:
        old = {}
        for task, time in moved.items():
            slots, old[task], self.times[task] = self._free[task], self.times[task], time
            self._clashes -= slots[old[task] % self._period] < 0
            slots[old[task] % self._period] += 1
            slots[time % self._period] -= 1
            self._clashes += slots[time % self._period] < 0
        return old
