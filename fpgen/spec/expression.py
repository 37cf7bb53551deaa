"""Integer expressions as trees: their values, within fixed limits, and their plain ASCII form."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import gmpy2
from gmpy2 import mpz

from fpgen.base.errors import InputError
from fpgen.spec.wording import quoted, suggestion

MAX_BITS = 65536

COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
FUNCTIONS: dict[str, Callable[[int], int]] = {
    "abs": abs,
    "bits": lambda n: n.bit_length(),
    "is_prime": lambda n: int(is_prime(n)),
}
SIGN = "±"
"""The variable, 1 or -1, that `±` multiplies by."""


@dataclass(frozen=True)
class NumberTerm:
    value: int
    hexadecimal: bool = False


@dataclass(frozen=True)
class NameTerm:
    name: str


@dataclass(frozen=True)
class FunctionTerm:
    function: str
    argument: "Expression"


@dataclass(frozen=True)
class OperatorRun:
    """Operands joined by operators of one precedence. It is flat, so a long sum is not a deep tree."""

    first: "Expression"
    rest: tuple[tuple[str, "Expression"], ...]


Expression = NumberTerm | NameTerm | FunctionTerm | OperatorRun
Values = Mapping[str, int]


def is_prime(n: int) -> bool:
    """GMP's test: Baillie-PSW, which no known composite passes, and a round of Miller-Rabin."""
    return n > 1 and bool(gmpy2.is_prime(n))


def names_in(expression: Expression) -> set[str]:
    match expression:
        case NameTerm(name):
            return {name}
        case FunctionTerm(_, argument):
            return names_in(argument)
        case OperatorRun(first, rest):
            signs = {SIGN for symbol, _ in rest if symbol == SIGN}
            return names_in(first).union(signs, *(names_in(operand) for _, operand in rest))
    return set()


def evaluate(expression: Expression, values: Values) -> int:
    """The value; a comparison gives 1 or 0."""
    return int(evaluator(expression)(values))


def evaluator(expression: Expression) -> Callable[[Values], int]:
    """The expression as a function, for a search that evaluates it many times."""
    match expression:
        case NumberTerm(value):
            return lambda values: value
        case NameTerm(name):
            return lambda values: _look_up(name, values)
        case FunctionTerm(function, argument):
            inner = evaluator(argument)
            return lambda values: FUNCTIONS[function](inner(values))
    first = evaluator(expression.first)
    rest = [(symbol, evaluator(operand)) for symbol, operand in expression.rest]

    def compute(values: Values) -> int:
        left = first(values)
        for symbol, operand in rest:
            right = operand(values) * values[SIGN] if symbol == SIGN else operand(values)
            left = within_limit(_OPERATORS[symbol](left, right))
        return left

    def compare(values: Values) -> int:
        left = first(values)
        for symbol, operand in rest:
            if not COMPARISONS[symbol](left, left := operand(values)):
                return 0
        return 1

    return compare if is_comparison(expression) else compute


def is_comparison(expression: Expression) -> bool:
    return isinstance(expression, OperatorRun) and expression.rest[0][0] in COMPARISONS


def is_condition(expression: Expression) -> bool:
    return is_comparison(expression) or (isinstance(expression, FunctionTerm) and expression.function == "is_prime")


def in_either_case(values: Values, expression: Expression) -> Values:
    """For a prime or an exponent, whose names are all known by then: 2^X takes x where there is no X."""
    alike = {name: [known for known in values if known.lower() == name.lower()] for name in names_in(expression)}
    return {name: values[found[0]] for name, found in alike.items() if len(found) == 1} | dict(values)


def _look_up(name: str, values: Values) -> int:
    if name in values:
        return values[name]
    if alike := [known for known in values if known.lower() == name.lower()]:
        raise InputError(f"the name {quoted(name)} has no value here; letter case matters: did you mean {alike[0]}?")
    known = [known for known in values if known != SIGN]
    way_out = suggestion(name, known) if known else "give it one with `where`"
    raise InputError(f"the name {quoted(name)} has no value; {way_out}")


def _remainder(left: int, right: int) -> int:
    if right == 0:
        raise InputError("the right side of `%` is zero; use a modulus that is not")
    return left % right


def _exact_quotient(left: int, right: int) -> int:
    if right == 0:
        raise InputError("the right side of `/` is zero; divide by a number that is not")
    if left % right:
        raise InputError("`/` leaves a remainder here, and must be exact; check the numbers, and divide last")
    return left // right


def _shift(value: int, places: int) -> int:
    if places < 0:
        raise InputError("`<<` cannot shift by a negative number; check the signs and parentheses")
    return value * _power(2, places)


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise InputError("a negative exponent gives no integer; check the signs and parentheses")
    if abs(base) <= 1:
        return base ** min(exponent, 2 + exponent % 2)
    if (abs(base).bit_length() - 1) * exponent >= MAX_BITS:
        raise _too_large()
    return mpz(base) ** exponent


_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    SIGN: operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _exact_quotient,
    "%": _remainder,
    "<<": _shift,
    "^": _power,
}


def within_limit(value: int) -> int:
    if value.bit_length() > MAX_BITS:
        raise _too_large()
    return value


def _too_large() -> InputError:
    return InputError(f"the value would pass {MAX_BITS:,} bits; check the exponents (a^b^c means a^(b^c))")


def ascii_form(expression: Expression, values: Values) -> str:
    """The expression with its names replaced. A `/` has spaces round it, so it cannot end a comment."""
    match expression:
        case NumberTerm(value, hexadecimal):
            return hex(value) if hexadecimal else str(mpz(value))
        case NameTerm(name):
            value = _look_up(name, values)
            return str(mpz(value)) if value >= 0 else f"({mpz(value)})"
        case FunctionTerm(function, argument):
            return f"{function}({ascii_form(argument, values)})"

    def operand_form(operand: Expression) -> str:
        text = ascii_form(operand, values)
        return f"({text})" if _precedence(operand) <= _precedence(expression) else text

    text = operand_form(expression.first)
    for symbol, operand in expression.rest:
        if symbol == SIGN:
            symbol = "+" if values[SIGN] > 0 else "-"
        text += (symbol if symbol in "*^" else f" {symbol} ") + operand_form(operand)
    return text


def _precedence(expression: Expression) -> int:
    if not isinstance(expression, OperatorRun):
        return 5
    return {"^": 4, "*": 3, "/": 3, "%": 3, "+": 2, "-": 2, SIGN: 2, "<<": 1}.get(expression.rest[0][0], 0)
