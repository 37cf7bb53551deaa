"""A program's arithmetic as tasks for a core's units."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from fpgen.backends.hdl.linear import Factors
from fpgen.contract.formula import Pair
from fpgen.contract.formula.interpreter import Domain

UnitKind = Literal["multiply", "scale", "sum", "reduce"]
_SMALL_FACTOR = 1 << 20


@dataclass(frozen=True)
class NamedElement:
    """An argument of the program, or a value that an earlier routine left."""

    name: str


@dataclass(frozen=True)
class Constant:
    value: int


@dataclass(frozen=True)
class TaskResult:
    task: int


Source = NamedElement | Constant | TaskResult


class SteeredSource(NamedTuple):
    """A selection takes no task: the flag steers the unit's input."""

    if_clear: Source
    if_set: Source


class UnitTask(NamedTuple):
    unit: UnitKind
    operands: tuple[SteeredSource, ...]
    factors: Factors = ()  # of a scale or a sum, one for each operand
    output: str = ""  # the register that takes a reduced value, or whether it is zero

    @property
    def is_steered(self) -> bool:
        return any(operand.if_clear != operand.if_set for operand in self.operands)


class TaskList(NamedTuple):
    tasks: list[UnitTask]
    outputs: dict[NamedElement, Source]


class FlagTree(NamedTuple):
    kind: str  # a leaf is `truth`, `bit` or `is_zero`, and a branch `and`, `or` or `xor`
    number: int = 0  # the truth itself, the place of the scalar's bit, or which test it is
    operands: tuple["FlagTree", ...] = ()


@dataclass(eq=False)
class Pending:
    """Multiples to be added up. That waits until something needs one number, so that units do more at once."""

    terms: list[tuple[int, SteeredSource]]

    @staticmethod
    def of(source: Source) -> "Pending":
        return Pending([(1, unsteered(source))])


def unsteered(source: Source) -> SteeredSource:
    return SteeredSource(source, source)


_ZERO = unsteered(Constant(0))


class TaskWriter(Domain[Pending, FlagTree]):
    """One routine, which one flag at most may steer."""

    def __init__(self, prime: int, sum_terms: int) -> None:
        self._prime, self._sum_terms = prime, sum_terms
        self.routine = TaskList([], {})
        self.steering: list[FlagTree] = []
        self._tests = 0

    def constant(self, value: Pair[int]) -> Pending:
        return Pending.of(Constant(value.real)) if value.real else Pending([])

    def arithmetic(self, mnemonic: str, *operands: Pending) -> Pending:
        if mnemonic == "inverse":
            return self.power(operands[0], self._prime - 2)
        x, y = operands
        return self._product(x, y) if mnemonic == "multiply" else self._sum(x, y, 1 if mnemonic == "add" else -1)

    def power(self, base: Pending, exponent: int) -> Pending:
        """From the lowest bit up: the products fill idle cycles, so only the squarings take time."""
        result = base if exponent % 2 else None
        while exponent := exponent >> 1:
            base = self._product(base, base)
            if exponent % 2:
                result = self._product(result, base) if result else base
        return result or Pending.of(Constant(1))

    def select(self, flag: FlagTree, if_true: Pending, if_false: Pending) -> Pending:
        self.steering = self.steering or [flag]
        assert self.steering == [flag], "a routine has one flag"
        return Pending([(1, SteeredSource(self._operand(if_false).if_clear, self._operand(if_true).if_set))])

    def truth(self, value: bool) -> FlagTree:
        return FlagTree("truth", int(value))

    def logic(self, mnemonic: str, x: FlagTree, y: FlagTree) -> FlagTree:
        return FlagTree(mnemonic, operands=(x, y))

    def test(self, mnemonic: str, x: Pending) -> FlagTree:
        assert mnemonic == "is_zero"
        self._tests += 1
        self.give_out(x, f"is_zero{self._tests}")
        return FlagTree("is_zero", self._tests)

    def bit(self, scalar: str, position: int) -> FlagTree:
        return FlagTree("bit", position)

    def give_out(self, value: Pending, register: str) -> None:
        self._issue(UnitTask("reduce", (self._operand(value),), output=register))

    def hand_on(self, value: Pending, name: str) -> Pending:
        """The same value, as a later routine sees it."""
        if_clear, if_set = self._operand(value)
        assert if_clear == if_set, "a selection cannot outlive its flag"
        self.routine.outputs[NamedElement(name)] = if_clear
        return Pending.of(NamedElement(name))

    def _sum(self, x: Pending, y: Pending, sign: int) -> Pending:
        for value in (x, y):
            self._apply_factor(value)
        while len(x.terms) + len(y.terms) > self._sum_terms:
            self._add_up(max(x, y, key=lambda value: len(value.terms)))
        return Pending([*x.terms, *((sign * factor, term) for factor, term in y.terms)])

    def _product(self, x: Pending, y: Pending) -> Pending:
        """A factor waits until after the product, which leaves the multiplier gaps that a second job can fill."""
        for one, other in ((x, y), (y, x)):
            if factor := self._small_constant(one):
                self._apply_factor(other)
                sign, term = self._one_term(other)
                return Pending([(sign * factor, term)])
        if abs(self._one_term(x)[0]) > 1 and abs(self._one_term(y)[0]) > 1:
            self._apply_factor(x)
        (x_factor, x_term), (y_factor, y_term) = self._one_term(x), self._one_term(y)
        return Pending([(x_factor * y_factor, self._issue(UnitTask("multiply", (x_term, y_term))))])

    def _small_constant(self, value: Pending) -> int:
        """0 for any other value."""
        match value.terms:
            case [(1, SteeredSource(Constant(number), Constant(same)))] if number == same:
                factor = min(number, number - self._prime, key=abs)
                return factor if abs(factor) < _SMALL_FACTOR else 0
        return 0

    def _operand(self, value: Pending) -> SteeredSource:
        self._apply_factor(value)
        if [factor for factor, _ in value.terms] != [1]:
            self._add_up(value)
        return value.terms[0][1]

    def _one_term(self, value: Pending) -> tuple[int, SteeredSource]:
        if len(value.terms) != 1:
            self._add_up(value)
        return value.terms[0]

    def _apply_factor(self, value: Pending) -> None:
        """But for its sign, which a sum takes for nothing."""
        match value.terms:
            case [(factor, term)] if abs(factor) > 1:
                value.terms = [(factor // abs(factor), self._issue(UnitTask("scale", (term,), (abs(factor),))))]

    def _add_up(self, value: Pending) -> None:
        factors, operands = zip(*value.terms, *[(1, _ZERO)] * (self._sum_terms - len(value.terms)))
        value.terms = [(1, self._issue(UnitTask("sum", operands, factors)))]

    def _issue(self, task: UnitTask) -> SteeredSource:
        self.routine.tasks.append(task)
        return unsteered(TaskResult(len(self.routine.tasks) - 1))
