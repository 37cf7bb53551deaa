"""Multiples of points, whose coefficients are polynomials in the scalars' bits. Each bit is its own square."""

from collections.abc import Iterable, Mapping

GENERATOR, GIVEN, IMAGE = "G", "P", "the image of P"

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

    def mapped(self) -> "Multiple | None":
        """Under the curve's endomorphism, if it is a multiple of P."""
        terms = [((IMAGE, bits), coefficient) for (point, bits), coefficient in self.terms if point == GIVEN]
        return Multiple(terms, self._orders) if len(terms) == len(self.terms) else None

    def is_unit_multiple_of(self, point: str) -> bool:
        """Whether it is that point or its negative, whatever the bits are."""
        number = Multiple(((("", bits), coefficient) for (_, bits), coefficient in self.terms), {})
        return all(name == point for (name, _), _ in self.terms) and number.masked(number).terms == {(("", 0), 1)}

    @property
    def is_never_zero(self) -> bool:
        """For a multiple of one point of prime order, or of P and its image, which is linear in the bits.

        With each bit written as (1 + s)/2, where s is 1 or -1, it is scaled until its first s has the coefficient 1. If
        all else beside that point is even, its factor is an odd integer, A. That is not 0 if it is below the order.
        Nor is A + lambda*B, if A^2 - A*B + B^2 is below the order, since that would be a multiple of it.
        """
        points, terms = {point for (point, _), _ in self.terms}, dict(self.terms)
        if not (len(points) == 1 or points == {GIVEN, IMAGE}) or not points <= self._orders.keys():
            return False
        if any(bits.bit_count() > 1 for _, bits in terms):
            return False
        if not (linear := {term: coefficient for term, coefficient in terms.items() if term[1]}):
            return len(points) == 1
        first = min(linear, key=lambda term: term[1])
        order = self._orders[first[0]]
        scale, sizes = pow(linear[first], -1, order), list[int]()
        for point in points:
            own = [coefficient for (name, _), coefficient in linear.items() if name == point]
            signed = [
                (one * scale + order // 2) % order - order // 2
                for one in (2 * terms.get((point, 0), 0) + sum(own), *own)
            ]
            if point == first[0] and sum(one % 2 for one in signed) != 1:
                return False
            sizes.append(sum(map(abs, signed)))
        return (sizes[0] if len(sizes) == 1 else sizes[0] ** 2 + sizes[0] * sizes[1] + sizes[1] ** 2) < order
