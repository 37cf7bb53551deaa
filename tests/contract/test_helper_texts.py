"""What a proof takes on trust: that each helper's text is its function, and the facts about divsteps."""

from itertools import count, product
from random import Random

import gmpy2
import pytest

from fpgen.contract.formula import Pair, meaning_of
from fpgen.contract.formula.interpreter import evaluate
from fpgen.contract.formula.rings import Constants
from fpgen.contract.helper_programs import NAMES, helper_programs
from fpgen.contract.inversion import LIMB_WIDTHS, Sizes, divsteps_needed


def prime_with(twos):
    return next(p for odd in count(1, 2) if gmpy2.is_prime(p := (odd << twos) + 1))


def caller(prime):
    square_of_i = -1 if prime % 4 == 3 else next(n for n in count(2) if gmpy2.legendre(n, prime) < 0)
    programs = helper_programs(NAMES, {}, prime, square_of_i)

    def call(name, *numbers):
        definition = programs[name]
        inputs = {label: Pair(number, 0) for label, number in zip(definition.input_names, numbers)}
        results = evaluate(meaning_of(definition, prime, square_of_i).procedure, inputs, {})
        return [*(results[one].real for one in definition.output_names), results.get(definition.returns)]

    return call, Constants(prime, square_of_i)


def check(call, field, x, y):
    p, a = field.prime, Pair(x, y)
    has_root, (root, none) = gmpy2.legendre(x, p) >= 0, call("sqrt", x)
    assert call("is_square", x) == [has_root] and none != has_root
    assert root % 2 == 0 and root * root % p == (x if has_root else 0)
    assert Pair(*call("fp2_inv", x, y)[:2]) == field.inverse(a)
    has_root, (u, v, none) = gmpy2.legendre(field.multiply(a, field.conjugate(a)).real, p) >= 0, call("fp2_sqrt", x, y)
    assert none != has_root and (u or v) % 2 == 0
    assert field.multiply(Pair(u, v), Pair(u, v)) == (a if has_root else (0, 0))


@pytest.mark.parametrize("prime", [3, 5, 7, 13, 17])
def test_on_every_element_of_a_tiny_field(prime):
    call, field = caller(prime)
    for x, y in product(range(prime), repeat=2):
        check(call, field, x, y)


@pytest.mark.parametrize(
    "twos", [2, 17, 18, 19, 33, 146, *(pytest.param(n, marks=pytest.mark.slow) for n in (*range(3, 300, 7), 1000))]
)
def test_on_each_side_of_a_new_level_of_rounds(twos):
    prime, draw = prime_with(twos), Random(twos)
    call, field = caller(prime)
    for _ in range(3):
        a = Pair(draw.randrange(prime), draw.randrange(prime))
        check(call, field, a.real**2 % prime, 0)
        check(call, field, *field.multiply(a, a))


def divsteps(steps, delta, f, g):
    """With the matrix, by rows."""
    rows = (1, 0), (0, 1)
    for _ in range(steps):
        if delta > 0 and g % 2:
            delta, f, g, rows = -delta, g, -f, (rows[1], tuple(-one for one in rows[0]))
        rows = tuple(2 * one for one in rows[0]), tuple(y + g % 2 * x for x, y in zip(*rows))
        delta, g = delta + 1, (g + g % 2 * f) // 2
    return delta, f, g, rows


@pytest.mark.parametrize("bits", range(2, 8))
def test_the_bound_on_divsteps_holds_for_all_small_inputs(bits):
    assert not any(divsteps(divsteps_needed(bits), 0.5, f, g)[2] for f in range(1, 1 << bits, 2) for g in range(f))


@pytest.mark.parametrize("limb_bits", LIMB_WIDTHS)
def test_packed_numbers_carry_the_matrix_and_fit_their_limbs(limb_bits):
    sizes, draw = Sizes(3, limb_bits), Random(limb_bits)
    steps, (half_one, g_one) = sizes.run_steps, sizes.packed_ones
    unit, field = 1 << steps, 2 << steps
    lows = [0, 1, 2, unit // 2 - 1, unit // 2, unit - 2, unit - 1, *(draw.randrange(unit) for _ in range(10))]
    for delta, f, g in product([-30.5, -2.5, -0.5, 0.5, 1.5, 30.5], lows, lows):
        *_, rows = divsteps(
            steps, delta, (f | 1) + (draw.getrandbits(70) << steps), g - (draw.getrandbits(70) << steps)
        )
        low_f, low_g = ((low + sizes.low_lift) % unit for low in (f | 1, g))
        _, *packed, _ = divsteps(steps, delta, low_f + 2 * half_one, low_g + g_one)
        for index, (number, row) in enumerate(zip(packed, rows)):
            assert abs(row[0]) + abs(row[1]) <= unit and min(row) > -unit
            lifted = number + sizes.lift(index)
            assert abs(number) < 1 << (limb_bits - 1) and 0 <= lifted < 1 << limb_bits
            (top, middle), (less, more) = divmod(lifted >> sizes.low_field, field), sizes.unlifts(index)
            assert (middle - less, (top << sizes.squeeze) - more) == row
