"""Short Weierstrass curves. The cheap formulas serve only where no exception can arise, and the complete one after."""

from dataclasses import replace
from functools import partial

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.curve import WEIERSTRASS, Curve
from fpgen.contract.endomorphism import FEWEST_BITS, endomorphism_of
from fpgen.contract.formula import Definition
from fpgen.schemes.curves import combs
from fpgen.schemes.curves.choice import SQUARE, Comb, CurveBudget, Prices
from fpgen.schemes.curves.text import Written, block, program
from fpgen.schemes.curves.windows import Windows

_POINT, _GIVEN = "X, Y, Z", "PX, PY, PZ"
_DOUBLE_A0 = "X, Y, Z = double_a0(X, Y, Z)"
_FEWEST_FOR_TABLES = 8  # a smaller order may divide a multiple in a table
_NARROW = 3  # bits of a digit, where the stack is short


def programs(curve: Curve, budget: CurveBudget, split_from: int = FEWEST_BITS) -> Written:
    bits, has_a = curve.order.bit_length(), curve.a != 0
    half_x, half_y = curve.multiply((curve.order + 1) // 2, curve.generator) or (0, 0)
    written = Written(WEIERSTRASS, {"a": curve.a, "b": curve.b, "base_x": half_x, "base_y": half_y})
    written.programs["curve_add"] = "plus"
    doubling, addition = 3 + has_a + 4 * SQUARE + 1, 8 + 3 * SQUARE + 1.5
    if bits < _FEWEST_FOR_TABLES or (budget.is_small and not budget.comb_elements):
        windows = Windows(_NARROW, bits)
        written.programs["curve_mul"] = _by_complete_additions(windows)
        written.choices["curve_mul"] = f"{windows}, by complete additions alone"
        return written
    prices = Prices(doubling, addition + has_a * (1 + SQUARE), 9 + 3 * SQUARE, 2)
    found = endomorphism_of(curve) if bits >= split_from and not budget.is_small else None
    if found:
        windows, variable = Windows(budget.window(found.bits, prices, scalars=2), found.bits), "curve_mul_split"
        written.constants["beta"], written.programs[variable] = found.beta, _split(windows, curve.order)
    else:
        windows, variable = Windows(budget.window(bits, prices), bits, not budget.is_thrifty), "curve_mul"
        written.programs[variable] = _variable_base(windows, has_a, budget)
    written.choices[variable] = f"{windows} that share one Z, in {'modified ' if has_a else ''}Jacobian coordinates"
    if found:
        written.choices[variable] += "; the endomorphism halves the doublings"
    if curve.a == curve.prime - 3 and budget.is_thrifty:  # it only calls kernels, so a second formula is short
        double = "X, Y, Z = double_minus_3(X, Y, Z)"
    else:
        double = ("W = a*Z^4\n" if has_a else "") + _doubled(has_a, budget)
        doubling += has_a * (1 + 2 * SQUARE)
    if comb := budget.comb(bits, Prices(doubling, addition, 0, 2), least_rest=1, order=curve.order):
        add = "X, Y, Z = add_signed" if budget.is_roomy or not has_a else "HH, X, Y, Z = add_signed_with_ratio"
        written.programs["curve_mul_base"] = _fixed_base(comb, bits, double, add)
        written.choices["curve_mul_base"] = f"{comb}, in Jacobian coordinates"
        unscanned = replace(budget, scan_price=0, most_windows=2 * budget.most_windows)  # and it calls no `plus`
        windows = Windows(unscanned.window(bits, prices), bits, is_flush=True)
        if not (budget.is_thrifty or found) and comb.rounds <= bits - windows.width:
            written.programs["curve_joint_mul"] = _joint(windows, comb, has_a, budget, double, add)
            written.choices["curve_joint_mul"] = f"that comb and {windows}, on one run of doublings"
    if found and not budget.is_thrifty:
        written.add_double(_POINT, variable)
    return written


def _by_complete_additions(windows: Windows) -> Definition:
    """One formula does everything, so this is the least code."""

    def plus(other: str) -> str:
        return f"{_POINT} = plus({_POINT}, {other})"

    table = block(f"for j = 0 to {windows.entries - 1}", f"T[j] = {_POINT}", plus("DX, DY, DZ"))
    doublings = block(f"for j = 1 to {windows.width}", plus(_POINT))
    added = plus("negated(T[half], negative)")
    loop = block(f"for i = {windows.digits - 1} downto 0", doublings, windows.signed("i"), added)
    start = f"{_POINT} = {_GIVEN}\nDX, DY, DZ = plus({_POINT}, {_POINT})"
    end = f"""
        SX, SY, SZ = plus({_POINT}, negated(T[0], true))
        {_POINT} = select(k[0], X, SX), select(k[0], Y, SY), select(k[0], Z, SZ)"""
    return program(_POINT, _GIVEN, {"k": windows.bits}, start, table, f"{_POINT} = {windows.top()}", loop, end)


def _doubled(has_a: bool, budget: CurveBudget) -> str:
    usual = "double_by_calls" if budget.is_thrifty else "jacobian_double_modified"
    formula = "double_by_squares" if budget.has_dear_products else usual
    return f"X, Y, Z, W = {formula}(X, Y, Z, W)" if has_a else _DOUBLE_A0


def _table(windows: Windows, has_a: bool, double: str) -> list[str]:
    """Its points share the Z called U, so they are affine on an isomorphic curve, where the loop then runs.

    Until then an entry holds its H for its x: that is both the ratio of two Zs, and x less that of 2P.
    """
    last = windows.entries - 1
    return [
        "U, ZZ = PZ, PZ^2\nx, y = PX*PZ, PY*ZZ\nX, Y, Z = x, y, 1",
        ("W = a*ZZ^2\n" if has_a else "") + "is_infinite = U == 0",
        double,
        "U, ZZ = U*Z, Z^2\nx, y = x*ZZ, y*(ZZ*Z)",
        block(f"for j = 0 to {last - 1}", "before = y\nH, X, Y, x, y = add_same_z(X, Y, x, y)\nT[j] = H, before"),
        f"T[{last}] = x, y\nZ = 1",
        block(f"for j = {last - 1} downto 0", "H, y = T[j]\nZ = Z*H\nZZ = Z^2\nT[j] = H*ZZ + X, y*(ZZ*Z)"),
        "U = U*Z",
    ]


def _split(windows: Windows, order: int) -> Definition:
    """Two halves, whose bits are all signed. Their sums are too short to meet an exception, but for the last few."""
    width, top = windows.width, windows.digits
    complete = next(count for count in range(top + 2) if 3 * 4 ** (width * (top + 1 - count)) < order)
    first, second = (partial(windows.signed, scalar=scalar, skipped=0) for scalar in ("k1", "k2"))
    add, doublings = "X, Y, Z = add_signed(X, Y, Z, {}, negative)", block(f"for j = 1 to {width}", _DOUBLE_A0)
    add_image = add.format("endomorphism(T[half])")
    start = [first(str(top)), "X, Y = negated_affine(T[half], negative)\nZ = 1", second(str(top)), add_image]
    loop = block(
        f"for i = {top - 1} downto {complete}", doublings, first("i"), add.format("T[half]"), second("i"), add_image
    )
    end = [doublings, f"Z = Z*U\n{_POINT} = X*Z, Y, Z^3\nUUU = U^3"]
    for index in reversed(range(complete)):
        for digit, entry in ((first, "T[half]"), (second, "endomorphism(T[half])")):
            end += [
                digit(str(index)),
                f"x, y = negated_affine({entry}, negative)\n{_POINT} = plus({_POINT}, x*U, y, UUU)",
            ]
        if index:
            end.append(block(f"for j = 1 to {width}", f"{_POINT} = plus({_POINT}, {_POINT})"))
    end += ["OX, OY, OZ = infinity()"]
    end += [f"{name} = select(is_infinite, O{name}, {name})" for name in "XYZ"]
    scalars = dict.fromkeys(("k1", "k2"), width * (top + 1))
    return program(_POINT, _GIVEN, scalars, *_table(windows, False, _DOUBLE_A0), *start, loop, *end)


def _high_digits(windows: Windows, has_a: bool, budget: CurveBudget, scalar: str, lowest: int, spare: int) -> list[str]:
    """The table, the digits down to the `lowest`, and then the `spare` doublings, all on the isomorphic curve."""
    double = _doubled(has_a, budget)
    if not has_a:
        added = "X, Y, Z = add_signed(X, Y, Z, T[half], negative)"
    elif budget.is_roomy:
        added = "X, Y, Z, W = add_signed_modified(X, Y, Z, W, T[half], negative)"
    else:
        added = "HH, X, Y, Z = add_signed_with_ratio(X, Y, Z, T[half], negative)\nW = W*HH^2"
    step = block(f"for j = 1 to {windows.width}", double), windows.signed("i", scalar), added
    return [
        *_table(windows, has_a, double),
        f"X, Y = {windows.top(scalar)}\nZ = 1" + "\nW = a*U^4" * has_a,
        block(f"for i = {windows.digits - 1} downto {lowest}", *step),
        block(f"for j = 1 to {spare}", double),
    ]


def _variable_base(windows: Windows, has_a: bool, budget: CurveBudget) -> Definition:
    choose, entry = windows.lowest("k")
    end = f"""
        {choose}
        x, y = negated_affine({entry}, negative)
        Z, UUU = Z*U, U^3
        {_POINT} = plus(X*Z, Y, Z^3, x*U, y, UUU)
        x, y = negated_affine(T[0], true)
        SX, SY, SZ = plus({_POINT}, x*U, y, UUU)
        OX, OY, OZ = infinity()
        is_odd = k[0]
        X = select(is_infinite, OX, select(is_odd, X, SX))
        Y = select(is_infinite, OY, select(is_odd, Y, SY))
        Z = select(is_infinite, OZ, select(is_odd, Z, SZ))"""
    return program(
        _POINT,
        _GIVEN,
        {"k": windows.bits},
        *_high_digits(windows, has_a, budget, "k", 1, windows.width - windows.lack),
        end,
    )


def _joint(windows: Windows, comb: Comb, has_a: bool, budget: CurveBudget, double: str, add: str) -> Definition:
    """k*G + v*P, for public scalars. Any addition may meet an exception. Z then stays 0, and the program fails."""
    width, lack, (choose, entry) = windows.width, windows.lack, windows.lowest("v")
    lowest = ceil_div(comb.rounds + lack, width)

    def added(entry: str, flag: str) -> str:
        return f"X, Y = X*UU, Y*UUU\n{add}(X, Y, Z, {entry}, {flag})\nZ = Z*U"

    digit = f"half, negative = signed(v[column + 1 : column + 1 + {width}])"
    if_due = block(
        f"for once = 1 to ({width} - (column + {lack}) % {width}) // {width}", digit, added("T[half]", "negative")
    )
    end = f"""
        failed = Z == 0
        is_odd = v[0]
        {_POINT} = select(is_odd, SX, X*Z), select(is_odd, SY, Y), select(is_odd, SZ, Z^3)"""
    joint = program(
        *(_POINT, _GIVEN, dict.fromkeys("kv", windows.bits), _comb_tables(comb)),
        *_high_digits(windows, has_a, budget, "v", lowest, width * lowest - lack - comb.rounds),
        "Z, UU = Z*U, U^2\nUUU = UU*U",
        combs.columns(comb, comb.rounds - 1, f"{double}\n{if_due}", lambda entry: f"{add}(X, Y, Z, {entry}, negative)"),
        f"{choose}\n{added(entry, 'negative')}" * bool(lack),
        f"{add}(X, Y, Z, {combs.offset(comb, 'Last')}, false)",
        *("SX, SY, SZ = X*Z, Y, Z^3", added("T[0]", "true"), end),
    )
    return replace(joint, public=("k", "v"), returns="failed")


def _comb_tables(comb: Comb) -> str:
    tables, offsets = combs.tables(comb, "AX, AY, AZ", "AX/AZ, AY/AZ"), combs.offsets(comb, "AX, AY, AZ", "base(), 1")
    affine = block(f"for digit = 0 to {(1 << comb.rest) - 1}", "AX, AY, AZ = E[digit]\nLast[digit] = AX/AZ, AY/AZ")
    return block("precompute", "AX, AY = base()\nAZ = 1", *tables, *offsets, affine)


def _fixed_base(comb: Comb, bits: int, double: str, add: str) -> Definition:
    """The signed digits sum to less than the order, so no two points are equal or opposite before the last."""
    choose, entry = combs.digit(comb, "0", str(comb.rounds - 1), comb.rounds)
    return program(
        *(_POINT, "", {"k": bits}, _comb_tables(comb), choose, f"X, Y = negated_affine({entry}, negative)\nZ = 1"),
        *combs.rounds(comb, 1, double, lambda chosen: f"{add}(X, Y, Z, {chosen}, negative)"),
        f"{_POINT} = plus(X*Z, Y, Z^3, {combs.offset(comb, 'Last')}, 1)",
    )
