"""The primitives, in the control IR. A target may have a faster scan of its own."""

from math import gcd

from fpgen.compiler.ir.control import (
    BytePlace,
    Cell,
    Driver,
    Expression,
    Load,
    NonZero,
    Operator,
    Return,
    Set,
    Statement,
    Store,
    binary,
    repeated,
    scaled,
)
from fpgen.compiler.programs.catalogue import Catalogue
from fpgen.contract.primitives import Primitive

_PICKED_AT_A_TIME = 16  # words


def primitive(catalogue: Catalogue, wanted: Primitive) -> str:
    """Its name."""
    name = f"{wanted.kind}_{wanted.entries}_by_{wanted.parts}"
    if name not in catalogue.primitives:
        signature = wanted.signature(catalogue.field.prime, catalogue.field.limb_bits)
        parameters = [Cell(argument.name, argument.is_pointer) for argument in signature.arguments]
        body = {"scan": _scan, "pick": _pick, "is_zero": _is_zero, "is_odd": _is_odd}[wanted.kind](
            catalogue, wanted, parameters
        )
        catalogue.primitives[name], catalogue.drivers[name] = wanted, Driver(signature, parameters, body)
    return name


def _changed(cell: Cell, operator: Operator, operand: Expression) -> Set:
    return Set(cell, binary(operator, cell, operand))


def _advanced(pointer: Cell, distance: int) -> Set:
    return Set(pointer, BytePlace(pointer, distance))


def _scan(catalogue: Catalogue, wanted: Primitive, parameters: list[Cell]) -> list[Statement]:
    """Each pass gathers a few words of the entry."""
    (result, table, digit), size = parameters, catalogue.word_bytes
    row, ahead, mask = wanted.parts * catalogue.part_bytes, Cell("ahead"), Cell("mask")

    def one_pass(words: int) -> list[Statement]:
        totals = {size * index: Cell("total") for index in range(words)}
        visit: list[Statement] = [
            Set(mask, binary("-", NonZero(ahead), 1)),
            *(_changed(total, "|", binary("&", Load(BytePlace(table, at)), mask)) for at, total in totals.items()),
            _advanced(table, row),
            _changed(ahead, "-", 1),
        ]
        return [
            *(Set(total, 0) for total in totals.values()),
            Set(ahead, digit),
            *repeated("entries", wanted.entries, visit),
            *(Store(BytePlace(result, at), total) for at, total in totals.items()),
            _advanced(table, size * words - row * wanted.entries),
            _advanced(result, size * words),
        ]

    width = 1 if catalogue.is_small or (catalogue.is_tight and wanted.entries == 2) else catalogue.accumulators
    passes, rest = divmod(row // size, width)
    return [*repeated("passes", passes, one_pass(width)), *(one_pass(rest) if rest else [])]


def _pick(catalogue: Catalogue, wanted: Primitive, parameters: list[Cell]) -> list[Statement]:
    (result, table, digit), size, row = parameters, catalogue.word_bytes, wanted.parts * catalogue.part_bytes
    step = size * gcd(row // size, 1 if catalogue.is_small else _PICKED_AT_A_TIME)
    moves: list[Statement] = [Store(BytePlace(result, at), Load(BytePlace(table, at))) for at in range(0, step, size)]
    moves += [_advanced(table, step), _advanced(result, step)]
    return [Set(table, BytePlace(table, index=scaled(digit, row))), *repeated("words", row // step, moves)]


def _is_zero(catalogue: Catalogue, wanted: Primitive, parameters: list[Cell]) -> list[Statement]:
    (number,), field, size, found = parameters, catalogue.field, catalogue.word_bytes, Cell("found")
    body: list[Statement] = [_changed(found, "|", Load(BytePlace(number))), _advanced(number, size)]
    if not field.is_lazy:
        gathered = repeated("words", wanted.parts * field.words, body)
        return [Set(found, 0), *gathered, Return(binary("^", NonZero(found), 1))]
    prime, differs, any_part = Cell("prime", is_pointer=True), Cell("differs"), Cell("any_part")
    compare = _changed(differs, "|", binary("^", Load(BytePlace(number)), Load(BytePlace(prime))))
    part: list[Statement] = [
        *(Set(found, 0), Set(differs, 0), Set(prime, BytePlace(catalogue.table([field.prime], field.words)))),
        *repeated("words", field.words, [compare, *body, _advanced(prime, size)]),
        Set(found, NonZero(found)),
        _changed(any_part, "|", binary("&", NonZero(differs), found)),
    ]
    return [Set(any_part, 0), *repeated("parts", wanted.parts, part), Return(binary("^", any_part, 1))]


def _is_odd(catalogue: Catalogue, wanted: Primitive, parameters: list[Cell]) -> list[Statement]:
    """A lazy number is at least p if adding p's complement carries. A word's carry follows from the top bits."""
    (number,), field, size = parameters, catalogue.field, catalogue.word_bytes
    lowest = binary("&", Load(BytePlace(number)), 1)
    if not field.is_lazy:
        return [Return(lowest)]
    parity, carry, x, y, total = map(Cell, ("parity", "carry", "x", "y", "total"))
    complement = Cell("complement", is_pointer=True)
    word: list[Statement] = [
        *(Set(x, Load(BytePlace(number))), Set(y, Load(BytePlace(complement)))),
        Set(total, binary("+", binary("+", x, y), carry)),
        Set(carry, binary("^", binary("&", binary("^", x, y), total), binary("|", x, y))),
        _changed(carry, ">>", field.word_bits - 1),
        *(_advanced(number, size), _advanced(complement, size)),
    ]
    table = catalogue.table([field.capacity - 1 - field.prime], field.words)
    start = [Set(parity, lowest), Set(carry, 1), Set(complement, BytePlace(table))]
    return [*start, *repeated("words", field.words, word), Return(binary("^", parity, carry))]
