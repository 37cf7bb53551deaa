"""The instructions of ARMv6-M, and their timing on a Cortex-M0+ with the fast multiplier and zero wait states."""

import struct

from fpgen.judge.emulate.machine import Fault

REFILL = 1
"""What a taken branch adds."""

_MISCELLANEOUS = {0xB0, 0xB2, 0xB4, 0xB5, 0xBC, 0xBD}  # the stack, and extensions
_NOP = 0xBF00


def size_of(code: bytes) -> int:
    """Of the first instruction, or 0 unless it is one of ARMv6-M's that computes, moves or branches."""
    first, second = struct.unpack("<HH", code[:4].ljust(4, b"\0"))
    top = first >> 8
    if first >= 0xE800:
        return 4 if first >> 11 == 0x1E and second & 0xD000 == 0xD000 else 0  # BL
    if top >> 4 == 0xB:
        is_reversal = top == 0xBA and first & 0xC0 != 0x80
        return 2 if top in _MISCELLANEOUS or is_reversal or first == _NOP else 0
    return 0 if top in (0xDE, 0xDF) or (top == 0x47 and first & 7) else 2


def block_cycles(code: bytes) -> int:
    """The cycles of instructions that run one after the other."""
    total = start = 0
    while start < len(code):
        if not (size := size_of(code[start : start + 4])):
            raise Fault(f"it runs {code[start : start + 2][::-1].hex()}, which is no instruction of ARMv6-M")
        total += 2 if size == 4 else _cycles(int.from_bytes(code[start : start + 2], "little"))
        start += size
    return total


def _cycles(opcode: int) -> int:
    if 0x4800 <= opcode < 0xA000:  # one load or store
        return 2
    if opcode >> 9 in (0x5A, 0x5E):  # PUSH and POP; a return loses one cycle more than a branch
        return 1 + (opcode & 0x1FF).bit_count() + (opcode >> 8 == 0xBD)
    return 1 + (opcode & 0xFF).bit_count() * (opcode >> 12 == 0xC)  # LDM and STM
