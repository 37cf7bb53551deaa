"""Which constants fit inside a Thumb-2 instruction."""

ONES = 0xFFFF_FFFF


def is_immediate(value: int) -> bool:
    """A byte shifted anywhere, or a byte repeated in one of three patterns."""
    byte = value & 0xFF or (value >> 8) & 0xFF
    repeats = (byte * 0x0001_0001, byte * 0x0100_0100, byte * 0x0101_0101)
    return value in repeats or value.bit_length() - (value & -value).bit_length() < 8


def is_one_move(value: int) -> bool:
    return value <= 0xFFFF or is_immediate(value) or is_immediate(value ^ ONES)
