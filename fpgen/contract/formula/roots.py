"""Tonelli and Shanks's square root with a fixed number of steps, as lines of a program."""

from dataclasses import dataclass
from itertools import count

import gmpy2

from fpgen.contract.formula.rings import Constants, Pair

_MOST_PLAIN_ROUNDS, _MOST_ON_TWO_LEVELS = 16, 144


@dataclass(frozen=True)
class Tonelli:
    """The field has 2^twos * q + 1 elements, with q odd."""

    field: Constants
    twos: int
    exponent: int  # (q - 1) / 2
    unity: Pair[int]  # of order 2^twos

    @staticmethod
    def over_fp(prime: int) -> "Tonelli":
        no_square = next(n for n in count(2) if gmpy2.legendre(n, prime) < 0)
        return Tonelli._of(Constants(prime, 0), prime, Pair(no_square, 0))

    @staticmethod
    def over_fp2(prime: int, nonresidue: int) -> "Tonelli":
        real = next(n for n in count() if gmpy2.legendre(n * n - nonresidue, prime) < 0)
        return Tonelli._of(Constants(prime, nonresidue), prime**2, Pair(real, 1))

    @staticmethod
    def _of(field: Constants, size: int, no_square: Pair[int]) -> "Tonelli":
        twos = gmpy2.bit_scan1(size - 1)
        odd = (size - 1) >> twos
        return Tonelli(field, twos, odd // 2, field.power(no_square, odd))

    @property
    def constants(self) -> dict[str, Pair[int]]:
        """Those that the lines name. Each is a root of unity, by its order's logarithm."""
        heights = sorted(set(self._heights(self.twos - 1))) if self.twos > 1 else []
        return {f"unity{height + 1}": self.field.power(self.unity, 1 << (self.twos - 1 - height)) for height in heights}

    def to_sign(self, error: str) -> list[str]:
        """From x^q to 1 or -1, as x is a square or not."""
        return _squared(error, str(self.twos - 1), "j") if self.twos > 1 else []

    def root(self, result: str, x: str) -> list[str]:
        """Where x is no square, the result is no root."""
        return [f"guess = {x}^{self.exponent}", *self.root_from(result, x, "guess")]

    def root_from(self, result: str, x: str, power: str) -> list[str]:
        """Given x to the `exponent`."""
        first = f"{result} = {power}*{x}"
        if self.twos == 1:
            return [first]
        return [first, f"error0 = {power}*{result}", f"turn0 = unity{self.twos}", *_rounds(result, self.twos - 1, 0)]

    def _heights(self, rounds: int) -> list[int]:
        if not (group := _group(rounds)):
            return [rounds]
        return [rounds, *self._heights(group), *self._heights(rounds % group)[1:]]


def _group(rounds: int) -> int:
    """How many rounds share one climb, or 0 if each climbs from the error itself."""
    if rounds <= _MOST_PLAIN_ROUNDS:
        return 0
    return int(gmpy2.isqrt(2 * rounds) if rounds <= _MOST_ON_TWO_LEVELS else gmpy2.iroot(rounds**2, 3)[0])


def _rounds(result: str, rounds: int, level: int) -> list[str]:
    """Each keeps result^2 = x*error0, and halves the error's order. For that it looks at a power of the error that is
    1 or -1. A group of rounds keeps a power on the way there, on a level of its own, and saves most of the squarings.
    """
    counter, inner, group = f"round{level}", level + 1, _group(rounds)
    if group:
        body = [
            f"error{inner}, turn{inner} = error{level}, unity{group + 1}",
            *_squared(f"error{inner}", f"{group}*{counter} + {rounds % group}", "j"),
            *_rounds(result, group, inner),
        ]
        rest = _rounds(result, rounds % group, level) if rounds % group else []
        return [f"for {counter} = {rounds // group - 1} downto 0:", *_indented(body), *rest]
    body = [
        f"test = error{level}",
        *(_squared("test", counter, "j") if rounds > 1 else []),
        "is_clear = test == 1",
        f"{result} = select(is_clear, {result}, {result}*turn0)",
    ]
    for one in range(inner):
        body += [f"turn{one} = turn{one}^2", f"error{one} = select(is_clear, error{one}, error{one}*turn{one})"]
    return [f"for {counter} = {rounds - 1} downto 0:", *_indented(body)] if rounds > 1 else body


def _squared(name: str, times: str, counter: str) -> list[str]:
    return [f"for {counter} = 1 to {times}:", f"  {name} = {name}^2"]


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
