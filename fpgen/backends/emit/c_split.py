"""The constants of `curve/split.c`."""

from fpgen.contract.endomorphism import endomorphism_of
from fpgen.contract.manifest import Manifest


def split_defines(field: Manifest) -> dict[str, object]:
    scalars, found = field.companion, field.curve and endomorphism_of(field.curve)
    definition = field.kernels["curve_mul_split"].formula
    assert scalars and found and definition
    n, radix, half, width = scalars.prime, scalars.radix, (scalars.prime + 1) // 2, scalars.limb_bits
    first, second = (-least for least in found.least)
    # With h = s + start in each half, k = 2*(s1 + lambda*s2) + offset.
    offset = 2 * (first + found.factor * second) + (1 + found.factor) * (1 - (1 << definition.scalars[0][1]))
    rate_limbs = n.bit_length() // width + 1 + (n.bit_length() % width > width - 5)  # the error is under a sixteenth
    numbers = [
        *(half, -offset * half),
        *((rate << (rate_limbs * width)) // n for rate in found.rates),
        *(-step * radix * radix for _, step in found.basis),
        *((first + found.factor * second) * radix, second * radix, -found.factor * radix, radix * radix),
    ]
    rows = (
        ", ".join(f"{((number % n) >> (at * width)) % (1 << width):#x}u" for at in range(scalars.limbs))
        for number in numbers
    )
    return {"RATE_LIMBS": rate_limbs, "SPLIT_CONSTANTS": ", ".join(f"\\\n    {{{row}}}" for row in rows)}
