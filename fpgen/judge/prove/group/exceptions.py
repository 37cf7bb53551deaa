"""For a program that may fail: show that it does wherever P is infinite, or a chord is given points with one x."""

from collections.abc import Mapping
from itertools import count

from fpgen.contract.curve import Curve
from fpgen.contract.formula import Definition, Pair, meaning_of
from fpgen.contract.formula.interpreter import Domain, Interpreter
from fpgen.contract.formula.procedure import Inclusion, Procedure
from fpgen.judge.prove.group.laws import products
from fpgen.judge.prove.group.runner import laws_of
from fpgen.judge.prove.symbolic.terms import Unproved

_ALL = -1


class _Zeros(Domain[int, int]):
    """Each exception is a bit. An element is those that make it 0, and a flag those that make it true."""

    def constant(self, value: Pair[int]) -> int:
        return _ALL if value == (0, 0) else 0

    def arithmetic(self, mnemonic: str, *operands: int) -> int:
        return operands[0] | operands[-1] if mnemonic == "multiply" else operands[0] & operands[-1]

    def power(self, base: int, exponent: int) -> int:
        return base if exponent else 0

    def select(self, flag: int, if_true: int, if_false: int) -> int:
        return if_true & if_false

    def truth(self, value: bool) -> int:
        return 0

    def logic(self, mnemonic: str, x: int, y: int) -> int:
        return 0

    def test(self, mnemonic: str, x: int) -> int:
        return x if mnemonic == "is_zero" else 0

    def bit(self, scalar: str, position: int) -> int:
        return 0


class _Runner(Interpreter[int, int]):
    """At the first exception the operands are still points, so the law holds for each result that has no coordinate."""

    def __init__(self, procedure: Procedure, curve: Curve) -> None:
        super().__init__(procedure, _Zeros())
        self._curve, self.numbers = curve, count(1)

    def include(self, inclusion: Inclusion) -> None:
        super().include(inclusion)
        for law in (law for law in laws_of(inclusion.definition, self._curve) if law.rule == "chord"):
            exception = 1 << next(self.numbers)
            for variable, term in zip(inclusion.outputs, products(law.outputs)):
                self.values[variable] |= exception if "h" in term.units and not term.coordinates else 0


def require_failure_at_exceptions(definition: Definition, curve: Curve) -> None:
    runner = _Runner(meaning_of(definition, curve.prime, None).procedure, curve)
    given: Mapping[str, int] = dict(zip(definition.input_names, (0, 0, 1), strict=True))
    failed = runner.precompute().call(given)[definition.returns]
    if failed != (1 << next(runner.numbers)) - 1:
        raise Unproved("it is not shown to fail where P is infinite, or points that it adds are equal or opposite")
