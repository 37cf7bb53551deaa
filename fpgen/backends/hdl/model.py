"""A circuit, run edge by edge with no HDL tool. It is translated to Python, because a core runs for 10,000 cycles."""

from collections import deque
from collections.abc import Callable, Generator
from functools import lru_cache
from typing import Any

from fpgen.backends.hdl.netlist import CLOCKED, Circuit, Signal, ones

_OPERATORS = {"product": " * ", "masked": " * ", "and": " & ", "or": " | ", "xor": " ^ "}


class CircuitModel:
    """Registers start at zero."""

    def __init__(self, circuit: Circuit) -> None:
        self._cycles: Generator[tuple[int, ...], tuple[int, ...], None] = _Translation(circuit).clocked()()
        next(self._cycles)

    def cycle(self, *inputs: int) -> tuple[int, ...]:
        """The outputs while these inputs are applied. Then the clock rises."""
        return self._cycles.send(inputs)


class _Translation:
    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._names = {
            signal: hex(signal.largest) if signal.kind == "constant" else f"s{number}"
            for number, signal in enumerate(circuit.signals)
        }
        self._scope: dict[str, Any] = {"deque": deque}
        self._inputs = "".join(f"{self._names[signal]}, " for signal in circuit.inputs)
        self._outputs = "".join(f"{self._names[signal]}, " for signal in circuit.outputs.values())

    def clocked(self) -> Any:
        """An instance is a queue of its pipeline's results, which lets idle cycles cost nothing."""
        start, settle, edge, updates = [], [], [], {}
        for signal in self._circuit.signals:
            name, operands = self._names[signal], [self._names[operand] for operand in signal.operands]
            if signal.circuit:
                self._scope[f"{name}_result"] = lru_cache(maxsize=4)(_Translation(signal.circuit).unclocked())
                start.append(f"{name}_queue = deque([0] * {signal.circuit.latency}, {signal.circuit.latency})")
                edge.append(f"{name}_queue.append({name}_result({', '.join(operands)}))")
                updates[name] = f"{name}_queue[0]"
            elif signal.kind == "register":
                updates[name] = f"{operands[0]} if {operands[1]} else {name}" if operands[1:] else operands[0]
            elif signal.operands:
                settle.append(f"{name} = {self._expression(signal)}")
        start += [f"{name} = 0" for name in updates]
        edge.append(f"{', '.join(updates)}, = {', '.join(updates.values())},")
        loop = [f"{self._inputs} = yield outputs", *settle, f"outputs = {self._outputs}", *edge]
        return self._define("", [*start, "outputs = ()", "while True:", *(f" {line}" for line in loop)])

    def unclocked(self) -> Callable[..., int]:
        """What a pipeline gives `latency` edges after these inputs, if all its paths are of that length."""
        lines = [
            f"{self._names[signal]} = "
            + (self._names[signal.operands[0]] if signal.kind in CLOCKED else self._expression(signal))
            for signal in self._circuit.signals
            if signal.operands
        ]
        function: Callable[..., int] = self._define(self._inputs, [*lines, f"return ({self._outputs})[0]"])
        return function

    def _define(self, arguments: str, lines: list[str]) -> Any:
        exec("\n ".join([f"def run({arguments}):", *lines]), self._scope)
        return self._scope["run"]

    def _expression(self, signal: Signal) -> str:
        first, *rest = operands = [self._names[operand] for operand in signal.operands]
        match signal.kind:
            case "wires":
                return self._wires(signal)
            case "sum":
                return f"({' + '.join(operands)}) & {ones(signal.width):#x}"
            case "is_zero":
                return f"0 if {first} else 1"
            case "bit_at":
                return f"({first} >> {rest[0]}) & 1"
            case "choice":
                options = rest + rest[-1:] * ((1 << signal.operands[0].width) - len(rest))
                return f"({', '.join(options)})[{first}]"
            case "lookup":
                self._scope[f"{self._names[signal]}_entries"] = signal.entries
                return f"{self._names[signal]}_entries[{first}]"
            case _:
                return _OPERATORS[signal.kind].join(operands)

    def _wires(self, signal: Signal) -> str:
        terms, position = [], 0
        for source, low, width, is_inverted in signal.pieces:
            term = f"~{self._names[source]}" if is_inverted else self._names[source]
            term = f"({term} >> {low})" if low else term
            term = f"({term} & {ones(width):#x})" if is_inverted or low + width < source.width else term
            terms.append(f"({term} << {position})" if position else term)
            position += width
        return f"sum(({', '.join(terms)}))" if len(terms) > 8 else " | ".join(terms)
