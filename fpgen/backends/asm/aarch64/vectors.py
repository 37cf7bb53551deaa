"""Limb products on NEON, two at a time, beside a scalar multiplier that is slow.

A lane takes a product in 32-bit halves. The lowering hands over some of its MUL and UMULH pairs, and each of those
becomes a move from a lane. The vector work goes ahead of them, spread among the scalar instructions.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from fpgen.backends.asm.mir.instructions import CALL, Insn, Kind, Opcode, Value

_REGISTERS = tuple(f"v{number}" for number in (*range(8), *range(16, 32)))  # a callee would have to save the others
_WORKING = 3  # registers for one pair of products, of which two hold the results
_STEPS = 9
_MASK = "mask"
_NEVER = 1 << 30


def _op(text: str, timing: str, kind: Kind = Kind.LOGIC) -> Opcode:
    return Opcode(text, kind, timing=timing)


_LOAD = Opcode("ldr {d0}, {1}", Kind.LOAD, in_memory=0, timing="vector load")
_INSERT = _op("fmov {d0}, {1}", "to vector", Kind.MOVE)
_EXTRACT = [_op(text, "from vector", Kind.MOVE) for text in ("fmov {0}, {d1}", "mov {0}, {1}.d[1]")]
_HALF_ONES = _op("movi {0}.2d, #0xffffffff", "vector")
_ZIP = _op("zip1 {0}.4s, {1}.4s, {2}.4s", "vector")
_ROTATE = _op("ext {0}.16b, {1}.16b, {1}.16b, #8", "vector")
_AND = _op("and {0}.16b, {1}.16b, {2}.16b", "vector")
_JOIN = _op("trn1 {0}.4s, {1}.4s, {2}.4s", "vector")
_UPPER = _op("ushr {0}.2d, {1}.2d, #32", "vector shift")
_ADD_UPPER = _op("usra {0}.2d, {1}.2d, #32", "vector shift and add")


def _multiply(mnemonic: str, is_upper: bool, element: int | None) -> Opcode:
    lanes = "4s" if is_upper else "2s"
    second = lanes if element is None else f"s[{element}]"
    return _op(
        f"{mnemonic}{'2' if is_upper else ''} {{0}}.2d, {{1}}.{lanes}, {{2}}.{second}", "vector product", Kind.MULTIPLY
    )


class Product(NamedTuple):
    low: Insn
    high: Insn

    @property
    def factors(self) -> tuple[Value, ...]:
        return self.low.inputs


@dataclass
class LanePair:
    """Two products, for the two lanes."""

    products: tuple[Product, Product]
    lead: int  # how many instructions before its first result it starts
    due: int = 0  # where that result is wanted
    ready: int = 0  # where its factors are

    @property
    def common(self) -> Value | None:
        first, second = (product.factors for product in self.products)
        return next((factor for factor in first if factor in second), None)


def is_argument(word: Value) -> bool:
    """Whether it can be loaded straight into a vector."""
    return word.home is not None and isinstance(word.home.base, Value)


def choose_pairs(products: Sequence[Product], share: Fraction, arguments_only: bool, lead: int) -> Iterator[LanePair]:
    """About that share of the products, evenly spread. Two with a factor in common need less preparing."""
    able = [one for one in products if not arguments_only or all(map(is_argument, one.factors))]
    rate, credit, index = min(Fraction(1), share * len(products) / max(1, len(able))), Fraction(0), 0
    while index + 1 < len(able):
        pair = LanePair((able[index], able[index + 1]), lead)
        later = LanePair((able[index + 1], able[index + 2]), lead) if index + 2 < len(able) else pair
        is_taken = credit + 2 * rate >= 2 and (pair.common is not None or later.common is None)
        if is_taken:
            yield pair
        credit, index = credit + (2 * rate - 2 if is_taken else rate), index + 1 + is_taken


def move_to_vectors(insns: list[Insn], pairs: list[LanePair]) -> list[Insn]:
    """A pair stays as it is if a half is unused, if a call parts it, or if no registers are free in time."""
    places = {insn: position for position, insn in enumerate(insns)}
    made = {value: position for position, insn in enumerate(insns) for value in insn.values}
    calls = [position for position, insn in enumerate(insns) if insn.op is CALL]
    stretches: dict[int, list[LanePair]] = defaultdict(list)
    for pair in pairs:
        wanted = [places.get(half, -1) for product in pair.products for half in product]
        pair.due, start = min(wanted), max([0, *(call for call in calls if call < max(wanted))])
        pair.ready = 1 + max(start, *(made.get(factor, 0) for one in pair.products for factor in one.factors))
        if pair.ready <= pair.due:
            stretches[start].append(pair)
    before: dict[int, list[Insn]] = defaultdict(list)
    for own in stretches.values():
        _Stretch(sorted(own, key=lambda pair: pair.due), places, before).run()
    return [each for position, insn in enumerate(insns) for each in (*before.get(position, ()), insn)]


class _Stretch:
    """The pairs between two calls, and their registers."""

    def __init__(self, pairs: list[LanePair], places: dict[Insn, int], before: dict[int, list[Insn]]) -> None:
        self._pairs, self._places, self._before = pairs, places, before
        self._free_from = dict.fromkeys(_REGISTERS, 0)  # the position before which each may next be written
        self._kept: dict[Hashable, Value] = {}  # prepared factors
        self._needs = [self._needs_of(pair) for pair in pairs]

    @staticmethod
    def _needs_of(pair: LanePair) -> list[Hashable]:
        """A word; two words with their halves zipped; those rotated; or the mask. Each comes after its parts."""
        (a, b), (c, d) = (product.factors for product in pair.products)
        if common := pair.common:
            others = (b if a is common else a, d if c is common else c)
            return [*others, others, common, _MASK]
        return [a, c, (a, c), b, d, (b, d), ((b, d),), _MASK]

    def run(self) -> None:
        start = 0
        for index, pair in enumerate(self._pairs):
            needs = self._needs[index]
            used = [needs[2], needs[3], _MASK] if pair.common else [needs[2], needs[5], needs[6], _MASK]
            missing = self._missing(used)
            start = max(start, pair.ready, pair.due - pair.lead)
            if registers := self._registers(len(missing) + _WORKING, index, start):
                start = max(start, *(self._free_from[name] for name in registers))
                self._emit(pair, used, missing, registers, min(start, pair.due))
            start = min(start, pair.due)

    def _missing(self, keys: Sequence[Hashable]) -> list[Hashable]:
        found: list[Hashable] = []
        for key in keys:
            if key not in self._kept:
                found += [*self._missing(key if isinstance(key, tuple) else ()), key]
        return list(dict.fromkeys(found))

    def _registers(self, count: int, index: int, start: int) -> list[str] | None:
        """Those that are free soonest. A prepared factor gives up its register if it is the last to be needed again."""
        holders = {value.register: key for key, value in self._kept.items()}

        def regret(name: str) -> tuple[int, int]:
            later = (at for at in range(index, len(self._needs)) if holders.get(name) in self._needs[at])
            return max(start, self._free_from[name]), -next(later, len(self._needs)) if name in holders else -_NEVER

        usable = [name for name in _REGISTERS if holders.get(name) not in self._needs[index]]
        chosen = sorted(usable, key=regret)[:count]
        if any(self._free_from[name] > self._pairs[index].due for name in chosen):
            return None
        for name in chosen:
            self._kept.pop(holders.get(name), None)
        return chosen

    def _emit(
        self, pair: LanePair, used: list[Hashable], missing: list[Hashable], names: list[str], start: int
    ) -> None:
        def put(position: int, op: Opcode, register: str | None, *inputs: Value) -> Value:
            result = Value(0, register=register)
            self._before[position].append(Insn(op, (result,), inputs))
            for name in filter(None, (value.register for value in (result, *inputs))):
                if name in self._free_from:
                    self._free_from[name] = max(self._free_from[name], position)
            return result

        for key, register in zip(missing, names):
            if isinstance(key, Value):
                # A twin is in no scalar register, so it is read from memory.
                source = Value(key.max, home=key.home) if is_argument(key) else key
                value = put(start, _INSERT if source is key else _LOAD, register, source)
            elif isinstance(key, tuple):
                value = put(start, _ZIP if len(key) == 2 else _ROTATE, register, *(self._kept[one] for one in key))
            else:
                value = put(start, _HALF_ONES, register)
            self._kept[key] = value
        y, *xs, mask = (self._kept[key] for key in used)
        places = iter(start + (pair.due - start) * step // _STEPS for step in range(1, _STEPS + 1))

        def product(register: str | None, y_half: int, x_half: int, *total: Value) -> Value:
            op = _multiply("umlal" if total else "umull", bool(y_half), x_half if pair.common else None)
            return put(next(places), op, register, y, xs[0 if pair.common else x_half ^ y_half], *total)

        first, second, third = names[len(missing) :]
        lowest = product(first, 0, 0)
        middle = product(second, 1, 0, put(next(places), _UPPER, second, lowest))
        high = put(next(places), _UPPER, third, middle)
        middle = put(next(places), _AND, second, middle, mask)
        high = product(third, 1, 1, high)
        middle = product(second, 0, 1, middle)
        low = put(next(places), _JOIN, first, lowest, middle)
        high = put(next(places), _ADD_UPPER, third, middle, high)
        for lane, halves in enumerate(pair.products):
            for insn, vector, register in zip(halves, (low, high), (first, third)):
                insn.op, insn.inputs, insn.floats = _EXTRACT[lane], (vector,), False
                self._free_from[register] = max(self._free_from[register], self._places[insn] + 1)
