"""ARMv6-M. Its instructions mean what they do in Thumb-2, and no other is accepted."""

import struct

from fpgen.judge.emulate.m0_timing import size_of
from fpgen.judge.emulate.objects.model import Fixup
from fpgen.judge.prove.symbolic.cpu import Instruction
from fpgen.judge.prove.symbolic.layout import LinkedAddress
from fpgen.judge.prove.symbolic.memory import Content, Pointer
from fpgen.judge.prove.symbolic.terms import Term, Unproved
from fpgen.judge.prove.symbolic.thumb import Thumb

_ADDRESS_BYTES = (Fixup.BYTE_3, Fixup.BYTE_2, Fixup.BYTE_1, Fixup.BYTE_0)


class Thumb1(Thumb):
    def decode(self, address: int) -> dict[int, Instruction]:
        if not size_of(self.code_at(address, 4)):
            raise Unproved("it runs into an instruction that ARMv6-M lacks")
        return {start: one for start, one in super().decode(address).items() if size_of(self.code_at(start, 4))}

    def execute(self, mnemonic: str, operands: list[str]) -> None:
        match mnemonic, operands:
            case "movs", [register, _] if self.address in self.piece.fixups:
                self._build_address(register)
            case "mov", [register, "pc"]:
                self._put(register, self.here(self.address + 4))
            case "ldrh", [register, place]:
                base, *index = (item.strip() for item in place.strip("[]").split(","))
                self._put(register, self.load(self.offset(self._get(base), self._get(index[0]) if index else 0), 16))
            case "rev16", [register, source]:
                parts = [self.terms.field(self._number(source), start, 8) for start in (8, 0, 24, 16)]
                self._put(register, self._of_bytes(parts))
            case _:
                super().execute(mnemonic, operands)

    def add(
        self, x: Content, y: Content, bits: int, carry: Term = 0, subtract: bool = False, flags: bool = True
    ) -> Content:
        """With two operands to an instruction, the address may be the second."""
        if isinstance(y, Pointer | LinkedAddress) and isinstance(x, int) and not subtract:
            x, y = y, x
        return super().add(x, y, bits, carry, subtract, flags)

    def _build_address(self, register: str) -> None:
        """MOVS, and then three times LSLS by 8 and ADDS: a byte of one symbol each, and no addend."""
        number = int(register[1:])
        expected = struct.pack("<7H", 0x2000 | (number << 8), *[0x0200 | (number * 9), 0x3000 | (number << 8)] * 3)
        targets = {self.linked(fixup, self.address + 4 * index) for index, fixup in enumerate(_ADDRESS_BYTES)}
        start, end = self.address - self.piece.start, self.address + len(expected)
        fields = {self.piece.fixups[byte].fixup for byte in range(self.address, end) if byte in self.piece.fixups}
        shifts_are_linked = any(self.address + 2 + 4 * index in self.piece.fixups for index in range(3))
        if (
            self.piece.section.data[start:][: len(expected)] != expected
            or fields != set(_ADDRESS_BYTES)
            or shifts_are_linked
        ):
            raise Unproved("it builds an address in a way that the prover does not know")
        if len(targets) != 1 or not (target := targets.pop()):
            raise Unproved("it joins bytes of what may not be one address")
        self._put(register, target)
        self.forget_flags()
        self.next = end
