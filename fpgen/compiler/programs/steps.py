"""Cut a procedure into steps: runs of arithmetic, calls of shared routines, and what the driver does between them."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fpgen.contract.formula import Definition, Pair
from fpgen.contract.formula.counts import Count
from fpgen.contract.formula.interpreter import Interpreter, Numbers, precomputed
from fpgen.contract.formula.procedure import (
    LARGEST_INLINE_EXPONENT,
    Action,
    Entry,
    Inclusion,
    Instruction,
    Loop,
    Procedure,
    Sort,
    Variable,
    walk,
)
from fpgen.contract.helper_programs import INVERSE, fp2_inverse, power

MOST_ARGUMENTS = 4  # every target passes this many in registers
_FOLDED = ("constant", "add", "subtract", "multiply", "conjugate", "inverse", "power")
_ARITHMETIC = (*_FOLDED, "select")
_OF_FLAGS = ("copy", "truth", "not", "and", "or", "xor", "flip", "split")

Row = Entry | str
"""Elements that lie end to end outside the variables' slots: a table's entry, or an argument."""


@dataclass(eq=False)
class Block:
    """Arithmetic, and moves to and from rows. A read or a write has its row as its detail."""

    instructions: list[Instruction] = field(default_factory=list)
    kept: set[int] = field(default_factory=set)  # the variables that it sets and that are read after it
    waiting: set[int] = field(default_factory=set)  # all the elements that are read after it; `slots` finds them

    @property
    def operands(self) -> list[int]:
        """The variables that it reads before it sets them."""
        found, written = dict[int, None](), set[int]()
        for one in self.instructions:
            found.update(dict.fromkeys(operand for operand in one.operands if operand not in written))
            written.update(one.targets)
        return list(found)

    def rows(self, mnemonic: str) -> list[Row]:
        return list(dict.fromkeys(one.detail for one in self.instructions if one.mnemonic == mnemonic))


class Shared(NamedTuple):
    """A call of a formula's own routine. Each of its arrays is variables that must lie end to end."""

    label: str
    definition: Definition
    arrays: tuple[tuple[int, ...], ...]  # in the order of its arguments
    flags: tuple[int, ...]
    line: int

    @property
    def targets(self) -> tuple[int, ...]:
        written = len(self.definition.outs) + len(self.definition.inouts)
        return tuple(variable for array in self.arrays[:written] for variable in array)

    @property
    def operands(self) -> tuple[int, ...]:
        return (*(variable for array in self.arrays[len(self.definition.outs) :] for variable in array), *self.flags)


class Looped(NamedTuple):
    loop: Loop
    body: list["Step"]


Step = Block | Shared | Looped | Instruction
"""An instruction is on flags and digits, or is a test of an element, or a scan."""


