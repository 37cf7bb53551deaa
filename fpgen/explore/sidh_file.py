"""Reads a file of SIDH parameters, and refuses any with which a key exchange could go wrong."""

import json
import re
from pathlib import Path
from typing import Any

from fpgen.base.errors import InputError
from fpgen.explore.fp2 import Fp2
from fpgen.explore.ranges import parse_integer
from fpgen.explore.sidh_model import Basis, Side, coefficient, multiply
from fpgen.explore.sidh_params import COORDINATES, Parameters, exponents
from fpgen.spec.document import LocatedError, blamed_on, read_text
from fpgen.spec.modulus import parse_prime

_WAY_OUT = "write the file again with `fpgen params`"


def load_parameters(path: Path) -> Parameters:
    text = read_text(path)
    with blamed_on(str(path)):
        try:
            document = json.loads(text)
        except json.JSONDecodeError as error:
            raise LocatedError(f"{path}:{error.lineno}: this is not JSON ({error.msg}); {_WAY_OUT}") from None
        except (RecursionError, ValueError):
            raise InputError(f"this JSON is too deep, or a number in it too long; {_WAY_OUT}") from None
        prime, expression = parse_prime(_scalar(document, "prime"))
        curve = re.fullmatch(r"y\^2=x\^3(?:\+(\d{1,9})\*?x\^2)?\+x", _scalar(document, "curve").replace(" ", ""))
        if not curve:
            raise InputError(f"`curve` must read y^2 = x^3 + Ax^2 + x, with a small integer A or none; {_WAY_OUT}")
        a = Fp2.of(int(curve[1] or 0), 0, prime)
        sides = {name: _side(document, name, a, *power) for name, power in zip("ab", zip((2, 3), exponents(prime)))}
    return Parameters(prime, expression, int(a.real), sides)


def _scalar(document: Any, *keys: str | int) -> str:
    name = ".".join(map(str, keys))
    for key in keys:
        try:
            document = None if isinstance(document, str) else document[key]
        except (KeyError, IndexError, TypeError):
            document = None
    if type(document) not in (str, int):
        raise InputError(f"`{name}` is missing, or is not a string or an integer; {_WAY_OUT}")
    return hex(document) if isinstance(document, int) else document


def _side(document: Any, name: str, a: Fp2, degree: int, exponent: int) -> Side:
    def integer(*keys: str | int) -> int:
        return parse_integer(_scalar(document, *keys))

    secret_bits, most = integer("secret_bits", name), (degree**exponent).bit_length() - 1
    if not 1 <= secret_bits <= most:
        raise InputError(f"`secret_bits.{name}` must be from 1 to {most}; {_WAY_OUT}")
    p, q, difference = (
        Fp2.of(integer("generators", name, key, 0), integer("generators", name, key, 1), a.p) for key in COORDINATES
    )
    if not _is_basis((p, q, difference), a, degree, exponent):
        origin = ", with (0, 0) a multiple of Q" if degree == 2 else ""
        raise InputError(f"`generators.{name}` is not a basis of the {degree}^{exponent}-torsion{origin}; {_WAY_OUT}")
    return Side(degree, exponent, secret_bits, (p, q, difference))


def _is_basis(basis: Basis, a: Fp2, degree: int, exponent: int) -> bool:
    try:
        p, q = (multiply(x, a, degree, exponent - 1) for x in basis[:2])
        if coefficient(basis) != a or not a * a - 4 or p == q:
            return False
        if degree == 2:
            return not q and not (p + a) * p + 1
        return all(multiply(x, a, 2, 1) == x for x in (p, q))
    except ZeroDivisionError:
        return False
