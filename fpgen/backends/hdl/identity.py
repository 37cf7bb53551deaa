"""Check exactly, for all inputs, that a multiplier's netlist gives a * b mod p.

Every bit is a variable. The result is a weighted sum of bits, and each signal is replaced by its definition, from the
last to the first. What is left must be the sum of 2^(i + j) a_i b_j. Only the netlist's structure is read: the bounds
that rule out overflow are worked out again here.
"""

import heapq
from collections import defaultdict
from typing import NamedTuple

from fpgen.backends.hdl.netlist import Circuit, Signal, SignalPart, ones
from fpgen.base.errors import CheckError

_Variable = tuple[Signal, int]
_Form = dict[_Variable, int]


class _Range(NamedTuple):
    least: int
    most: int


class _Expansion(NamedTuple):
    form: _Form  # over the ports' bits, and any others that did not cancel
    constant: int
    products: list[tuple[int, Signal, Signal]]


def check_identity(circuit: Circuit, prime: int, is_reduced: bool) -> None:
    algebra, total, excess = _Algebra(circuit, prime), circuit.outputs["r"], 0
    if is_reduced:
        total, excess = algebra.before_last_stage(total), (1 << prime.bit_length()) - prime
    top = algebra.expand({(total, bit): 1 << bit for bit in range(total.width)})
    algebra.require(not top.form and (top.constant - excess) % prime == 0, "its rows do not add up to its products")

    by_second: dict[_Variable, _Form] = defaultdict(lambda: defaultdict(int))
    for weight, *factors in top.products:
        first, second = sorted(map(algebra.linear, factors), key=lambda form: algebra.port_of(form).label)
        for y, y_weight in second.items():
            row, scale = by_second[y], weight * y_weight % prime
            for x, x_weight in first.items():
                row[x] += scale * x_weight
    matrix = {x: row for x, form in _transposed(by_second).items() if (row := _nonzero(form, prime))}
    a, b = circuit.inputs
    powers = [pow(2, exponent, prime) for exponent in range(a.width + b.width)]
    wanted = {(a, i): {(b, j): powers[i + j] for j in range(b.width)} for i in range(a.width)}
    algebra.require(matrix == wanted, "its products do not add up to a * b")


def _transposed(matrix: dict[_Variable, _Form]) -> dict[_Variable, _Form]:
    result: dict[_Variable, _Form] = defaultdict(dict)
    for y, row in matrix.items():
        for x, weight in row.items():
            result[x][y] = weight
    return result


def _nonzero(form: _Form, prime: int) -> _Form:
    return {variable: rest for variable, weight in form.items() if (rest := weight % prime)}


