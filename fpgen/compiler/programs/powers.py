"""r = a^e, as a loop over a table: of the links of an addition chain or, in small code, of the exponent's bits."""

from functools import lru_cache

from fpgen.compiler.exponent_chain import ChainInstruction, allocate, exponent_chain
from fpgen.compiler.ir.control import (
    FRAME,
    BytePlace,
    Call,
    Cell,
    Driver,
    Load,
    Repeat,
    Set,
    Statement,
    binary,
    repeated,
    repeated_by,
    scaled,
    unless_equal,
)
from fpgen.compiler.programs.catalogue import Catalogue
from fpgen.contract.formula import Definition
from fpgen.contract.kernels import Signature

_SQUARE_PRICE = 0.8  # in products
_MOST_SQUARINGS = 255
_WIDEST_WINDOW = 7
_MOSTLY, _FEWEST_BITS, _FEW_LINKS = 0.9, 64, 20


def power_driver(catalogue: Catalogue, definition: Definition, exponent: int) -> Driver:
    """Of a formula with one result and one operand."""
    writer = _Power(catalogue, definition)
    is_by_bits = catalogue.is_small and not _has_short_chain(exponent)
    body, slots = (writer.by_bits if is_by_bits else writer.by_chain)(exponent)
    return Driver(Signature.of(definition), [writer.result, writer.base], body, slots * writer.size)


def _has_short_chain(exponent: int) -> bool:
    """For an exponent that is nearly all ones, a few links spare nearly half of the products."""
    bits = exponent.bit_length()
    return exponent.bit_count() > _MOSTLY * bits > _FEWEST_BITS and len(_links(exponent, 1)) <= _FEW_LINKS


@lru_cache(maxsize=16)
def _links(exponent: int, widest_window: int) -> list[ChainInstruction]:
    links = []
    for link in allocate(exponent_chain(exponent, _SQUARE_PRICE, 1, widest_window)):
        source, squarings = link.source, link.squarings
        while squarings > _MOST_SQUARINGS:
            links.append(ChainInstruction(link.target, source, _MOST_SQUARINGS, None))
            source, squarings = link.target, squarings - _MOST_SQUARINGS
        links.append(ChainInstruction(link.target, source, squarings, link.factor))
    return links


class _Power:
    def __init__(self, catalogue: Catalogue, definition: Definition) -> None:
        self._catalogue, self.size = catalogue, definition.degree * catalogue.part_bytes
        self.result, self.base = Cell("r", is_pointer=True), Cell("a", is_pointer=True)
        self._mul, self._sqr = ("fp2_mul", "fp2_sqr") if definition.over == "fp2" else ("mul", "sqr")
        self._over = definition.over

    def _copy(self, target: BytePlace, source: BytePlace) -> Call:
        return Call(self._catalogue.copy(self._over), (target, source))

    def _square(self, target: BytePlace, source: BytePlace) -> Call:
        if self._catalogue.is_small or (self._over == "fp" and not self._catalogue.has_square):
            return Call(self._mul, (target, source, source))
        return Call(self._sqr, (target, source))

    def by_bits(self, exponent: int) -> tuple[list[Statement], int]:
        """From the top down. The branch on each bit is on a constant."""
        total, bits, position = BytePlace(FRAME), exponent.bit_length() - 1, Cell("position")
        table = self._catalogue.byte_table(exponent.to_bytes(bits // 8 + 1, "little"))
        byte = Load(BytePlace(table, index=binary(">>", position, 3)), is_byte=True)
        bit = binary("&", binary(">>", byte, binary("&", position, 7)), 1)
        multiply: list[Statement] = [Call(self._mul, (total, total, BytePlace(self.base)))]
        step = [
            Call(self._mul, (total, total, total)),
            Set(is_set := Cell("bit"), bit),
            *unless_equal(is_set, 0, (exponent.bit_count() - 1) / max(1, bits), multiply),
        ]
        loop: list[Statement] = [Set(position, bits - 1), Repeat(position, -1, -1, step, bits)] if bits else []
        return [self._copy(total, BytePlace(self.base)), *loop, self._copy(BytePlace(self.result), total)], 1

    def by_chain(self, exponent: int) -> tuple[list[Statement], int]:
        """A link is five bytes: its target, its source, its squarings, its products, and its factor."""
        room = 0 if self._catalogue.is_small else self._catalogue.table_bytes // self.size
        links = _links(exponent, max(1, min(_WIDEST_WINDOW, room.bit_length())))
        if not links:
            return [self._copy(BytePlace(self.result), BytePlace(self.base))], 0
        rows = [(one.target, one.source, one.squarings, one.factor is not None, one.factor or 0) for one in links]
        link, target, source = (Cell(name, is_pointer=True) for name in ("link", "target", "source"))
        number = Cell("slot")
        slot = BytePlace(FRAME, index=scaled(number, self.size))

        def column(index: int) -> Load:
            return Load(BytePlace(link, index), is_byte=True)

        def average(index: int) -> float:
            return sum(row[index] for row in rows) / len(rows)

        square: list[Statement] = [self._square(BytePlace(target), BytePlace(source)), Set(source, BytePlace(target))]
        multiply: list[Statement] = [
            Set(number, column(4)),
            Call(self._mul, (BytePlace(target), BytePlace(source), slot)),
        ]
        step = [
            *(Set(number, column(0)), Set(target, slot), Set(number, column(1)), Set(source, slot)),
            *repeated_by("squarings", column(2), average(2), square),
            *(Set(number, column(3)), *unless_equal(number, 0, average(3), multiply)),
            Set(link, BytePlace(link, len(rows[0]))),
        ]
        body = [
            self._copy(BytePlace(FRAME), BytePlace(self.base)),
            Set(link, BytePlace(self._catalogue.byte_table(value for row in rows for value in row))),
            *repeated("links", len(rows), step),
            self._copy(BytePlace(self.result), BytePlace(FRAME, links[-1].target * self.size)),
        ]
        return body, 1 + max(one.target for one in links)
