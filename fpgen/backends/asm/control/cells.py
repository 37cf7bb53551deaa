"""Where each cell of a driver lives: the busiest in registers, the others in the frame."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

from fpgen.compiler.ir.control import Call, Cell, Driver, Repeat, Statement, parts_of

Home = str | int
"""A register, or the number of a slot."""


@dataclass
class _Life:
    first: int
    last: int
    uses: float = 0

    def meets(self, other: "_Life") -> bool:
        return self.first <= other.last and other.first <= self.last


def homes_of(
    driver: Driver, registers: Sequence[str], lost: Collection[str], arrivals: Mapping[Cell, str]
) -> dict[Cell, Home]:
    """A call may change the `lost` ones among the registers. A parameter that arrives in another stays there."""
    lives, calls = _lives(driver)
    kept = [register for register in registers if register not in lost]
    homes: dict[Cell, Home] = {cell: register for cell, register in arrivals.items() if register in kept}
    tenants: dict[Home, list[_Life]] = defaultdict(list, {home: [lives[cell]] for cell, home in homes.items()})
    for cell, life in sorted(lives.items(), key=lambda pair: -pair[1].uses):
        if cell not in homes:
            is_brief = cell not in arrivals and not any(life.first < call < life.last for call in calls)
            places: Iterator[Home] = chain(registers if is_brief else kept, count())
            homes[cell] = next(home for home in places if not any(map(life.meets, tenants[home])))
            tenants[homes[cell]].append(life)
    return homes


def _lives(driver: Driver) -> tuple[dict[Cell, _Life], list[int]]:
    """Each from its first mention to its last, and through every loop in which it may wait from round to round.

    With them come the times of the calls.
    """
    calls: list[int] = []
    lives, clock = {cell: _Life(0, 0) for cell in driver.parameters}, count(1)
    mentions: dict[Cell, list[tuple[_Life, ...]]] = defaultdict(list, {cell: [()] for cell in driver.parameters})

    def visit(statements: Sequence[Statement], loops: tuple[_Life, ...], times: float) -> None:
        for statement in statements:
            now, inside = next(clock), loops
            calls.extend([now] if isinstance(statement, Call) else [])
            if isinstance(statement, Repeat):
                inside = (*loops, span := _Life(now, now))
                visit(statement.body, inside, times * statement.rounds)
                span.last = next(clock)
            for cell in (part for part in parts_of(statement) if isinstance(part, Cell)):
                life = lives.setdefault(cell, _Life(now, now))
                life.last = max(life.last, now)
                life.uses += times * (2 * statement.rounds if isinstance(statement, Repeat) else 1)
                mentions[cell].append(inside)

    visit(driver.body, (), 1)
    for cell, life in lives.items():
        birthplace = [id(loop) for loop in mentions[cell][0]]
        is_local = all([id(loop) for loop in loops[: len(birthplace)]] == birthplace for loops in mentions[cell])
        for loop in (loop for loops in mentions[cell] for loop in loops[len(birthplace) if is_local else 0 :]):
            life.first, life.last = min(life.first, loop.first), max(life.last, loop.last)
    return lives, calls