class _Algebra:
    def __init__(self, circuit: Circuit, prime: int) -> None:
        self._circuit, self._prime = circuit, prime
        self._order = {signal: number for number, signal in enumerate(circuit.signals)}
        self._ranges: dict[Signal, _Range] = {}
        self._ports: dict[Signal, Signal | None] = {}
        for signal in circuit.signals:
            self._ranges[signal] = self._range(signal)
            ports = (self._ports[operand] for operand in signal.operands)
            self._ports[signal] = signal if signal.kind == "port" else next(filter(None, ports), None)

    def require(self, holds: bool, fault: str) -> None:
        if not holds:
            raise CheckError(f"{self._circuit.name} is wrong: {fault}")

    def before_last_stage(self, result: Signal) -> Signal:
        """The t of which the result is t - 2^k if t >= 2^k, and else t - c. So it is (t - c) mod p, below p."""
        k = self._prime.bit_length()
        match result:
            case Signal(
                kind="register",
                operands=[
                    Signal(
                        kind="sum",
                        operands=[
                            Signal(pieces=[SignalPart(t, 0, width, False)]),
                            Signal(kind="masked", operands=[Signal(kind="constant") as addend, Signal(pieces=[flag])]),
                        ],
                    ) as last
                ],
            ) if (width, last.width, result.width, addend.largest) == (k, k, k, self._prime):
                self.require(
                    flag.is_inverted and flag.signal.pieces == (SignalPart(t, k, 1),), "its last carry is misread"
                )
                least, most = self._ranges[t]
                self.require((1 << k) - self._prime <= least <= most < (1 << k) + self._prime, "it may reach p")
                return t
        raise CheckError(f"{self._circuit.name} is wrong: its last stage is not a conditional subtraction")

    def linear(self, factor: Signal) -> _Form:
        expansion = self.expand({(factor, bit): 1 << bit for bit in range(factor.width)})
        self.require(bool(expansion.form) and not expansion.constant and not expansion.products, "a factor is no digit")
        return expansion.form

    def port_of(self, form: _Form) -> Signal:
        signal, _ = next(iter(form))
        return self._ports[signal] or signal

    def expand(self, form: _Form) -> _Expansion:
        weights: dict[Signal, dict[int, int]] = {}
        waiting: list[int] = []
        left: _Form = {}
        constant, products = 0, []

        def give(signal: Signal, bit: int, weight: int) -> None:
            if signal not in weights:
                weights[signal] = defaultdict(int)
                heapq.heappush(waiting, -self._order[signal])
            if self._ranges[signal].most >> bit:
                weights[signal][bit] += weight

        for (signal, bit), weight in form.items():
            give(signal, bit, weight)
        while waiting:
            signal = self._circuit.signals[-heapq.heappop(waiting)]
            own = weights[signal]
            if signal.kind == "constant":
                constant += sum(weight for bit, weight in own.items() if (signal.largest >> bit) & 1)
            elif signal.kind in ("register", "wires"):
                position = 0
                for source, low, width, is_inverted in signal.pieces or [
                    SignalPart(signal.operands[0], 0, signal.width)
                ]:
                    for bit in range(width):
                        if weight := own.get(position + bit, 0):
                            give(source, low + bit, -weight if is_inverted else weight)
                            constant += weight * is_inverted
                    position += width
            else:
                # The lowest bit is the whole number less the higher bits, whose weights must cancel in the end.
                scale = own[0] % self._prime if signal.kind != "port" else 0
                for bit in range(self._ranges[signal].most.bit_length()) if scale else list(own):
                    if rest := (own[bit] - (scale << bit)) % self._prime:
                        left[signal, bit] = rest
                if scale and signal.kind in ("product", "masked"):
                    products.append((scale, signal.operands[0], signal.operands[1]))
                elif scale:
                    offset, slopes = self._affine(signal)
                    constant += scale * offset
                    for (operand, bit), slope in slopes:
                        give(operand, bit, scale * slope)
        return _Expansion(left, constant % self._prime, products)

    def _affine(self, signal: Signal) -> tuple[int, list[tuple[_Variable, int]]]:
        """An adder or a table, as a constant plus multiples of its operands' bits."""
        if signal.kind == "sum":
            most = sum(self._ranges[operand].most for operand in signal.operands)
            self.require(most <= ones(signal.width), "an adder may overflow")
            return 0, [((operand, bit), 1 << bit) for operand in signal.operands for bit in range(operand.width)]
        self.require(signal.kind == "lookup", f"it holds a {signal.kind}")
        (address,), entries = signal.operands, signal.entries
        slopes = [entries[1 << bit] - entries[0] for bit in range(address.width)]
        for value in range(self._ranges[address].most + 1):
            line = entries[0] + sum(slope for bit, slope in enumerate(slopes) if (value >> bit) & 1)
            self.require(entries[value] == line, "a table is not linear")
        return entries[0], [((address, bit), slope) for bit, slope in enumerate(slopes)]

    def _range(self, signal: Signal) -> _Range:
        operands, full = [self._ranges[operand] for operand in signal.operands], _Range(0, ones(signal.width))
        match signal.kind:
            case "constant":
                found = _Range(signal.largest, signal.largest)
            case "register" if len(operands) == 1:
                found = operands[0]
            case "masked":
                found = _Range(0, operands[0].most)
            case "product":
                found = _Range(0, operands[0].most * operands[1].most)
            case "lookup":
                found = _Range(min(signal.entries), max(signal.entries))
            case "sum":
                total = _Range(sum(each.least for each in operands), sum(each.most for each in operands))
                return total if total.most <= full.most else full
            case "wires":
                most = 0
                for source, low, width, is_inverted in reversed(signal.pieces):
                    part = ones(width) if is_inverted else min(ones(width), self._ranges[source].most >> low)
                    most = (most << width) + part
                found = _Range(0, most)
            case _:
                self.require(signal.kind == "port", f"it holds a {signal.kind}")
                found = full
        self.require(found.most <= full.most, "a signal is too narrow")
        return found
