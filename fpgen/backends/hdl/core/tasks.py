"""A formula as tasks for a core's units."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fpgen.backends.hdl.linear import Factors
from fpgen.contract.formula import Formula, Operation

UnitKind = Literal["multiply", "scale", "sum", "reduce"]
SMALL_FACTOR = 1 << 20


@dataclass(frozen=True)
class ArrayElement:
    array: str
    index: int


@dataclass(frozen=True)
class Constant:
    value: int


@dataclass(frozen=True)
class TaskResult:
    task: int


Source = ArrayElement | Constant | TaskResult


class SteeredSource(NamedTuple):
    """A selection takes no task: the flag steers the unit's input."""

    if_clear: Source
    if_set: Source


class UnitTask(NamedTuple):
    unit: UnitKind
    operands: tuple[SteeredSource, ...]
    factors: Factors = ()  # of a scale or a sum, one for each operand
    output: ArrayElement | None = None  # where a reduced value goes

    @property
    def is_steered(self) -> bool:
        return any(operand.if_clear != operand.if_set for operand in self.operands)


class TaskList(NamedTuple):
    tasks: list[UnitTask]
    outputs: dict[ArrayElement, Source]


_Terms = list[tuple[int, SteeredSource]]
_ZERO = SteeredSource(Constant(0), Constant(0))


def lower(formula: Formula, sum_terms: int, factors: Collection[int] | None, is_reduced: bool = False) -> TaskList:
    """The scaling unit takes the given `factors`, or with None every small one. The formula has one flag at most."""
    lowering = _Lowering(formula, sum_terms, factors)
    for operation in formula.operations:
        lowering.values.append(lowering.value(operation))
    outputs: dict[ArrayElement, Source] = {}
    for array in (*formula.definition.outs, *formula.definition.inouts):
        for index, name in enumerate(array.elements):
            operand, place = lowering.operand(formula.results[name]), ArrayElement(array.name, index)
            if is_reduced:
                lowering.tasks.append(UnitTask("reduce", (operand,), output=place))
            else:
                assert operand.if_clear == operand.if_set, "a selection cannot outlive its flag"
                outputs[place] = operand.if_clear
    return TaskList(lowering.tasks, outputs)


class _Lowering:
    """A value is a list of signed terms, which is added up only when something needs it as one number."""

    def __init__(self, formula: Formula, sum_terms: int, factors: Collection[int] | None) -> None:
        self._prime, self._sum_terms, self._factors = formula.prime, sum_terms, factors
        arrays = (*formula.definition.inouts, *formula.definition.ins)
        self._arguments = {
            name: ArrayElement(array.name, index) for array in arrays for index, name in enumerate(array.elements)
        }
        self.tasks: list[UnitTask] = []
        self.values: list[_Terms] = []

    def value(self, operation: Operation) -> _Terms:
        match operation.operator, operation.operands:
            case "input", _:
                return _plain(self._arguments[operation.name])
            case "constant", _:
                return _plain(Constant(operation.constant.real))
            case "select", (if_set, if_clear):
                return [(1, SteeredSource(self.operand(if_clear).if_clear, self.operand(if_set).if_set))]
            case "multiply", (x, y):
                return self._product(self.operand(x), self.operand(y))
            case _, (x, y):
                while len(self.values[x]) + len(self.values[y]) > self._sum_terms:
                    self.operand(max(x, y, key=lambda index: len(self.values[index])))
                sign = 1 if operation.operator == "add" else -1
                return [*self.values[x], *((sign * factor, term) for factor, term in self.values[y])]
        raise ValueError(f"a core has no unit for {operation.operator}")

    def operand(self, index: int) -> SteeredSource:
        if len(self.values[index]) > 1:
            factors, operands = zip(*self.values[index], *[(1, _ZERO)] * (self._sum_terms - len(self.values[index])))
            self.values[index] = self._issue(UnitTask("sum", operands, factors))
        return self.values[index][0][1]

    def _product(self, x: SteeredSource, y: SteeredSource) -> _Terms:
        for one, other in ((x, y), (y, x)):
            if isinstance(one.if_clear, Constant) and one.if_clear == one.if_set:
                factor = min(one.if_clear.value, one.if_clear.value - self._prime, key=abs)
                if abs(factor) < SMALL_FACTOR if self._factors is None else factor in self._factors:
                    return self._issue(UnitTask("scale", (other,), (factor,)))
        return self._issue(UnitTask("multiply", (x, y)))

    def _issue(self, task: UnitTask) -> _Terms:
        self.tasks.append(task)
        return _plain(TaskResult(len(self.tasks) - 1))


def _plain(source: Source) -> _Terms:
    return [(1, SteeredSource(source, source))]
