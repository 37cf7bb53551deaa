"""Addition chains for large exponents: a table of small windows and runs of ones, then one pass over the bits.

Every combination of a window width and a way to build the runs is tried, and the cheapest is kept.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

_WIDEST_WINDOW = 7
_LONG_EXPONENT = 1024
_PIVOTS = range(2, 13)
_SHORT_RUNS = (8, 12, 16, 24, 32, 48, 64)


@dataclass(frozen=True)
class ChainStep:
    """base * 2^shift + addend: `shift` squarings, and a multiplication unless `addend` is 0."""

    base: int
    shift: int
    addend: int

    @property
    def value(self) -> int:
        return (self.base << self.shift) + self.addend


Chain = list[ChainStep]


def chain_cost(chain: Chain, square: float = 1, multiply: float = 1) -> float:
    return sum(step.shift for step in chain) * square + sum(step.addend != 0 for step in chain) * multiply


@dataclass(frozen=True)
class _Plan:
    table: frozenset[int]  # the odd windows
    lengths: tuple[int, ...] = (1,)  # an addition chain on lengths of runs, where k stands for 2^k - 1
    folded: tuple[int, ...] = ()  # another, for one long run that is built in place


def exponent_chain(n: int, square: float = 1, multiply: float = 1, widest_window: int = _WIDEST_WINDOW) -> Chain:
    """The cheapest chain found from 1 to n. Its table has at most 2^(widest_window - 1) small entries."""
    bits = f"{n:b}"

    def cost(plan: _Plan) -> float:
        return chain_cost(_chain(bits, plan), square, multiply)

    widths = [width for width in range(1, widest_window + 1) if 4 ** (width - 3) <= len(bits)]
    plans = [_Plan(frozenset(range(1, 1 << width, 2))) for width in widths]
    promising = sorted(plans, key=cost)[:3] if len(bits) > _LONG_EXPONENT else plans
    best = min((variant for plan in [plans[0], *promising] for variant in _with_runs(bits, plan)), key=cost)
    lowest = cost(best)
    for entry in sorted(best.table - {1}, reverse=True):  # a rare window can cost more to make than it saves
        without = replace(best, table=best.table - {entry})
        if (lower := cost(without)) < lowest:
            best, lowest = without, lower
    return _chain(bits, best)


def _with_runs(bits: str, plan: _Plan) -> Iterator[_Plan]:
    """The plan itself, and the plan with each way to build runs of ones."""
    yield plan
    runs = [len(run) for run in re.findall("1+", bits)]
    longest = [run for run in sorted(set(runs), reverse=True)[:3] if run > 3 + len(bits).bit_length() // 2]
    if not longest:
        return

    def chains(length: int) -> list[tuple[int, ...]]:
        return sorted({chain_through(length, pivot) for pivot in (*_PIVOTS, *longest, runs[0]) if pivot < length})

    yield from (replace(plan, lengths=chain_through(length, 2)) for length in _SHORT_RUNS if length < longest[0])
    yield from (replace(plan, lengths=chain) for length in sorted({*longest, runs[0]}) for chain in chains(length))
    # A fold's values must be new, so its head has to be past the table.
    if runs[0] != longest[0] and int(bits[: bits.find("1" * longest[0])], 2) > max(plan.table):
        yield replace(plan, folded=min(chains(longest[0]), key=len))


def chain_through(n: int, pivot: int) -> tuple[int, ...]:
    """A chain for n that passes through `pivot`, by the continued fraction of n / pivot."""
    if pivot <= 1:
        return _short_chain(n)
    quotient, remainder = divmod(n, pivot)
    head = chain_through(pivot, remainder)
    return (*head, *(pivot * k for k in _short_chain(quotient)[1:]), *([n] if remainder else []))


def _short_chain(n: int) -> tuple[int, ...]:
    if n == 3 or n & (n - 1) == 0:
        return (1, 2, 3) if n == 3 else tuple(1 << k for k in range(n.bit_length()))
    return chain_through(n, n >> (n.bit_length() // 2))


def _chain(bits: str, plan: _Plan) -> Chain:
    first, *walk = _cover(bits, plan)
    used = {first.addend, *(step.addend for step in walk)} - {0}
    used = {value for value in used if not plan.folded or value in plan.table}  # a fold makes its own addends
    runs = _runs(used, plan.table, plan.lengths)
    small = used.union(*((step.base, step.addend) for step in runs)) - {step.value for step in runs}
    return _small_values(small) + runs + walk


def _cover(bits: str, plan: _Plan) -> Iterator[ChainStep]:
    """From the top bit down, takes the longest run or window that fits."""
    widest = max(plan.table).bit_length()
    fold_at = bits.find("1" * plan.folded[-1]) if plan.folded else len(bits)
    value = done = start = 0
    while start >= 0:
        if start == fold_at:
            size, steps = plan.folded[-1], _fold(value, start - done, plan.folded)
        else:
            ones = (bits.find("0", start) + 1 or len(bits) + 1) - 1 - start
            size = next(length for length in reversed(plan.lengths) if length <= ones)
            room = (fold_at if start < fold_at else len(bits)) - start
            widths = range(min(widest, room), size, -1)
            size = next((width for width in widths if int(bits[start : start + width], 2) in plan.table), size)
            steps = [ChainStep(value, start + size - done, int(bits[start : start + size], 2))]
        yield from steps
        value, done = steps[-1].value, start + size
        start = bits.find("1", done)
    if done < len(bits):
        yield ChainStep(value, len(bits) - done, 0)


def _fold(value: int, zeros: int, lengths: tuple[int, ...]) -> Chain:
    """Appends zeros, giving h, and then k ones as (h + 1)(2^k - 1) + h, so that no squaring is spent on a table."""
    head = value << zeros
    steps = [ChainStep(value, zeros, 0), ChainStep(head, 0, 1)]
    for high, length in pairwise(lengths):
        steps.append(ChainStep(steps[-1].value, length - high, (head + 1) * ((1 << (length - high)) - 1)))
    return [*steps, ChainStep(steps[-1].value, 0, head)]


def _runs(used: set[int], table: frozenset[int], lengths: tuple[int, ...]) -> Chain:
    """Steps for the runs that are used, and for those they are made of, down to the ones in the table."""
    needed, steps = set(used), []
    for length in reversed(lengths):
        if (1 << length) - 1 in needed - table:
            high = max(k for k in lengths if length - k in lengths)
            steps.append(ChainStep((1 << high) - 1, length - high, (1 << (length - high)) - 1))
            needed |= {steps[-1].base, steps[-1].addend}
    return steps[::-1]


def _small_values(wanted: Iterable[int]) -> Chain:
    """A short sequence of sums that holds every wanted value."""
    have, steps = {1}, []

    def make(value: int) -> None:
        if value in have:
            return
        if not any(value - part in have for part in have):
            gap = value - max(part for part in have if part < value)
            make(gap if 2 * gap <= value else value // 2 if value % 2 == 0 else value - 1)
            return make(value)
        high = max(part for part in have if value - part in have)
        steps.append(
            ChainStep(value // 2, 1, 0) if value % 2 == 0 and value // 2 in have else ChainStep(high, 0, value - high)
        )
        have.add(value)

    for value in sorted(wanted):
        make(value)
    return steps


@dataclass(frozen=True)
class ChainInstruction:
    """A `ChainStep` on numbered temporaries. Slot 0 starts with the base; the last instruction holds the result."""

    target: int
    source: int
    squarings: int
    factor: int | None


def allocate(chain: Chain) -> list[ChainInstruction]:
    """Gives each value a temporary, and reuses one as soon as its value is dead."""
    uses = Counter(value for step in chain for value in (step.base, step.addend))
    slots, program = {1: 0}, []

    def release(value: int) -> None:
        uses[value] -= 1
        if value and not uses[value]:
            del slots[value]

    for step in chain:
        source, factor = slots[step.base], slots.get(step.addend)
        release(step.base)  # the factor is read after the squarings, so it stays until then
        taken = set(slots.values())
        target = source if source not in taken else min(set(range(len(taken) + 1)) - taken)
        release(step.addend)
        slots[step.value] = target
        program.append(ChainInstruction(target, source, step.shift, factor))
    return program
