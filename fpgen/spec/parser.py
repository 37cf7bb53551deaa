"""Text to an expression tree, by recursive descent. Nothing is ever passed to `eval`."""

import re
from collections.abc import Callable, Container

from gmpy2 import mpz

from fpgen.base.errors import InputError
from fpgen.spec.expression import (
    COMPARISONS,
    FUNCTIONS,
    SIGN,
    Expression,
    FunctionTerm,
    NameTerm,
    NumberTerm,
    OperatorRun,
    within_limit,
)
from fpgen.spec.pasted import plain_text
from fpgen.spec.wording import quoted

MAX_NESTING = 64
MAX_TOKENS = 4096
MAX_CHARACTERS = 40_000

_TOKEN = re.compile(r"\d[\w.:]*|[A-Za-z_]\w*|\*\*|<<|[<>=!]=|\S", re.ASCII)
_NUMBER = re.compile(r"0[xX](_*[0-9a-fA-F])+|\d(_*\d)*", re.ASCII)
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_COEFFICIENT = re.compile(r"([1-9]\d*)([A-Za-z]\w*)", re.ASCII)
_MEANT_AS_NUMBER = re.compile(r"\d+[eE]\d+|[0-9a-fA-F]{4,}")
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_END = ""


def parse_expression(text: str, *, signs: bool = False) -> Expression:
    """An integer expression, which may start with a label such as `p =`. With `signs`, `±` or `+-` is allowed."""
    return _Parser(text, signs=signs, condition=False).whole()


def parse_condition(text: str) -> Expression:
    """An expression that may also use comparisons, `%`, `abs()`, `bits()` and `is_prime()`."""
    return _Parser(text, signs=True, condition=True).whole()


def _tokens(text: str) -> list[str]:
    """A coefficient is parted from its name, unless the two could be meant as one exponent, as in 2^3n."""
    tokens: list[str] = []
    for token in _TOKEN.findall(text):
        term = _COEFFICIENT.fullmatch(token)
        if not term or _MEANT_AS_NUMBER.fullmatch(token):
            tokens.append(token)
        elif tokens[-1:] in (["^"], ["**"]):
            raise InputError(f"the exponent {quoted(token)} can be read in two ways; add brackets or a *")
        else:
            tokens += term.groups()
    return tokens


