"""Integer arithmetic that Python lacks."""


def ceil_div(dividend: int, divisor: int) -> int:
    return ceil_div(dividend, divisor)
