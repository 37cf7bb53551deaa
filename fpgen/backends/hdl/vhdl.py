"""A netlist as VHDL-2008 text."""

import re
import textwrap
from collections import Counter
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import jinja2

from fpgen.backends.hdl.netlist import Circuit, Signal, SignalPart, ones
from fpgen.base.ownership import SEAL, sealed
from fpgen.base.resources import TEMPLATES
from fpgen.base.version import __version__

_LINE = 120
_INLINED = ("sum", "product", "masked", "and", "or", "xor")  # written in place, if they have one reader


class _Entity(NamedTuple):
    circuit: Circuit
    declarations: list[str]
    concurrent: list[str]
    clocked: list[list[str]]  # by stage


def is_identifier(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name))


def render(template: str, **values: Any) -> str:
    return sealed(_templates().get_template(template).render(values))


def design_text(circuit: Circuit, notes: list[str]) -> str:
    """One file: the circuit's parts, then the circuit."""
    entities = [_Printer(each).entity() for each in (*dict.fromkeys(circuit.parts), circuit)]
    return render("design.vhd.j2", entities=entities, notes=notes)


def literal(value: int, width: int) -> str:
    return f'"{value:0{width}b}"' if width <= 8 else f'{width}x"{value:X}"'


def _wrapped(statement: str, indent: int) -> str:
    """Lines break only after a piece of a row, a term, a case or an item."""
    text = re.sub(r"(?<![&+,])(?<! else)(?<! or) |(?<=,) (?=\d+\))", "\0", statement)
    lines = textwrap.wrap(text, _LINE - indent - 2, break_long_words=False, break_on_hyphens=False)
    return f"\n{' ' * (indent + 2)}".join(lines).replace("\0", " ")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / "hdl"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(version=__version__, seal=SEAL)
    environment.filters.update(literal=literal, wrapped=_wrapped)
    return environment


