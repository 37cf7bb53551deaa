"""How the C helpers invert and take roots in one field: the methods, their tables and their constants."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import gmpy2

from fpgen.compiler.exponent_chain import Chain, allocate, chain_cost, exponent_chain
from fpgen.contract.machines import ISAS, msp430x
from fpgen.contract.machines.msp430x import OFFSETS
from fpgen.contract.manifest import Manifest

NO_FACTOR = 255
_MOST_SQUARINGS = 255


@dataclass(frozen=True)
class Power:
    """An addition chain as rows of a C table: target, source, squarings, factor. With none, square and multiply."""

    exponent: int
    rows: list[tuple[int, int, int, int]]
    squarings: int
    multiplications: int
    cycles: float

    @property
    def slots(self) -> int:
        return 1 + max((row[0] for row in self.rows), default=0)


@dataclass(frozen=True)
class Divsteps:
    digit_bits: int
    digits: int
    batches: int
    modulus_inverse: int  # 1 / p mod 2^digit_bits
    balanced_modulus: list[int]  # p in digits of either sign
    condition: str | None  # the preprocessor's; where it fails, `inv` is a chain

    template = "field/divsteps.c.j2"


@dataclass(frozen=True)
class Mpy32Divsteps:
    """For the MSP430X, where a product in C would call the runtime library. The template explains each figure."""

    batches: int
    growing: int
    fg_limbs: int
    de_limbs: int
    minus_inverse: int
    stray_factor: int  # the element that takes the powers of two out of the result
    registers: dict[str, int]  # the multiplier's addresses

    template = "field/mpy32_divsteps.c.j2"
    condition = (
        f"defined(__MSP430__) && defined(__GNUC__) && !defined({msp430x.LARGE_MODEL}) && !defined(FPGEN_INV_BY_CHAIN)"
    )


@dataclass(frozen=True)
class Root:
    """p - 1 = 2^adicity * q with q odd."""

    adicity: int
    unity: int  # an element of order 2^adicity
    power: Power | None  # (q - 1) / 2, unless that is 0

    @property
    def depth(self) -> int:
        return (self.adicity - 2).bit_length() + 1


def word_bits(field: Manifest) -> int:
    return field.limb_bits if field.is_portable else ISAS[field.target].word_bits


@lru_cache(maxsize=8)
def _chain(exponent: int, square: int, multiply: int, widest_window: int) -> Chain:
    return exponent_chain(exponent, square, multiply, widest_window)


def _table_entries(field: Manifest) -> int:
    return ISAS[field.target].helper_costs.table_bytes // field.element_bytes


def plan_window(field: Manifest, degree: int) -> int:
    """The bits of a secret exponent to take at a time. They divide a byte."""
    return 1 if field.is_small else 4 if _table_entries(field) >= 16 * degree else 2


def plan_batch_run(field: Manifest, degree: int) -> int:
    """`batch_inv` in place keeps twice this many values on the stack, and inverts once for the square of it."""
    return max(2, min(16, _table_entries(field) // (4 * degree)))


def plan_power(field: Manifest, exponent: int) -> Power:
    multiply = field.kernels["mul"].cycles or 1
    square = field.kernels.get("sqr", field.kernels["mul"]).cycles or 1
    if field.is_small:
        squarings, products = exponent.bit_length(), exponent.bit_count()
        return Power(exponent, [], squarings, products, (squarings + products) * multiply)
    chain = _chain(exponent, square, multiply, min(7, _table_entries(field).bit_length()))
    rows = []
    for step in allocate(chain):
        source, squarings = step.source, step.squarings
        while squarings > _MOST_SQUARINGS:
            rows.append((step.target, source, _MOST_SQUARINGS, NO_FACTOR))
            source, squarings = step.target, squarings - _MOST_SQUARINGS
        rows.append((step.target, source, squarings, NO_FACTOR if step.factor is None else step.factor))
    counts = int(chain_cost(chain, 1, 0)), int(chain_cost(chain, 0, 1))
    return Power(exponent, rows or [(0, 0, 0, NO_FACTOR)], *counts, chain_cost(chain, square, multiply))


def divsteps_needed(bits: int) -> int:
    """Enough divsteps from delta = 1/2 for any 0 <= g <= f <= 2^bits: the bound proved in HOL Light's Divstep."""
    return -(-(9437 * bits + 1) // 4096)


def plan_divsteps(field: Manifest, cycles_to_beat: float) -> Divsteps | Mpy32Divsteps | None:
    isa, bits = ISAS[field.target], field.prime.bit_length()
    if isa.helper_costs.divstep_cycles is None or field.is_small or field.limb_bits < 32:
        return None
    if field.is_portable and field.limb_bits == 32:  # a long product may be a call of a routine that branches
        return None
    digit_bits = field.limb_bits * 15 // 16  # 30, or three runs of 20 steps
    digits = -(-(bits + 2) // digit_bits)  # room for -2p
    batches = -(-divsteps_needed(bits) // digit_bits)
    per_step, per_digit = isa.helper_costs.divstep_cycles
    if batches * (digit_bits * per_step + digits * per_digit) >= cycles_to_beat:
        return None
    if isa is msp430x.ISA:
        return _plan_for_mpy32(field, batches) if bits > 32 else None  # d would have too few limbs to reduce
    balanced = _balanced_digits(field.prime, digit_bits, digits)
    wide_product = "defined(HAS_WIDE_PRODUCT)" if field.is_portable else "defined(__SIZEOF_INT128__)"
    condition = wide_product if field.limb_bits == 64 else None
    return Divsteps(digit_bits, digits, batches, pow(field.prime, -1, 1 << digit_bits), balanced, condition)


def _plan_for_mpy32(field: Manifest, batches: int) -> Mpy32Divsteps:
    p, bits = field.prime, field.prime.bit_length()
    growing = (bits - 2) // 30
    twos = 30 * batches - 32 * (batches - growing)  # each matrix is scaled up, and each reduction drops a limb
    return Mpy32Divsteps(
        batches,
        growing,
        fg_limbs=-(-(bits + 14 + 30 + 1) // 32),
        de_limbs=-(-(bits + 32 + 1) // 32),
        minus_inverse=pow(-p, -1, 1 << 32),
        stray_factor=(field.radix**3 * pow(2, -twos, p)) % p,
        registers={
            name: msp430x.MPY32_BASE + offset for name, offset in (OFFSETS | {"MPY32CTL0": msp430x.MPY32CTL0}).items()
        },
    )


def _balanced_digits(number: int, width: int, count: int) -> list[int]:
    digits, half = [], 1 << (width - 1)
    for _ in range(count - 1):
        number, rest = divmod(number + half, 1 << width)
        digits.append(rest - half)
    return [*digits, number]


def plan_root(field: Manifest) -> Root:
    p = field.prime
    adicity = gmpy2.bit_scan1(p - 1)
    odd_part = (p - 1) >> adicity
    non_square = next(n for n in count(2) if gmpy2.legendre(n, p) < 0)
    power = plan_power(field, odd_part // 2) if odd_part > 1 else None
    return Root(adicity, int(gmpy2.powmod(non_square, odd_part, p)), power)


def plan_twist(field: Manifest) -> tuple[int, int]:
    """1 / i^2, which makes a square of any number that is none, and that to the exponent of `Root.power`."""
    p = field.prime
    twist = pow(field.square_of_i or 0, -1, p)
    return twist, pow(twist, (p - 1) >> (gmpy2.bit_scan1(p - 1) + 1), p)


def helper_stack(field: Manifest) -> int:
    """A bound on the arrays that `inv` and `is_square` keep on the stack, with the kernels' frames below them."""
    powers = plan_power(field, field.prime - 2), plan_root(field).power
    slots = max(power.slots for power in powers if power)
    kernel_stack = max(field.kernels[name].stack for name in ("mul", "sqr") if name in field.kernels)
    chain = (slots + 2) * field.element_bytes + slots * word_bits(field) // 8 + kernel_stack
    last_product = 64 + kernel_stack if field.target == msp430x.ISA.name else 0  # that its divsteps end in
    return max(chain, 7 * field.element_bytes + 64 + last_product)
