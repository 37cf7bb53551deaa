"""Montgomery curves: the ladder, and for the generator a comb on the Edwards curve that has the same group."""

from fpgen.contract.curve import EDWARDS, Curve
from fpgen.schemes.curves import edwards
from fpgen.schemes.curves.choice import CurveBudget
from fpgen.schemes.curves.text import Written, block, program


def fixed_base(curve: Curve, budget: CurveBudget, is_blinded: bool = False) -> Written:
    if not (found := curve.edwards_form()):
        return Written(EDWARDS, {})
    end = f"U, V = {'as_u' if found[1] > 0 else 'as_opposite_u'}(Y, Z)"
    return edwards.fixed_base(found[0], budget, curve.prime.bit_length(), "U, V", end, is_blinded)


def programs(curve: Curve, budget: CurveBudget) -> Written:
    bits, written = curve.prime.bit_length(), fixed_base(curve, budget)
    written.constants["a24"] = curve.divided(curve.a + 2, 4)
    step = "X2, Z2, X3, Z3 = montgomery_step(X2, Z2, X3, Z3, u, swap xor k[i])\nswap = k[i]"
    written.programs["curve_mul"] = program(
        *("X, Z", "u", {"k": bits}, "X2, Z2, X3, Z3 = ladder_start(u)\nswap = false"),
        block(f"for i = {bits - 1} downto 0", step),
        "X, Z = select(swap, X3, X2), select(swap, Z3, Z2)",
    )
    written.choices["curve_mul"] = "Montgomery's ladder"
    return written
