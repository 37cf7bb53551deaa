"""Multiples of points, whose coefficients are polynomials in the scalars' bits. Each bit is its own square."""

from collections.abc import Iterable, Mapping

Term = tuple[str, int]
"""A point's name, or none for a plain number, and the bits that multiply it, as a mask."""


class Multiple:
    """With no point's name it is a flag, whose value is 0 or 1. `orders` has those of the points that have one."""

    __slots__ = ("_orders", "terms")

    def __init__(self, terms: Iterable[tuple[Term, int]], orders: Mapping[str, int]) -> None:
        totals: dict[Term, int] = {}
        for term, coefficient in terms:
            totals[term] = totals.get(term, 0) + coefficient
        reduced = ((term, one % orders[term[0]] if term[0] in orders else one) for term, one in totals.items())
        self.terms, self._orders = frozenset(pair for pair in reduced if pair[1]), orders

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Multiple) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.terms)

    def __add__(self, other: "Multiple") -> "Multiple":
        return Multiple([*self.terms, *other.terms], self._orders)

    def __sub__(self, other: "Multiple") -> "Multiple":
        return self + other.times(-1)

    def times(self, factor: int) -> "Multiple":
        return Multiple(((term, factor * coefficient) for term, coefficient in self.terms), self._orders)

    def masked(self, flag: "Multiple") -> "Multiple":
        """Times a plain number."""
        products = (
            ((point, bits | other_bits), coefficient * factor)
            for (_, other_bits), factor in flag.terms
            for (point, bits), coefficient in self.terms
        )
        return Multiple(products, self._orders)

    def is_unit_multiple_of(self, point: str) -> bool:
        """Whether it is that point or its negative, whatever the bits are."""
        number = Multiple(((("", bits), coefficient) for (_, bits), coefficient in self.terms), {})
        return all(name == point for (name, _), _ in self.terms) and number.masked(number).terms == {(("", 0), 1)}

    @property
    def is_never_zero(self) -> bool:
        """For a multiple of one point of prime order, which is linear in the bits.

        With each bit written as (1 + s)/2, where s is 1 or -1, it is scaled until its first s has the coefficient 1. If
        all else is even, it is an odd integer. If the coefficients' sizes sum to less than the order, it is not 0.
        """
        points = {point for (point, _), _ in self.terms}
        if len(points) != 1 or (point := min(points)) not in self._orders:
            return False
        order, linear = self._orders[point], {bits: coefficient for (_, bits), coefficient in self.terms if bits}
        if not linear:
            return True
        if any(bits.bit_count() > 1 for bits in linear):
            return False
        constant = 2 * dict(self.terms).get((point, 0), 0) + sum(linear.values())
        scale = pow(linear.pop(min(linear)), -1, order)
        others = [(one * scale + order // 2) % order - order // 2 for one in (constant, *linear.values())]
        return all(one % 2 == 0 for one in others) and 1 + sum(map(abs, others)) < order
