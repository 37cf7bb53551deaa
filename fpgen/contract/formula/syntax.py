"""A formula's body as a tree. Nothing here knows what a name means, so no word is reserved.

line       = "for" name "=" expression ("to" | "downto") expression ":" | "precompute" ":" | list ["=" list]
           | expression ("+=" | "-=" | "*=" | "^=") expression | "return" list
list       = expression {"," expression}
expression = operands joined by "or", "xor", "and", then "not", then "==" "!=", "+" "-", and "*" "/" "//" "%"
signed     = {"+" | "-"} atom ["^" signed]
atom       = integer | name ["(" [list] ")" | "[" expression {":" expression} "]"] | "(" list ")" | "[" list "]"
"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from fpgen.contract.formula.definition import NAME, FormulaError

DEEPEST = 64  # brackets, and formulas within formulas
_DEEPEST_LOOP = 8
_INTEGER = re.compile(r"0[xX][0-9a-fA-F]{1,2100}|[0-9]{1,2500}")
_TOKEN = re.compile(r"[A-Za-z0-9_]+|\*\*|//|<<|>>|[-+*=!^]=|\S")
_END = "the end of the line"
_SPELLINGS = {"**": "^", "AND": "and", "OR": "or", "XOR": "xor"}
_LEVELS = {"or": 1, "xor": 2, "and": 3, "==": 5, "!=": 5, "+": 6, "-": 6, "*": 7, "/": 7, "//": 7, "%": 7}
_LEVEL_OF_NOT = 4
_BRANCHES = ("if", "while", "else", "elif")
_NO_BRANCH = "a formula cannot branch on a value with `{}`; compute both sides, and use select(flag, if_true, if_false)"
_KEYWORDS = ("for", "return", "precompute", *_BRANCHES, "break", "continue", "end", "endfor", "done")
_NEGATIONS = dict.fromkeys("!~", "; negate a flag with `not`")
_UPDATES = {"+=": "+", "-=": "-", "*=": "*", "^=": "xor"}  # the last is as RFC 7748 has it
_LOOP_FORM = "write a loop like `for i = 0 to 9:` or `for i = 9 downto 0:`, by ones, with its lines indented below"
_OTHER_NOTATIONS = {  # of what may follow an operand
    **{word: _NO_BRANCH.format(word) for word in (*_BRANCHES, "?")},
    **dict.fromkeys(("<", ">"), "field elements have no order; compare with == or !="),
    **dict.fromkeys(("<<", ">>"), "there are no shifts; read a scalar's bit as k[i], and a digit as k[i : i + 4]"),
    **dict.fromkeys(("&", "|"), "flags are joined by `and`, `or` and `xor`"),
    **dict.fromkeys(("do", "step", "by"), _LOOP_FORM),
    "mod": "all arithmetic is modulo p already; leave `mod` out",
}


class Applied(NamedTuple):
    """A function or a formula, and its arguments."""

    name: str
    arguments: tuple["Tree", ...]


class Indexed(NamedTuple):
    """name[index], name[start : stop] or name[start : stop : stride]."""

    name: str
    parts: tuple["Tree", ...]


class Unary(NamedTuple):
    operator: str
    operand: "Tree"


class Joined(NamedTuple):
    """Operands of one precedence, from left to right."""

    first: "Tree"
    rest: tuple[tuple[str, "Tree"], ...]


class Bracketed(NamedTuple):
    """Several values. The brackets only group them for the reader."""

    items: tuple["Tree", ...]


Tree = int | str | Applied | Indexed | Unary | Joined | Bracketed


class WrittenStatement(NamedTuple):
    """With no targets, it is a `return`, or a call that changes its arguments."""

    line: int
    targets: tuple[Tree, ...]
    values: tuple[Tree, ...]
    is_return: bool = False


class IndentedBlock(NamedTuple):
    """A loop or, with no counter, what is computed at build time."""

    line: int
    body: list["WrittenStatement | IndentedBlock"]
    counter: str = ""
    first: Tree = 0
    last: Tree = 0
    step: int = 1


@contextmanager
def at_line(line: int) -> Iterator[None]:
    try:
        yield
    except FormulaError as error:
        raise FormulaError(str(error), error.line or line) from None


def read_body(text: str, formulas: Collection[str]) -> list[WrittenStatement | IndentedBlock]:
    """`formulas` are the names of those that it may call."""
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        if code := line.partition("#")[0].rstrip().removesuffix(";"):
            with at_line(number):
                lines.append((len(code) - len(code.lstrip()), _Line(code, number, formulas).read()))
    return _nested(lines) if any(isinstance(one, IndentedBlock) for _, one in lines) else [one for _, one in lines]


def _nested(lines: list[tuple[int, WrittenStatement | IndentedBlock]]) -> list[WrittenStatement | IndentedBlock]:
    whole: list[WrittenStatement | IndentedBlock] = []
    open_blocks = [(lines[0][0], whole)]
    for (indentation, one), (following, _) in zip(lines, [*lines[1:], (-1, None)]):
        while len(open_blocks) > 1 and indentation < open_blocks[-1][0]:
            open_blocks.pop()
        if indentation != open_blocks[-1][0]:
            raise FormulaError("it is not indented as any block above it is; line it up with its block", one.line)
        open_blocks[-1][1].append(one)
        if isinstance(one, IndentedBlock):
            if following <= indentation:
                raise FormulaError("the block is empty; indent the lines that belong to it", one.line)
            if len(open_blocks) > _DEEPEST_LOOP:
                raise FormulaError(f"loops are nested over {_DEEPEST_LOOP} deep; join some", one.line)
            open_blocks.append((following, one.body))
    return whole


def names_in_logic(tree: object) -> set[str]:
    """Those that `and`, `or` or `xor` is applied to, anywhere in a body or a tree."""
    parts = tree if isinstance(tree, tuple | list) else ()
    found = set[str]().union(*map(names_in_logic, parts))
    if isinstance(tree, Joined) and tree.rest[0][0] in ("and", "or", "xor"):
        found |= {operand for operand in (tree.first, *(one for _, one in tree.rest)) if isinstance(operand, str)}
    return found


def flattened(trees: Collection[Tree]) -> tuple[Tree, ...]:
    return tuple(item for tree in trees for item in (flattened(tree.items) if isinstance(tree, Bracketed) else [tree]))


class _Line:
    def __init__(self, code: str, number: int, formulas: Collection[str]) -> None:
        self._tokens = [_END, _END, *reversed(_TOKEN.findall(code))]  # the next one last
        self._number, self._formulas, self._depth = number, formulas, 0

    def read(self) -> WrittenStatement | IndentedBlock:
        word, following = self._tokens[-1].lower(), self._tokens[-2]
        is_keyword = following not in ("=", ",", "[", *_UPDATES) and self._tokens[-1] not in self._formulas
        found = self._keyword_line(word) if is_keyword and word in _KEYWORDS else self._statement()
        self._take(_END)
        return found

    def _keyword_line(self, word: str) -> WrittenStatement | IndentedBlock:
        self._tokens.pop()
        if word == "for":
            return self._loop()
        if word == "return":
            return WrittenStatement(self._number, (), self._list(), is_return=True)
        if word == "precompute":
            self._take(":")
            return IndentedBlock(self._number, [])
        if word in _BRANCHES:
            raise FormulaError(_NO_BRANCH.format(word))
        raise FormulaError(f"a loop runs all its rounds, and ends where its indentation does; remove `{word}`")

    def _loop(self) -> IndentedBlock:
        def take(*wanted: str) -> str:
            if not (token := self._accept(*wanted)):
                raise FormulaError(_LOOP_FORM)
            return token

        counter = self._name()
        take("=", "from")
        first = self._expression()
        if (way := take("to", "downto", "down")) == "down":
            take("to")
        last = self._expression()
        take(":")
        if self._tokens[-1] != _END:
            raise FormulaError(_LOOP_FORM)
        return IndentedBlock(self._number, [], counter, first, last, 1 if way == "to" else -1)

    def _statement(self) -> WrittenStatement:
        left = self._list()
        if len(left) == 1 and isinstance(left[0], Applied) and self._tokens[-1] == _END:
            return WrittenStatement(self._number, (), left)
        if operator := _UPDATES.get(self._take(*_UPDATES, "=")):
            return WrittenStatement(self._number, left, (Joined(left[0], ((operator, self._expression()),)),))
        return WrittenStatement(self._number, left, self._list())

    def _list(self) -> tuple[Tree, ...]:
        items = [self._expression()]
        while self._accept(","):
            items.append(self._expression())
        return flattened(items)

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > DEEPEST:
            raise FormulaError(f"brackets and formulas are nested over {DEEPEST} deep; name the inner parts")
        yield
        self._depth -= 1

    def _expression(self, loosest: int = 1) -> Tree:
        if loosest <= _LEVEL_OF_NOT and self._is_negation():
            self._tokens.pop()
            with self._deeper():
                tree: Tree = Unary("not", self._expression(_LEVEL_OF_NOT))
        else:
            tree = self._signed()
        while (level := self._next_level()) >= loosest:
            rest = []
            while self._next_level() == level:
                operator = self._tokens.pop()
                rest.append((_SPELLINGS.get(operator, operator), self._expression(level + 1)))
            tree = Joined(tree, tuple(rest))
        return tree

    def _next_level(self) -> int:
        token = self._tokens[-1]
        if token in _OTHER_NOTATIONS:
            raise FormulaError(_OTHER_NOTATIONS[token])
        is_operand = token == "(" or token.isidentifier()
        if is_operand and token.lower() not in ("to", "down", "downto", *_LEVELS):
            raise FormulaError(f"an operator is missing before {token}; write a product with *")
        return _LEVELS.get(_SPELLINGS.get(token, token), 0)

    def _is_negation(self) -> bool:
        word, following = self._tokens[-1], self._tokens[-2]
        return word in ("not", "NOT") and word not in self._formulas and (following == "(" or following.isidentifier())

    def _signed(self) -> Tree:
        is_negative = False
        while sign := self._accept("+", "-"):
            is_negative ^= sign == "-"
        with self._deeper():
            tree = self._atom()
            if self._accept("^", "**"):
                tree = Joined(tree, (("^", self._signed()),))
        return Unary("-", tree) if is_negative else tree

    def _atom(self) -> Tree:
        if _INTEGER.fullmatch(self._tokens[-1]):
            token = self._tokens.pop()
            return int(token, 16 if token[1:2] in ("x", "X") else 10)
        if opening := self._accept("(", "["):
            items = self._list()
            self._take(")" if opening == "(" else "]")
            return items[0] if len(items) == 1 else Bracketed(items)
        name = self._name()
        if self._accept("("):
            arguments = () if self._tokens[-1] == ")" else self._list()
            self._take(")")
            return Applied(name, arguments)
        if self._accept("["):
            parts = [self._expression()]
            while len(parts) < 3 and self._accept(":"):
                parts.append(self._expression())
            self._take("]")
            return Indexed(name, tuple(parts))
        return name

    def _name(self) -> str:
        if not NAME.fullmatch(token := self._tokens[-1]):
            is_product = token[0].isdigit() and not _INTEGER.fullmatch(token)
            way_out = "; write a product with *" if is_product else _NEGATIONS.get(token, "")
            raise FormulaError(f"a name is due where {token[:40]} stands{way_out}")
        return self._tokens.pop()

    def _accept(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens[-1] in wanted else None

    def _take(self, *wanted: str) -> str:
        if (token := self._accept(*wanted)) is None:
            raise FormulaError(f"{wanted[-1]} is due where {self._tokens[-1][:40]} stands")
        return token
