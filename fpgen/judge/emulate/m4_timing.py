"""A model of the Cortex-M4's instruction timing, with zero wait states."""

import re
from functools import cache

import capstone

REFILL = 2
"""What a taken branch adds."""

_REGISTER = re.compile(r"\b(?:[rsd]\d+|sb|sl|fp|ip|sp|lr|pc)\b")
_DIVISION = 12  # the worst case


@cache
def _decoder() -> capstone.Cs:
    return capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)


def block_cycles(code: bytes) -> int:
    """The cycles of instructions that run one after the other."""
    total, loaded = 0, None
    for _, _, mnemonic, operands in _decoder().disasm_lite(code, 0):
        cycles, loaded = _instruction_cycles(mnemonic, operands, loaded)
        total += cycles
    return total


def _instruction_cycles(mnemonic: str, operands: str, loaded: str | None) -> tuple[int, str | None]:
    """`loaded` is the register that the instruction before filled by a single load. Give the next one's too."""
    if "{" in operands:
        return 1 + sum(map(_words, _REGISTER.findall(operands.partition("{")[2]))), None
    kind = mnemonic.removeprefix("v")[:3]
    if kind not in ("ldr", "str"):
        if mnemonic.startswith("vmov"):
            return max(1, min(2, operands.count(","))), None
        return _DIVISION if mnemonic[1:4] == "div" else 1, None
    if mnemonic[3:4] == "d":
        return 3, None
    register = operands.partition(",")[0]
    address = set(_REGISTER.findall(operands.partition("[")[2]))
    # A transfer's address phase hides under the load before it, unless it needs what that load brings.
    hidden = loaded is not None and loaded not in address
    if kind == "ldr":
        return 1 + _words(register) - hidden, register
    return _words(register) + (len(address) > 1) - hidden, None


def _words(register: str) -> int:
    return 2 if register.startswith("d") else 1
