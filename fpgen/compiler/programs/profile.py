"""Where a program's time goes, by the lines of its text."""

from collections.abc import Callable, Sequence

from fpgen.compiler.ir.control import Call, Repeat, Statement
from fpgen.contract.manifest_format import Spent


def profile(
    statements: Sequence[Statement], cycles_of: Callable[[str], int], times: float = 1, depth: int = 0
) -> list[Spent]:
    """Each loop comes before what it holds, and counts all of that. The driver's own instructions are left out."""
    rows: list[Spent] = []
    for one in statements:
        if isinstance(one, Call):
            lines = [min(one.lines, default=0), max(one.lines, default=0)]
            rows.append(Spent(lines, depth, one.routine, round(times), round(times * cycles_of(one.routine))))
        elif isinstance(one, Repeat):
            inner = profile(one.body, cycles_of, times * one.rounds, depth + bool(one.line))
            if inner and one.line:
                lines = [one.line, max(row.lines[1] for row in inner)]
                total = sum(row.cycles for row in inner if row.depth == depth + 1)
                rows.append(Spent(lines, depth, "", round(times * one.rounds), total))
            rows += inner
    return rows
