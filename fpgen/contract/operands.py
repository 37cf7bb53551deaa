"""Operands that make carries ripple and put results on the edges of their range."""

import math
import operator
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import gmpy2

from fpgen.contract.kernels import Argument, ArgumentKind
from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import Manifest

Operands = dict[str, list[int]]

_DRAWN_CORNERS = 14


class OperandSource:
    def __init__(self, manifest: Manifest, seed: str) -> None:
        self._manifest, self._random = manifest, random.Random(seed)
        self._word_bits = ISAS[manifest.hosts[0][0]].word_bits
        self._bits = 8 * manifest.element_bytes
        prime, bound, top = manifest.prime, manifest.bound, 1 << manifest.prime.bit_length()
        landmarks = {0, prime, bound, prime // 2, bound // 2, top // 2, top, top - prime, manifest.radix % prime}
        landmarks |= {
            1 << self._word_bits,
            1 << (self._bits // 2),
            1 << (self._bits - self._word_bits),
            1 << self._bits,
        }
        self._edges = sorted({mark + step for mark in landmarks for step in (-2, -1, 0, 1)})
        ones = (1 << self._word_bits) - 1
        edge_words = (0, 0, ones, ones, ones, 1, ones - 1, ones >> 1, (ones >> 1) + 1)
        self._edge_words = [word.to_bytes(self._word_bits // 8, "little") for word in edge_words]

    def cases(self, kernel: str) -> Iterator[Operands]:
        """An endless supply: first the extremes together, then a mix of patterns, aimed results and random values."""
        inputs = [argument for argument in self._manifest.signature(kernel).arguments if argument.read]
        slots = [(argument, part) for argument in inputs for part in range(argument.parts)]
        extremes = [self._extremes(argument)[: 2 if len(slots) > 3 else None] for argument, _ in slots]
        corners: Iterable[Sequence[int]] = product(*extremes)
        if len(slots) > 4:  # too many to try them all
            drawn = ([self._random.choice(values) for values in extremes] for _ in range(_DRAWN_CORNERS))
            corners = [*zip(*extremes), *drawn]
        for values in corners:
            yield {one.name: [v for (owner, _), v in zip(slots, values) if owner is one] for one in inputs}
        while True:
            case = {one.name: [self._value(owner) for owner, _ in slots if owner is one] for one in inputs}
            if self._random.random() < 0.4:
                self._aim(kernel, case)
            yield case

    def below(self, limit: int) -> int:
        draw = self._random.random()
        if draw < 0.2:
            return self._random.randrange(limit)
        if draw < 0.35:
            return self._random.choice(self._edges) % limit
        if draw < 0.45:
            return max(0, limit - 1 - self._random.getrandbits(self._random.randrange(limit.bit_length())))
        value = self._pattern(limit.bit_length())
        # Only the top word gives way to the limit, so that the pattern below it survives.
        step = 1 << ((limit.bit_length() - 1) // self._word_bits * self._word_bits)
        value = value if value < limit else value % step + (limit // step - 1) * step
        return value % limit

    def _pattern(self, bits: int) -> int:
        """Runs of edge words and random words; at times with equal halves, which Karatsuba subtracts."""
        count, choices = 1 + bits // self._word_bits, self._random.choices
        longest = self._random.choice((1, 3, count))
        words = choices([*self._edge_words, *(self._random.randbytes(self._word_bits // 8) for _ in range(2))], k=count)
        runs = map(operator.mul, words, choices(range(1, longest + 1), k=count if longest <= 3 else 4))
        value = int.from_bytes((b"".join(runs) + words[-1] * count)[: bits // 8 + 1], "little")
        if self._random.random() < 0.1:
            half = (self._manifest.limbs + 1) // 2 * self._manifest.limb_bits
            value = (value >> half) % (1 << half) * ((1 << half) + 1)
        return value % (1 << bits)

    def _extremes(self, argument: Argument) -> list[int]:
        prime, bound, wide_bound = self._manifest.prime, self._manifest.bound, self._manifest.wide_bound
        match argument.kind:
            case ArgumentKind.FLAG:
                return [0, 1]
            case ArgumentKind.SCALAR:
                return [(1 << (8 * argument.scalar_bytes)) - 1, 0, 1]
            case ArgumentKind.SMALL:
                return [self._manifest.small_bound - 1, 0, 1]
            case ArgumentKind.WIDE:
                values = [wide_bound - 1, 0, 1, prime, (bound - 1) ** 2, prime * self._manifest.radix - 1]
                return [value for value in values if value < wide_bound]
        return list(dict.fromkeys([bound - 1, 0, 1, prime - 1, prime % bound]))

    def _value(self, argument: Argument) -> int:
        match argument.kind:
            case ArgumentKind.FLAG:
                width = min(self._word_bits, 32)
                return self._random.choice((0, 0, 1, 2, 0x100, 1 << (width - 1), (1 << width) - 1, 1 << (width // 2)))
            case ArgumentKind.SCALAR:
                return self.below(1 << (8 * argument.scalar_bytes))
            case ArgumentKind.SMALL:
                limit = self._manifest.small_bound
                return self._random.choice((limit - 1, limit // 2, 0xFFFF, 0x10000, self._random.randrange(limit)))
        return self.below(self._manifest.wide_bound if argument.kind is ArgumentKind.WIDE else self._manifest.bound)

    def _aim(self, kernel: str, case: Operands) -> None:
        """Change one operand so that the result is a chosen value, such as 0, which may come out as p."""
        manifest, prime = self._manifest, self._manifest.prime
        near_zero = self._random.choice((0, 0, 1, -1, prime, prime - 1, manifest.bound))
        goal = near_zero if self._random.random() < 0.6 else self.below(manifest.bound)
        if manifest.is_program(kernel):  # so that its comparisons hold
            arrays = [case[one.name] for one in manifest.signature(kernel).arrays if one.read]
            for parts in arrays:
                parts[:] = [self._random.choice((0, part, *arrays[0], *parts)) for part in parts]
                parts[:] = [part % prime + prime * self._random.randrange(manifest.bound // prime) for part in parts]
        match kernel:
            case "add":
                case["b"] = [(goal - case["a"][0]) % manifest.bound]
            case "sub":
                case["b"] = [(case["a"][0] - goal) % manifest.bound]
            case "mul" | "fp2_mul":
                rest = -(manifest.square_of_i or 0) * case["a"][1] * case["b"][1] if kernel == "fp2_mul" else 0
                case["b"][0] = self._quotient(goal * manifest.radix + rest, case["a"][0])
            case "mul_small":
                case["a"] = [self._quotient(goal, case["k"][0])]
            case "mul_wide":
                case["b"] = [self.below(manifest.bound**2) // max(1, case["a"][0]) % manifest.bound]
            case "sqr" | "sqr_wide":
                case["a"] = [math.isqrt(self.below(manifest.bound**2))]
            case "redc":
                multiple = self.below(max(manifest.radix, manifest.wide_bound // prime)) * prime
                wide = goal * manifest.radix - multiple if manifest.radix > 1 else goal + multiple
                case["w"] = [wide % (prime * manifest.radix if manifest.radix > 1 else manifest.wide_bound)]
                case["w"][0] %= manifest.wide_bound

    def _quotient(self, dividend: int, divisor: int) -> int:
        prime = self._manifest.prime
        value = dividend * int(gmpy2.invert(divisor, prime)) % prime if math.gcd(divisor, prime) == 1 else 0
        return value + prime * self._random.randrange(self._manifest.bound // prime)
