"""The three models of cost for a chain, behind one call."""

from collections.abc import Callable
from dataclasses import dataclass

from fpgen.base.errors import InputError
from fpgen.explore.edwards_chain import edwards_cost, edwards_links
from fpgen.explore.links import Link, exponent_cost, exponent_links
from fpgen.explore.montgomery_chain import montgomery_cost, montgomery_links

MAX_BITS = 4096


@dataclass(frozen=True)
class ChainModel:
    search: Callable[[int, float], list[Link]]
    cost: Callable[[list[Link], float], float]
    square: float  # the usual cost of a squaring, in multiplications


MODELS = {
    "edwards": ChainModel(edwards_links, edwards_cost, 0.75),
    "montgomery": ChainModel(montgomery_links, montgomery_cost, 0.75),
    "exponent": ChainModel(exponent_links, exponent_cost, 1),
}


def cheapest_chain(n: int, model: str, square: float | None = None) -> tuple[float, list[Link]]:
    """The cost in multiplications, and the links from 1 to n."""
    if n < 1 or n.bit_length() > MAX_BITS:
        raise InputError(f"there is no chain for this N; use a positive integer of at most {MAX_BITS:,} bits")
    chosen = MODELS[model]
    square = chosen.square if square is None else square
    links = chosen.search(n, square)
    return chosen.cost(links, square), links