class _Parser:
    def __init__(self, text: str, signs: bool, condition: bool) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"the expression is over {MAX_CHARACTERS:,} characters long; shorten it")
        text = plain_text(text)
        self.tokens = _tokens(text.replace("+-", SIGN) if signs else text)
        if condition:
            self.tokens = ["==" if token == "=" else token for token in self.tokens]
        elif self.tokens[1:2] == ["="] and _NAME.fullmatch(self.tokens[0]):
            del self.tokens[:2]
        if not self.tokens:
            raise InputError("the expression is empty; write an integer, or something like 2^255 - 19")
        if SIGN in self.tokens and not signs:
            raise InputError("`±` stands for two numbers; choose + or -, or try both with `fpgen search`")
        self.position = self.depth = 0
        self.condition = condition

    def whole(self) -> Expression:
        expression = self.comparison()
        if self.peek() != _END:
            raise self.unexpected("an operator (+ - * / ^ <<)")
        return expression

    def peek(self) -> str:
        return self.tokens[self.position] if self.position < len(self.tokens) else _END

    def take(self) -> str:
        if self.position >= MAX_TOKENS:
            raise InputError(f"the expression has over {MAX_TOKENS:,} numbers and operators; shorten it")
        self.position += 1
        return self.tokens[self.position - 1]

    def unexpected(self, wanted: str) -> InputError:
        found = quoted(self.peek()) if self.peek() else "the end of the expression"
        place = f" after {quoted(''.join(self.tokens[: self.position])[-24:])}" if self.position else ""
        return InputError(f"expected {wanted}{place}, but found {found}")

    def run(self, symbols: Container[str], operand: Callable[[], Expression]) -> Expression:
        first, rest = operand(), []
        while self.peek() in symbols:
            rest.append((self.take(), operand()))
        return OperatorRun(first, tuple(rest)) if rest else first

    def comparison(self) -> Expression:
        return self.run(COMPARISONS if self.condition else (), self.shift)

    def shift(self) -> Expression:
        return self.run(("<<",), self.sum)

    def sum(self) -> Expression:
        return self.run(("+", "-", SIGN), self.product)

    def product(self) -> Expression:
        first = last = self.power()
        rest: list[tuple[str, Expression]] = []
        while True:
            if self.peek() in ("*", "/") or (self.condition and self.peek() == "%"):
                symbol = self.take()
            elif not self.continues_product(last):
                break
            elif rest and rest[-1][0] == "/":
                raise InputError("factors side by side after `/` can be read in two ways; add brackets or a *")
            else:
                symbol = "*"
            last = self.power()
            rest.append((symbol, last))
        return OperatorRun(first, tuple(rest)) if rest else first

    def continues_product(self, last: Expression) -> bool:
        """Papers set factors side by side: 2^{372}3^{239}, 36u^4, (x - 1)^2(x + 1)."""
        if isinstance(last, OperatorRun) and last.rest[0][0] == "^":
            if self.peek()[:1].isdigit() and self.could_be_more_digits():
                raise InputError(
                    f"{quoted(self.peek())} may be more digits of the exponent, or a factor; join them, or add *"
                )
            return self.peek()[:1].isalnum() or self.peek() == "("
        before = self.tokens[self.position - 1]
        return (before.isdigit() or before == ")") and (self.peek() == "(" or bool(_NAME.fullmatch(self.peek())))

    def could_be_more_digits(self) -> bool:
        """As in 2^1 024, and not in 2^372 3^239 or 2^{248} 5."""
        before, token, after = (*self.tokens[self.position - 1 : self.position + 2], _END)[:3]
        return bool(re.match(r"0\d", token)) or (before[0].isdigit() and after not in ("^", "**"))

    def power(self) -> Expression:
        if self.depth > MAX_NESTING:
            raise InputError(f"the expression is nested more than {MAX_NESTING} deep; flatten it")
        self.depth += 1
        if self.peek() in ("+", "-"):
            symbol, result = self.take(), self.power()
            if symbol == "-":
                result = OperatorRun(NumberTerm(0), (("-", result),))
        else:
            result = self.atom()
            if self.peek() in ("^", "**"):
                self.take()
                result = OperatorRun(result, (("^", self.power()),))
        self.depth -= 1
        return result

    def atom(self) -> Expression:
        token = self.peek()
        if token in _CLOSERS:
            self.take()
            inner = self.comparison()
            if self.peek() != _CLOSERS[token]:
                raise self.unexpected(f"'{_CLOSERS[token]}'")
            self.take()
            return inner
        if _NAME.fullmatch(token):
            if re.fullmatch("[0-9a-fA-F]{8,}", token):
                return _number(token)
            self.take()
            is_call = self.condition and token.lower() in FUNCTIONS and self.peek() == "("
            return FunctionTerm(token.lower(), self.atom()) if is_call else NameTerm(token)
        if token[:1].isdigit() and token.isascii():
            return _number(self.take())
        raise self.unexpected("a number, a name or '('")


def _number(token: str) -> NumberTerm:
    if re.fullmatch(r"\d+_(2|8|10|16)", token):
        raise InputError(f"{quoted(token)} may be a number in another base; write it in decimal, or with 0x")
    if not _NUMBER.fullmatch(token):
        if re.fullmatch(r"[\d.]+[eE]\d{0,4}", token):
            way_out = "write a power of ten as 10^9"
        elif re.fullmatch("[0-9a-fA-F:]{4,}", token):
            way_out = "start a hexadecimal number with 0x"
        else:
            way_out = "write decimal digits, or 0x and hexadecimal digits, with * between factors"
        raise InputError(f"{quoted(token)} is not an integer; {way_out}")
    digits = token.replace("_", "").lower()
    hexadecimal = digits.startswith("0x")
    return NumberTerm(int(within_limit(mpz(digits[2:], 16) if hexadecimal else mpz(digits, 10))), hexadecimal)
