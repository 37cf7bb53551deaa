"""A spec's `constants` and `nonresidue`: expressions whose values are numbers mod p."""

from contextlib import suppress
from typing import NamedTuple

import gmpy2

from fpgen.base.errors import InputError
from fpgen.spec.document import YamlNode, blamed_on
from fpgen.spec.expression import Expression, NumberTerm, OperatorRun, Values, evaluate, in_either_case, names_in
from fpgen.spec.names import check_constant
from fpgen.spec.parser import parse_expression
from fpgen.spec.wording import quoted


class WrittenConstant(NamedTuple):
    place: str
    parts: tuple[Expression, ...]  # one, or the real part and the imaginary part


def read_constants(node: YamlNode) -> dict[str, WrittenConstant]:
    if not node.is_mapping:
        raise InputError("`constants` must map names to expressions; write it like {a24: 121666}")
    constants: dict[str, WrittenConstant] = {}
    for key, value in node.pairs():
        with blamed_on(key.place):
            name = check_constant(key.scalar("a constant's name"))
            if name in constants:
                raise InputError(f"the constant {name} is repeated; keep one")
            if value.is_empty or value.is_mapping or len(value.items) not in (0, 2):
                raise InputError(
                    f"{name} must be an expression, or a pair for F_p^2; write `{name}: 3` or `{name}: [1, 1]`"
                )
            parts = tuple(parse_expression(part.mathematics(quoted(name))) for part in value.items or [value])
            constants[name] = WrittenConstant(key.place, parts)
    return constants


def constant_values(
    written: dict[str, WrittenConstant], prime: int, where: Values, has_pairs: bool
) -> tuple[dict[str, tuple[int, ...]], dict[str, int]]:
    """Each mod p, and the whole value of each that is an integer. Each may use p, `where` and single ones above it."""
    integers = {**where, "p": prime} | ({} if "P" in written or "P" in where else {"P": prime})
    residues: dict[str, int] = {}  # of those that are no integers, such as 1/3
    values = {}
    for name, (place, parts) in written.items():
        with blamed_on(place):
            if len(parts) == 2 and not has_pairs:
                raise InputError(
                    f"{name} is a pair, and -1 is a square mod p; set `nonresidue` to a number that is not"
                )
            values[name] = tuple(residue(part, integers, residues, prime) for part in parts)
        if len(parts) == 1:
            try:
                integers[name] = evaluate(parts[0], integers)
            except InputError:
                residues[name] = values[name][0]
                integers.pop(name, None)
    return values, {name: integers[name] for name in values if len(values[name]) == 1 and name in integers}


def nonresidue_value(expression: Expression, prime: int, where: Values) -> int:
    """As the integer nearest zero."""
    value = residue(expression, in_either_case({**where, "p": prime}, expression), {}, prime)
    if gmpy2.legendre(value, prime) >= 0:
        other = next(n for size in range(1, prime) for n in (-size, size) if gmpy2.legendre(n, prime) < 0)
        raise InputError(
            f"`nonresidue` is a square mod p, so F_p[i] would be no field; use one that is not, such as {other}"
        )
    return value - prime if 2 * value > prime else value


def residue(expression: Expression, integers: Values, residues: Values, prime: int) -> int:
    """The integer mod p. Where the integers have no such quotient or no room for such a power, the field has."""
    with suppress(InputError):
        return evaluate(expression, integers) % prime
    if not isinstance(expression, OperatorRun):
        return evaluate(expression, {**integers, **residues})
    total = residue(expression.first, integers, residues, prime)
    for symbol, operand in expression.rest:
        if symbol not in ("^", "<<"):
            right = residue(operand, integers, residues, prime)
        elif inexact := sorted(names_in(operand) & residues.keys()):
            raise InputError(f"{inexact[0]} is known only mod p, so it is no exponent; write an integer there")
        else:
            right = evaluate(operand, integers)
        if symbol == "<<":
            symbol, right = "*", evaluate(OperatorRun(NumberTerm(1), (("<<", NumberTerm(right)),)), {})
        if (symbol == "/" and not right) or (symbol == "^" and right < 0 and not total):
            raise InputError("it divides by a number that is 0 mod p; check the divisor")
        if symbol in "/^":
            total = total * pow(right, -1, prime) if symbol == "/" else int(gmpy2.powmod(total, right, prime))
        else:
            total = {"+": total + right, "-": total - right, "*": total * right}[symbol]
        total %= prime
    return total
