"""A formula's body as people write or paste it, to lines of plain ASCII. Their number and their nesting are kept."""

import re
import textwrap

from fpgen.base.errors import InputError
from fpgen.contract.formula import MOST_OPERATIONS
from fpgen.spec.characters import LINE_BREAKS, describe, without_comment
from fpgen.spec.document import LocatedError, YamlNode, blamed_on
from fpgen.spec.pasted import plain_text
from fpgen.spec.wording import quoted

_MOST_LINES = 5 * MOST_OPERATIONS
_STEP_NUMBER = re.compile(r"^( *)((?:[Ss]tep *)?(?:\(\d+\)|\d+(?:\.\d+)*[.:)])(?= |$|[A-Za-z(\[]))")
_ASSIGNMENT = re.compile(r"(?<![=!<>])=(?!=)")
_SHIFTED_BIT = re.compile(r"(?<![\w)\]])\((\w+) *>> *([^()]+)\) *& *1$")  # as RFC 7748 reads one
_OPENS_BLOCK = re.compile(r"(for|if|while)\b[^=]")
_WAY_OUT = "write `body: |`, and below it one statement a line"


def read_body(body: YamlNode) -> list[tuple[str, str]]:
    """Each line's place, and its statement."""
    if body.is_mapping:
        raise LocatedError(f"{body.place}: `body` must be text; {_WAY_OUT}")
    lines = [(item, *line) for item in body.items or [body] for line in item.lines("a statement")]
    if len(lines) > _MOST_LINES:
        raise LocatedError(
            f"{body.place}: the body has over {MOST_OPERATIONS:,} operations or {_MOST_LINES:,} lines; split it"
        )
    codes = []
    for item, place, line in lines:
        with blamed_on(place):
            codes.append(without_comment(line).expandtabs(4).rstrip())
            _require_true_comment(line[len(without_comment(line)) :], item)
    statements = []
    for (_, place, _), code in zip(lines, _without_step_numbers(codes)):
        with blamed_on(place):
            statements.append(" " * _indentation(code) + _statement(code))
    if not any(statement.endswith(":") for statement in statements):  # with no block, indentation means nothing
        statements = [statement.lstrip() for statement in statements]
    return [(place, text) for (_, place, _), text in zip(lines, textwrap.dedent("\n".join(statements)).split("\n"))]


def _require_true_comment(comment: str, scalar: YamlNode) -> None:
    """It must not swallow what its writer saw as the next line."""
    if found := re.search(f"[{LINE_BREAKS}]", comment):
        raise InputError(f"{describe(found[0])} may or may not end this comment; use an ordinary line break")
    if comment and scalar.is_folded and not any(comment.strip() in line for _, line in scalar.as_written()):
        raise InputError(f"YAML joins these lines, so the comment {quoted(comment)} takes in the next; {_WAY_OUT}")


def _without_step_numbers(lines: list[str]) -> list[str]:
    """From 9 to 10, a list's text either stays in its column or moves with the number. Take the tidier reading."""
    blanked = [_STEP_NUMBER.sub(lambda found: " " * len(found[0]), line) for line in lines]
    removed = [_STEP_NUMBER.sub(r"\1", line) for line in lines]
    return min(blanked, removed, key=lambda layout: len({_indentation(line) for line in layout if line.strip()}))


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def _statement(code: str) -> str:
    text = plain_text(code).replace("{", "(").replace("}", ")").replace(":=", "=")
    text = _SHIFTED_BIT.sub(r"\1[\2]", text)
    if len(_ASSIGNMENT.findall(text)) > 1 + bool(_OPENS_BLOCK.match(text)):
        raise InputError(f"{quoted(text)} holds several statements; {_WAY_OUT}")
    return text
