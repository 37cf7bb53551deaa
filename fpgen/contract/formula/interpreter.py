"""Run a procedure. What an element and a flag are is left to a subclass, so that every judge follows the same text."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from functools import lru_cache
from typing import Any, Generic, TypeVar

from fpgen.contract.formula.procedure import Action, Inclusion, Instruction, Loop, Procedure, ScalarBits, Sort
from fpgen.contract.formula.rings import Constants, Pair

Value = TypeVar("Value")
Flag = TypeVar("Flag")


class Domain(ABC, Generic[Value, Flag]):
    """Elements and flags, and the operations on them. A digit is a tuple of flags, the lowest first."""

    @abstractmethod
    def constant(self, value: Pair[int]) -> Value: ...

    @abstractmethod
    def arithmetic(self, mnemonic: str, *operands: Value) -> Value:
        """Of add, subtract, multiply, conjugate and inverse."""

    @abstractmethod
    def power(self, base: Value, exponent: int) -> Value: ...

    @abstractmethod
    def select(self, flag: Flag, if_true: Value, if_false: Value) -> Value: ...

    @abstractmethod
    def truth(self, value: bool) -> Flag: ...

    @abstractmethod
    def logic(self, mnemonic: str, x: Flag, y: Flag) -> Flag:
        """Of and, or and xor."""

    @abstractmethod
    def test(self, mnemonic: str, x: Value) -> Flag:
        """Of is_zero and is_odd."""

    @abstractmethod
    def bit(self, scalar: str, position: int) -> Flag: ...

    def chosen(self, digit: Sequence[Flag], values: Sequence[Value]) -> Value:
        """The one of these values that a digit counts to."""
        for flag in digit:
            values = [self.select(flag, odd, even) for even, odd in zip(values[::2], values[1::2])]
        return values[0]


class Interpreter(Generic[Value, Flag]):
    def __init__(self, procedure: Procedure, domain: Domain[Value, Flag]) -> None:
        self.procedure, self.domain = procedure, domain
        self.values: dict[int, Any] = {}  # of each variable, the counters among them
        self.tables: dict[int, dict[int, tuple[Value, ...]]] = defaultdict(dict)

    def call(self, inputs: Mapping[str, Value | Flag]) -> dict[str, Any]:
        """Its outputs by name. The prelude must have been run."""
        self.values.update({variable: inputs[name] for name, variable in self.procedure.inputs.items()})
        self.run(self.procedure.body)
        return {name: self.values[variable] for name, variable in self.procedure.outputs.items()}

    def precompute(self) -> "Interpreter[Value, Flag]":
        self.run(self.procedure.prelude)
        return self

    def run(self, actions: Sequence[Action]) -> None:
        for action in actions:
            if isinstance(action, Instruction):
                self.execute(action)
            elif isinstance(action, Loop):
                for value in range(
                    action.first.at(self.values), action.last.at(self.values) + action.step, action.step
                ):
                    self.values[action.counter] = value
                    self.run(action.body)
            else:
                self.include(action)

    def include(self, inclusion: Inclusion) -> None:
        self.run(inclusion.body)

    def execute(self, instruction: Instruction) -> None:
        results = self._results(instruction, [self.values[operand] for operand in instruction.operands])
        self.values.update(zip(instruction.targets, results))

    def _results(self, instruction: Instruction, operands: list[Any]) -> Sequence[Any]:
        domain, mnemonic, detail = self.domain, instruction.mnemonic, instruction.detail
        match mnemonic:
            case "copy":
                return operands
            case "multiply" | "add" | "subtract" | "conjugate" | "inverse":
                return [domain.arithmetic(mnemonic, *operands)]
            case "constant":
                return [domain.constant(detail)]
            case "power":
                return [domain.power(operands[0], detail)]
            case "select":
                return [domain.select(*operands)]
            case "truth":
                return [domain.truth(detail)]
            case "not":
                return [domain.logic("xor", operands[0], domain.truth(True))]
            case "and" | "or" | "xor":
                return [domain.logic(mnemonic, *operands)]
            case "is_zero" | "is_odd":
                return [domain.test(mnemonic, operands[0])]
            case "bit":
                return self._bits(detail, 1)
            case "digit":
                return [self._bits(detail, self.procedure.variables[instruction.targets[0]].width)]
            case "flip":
                return [tuple(domain.logic("xor", bit, operands[1]) for bit in operands[0])]
            case "split":
                return operands[0][:-1], operands[0][-1]
            case "write":
                self.tables[detail.table][detail.position.at(self.values)] = tuple(operands)
                return []
        table, first = self.tables[detail.table], detail.position.at(self.values)
        if not operands:
            return table[first]
        is_digit = self.procedure.variables[instruction.operands[0]].sort is Sort.DIGIT
        digit = operands[0] if is_digit else (operands[0],)
        entries = [table[first + index] for index in range(1 << len(digit))]
        return [domain.chosen(digit, column) for column in zip(*entries)]

    def _bits(self, bits: ScalarBits, width: int) -> tuple[Flag, ...]:
        domain, first = self.domain, bits.start.at(self.values)
        positions = range(first, first + width * bits.stride, bits.stride)
        return tuple(domain.bit(bits.scalar, one) if one < bits.length else domain.truth(False) for one in positions)


class Numbers(Domain[Pair[int], bool]):
    """The field itself."""

    def __init__(self, prime: int, nonresidue: int, scalars: Mapping[str, int] | None = None) -> None:
        self._field, self._scalars = Constants(prime, nonresidue), scalars or {}

    def constant(self, value: Pair[int]) -> Pair[int]:
        return value

    def arithmetic(self, mnemonic: str, *operands: Pair[int]) -> Pair[int]:
        result: Pair[int] = getattr(self._field, mnemonic)(*operands)
        return result

    def power(self, base: Pair[int], exponent: int) -> Pair[int]:
        return self._field.power(base, exponent)

    def select(self, flag: bool, if_true: Pair[int], if_false: Pair[int]) -> Pair[int]:
        return if_true if flag else if_false

    def truth(self, value: bool) -> bool:
        return value

    def logic(self, mnemonic: str, x: bool, y: bool) -> bool:
        return {"and": x and y, "or": x or y, "xor": x != y}[mnemonic]

    def test(self, mnemonic: str, x: Pair[int]) -> bool:
        return x == (0, 0) if mnemonic == "is_zero" else x.real % 2 == 1

    def bit(self, scalar: str, position: int) -> bool:
        return (self._scalars[scalar] >> position) % 2 == 1

    def chosen(self, digit: Sequence[bool], values: Sequence[Pair[int]]) -> Pair[int]:
        return values[sum(bit << position for position, bit in enumerate(digit))]


@lru_cache(maxsize=32)
def precomputed(procedure: Procedure) -> Interpreter[Pair[int], bool]:
    """With the values and the tables of its prelude. They must not be changed."""
    return Interpreter(procedure, Numbers(procedure.prime, procedure.nonresidue)).precompute()


def after_prelude(procedure: Procedure, domain: Domain[Value, Flag]) -> Interpreter[Value, Flag]:
    """For a domain in which a constant stands for itself. The prelude is run only once."""
    early, interpreter = precomputed(procedure), Interpreter(procedure, domain)
    interpreter.tables = copy(early.tables)  # type: ignore[arg-type]
    interpreter.values = {at: domain.truth(one) if isinstance(one, bool) else one for at, one in early.values.items()}
    return interpreter


def evaluate(
    procedure: Procedure, inputs: Mapping[str, Pair[int] | bool], scalars: Mapping[str, int]
) -> dict[str, Any]:
    """Its outputs by name, for these elements, flags and scalars."""
    return after_prelude(procedure, Numbers(procedure.prime, procedure.nonresidue, scalars)).call(inputs)
