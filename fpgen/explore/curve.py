"""Affine points on y^2 = x^3 + A x^2 + x over F_p[i], and the Weil pairing."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from fpgen.explore.fp2 import Fp2

Point = tuple[Fp2, Fp2] | None  # None is the point at infinity


@dataclass(frozen=True)
class XOnlyCurve:
    a: Fp2

    def random_points(self, draw: Random) -> Iterator[tuple[Fp2, Fp2]]:
        while True:
            x = Fp2.of(draw.randrange(self.a.p), draw.randrange(self.a.p), self.a.p)
            if (y := (((x + self.a) * x + 1) * x).sqrt()) is not None:
                yield x, y if draw.randrange(2) else -y

    def _slope(self, p: tuple[Fp2, Fp2], q: tuple[Fp2, Fp2]) -> Fp2 | None:
        """Of the chord or tangent; None if that is vertical."""
        (x1, y1), (x2, y2) = p, q
        if x1 != x2:
            return (y2 - y1) / (x2 - x1)
        return ((3 * x1 + 2 * self.a) * x1 + 1) / (2 * y1) if y1 + y2 else None

    def add(self, p: Point, q: Point) -> Point:
        if p is None or q is None:
            return p or q
        if (slope := self._slope(p, q)) is None:
            return None
        x = slope * slope - self.a - p[0] - q[0]
        return x, slope * (p[0] - x) - p[1]

    def subtract(self, p: Point, q: Point) -> Point:
        return self.add(p, q and (q[0], -q[1]))

    def multiply(self, k: int, p: Point) -> Point:
        result: Point = None
        for bit in f"{k:b}":
            result = self.add(result, result)
            result = self.add(result, p) if bit == "1" else result
        return result

    def weil_pairing(self, p: tuple[Fp2, Fp2], q: tuple[Fp2, Fp2], order: int) -> Fp2:
        """For points of exactly this order. It is 1 if a line of Miller's loop meets the other point."""
        try:
            value = self._miller(p, q, order) / self._miller(q, p, order)
        except ZeroDivisionError:
            return self.a * 0 + 1
        return (-value if order % 2 else value) or value + 1

    def _miller(self, p: tuple[Fp2, Fp2], at: tuple[Fp2, Fp2], order: int) -> Fp2:
        def line(s: Point, t: Point) -> tuple[Fp2, Point]:
            assert s and t, "the order is less than was given"
            total, slope = self.add(s, t), self._slope(s, t)
            if total is None or slope is None:
                return at[0] - s[0], total
            return (at[1] - s[1] - slope * (at[0] - s[0])) / (at[0] - total[0]), total

        value = self.a * 0 + 1
        multiple: Point = p
        for bit in bin(order)[3:]:
            factor, multiple = line(multiple, multiple)
            value = value * value * factor
            if bit == "1":
                factor, multiple = line(multiple, p)
                value *= factor
        return value
