"""The functions that are themselves formulas, which depend on the field. Their names are RFC 9380's."""

from itertools import count

import gmpy2

from fpgen.contract.formula.definition import Array, Definition
from fpgen.contract.formula.rings import Pair

FUNCTIONS = ("select", "conj", "cswap", "CMOV", "inv0", "is_square", "sgn0", "signed", "sqrt")
"""All that a body may call without a formula of that name."""

_X, _R = (Array("x", ("x",)),), (Array("r", ("r",)),)


def library_formula(name: str, prime: int, nonresidue: int, over: str) -> Definition | None:
    size = prime ** (2 if over == "fp2" else 1)
    if name == "is_square":
        return Definition(f"r = x^{(size - 1) // 2} != -1", ins=_X, over=over, returns="r")
    if name == "sgn0" and over == "fp2":
        body = "r = sgn0_real(x) or (x + conj(x) == 0 and sgn0_real(x/i))"
        return Definition(body, ins=_X, over=over, returns="r")
    return _square_root(prime, nonresidue, over, size) if name == "sqrt" else None


def _square_root(prime: int, nonresidue: int, over: str, size: int) -> Definition:
    """Tonelli and Shanks's method, with a fixed number of steps. Where x is no square, r is no root."""
    twos = gmpy2.bit_scan1(size - 1)
    odd = (size - 1) >> twos
    if twos == 1:
        return Definition(f"r = x^{(size + 1) // 4}", _R, ins=_X, over=over)
    if over == "fp2":
        no_square = Pair(next(n for n in count() if gmpy2.legendre(n * n - nonresidue, prime) < 0), 1)
    else:
        no_square = Pair(next(n for n in count(2) if gmpy2.legendre(n, prime) < 0), 0)
    body = f"""\
r = x^{odd // 2}
error = r^2*x
r = r*x
unity = no_square^{odd}
for order = {twos} downto 2:
  test = error
  for j = 1 to order - 2:
    test = test^2
  is_clear = test == 1
  r = select(is_clear, r, r*unity)
  unity = unity^2
  error = select(is_clear, error, error*unity)"""
    return Definition(body, _R, ins=_X, over=over, constants=(("no_square", no_square),))
