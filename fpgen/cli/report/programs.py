"""A program's cycles by line and loop."""

from collections.abc import Sequence

from fpgen.cli.report.table import table
from fpgen.contract.manifest_format import Spent

_WIDEST_TEXT = 56


def program_report(name: str, body: str, cycles: int, profile: Sequence[Spent]) -> str:
    lines, rows = body.split("\n"), list[list[object]]()
    for spent in profile:
        first, last = spent.lines
        text = " ".join(lines[first - 1].split()) if first else "(its arguments)"
        text = text if len(text) <= _WIDEST_TEXT else f"{text[: _WIDEST_TEXT - 3]}..."
        span = "" if not first else str(first) if last <= first else f"{first}-{last}"
        share = f"{100 * spent.cycles / max(1, cycles):.1f}%"
        rows.append([span, "  " * spent.depth + text, spent.routine or "(the loop)", spent.times, spent.cycles, share])
    own = cycles - sum(spent.cycles for spent in profile if not spent.depth)
    rows.append(["", "(counters, bits and calls)", "", "", own, f"{100 * own / max(1, cycles):.1f}%"])
    heading = ["lines", "the first of them", "routine", "times", "cycles", "share"]
    return f"Program {name}: {cycles:,} modelled cycles\n{table([heading, *rows])}"
