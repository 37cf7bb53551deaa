"""Which lines the preprocessor keeps, for each set of macros. A file that depends on anything else is refused."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, NoReturn

from fpgen.base.errors import CheckError

_JOINED = "\f"  # stands for a line break that the preprocessor removes, so that lines can still be counted
_SPLICE = re.compile(r"\\[ \t]*\n")
_COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:[^"\\\n]|\\[^\n])*"', re.S)
_DIRECTIVE = re.compile(r"^[^\S\n]*#[^\S\n]*(\w*)(.*)$", re.M)
_OPENING, _FOLLOWING = ("if", "ifdef", "ifndef"), ("elif", "else", "endif")
_UNREAD = r"\d+|include\w*|import|embed|pragma|line|elifn?def|(un)?assert"  # any other word makes it a comment
_DISGUISES = re.compile(r"\?\?[=/]|\S\\[ \t]*\n|[\0\f\v]")
_OUTSIDE_INFLUENCE = (
    r"""['"]|%:|/\*|(?<![_L])##"""  # compilers differ in how they read these, or they could spell what follows
    r"|\b(?:_[A-Z_]\w*|\w+__|linux|unix|i386|MSP430|WIN32|WIN64|WINNT|{switches})\b"  # what a compiler may define
    r"|(?i:\.(?:include|incbin|ifn?def|ifnotdef)\b)"
)


class _Directive(NamedTuple):
    name: str
    rest: str
    lines: range
    follows_directive: bool  # with nothing between them


class Conditions:
    """`switches` are the macros that the file may test, and only by whether they are defined."""

    def __init__(self, source: Path, switches: Collection[str]) -> None:
        self._source, self._switches = source, switches
        text = source.read_text(encoding="utf-8-sig", errors="replace")
        if found := _DISGUISES.search(text):
            self._refuse(text.count("\n", 0, found.start()) + 1, "has a trigraph, a control character or a split word")
        code = _COMMENT_OR_STRING.sub(_blank, _SPLICE.sub(_JOINED, text))
        self._directives = list(_directives(code))
        self._require_self_contained(code)
        self.without_guards = self._drop_guards(text.split("\n"))

    def taken(self, defined: Collection[str]) -> tuple[bool, ...] | None:
        """For each directive, whether the lines after it are kept. None if the file stops with an #error."""
        macros: dict[str, str | None] = {name: "" if name in defined else None for name in self._switches}
        groups: list[tuple[bool, bool]] = []  # whether the group is reached, and whether a branch has been taken
        is_active, kept = True, []
        for directive in self._directives:
            if directive.name in _OPENING:
                groups.append((is_active, False))
            if directive.name in _OPENING + _FOLLOWING:
                is_reached, is_done = groups.pop()
                is_active = is_reached
                if directive.name != "endif":
                    is_active = is_reached and not is_done and self._holds(directive, macros)
                    groups.append((is_reached, is_done or is_active))
            elif is_active and directive.name == "error":
                return None
            elif is_active and directive.name in ("define", "undef"):
                name, value = re.findall(r"(\w*)(.*)", directive.rest)[0]
                macros[name] = value.strip() if directive.name == "define" else None
            kept.append(is_active)
        return tuple(kept)

    def _holds(self, directive: _Directive, macros: Mapping[str, str | None]) -> bool:
        try:
            return _evaluate(_parse(directive.name, directive.rest), macros)
        except (KeyError, SyntaxError, RecursionError):
            known = ", ".join(self._switches)
            self._refuse(directive.lines.start, f"tests `{directive.rest}`. It may test only for {known}")

    def _drop_guards(self, lines: list[str]) -> str:
        """A group that holds only an #error changes no code, so it may test anything. Assume that it passes."""
        unknown = dict.fromkeys(self._switches)
        for group in list(zip(self._directives, self._directives[1:], self._directives[2:])):
            test, error, end = group
            is_guard = test.name in _OPENING and (error.name, end.name) == ("error", "endif")
            if is_guard and error.follows_directive and end.follows_directive:
                try:
                    self._holds(test, unknown)
                except CheckError:
                    self._directives = [directive for directive in self._directives if directive not in group]
                    for number in range(test.lines.start, end.lines.stop):
                        lines[number - 1] = ""
        return "\n".join(lines)

    def _require_self_contained(self, code: str) -> None:
        for directive in self._directives:
            if re.fullmatch(_UNREAD, directive.name):
                self._refuse(directive.lines.start, f"has a #{directive.name}")
        untested = _DIRECTIVE.sub(lambda one: _blank(one) if one[1] in (*_OPENING, "elif", "error") else one[0], code)
        if found := re.search(_OUTSIDE_INFLUENCE.format(switches="|".join(self._switches)), untested):
            line = 1 + _line_breaks(untested[: found.start()])
            self._refuse(line, f"has `{found[0]}`, whose meaning may depend on who builds it")

    def _refuse(self, line: int, reason: str) -> NoReturn:
        raise CheckError(f"{self._source}:{line}: not every build of this file can be proved: it {reason}")


def _line_breaks(text: str) -> int:
    return text.count("\n") + text.count(_JOINED)


def _blank(match: re.Match[str]) -> str:
    return " " + _JOINED * _line_breaks(match[0])


def _directives(code: str) -> Iterator[_Directive]:
    line, position = 1, 0
    for match in _DIRECTIVE.finditer(code):
        between = code[position : match.start()]
        first = line + _line_breaks(between)
        line, position = first + _line_breaks(match[0]), match.end()
        yield _Directive(match[1], " ".join(match[2].split()), range(first, line + 1), not between.strip())


@cache
def _parse(directive: str, text: str) -> ast.expr:
    """On truth values, Python's `not`, `and` and `or` bind as C's operators do."""
    text = {"ifdef": f"defined({text})", "ifndef": f"!defined({text})", "else": "1"}.get(directive, text)
    if not re.fullmatch(r"(?:(?!(?:and|or|not)\b)\w++|&&|\|\||[!() ])+", text):
        raise SyntaxError(text)
    text = re.sub(r"\bdefined (\w+)", r"defined(\1)", text)
    return ast.parse(text.replace("&&", " and ").replace("||", " or ").replace("!", " not ").strip(), mode="eval").body


def _evaluate(node: ast.expr, macros: Mapping[str, str | None]) -> bool:
    """KeyError for a macro that the builder may set, and for a value other than the file's own 0 or 1."""
    match node:
        case ast.BoolOp(operator, operands):
            values = [_evaluate(operand, macros) for operand in operands]
            return all(values) if isinstance(operator, ast.And) else any(values)
        case ast.UnaryOp(ast.Not(), operand):
            return not _evaluate(operand, macros)
        case ast.Call(ast.Name("defined"), [ast.Name(name)]):
            return macros[name] is not None
        case ast.Name(name):
            return {"0": False, "1": True}[macros[name] or ""]
        case ast.Constant(value) if type(value) is int:
            return value != 0
    raise KeyError(node)
