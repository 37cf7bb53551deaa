"""Operand scanning and operand caching: the order in which a sum's rows are taken."""

from itertools import pairwise
from typing import NamedTuple

from fpgen.backends.asm.lower.partial_products import PartialProducts, Row
from fpgen.backends.asm.mir.instructions import Value
from fpgen.base.arithmetic import ceil_div

WHOLE_ROWS = 0
_FEWEST_TITLED = 4  # products that earn a comment of their own


class TileRow(NamedTuple):
    """x times each of ys. An integer stands for that limb of Montgomery's quotient, which is not known yet."""

    x: Value | int
    ys: list[Value | int]
    column: int
    sign_of: Value | None = None


class Tiling(NamedTuple):
    """A width is the number of limbs that stay in registers while the other operand streams past."""

    product_width: int
    reduction_width: int
    fused: bool


def plan(heap: PartialProducts, tiling: Tiling) -> list[TileRow | int | str]:
    """The steps in order. An integer is the moment at which that limb of the quotient is fixed; text is a comment."""
    passes = [[cut for step in steps if (cut := _clipped(step, heap))] for steps in _passes(heap, tiling.product_width)]
    if not heap.feedback:
        return [item for steps in passes for item in _titled(steps)]
    blocks = _spans(heap.feedback.columns, tiling.reduction_width or 1)
    # The lowest column that a pass, or any after it, still adds to.
    pending = [heap.columns] * (len(passes) + 1)
    for index in reversed(range(len(passes))):
        pending[index] = min([pending[index + 1], *(step.column for step in passes[index])])
    order: list[TileRow | int | str] = []
    for index, steps in enumerate([[], *passes]):
        order += _titled(steps)
        while blocks and (tiling.fused or index == len(passes)) and blocks[0].stop <= pending[index]:
            block = blocks.pop(0)
            words = f"word {block.start}" if len(block) == 1 else f"words {block.start} to {block.stop - 1}"
            order += [f"Clear {words} with a multiple of the modulus", *_reduction(heap, block, tiling.reduction_width)]
    return order


def _titled(steps: list[TileRow]) -> list[TileRow | str]:
    if sum(len(step.ys) for step in steps) < _FEWEST_TITLED:
        return [*steps]
    first, last = min(step.column for step in steps), max(step.column + len(step.ys) for step in steps)
    width = max(len(step.ys) for step in steps)
    shape = f"A row of {width} products" if len(steps) == 1 else f"{len(steps)} rows past {width} cached limbs"
    return [f"{shape}, into words {first} to {last}", *steps]


def _spans(length: int, width: int) -> list[range]:
    """The fewest spans of at most `width`, as even as they can be, the wider first."""
    count = ceil_div(length, width)
    edges = [ceil_div(index * length, count) for index in range(count + 1)] if count else []
    return [range(start, stop) for start, stop in pairwise(edges)]


def _passes(heap: PartialProducts, width: int) -> list[list[TileRow]]:
    """Terms take turns, so that the low columns of a sum of products finish early."""
    each = [_whole_rows(rows) if width == WHOLE_ROWS or len(rows) < 2 else _strips(rows, width) for rows in heap.groups]
    count = max(map(len, each), default=0)
    return [[step for passes in each if index < len(passes) for step in passes[index]] for index in range(count)]


def _whole_rows(rows: list[Row]) -> list[list[TileRow]]:
    return [[TileRow(row.x[0], [y[0] for y in row.ys], row.column, row.sign_of)] for row in rows]


def _strips(rows: list[Row], width: int) -> list[list[TileRow]]:
    if rows[0].ys is rows[-1].ys and len(rows) < len(rows[0].ys) and rows[-1].column - rows[0].column == len(rows) - 1:
        # Cache the shorter factor.
        xs, start = [row.x for row in rows], rows[0].column
        rows = [Row(y, xs, start + index) for index, y in enumerate(rows[0].ys)]
    elif len(rows[0].ys) > len(rows[-1].ys):
        # Cross products: turn the triangle over, so that every row starts at the same limb.
        xs = [row.x for row in rows]
        rows = [Row(y, xs[: index + 1], index + 1) for index, y in enumerate(rows[0].ys)]
    return [
        [
            TileRow(
                row.x[0],
                [y[0] for y in row.ys[span.start : span.stop]],
                row.column + span.start,
                row.sign_of if len(row.ys) <= span.stop else None,
            )
            for row in rows
            if len(row.ys) > span.start
        ]
        for span in _spans(len(rows[-1].ys), width)
    ]


def _reduction(heap: PartialProducts, block: range, width: int) -> list[TileRow | int]:
    """The modulus' low limbs go row by row, as each feeds the next quotient limb. The rest stream past the block."""
    assert heap.feedback
    limbs: list[Value | int] = [limb[0] for limb in heap.feedback.limbs]
    near = len(limbs) if width == WHOLE_ROWS else len(block)
    steps: list[TileRow | int] = []
    for index in block:
        steps += [index, TileRow(index, limbs[:near], index)]
    steps += [TileRow(limb, list(block), block.start + index) for index, limb in enumerate(limbs) if index >= near]
    return [cut for step in steps if (cut := step if isinstance(step, int) else _clipped(step, heap)) is not None]


def _clipped(step: TileRow, heap: PartialProducts) -> TileRow | None:
    """The step without its zero ends and without products outside the sum, or None if nothing is left."""
    kept = [
        index
        for index, y in enumerate(step.ys)
        if heap.first <= step.column + index < heap.columns and (isinstance(y, int) or y.max)
    ]
    if not kept or (isinstance(step.x, Value) and not step.x.max):
        return None
    sign_of = step.sign_of if kept[-1] == len(step.ys) - 1 else None
    return TileRow(step.x, step.ys[kept[0] : kept[-1] + 1], step.column + kept[0], sign_of)
