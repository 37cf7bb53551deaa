"""Turns mathematics pasted from a paper, a PDF or LaTeX source into plain ASCII."""

import re

from fpgen.base.errors import InputError
from fpgen.spec.characters import in_ascii

_LATEX = [
    (r"\$\$?([^$]+)\$\$?(?!\w)", r" \1 "),
    (r"\\(cdot|times)(?!s\b)~?", "*"),
    (r"\\pm|\+/-", "±"),
    (r"\\ell", "l"),
    (r"\\ll\b", "<<"),
    (r"\\[dt]?frac\s*\{((?:[^{}]|\{[^{}]*\})*)\}\s*\{([^{}]*)\}", r"((\1)/(\2))"),
    (r"\\(left|right)(?=[(\[)\]])|\\[,;:!]|\\(?=\s)", " "),
    # A tie is a space only where it cannot be a negation.
    (r"(?<=[\w)}])~([-+*/=])~?", r" \1 "),
    (r"(?<=\})~", " "),
    (r"\b((?:[1-9]\d*)?[A-Za-z]\w*)_\{(\w+)\}", r"\1_\2"),
]
_BROKEN_HEX = re.compile(r"\b0[xX]\s*([0-9a-fA-F_]+(?:\s+[0-9a-fA-F_]+\b(?!\s*(?:\^|\*\*)))*)")
# Short runs stay apart: "2 3" is likelier a lost operator than 23.
_LONG_RUN = 20
_BROKEN_DECIMAL = re.compile(rf"[1-9]\d{{0,2}}(?:[ ,]\d{{3}})+|(?:\d ?){{{_LONG_RUN},}}")
_BYTE = "[0-9a-fA-F]{2}"
# Fewer bytes could be a time, a ratio or a slice. With a letter and nothing else round them, they could not.
_COLON_HEX = re.compile(rf"(?<![\w:.]){_BYTE}(?:: ?{_BYTE}){{3,}}(?![\w:.])|^(?=.*[a-fA-F]){_BYTE}(?:: ?{_BYTE})+$")
_OPENSSL_LABEL = re.compile(rf"^(?:prime|p|order|modulus) ?: ?(?={_BYTE}:)", re.IGNORECASE)
_COLON_HEX_LINES = re.compile(rf"(?<![\w:])(?:{_BYTE}:){{2,}}(?: *\n *{_BYTE}(?::{_BYTE})*\b:?)+")


def join_colon_hex(document: str) -> str:
    """OpenSSL ends each line of a number with a colon, which YAML takes for a key. Later lines keep their numbers."""
    return _COLON_HEX_LINES.sub(lambda lines: "".join(lines[0].split()) + "\n" * lines[0].count("\n"), document)


def plain_text(text: str) -> str:
    """The same expression with ASCII operators, `±` for both signs, and each number in one piece."""
    text = in_ascii(text)
    for pattern, replacement in _LATEX:
        text = re.sub(pattern, replacement, text)
    text = " ".join(text.split())
    if " -- " in text:
        raise InputError("`--` may be LaTeX's dash or two minus signs; write - or +")
    text = _COLON_HEX.sub(lambda number: "0x" + re.sub("[: ]", "", number[0]), _OPENSSL_LABEL.sub("", text))
    if _BROKEN_DECIMAL.fullmatch(text):
        return re.sub("[ ,]", "", text)
    return _BROKEN_HEX.sub(_joined_hex, text)


def _joined_hex(number: re.Match[str]) -> str:
    """Pieces are one number if they are regular groups or long lines. Otherwise one may be a name or a factor."""
    first, *rest = pieces = number[1].split()
    size = len(pieces[-1])
    are_groups = all(len(piece) == size >= len(first) for piece in rest) and size % 2 == 0 and size * len(pieces) >= 8
    ends_like_name = size < 4 and pieces[-1][0].isalpha()
    are_lines = sum(map(len, pieces)) >= _LONG_RUN and not ends_like_name
    if rest and not (are_groups or are_lines):
        raise InputError(
            f"{rest[-1][:20]!r} may be more digits of the number before it, or a factor; join them, or add *"
        )
    return number[0].replace(" ", "")
