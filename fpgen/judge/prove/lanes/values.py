"""Words as integers. Each word is congruent to its value modulo 2^64, and the value has bounds.

Only a remainder is a new unknown. A quotient is defined by it, so whatever a carry takes from one word cancels against
what it gives the next.
"""

from dataclasses import dataclass, field
from itertools import count

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.lanes import LIMB_BITS
from fpgen.judge.prove.lanes.cpu import LaneTerm
from fpgen.judge.prove.symbolic.terms import Unproved, ones

_ages = count()


@dataclass(eq=False, slots=True)
class LaneValue:
    """
    | kind | is |
    |---|---|
    | constant, unknown | anything within its bounds |
    | sum | the sum of its `terms`, over 2^`bits`, which divides it |
    | product | that of its two `terms`, whose factors are 1 |
    | remainder | that of its one term, modulo 2^`bits` |
    | sign | -1 if its one term is negative, or else 0 |
    | select | its second term if the first is -1, and its third if that is 0 |
    """

    kind: str
    least: int
    most: int
    terms: tuple[tuple[int, "LaneValue"], ...] = ()
    bits: int = 0
    age: int = field(default_factory=_ages.__next__)  # above those of its terms

    @property
    def constant(self) -> int | None:
        return self.least if self.least == self.most else None


def constant(number: int) -> LaneValue:
    return LaneValue("constant", number, number)


def combination(*terms: tuple[int, LaneValue], bits: int = 0) -> LaneValue:
    terms = tuple((factor, value) for factor, value in terms if factor and value.constant != 0)
    if len(terms) == 1 and terms[0][0] == 1 and not bits:
        return terms[0][1]
    least = sum(factor * (value.least if factor > 0 else value.most) for factor, value in terms)
    most = sum(factor * (value.most if factor > 0 else value.least) for factor, value in terms)
    return LaneValue("sum", ceil_div(least, 1 << bits), most >> bits, terms, bits)


class LaneValues:
    def __init__(self) -> None:
        self.of_word: dict[LaneTerm, LaneValue] = {}
        self._remainders: dict[tuple[LaneValue, int, int], LaneValue] = {}
        self._products: dict[frozenset[LaneValue], LaneValue] = {}

    def of(self, word: LaneTerm | int) -> LaneValue:
        if isinstance(word, int):
            return constant(word - ((word >> 63) << 64))
        pending, found = [word], set[LaneTerm]()
        while pending:
            if (next_word := pending.pop()) not in self.of_word and next_word not in found:
                found.add(next_word)
                pending += [operand for operand in next_word.operands if isinstance(operand, LaneTerm)]
        for new in sorted(found, key=lambda one: one.age):
            self.of_word[new] = self._translate(new)
        return self.of_word[word]

    def _translate(self, word: LaneTerm) -> LaneValue:
        operands = [self.of_word[one] if isinstance(one, LaneTerm) else self.of(one) for one in word.operands]
        match word.operator, operands:
            case "copy", [x]:
                return x
            case "add", [x, y]:
                return combination((2, x)) if x is y else combination((1, x), (1, y))
            case "subtract", [x, y]:
                return combination((1, x), (-1, y))
            case "left", [x, bits]:
                return combination((1 << bits.least, x))
            case "right" | "signed", [x, bits]:
                return self._shifted(x, bits.least, -(1 << 63) if word.operator == "signed" else 0)
            case "and", [x, y]:
                x, mask = (y, x.constant) if y.constant is None else (x, y.constant)
                if mask is None or mask < 0 or mask != ones(mask.bit_length()):
                    raise Unproved("it masks a word with something other than a run of low bits")
                return self.remainder(x, mask.bit_length())
            case "low" | "high", [total, x, y]:
                product = self._product(self.remainder(x, LIMB_BITS), self.remainder(y, LIMB_BITS))
                half = self.remainder if word.operator == "low" else self.quotient
                return combination((1, total), (1, half(product, LIMB_BITS)))
            case "select", [mask, if_set, if_clear] if mask.least >= -1 and mask.most <= 0:
                least, most = min(if_set.least, if_clear.least), max(if_set.most, if_clear.most)
                return LaneValue("select", least, most, ((1, mask), (1, if_set), (1, if_clear)))
        raise Unproved("it selects by a word that is not all ones or all zeros")

    def _shifted(self, x: LaneValue, bits: int, least: int) -> LaneValue:
        """The word holds the value itself only if that lies in the range that the shift reads it in."""
        if x.least < least or x.most >= least + (1 << 64):
            raise Unproved("it shifts a word that may have overflowed")
        if least and bits == 63:
            return LaneValue("sign", x.least >> bits, x.most >> bits, ((1, x),))
        return self.quotient(x, bits)

    def _product(self, x: LaneValue, y: LaneValue) -> LaneValue:
        for one, other in ((x, y), (y, x)):
            if other.constant is not None:
                return combination((other.constant, one))
        product = LaneValue("product", x.least * y.least, x.most * y.most, ((1, x), (1, y)))  # neither is negative
        return self._products.setdefault(frozenset((x, y)), product)

    def quotient(self, x: LaneValue, bits: int) -> LaneValue:
        terms = ((1, x), (-1, self.remainder(x, bits)))
        return LaneValue("sum", x.least >> bits, x.most >> bits, terms, bits)

    def remainder(self, x: LaneValue, bits: int) -> LaneValue:
        if x.least >> bits != x.most >> bits and x.kind == "sum" and not x.bits:
            # Montgomery's carry rounds up: (y - 1) mod 2^k is 2^k - 1 less the remainder of -y.
            match sorted(x.terms, key=lambda term: term[1].constant is not None):
                case [(1, y), (1, addend)] if addend.constant == ones(bits):
                    return combination((1, addend), (-1, self._remainder_of(-1, y, bits)))
        return self._remainder_of(1, x, bits)

    def _remainder_of(self, factor: int, x: LaneValue, bits: int) -> LaneValue:
        """That of factor * x. Those that are equal by the rules of congruence become one unknown."""
        while factor := factor % (1 << bits):
            for signed in (factor, factor - (1 << bits)):
                if (block := (signed * x.least) >> bits) == (signed * x.most) >> bits:
                    return combination((signed, x), (-block, constant(1 << bits)))
            if zeros := (factor & -factor).bit_length() - 1:
                return combination((1 << zeros, self._remainder_of(factor >> zeros, x, bits - zeros)))
            is_multiple = x.kind == "sum" and len(x.terms) == 1 and not x.bits
            if not (is_multiple or (x.kind == "remainder" and x.bits >= bits)):
                unknown = LaneValue("remainder", 0, ones(bits), ((factor, x),), bits)
                return self._remainders.setdefault((x, factor, bits), unknown)
            factor, x = factor * x.terms[0][0], x.terms[0][1]
        return constant(0)
