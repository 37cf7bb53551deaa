"""AND, OR and XOR as polynomials, where an operand is a mask or the two share no bit. Otherwise only bounds remain."""

from fpgen.judge.prove.algebra.kernel.variables import Variables
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.symbolic.terms import BITWISE, ones

_MOST_BITS = 3


class Bitwise:
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._xor_of: dict[object, dict[object, Poly]] = {}  # results that are the XOR of several words

    def apply(self, operator: str, x: Poly, y: Poly, bits: int) -> Poly:
        """Both operands lie in [0, 2^bits)."""
        x, y = self._variables.reduced(x), self._variables.reduced(y)
        result = self._apply(operator, x, y, bits)
        if operator == "xor" and len(words := self._uncancelled(x, y)) > 1 and result.constant is None:
            self._xor_of.setdefault(result.key, words)
        return result

    def _uncancelled(self, x: Poly, y: Poly) -> dict[object, Poly]:
        left, right = (self._xor_of.get(word.key, {word.key: word} if word else {}) for word in (x, y))
        return {key: word for key, word in (left | right).items() if (key in left) != (key in right)}

    def _apply(self, operator: str, x: Poly, y: Poly, bits: int) -> Poly:
        """The result is right wherever both operands lie in [0, 2^bits)."""
        if operator == "xor" and len(words := self._uncancelled(x, y)) <= 1:
            return Poly.weighted((1, word) for word in words.values())
        if x.constant is not None and y.constant is not None:
            return Poly.of(BITWISE[operator](x.constant, y.constant))
        if x == y:
            return x
        for rule in (self._with_zero_or_ones, self._by_cases, self._with_constant, self._disjoint):
            for one, other in ((x, y), (y, x)):
                if (result := rule(operator, one, other, bits)) is not None:
                    return result
        return self._opaque(operator, x, y, bits)

    @staticmethod
    def _with_zero_or_ones(operator: str, x: Poly, y: Poly, bits: int) -> Poly | None:
        if x.constant == 0:
            return x if operator == "and" else y
        if x.constant == ones(bits):
            return {"and": y, "or": x, "xor": x - y}[operator]
        return None

    def _by_cases(self, operator: str, x: Poly, y: Poly, bits: int) -> Poly | None:
        """Try both values of a bit that makes x a mask, or a word under a mask."""
        candidates = sorted(filter(self._variables.is_bit, x.variables), reverse=True)
        if not 0 < len(candidates) <= _MOST_BITS:
            return None
        cases = [(bit, [x.substituted({bit: value}) for value in (0, 1)]) for bit in candidates]
        useful = [case for case in cases if any(arm.constant in (0, ones(bits)) for arm in case[1])]
        useful += [case for case in cases if operator == "xor" and all(arm.alone is not None for arm in case[1])]
        if not useful and len(candidates) < len(x.variables):
            return None
        bit, arms = (useful or cases)[0]
        clear, taken = (self._apply(operator, arms[value], y.substituted({bit: value}), bits) for value in (0, 1))
        return clear + Poly.variable(bit) * (taken - clear)

    def _with_constant(self, operator: str, x: Poly, y: Poly, bits: int) -> Poly | None:
        """For a constant x whose ones are adjacent."""
        if (mask := x.constant) is None or mask <= 0:
            return None
        start, stop = (mask & -mask).bit_length() - 1, mask.bit_length()
        if mask != ones(stop) - ones(start):
            return None
        above = self._variables.split(y, start)[1] if start else y
        common = (above if stop == bits else self._variables.split(above, stop - start)[0]) * (1 << start)
        return {"and": common, "or": x + y - common, "xor": x + y - common * 2}[operator]

    def _disjoint(self, operator: str, x: Poly, y: Poly, bits: int) -> Poly | None:
        if self._variables.interval(y)[1] < x.content & -x.content:
            return Poly() if operator == "and" else x + y
        return None

    def _opaque(self, operator: str, x: Poly, y: Poly, bits: int) -> Poly:
        intervals = [self._variables.interval(word) for word in (x, y)]
        least = [min(max(0, interval[0]), ones(bits)) for interval in intervals]
        most = [min(max(0, interval[1]), ones(bits)) for interval in intervals]
        if operator == "and":
            return Poly.variable(self._variables.new(0, min(most)))
        return Poly.variable(self._variables.new(max(least) if operator == "or" else 0, ones(max(most).bit_length())))
