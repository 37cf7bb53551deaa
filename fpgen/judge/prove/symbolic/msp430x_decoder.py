"""MSP430X machine code to mnemonics and operands. What the prover has no rule for does not decode."""

from collections.abc import Callable
from typing import NamedTuple

from fpgen.judge.prove.symbolic.cpu import Instruction

_PC, _SR, _CG = 0, 2, 3
_DOUBLE = ("mov", "add", "addc", "subc", "sub", "cmp", "dadd", "bit", "bic", "bis", "xor", "and")
_SINGLE = ("rrc", "swpb", "rra", "sxt", "push", "call")
JUMPS = ("ne", "eq", "lo", "hs", "mi", "ge", "lt", "mp")  # the conditions by Arm's names, and last that of JMP
_MULTIPLE_SHIFTS = ("rrc", "rra", "rla", "rru")


class DecodedOperand(NamedTuple):
    mode: str  # register, immediate, indexed (absolute if there is no register), symbolic or increment
    register: str | None = None
    number: int = 0
    field: int | None = None  # the address of the word that holds `number`

    def __str__(self) -> str:
        forms = {
            "register": "{0}",
            "immediate": "#{1}",
            "increment": "@{0}+",
            "symbolic": "{1}",
            "indexed": "{1}({0})" if self.register else "&{1}",
        }
        return forms[self.mode].format(self.register, hex(self.number))


def register(number: int) -> DecodedOperand:
    return DecodedOperand("register", ("pc", "sp", "sr", "cg")[number] if number < 4 else f"r{number}")


def _immediate(value: int) -> DecodedOperand:
    return DecodedOperand("immediate", None, value)


class _Decoder:
    def __init__(self, word_at: Callable[[int], int], address: int) -> None:
        self._word_at, self.address = word_at, address

    def fetch(self) -> int:
        self.address += 2
        return self._word_at(self.address - 2)

    def immediate(self, high_bits: int = 0) -> DecodedOperand:
        here = self.address
        return DecodedOperand("immediate", None, (high_bits << 16) | self.fetch(), here)

    def indexed(self, number: int) -> DecodedOperand:
        here, word = self.address, self.fetch()
        if number == _SR:
            return DecodedOperand("indexed", None, word, here)
        if number == _PC:
            return DecodedOperand("symbolic", None, here + (word ^ 0x8000) - 0x8000)
        return DecodedOperand("indexed", register(number).register, (word ^ 0x8000) - 0x8000)

    def source(self, number: int, mode: int) -> DecodedOperand:
        if number == _CG or (number == _SR and mode >= 2):
            return _immediate((0, 1, 2, 0xFFFF)[mode] if number == _CG else 1 << mode)
        if mode < 2:
            return self.indexed(number) if mode else register(number)
        if number == _PC and mode == 3:
            return self.immediate()
        return DecodedOperand("increment" if mode == 3 else "indexed", register(number).register)

    def instruction(self) -> tuple[str, list[DecodedOperand]]:
        word = self.fetch()
        size, upper, form, lower = ".b" if word & 0x40 else ".w", (word >> 8) & 15, (word >> 4) & 15, word & 15
        if word >= 0x4000:
            source = self.source(upper, form & 3)
            return _DOUBLE[(word >> 12) - 4] + size, [source, self.indexed(lower) if word & 0x80 else register(lower)]
        if word >= 0x2000:
            target = self.address + 2 * (((word & 0x3FF) ^ 0x200) - 0x200)
            return f"j{JUMPS[(word >> 10) & 7]}.w", [_immediate(target)]
        if 0x1400 <= word < 0x1800:
            return ("popm" if upper & 2 else "pushm") + (".w" if upper & 1 else ".a"), [
                _immediate(form + 1),
                register(lower),
            ]
        if word >> 4 == 0x13B:
            return "call.a", [self.immediate(lower)]
        if 0x1000 <= word < 0x12C0:
            return _SINGLE[(word >> 7) & 7] + size, [self.source(lower, form & 3)]
        return self.address_instruction(upper, form, lower) if word < 0x1000 else (f".word {word:#06x}", [])

    def address_instruction(self, upper: int, form: int, lower: int) -> tuple[str, list[DecodedOperand]]:
        if form in (4, 5):
            return f"{_MULTIPLE_SHIFTS[upper & 3]}m.{'aw'[form & 1]}", [_immediate((upper >> 2) + 1), register(lower)]
        if form >= 8:
            source = register(upper) if form >= 12 else self.immediate(upper)
            return ("mov", "cmp", "add", "sub")[form & 3] + ".a", [source, register(lower)]
        if form == 7 and lower not in (_PC, _SR, _CG):
            return "mov.a", [register(upper), self.indexed(lower)]
        if form in (0, 1, 3) and upper not in (_PC, _SR, _CG):
            return "mov.a", [self.source(upper, {0: 2, 1: 3, 3: 1}[form]), register(lower)]
        return f".word {(upper << 8) | (form << 4) | lower:#06x}", []


def decode(word_at: Callable[[int], int], address: int) -> Instruction:
    decoder = _Decoder(word_at, address)
    mnemonic, operands = decoder.instruction()
    return decoder.address - address, mnemonic, operands