class Cutter:
    def __init__(self, procedure: Procedure, shared: Container[Definition]) -> None:
        """A `shared` formula is called wherever it is used. Any other joins the arithmetic round it."""
        self.procedure, self._shared = procedure, shared
        self.variables = list(procedure.variables)
        self.constants, self._truths = _constants(procedure)
        self._steps: list[Step] = []
        self._block = Block()

    def is_element(self, variable: int) -> bool:
        return self.variables[variable].sort is Sort.ELEMENT

    def steps(self) -> list[Step]:
        definition, inputs, outputs = self.procedure.definition, self.procedure.inputs, self.procedure.outputs
        for array in (*definition.inouts, *definition.ins):
            self._add(Instruction("read", tuple(inputs[name] for name in array.elements), (), array.name, 0))
        self._cut(self.procedure.body)
        results = [
            Instruction("write", (), tuple(outputs[name] for name in array.elements), array.name, 0)
            for array in (*definition.outs, *definition.inouts)
        ]
        for instruction in results:
            self._add(instruction)
        self._flush()
        return self._steps

    def _cut(self, actions: Sequence[Action]) -> None:
        for action in actions:
            if isinstance(action, Loop):
                self._flush()
                outer, self._steps = self._steps, []
                self._cut(action.body)
                self._flush()
                outer.append(Looped(action, self._steps))
                self._steps = outer
            elif isinstance(action, Instruction):
                self._instruction(action)
            elif action.definition in self._shared and action.definition.over == self.procedure.definition.over:
                self._call(Shared(action.name, action.definition, (), (), action.line), action.inputs, action.outputs)
            else:
                self._cut(action.body)

    def _instruction(self, one: Instruction) -> None:
        if one.targets and all(target in self.constants for target in one.targets):
            return
        size, one = self.procedure.field_size, self._simplified(one)
        if one.mnemonic == "copy":
            pairs = [pair for pair in zip(one.targets, one.operands) if pair[0] not in self.constants]
            for is_element, take in ((False, self._between), (True, self._add)):
                if own := [pair for pair in pairs if self.is_element(pair[0]) == is_element]:
                    targets, operands = zip(*own)
                    take(one._replace(targets=targets, operands=operands))
        elif one.mnemonic == "inverse":
            is_pair = self.procedure.definition.over == "fp2"
            callee = fp2_inverse(self.procedure.prime, self.procedure.nonresidue) if is_pair else INVERSE
            self._call(Shared("inverse", callee, (), (), one.line), one.operands, one.targets)
        elif one.mnemonic == "power" and one.detail > LARGEST_INLINE_EXPONENT:
            callee = power(1 + (one.detail - 1) % (size - 1), self.procedure.definition.over)
            self._call(Shared("power", callee, (), (), one.line), one.operands, one.targets)
        elif one.mnemonic in ("is_zero", "is_odd"):
            self._between(one._replace(operands=(self._tested(one),)))
        elif one.mnemonic in (*_ARITHMETIC, "write") or (one.mnemonic == "read" and not one.operands):
            self._add(one)
        else:
            self._between(one)

    def _simplified(self, one: Instruction) -> Instruction:
        if one.mnemonic == "subtract" and self.constants.get(one.operands[1]) == (0, 0):  # as in x == 0
            return one._replace(mnemonic="copy", operands=one.operands[:1])
        if one.mnemonic == "select" and one.operands[0] in self._truths:
            return one._replace(mnemonic="copy", operands=(one.operands[2 - self._truths[one.operands[0]]],))
        return one

    def _tested(self, test: Instruction) -> int:
        """A variable of its own, which holds the operand. For `is_odd` its stored number is the operand's value."""
        copy, factor = self._new(), self._new()
        if test.mnemonic == "is_zero":
            self._add(Instruction("copy", (copy,), test.operands, None, test.line))
        else:
            self.constants[factor] = UNSCALE
            self._add(Instruction("multiply", (copy,), (*test.operands, factor), None, test.line))
        return copy

    def _new(self) -> int:
        self.variables.append(Variable("", Sort.ELEMENT))
        return len(self.variables) - 1

    def _call(self, call: Shared, inputs: Sequence[int], outputs: Sequence[int]) -> None:
        """Through variables of its own, which `slots` merges with the caller's where it can."""
        callee, line = call.definition, call.line
        groups = (*callee.outs, *callee.inouts, *callee.ins)
        parts = self.procedure.definition.degree // callee.degree  # of the callee's elements in each of the program's
        arrays = tuple(tuple(self._new() for _ in array.elements[::parts]) for array in groups)
        count = len(callee.input_names) // parts
        call = call._replace(arrays=arrays, flags=tuple(inputs[count:]))
        self._add(Instruction("copy", call.operands[:count], tuple(inputs[:count]), None, line))
        self._flush()
        self._steps.append(call)
        results = {target: value for target, value in zip(outputs, call.targets) if target not in self.constants}
        self._add(Instruction("copy", tuple(results), tuple(results.values()), None, line))

    def _between(self, one: Instruction) -> None:
        """It goes ahead of the open block if it can, so that the block may grow."""
        for other in self._block.instructions:
            is_same_table = one.mnemonic == "read" and other.mnemonic == "write"
            overwrites = not set(one.targets).isdisjoint((*other.operands, *other.targets))
            if is_same_table or overwrites or not set(one.operands).isdisjoint(other.targets):
                self._flush()
                break
        self._steps.append(one)

    def _add(self, one: Instruction) -> None:
        """A block reads all its rows before it writes any, and writes a table once."""
        if one.mnemonic in ("read", "write", "select"):
            tables = [row.table for row in self._block.rows("write") if isinstance(row, Entry)]
            is_rewritten = isinstance(one.detail, Entry) and one.detail.table in tables
            if is_rewritten or self._arguments(Block([*self._block.instructions, one])) > MOST_ARGUMENTS:
                self._flush()
        self._block.instructions.append(one)

    @staticmethod
    def _arguments(block: Block) -> int:
        flags = {one.operands[0] for one in block.instructions if one.mnemonic == "select"}
        return 1 + len(block.rows("read")) + len(block.rows("write")) + len(flags)

    def _flush(self) -> None:
        if self._block.instructions:
            self._steps.append(self._block)
            self._block = Block()


UNSCALE = Pair(-1, -1)
"""Among a `Cutter`'s constants, it stands for 1 / radix, which the field decides."""


