"""Integers as sums and differences of powers of two."""


def signed_digits(value: int) -> list[tuple[int, int]]:
    """The fewest (sign, exponent) pairs whose powers of two sum to `value`, lowest first."""
    digits = []
    while value:
        exponent = (value & -value).bit_length() - 1
        sign = 2 - ((value >> exponent) & 3)
        digits.append((sign, exponent))
        value -= sign << exponent
    return digits
