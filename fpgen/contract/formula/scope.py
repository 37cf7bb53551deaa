"""The names of one formula as its lines are read, and the procedure that they add to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fpgen.contract.formula.counts import Count
from fpgen.contract.formula.definition import Definition, FormulaError
from fpgen.contract.formula.procedure import MOST_OPERATIONS, Action, Instruction, Mnemonic, Sort, Variable
from fpgen.contract.formula.rings import Pair
from fpgen.contract.formula.syntax import Joined, Tree, Unary

_TRUTHS = {"true": True, "false": False, "True": True, "False": False}


class Builder:
    """What a formula shares with those that it uses."""

    def __init__(self, prime: int, nonresidue: int, over: str) -> None:
        self.prime, self.nonresidue, self.over = prime, nonresidue, over
        self.variables: list[Variable] = []
        self.prelude: list[Action] = []
        self.actions: list[Action] = []  # where instructions go just now
        self.precomputed: set[int] = set()
        self.is_precomputing = False
        self.line = 0
        self._operations = 0

    def new(self, sort: Sort, width: int = 1, name: str = "") -> int:
        self.variables.append(Variable(name, sort, width))
        if self.is_precomputing:
            self.precomputed.add(len(self.variables) - 1)
        return len(self.variables) - 1

    def count(self, operations: int = 1) -> None:
        self._operations += operations
        if self._operations > MOST_OPERATIONS:
            raise FormulaError(f"it has over {MOST_OPERATIONS:,} operations; use a loop, or split it")

    def emit(self, mnemonic: Mnemonic, targets: Sequence[int], operands: Sequence[int], detail: Any = None) -> None:
        self.actions.append(Instruction(mnemonic, tuple(targets), tuple(operands), detail, self.line))

    def value(self, mnemonic: Mnemonic, sort: Sort, *operands: int, detail: Any = None, width: int = 1) -> int:
        self.count(mnemonic not in ("constant", "truth", "inverse", "power"))
        self.emit(mnemonic, [target := self.new(sort, width)], operands, detail)
        return target

    def constant(self, real: int, imaginary: int = 0) -> int:
        return self.value("constant", Sort.ELEMENT, detail=Pair(real % self.prime, imaginary % self.prime))

    @contextmanager
    def into(self, actions: list[Action]) -> Iterator[None]:
        outer, self.actions = self.actions, actions
        yield
        self.actions = outer


class Scope:
    def __init__(self, builder: Builder, definition: Definition, scalars: dict[str, tuple[str, int]]) -> None:
        """Each of `scalars` is the outermost formula's name for it, and how many of its bits count."""
        self.builder, self.definition, self.scalars = builder, definition, scalars
        self.names: dict[str, int] = {}
        self._constants, self._integers = dict(definition.constants), dict(definition.integers)

    def sort_of(self, name: str) -> Sort | None:
        return self.builder.variables[self.names[name]].sort if name in self.names else None

    def variable(self, name: str) -> int:
        """One that the name already has, if this block may read it."""
        if self.builder.is_precomputing and self.names[name] not in self.builder.precomputed:
            raise FormulaError(f"{name} is not known at build time, so `precompute` cannot use it")
        return self.names[name]

    def read(self, name: str) -> int:
        builder, sort = self.builder, self.sort_of(name)
        if sort is Sort.COUNTER:
            raise FormulaError(f"{name} is a counter, which can only index or end a loop; keep an element beside it")
        if sort is Sort.TABLE:
            raise FormulaError(f"{name} is an array; read an entry, such as {name}[0]")
        if sort:
            return self.variable(name)
        if name in self.scalars:
            raise FormulaError(f"{name} is a scalar; read a bit as {name}[i], or a digit as {name}[i : i + 4]")
        if name == "i" and self.definition.over == "fp2":
            return builder.constant(0, 1)
        if name in self._constants:
            if self._constants[name].imaginary and builder.over == "fp":
                raise FormulaError(f"the constant {name} is a pair, and needs `over: fp2`")
            return builder.constant(*self._constants[name])
        if name in _TRUTHS:
            return builder.value("truth", Sort.FLAG, detail=_TRUTHS[name])
        raise self.unset(name)

    def unset(self, name: str) -> FormulaError:
        alike = [other for other in (*self.names, *self._constants, *self.scalars) if other.lower() == name.lower()]
        way_out = (
            f"letter case matters: did you mean {alike[0]}?"
            if alike
            else "set it above, or add it to `in` or `constants`"
        )
        return FormulaError(f"{name} is read before it is set; {way_out}")

    def target(self, name: str, like: Variable) -> int:
        """The variable to assign. A name keeps the sort that it first has."""
        builder = self.builder
        if name in self.scalars or self.sort_of(name) is Sort.COUNTER:
            raise FormulaError(f"{name} is {'a scalar' if name in self.scalars else 'a counter'}; choose another name")
        if name == "i" and self.definition.over == "fp2":
            raise FormulaError("i is the generator; choose another name")
        if name not in self.names:
            self.names[name] = builder.new(like.sort, like.width, name)
        if self.names[name] in builder.precomputed and not builder.is_precomputing:
            raise FormulaError(f"{name} is computed at build time, and cannot change; choose another name")
        own = builder.variables[self.variable(name)]
        if own.sort is not like.sort:
            hint = ", and a flag is `true` or `false`" if Sort.FLAG in (own.sort, like.sort) else ""
            raise FormulaError(f"{name} is {own.sort.value}, and cannot become {like.sort.value}{hint}")
        if own.width != like.width:
            unit = "bits" if own.sort is Sort.DIGIT else "elements in each entry"
            raise FormulaError(f"{name} has {own.width} {unit}, and is given {like.width}")
        return self.names[name]

    def count(self, tree: Tree, place: str) -> Count:
        """An integer expression. `place` says where it stands."""
        match tree:
            case int():
                return Count(tree)
            case str() if self.sort_of(tree) is Sort.COUNTER:
                return Count.of_counter(self.variable(tree))
            case str() if tree not in self.names and tree in self._integers:
                return Count(self._integers[tree])
            case "p" if tree not in self.names and tree not in self._constants:
                return Count(self.builder.prime)
            case str():
                if tree not in self.names and tree not in self._constants and tree not in self.scalars:
                    raise self.unset(tree)
                raise FormulaError(f"{place} takes an integer that is known at build time, and {tree} is none")
            case Unary("-", operand):
                return self.count(operand, place).times(-1)
            case Joined(first, rest) if rest[0][0] in ("+", "-", "*", "/", "//", "%", "^"):
                total = self.count(first, place)
                for operator, operand in rest:
                    total = total.applied(operator, self.count(operand, place))
                return total
        raise FormulaError(f"{place} takes an integer that is known at build time")
