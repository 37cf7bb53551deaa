"""Add up a heap modulo p = 2^k - c, with one addition to a stage. A bit of weight 2^(k + n) is worth c * 2^n."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fpgen.backends.hdl import netlist
from fpgen.backends.hdl.heap import Bit, Heap, Row, as_signal, bits_of, constant_bits
from fpgen.backends.hdl.netlist import Signal
from fpgen.compiler.signed_digits import signed_digits

TABLE_BITS = 6
"""A table of this many inputs is one level of an FPGA's logic."""


@dataclass(frozen=True)
class Modulus:
    prime: int

    @property
    def k(self) -> int:
        return self.prime.bit_length()

    @property
    def c(self) -> int:
        return (1 << self.k) - self.prime

    def __str__(self) -> str:
        return f"2^{self.k} - {self.c}"


class FoldTerm(NamedTuple):
    shift: int
    is_negative: bool = False


class Reduced(NamedTuple):
    result: Signal
    rows: list[Row]  # as they stood when the high half had been folded in


def terms_of(factor: int) -> list[FoldTerm]:
    """As few signed powers of two as give the factor, counting one more for a correction if any is negative."""
    binary = [FoldTerm(shift, factor < 0) for shift in range(factor.bit_length()) if (abs(factor) >> shift) & 1]
    signed = [FoldTerm(shift, sign < 0) for sign, shift in signed_digits(factor)]
    return min(binary, signed, key=lambda terms: len(terms) + any(term.is_negative for term in terms))


def add_multiple(heap: Heap, bits: Iterable[tuple[int, Bit]], terms: Sequence[FoldTerm]) -> int:
    """Returns the constant that is still to be added, because -x is (not x) - 1."""
    owed = 0
    for column, bit in bits:
        for shift, is_negative in terms:
            heap.columns[column + shift].append(bit._replace(is_inverted=not bit.is_inverted) if is_negative else bit)
            owed -= is_negative << (column + shift)
    return owed


def reduce(heap: Heap, owed: int, modulus: Modulus, width: int | None) -> Reduced:
    """The heap plus `owed`, in `width` bits, or below p without one. The fastest plan wins, then the smallest."""
    return min(_plans(heap, owed, modulus, width), key=lambda plan: (plan.result.stage, _flip_flops(plan.result)))


def _plans(heap: Heap, owed: int, modulus: Modulus, width: int | None) -> Iterator[Reduced]:
    """The high half is folded in after any number of stages: later takes fewer adders, and may take more stages."""
    low, high = heap.split(modulus.k)
    while True:
        merged = Heap(low)
        constant = owed + add_multiple(merged, high, terms_of(modulus.c))
        while modulus.c == 1 and max(merged.columns) >= modulus.k:
            merged = _folded(merged, modulus)
        merged.extend(constant_bits(constant % modulus.prime))
        for is_eager in (False, True) if width else (False,):
            yield Reduced(_finish(merged, modulus, width, is_eager), merged.rows())
        if modulus.c == 1 or high.height <= 1:
            return
        low, high = low.added_in_pairs(), high.added_in_pairs()


def _finish(heap: Heap, modulus: Modulus, width: int | None, is_eager: bool) -> Signal:
    """An eager tree folds its carries back in wherever there is room, which may save the last fold."""
    while True:
        while heap.height > 1:
            if is_eager and (folded := _tightly_folded(heap, modulus)).levels == heap.levels:
                heap = folded
            heap = heap.added_in_pairs()
        total = heap.as_signal()
        if width and total.width <= width:
            return total
        excess = total.largest >> modulus.k
        is_small = modulus.c == 1 or excess < (1 << TABLE_BITS)
        if not width and is_small and modulus.c * (excess + 1) <= modulus.prime:
            return _below_p(total, modulus)
        heap = _tightly_folded(heap, modulus)


def _folded(heap: Heap, modulus: Modulus) -> Heap:
    low, high = heap.split(modulus.k)
    add_multiple(low, high, [FoldTerm(shift) for shift in range(modulus.k) if (modulus.c >> shift) & 1])
    return low


def _tightly_folded(heap: Heap, modulus: Modulus) -> Heap:
    """Tables multiply a few bits by c at once, where that gives fewer rows than shifted copies."""
    low, high = heap.split(modulus.k)
    bits = sorted(high, key=lambda placed: placed[0])
    if len(bits) > 3 * TABLE_BITS:
        return _folded(heap, modulus)
    for start in range(0, len(bits), TABLE_BITS):
        columns, group = zip(*bits[start : start + TABLE_BITS])
        entries = [0]
        for column in columns:
            entries += [entry + (modulus.c << (column - columns[0])) for entry in entries]
        address = as_signal(dict(enumerate(group)), range(len(group)))
        low.extend(bits_of(netlist.lookup(address, entries, "fold"), columns[0]))
    return min(_folded(heap, modulus), low, key=lambda folded: folded.height)


def _below_p(total: Signal, modulus: Modulus) -> Signal:
    """Two stages. The first adds c too much, so that its carry tells whether the sum has reached p."""
    k, c = modulus.k, modulus.c
    if total.width <= k:
        terms = [netlist.widened(total, k), netlist.constant(c)]
    elif c == 1:
        terms = [total.part(0, k), total.part(k, total.width), netlist.constant(1)]
    else:
        excess = total.part(k, total.width)
        entries = [c * (min(value, excess.largest) + 1) for value in range(1 << excess.width)]
        terms = [total.part(0, k), netlist.lookup(excess, entries, "fold")]
    biased = netlist.register(netlist.add(*terms), "biased")
    minus_c = netlist.masked(netlist.constant(modulus.prime), netlist.inverted(biased.part(k, 1)))
    return netlist.register(netlist.add(biased.part(0, k), minus_c, width=k), "reduced")


def _flip_flops(result: Signal) -> int:
    signals = netlist.Circuit("", "", [], {"r": result}).signals
    return sum(signal.width for signal in signals if signal.kind == "register")
