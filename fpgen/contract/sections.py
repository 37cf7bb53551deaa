"""A curve's files hold two fields and the C round them. Each lies between marks, so that it can be judged alone."""

import re

CURVE = "the curve"
"""The label of the C layer. A field's is its name."""

_SECTION = re.compile(r"^/\* ---- begin (.+) ---- \*/\n((?:.*\n)*?)/\* ---- end \1 ---- \*/\n", re.M)


def as_section(label: str, text: str) -> str:
    return f"\n/* ---- begin {label} ---- */\n\n{text.strip(chr(10))}\n\n/* ---- end {label} ---- */\n"


def section_of(text: str, label: str) -> str:
    return next((found[2] for found in _SECTION.finditer(text) if found[1] == label), text)


def without_other_sections(text: str, label: str) -> str:
    """Every line that stays keeps its number."""
    return _SECTION.sub(lambda found: found[0] if found[1] == label else "\n" * found[0].count("\n"), text)
