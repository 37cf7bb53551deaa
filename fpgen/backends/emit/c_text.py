"""The Jinja2 environment for C, and numbers as C initializers."""

import textwrap
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fpgen.base.arithmetic import ceil_div
from fpgen.base.comments import in_comment
from fpgen.base.resources import TEMPLATES

_WIDTH, _COMMENT_WIDTH = 100, 112


def rows(items: list[str], indent: int = 4) -> str:
    """Items between commas, on indented lines that each hold the same number of them."""
    per_row = max(1, _WIDTH // (max(map(len, items)) + 2))
    lines = (", ".join(items[i : i + per_row]) for i in range(0, len(items), per_row))
    return "\n".join(f"{' ' * indent}{line}," for line in lines)


def digits(value: int, bits: int, count: int, indent: int = 4) -> str:
    """The body of an initializer: `count` little-endian digits of `bits` bits."""
    if not 0 <= value < 1 << (bits * count):
        raise ValueError(f"{value:#x} does not fit {count} digits of {bits} bits")
    width = ceil_div(bits, 4)
    return rows([f"0x{(value >> (bits * i)) & ((1 << bits) - 1):0{width}x}" for i in range(count)], indent)


def comment_lines(text: str) -> list[str]:
    return textwrap.wrap(in_comment(text), _COMMENT_WIDTH, break_long_words=False, break_on_hyphens=False)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader([TEMPLATES / "c", TEMPLATES]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(hex=hex, digits=digits, rows=rows, comment_lines=comment_lines)
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)
