"""The search itself: change one choice at a time, always from the cheapest candidate that has changes left to try."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from fpgen.compiler.ir import Choices

Product = TypeVar("Product")
Made = Mapping[str, Hashable]

_WORK_PER_CANDIDATE = 120


class Candidate(NamedTuple, Generic[Product]):
    product: Product
    score: float
    work: int  # the instructions that were scheduled for it


class Budget(NamedTuple):
    work: float
    fewest: float  # candidates, whatever their work
    slack: float  # how far behind the best a candidate may be and still be varied


def descend(
    build: Callable[[Choices], Candidate[Product]],
    start: Mapping[str, Hashable],
    budget: Budget,
    fixed: Collection[str] = (),
    openings: Sequence[Mapping[str, Hashable]] = (),
) -> Product:
    """The product of the best candidate. The `fixed` choices are left alone, and each opening is tried first."""

    def neighbours(choices: Choices) -> list[tuple[str, dict[str, Hashable]]]:
        return [
            (name, {**choices.made, name: option})
            for name, options in choices.offered.items()
            for option in options
            if option != choices.made[name] and name not in fixed
        ]

    def attempt(preferred: Mapping[str, Hashable]) -> Candidate[Product]:
        candidate = build(choices := Choices({**start, **preferred}))
        seen.update([frozenset(preferred.items()), frozenset(choices.made.items())])
        frontier.append((candidate.score, neighbours(choices)))
        return candidate

    seen: set[frozenset[tuple[str, Hashable]]] = set()
    frontier: list[tuple[float, list[tuple[str, dict[str, Hashable]]]]] = []
    firsts = [attempt(opening) for opening in ({}, *openings)]
    best = min(firsts, key=lambda candidate: candidate.score)
    turns: Counter[str] = Counter()
    work, tried = sum(candidate.work for candidate in firsts), len(firsts)
    while frontier and (work < budget.work or tried < budget.fewest):
        entry = min(frontier, key=lambda entry: entry[0])
        if not entry[1] or entry[0] > best.score * (1 + budget.slack):
            frontier.remove(entry)
            continue
        # Every choice gets a turn before any gets another.
        change = min(entry[1], key=lambda change: turns[change[0]])
        entry[1].remove(change)
        choice, preferred = change
        if frozenset(preferred.items()) not in seen:
            turns[choice] += 1
            candidate = attempt(preferred)
            work, tried = work + candidate.work + _WORK_PER_CANDIDATE, tried + 1
            best = min(best, candidate, key=lambda one: one.score)
    return best.product
