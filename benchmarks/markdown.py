"""The generated parts of the manual's pages."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from fpgen.base.output import publish

DOCS = Path(__file__).resolve().parents[1] / "docs"


def table(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the heading. Columns of figures are aligned to the right."""
    heading, *body = ([f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows)
    columns = enumerate(zip(*body))
    rule = ["--:" if index and any(cell[:1].isdigit() for cell in column) else "---" for index, column in columns]
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *body))


def rewrite(page: Path, sections: Mapping[str, str]) -> None:
    """Replace what lies between `<!-- name -->` and the next `<!-- end -->`."""
    text = page.read_text(encoding="utf-8")
    for name, figures in sections.items():
        start = f"<!-- {name} -->\n"
        before, rest = text.split(start)
        text = f"{before}{start}{figures}\n{rest[rest.index('<!-- end -->') :]}"
    publish({page: text})


def processor() -> str:
    """With its family and model, because a virtual machine's name may not tell the generation."""
    found = re.search(r"cpu family\s*: (.*)\nmodel\s*: (.*)\nmodel name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{found[3]} (family {found[1]}, model {found[2]})" if found else "an unknown processor"
