"""Synchronous circuits on unsigned numbers. The model runs one, and the VHDL is a print of the same one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

GateKind = Literal[
    "port",
    "constant",
    "wires",  # `pieces` side by side
    "sum",  # of two numbers and perhaps a carry, cut to the signal's width
    "product",  # one multiplier block
    "masked",  # the first operand if the second is 1, else 0
    "and",
    "or",
    "xor",
    "is_zero",
    "bit_at",  # the first operand's bit whose number is the second
    "choice",  # the first operand picks one of the others; past their end, the last
    "lookup",  # the operand picks one of `entries`
    "register",  # takes its first operand at each edge, or only when a second is 1
    "instance",  # the result of the pipeline `circuit`
]
CLOCKED = ("register", "instance")


class SignalPart(NamedTuple):
    signal: "Signal"
    low: int
    width: int
    is_inverted: bool = False

    @property
    def largest(self) -> int:
        return ones(self.width) if self.is_inverted else min(ones(self.width), self.signal.largest >> self.low)


@dataclass(eq=False, repr=False)
class Signal:
    kind: GateKind
    width: int
    largest: int
    operands: tuple["Signal", ...] = ()
    label: str = ""  # a port's name, or the stem of any other's
    pieces: tuple[SignalPart, ...] = ()  # the lowest first
    entries: tuple[int, ...] = ()
    circuit: "Circuit | None" = None
    stage: int = 0  # in a pipeline, the edges since its ports

    def __post_init__(self) -> None:
        self.stage = max((operand.stage for operand in self.operands), default=0) + (self.kind == "register")

    def part(self, low: int, width: int) -> "Signal":
        return wires([SignalPart(self, low, min(width, self.width - low))])


@dataclass(eq=False)
class Circuit:
    name: str
    summary: str
    inputs: Sequence[Signal]
    outputs: Mapping[str, Signal]

    @cached_property
    def signals(self) -> list[Signal]:
        """All that the outputs need. A signal follows its operands, but for a loop through a register."""
        ordered: list[Signal] = list(self.inputs)
        seen, roots = set(ordered), list(self.outputs.values())
        while roots:
            stack = [(roots.pop(), False)]
            while stack:
                signal, is_ready = stack.pop()
                if is_ready:
                    ordered.append(signal)
                elif signal not in seen:
                    seen.add(signal)
                    stack.append((signal, True))
                    if signal.kind in CLOCKED and not self.is_pipeline:
                        roots.extend(signal.operands)
                    else:
                        stack.extend((operand, False) for operand in reversed(signal.operands))
        return sorted(ordered, key=lambda signal: signal.stage) if self.is_pipeline else ordered

    @property
    def is_pipeline(self) -> bool:
        """A pipeline has one result, `r`, and no feedback."""
        return list(self.outputs) == ["r"]

    @property
    def latency(self) -> int:
        return self.outputs["r"].stage

    @property
    def parts(self) -> list["Circuit"]:
        """One for each instance."""
        return [signal.circuit for signal in self.signals if signal.circuit]

    @property
    def blocks(self) -> int:
        return sum(signal.kind == "product" for signal in self.signals) + sum(part.blocks for part in self.parts)


def ones(width: int) -> int:
    return (1 << width) - 1


def width_of(largest: int) -> int:
    return max(1, largest.bit_length())


def port(name: str, width: int) -> Signal:
    return Signal("port", width, ones(width), label=name)


def constant(value: int, width: int | None = None) -> Signal:
    return Signal("constant", width or width_of(value), value)


def wires(pieces: Iterable[SignalPart]) -> Signal:
    kept = tuple(piece for piece in pieces if piece.width)
    if kept == (whole(kept[0].signal),):
        return kept[0].signal
    width = largest = 0
    for piece in kept:
        largest, width = largest + (piece.largest << width), width + piece.width
    return Signal("wires", width, largest, tuple(dict.fromkeys(piece.signal for piece in kept)), pieces=kept)


def whole(signal: Signal, is_inverted: bool = False) -> SignalPart:
    return SignalPart(signal, 0, signal.width, is_inverted)


def zeros(width: int) -> SignalPart:
    return SignalPart(constant(0, width), 0, width)


def joined(*signals: Signal) -> Signal:
    """The lowest first."""
    return wires(map(whole, signals))


def widened(signal: Signal, width: int) -> Signal:
    if signal.kind == "constant":
        return constant(signal.largest, width)
    return wires([whole(signal), zeros(width - signal.width)])


def inverted(signal: Signal) -> Signal:
    return wires([whole(signal, is_inverted=True)])


def add(*terms: Signal, width: int | None = None) -> Signal:
    """Two numbers, and perhaps a one-bit carry. Without a `width`, nothing is lost."""
    largest = sum(term.largest for term in terms)
    width = width or max(width_of(largest), *(term.width for term in terms))
    return Signal("sum", width, min(largest, ones(width)), terms)


def product(x: Signal, y: Signal) -> Signal:
    return Signal("product", x.width + y.width, x.largest * y.largest, (x, y))


def masked(x: Signal, bit: Signal) -> Signal:
    return Signal("masked", x.width, x.largest, (x, bit))


def bitwise(kind: Literal["and", "or", "xor"], *operands: Signal) -> Signal:
    return Signal(kind, operands[0].width, ones(operands[0].width), operands) if operands[1:] else operands[0]


def is_zero(x: Signal) -> Signal:
    return Signal("is_zero", 1, 1, (x,))


def bit_at(x: Signal, index: Signal) -> Signal:
    return Signal("bit_at", 1, 1, (widened(x, 1 << index.width), index))


def choice(selector: Signal, options: Sequence[Signal], label: str = "") -> Signal:
    """A tree of selections among four, each of which is one level of an FPGA's logic."""
    if len(set(options)) == 1:
        return options[0]
    if len(options) > 4:
        low = selector.part(0, 2)
        groups = [choice(low, options[start : start + 4]) for start in range(0, len(options), 4)]
        return choice(selector.part(2, selector.width), groups, label)
    width, largest = max(option.width for option in options), max(option.largest for option in options)
    return Signal("choice", width, largest, (selector, *(widened(option, width) for option in options)), label)


def lookup(address: Signal, entries: Sequence[int], label: str = "") -> Signal:
    filled = (*entries, *[0] * ((1 << address.width) - len(entries)))
    return Signal("lookup", width_of(max(filled)), max(filled), (address,), label, entries=filled)


def register(source: Signal, label: str = "", enable: Signal | None = None) -> Signal:
    return Signal("register", source.width, source.largest, (source, enable) if enable else (source,), label)


def open_register(width: int, label: str) -> Signal:
    """For feedback: `connect` gives it a source later."""
    return Signal("register", width, ones(width), label=label)


def open_instance(circuit: Circuit, label: str) -> Signal:
    result = circuit.outputs["r"]
    return Signal("instance", result.width, result.largest, label=label, circuit=circuit)


def connect(signal: Signal, *operands: Signal) -> None:
    signal.operands = operands


def delayed(signal: Signal, stage: int) -> Signal:
    while signal.kind != "constant" and signal.stage < stage:
        signal = register(signal, "held")
    return signal
