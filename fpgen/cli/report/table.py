"""Plain text tables."""

from collections.abc import Sequence


def table(rows: Sequence[Sequence[object]], indent: str = "  ") -> str:
    """The first row is the heading. A column of numbers is aligned on the right."""
    cells = [[f"{cell:,}" if isinstance(cell, int | float) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    numeric = [any(isinstance(cell, int | float) for cell in column) for column in zip(*rows)]
    lines = ("  ".join(c.rjust(w) if n else c.ljust(w) for c, w, n in zip(row, widths, numeric)) for row in cells)
    return "\n".join((indent + line).rstrip() for line in lines)
