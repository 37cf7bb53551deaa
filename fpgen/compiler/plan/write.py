"""A plan as an IR program: where each value lies, and when each result may replace an input."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.ir import Choices, Number, Place, require
from fpgen.compiler.plan.bounds import call_result, operand_limit
from fpgen.compiler.plan.describe import describe
from fpgen.compiler.plan.recipes import Choose
from fpgen.compiler.plan.steps import Plan, Quantity, Step
from fpgen.compiler.plan.tasks import Tuner, stated, task_of
from fpgen.contract.kernels import KERNELS


def write_program(plan: Plan, context: Context, tuner: Tuner) -> None:
    _name_apart(plan)
    _Writer(plan, context, tuner).run()


def _name_apart(plan: Plan) -> None:
    """A name may be assigned twice, and one line may need several values. Its last value keeps the plain name."""
    results = [result for step in plan.steps for result in step.results]
    taken = {one.name for one in _inputs(plan)}
    for result in set(results) & set(plan.outputs.values()):
        if result.name in taken:
            result.name += "_out"
    renamed = []
    for result in reversed(results):
        if result.name in taken:
            renamed.append(result)
        taken.add(result.name)
    counts: Counter[str] = Counter()
    for result in reversed(renamed):
        stem = result.name
        while result.name in taken:
            counts[stem] += 1
            result.name = f"{stem}_{counts[stem]}"
        taken.add(result.name)


def _inputs(plan: Plan) -> list[Quantity]:
    read = [*(operand for step in plan.steps for operand in step.operands), *plan.outputs.values()]
    return [one for one in dict.fromkeys(read) if one.place]


class _Writer:
    def __init__(self, plan: Plan, context: Context, tuner: Tuner) -> None:
        self._plan, self._context, self._tuner = plan, context, tuner
        self._program, self._field = context.program, context.field
        self._numbers: dict[Quantity, Number] = {}
        self._places: dict[Quantity, Place] = {}  # where each value has been put, or is an input
        self._made_since_call: set[Quantity] = set()
        self._buffers = self._plan_buffers()
        self._free_after = self._plan_outputs()
        self._destinations: dict[Quantity, list[Place]] = defaultdict(list)
        for place, quantity in plan.outputs.items():
            self._destinations[quantity].append(place)
        self._due: dict[int, list[Place]] = defaultdict(list)  # the outputs to store after each step

    def run(self) -> None:
        plan, program = self._plan, self._program
        program.names = {one.name for step in plan.steps for one in step.results} | {one.name for one in _inputs(plan)}
        for quantity in _inputs(plan):
            assert quantity.place
            plan.largest[quantity], self._places[quantity] = self._field.bound - 1, quantity.place
            self._numbers[quantity] = program.load(quantity.place, self._field.bound - 1, quantity.name)
        for index, step in enumerate(plan.steps):
            if step.kernel:
                self._call(index, step)
            else:
                self._inline(step)
            for result in step.results:
                for place in self._destinations[result]:
                    if place != self._places.get(result):
                        self._due[max(index, self._free_after[place])].append(place)
            self._store(self._due.pop(index, []))
        copied = [
            place for place, one in plan.outputs.items() if one.constant is not None or one.place not in (None, place)
        ]
        self._store([*self._due.pop(len(plan.steps), []), *copied])

    def _plan_buffers(self) -> dict[Quantity, Place]:
        """Room for what calls read. The parts of a pair lie side by side, unless another call has placed one."""
        buffers: dict[Quantity, Place] = {}
        calls = [step for step in self._plan.steps if step.kernel]
        groups = [group for step in calls for group in (step.results, *self._groups(step))]
        for group in sorted(groups, key=len, reverse=True):
            is_new = len(set(group)) == len(group) and not any(one in buffers or one.place for one in group)
            if is_new:
                buffers |= self._side_by_side(group, self._buffer(group))
        return buffers

    def _plan_outputs(self) -> dict[Place, int]:
        """For each output, the last step that reads an input which may lie at the same address."""
        overlaps = {argument.name: argument.overlaps for argument in self._program.arguments}
        steps, last_read = self._plan.steps, dict[object, int]()
        copied = [one for place, one in self._plan.outputs.items() if one.place != place]
        for index, operands in enumerate([*(step.operands for step in steps), copied]):
            last_read.update({(overlaps[one.place.array], one.place.offset): index for one in operands if one.place})
        return {place: last_read.get((overlaps[place.array], place.offset), 0) for place in self._plan.outputs}

    def _length(self, quantity: Quantity) -> int:
        return self._field.words * (2 if quantity.is_wide else 1)

    def _buffer(self, group: Sequence[Quantity]) -> Place:
        return self._program.buffer(sum(map(self._length, group)))

    def _side_by_side(self, group: Sequence[Quantity], start: Place) -> dict[Quantity, Place]:
        return {quantity: start + index * self._field.words for index, quantity in enumerate(group)}

    @staticmethod
    def _groups(step: Step) -> list[Sequence[Quantity]]:
        """A call's operands, by the arrays that they are passed in."""
        assert step.kernel
        size = KERNELS[step.kernel].arguments[1].parts
        return [step.operands[start : start + size] for start in range(0, len(step.operands), size)]

    def _number(self, quantity: Quantity) -> Number:
        program = self._program
        if quantity.constant is not None:
            return program.constant(quantity.constant)
        place = self._places.get(quantity)
        if place and place.array in program.buffers and quantity not in self._made_since_call:
            # A call has cleared the registers, and the value need not be spilled beside its buffer.
            return program.load(place, self._plan.largest[quantity], quantity.name, is_named=True)
        return program.use(self._numbers[quantity])

    def _inline(self, step: Step) -> None:
        (recipe,), (result,), program = step.recipes, step.results, self._program
        task = task_of(step, self._plan.largest, step.bound)
        choices = Choices({} if isinstance(recipe, Choose) else self._tuner.best_choices(task, step.preferred))
        program.begin_step(self._title(step), choices)
        operands = [self._number(operand) for operand in step.operands]
        program.reductions = 0
        value = recipe.compute(replace(self._context, choices=choices, bound=step.bound), operands)
        require(value.max < step.bound, "a step keeps the bound that its readers count on")
        if program.reductions:
            self._plan.reduced.add(result)
        largest = self._plan.largest[result] = stated(value.max, step.bound, self._field)
        self._numbers[result] = program.establish(result.name, value, largest, recipe.relation(self._field, operands))
        self._made_since_call.add(result)
        if result in self._buffers:
            self._put(result, self._buffers[result])

    def _call(self, index: int, step: Step) -> None:
        assert step.kernel
        program, recipe = self._program, step.recipes[0]
        program.begin_step(self._title(step), Choices())
        arguments: list[Place | str | int] = [self._array(group) for group in self._groups(step)]
        arguments += [recipe.flag] if isinstance(recipe, Choose) else [step.factor] if step.factor else []
        operands = [self._number(operand) for operand in step.operands]
        limit = operand_limit(step.kernel, self._field)
        require(all(operand.max < limit for operand in operands), f"{step.kernel} takes operands of this size")
        start = self._result_place(index, step.results)
        program.call(step.kernel, start, *arguments)
        self._made_since_call.clear()
        largest = call_result(step, self._plan.largest, self._context)
        for (result, place), recipe in zip(self._side_by_side(step.results, start).items(), step.recipes):
            self._plan.largest[result], self._places[result] = largest, place
            relation = recipe.relation(self._field, operands)
            self._numbers[result] = program.returned(result.name, place, self._length(result), largest, relation)

    def _result_place(self, index: int, results: Sequence[Quantity]) -> Place:
        """An output array, if nothing that it may hold is still to be read."""
        for start in self._destinations[results[0]]:
            places = self._side_by_side(results, start).items()
            is_whole = start.offset % (len(results) * self._field.words) == 0
            if is_whole and all(
                place in self._destinations[one] and self._free_after[place] <= index for one, place in places
            ):
                return start
        return self._buffers[results[0]]

    def _array(self, group: Sequence[Quantity]) -> Place:
        for quantity in group:
            if quantity not in self._places and quantity in self._buffers:  # a constant
                self._put(quantity, self._buffers[quantity])
        places = [self._places.get(quantity) for quantity in group]
        if places[0] and places == [places[0] + index * self._field.words for index in range(len(group))]:
            return places[0]
        start = self._buffer(group)
        for index, quantity in enumerate(group):
            self._program.store(self._number(quantity), start + index * self._field.words, self._length(quantity))
        return start

    def _put(self, quantity: Quantity, place: Place) -> None:
        self._program.store(self._number(quantity), place, self._length(quantity))
        self._places[quantity] = place

    def _store(self, places: Sequence[Place]) -> None:
        for place in places:
            self._program.store(self._number(self._plan.outputs[place]), place, self._field.words)

    def _title(self, step: Step) -> str:
        return f"line {step.results[0].line}: {describe(step)}"
