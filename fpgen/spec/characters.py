"""The characters that mathematics may hold besides ASCII. Each has one sure meaning, and any other is refused."""

import re
import unicodedata

from fpgen.base.errors import InputError

SPACES = "\u00a0\u2002\u2003\u2007\u2009\u202f\u3000"
LINE_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
"""Some programs end a line at these, and others do not."""

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
_LOWERED = "₀₁₂₃₄₅₆₇₈₉ₐₑᵢⱼₖₗₘₙₚᵣₛₜᵤᵥₓ"
_FULL_WIDTH = "".join(map(chr, range(0xFF01, 0xFF5F)))
_LETTERS = "".join(chr(code) for code in range(0x1D434, 0x1D468) if code != 0x1D455) + "ℎℓﬀﬁﬂ"  # italics, ligatures
_MEANINGS = str.maketrans(
    {one: unicodedata.normalize("NFKC", one) for one in _RAISED + _LOWERED + _FULL_WIDTH + _LETTERS}
    | dict.fromkeys("·⋅∙•×✕∗", "*")
    | dict.fromkeys("−–—‐‑‒⁻", "-")
    | dict.fromkeys("÷∕", "/")
    | dict.fromkeys(SPACES, " ")
    | dict.fromkeys("\u200b\u2060\ufeff", "")  # these have no width
    | {"ˆ": "^", "≪": "<<", "≤": "<=", "≥": ">=", "≠": "!=", "←": ":=", "±": "±"}
)
_WAYS_OUT = {"\u00ad": "if it stands for a minus, type -; else remove it", "’": "name the variable like x1"}

_QUOTED = re.compile(r"\A(\s*)[“”‘’]([^“”‘’]*)[“”‘’](\s*)\Z")
_WORD_WITH_SUBSCRIPT = re.compile(rf"(?<!\w)(?:0\w*?|[0-9_]*)([{_LOWERED}])")
_DOUBTFUL_SUPERSCRIPT = re.compile(rf"([{_RAISED}])(?:\s+[{_RAISED}]|\s*(?:\^|\*\*))")


def describe(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()


def without_comment(line: str) -> str:
    return re.split(r"[#＃]|^\s*//", line, maxsplit=1)[0]


def without_curly_quotes(text: str) -> str:
    """A word processor's quotes round the whole text become spaces."""
    return _QUOTED.sub(r"\1 \2 \3", text)


def require_sure_meaning(line: str) -> None:
    if line.isascii():
        return

    def refusal(index: int, cause: str) -> InputError:
        return InputError(f"{describe(line[index])}, in column {index + 1}, {cause}")

    for index, character in enumerate(without_curly_quotes(line)):
        if not character.isascii() and ord(character) not in _MEANINGS:
            way_out = _WAYS_OUT.get(character, "write what you mean in ASCII")
            raise refusal(index, f"has no sure meaning here; {way_out}")
    if found := _WORD_WITH_SUBSCRIPT.search(line):
        raise refusal(found.start(1), "is a subscript on no name; write a number in decimal, or in hexadecimal with 0x")
    if found := _DOUBTFUL_SUPERSCRIPT.search(line):
        raise refusal(found.start(1), "is followed by another exponent; join the two, or add brackets")


def in_ascii(text: str) -> str:
    """Only `±` stays."""
    require_sure_meaning(text)
    return re.sub(f"[{_RAISED}]+", r"^{\g<0>}", without_curly_quotes(text)).translate(_MEANINGS)
