"""A formula whose body has been read: operations in order, and their values over a ring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from fpgen.contract.formula.definition import Array, Definition
from fpgen.contract.formula.rings import Element, Pair, Quadratic, Ring

Operator = Literal["input", "constant", "add", "subtract", "multiply", "conjugate", "select"]


class Operation(NamedTuple):
    operator: Operator
    operands: tuple[int, ...] = ()  # earlier operations, by their position
    name: str = ""  # of an input, or of a select's flag
    constant: Pair[int] = Pair(0, 0)


class Assignment(NamedTuple):
    line: int
    name: str
    operation: int


@dataclass(frozen=True)
class Formula:
    definition: Definition
    prime: int
    nonresidue: int
    operations: tuple[Operation, ...]
    results: Mapping[str, int]  # the operation that gives each output
    assignments: tuple[Assignment, ...]  # for reports; they have no bearing on the results

    def trace(
        self, ring: Ring[Element], arrays: Mapping[str, Sequence[Element]], extension: Quadratic[Element] | None = None
    ) -> list[tuple[Element, ...]]:
        """Each operation's value: one element of the ring, or two over F_p^2. An array lists such elements."""
        definition, degree = self.definition, self.definition.degree
        inputs = {
            name: arrays[array.name][degree * index : degree * (index + 1)]
            for array in (*definition.inouts, *definition.ins)
            for index, name in enumerate(array.elements)
        }
        field: Any = ring if degree == 1 else extension or Quadratic(ring, self.nonresidue)
        values: list[Any] = []
        for operator, operands, name, constant in self.operations:
            if operator in ("input", "constant"):
                parts = inputs[name] if operator == "input" else [ring.constant(part) for part in constant[:degree]]
                values.append(parts[0] if degree == 1 else Pair(*parts))
            else:
                flag = [name] if operator == "select" else []
                values.append(getattr(field, operator)(*flag, *(values[index] for index in operands)))
        return [(value,) for value in values] if degree == 1 else values

    def outputs(self, trace: Sequence[tuple[Element, ...]]) -> dict[str, list[Element]]:
        """Each array that the formula writes."""

        def parts(array: Array) -> list[Element]:
            return [part for name in array.elements for part in trace[self.results[name]]]

        return {array.name: parts(array) for array in (*self.definition.outs, *self.definition.inouts)}

    def evaluate(self, ring: Ring[Element], arrays: Mapping[str, Sequence[Element]]) -> dict[str, list[Element]]:
        return self.outputs(self.trace(ring, arrays))
