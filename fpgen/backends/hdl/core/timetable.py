"""When each task of a whole run starts, and on which unit: the set-up, every ladder step, and the finish."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from fpgen.backends.hdl.core.overlap import FLAG_LEAD, Pool, overlap
from fpgen.backends.hdl.core.routines import Routines
from fpgen.backends.hdl.core.tasks import Constant, NamedElement, Source, TaskList, TaskResult, UnitKind, UnitTask


class Unit(NamedTuple):
    kind: UnitKind
    number: int


class Given(NamedTuple):
    """A number that comes straight from the core's ports."""

    job: int
    argument: NamedElement


@dataclass(eq=False)
class Issue:
    """One start of one task. It also stands for the result, which is at the unit's output in the cycle `ready`."""

    time: int
    ready: int
    unit: Unit
    job: int
    task: UnitTask
    identity: tuple[str, int, int]  # routine, job and task: the same in every step
    operands: list[tuple["TimedValue", "TimedValue"]]  # if the flag is clear, and if it is set


TimedValue = Issue | Given | Constant


@dataclass
class Timetable:
    period: int
    issues: list[Issue] = field(default_factory=list)
    flag_fetches: list[tuple[int, int]] = field(default_factory=list)  # time and job


def plan(routines: Routines, jobs: int, pools: Mapping[UnitKind, Pool]) -> Timetable:
    period, starts = overlap(routines.step, jobs, pools)
    planner = _Planner(Timetable(period), jobs, pools)
    planner.run_once("setup", routines.setup, not_before=1)  # operands are fetched a cycle ahead
    origin = max(FLAG_LEAD, *(issue.time + 1 for issue in planner.table.issues))
    for job, times in enumerate(starts):
        for task, time in zip(routines.step.tasks, times):
            origin = max(origin, planner.arguments_ready(job, task) - time)
    # A task keeps its unit in every step, so that the steps are the same words of the program.
    taken: Counter[tuple[UnitKind, int]] = Counter()
    numbers = [
        [_next(taken, task.unit, time % period) for task, time in zip(routines.step.tasks, times)] for times in starts
    ]
    for step in range(routines.steps):
        for job, times in enumerate(starts):
            issues: list[Issue] = []
            for time, number in zip(times, numbers[job]):
                planner.issue("step", routines.step, job, issues, origin + step * period + time, number)
            planner.conclude(routines.step, job, issues)
    planner.run_once("finish", routines.finish, not_before=origin + routines.steps * period)
    return planner.table


def _next(taken: Counter[tuple[UnitKind, int]], kind: UnitKind, slot: int) -> int:
    taken[kind, slot] += 1
    return taken[kind, slot] - 1


class _Planner:
    def __init__(self, table: Timetable, jobs: int, pools: Mapping[UnitKind, Pool]) -> None:
        self.table, self._pools = table, pools
        self._handed_on: list[dict[NamedElement, TimedValue]] = [{} for _ in range(jobs)]
        self._busy: set[tuple[Unit, int]] = set()
        self._last_steered = [0] * jobs

    def run_once(self, name: str, routine: TaskList, not_before: int) -> None:
        """List scheduling: the task with the longest way to the end goes first, then the one with most readers."""
        tasks, jobs = routine.tasks, range(len(self._handed_on))
        heights = [self._pools[task.unit].latency for task in tasks]
        for reader in reversed(range(len(tasks))):
            for writer in _writers(tasks[reader]):
                heights[writer] = max(heights[writer], self._pools[tasks[writer].unit].latency + heights[reader])
        readers = Counter(writer for task in tasks for writer in _writers(task))
        slots: dict[tuple[int, int], tuple[int, int]] = {}
        for number in sorted(range(len(tasks)), key=lambda number: (-heights[number], -readers[number])):
            task = tasks[number]
            units = [Unit(task.unit, each) for each in range(self._pools[task.unit].size)]
            for job in jobs:
                ready = [slots[job, each][0] + self._pools[tasks[each].unit].latency for each in _writers(task)]
                flag_ready = (self._last_steered[job] + FLAG_LEAD - 1) * task.is_steered
                time = max(not_before, flag_ready, self.arguments_ready(job, task), *ready)
                while not (idle := [unit for unit in units if (unit, time) not in self._busy]):
                    time += 1
                self._busy.add((idle[0], time))
                slots[job, number] = time, idle[0].number
        for job in jobs:
            issues: list[Issue] = []
            for number in range(len(tasks)):
                self.issue(name, routine, job, issues, *slots[job, number])
            self.conclude(routine, job, issues)

    def arguments_ready(self, job: int, task: UnitTask) -> int:
        sources = [source for operand in task.operands for source in operand if isinstance(source, NamedElement)]
        values = [self._value(job, [], source) for source in sources]
        return max((value.ready for value in values if isinstance(value, Issue)), default=0)

    def issue(self, name: str, routine: TaskList, job: int, issues: list[Issue], time: int, number: int) -> None:
        """Append the routine's next task to the `issues` that it has had so far."""
        task = routine.tasks[len(issues)]
        operands = [(self._value(job, issues, x), self._value(job, issues, y)) for x, y in task.operands]
        unit, ready = Unit(task.unit, number), time + self._pools[task.unit].latency
        issues.append(Issue(time, ready, unit, job, task, (name, job, len(issues)), operands))
        self._busy.add((unit, time))

    def conclude(self, routine: TaskList, job: int, issues: list[Issue]) -> None:
        self.table.issues += issues
        self._handed_on[job] |= {place: self._value(job, issues, source) for place, source in routine.outputs.items()}
        if steered := [issue.time for issue in issues if issue.task.is_steered]:
            self.table.flag_fetches.append((min(steered) - FLAG_LEAD, job))
            self._last_steered[job] = max(steered)

    def _value(self, job: int, issues: list[Issue], source: Source) -> TimedValue:
        if isinstance(source, NamedElement):
            return self._handed_on[job].get(source) or Given(job, source)
        return issues[source.task] if isinstance(source, TaskResult) else source


def _writers(task: UnitTask) -> list[int]:
    return [source.task for operand in task.operands for source in operand if isinstance(source, TaskResult)]
