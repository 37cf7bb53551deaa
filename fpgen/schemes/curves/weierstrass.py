"""Short Weierstrass curves. The cheap formulas serve only where no exception can arise, and the complete one after."""

from fpgen.contract.curve import WEIERSTRASS, Curve
from fpgen.contract.formula import Definition
from fpgen.schemes.curves import combs
from fpgen.schemes.curves.choice import SQUARE, Budget, Comb, Prices
from fpgen.schemes.curves.text import Written, block, program
from fpgen.schemes.curves.windows import Windows

_POINT, _GIVEN = "X, Y, Z", "PX, PY, PZ"
_FEWEST_BITS = 8  # a smaller order may divide a multiple in a table


def programs(curve: Curve, budget: Budget) -> Written:
    bits, has_a = curve.order.bit_length(), curve.a != 0
    half_x, half_y = curve.multiply((curve.order + 1) // 2, curve.generator) or (0, 0)
    written = Written(WEIERSTRASS, {"a": curve.a, "b": curve.b, "base_x": half_x, "base_y": half_y})
    written.programs["curve_add"] = "plus"
    doubling, addition = 3 + has_a + 4 * SQUARE + 1, 8 + 3 * SQUARE + 1.5
    if bits < _FEWEST_BITS:
        written.programs["curve_mul"] = _bit_by_bit(bits)
        written.choices["curve_mul"] = "a complete doubling and a complete addition for each bit"
        return written
    windows = Windows(budget.window(bits, Prices(doubling, addition + has_a * (1 + SQUARE), 9 + 3 * SQUARE, 2)), bits)
    written.programs["curve_mul"] = _variable_base(windows, has_a, budget.is_roomy)
    written.choices["curve_mul"] = f"{windows} that share one Z, in {'modified ' * has_a}Jacobian coordinates"
    if comb := budget.comb(bits, Prices(doubling + has_a * (1 + 2 * SQUARE), addition, 0, 2), least_rest=1):
        written.programs["curve_mul_base"] = _fixed_base(comb, bits, has_a, budget.is_roomy)
        written.choices["curve_mul_base"] = f"{comb}, in Jacobian coordinates"
    return written


def _bit_by_bit(bits: int) -> Definition:
    step = f"""
        {_POINT} = plus({_POINT}, {_POINT})
        SX, SY, SZ = plus({_POINT}, {_GIVEN})
        {_POINT} = select(k[i], SX, X), select(k[i], SY, Y), select(k[i], SZ, Z)"""
    return program(_POINT, _GIVEN, {"k": bits}, f"{_POINT} = infinity()", block(f"for i = {bits - 1} downto 0", step))


def _doubled(has_a: bool) -> str:
    return "X, Y, Z, W = jacobian_double_modified(X, Y, Z, W)" if has_a else "X, Y, Z = double_a0(X, Y, Z)"


def _variable_base(windows: Windows, has_a: bool, is_roomy: bool) -> Definition:
    """The table's points share the Z called U, so they are affine on an isomorphic curve, where the loop runs."""
    last, double = windows.entries - 1, _doubled(has_a)
    doublings = block(f"for j = 1 to {windows.width}", double)
    table = [
        "x, y = PX*PZ, PY*PZ^2\nX, Y, Z = x, y, 1",
        "W = a*PZ^4" * has_a,
        double,
        "U = PZ*Z\nx, y = x*Z^2, y*Z^3",
        block(f"for j = 0 to {last - 1}", "T[j] = x, y", "H, X, Y, x, y = add_same_z(X, Y, x, y)", "Ratio[j] = H"),
        f"T[{last}] = x, y\nZ = 1",
        block(f"for j = {last - 1} downto 0", "x, y = T[j]\nZ = Z*Ratio[j]\nZZ = Z^2\nT[j] = x*ZZ, y*(ZZ*Z)"),
        "U = U*Z",
    ]
    if not has_a:
        added = "X, Y, Z = add_signed(X, Y, Z, T[half], negative)"
    elif is_roomy:
        added = "X, Y, Z, W = add_signed_modified(X, Y, Z, W, T[half], negative)"
    else:
        added = "HH, X, Y, Z = add_signed_with_ratio(X, Y, Z, T[half], negative)\nW = W*HH^2"
    end = f"""
        {windows.signed("0")}
        x, y = negated_affine(T[half], negative)
        Z = Z*U
        {_POINT} = plus(X*Z, Y, Z^3, x*U, y, U^3)
        SX, SY, SZ = plus({_POINT}, negated({_GIVEN}, true))
        OX, OY, OZ = infinity()
        is_infinite = PZ == 0
        X = select(is_infinite, OX, select(k[0], X, SX))
        Y = select(is_infinite, OY, select(k[0], Y, SY))
        Z = select(is_infinite, OZ, select(k[0], Z, SZ))"""
    start = f"X, Y = {windows.top()}\nZ = 1" + "\nW = a*U^4" * has_a
    loop = block(f"for i = {windows.digits - 1} downto 1", doublings, windows.signed("i"), added)
    return program(_POINT, _GIVEN, {"k": windows.bits}, *table, start, loop, doublings, end)


def _fixed_base(comb: Comb, bits: int, has_a: bool, is_roomy: bool) -> Definition:
    """The signed digits sum to less than the order, so no two points are equal or opposite before the last."""
    prelude = block(
        "precompute",
        "AX, AY = base()\nAZ = 1",
        *combs.tables(comb, "AX, AY, AZ", "AX/AZ, AY/AZ"),
        *combs.offsets(comb, "AX, AY, AZ", "base(), 1"),
    )
    choose, entry = combs.digit(comb, "0", str(comb.rounds - 1), comb.rounds)
    add = "X, Y, Z = add_signed" if is_roomy or not has_a else "HH, X, Y, Z = add_signed_with_ratio"
    double = "W = a*Z^4\n" * has_a + _doubled(has_a)
    return program(
        *(_POINT, "", {"k": bits}, prelude, choose, f"X, Y = negated_affine({entry}, negative)\nZ = 1"),
        *combs.rounds(comb, 1, double, lambda chosen: f"{add}(X, Y, Z, {chosen}, negative)"),
        f"{_POINT} = plus(X*Z, Y, Z^3, {combs.offset(comb)})",
    )
