"""A procedure as one graph of operations, if it needs no loop and computes no flag. Constants are folded."""

from typing import NamedTuple, NoReturn

from fpgen.contract.formula.definition import FormulaError
from fpgen.contract.formula.graph import Assignment, Formula, Operation
from fpgen.contract.formula.interpreter import Domain, Interpreter
from fpgen.contract.formula.procedure import (
    LARGEST_INLINE_EXPONENT,
    Inclusion,
    Instruction,
    Loop,
    Procedure,
    Sort,
    walk,
)
from fpgen.contract.formula.rings import Constants, Pair


class _NeedsProgramError(Exception):
    pass


class _Condition(NamedTuple):
    """A flag argument, or with no name one that is false."""

    flag: str
    is_negated: bool = False


def straight_line(procedure: Procedure) -> Formula | None:
    definition, actions = procedure.definition, list(walk(procedure.body))
    has_table = any(variable.sort is Sort.TABLE for variable in procedure.variables)
    if definition.scalars or definition.returns or has_table or any(isinstance(one, Loop) for one in actions):
        return None
    graph = _Graph(procedure)
    inputs: dict[str, int | _Condition] = {flag: _Condition(flag) for flag in definition.flags}
    inputs |= {name: graph.append(Operation("input", name=name)) for name in definition.input_names}
    reader = _Reader(procedure, graph)
    try:
        results = reader.precompute().call(inputs)
    except _NeedsProgramError:
        return None
    operations, assignments = tuple(graph.operations), tuple(reader.assignments)
    return Formula(definition, procedure.prime, procedure.nonresidue, operations, results, assignments)


class _Graph(Domain[int, _Condition]):
    def __init__(self, procedure: Procedure) -> None:
        self.operations: list[Operation] = []
        self._field = Constants(procedure.prime, procedure.nonresidue)

    def append(self, operation: Operation) -> int:
        self.operations.append(operation)
        return len(self.operations) - 1

    def constant(self, value: Pair[int]) -> int:
        return self.append(Operation("constant", constant=value))

    def _value(self, index: int) -> Pair[int] | None:
        operation = self.operations[index]
        return operation.constant if operation.operator == "constant" else None

    def arithmetic(self, mnemonic: str, *operands: int) -> int:
        values = [self._value(index) for index in operands]
        if mnemonic == "inverse" and values == [(0, 0)]:
            raise FormulaError("it divides by a constant that is 0 mod p")
        if None not in values:
            return self.constant(getattr(self._field, mnemonic)(*values))
        if mnemonic == "inverse":
            raise _NeedsProgramError
        return self.append(Operation(mnemonic, operands))  # type: ignore[arg-type]

    def power(self, base: int, exponent: int) -> int:
        if (value := self._value(base)) is not None or not exponent:
            return self.constant(self._field.power(value or Pair(1, 0), exponent))
        if exponent > LARGEST_INLINE_EXPONENT:
            raise _NeedsProgramError
        result = base
        for bit in f"{exponent:b}"[1:]:
            result = self.arithmetic("multiply", result, result)
            if bit == "1":
                result = self.arithmetic("multiply", result, base)
        return result

    def select(self, flag: _Condition, if_true: int, if_false: int) -> int:
        if_set, if_clear = (if_false, if_true) if flag.is_negated else (if_true, if_false)
        return self.append(Operation("select", (if_set, if_clear), flag.flag)) if flag.flag else if_clear

    def truth(self, value: bool) -> _Condition:
        return _Condition("", value)

    def logic(self, mnemonic: str, x: _Condition, y: _Condition) -> _Condition:
        if mnemonic != "xor" or (x.flag and y.flag):
            raise _NeedsProgramError
        return _Condition(x.flag or y.flag, x.is_negated != y.is_negated)

    def test(self, mnemonic: str, x: int) -> NoReturn:
        raise _NeedsProgramError

    def bit(self, scalar: str, position: int) -> NoReturn:
        raise _NeedsProgramError


class _Reader(Interpreter[int, _Condition]):
    """Notes which operation each of the outermost formula's names is given."""

    def __init__(self, procedure: Procedure, graph: _Graph) -> None:
        super().__init__(procedure, graph)
        self.assignments: list[Assignment] = []
        inclusions = [action for action in walk(procedure.body) if isinstance(action, Inclusion)]
        self._inner = {variable for inclusion in inclusions for variable in inclusion.inputs}
        self._depth = 0

    def include(self, inclusion: Inclusion) -> None:
        self._depth += 1
        super().include(inclusion)
        self._depth -= 1

    def execute(self, instruction: Instruction) -> None:
        try:
            super().execute(instruction)
        except FormulaError as error:
            raise FormulaError(str(error), instruction.line) from None
        for target in instruction.targets if instruction.mnemonic == "copy" and not self._depth else ():
            name, sort, _ = self.procedure.variables[target]
            if sort is Sort.ELEMENT and target not in self._inner:
                self.assignments.append(Assignment(instruction.line, name, self.values[target]))
