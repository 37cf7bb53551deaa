"""Calls of the C helpers with their right answers, from Python's integers. For `fpgen verify` and the self-test."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import Literal, NamedTuple

import gmpy2

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.helpers import is_third_edition
from fpgen.contract.manifest import Manifest
from fpgen.contract.operands import OperandSource

Numbers = tuple[int, ...]
"""What some elements stand for."""

Input = Numbers | bytes | int
Order = Literal["little", "big"]
_FLAGS = (0x100, 0, 1)
_EXPONENT_BYTES = 3  # but for one call with as many as p has


class Case(NamedTuple):
    inputs: Sequence[Input]  # for each parameter that is read
    results: Sequence[Numbers | bytes] = ()  # the outputs, end to end, must be one of these
    returns: int | None = None  # for a helper with an output, 1 stands for any number but 0


class HelperCases:
    """Each method gives the calls for one number. Their lengths do not depend on it, so neither may their trace."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest, self._prime = manifest, manifest.prime
        self._source = OperandSource(manifest, "helpers")
        self._size = ceil_div(manifest.prime.bit_length(), 8)
        self._non_square = next(n for n in count(2) if gmpy2.jacobi(n, self._prime) < 0)
        self._square_of_i = manifest.square_of_i or 0
        self._typical = (manifest.prime * 5) // 7

    def of(self, helper: str, numbers: int) -> Iterator[Case]:
        """The first call is a typical one. Zero comes next, since a large prime gets few calls."""
        prime, unscale = self._prime, pow(self._manifest.radix, -1, self._prime)
        first = [self._typical, 0, prime - unscale, 1, unscale, prime - 1]
        drawn = [(self._source.below(prime) * unscale) % prime for _ in range(numbers)]
        exponent = self._manifest.powers.get(helper)
        cases: Callable[[int], Iterator[Case]] = (
            getattr(self, f"_{helper}") if exponent is None else partial(self._fixed_power, exponent)
        )
        for x in (first + drawn)[:numbers]:
            yield from cases(x)

    def stored(self, number: int) -> int:
        """Any of the forms below the bound."""
        least = (number * self._manifest.radix) % self._prime
        forms = range(least, self._manifest.bound, self._prime)
        return forms[-1] if self._source.below(1 << 16) % 3 else forms[0]

    def _other(self) -> int:
        return self._source.below(self._prime)

    def _near(self, x: int) -> int:
        """A number whose stored form differs in one bit."""
        prime, radix = self._prime, self._manifest.radix
        flipped = ((x * radix) % prime) ^ (1 << self._source.below(prime.bit_length()))
        return (flipped * pow(radix, -1, prime)) % prime

    def _bytes(self, x: int, length: int) -> bytes:
        """Zeros for 0, and all ones for -1."""
        number = {0: 0, self._prime - 1: 256**length - 1}.get(x, self._source.below(256**length))
        return number.to_bytes(length, "little")

    def _inverse(self, x: int) -> int:
        return x and pow(x, -1, self._prime)

    def _from_bytes(self, x: int, order: Order = "little") -> Iterator[Case]:
        yield Case([x.to_bytes(self._size, order)], [(x,)], 0)
        yield Case([min(self._prime + x, 256**self._size - 1).to_bytes(self._size, order)], [(0,)], 1)

    def _to_bytes(self, x: int, order: Order = "little") -> Iterator[Case]:
        yield Case([(x,)], [x.to_bytes(self._size, order)])

    def _from_be_bytes(self, x: int) -> Iterator[Case]:
        return self._from_bytes(x, "big")

    def _to_be_bytes(self, x: int) -> Iterator[Case]:
        return self._to_bytes(x, "big")

    def _reduce_bytes(self, x: int) -> Iterator[Case]:
        for length in (self._size + 1, 0, 1, self._size - 1, self._size, 2 * self._size, 3 * self._size + 2):
            data = self._bytes(x, length)
            yield Case([data, length], [(int.from_bytes(data, "little") % self._prime,)])

    def _from_uint(self, x: int) -> Iterator[Case]:
        for k in (0xFEDC_BA98_7654_3211, x % (1 << 64), int.from_bytes(self._bytes(x, 8), "little")):
            yield Case([k], [(k % self._prime,)])

    def _is_zero(self, x: int) -> Iterator[Case]:
        yield Case([(x,)], returns=int(x == 0))
        yield Case([(0,)], returns=1)

    def _equal(self, x: int) -> Iterator[Case]:
        for y in (x, self._near(x)):
            yield Case([(x,), (y,)], returns=int(x == y))

    def _is_odd(self, x: int) -> Iterator[Case]:
        yield Case([(x,)], returns=x % 2)

    def _inv(self, x: int) -> Iterator[Case]:
        yield Case([(x,)], [(self._inverse(x),)])

    def _batch_inv(self, x: int) -> Iterator[Case]:
        batches = [(self._other(), x, self._other()) if x else (0, self._typical, 0)]
        for numbers in batches + ([(), (x,)] if x == self._typical else []):
            yield Case([numbers, len(numbers)], [tuple(map(self._inverse, numbers))])

    def _pow(self, x: int) -> Iterator[Case]:
        exponents = [b"\xa7\x0f\x5c", self._bytes(x, _EXPONENT_BYTES), b""]
        for exponent in exponents + ([self._bytes(x, self._size + 1)] if x == self._typical else []):
            result = pow(x, int.from_bytes(exponent, "little"), self._prime)
            yield Case([(x,), exponent, len(exponent)], [(result,)])

    def _fixed_power(self, exponent: int, x: int) -> Iterator[Case]:
        yield Case([(x,)], [(pow(x, exponent, self._prime),)])

    def _roots(self, root: Numbers) -> list[Numbers]:
        """Of a root and its negative, those that the folder may give."""
        both = [root, tuple(-part % self._prime for part in root)]
        even = [one for one in both if next(filter(None, one), 0) % 2 == 0]
        return even if is_third_edition(self._manifest.helpers) else both

    def _sqrt(self, x: int) -> Iterator[Case]:
        prime = self._prime
        yield Case([((x * x) % prime,)], self._roots((x,)), 0)
        if x:
            yield Case([((x * x * self._non_square) % prime,)], [(0,)], 1)

    def _is_square(self, x: int) -> Iterator[Case]:
        return (Case(case.inputs, returns=int(not case.returns)) for case in self._sqrt(x))

    def _fp2_equal(self, x: int) -> Iterator[Case]:
        y = self._other()
        for other in ((x, y), (self._near(x), y), (x, self._near(y))):
            yield Case([(x, y), other], returns=int(other == (x, y)))

    def _norm(self, real: int, imaginary: int) -> int:
        return (real * real - self._square_of_i * imaginary * imaginary) % self._prime

    def _fp2_inv(self, x: int) -> Iterator[Case]:
        y = x and self._other()
        yield Case([(x, y)], [self._pair_inverse(x, y)])

    def _scaled(self, numbers: Numbers, factor: int) -> Numbers:
        return tuple((number * factor) % self._prime for number in numbers)

    def _pair_inverse(self, x: int, y: int) -> Numbers:
        return self._scaled((x, -y), self._inverse(self._norm(x, y)))

    def _pair_product(self, a: Numbers, b: Numbers) -> Numbers:
        return self._scaled((a[0] * b[0] + self._square_of_i * a[1] * b[1], a[0] * b[1] + a[1] * b[0]), 1)

    def _fp2_sqrt(self, x: int) -> Iterator[Case]:
        """A square that lies in F_p has a real root or an imaginary one, and each takes its own way."""
        prime = self._prime
        for real, imaginary in dict.fromkeys([(x, x and self._other()), (x, 0), (0, x)]):
            square = ((real * real + self._square_of_i * imaginary * imaginary) % prime, (2 * real * imaginary) % prime)
            yield Case([square], self._roots((real, imaginary)), 0)
        if x:
            real = next(n % prime for n in count(self._other()) if gmpy2.jacobi(self._norm(n, x), prime) < 0)
            yield Case([(real, x)], [(0, 0)], 1)

    def _fp2_is_square(self, x: int) -> Iterator[Case]:
        first, *others = self._fp2_sqrt(x)
        return (Case(case.inputs, returns=int(not case.returns)) for case in (first, *others[-1:]))

    def _copy(self, x: int) -> Iterator[Case]:
        yield Case([(x,)], [(x,)])

    def _wipe(self, x: int) -> Iterator[Case]:
        for length in (self._size, 0, 1, self._size + 3):
            yield Case([length], [bytes(length)])

    def _fp2_half(self, x: int) -> Iterator[Case]:
        a = (x, self._other())
        yield Case([a], [self._scaled(a, self._inverse(2))])

    def _fp2_mul_small(self, x: int) -> Iterator[Case]:
        for k in (0xFEDC_BA98, 0, 0xFFFF_FFFF):
            a = (x, self._other())
            yield Case([a, k], [self._scaled(a, k)])

    def _fp2_select(self, x: int) -> Iterator[Case]:
        for flag in _FLAGS:
            a, b = (x, self._other()), (self._other(), self._other())
            yield Case([a, b, flag], [a if flag else b])

    def _fp2_cswap(self, x: int) -> Iterator[Case]:
        for flag in _FLAGS:
            a, b = (x, self._other()), (self._other(), self._other())
            yield Case([a, b, flag], [b + a if flag else a + b])

    def _fp2_is_zero(self, x: int) -> Iterator[Case]:
        for a in ((x, 0), (0, x), (0, 0)):
            yield Case([a], returns=int(not any(a)))

    def _fp2_pow(self, x: int) -> Iterator[Case]:
        for exponent in (b"\xa7\x0f\x5c", self._bytes(x, _EXPONENT_BYTES), b""):
            a, number = (x, x and self._other()), int.from_bytes(exponent, "little")
            result: Numbers = (1, 0)
            for bit in f"{number:b}":
                result = self._pair_product(result, result)
                result = self._pair_product(result, a) if bit == "1" else result
            yield Case([a, exponent, len(exponent)], [result])

    def _fp2_batch_inv(self, x: int) -> Iterator[Case]:
        first, second = (0, x), (self._other(), self._other())
        yield Case([first + second, 2], [self._pair_inverse(*first) + self._pair_inverse(*second)])
        if x == self._typical:
            yield Case([(), 0], [()])

    def _pair_bytes(self, a: Numbers) -> bytes:
        return b"".join(part.to_bytes(self._size, "little") for part in a)

    def _fp2_from_bytes(self, x: int) -> Iterator[Case]:
        y = self._other()
        yield Case([self._pair_bytes((x, y))], [(x, y)], 0)
        for a in ((self._prime, x), (x, self._prime)):
            yield Case([self._pair_bytes(a)], [(0, 0)], 1)

    def _fp2_to_bytes(self, x: int) -> Iterator[Case]:
        a = (x, self._other())
        yield Case([a], [self._pair_bytes(a)])
