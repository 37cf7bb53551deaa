"""The pipelined modular multiplier: Karatsuba's splits, then blocks, then one tree that also reduces."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fpgen.backends.hdl import netlist
from fpgen.backends.hdl.heap import Heap, Row, bits_of
from fpgen.backends.hdl.netlist import Circuit, Signal
from fpgen.backends.hdl.reduction import FoldTerm, Modulus, add_multiple, reduce
from fpgen.backends.hdl.tiling import DspBlock, Tiling, price, tilings

_KARATSUBA_FROM = 256  # blocks; below this, its three or four more stages cost more than its blocks save
_SHORTEST_SPLIT = 8


class Tiled(NamedTuple):
    """One plain product: the whole, or one of Karatsuba's."""

    title: str
    tiling: Tiling
    outputs: dict[Signal, int]  # the tile that each digit product belongs to


@dataclass(frozen=True)
class Multiplier:
    circuit: Circuit
    modulus: Modulus
    block: DspBlock
    karatsuba: int
    products: list[Tiled]
    rows: list[Row]


class _Factors(NamedTuple):
    title: str
    x: Signal
    y: Signal
    terms: list[FoldTerm]  # the product's weight in the result


def build_multiplier(
    name: str, modulus: Modulus, block: DspBlock, karatsuba: int | None = None, width: int | None = None
) -> Multiplier:
    """With a `width`, operands and result are any numbers of that many bits. Without, the result is below p."""
    bits = width or modulus.k
    if karatsuba is None:
        karatsuba = int(bits * bits > _KARATSUBA_FROM * block.long * block.short)
    while karatsuba and bits >> karatsuba < _SHORTEST_SPLIT:
        karatsuba -= 1
    a, b = netlist.port("a", bits), netlist.port("b", bits)
    factors = list(_split(_Factors("a × b", a, b, [FoldTerm(0)]), karatsuba))
    choices = [tilings(each.x.width, each.y.width, block) for each in factors]
    candidates = []
    for rank in range(max(map(len, choices))):
        heap, owed, products = Heap(), 0, []
        for each, options in zip(factors, choices):
            tiling = options[min(rank, len(options) - 1)]
            x, y = (netlist.delayed(operand, karatsuba) for operand in (each.x, each.y))
            digits, outputs = _digit_products(x, y, tiling)
            products.append((each, Tiled(each.title, tiling, outputs), digits))
        # Karatsuba uses a product several times, so each is added up first.
        for _ in range(max(digits.levels for _, _, digits in products) if karatsuba else 0):
            products = [(each, tiled, digits.added_in_pairs()) for each, tiled, digits in products]
        for each, _, digits in products:
            owed += add_multiple(heap, digits, each.terms)
        result, rows = reduce(heap, owed, modulus, width)
        summary = f"r = a * b mod {modulus}" + (", not fully reduced" if width else "")
        circuit = Circuit(name, summary, [a, b], {"r": netlist.widened(result, bits)})
        candidates.append(Multiplier(circuit, modulus, block, karatsuba, [tiled for _, tiled, _ in products], rows))
    return min(
        candidates, key=lambda each: (each.circuit.latency, sum(price(one.tiling, block) for one in each.products))
    )


def _split(whole: _Factors, levels: int) -> Iterator[_Factors]:
    """xy = x0 y0 (1 - h) + (x0 + x1)(y0 + y1) h + x1 y1 (h^2 - h), where x = x0 + x1 h."""
    if not levels:
        yield whole
        return
    half = (whole.x.width + 1) // 2
    lows = [operand.part(0, half) for operand in (whole.x, whole.y)]
    highs = [operand.part(half, half) for operand in (whole.x, whole.y)]
    sums = [netlist.register(netlist.add(low, high), "halves") for low, high in zip(lows, highs)]
    for title, (x, y), weight in (
        ("low", lows, [FoldTerm(0), FoldTerm(half, True)]),
        ("middle", sums, [FoldTerm(half)]),
        ("high", highs, [FoldTerm(2 * half), FoldTerm(half, True)]),
    ):
        terms = [FoldTerm(s.shift + t.shift, s.is_negative != t.is_negative) for s in whole.terms for t in weight]
        yield from _split(_Factors(f"{whole.title}, {title}", x, y, terms), levels - 1)


def _digit_products(x: Signal, y: Signal, tiling: Tiling) -> tuple[Heap, dict[Signal, int]]:
    heap, outputs = Heap(), {}
    for number, tile in enumerate(tiling):
        long, short = x.part(tile.x, tile.width), y.part(tile.y, tile.height)
        if long.width < short.width:
            long, short = short, long
        if tile.is_logic:
            rows = [netlist.register(netlist.masked(long, short.part(bit, 1)), "gates") for bit in range(short.width)]
        else:
            rows = [netlist.register(netlist.product(long, short), "block")]
        for shift, row in enumerate(rows):
            heap.extend(bits_of(row, tile.x + tile.y + shift))
            outputs[row] = number
    return heap, outputs
