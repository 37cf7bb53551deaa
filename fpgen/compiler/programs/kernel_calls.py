"""A block as one call of a built-in kernel for each operation. That is the least code, and the quickest to prove."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple, TypeGuard

from fpgen.compiler.programs.blocks import KERNEL_OF, BlockOperation, Content, Position, Value
from fpgen.contract.formula import Pair
from fpgen.contract.formula.procedure import Entry

COPY = "copy"


class Spare(NamedTuple):
    """An element of the frame that is in use only within a block."""

    number: int


class KernelCall(NamedTuple):
    kernel: str
    elements: list[Position | Spare | Pair[int]]  # the result first
    flags: list[int]


def kernel_calls(content: Content) -> Iterator[KernelCall]:
    """Each result is made in its place, unless what lies there is still needed."""
    operations, results = _simple(content)
    last_read: dict[Value, int] = {}
    for time, one in enumerate(operations):
        last_read |= dict.fromkeys(_elements(one), time)
    read = [one for one in (*last_read, *results.values()) if isinstance(one, Position)]
    for place, value in list(results.items()):  # a copy goes first if it can, which frees its source
        if isinstance(value, Position) and not any(_may_overlap(place, one) for one in read):
            yield KernelCall(COPY, [place, value], [])
            del results[place]
    last_read |= dict.fromkeys(results.values(), len(operations))
    homes: dict[Value, Position | Spare] = {}

    def is_free(place: Position, time: int) -> bool:
        return all(
            last <= time for one, last in last_read.items() if isinstance(one, Position) and _may_overlap(one, place)
        )

    def spare(time: int) -> Spare:
        taken = {home for value, home in homes.items() if last_read.get(value, 0) > time}
        return next(Spare(number) for number in count() if Spare(number) not in taken)

    def where(value: Value) -> Position | Spare | Pair[int]:
        return homes[value] if isinstance(value, int) else homes.get(value, value)

    for time, one in enumerate(operations):
        operands = list(map(where, _elements(one)))
        places = (place for place, value in results.items() if value == time and is_free(place, time))
        homes[time] = next(places, None) or spare(time)
        flags = [content.flags[flag] for flag in one.operands[:1] if isinstance(flag, int) and one.mnemonic == "select"]
        yield KernelCall(KERNEL_OF.get(one.mnemonic, one.mnemonic), [homes[time], *operands], flags)
    moves = {place: value for place, value in results.items() if where(value) != place}
    sources = [value for value in dict.fromkeys(moves.values()) if isinstance(value, Position)]
    for source in sources if len(moves) > 1 else ():
        if any(_may_overlap(source, place) for place in moves):
            homes[source] = spare(len(operations) - 1)
            yield KernelCall(COPY, [homes[source], source], [])
    yield from (KernelCall(COPY, [place, where(value)], []) for place, value in moves.items())


def _may_overlap(x: Position, y: Position) -> bool:
    """Any two of a program's arrays may be the same, and so may two entries of one table."""
    if isinstance(x.row, Entry) and isinstance(y.row, Entry):
        return (x.row.table, x.at) == (y.row.table, y.at)
    return x == y or (isinstance(x.row, str) and isinstance(y.row, str) and x.row != y.row)


def _elements(operation: BlockOperation) -> tuple[Value, ...]:
    return operation.operands[operation.mnemonic == "select" :]


def _is_slight(value: Value) -> TypeGuard[Pair[int]]:
    return isinstance(value, Pair) and 1 <= value.real <= 3


def _simple(content: Content) -> tuple[list[BlockOperation], dict[Position, Value]]:
    """With each power as squares and products, and each slight factor as additions."""
    operations: list[BlockOperation] = []
    numbers: list[Value] = []

    def renumbered(value: Value) -> Value:
        return numbers[value] if isinstance(value, int) else value

    def made(mnemonic: str, *operands: Value) -> int:
        operations.append(BlockOperation(mnemonic, operands, None))
        return len(operations) - 1

    for one in content.operations:
        operands = [*one.operands[: one.mnemonic == "select"], *map(renumbered, _elements(one))]
        if one.mnemonic == "multiply" and (factors := [x for x in operands if _is_slight(x)]):
            operands.remove(factors[0])
            (total,) = (other,) = operands
            for _ in range(1, factors[0].real):
                total = made("add", total, other)
            numbers.append(total)
            continue
        if one.mnemonic != "power":
            numbers.append(made(one.mnemonic, *operands))
            continue
        total = operands[0] if one.detail else Pair(1, 0)
        for bit in f"{one.detail:b}"[1:]:
            total = made("sqr", total)
            total = made("multiply", total, operands[0]) if bit == "1" else total
        numbers.append(total)
    return operations, {place: renumbered(value) for place, value in content.results.items()}
