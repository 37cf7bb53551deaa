"""Complete Edwards curves. A loop's point has E and H in the place of T, which is their product."""

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.curve import EDWARDS, Curve
from fpgen.contract.formula import Definition
from fpgen.schemes.curves import combs
from fpgen.schemes.curves.choice import SQUARE, Comb, CurveBudget, Prices
from fpgen.schemes.curves.text import Written, block, program
from fpgen.schemes.curves.windows import Windows

_RESULT, _GIVEN, _RUNNING = "X, Y, Z, XY", "PX, PY, PZ, PT", "X, Y, Z, F, H"
_DOUBLING = 3 + 4 * SQUARE + 1


def programs(curve: Curve, budget: CurveBudget) -> Written:
    bits = 8 * ceil_div(curve.order.bit_length(), 8)
    written = fixed_base(curve, budget, bits, _RESULT, "XY = F*H")
    windows = Windows(budget.window(bits, Prices(_DOUBLING, _addition(curve) + 1, _addition(curve) + 3, 4)), bits)
    written.programs |= {"curve_add": "plus", "curve_mul": _variable_base(windows, _form(curve), _double(budget))}
    written.choices["curve_mul"] = f"{windows}, in extended coordinates"
    if not budget.is_thrifty:
        written.add_double(_RESULT, "curve_mul")
    return written


def _form(curve: Curve) -> str:
    """Of an entry of a table, by the ending of its formulas' names."""
    return "sums" if curve.a == curve.prime - 1 else "plain"


def _addition(curve: Curve) -> float:
    return 8.3 if _form(curve) == "sums" else 9.3


def _double(budget: CurveBudget) -> str:
    return f"{_RUNNING} = double_by_{'squares' if budget.has_cheap_squares else 'product'}(X, Y, Z)"


def _variable_base(windows: Windows, form: str, double: str) -> Definition:
    def added(entry: str, flag: str) -> str:
        return f"{_RUNNING} = add_signed_{form}({_RUNNING}, {entry}, {flag})"

    table = [
        f"T[0] = as_{form}({_GIVEN})\n{_RUNNING} = PX, PY, PZ, PT, 1",
        double,
        f"D1, D2, D3, D4 = as_{form}(X, Y, Z, F*H)\n{_RUNNING} = PX, PY, PZ, PT, 1",
        block(
            f"for j = 1 to {windows.entries - 1}", added("D1, D2, D3, D4", "false"), f"T[j] = as_{form}(X, Y, Z, F*H)"
        ),
    ]
    start = f"X, Y = identity()\nZ, F, H = 1, X, Y\n{added(windows.top(), 'false')}"
    doublings = block(f"for j = 1 to {windows.width}", double)
    loop = block(f"for i = {windows.digits - 1} downto 0", doublings, windows.signed("i"), added("T[half]", "negative"))
    end = f"""
        EX, EY, EZ, ET = X, Y, Z, F*H
        {added("T[0]", "true")}
        {_RESULT} = select(k[0], EX, X), select(k[0], EY, Y), select(k[0], EZ, Z), select(k[0], ET, F*H)"""
    return program(_RESULT, _GIVEN, {"k": windows.bits}, *table, start, loop, end)


def fixed_base(
    curve: Curve, budget: CurveBudget, bits: int, result: str, end: str, is_blinded: bool = False
) -> Written:
    """`end` gives the names in `result` from the running point. A blinded one starts scaled by any element but 0."""
    written = Written(EDWARDS, {"a": curve.a, "d": curve.d, "base_x": 0, "base_y": 1})
    if comb := budget.comb(bits, Prices(_DOUBLING, _addition(curve), 0, 3), least_rest=0):
        base = curve.multiply(pow(2, -comb.rounds, curve.order), curve.generator)
        assert base
        written.constants |= {"base_x": base[0], "base_y": base[1]}
        lines = _combed(comb, _form(curve), _double(budget))
        lines[2:2] = ["X, Y, Z, F = X*blind, Y*blind, Z*blind, F*blind"] if is_blinded else []
        written.programs["curve_mul_base"] = program(result, "blind" if is_blinded else "", {"k": bits}, *lines, end)
        written.choices["curve_mul_base"] = f"{comb}, in extended Edwards coordinates"
    return written


def _combed(comb: Comb, form: str, double: str) -> list[str]:
    """The top digit's point comes first. Each later round doubles it, so it is that many halvings of its value."""
    point = "AX, AY, AZ, AT"
    doubled = f"{point} = plus({point}, {point})"
    prelude = block(
        "precompute",
        f"KX, KY = base()\n{point} = KX, KY, 1, KX*KY",
        block(f"for gap = 1 to {comb.bits}", doubled),
        *combs.offsets(comb, point, "KX, KY, 1, KX*KY"),
        f"{point} = KX, KY, 1, KX*KY",
        block(f"for gap = 2 to {comb.rounds}", doubled),
        *combs.tables(comb, point, f"as_affine_{form}(AX/AZ, AY/AZ)"),
    )
    return [
        prelude,
        f"X, Y, Z, F = {combs.offset(comb)}\nH = 1",
        *combs.rounds(comb, 0, double, lambda entry: f"{_RUNNING} = add_affine_{form}({_RUNNING}, {entry}, negative)"),
    ]
