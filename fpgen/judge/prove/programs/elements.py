"""Elements as expressions in a program's inputs, in a normal form. Equal values are equal in the field."""

from dataclasses import dataclass

import gmpy2

from fpgen.contract.formula import Pair
from fpgen.contract.formula.interpreter import Domain
from fpgen.contract.formula.rings import Constants
from fpgen.judge.prove.programs.bits import FALSE, TRUE, Booleans, Literal
from fpgen.judge.prove.symbolic.terms import Terms, Unproved

_ONE = Pair(1, 0)


@dataclass(frozen=True, slots=True)
class Power:
    """An expression, by its number, to an exponent from 1 to the size of the field less 1."""

    base: int
    exponent: int = 1


Value = Pair[int] | Power


class Expressions(Domain[Value, Literal]):
    def __init__(self, prime: int, nonresidue: int, degree: int, terms: Terms, bits: Booleans) -> None:
        if not gmpy2.is_prime(prime) or (degree == 2 and gmpy2.legendre(nonresidue, prime) != -1):
            raise Unproved("the manifest describes no field")
        self._field, self._order = Constants(prime, nonresidue), prime**degree - 1
        self._terms, self.bits = terms, bits
        self._numbers: dict[tuple[object, ...], int] = {}
        self._scalings: dict[Value, tuple[Pair[int], Value]] = {}  # of each product with a constant: its factors

    def expression(self, *content: object) -> Power:
        return Power(self._numbers.setdefault(content, len(self._numbers)))

    def constant(self, value: Pair[int]) -> Value:
        return value

    def arithmetic(self, mnemonic: str, *operands: Value) -> Value:
        if all(isinstance(operand, Pair) for operand in operands):
            folded: Value = getattr(self._field, mnemonic)(*operands)
            return folded
        if mnemonic == "inverse":  # by Fermat's little theorem
            return self.power(operands[0], self._order - 1)
        if mnemonic == "multiply":
            return self._product(*operands)
        if mnemonic == "subtract" and operands[1] == (0, 0):
            return operands[0]
        if mnemonic == "add":  # a small factor may be additions
            (first, x), (second, y) = (self._scalings.get(one, (_ONE, one)) for one in operands)
            if x == y:
                return self._product(self._field.add(first, second), x)
        return self.expression(mnemonic, frozenset(operands) if mnemonic == "add" else operands)

    def _product(self, x: Value, y: Value) -> Value:
        x, y = (y, x) if isinstance(y, Pair) else (x, y)
        if isinstance(x, Pair):
            factor, y = self._scalings.get(y, (_ONE, y))
            if (factor := self._field.multiply(x, factor)) == _ONE:
                return y
            self._scalings[product := self.expression("scale", factor, y)] = factor, y
            return product
        if isinstance(y, Power) and x.base == y.base:
            return self.power(Power(x.base), x.exponent + y.exponent)
        return self.expression("multiply", frozenset([x, y]))

    def power(self, base: Value, exponent: int) -> Value:
        if isinstance(base, Pair):
            return self._field.power(base, exponent)
        return Power(base.base, 1 + (base.exponent * exponent - 1) % self._order) if exponent else _ONE

    def select(self, flag: Literal, if_true: Value, if_false: Value) -> Value:
        if_set, if_clear = (if_false, if_true) if flag % 2 else (if_true, if_false)
        if flag <= TRUE or if_set == if_clear:
            return if_clear
        return self.expression("select", flag // 2, if_set, if_clear)

    def truth(self, value: bool) -> Literal:
        return TRUE if value else FALSE

    def logic(self, mnemonic: str, x: Literal, y: Literal) -> Literal:
        return {"and": self.bits.both, "or": self.bits.either, "xor": self.bits.differ}[mnemonic](x, y)

    def test(self, mnemonic: str, x: Value) -> Literal:
        if isinstance(x, Pair):
            return self.truth(x == (0, 0) if mnemonic == "is_zero" else x.real % 2 == 1)
        return self.bits.atom((mnemonic, x))

    def bit(self, scalar: str, position: int) -> Literal:
        return self.bits.of(self._terms.free(("scalar", scalar, position // 8), 8), 8)[position % 8]
