"""An elliptic curve with a generator of prime order, and its group law on Python's integers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count, islice
from math import isqrt
from typing import Any

import gmpy2

from fpgen.base.arithmetic import ceil_div

WEIERSTRASS, EDWARDS, MONTGOMERY = "weierstrass", "edwards", "montgomery"
COEFFICIENTS = {WEIERSTRASS: ("a", "b"), EDWARDS: ("a", "d"), MONTGOMERY: ("a", "b")}
EQUATIONS = {
    WEIERSTRASS: "y^2 = x^3 + a*x + b",
    EDWARDS: "a*x^2 + y^2 = 1 + d*x^2*y^2",
    MONTGOMERY: "b*y^2 = x^3 + a*x^2 + x",
}
SHAKE = "shake256"
DIGEST_BYTES = {"sha256": 32, "sha384": 48, "sha512": 64, SHAKE: 64}
"""ECDSA's. EdDSA takes as much of SHAKE256 as it needs."""

Point = tuple[int, int] | None
"""Affine. None is the point at infinity, which an Edwards curve has not."""

_COUNTED_BELOW, _SAMPLES = 1 << 12, 4
_SAFE_ORDER_BITS, _SAFE_EMBEDDING_DEGREE = 190, 100
_LONG = 10**12  # from here on a number is written in hexadecimal


class CurveError(ValueError):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key  # of the spec's `curve`