class _Printer:
    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        readers = Counter(operand for signal in circuit.signals for operand in signal.operands)
        sliced = {piece.signal for signal in circuit.signals for piece in signal.pieces}
        # VHDL takes slices, bits and selections of names only.
        indexed = {signal.operands[0] for signal in circuit.signals if signal.kind in ("choice", "bit_at")}
        indexed |= {signal.operands[1] for signal in circuit.signals if signal.kind == "masked"}
        indexed |= {operand for signal in circuit.signals if signal.circuit for operand in signal.operands}
        indexed |= {
            signal.operands[1] for signal in circuit.signals if signal.kind == "register" and signal.operands[1:]
        }
        if not circuit.is_pipeline:
            indexed |= set(circuit.outputs.values())
        self._names: dict[Signal, str] = {}
        counts: Counter[str] = Counter()
        for signal in circuit.signals:
            is_plain = signal.kind in (*_INLINED, "wires") and not signal.label and readers[signal] <= 1
            if signal.kind == "port" and circuit.is_pipeline:
                self._names[signal] = signal.label
            elif signal in indexed or not (signal.kind == "constant" or (is_plain and signal not in sliced)):
                stem = signal.label or ("bits" if signal.kind == "wires" else signal.kind)
                stem = f"s{signal.stage + (signal.kind != 'register')}_{stem}" if circuit.is_pipeline else stem
                self._names[signal] = f"{stem}_{counts[stem]}"
                counts[stem] += 1

    def entity(self) -> _Entity:
        declarations, concurrent, registers = [], [], []
        for signal, name in self._names.items():
            if signal.kind == "port" and self._circuit.is_pipeline:
                continue
            kind = f"unsigned({signal.width - 1} downto 0)"
            declarations.append(f"signal {name} : {kind} := (others => '0');")
            if signal.kind == "lookup":
                used = max((number for number, entry in enumerate(signal.entries) if entry), default=0) + 1
                entries = ", ".join(literal(entry, signal.width) for entry in signal.entries[:used])
                entries += ", others => (others => '0')" if used < len(signal.entries) else ""
                declarations.append(f"type {name}_table is array (0 to {len(signal.entries) - 1}) of {kind};")
                declarations.append(f"constant {name}_entries : {name}_table := ({entries});")
            if signal.kind == "register":
                registers.append(signal)
            else:
                concurrent.append(self._statement(signal, name))
        for port, signal in self._circuit.outputs.items():
            value = self._value(signal)
            if not self._circuit.is_pipeline:
                value = f"{value}(0)" if signal.width == 1 else f"std_logic_vector({value})"
            concurrent.append(f"{port} <= {value};")
        stages = groupby(registers, lambda signal: self._circuit.is_pipeline and signal.stage)
        return _Entity(self._circuit, declarations, concurrent, [list(map(self._update, each)) for _, each in stages])

    def _update(self, register: Signal) -> str:
        source, *enable = map(self._value, register.operands)
        assignment = f"{self._names[register]} <= {source};"
        return f"if {enable[0]}(0) = '1' then {assignment} end if;" if enable else assignment

    def _statement(self, signal: Signal, name: str) -> str:
        if signal.kind == "port":
            return f"{name}(0) <= {signal.label};" if signal.width == 1 else f"{name} <= unsigned({signal.label});"
        if signal.kind not in ("instance", "choice", "is_zero", "bit_at"):
            return f"{name} <= {self._expression(signal)};"
        first, *rest = operands = list(map(self._value, signal.operands))
        if signal.circuit:
            ports = "".join(f"{port.label} => {value}, " for port, value in zip(signal.circuit.inputs, operands))
            return f"{name}_unit : entity work.{signal.circuit.name} port map (clk => clk, {ports}r => {name});"
        if signal.kind == "choice":
            width = signal.operands[0].width
            cases = [f"{value} when {first} = {literal(number, width)} else " for number, value in enumerate(rest[:-1])]
            return f"{name} <= {''.join(cases)}{rest[-1]};"  # GHDL 2.0 synthesizes `with ... select` to latches
        if signal.kind == "is_zero":
            return f"{name}(0) <= not (or ({first}));"
        return f"{name}(0) <= {first}(to_integer({rest[0]}));"

    def _value(self, signal: Signal) -> str:
        return self._names.get(signal) or self._expression(signal)

    def _operand(self, signal: Signal) -> str:
        value = self._value(signal)
        return f"({value})" if signal.kind in _INLINED and signal not in self._names else value

    def _expression(self, signal: Signal) -> str:
        if signal.kind == "constant":
            return f"unsigned'({literal(signal.largest, signal.width)})"
        if signal.kind == "wires":
            pieces = " & ".join(map(self._piece, reversed(signal.pieces)))
            return f"unsigned'({pieces})" if signal.pieces[1:] else pieces
        first, *rest = operands = list(map(self._operand, signal.operands))
        match signal.kind:
            case "sum" if rest[1:]:  # the carry enters by a bit below the others, so that this is one adder
                total = f"resize(unsigned'({first} & '1'), {signal.width + 1}) + unsigned'({rest[0]} & {rest[1]})"
                return f"resize(shift_right({total}, 1), {signal.width})"
            case "sum":
                return f"resize({first}, {signal.width}) + {rest[0]}"
            case "product":  # numeric_std loops over its left operand, so the shorter one simulates faster there
                return f"{rest[0]} * {first}"
            case "masked":
                return f"{first} and unsigned'({signal.width - 1} downto 0 => {rest[0]}(0))"
            case "lookup":
                return f"{self._names[signal]}_entries(to_integer({first}))"
            case _:
                return f" {signal.kind} ".join(operands)

    def _piece(self, piece: SignalPart) -> str:
        source, low, width, is_inverted = piece
        if source.kind == "constant":
            value = (source.largest >> low) & ones(width)
            return f"unsigned'({literal(value ^ (ones(width) * is_inverted), width)})"
        text = self._names[source] + ("" if width == source.width else f"({low + width - 1} downto {low})")
        return f"(not {text})" if is_inverted else text
