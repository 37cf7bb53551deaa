"""The helpers that are programs. The prover holds each one's code to its text here."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import gmpy2

from fpgen.contract.formula import Array, Definition, Pair
from fpgen.contract.formula.roots import Tonelli

_R, _A = (Array("r", ("r",)),), (Array("a", ("a",)),)
_R2, _A2 = (Array("r", ("u", "v")),), (Array("a", ("x", "y")),)

NAMES = ("inv", "sqrt", "is_square", "fp2_inv", "fp2_sqrt")
INVERSE = Definition("r = inv0(a)", _R, ins=_A)


def helper_programs(
    helpers: Iterable[str], powers: Mapping[str, int], prime: int, square_of_i: int | None
) -> dict[str, Definition]:
    """Those among the helpers, and then the powers."""
    own = {name: _program(name, prime, square_of_i or 0) for name in helpers if name in NAMES}
    return own | {name: power(exponent, "fp") for name, exponent in powers.items()}


def power(exponent: int, over: str) -> Definition:
    return Definition(f"r = a^{exponent:#x}", _R, ins=_A, over=over)


def fp2_inverse(prime: int, square_of_i: int) -> Definition:
    """It is written over F_p, on the two parts of an element."""
    return _program("fp2_inv", prime, square_of_i)


@lru_cache(maxsize=64)
def _program(name: str, prime: int, square_of_i: int) -> Definition:
    if name == "inv":
        return INVERSE
    method = Tonelli.over_fp(prime)
    norm = "x^2 + y^2" if square_of_i == -1 else "x^2 - beta*y^2"
    constants = {"beta": square_of_i} if name.startswith("fp2") and square_of_i != -1 else {}
    if name == "fp2_inv":
        return _defined([f"n = inv0({norm})", "u, v = x*n, -(y*n)"], constants, prime, _R2, _A2)
    if name == "is_square":
        lines = [f"t = (a^{method.exponent})^2*a", *method.to_sign("t"), "is_one = t != -1"]
        return _defined(lines, {}, prime, (), _A, "is_one")
    constants |= {label: value.real for label, value in method.constants.items()}
    if name == "sqrt":
        lines = [*method.root("r", "a"), "none = r^2 != a", "r = select(none, 0, r)", "r = select(sgn0(r), -r, r)"]
        return _defined(lines, constants, prime, _R, _A, "none")
    twist = int(gmpy2.invert(square_of_i, prime))
    constants |= {"half": (prime + 1) // 2, "twist": twist, "twist_power": pow(twist, method.exponent, prime)}
    return _defined(_fp2_root(method, norm), constants, prime, _R2, _A2, "none")


def _fp2_root(method: Tonelli, norm: str) -> list[str]:
    """With m a root of the norm, let d = (x + m)/2, or x if that is 0. Either d is a square u^2, and the root is
    u + i*v with v = y/2u; or d/i^2 is, and the root is v + i*u. One power serves both.
    """
    return [
        f"n = {norm}",
        *method.root("m", "n"),
        "none = m^2 != n",
        "d = (x + m)*half",
        "d = select(d == 0, x, d)",
        f"w = d^{method.exponent}",
        "t = w^2*d",
        *method.to_sign("t"),
        "twisted = t == -1",
        "d = select(twisted, d*twist, d)",
        "w = select(twisted, w*twist_power, w)",
        *method.root_from("u", "d", "w"),
        f"v = {'w' if method.twos == 1 else 'inv0(u)'}*y*half",
        "u, v = select(twisted, v, u), select(twisted, u, v)",
        "odd = sgn0(select(u == 0, v, u))",
        "sign = select(none, 0, select(odd, -1, 1))",
        "u, v = u*sign, v*sign",
    ]


def _defined(
    lines: list[str],
    constants: Mapping[str, int],
    prime: int,
    outs: tuple[Array, ...],
    ins: tuple[Array, ...],
    returns: str = "",
) -> Definition:
    values = tuple((label, Pair(value % prime, 0)) for label, value in constants.items())
    return Definition("\n".join(lines), outs, ins=ins, constants=values, returns=returns)
