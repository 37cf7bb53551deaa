"""A block as a formula of its own, or as the built-in kernel that it amounts to."""

from collections.abc import Mapping
from typing import NamedTuple

from fpgen.compiler.programs.steps import UNSCALE, Block, Row
from fpgen.contract.formula import Array, Definition, Pair

_FORMS = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0}*{1}",
    "conjugate": "conj({0})",
    "power": "{0}^{detail}",
    "select": "select({0}, {1}, {2})",
}
KERNEL_OF = {"add": "add", "subtract": "sub", "multiply": "mul"}
_LONGEST_LITERAL = 1 << 32


class Position(NamedTuple):
    """Of an element: in a row or, with none, among the slots."""

    row: Row | None
    at: int = 0


class BlockCall(NamedTuple):
    routine: Definition | str
    arrays: list[Position]
    flags: list[int]


class BlockOperation(NamedTuple):
    mnemonic: str
    operands: tuple["Value", ...]
    detail: object


Value = Position | Pair[int] | int
"""An element as the block finds it, a constant, or the number of an operation. A flag is its place among the flags."""


class Content(NamedTuple):
    operations: list[BlockOperation]
    results: dict[Position, Value]
    widths: dict[Row, int]
    flags: list[int]


def content_of(block: Block, slots: Mapping[int, int], constants: Mapping[int, Pair[int]], unscale: int) -> Content:
    values: dict[int, Value] = {}
    operations: list[BlockOperation] = []
    results: dict[Position, Value] = {}
    widths: dict[Row, int] = {}
    flags = list(dict.fromkeys(one.operands[0] for one in block.instructions if one.mnemonic == "select"))

    def value_of(variable: int) -> Value:
        if variable in constants:
            return Pair(unscale, 0) if constants[variable] is UNSCALE else constants[variable]
        return values[variable] if variable in values else Position(None, slots[variable])

    for mnemonic, targets, operands, detail, _ in block.instructions:
        if mnemonic == "copy":
            values.update(list(zip(targets, map(value_of, operands))))
        elif mnemonic == "read":
            widths[detail] = len(targets)
            values.update({target: Position(detail, at) for at, target in enumerate(targets)})
        elif mnemonic == "write":
            widths[detail] = len(operands)
            results.update({Position(detail, at): value_of(operand) for at, operand in enumerate(operands)})
        else:
            flag = [flags.index(operands[0])] if mnemonic == "select" else []
            operations.append(BlockOperation(mnemonic, (*flag, *map(value_of, operands[len(flag) :])), detail))
            values[targets[0]] = len(operations) - 1
    for variable in sorted(block.kept):
        place = Position(None, slots[variable])
        if not (isinstance(values[variable], Position) and values[variable] == place):
            results[place] = values[variable]
    return Content(operations, results, widths, flags)


def block_call(content: Content, over: str) -> BlockCall | None:
    """None if all that it copies is in place."""
    if not content.results:
        return None
    return _as_kernel(content.operations, content.results, over) or _as_formula(*content, over)


def _as_kernel(operations: list[BlockOperation], results: dict[Position, Value], over: str) -> BlockCall | None:
    if len(operations) != 1 or list(results.values()) != [0]:
        return None
    ((mnemonic, operands, detail),) = operations
    places = [operand for operand in operands if isinstance(operand, Position)]
    if (mnemonic, detail) == ("power", 2) or (mnemonic == "multiply" and len(places) == 2 and len(set(places)) == 1):
        kernel, places = "sqr", places[:1]
    elif mnemonic in KERNEL_OF and len(places) == 2:
        kernel = KERNEL_OF[mnemonic]
    else:
        return None
    return BlockCall(f"fp2_{kernel}" if over == "fp2" else kernel, [*results, *places], [])


def _as_formula(
    operations: list[BlockOperation],
    results: dict[Position, Value],
    widths: dict[Row, int],
    flags: list[int],
    over: str,
) -> BlockCall:
    """The slots that it uses, and any between them, are one array."""
    operands = [*(operand for one in operations for operand in one.operands), *results.values()]
    read = [operand for operand in operands if isinstance(operand, Position)]
    used = [place.at for place in (*read, *results) if place.row is None]
    slots = range(min(used, default=0), max(used, default=-1) + 1)

    def arrays(places: list[Position], letters: str) -> dict[Row, Array]:
        rows = zip(dict.fromkeys(place.row for place in places if place.row is not None), letters)
        return {row: Array(letter, tuple(f"{letter}{at}" for at in range(widths[row]))) for row, letter in rows}

    outs, ins = arrays(list(results), "rsu"), arrays(read, "abd")
    frame = Array("v", tuple(f"v{at}" for at in range(len(slots))))
    constants: dict[Pair[int], str] = {}

    def name(value: Value, rows: dict[Row, Array] = ins) -> str:
        if isinstance(value, Position):
            return frame.elements[value.at - slots.start] if value.row is None else rows[value.row].elements[value.at]
        if isinstance(value, int):
            return f"t{value}"
        is_short = value.real < _LONGEST_LITERAL and not value.imaginary
        return str(value.real) if is_short else constants.setdefault(value, f"c{len(constants)}")

    lines = []
    for number, (mnemonic, inputs, detail) in enumerate(operations):
        names = [f"f{inputs[0]}", *map(name, inputs[1:])] if mnemonic == "select" else list(map(name, inputs))
        lines.append(f"t{number} = {_FORMS[mnemonic].format(*names, detail=detail)}")
    lines.append(f"{', '.join(name(place, outs) for place in results)} = {', '.join(map(name, results.values()))}")
    definition = Definition(
        "\n".join(lines),
        tuple(outs.values()),
        (frame,) if slots else (),
        tuple(ins.values()),
        tuple(f"f{number}" for number in range(len(flags))),
        over,
        tuple((label, value) for value, label in constants.items()),
    )
    starts = [*map(Position, outs), *([Position(None, slots.start)] if slots else []), *map(Position, ins)]
    return BlockCall(definition, starts, flags)
