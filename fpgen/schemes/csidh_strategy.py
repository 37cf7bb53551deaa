"""Which batches share a round's two points, in what order, and where it is cheaper to push a point than to multiply."""

from dataclasses import dataclass
from functools import cache
from itertools import accumulate, combinations

from fpgen.schemes.csidh_costs import Costs

_MOST_GROUPS = 6
_SMALLEST_GROUP = 12
_REORDERINGS = 4


@dataclass(frozen=True)
class Pass:
    """Any part of the row of batches is cut at its shallowest gap. The later part's points wait, and are pushed."""

    batches: list[int]
    depths: list[int]
    cycles: int  # of one round, but for the isogenies' work on the curve, which no strategy changes


@dataclass(frozen=True)
class CsidhStrategy:
    passes: list[Pass]  # the last has every batch
    planned_rounds: int  # that take the others in turn


def plan(costs: Costs) -> CsidhStrategy:
    everything = list(range(len(costs.batches)))
    sweeps = max(batch.bound for batch in costs.batches)
    counts = range(2, min(_MOST_GROUPS, len(everything) // _SMALLEST_GROUP) + 1)
    if not counts:
        return CsidhStrategy([_best_pass(costs, everything)], 0)
    # A small prime often fails, so it gets a chance in every round. The others are dealt out.
    eager = [index for index in everything if 2 * costs.batches[index].bound >= costs.batches[index].primes[0] - 1]
    others = [index for index in everything if index not in eager]
    options = [[_best_pass(costs, others[first::count]) for first in range(count)] for count in counts]
    groups = min(options, key=lambda passes: sum(one.cycles for one in passes))
    passes = [_best_pass(costs, eager + one.batches) for one in groups]
    return CsidhStrategy([*passes, _cuts(costs, everything)], sweeps * len(passes))


def _best_pass(costs: Costs, batches: list[int]) -> Pass:
    best = _cuts(costs, sorted(batches))
    for _ in range(_REORDERINGS):
        other = _cuts(costs, _reordered(costs, best))
        if other.cycles >= best.cycles:
            break
        best = other
    return best


def _cuts(costs: Costs, row: list[int]) -> Pass:
    """The best depths for this order. A part of one batch needs one point, and any other needs two."""
    multiply, push = ([0, *accumulate(own[index] for index in row)] for own in (costs.multiply, costs.push))

    @cache
    def best(first: int, end: int, room: int) -> tuple[int, int]:
        """The cycles and the cut, where `room` more points may wait."""
        options = [(0, 0)] if first + 1 == end else []
        for cut in range(first + 1, end):
            earlier, later = min(2, cut - first), min(2, end - cut)
            if room - later >= (2 if cut - first > 2 else earlier - 1):
                own = earlier * (multiply[end] - multiply[cut])
                own += later * (multiply[cut] - multiply[first] + push[cut] - push[first])
                options.append((own + best(first, cut, room - later)[0] + best(cut, end, room)[0], cut))
        return min(options)

    def depths(first: int, end: int, room: int, depth: int) -> list[int]:
        if first + 1 == end:
            return []
        cut = best(first, end, room)[1]
        return [*depths(first, cut, room - min(2, end - cut), depth + 1), depth, *depths(cut, end, room, depth + 1)]

    cycles = costs.sample + 2 * (costs.clear - multiply[-1]) + best(0, len(row), costs.most_pushed)[0]
    return Pass(row, depths(0, len(row), costs.most_pushed, 0), cycles)


def _reordered(costs: Costs, current: Pass) -> list[int]:
    """With the cuts as they are, exchange batches while that saves cycles."""
    row = list(current.batches)
    multiplied, pushed = [0] * len(row), [0] * len(row)
    parts = [(0, len(row))]
    for first, end in parts:
        if first + 1 < end:
            cut = min(range(first + 1, end), key=lambda place: current.depths[place - 1])
            for place in range(first, end):
                multiplied[place] += min(2, end - cut if place < cut else cut - first)
                pushed[place] += min(2, end - cut) * (place < cut)
            parts += [(first, cut), (cut, end)]

    def cycles(batch: int, place: int) -> int:
        return multiplied[place] * costs.multiply[batch] + pushed[place] * costs.push[batch]

    is_settled = False
    while not is_settled:
        is_settled = True
        for i, j in combinations(range(len(row)), 2):
            if cycles(row[i], j) + cycles(row[j], i) < cycles(row[i], i) + cycles(row[j], j):
                row[i], row[j], is_settled = row[j], row[i], False
    return row