def _constants(procedure: Procedure) -> tuple[dict[int, Pair[int]], dict[int, bool]]:
    """The elements and the flags that are set in one place, to what is known at build time."""
    early = precomputed(procedure)
    instructions = [one for one in walk(procedure.body) if isinstance(one, Instruction)]
    settings = Counter([*procedure.inputs.values(), *(target for one in instructions for target in one.targets)])
    known = {variable: value for variable, value in early.values.items() if isinstance(value, Pair)}
    folder = Interpreter(procedure, Numbers(procedure.prime, procedure.nonresidue))
    folder.values = known
    for one in instructions:
        if one.mnemonic == "copy":
            pairs = zip(one.targets, one.operands)
            known.update({target: known[value] for target, value in pairs if settings[target] == 1 and value in known})
        elif one.mnemonic in (*_FOLDED, "truth") and all(operand in known for operand in one.operands):
            folder.execute(one)
        elif one.mnemonic == "read" and not one.operands and not one.detail.position.terms:
            known.update(zip(one.targets, early.tables.get(one.detail.table, {}).get(one.detail.position.constant, ())))
    truths = {variable: bool(value) for variable, value in known.items() if not isinstance(value, Pair)}
    return {variable: value for variable, value in known.items() if variable not in truths}, truths


def secrets_of(procedure: Procedure) -> set[int]:
    """All but the flags and digits that come from public scalars and constants alone."""
    public, found = procedure.definition.public, set(procedure.inputs.values())
    instructions = [one for one in walk(procedure.body) if isinstance(one, Instruction)]
    for one in instructions:
        is_public = one.detail.scalar in public if one.mnemonic in ("bit", "digit") else one.mnemonic in _OF_FLAGS
        found.update(() if is_public else one.targets)
    while (
        spread := {target for one in instructions if not found.isdisjoint(one.operands) for target in _fed(one, found)}
        - found
    ):
        found |= spread
    return found


def _fed(one: Instruction, sources: set[int]) -> Sequence[int]:
    return (
        [target for target, operand in zip(one.targets, one.operands) if operand in sources]
        if one.mnemonic == "copy"
        else one.targets
    )


def pruned(steps: Sequence[Step], live: set[int]) -> list[Step]:
    """Without what nothing reads. `live` goes from what is read after the steps to what is read from their start."""
    kept: list[Step] = []
    for step in reversed(steps):
        if isinstance(step, Looped):
            while True:
                inside = set(live)
                body = pruned(step.body, inside)
                if inside <= live:
                    break
                live |= inside
            kept += [Looped(step.loop, body)] if body else []
        elif isinstance(step, Block):
            after = set(live)
            instructions = [one for one in reversed(step.instructions) for one in _needed(one, live)][::-1]
            written = {target for one in instructions for target in one.targets}
            kept += [Block(instructions, after & written)] if instructions else []
        elif isinstance(step, Instruction):
            kept += _needed(step, live)
        elif not live.isdisjoint(step.targets):
            live.difference_update(step.targets)
            live.update(step.operands)
            kept.append(step)
    return kept[::-1]


def _needed(one: Instruction, live: set[int]) -> Iterator[Instruction]:
    if one.mnemonic == "copy":
        pairs = [pair for pair in zip(one.targets, one.operands) if pair[0] in live]
        one = one._replace(targets=tuple(pair[0] for pair in pairs), operands=tuple(pair[1] for pair in pairs))
    if one.mnemonic == "write" or not live.isdisjoint(one.targets):
        live.difference_update(one.targets)
        live.update(one.operands)
        yield one


def average_rounds(actions: Sequence[Action]) -> dict[Loop, float]:
    entered, run = Counter[Loop](), Counter[Loop]()

    def visit(within: Sequence[Action], counters: dict[int, int], times: int) -> None:
        for action in within:
            if isinstance(action, Inclusion):
                visit(action.body, counters, times)
            elif isinstance(action, Loop):
                first, rounds = action.first.at(counters), max(0, action.rounds.at(counters))
                entered[action] += times
                run[action] += times * rounds
                ends: list[Count] = [
                    end for inner in walk(action.body) if isinstance(inner, Loop) for end in (inner.first, inner.last)
                ]
                is_uniform = not any(action.counter in end.counters for end in ends)
                for index in range(min(rounds, 1) if is_uniform else rounds):
                    value = {action.counter: first + index * action.step}
                    visit(action.body, counters | value, times * (rounds if is_uniform else 1))

    visit(actions, {}, 1)
    return {loop: run[loop] / entered[loop] for loop in entered}
