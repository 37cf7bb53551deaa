"""The functions that are themselves formulas, which depend on the field. Their names are RFC 9380's."""

from fpgen.contract.formula.definition import Array, Definition
from fpgen.contract.formula.roots import Tonelli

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
    if name != "sqrt":
        return None
    return _square_root(Tonelli.over_fp2(prime, nonresidue) if over == "fp2" else Tonelli.over_fp(prime), size, over)


def _square_root(method: Tonelli, size: int, over: str) -> Definition:
    lines = [f"r = x^{(size + 1) // 4}"] if method.twos == 1 else method.root("r", "x")
    return Definition("\n".join(lines), _R, ins=_X, over=over, constants=tuple(method.constants.items()))
