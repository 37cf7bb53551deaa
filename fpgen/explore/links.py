"""A chain as the list of its operations: the form that every model's search returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from fpgen.compiler.exponent_chain import chain_through, exponent_chain

_MOST_PIVOTS = 3000
_SHORT_BITS = 40


@dataclass(frozen=True)
class Link:
    """`value` is twice or three times the first operand, or the sum or difference of the first two."""

    value: int
    operation: str  # double, triple, add or subtract
    operands: tuple[int, ...]  # in a differential chain, a third is the difference that the formula needs


def double(value: int) -> Link:
    return Link(2 * value, "double", (value,))


def add(left: int, right: int) -> Link:
    return double(left) if left == right else Link(left + right, "add", (left, right))


def tidy(links: list[Link], n: int) -> list[Link]:
    """Keeps the first link for each value, and of those the ones that n needs."""
    first = {link.value: link for link in reversed(links) if link.value != 1}
    needed, kept = {n}, []
    for link in reversed(links):
        if link.value in needed and first.get(link.value) is link:
            needed.update(link.operands)
            kept.append(first.pop(link.value))
    return kept[::-1]


def exponent_cost(links: list[Link], square: float) -> float:
    return sum(square if link.operation == "double" else 1 for link in links)


def exponent_links(n: int, square: float = 1) -> list[Link]:
    """By windows and runs, or for a short exponent by a continued fraction if that is cheaper."""
    links = []
    for step in exponent_chain(n, square):
        links += [double(step.base << k) for k in range(step.shift)]
        links += [add(step.base << step.shift, step.addend)] if step.addend else []
    pivots = range(2, min(n, _MOST_PIVOTS)) if n.bit_length() <= _SHORT_BITS else ()
    others = ([add(low, high - low) for low, high in pairwise(chain_through(n, pivot))] for pivot in pivots)
    return min([tidy(links, n), *others], key=lambda chain: exponent_cost(chain, square))


def describe(links: list[Link]) -> Iterator[str]:
    """One line for each link. Long values go by their place in the chain."""
    is_short = all(link.value < 10**9 for link in links)
    names = {1: "1"} | {link.value: str(link.value) if is_short else f"x{i}" for i, link in enumerate(links, 1)}
    for link in links:
        first, *others = (names[value] for value in link.operands)
        if link.operation in ("double", "triple"):
            formula = f"{link.value // link.operands[0]} * {first}"
        else:
            formula = f"{first} {'+' if link.operation == 'add' else '-'} {others[0]}"
        yield f"{names[link.value]} = {formula}" + (f", given {others[1]}" if others[1:] else "")
