"""A chart of cells as SVG: ours and the floor, each as a share of par."""

from xml.sax.saxutils import escape

from benchmarks.cell import Cell
from fpgen.base.arithmetic import ceil_div

_ROW, _LABEL, _PLOT, _TOP = 13, 130, 260, 62
_LARGEST = 1.6
_OURS, _LOSS, _FLOOR = "#7fb2dd", "#e8935a", "#17456e"


def chart(title: str, cells: list[Cell]) -> str:
    per_column = ceil_div(len(cells), 2) if len(cells) > 12 else len(cells)
    width, height = 2 * (_LABEL + _PLOT + 30), _TOP + per_column * _ROW + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="10">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="10" y="18" font-size="13" font-weight="bold">{escape(title)}</text>',
    ]
    legend = [
        (_OURS, "ours"),
        (_LOSS, "ours, over par"),
        *([(_FLOOR, "floor")] if any(cell.floor for cell in cells) else []),
    ]
    for index, (colour, name) in enumerate(legend):
        parts.append(f'<rect x="{10 + 100 * index}" y="27" width="10" height="10" fill="{colour}"/>')
        parts.append(f'<text x="{24 + 100 * index}" y="36">{name}</text>')
    for start in range(0, len(cells), per_column):
        left = _LABEL + start // per_column * width // 2
        for row, cell in enumerate(cells[start : start + per_column]):
            parts += _bar(cell, left, _TOP + row * _ROW)
        par = left + _length(1)
        parts.append(f'<path d="M{par} {_TOP - 4}V{height - 8}" stroke="black"/>')
        parts.append(f'<text x="{par}" y="{_TOP - 8}" text-anchor="middle">par</text>')
    return "\n".join([*parts, "</svg>\n"])


def _length(ratio: float) -> int:
    return round(_PLOT * min(ratio, _LARGEST) / _LARGEST)


def _bar(cell: Cell, left: int, top: int) -> list[str]:
    colour, floor = _LOSS if cell.ratio > 1 else _OURS, (cell.floor or 0) / cell.par
    return [
        f'<text x="{left - 6}" y="{top + 9}" text-anchor="end">{escape(f"{cell.spec} {cell.kernel}")}</text>',
        f'<rect x="{left}" y="{top}" width="{_length(cell.ratio)}" height="10" fill="{colour}"/>',
        f'<rect x="{left}" y="{top + 3}" width="{_length(floor)}" height="4" fill="{_FLOOR}"/>',
    ]