@dataclass(frozen=True)
class Curve:
    model: str
    prime: int
    a: int  # every coefficient and coordinate is below the prime
    b: int  # 0 on an Edwards curve
    d: int  # 0 on any other
    generator: tuple[int, int]
    order: int
    cofactor: int
    hash: str

    @property
    def identity(self) -> Point:
        return (0, 1) if self.model == EDWARDS else None

    def contains(self, point: Point) -> bool:
        if point is None:
            return self.model != EDWARDS
        top, bottom = self._y_squared(point[0])
        return (point[1] ** 2 * bottom - top) % self.prime == 0

    def _y_squared(self, x: int) -> tuple[int, int]:
        """As a fraction."""
        if self.model == EDWARDS:
            return 1 - self.a * x * x, 1 - self.d * x * x
        return (x**3 + self.a * x + self.b, 1) if self.model == WEIERSTRASS else (x**3 + self.a * x * x + x, self.b)

    def points_at(self, x: int) -> list[tuple[int, int]]:
        """The one with an even y is first."""
        return [(x, y) for y in square_roots(self.divided(*self._y_squared(x)), self.prime)]

    def divided(self, top: int, bottom: int) -> int:
        return int((top * gmpy2.invert(bottom, self.prime)) % self.prime)

    def negative(self, point: Point) -> Point:
        if point is None:
            return None
        x, y = point
        return (-x % self.prime, y) if self.model == EDWARDS else (x, -y % self.prime)

    def add(self, first: Point, second: Point) -> Point:
        if first is None or second is None:
            return first or second
        (x1, y1), (x2, y2), p = first, second, self.prime
        if self.model == EDWARDS:
            cross = (self.d * x1 * x2 * y1 * y2) % p
            return self.divided(x1 * y2 + y1 * x2, 1 + cross), self.divided(y1 * y2 - self.a * x1 * x2, 1 - cross)
        if second == self.negative(first):
            return None
        # Both other models are scale*y^2 = x^3 + a2*x^2 + a4*x + a constant.
        scale, a2, a4 = (1, 0, self.a) if self.model == WEIERSTRASS else (self.b, self.a, 1)
        if x1 == x2:
            slope = self.divided(3 * x1 * x1 + 2 * a2 * x1 + a4, 2 * scale * y1)
        else:
            slope = self.divided(y2 - y1, x2 - x1)
        x3 = (scale * slope * slope - a2 - x1 - x2) % p
        return x3, (slope * (x1 - x3) - y1) % p

    def multiply(self, k: int, point: Point) -> Point:
        total, point = self.identity, point if k >= 0 else self.negative(point)
        for bit in f"{abs(k):b}":
            total = self.add(total, total)
            total = self.add(total, point) if bit == "1" else total
        return total

    def edwards_form(self) -> "tuple[Curve, int] | None":
        """Of a Montgomery curve: a complete Edwards curve with the same group, if there is one, and a sign.

        A point's u is sign*(1 + y)/(1 - y) there. Its a is -1 where it can be.
        """
        p, (u, v) = self.prime, self.generator
        for sign in (1, -1):  # u and A both change their sign, which gives the same curve with another b
            a, d = (self.divided(sign * self.a + two, sign * self.b) for two in (2, -2))
            if (gmpy2.legendre(a, p), gmpy2.legendre(d, p)) == (1, -1):
                scale = next(iter(square_roots(-a, p) or square_roots(a, p)))
                a, d = (self.divided(one, scale * scale) for one in (a, d))
                generator = self.divided(scale * sign * u, v), self.divided(sign * u - 1, sign * u + 1)
                return Curve(EDWARDS, p, a, 0, d, generator, self.order, self.cofactor, self.hash), sign
        return None

    def points(self) -> Iterator[tuple[int, int]]:
        """All that are affine, by their x."""
        return (point for x in range(self.prime) for point in self.points_at(x))

    @property
    def point_bytes(self) -> int:
        """Of RFC 8032's encoding: y, and a bit for x."""
        return self.prime.bit_length() // 8 + 1

    @property
    def digest_bytes(self) -> int:
        return 2 * self.point_bytes if (self.model, self.hash) == (EDWARDS, SHAKE) else DIGEST_BYTES[self.hash]

    def require_valid(self) -> None:
        """Raises CurveError."""
        self.require_smooth()
        if not self.contains(self.generator):
            raise CurveError(
                "generator", f"the generator is not on the curve {EQUATIONS[self.model]}; check its digits"
            )
        if self.order < 3 or not gmpy2.is_prime(self.order):
            raise CurveError(
                "order", "the order is not an odd prime; give that of the generator, and the rest as `cofactor`"
            )
        if self.generator == self.identity or self.multiply(self.order, self.generator) != self.identity:
            raise CurveError("order", "the generator does not have that order; check the digits of both")
        self._require_right_cofactor()
        if self.model == EDWARDS and self.digest_bytes < 2 * self.point_bytes:
            usual = usual_hash(self.model, self.prime, self.order)
            raise CurveError("hash", f"EdDSA needs a hash of {2 * self.point_bytes} bytes on this curve; use {usual}")

    def require_smooth(self) -> None:
        p, a, b, d = self.prime, self.a, self.b, self.d
        if p == 3:
            raise CurveError("model", "these curves need a prime above 3")
        discriminant, written = {
            WEIERSTRASS: (4 * a**3 + 27 * b * b, "4a^3 + 27b^2"),
            EDWARDS: (a * d * (a - d), "a*d*(a - d)"),
            MONTGOMERY: (b * (a * a - 4), "b*(a^2 - 4)"),
        }[self.model]
        if discriminant % p == 0:
            raise CurveError("a", f"the curve is singular: {written} is 0 mod p; check its coefficients")
        if self.model == EDWARDS and (gmpy2.legendre(a, p), gmpy2.legendre(d, p)) != (1, -1):
            key, fault = ("d", "d is a square") if gmpy2.legendre(d, p) == 1 else ("a", "a is not a square")
            raise CurveError(
                key,
                f"the addition law of this Edwards curve is not complete, since {fault} mod p; "
                "use its weierstrass or montgomery form",
            )

    def _require_right_cofactor(self) -> None:
        p, size = self.prime, self.order * self.cofactor
        least, most = ceil_div(p + 1 - isqrt(4 * p), self.order), (p + 1 + isqrt(4 * p)) // self.order
        if not least <= self.cofactor <= most:
            way_out = f"set `cofactor: {least}`" if least == most else f"it lies between {least} and {most}"
            raise CurveError("cofactor", f"Hasse's bound rules out a cofactor of {self.cofactor}; {way_out}")
        if p < _COUNTED_BELOW:
            is_right = size == len(list(self.points())) + (self.identity is None)
        else:  # where the bound leaves a choice, a wrong one fails on nearly every point
            samples = islice(self.points(), 2, 4 * _SAMPLES, 2) if least < most else ()
            is_right = all(self.multiply(size, point) == self.identity for point in samples)
        if not is_right:
            raise CurveError("cofactor", "the curve does not have `order` times `cofactor` points; check the cofactor")

    def weaknesses(self) -> list[str]:
        p, n, found = self.prime, self.order, []
        if n.bit_length() < _SAFE_ORDER_BITS:
            found.append(f"its order has only {n.bit_length()} bits")
        if n == p:
            found.append("its order is p, so its logarithms are easy")
        elif degree := next((k for k in range(1, _SAFE_EMBEDDING_DEGREE) if pow(p, k, n) == 1), None):
            found.append(f"its embedding degree is {degree}, so its logarithms are no harder than in F_p^{degree}")
        if self.model == MONTGOMERY:
            cleared, twist = self.cofactor & -self.cofactor, 2 * (p + 1) - n * self.cofactor
            if self.cofactor != cleared or not gmpy2.is_prime(twist // gmpy2.gcd(twist, cleared)):
                found.append("it or its twist has small subgroups that RFC 7748 does not clear, so use no secret twice")
        return found

    def as_mapping(self) -> dict[str, Any]:
        """As a spec and a manifest have it."""

        def written(number: int) -> str:
            small = [one for one in (number, number - self.prime) if abs(one) < _LONG]
            return str(min(small, key=abs)) if small else hex(number)

        return {
            "model": self.model,
            **{key: written(getattr(self, key)) for key in COEFFICIENTS[self.model]},
            "generator": [hex(coordinate) for coordinate in self.generator],
            "order": hex(self.order),
            "cofactor": str(self.cofactor),
            "hash": self.hash,
        }


def curve_from(mapping: Mapping[str, Any], prime: int) -> Curve:
    """The reverse of `as_mapping`. Raises ValueError."""
    try:
        given = {key: int(mapping[key], 0) % prime for key in COEFFICIENTS[mapping["model"]]}
        x, y = (int(coordinate, 0) % prime for coordinate in mapping["generator"])
        a, b, d = (given.get(key, 0) for key in "abd")
        order, cofactor = int(mapping["order"], 0), int(mapping["cofactor"], 0)
        if mapping["hash"] not in DIGEST_BYTES or order.bit_length() > prime.bit_length() + 1:
            raise KeyError("hash or order")
    except (KeyError, TypeError) as error:
        raise ValueError(f"the curve has a missing or wrong entry: {error}") from None
    curve = Curve(mapping["model"], prime, a, b, d, (x, y), order, cofactor, mapping["hash"])
    curve.require_valid()
    return curve


def usual_hash(model: str, prime: int, order: int) -> str:
    """The least that covers the order, or for EdDSA two encodings. ECDSA stops at SHA-512, as for P-521."""
    needed = 2 * (prime.bit_length() // 8 + 1) if model == EDWARDS else min(ceil_div(order.bit_length(), 8), 64)
    return next((name for name, size in DIGEST_BYTES.items() if size >= needed), SHAKE)


def square_roots(square: int, prime: int) -> list[int]:
    """The even one first. By Cipolla's method."""
    square %= prime
    if gmpy2.legendre(square, prime) <= 0:
        return [] if square else [0]
    shift = next(t for t in count() if gmpy2.legendre(t * t - square, prime) < 0)
    twist, (x, y) = shift * shift - square, (gmpy2.mpz(1), gmpy2.mpz(0))
    for bit in f"{(prime + 1) // 2:b}":
        x, y = (x * x + twist * y * y) % prime, (2 * x * y) % prime
        x, y = ((x * shift + twist * y) % prime, (x + y * shift) % prime) if bit == "1" else (x, y)
    return sorted((int(x), prime - int(x)), key=lambda root: root % 2)
