"""Primes of a shape: walk a grid of values, drop what has a small factor, and test the rest."""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import gmpy2

from fpgen.base.errors import InputError
from fpgen.base.workers import run_all
from fpgen.explore.ranges import Axis, parse_axis, parse_variable
from fpgen.spec.document import blamed_on
from fpgen.spec.expression import SIGN, Expression, Values, ascii_form, evaluator, is_condition, is_prime, names_in
from fpgen.spec.parser import parse_condition, parse_expression
from fpgen.spec.wording import quoted

LONGEST_SECONDS = 4 * 3600
_SAMPLES = 400
_CHUNK_SECONDS = 0.2
_MOST_CHUNKS = 5000
_SECONDS_PER_POINT = 6e-6
_SECONDS_PER_TEST = 3e-4  # of one 1,024-bit number
_SMALL_PRIMES = gmpy2.primorial(47)


@dataclass(frozen=True)
class Found:
    prime: int
    expression: str
    where: dict[str, int]


@dataclass(frozen=True)
class PrimeSearch:
    shape: Expression
    axes: dict[str, Axis]
    bits: Axis | None
    conditions: tuple[Expression, ...]  # these may call the candidate `p`

    @staticmethod
    def parse(shape: str, where: Sequence[str], bits: str | None = None, require: Sequence[str] = ()) -> "PrimeSearch":
        with blamed_on(f"the shape {quoted(shape)}"):
            expression = parse_expression(shape, signs=True)
        axes: dict[str, Axis] = {}
        for text in where:
            with blamed_on(f"--where {quoted(text)}"):
                name, axis = parse_variable(text)
                if name in axes:
                    raise InputError(f"{name} is given twice; join its values with a comma")
                axes[name] = axis
        names = names_in(expression)
        if missing := sorted(names - {SIGN, *axes}):
            raise InputError(f"the shape uses {missing[0]}, which has no values; add --where {missing[0]}=1..100")
        if unused := sorted(axes.keys() - names):
            raise InputError(f"--where gives {unused[0]}, which the shape does not use; check its spelling")
        if SIGN in names:
            axes[SIGN] = Axis((range(-1, 2, 2),))
        with blamed_on("--bits"):
            sizes = None if bits is None else parse_axis(bits)
        return PrimeSearch(expression, axes, sizes, tuple(_condition(text, {"p", *axes}) for text in require))

    @property
    def size(self) -> int:
        return math.prod(axis.size for axis in self.axes.values())

    def candidates(self, indices: Iterable[int]) -> Iterator[tuple[int, Values]]:
        """The values at these points of the grid that meet every condition."""
        shape, conditions = evaluator(self.shape), [evaluator(condition) for condition in self.conditions]
        axes = [(name, axis.size, axis.at) for name, axis in reversed(self.axes.items())]
        for index in indices:
            values = {}
            for name, size, at in axes:
                index, position = divmod(index, size)
                values[name] = at(position)
            try:
                n = shape(values)
                if n > 1 and (self.bits is None or n.bit_length() in self.bits):
                    named = {"p": n} | values
                    if all(condition(named) for condition in conditions):
                        yield n, values
            except InputError:  # no integer within the limits here, as with a negative exponent
                continue

    def scan(self, indices: range) -> list[Found]:
        return [
            Found(int(n), ascii_form(self.shape, values), {name: values[name] for name in self.axes if name != SIGN})
            for n, values in self.candidates(indices)
            if _survives_sieve(n) and is_prime(n)
        ]

    def seconds(self) -> float:
        """A rough time on one core, from a fixed sample of the grid and not from a clock."""
        draw = random.Random(0)
        sample = self.candidates(draw.randrange(self.size) for _ in range(_SAMPLES))
        # About one number in ten survives the sieve.
        tests = sum((n.bit_length() / 1024) ** 2.6 for n, _ in sample) / _SAMPLES / 10
        return min(self.size, 10**100) * (_SECONDS_PER_POINT + tests * _SECONDS_PER_TEST)


def _condition(text: str, known: set[str]) -> Expression:
    with blamed_on(f"--require {quoted(text)}"):
        condition = parse_condition(text)
        if not is_condition(condition):
            raise InputError("this compares nothing; write something like `x % 64 == 0` or `is_prime(2*p + 1)`")
        if missing := sorted(names_in(condition) - known):
            raise InputError(f"{missing[0]} has no values; use one of {', '.join(sorted(known))}")
    return condition


@cache
def _sieve(bits: int) -> int:
    """The product of the primes that are cheaper to divide by than to leave to the test."""
    return gmpy2.primorial(min(1 << (2 * bits.bit_length() - 5), 1 << 22))


def _survives_sieve(n: int) -> bool:
    if n.bit_length() <= 64:
        return True
    return gmpy2.gcd(n, _SMALL_PRIMES) == 1 and gmpy2.gcd(n, _sieve(1 << (n.bit_length().bit_length() - 1))) == 1


def find_primes(
    search: PrimeSearch, jobs: int | None = 1, progress: Callable[[int, int], None] | None = None, force: bool = False
) -> list[Found]:
    """Each prime once, in increasing order."""
    seconds = search.seconds()
    if seconds > LONGEST_SECONDS and not force:
        size = f"{search.size:,}" if search.size < 10**24 else f"about 2^{search.size.bit_length()}"
        raise InputError(
            f"the search is too large: {size} candidates, or roughly {seconds / 3600:.2g} hours on one core; "
            "narrow --where, add --bits, or pass --force"
        )
    pieces = min(search.size, _MOST_CHUNKS, 1 + int(seconds / _CHUNK_SECONDS))
    chunks = [(range(piece, search.size, pieces),) for piece in range(pieces)]
    found = [prime for primes in run_all(search.scan, chunks, jobs, progress) for prime in primes]
    found.sort(key=lambda prime: (prime.prime, prime.expression))
    return [next(same) for _, same in groupby(found, key=lambda prime: prime.prime)]
