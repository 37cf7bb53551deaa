"""An exact dual simplex over bounded variables. Where it succeeds, it gives the weights of rows that show so."""

from collections.abc import Callable, Sequence
from math import lcm
from typing import Any, NamedTuple

from gmpy2 import mpq

from fpgen.judge.prove.algebra.poly import Monomial, Poly

Row = dict[Monomial, Any]  # rational coefficients; each monomial counts as a variable of its own
Box = Callable[[Monomial], tuple[int, int]]
_Pivot = tuple[int, Any, dict[int, Any]]  # a row, its divisor, and how much of it each other lost; the goal is -1

_PIVOTS_PER_ROW = 12


class Certificate(NamedTuple):
    """scale * objective, less the weighted zeros, is below scale. A scale of 0 shows that they cannot all be zero."""

    scale: int
    weights: list[int]


def maximize(objective: Poly, zeros: Sequence[Poly], box: Box) -> Certificate | Row:
    """Show that the objective is below 1 wherever all of `zeros` are zero, or give the point where the search ended."""
    goal, rows = _rational(objective), [_rational(zero) for zero in zeros]
    pivots: list[_Pivot] = []
    bounds = {monomial: box(monomial) for row in (goal, *rows) for monomial in row}
    point: Row = {monomial: bounds[monomial][goal.get(monomial, 0) > 0] for monomial in bounds}
    basis: list[Monomial | None] = [None] * len(rows)

    def largest(row: Row, sign: int = 1) -> Any:
        return sum(sign * weight * bounds[monomial][sign * weight > 0] for monomial, weight in row.items())

    for _ in range(_PIVOTS_PER_ROW * sum(map(bool, rows)) + 1):
        if largest(goal) < 1:
            return _certificate(pivots, len(rows), -1, 1)
        index, excess = _violated_row(rows, basis, point, bounds)
        if not excess:
            break
        row = rows[index]
        for sign in (1, -1):
            if largest(row, sign) < 0:
                return _certificate(pivots, len(rows), index, sign)
        basis[index] = entering = _entering(row, excess, goal, point, bounds)
        rows[index] = pivot = {monomial: weight / row[entering] for monomial, weight in row.items()}
        pivots.append((index, row[entering], {}))
        for number, other in enumerate((goal, *rows), -1):
            if other is not pivot and (factor := other.get(entering)):
                pivots[-1][2][number] = factor
                for monomial, weight in pivot.items():
                    other[monomial] = other.get(monomial, 0) - factor * weight
                    if not other[monomial]:
                        del other[monomial]
    return point


def _certificate(pivots: list[_Pivot], count: int, row: int, sign: int) -> Certificate:
    """Undo the pivots, to write one of the last rows in terms of the first."""
    shares = {row: mpq(sign)}
    for index, divisor, factors in reversed(pivots):
        lost = sum(shares[other] * factor for other, factor in factors.items() if other in shares)
        if share := shares.pop(index, 0) - lost:
            shares[index] = share / divisor
    common = lcm(*(int(share.denominator) for share in shares.values()))
    return Certificate(int(shares.get(-1, 0) * common), [int(-shares.get(index, 0) * common) for index in range(count)])


def _rational(poly: Poly) -> Row:
    return {monomial: mpq(weight) for monomial, weight in poly.items()}


def _violated_row(
    rows: list[Row], basis: list[Monomial | None], point: Row, bounds: dict[Monomial, tuple[int, int]]
) -> tuple[int, Any]:
    """Move each basic variable as far as its row asks and its bounds allow. Give a row that is still not zero."""
    for index in sorted(range(len(rows)), key=lambda index: basis[index] is not None):
        value = sum(weight * point[monomial] for monomial, weight in rows[index].items())
        if value and (basic := basis[index]) is not None:
            wanted = point[basic] - value
            point[basic] = min(max(wanted, bounds[basic][0]), bounds[basic][1])
            value = point[basic] - wanted
        if value:
            return index, value
    return 0, 0


def _entering(row: Row, excess: Any, goal: Row, point: Row, bounds: dict[Monomial, tuple[int, int]]) -> Monomial:
    """Spend the variables that cost the objective least, each to its far bound, until one absorbs the excess."""
    targets = {monomial: bounds[monomial][(weight > 0) != (excess > 0)] for monomial, weight in row.items()}
    room = {monomial: abs(row[monomial] * (target - point[monomial])) for monomial, target in targets.items()}
    movable = sorted(filter(room.get, row), key=lambda one: (abs(goal.get(one, 0) / row[one]), -room[one]))
    left = abs(excess)
    for monomial in movable[:-1]:
        if room[monomial] >= left:
            return monomial
        left -= room[monomial]
        point[monomial] = targets[monomial]
    return movable[-1]
