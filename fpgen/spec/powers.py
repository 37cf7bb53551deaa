"""A spec's `powers`: fixed exponents, each of which becomes a C function."""

from collections.abc import Container
from typing import NamedTuple

from fpgen.base.errors import InputError
from fpgen.spec.document import YamlNode, blamed_on
from fpgen.spec.expression import Expression, Values, evaluate, in_either_case
from fpgen.spec.names import check_symbol
from fpgen.spec.parser import parse_expression
from fpgen.spec.wording import quoted

MOST_POWERS = 32


class WrittenPower(NamedTuple):
    place: str
    exponent: Expression


def read_powers(node: YamlNode) -> dict[str, WrittenPower]:
    if not node.is_mapping:
        raise InputError("`powers` must map names to exponents; write it like {exp3div4: (p - 3)/4}")
    if len(node.pairs()) > MOST_POWERS:
        raise InputError(f"`powers` has over {MOST_POWERS} entries; keep fewer, and call `pow` for the rest")
    powers: dict[str, WrittenPower] = {}
    for key, value in node.pairs():
        with blamed_on(key.place):
            name = check_symbol("power", key.scalar("a power's name"))
            if name in powers:
                raise InputError(f"the power {name} is repeated; keep one")
            if value.is_empty or value.items:
                raise InputError(f"{name} must be one exponent; write it like `{name}: (p - 3)/4`")
            powers[name] = WrittenPower(key.place, parse_expression(value.mathematics(quoted(name))))
    return powers


def power_values(written: dict[str, WrittenPower], prime: int, where: Values, taken: Container[str]) -> dict[str, int]:
    """Each exponent but 0 is brought into 1..p - 1, which changes no result and keeps 0 for an input of 0."""
    values = {}
    for name, (place, expression) in written.items():
        with blamed_on(place):
            if name in taken:
                raise InputError(f"a power and a constant or formula are both named {name}; rename one")
            exponent = evaluate(expression, in_either_case({**where, "p": prime}, expression))
            values[name] = exponent and 1 + (exponent - 1) % (prime - 1)
    return values
