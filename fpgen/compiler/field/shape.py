"""What is special about a prime, found from its value alone."""

from dataclasses import dataclass
from functools import cached_property

from fpgen.compiler.signed_digits import signed_digits

_MOST_SOLINAS_TERMS = 7


def _twos(value: int) -> int:
    return (value & -value).bit_length() - 1


@dataclass(frozen=True)
class Shape:
    """Every prime is both 2^bits - gap and 2^twos * cofactor + sign. The sizes say which form is of use."""

    prime: int

    @property
    def bits(self) -> int:
        return self.prime.bit_length()

    @property
    def gap(self) -> int:
        return (1 << self.bits) - self.prime

    @property
    def sign(self) -> int:
        return -1 if self.prime % 4 == 3 else 1

    @property
    def twos(self) -> int:
        return _twos(self.prime - self.sign)

    @property
    def cofactor(self) -> int:
        return (self.prime - self.sign) >> self.twos

    @property
    def is_pseudo_mersenne(self) -> bool:
        return self.gap.bit_length() <= self.bits // 2

    @property
    def folds(self) -> bool:
        """Whether replacing 2^bits by the gap shortens a number by a good part of the prime's length."""
        return 4 * self.gap.bit_length() <= 3 * self.bits

    @cached_property
    def is_solinas(self) -> bool:
        return len(signed_digits(self.prime)) <= _MOST_SOLINAS_TERMS

    def describe(self) -> list[str]:
        """The special forms that the prime has, as text."""
        forms = []
        if self.is_pseudo_mersenne:
            forms.append(f"{'Mersenne' if self.gap == 1 else 'pseudo-Mersenne'}: 2^{self.bits} - {self.gap}")
        if self.is_solinas and self.gap > 1:
            terms = [f"{'+' if s > 0 else '-'} {f'2^{e}' if e else 1}" for s, e in reversed(signed_digits(self.prime))]
            forms.append(f"Solinas: {' '.join(terms)[2:]}")
        if self.twos >= 16 and self.cofactor > 1:
            sign = "+" if self.sign > 0 else "-"
            forms.append(f"Montgomery-friendly: 2^{self.twos} * f {sign} 1, f of {self.cofactor.bit_length()} bits")
        return forms or ["no special form"]
