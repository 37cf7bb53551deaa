"""Optimal strategies for a chain of isogenies, after De Feo, Jao and Plût.

A walk of n steps holds a point of order l^n. It keeps that point, multiplies a copy by l^k, walks the n - k steps
that the copy gives, pushing the kept point through each, and then walks the remaining k. `splits` lists each k as
it is needed.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from fpgen.base.errors import InputError

MAX_STEPS = 100_000
MAX_LIMITED_STEPS = 2048
Cost = int | Fraction


@dataclass(frozen=True)
class Fork:
    """A kept point: `multiplied` times multiplied and `pushed` times pushed, with `steps` left below it."""

    multiplied: int
    pushed: int
    steps: int
    split: int


@dataclass(frozen=True)
class Strategy:
    steps: int
    splits: list[int]
    isogenies: int
    multiplications: int
    cost: Fraction
    points: int  # the most that are held at once, the one being worked on included

    def forks(self) -> Iterator[Fork]:
        splits = iter(self.splits)
        return (fork for fork, _ in _forks(self.steps, lambda steps, held: next(splits)))


def optimal_strategy(steps: int, isogeny: Cost, multiply: Cost, points: int | None = None) -> Strategy:
    """The cheapest strategy, or the cheapest that holds at most `points` points at once."""
    if not 1 <= steps <= MAX_STEPS:
        raise InputError(f"a strategy cannot have {steps:,} steps; use 1 to {MAX_STEPS:,}")
    scale = math.lcm(isogeny.denominator, multiply.denominator)
    costs = int(isogeny * scale), int(multiply * scale)
    table = _best_splits(steps, *costs)
    forks = list(_forks(steps, lambda n, held: table[n]))
    if points is not None and any(held >= points for _, held in forks):
        tables = _limited_splits(steps, *costs, points)
        forks = list(_forks(steps, lambda n, held: tables[points - held - 1][n]))
    splits = [fork.split for fork, _ in forks]
    isogenies = sum(fork.steps - fork.split for fork, _ in forks)
    cost = Fraction(isogenies * isogeny + sum(splits) * multiply)
    return Strategy(steps, splits, isogenies, sum(splits), cost, 1 + max((held for _, held in forks), default=0))


def _forks(steps: int, split_of: Callable[[int, int], int]) -> Iterator[tuple[Fork, int]]:
    """Each fork in the order of the walk, and how many points are kept once it is."""
    pending = [(0, 0, steps, 1)]
    while pending:
        multiplied, pushed, n, held = pending.pop()
        if n > 1:
            k = split_of(n, held)
            yield Fork(multiplied, pushed, n, k), held
            pending += [(multiplied, pushed + n - k, k, held), (multiplied + k, pushed, n - k, held + 1)]


def _best_splits(steps: int, isogeny: int, multiply: int) -> list[int]:
    """The cost is convex in n, so one more step goes to whichever side of the last split it is cheaper on."""
    cost, splits = [0, 0, isogeny + multiply], [0, 0, 1]
    for n in range(3, steps + 1):
        options = ((cost[k] + cost[n - k] + k * multiply + (n - k) * isogeny, k) for k in (splits[-1], splits[-1] + 1))
        lowest, split = min(options)
        cost.append(lowest)
        splits.append(split)
    return splits


def _limited_splits(steps: int, isogeny: int, multiply: int, points: int) -> list[list[int]]:
    """The best splits with 1, 2, ... points to spare."""
    if points < 2 or steps > MAX_LIMITED_STEPS:
        raise InputError(
            f"a limit on points must be 2 or more, on at most {MAX_LIMITED_STEPS:,} steps; raise or drop it"
        )
    tables = []
    tighter = [0, 0]  # with no point to spare, only a single step can be walked
    for _ in range(points - 1):
        cost, splits = [0, 0], [0, 0]
        for n in range(2, steps + 1):
            choices = range(max(1, n + 1 - len(tighter)), n)
            lowest, split = min((cost[k] + tighter[n - k] + k * multiply + (n - k) * isogeny, k) for k in choices)
            cost.append(lowest)
            splits.append(split)
        tables.append(splits)
        tighter = cost
    return tables
