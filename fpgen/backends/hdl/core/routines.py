"""A ladder's program, cut at its longest loop: the set-up, the step and the finish."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from fpgen.backends.hdl.core.ladder import Ladder
from fpgen.backends.hdl.core.tasks import (
    Constant,
    FlagTree,
    NamedElement,
    Pending,
    TaskList,
    TaskWriter,
    UnitTask,
    unsteered,
)
from fpgen.contract.formula.interpreter import Interpreter
from fpgen.contract.formula.procedure import Action, Instruction, Loop, Procedure, Sort, walk


class Routines(NamedTuple):
    setup: TaskList
    step: TaskList
    finish: TaskList
    steps: int
    flags: list[FlagTree]  # in the order in which they steer
    is_refused: FlagTree

    @property
    def tasks(self) -> list[UnitTask]:
        return [*self.setup.tasks, *self.step.tasks, *self.finish.tasks]


def routines_of(ladder: Ladder) -> Routines:
    """The keys are checked in the finish, where the inversion leaves the multiplier idle."""
    program, *checks = ladder.programs
    loop = max((one for one in program.body if isinstance(one, Loop)), key=lambda one: one.rounds.constant)
    before, after = program.body[: (at := program.body.index(loop))], program.body[at + 1 :]
    setup, *steps, finish = writers = [
        TaskWriter(ladder.prime, ladder.sum_terms) for _ in range(loop.rounds.constant + 2)
    ]
    running = _started(program, setup)
    running.run(before)
    changed = {target for one in _instructions([loop]) for target in one.targets}
    read = {operand for one in _instructions([loop, *after]) for operand in one.operands}
    elements = {variable for variable in running.values if program.variables[variable].sort is Sort.ELEMENT}
    kept = sorted(elements & (read | set(program.outputs.values())))
    for variable in kept:
        running.values[variable] = setup.hand_on(running.values[variable], f"kept {variable}")
    for number, step in enumerate(steps):  # they differ only in their flags
        running.domain, running.values[loop.counter] = step, loop.first.constant + (number * loop.step)
        running.run(loop.body)
        for variable in filter(changed.__contains__, kept):
            running.values[variable] = step.hand_on(running.values[variable], f"kept {variable}")
    running.domain = finish
    running.run(after)

    results = [running.values[program.outputs[name]] for name in program.definition.output_names]
    for index, result in enumerate(results):
        finish.give_out(result, f"result{index}")
    refusals = [finish.test("is_zero", results[-1])]
    for check in checks:
        (running := _started(check, finish)).run(check.body)
        is_good = running.values[check.outputs[check.definition.returns]]
        refusals.append(finish.logic("xor", is_good, finish.truth(True)))
    step_tasks, flags = steps[0].routine, [flag for writer in writers for flag in writer.steering]
    first, last = (_scaling_as(step_tasks, writer.routine) for writer in (setup, finish))
    return Routines(first, step_tasks, last, len(steps), flags, reduce(lambda x, y: finish.logic("or", x, y), refusals))


def _started(program: Procedure, writer: TaskWriter) -> Interpreter[Pending, FlagTree]:
    running = Interpreter(program, writer).precompute()
    running.values |= {variable: Pending.of(NamedElement(name)) for name, variable in program.inputs.items()}
    return running


def _instructions(actions: Sequence[Action]) -> list[Instruction]:
    return [action for action in walk(actions) if isinstance(action, Instruction)]


def _scaling_as(step: TaskList, routine: TaskList) -> TaskList:
    """The scaling unit is built for the step's factors. Any other goes to the multiplier."""
    known = {task.factors for task in step.tasks if task.unit == "scale"}
    tasks = [
        UnitTask("multiply", (*task.operands, unsteered(Constant(task.factors[0]))))
        if task.unit == "scale" and task.factors not in known
        else task
        for task in routine.tasks
    ]
    return TaskList(tasks, routine.outputs)
