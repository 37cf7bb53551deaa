"""Follow a procedure's counters: refuse what it cannot run, and note what the compiler needs of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fpgen.contract.formula.counts import Count, Nonlinear
from fpgen.contract.formula.definition import FormulaError
from fpgen.contract.formula.procedure import Action, Inclusion, Instruction, Loop, Procedure, walk

MOST_OPERATIONS_RUN = 10_000_000
MOST_ENTRIES = 8192
_MOST_VISITS = 1 << 16  # of the indices and the ends that have to be worked out round by round
_FURTHEST_BIT = 1 << 15
_FREE = ("copy", "constant", "truth")


@dataclass
class Survey:
    operations: int = 0  # as run
    entries: dict[int, int] = field(default_factory=lambda: defaultdict(int))  # the length of each table
    bits_read: dict[str, int] = field(default_factory=lambda: defaultdict(int))  # of each scalar, from bit 0 on
    rounds: dict[Loop, set[int]] = field(default_factory=lambda: defaultdict(set))  # negative for none
    values: dict[Nonlinear, dict[tuple[int, ...], int]] = field(default_factory=lambda: defaultdict(dict))
    """Of each such term, by those of its counters in order."""


class _Stretch(NamedTuple):
    """Instructions in which no counter matters."""

    needs: dict[int, int]  # the variables that are read before they are set, with a line for each
    sets: set[int]
    operations: int


_Step = _Stretch | Instruction | Loop


def survey(procedure: Procedure) -> Survey:
    """Raises FormulaError."""
    surveyor = _Surveyor(procedure)
    for actions in (procedure.prelude, procedure.body):
        surveyor.visit(surveyor.steps_of(actions))
    surveyor.require_set(dict.fromkeys(procedure.outputs.values(), procedure.definition.body.count("\n") + 1))
    return surveyor.found


def _spliced(actions: Sequence[Action]) -> Iterator[Instruction | Loop]:
    for action in actions:
        yield from _spliced(action.body) if isinstance(action, Inclusion) else [action]


def _is_uniform(loop: Loop) -> bool:
    """Whether its first round and its last show all that can go wrong."""
    for action in walk(loop.body):
        if isinstance(action, Loop):
            parts: Sequence[Count | Nonlinear] = (action.first, action.last)
        elif isinstance(action, Instruction) and action.mnemonic in ("read", "write"):
            parts = [action.detail.position]
        elif isinstance(action, Instruction) and action.mnemonic in ("bit", "digit"):
            parts = action.detail.start.nonlinear
        else:
            parts = ()
        if any(loop.counter in part.counters for part in parts):
            return False
    return True


class _Surveyor:
    def __init__(self, procedure: Procedure) -> None:
        self._procedure, self.found = procedure, Survey()
        self._set = set(procedure.inputs.values())
        self._written: dict[int, set[int]] = defaultdict(set)
        self._counters: dict[int, int] = {}
        self._loops: dict[Loop, tuple[list[_Step], bool]] = {}
        self._visits = 0

    def steps_of(self, actions: Sequence[Action]) -> list[_Step]:
        steps: list[_Step] = [_Stretch({}, set(), 0)]
        for action in _spliced(actions):
            last = steps[-1]
            assert isinstance(last, _Stretch)
            if isinstance(action, Loop):
                self._loops[action] = self.steps_of(action.body), _is_uniform(action)
            else:
                last.needs.update({one: action.line for one in action.operands if one not in last.sets})
                last.sets.update(action.targets)
                steps[-1] = last._replace(operations=last.operations + self._operations(action))
            if isinstance(action, Loop) or action.mnemonic in ("read", "write", "bit", "digit"):
                steps += [action, _Stretch({}, set(), 0)]
        return steps

    def _operations(self, instruction: Instruction) -> int:
        size = self._procedure.field_size
        match instruction.mnemonic, instruction.operands:
            case "power", _:
                return int(min(instruction.detail, size).bit_length())
            case "inverse", _:
                return size.bit_length()
            case "read", (digit,):
                return 1 << self._procedure.variables[digit].width
        return int(instruction.mnemonic not in _FREE)

    def visit(self, steps: list[_Step]) -> None:
        for step in steps:
            if isinstance(step, _Stretch):
                self.require_set(step.needs)
                self._set |= step.sets
                self.found.operations += step.operations
                continue
            self._visits += 1
            try:
                if isinstance(step, Loop):
                    self._loop(step)
                else:
                    self._access(step)
            except FormulaError as error:
                raise FormulaError(str(error), error.line or step.line) from None

    def require_set(self, needs: dict[int, int]) -> None:
        if missing := needs.keys() - self._set:
            name = self._procedure.variables[min(missing)].name
            message = f"{name} is read before it is set, since the loop that sets it has no round; set it above"
            raise FormulaError(message, needs[min(missing)])

    def _loop(self, loop: Loop) -> None:
        found, (steps, is_uniform) = self.found, self._loops[loop]
        first, last = self._value(loop.first), self._value(loop.last)
        rounds = (last - first) * loop.step + 1
        found.rounds[loop].add(rounds)
        self._require_few(found.operations + rounds)
        values = range(first, last + loop.step, loop.step)
        for value in dict.fromkeys([*values[:1], *values[-1:]]) if is_uniform else values:
            self._counters[loop.counter], before = value, found.operations
            self.visit(steps)
            each = max(1, found.operations - before)
            found.operations = before + each * (rounds - 1 if is_uniform and value == first != last else 1)
            self._require_few(found.operations)
            if self._visits > _MOST_VISITS:
                raise FormulaError(
                    f"its indices and ends that change with a counter are worked out over {_MOST_VISITS:,} times, "
                    "which is the limit; use fewer rounds"
                )
        self._counters.pop(loop.counter, None)

    @staticmethod
    def _require_few(operations: int) -> None:
        if operations > MOST_OPERATIONS_RUN:
            raise FormulaError("it runs over 10 million operations, which is the limit; use fewer rounds")

    def _access(self, instruction: Instruction) -> None:
        variables = self._procedure.variables
        if instruction.mnemonic in ("bit", "digit"):
            scalar, _, start, stride = instruction.detail
            first = self._value(start)
            stop = first + (variables[instruction.targets[0]].width - 1) * stride + 1
            if first < 0 or stop > _FURTHEST_BIT:
                self._refuse_index(scalar, first if first < 0 else stop - 1, _FURTHEST_BIT)
            self.found.bits_read[scalar] = max(self.found.bits_read[scalar], stop)
            return
        table, first = instruction.detail.table, self._value(instruction.detail.position)
        name, written = variables[table].name, self._written[table]
        if not 0 <= first < MOST_ENTRIES:
            self._refuse_index(name, first, MOST_ENTRIES)
        if instruction.mnemonic == "write":
            written.add(first)
            self.found.entries[table] = max(self.found.entries[table], first + 1)
            return
        reached = range(first, first + (1 << sum(variables[digit].width for digit in instruction.operands)))
        if not written.issuperset(reached):
            index = next(index for index in reached if index not in written)
            fault = "is out of range, and is read" if index >= self.found.entries[table] else "is read"
            why = "; a digit may reach it" if instruction.operands else ""
            raise FormulaError(f"the entry {name}[{index}] {fault} before it is set{self._round()}{why}")

    def _refuse_index(self, name: str, index: int, limit: int) -> None:
        raise FormulaError(
            f"the index of {name}[{index}] is out of range{self._round()}; it runs from 0 to {limit - 1:,}"
        )

    def _round(self) -> str:
        values = [f"{self._procedure.variables[counter].name} = {value}" for counter, value in self._counters.items()]
        return f", where {' and '.join(values)}" if values else ""

    def _value(self, count: Count) -> int:
        for term in count.nonlinear:
            key = tuple(self._counters[counter] for counter in sorted(term.counters))
            self.found.values[term][key] = term.at(self._counters)
        return count.at(self._counters)
