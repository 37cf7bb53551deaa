"""The MSP430X. In the small model a register is its low 16 bits, and the 20-bit instructions are refused."""

from fpgen.contract.machines.msp430x import LARGE_MODEL, MPY32_BASE, MPY32CTL0
from fpgen.judge.emulate.objects.model import Fixup
from fpgen.judge.prove.symbolic.cpu import Code, Cpu, Instruction
from fpgen.judge.prove.symbolic.layout import LinkedAddress
from fpgen.judge.prove.symbolic.memory import Content, Token
from fpgen.judge.prove.symbolic.msp430x_decoder import JUMPS, DecodedOperand, decode, register
from fpgen.judge.prove.symbolic.multiplier import MultiplierPeripheral
from fpgen.judge.prove.symbolic.terms import Term, Terms, Unproved

_WIDTHS = {"b": 8, "w": 16, "a": 20}
_STATUS_BITS = {"carry": 0, "zero": 1, "negative": 2, "_interrupts": 3, "overflow": 8}
_MULTIPLIER_SPAN = 0x2E
_ARITHMETIC = ("add", "addc", "sub", "subc", "cmp")
_LOGIC = {"and": "and", "bit": "and", "bic": "and", "bis": "or", "xor": "xor"}


def halves(value: Content) -> tuple[Token, Token]:
    """A 20-bit value as the two words that hold it in memory."""
    return Token("low half", value), Token("high half", value)


class Msp430xCpu(Cpu):
    STACK_ALIGNMENT = CODE_ALIGNMENT = 2

    def __init__(self, code: Code, terms: Terms) -> None:
        super().__init__(code, terms)
        self.register_bits = 20 if LARGE_MODEL in self.image.defines else 16
        self.multiplier_base = MPY32_BASE
        self.multiplier = MultiplierPeripheral(terms)
        self._interrupts = self._interrupts_at_entry = self.unknown_flag()
        self.must_mask = False  # whether a handler may use the multiplier whenever interrupts may be enabled
        self._masked_instructions = 0  # in a row, this one included

    def decode(self, address: int) -> dict[int, Instruction]:
        def word_at(place: int) -> int:
            self.here(place).require("runs into", 2, 2)
            return int.from_bytes(self.code_at(place, 2), "little")

        return {address: decode(word_at, address)}

    def leave_peripherals_to_callees(self) -> None:
        self.multiplier_base = -_MULTIPLIER_SPAN

    def _return(self) -> None:
        self.jump(self._read(DecodedOperand("increment", "sp"), self.register_bits))

    def check_exit(self) -> None:
        if self._interrupts is not self._interrupts_at_entry:
            raise Unproved("it does not restore the interrupt enable bit")
        self.multiplier.check_exit()

    def execute(self, mnemonic: str, operands: list[DecodedOperand]) -> None:
        name, size = mnemonic.split(".")
        bits = _WIDTHS[size]
        if bits > self.register_bits:
            raise Unproved("it uses a 20-bit instruction in the small model")
        self._follow_interrupts()
        if name in ("bic", "bis") and operands[1].register == "sr" and operands[1].mode == "register":
            self._change_status(name == "bis", operands[0])
        elif name == "mov" or name in _ARITHMETIC or name in _LOGIC:
            self._double(name, bits, *operands)
        elif name in ("rrc", "rra", "swpb", "sxt", "rrcm", "rram", "rlam", "rrum"):
            self._single(name, bits, operands[-1], operands[0].number if name.endswith("m") else 1)
        elif name in ("push", "call", "jmp") and bits > 8 and operands[0].register != "sp":
            self._push_or_jump(name, bits, operands[0])
        elif name[0] == "j" and name[1:] in JUMPS:
            self.branch_if(self.condition(name[1:]), operands[0].number)
        elif name in ("pushm", "popm"):
            self._push_or_pop_many(name == "pushm", bits, operands[0].number, int(str(operands[1].register)[1:]))
        else:
            raise KeyError(name)

    def _follow_interrupts(self) -> None:
        is_masked = self._interrupts is not self._interrupts_at_entry and self._interrupts() == 0
        self._masked_instructions = self._masked_instructions + 1 if is_masked else 0
        if self.must_mask and not is_masked:
            self.multiplier.lose_to_a_handler()

    def _number(self, operand: DecodedOperand) -> int | LinkedAddress:
        target = self.linked(Fixup.ADDRESS, operand.field) if operand.field else None
        return LinkedAddress(target.piece, operand.number) if target else operand.number

    def _address(self, operand: DecodedOperand) -> Content:
        if operand.mode == "symbolic":
            return self.here(operand.number)
        if operand.register is None:
            return self._number(operand)
        base = self.registers[operand.register]
        return (
            (base + operand.number) & 0xFFFF
            if isinstance(base, int) and base < 1 << 16
            else self.offset(base, operand.number)
        )

    def _multiplier_offset(self, address: Content, bits: int) -> int | None:
        if isinstance(address, int) and bits == 16 and 0 <= address - self.multiplier_base < _MULTIPLIER_SPAN:
            if self.must_mask and self._masked_instructions < 2:  # DINT takes effect one instruction late
                raise Unproved("it uses the multiplier with interrupts enabled")
            return address - self.multiplier_base
        return None

    def _read(self, operand: DecodedOperand, bits: int) -> Content:
        if operand.mode == "immediate":
            number = self._number(operand)
            return self.terms.low(number, bits) if isinstance(number, int) else self.narrow(number, bits)
        if operand.mode == "register":
            if operand.register == "sr":
                return (
                    Token("status", tuple(getattr(self, flag) for flag in _STATUS_BITS))
                    if bits == 16
                    else self.unknown(bits)
                )
            return self.narrow(self.registers[str(operand.register)], bits)
        address = self._address(operand)
        if (offset := self._multiplier_offset(address, bits)) is not None:
            value: Content = self.multiplier.read(offset)
        elif bits == 20:
            value = self._joined(self.load(address, 16), self.load(self.offset(address, 2), 16))
        else:
            value = self.load(address, bits)
        if operand.mode == "increment":
            step = 2 if operand.register == "sp" and bits == 8 else {8: 1, 16: 2, 20: 4}[bits]
            self.set(str(operand.register), self.offset(address, step), result=False)
        return value

    def _joined(self, low: Content, high: Content) -> Content:
        if isinstance(low, Token) and (low, high) == halves(low.content):  # type: ignore[arg-type]
            return low.content  # type: ignore[return-value]
        return self.terms.join(self.data(low, 16), self.data(high, 4), 16, 20)

    def data(self, value: Content, bits: int) -> Term:
        if isinstance(value, Token) and value.kind == "status":  # its carry is all that arithmetic may rely on
            return self.terms.join(value.content[0](), self.unknown(min(bits, 16) - 1), 1, bits)  # type: ignore[index]
        return super().data(value, bits)

    def _write(self, operand: DecodedOperand, value: Content, bits: int) -> None:
        if operand.mode != "register":
            address = self._address(operand)
            if (offset := self._multiplier_offset(address, bits)) is not None:
                self.multiplier.write(offset, value if offset == MPY32CTL0 else self.data(value, 16))
                self.written.append(value)
            elif bits == 20:
                for index, half in enumerate(halves(value)):
                    self.store(self.offset(address, 2 * index), half, 16)
            else:
                self.store(address, value, bits)
        elif operand.register == "pc":
            self.jump(self.narrow(value, bits))
        elif operand.register == "sr":
            if not isinstance(value, Token) or value.kind != "status" or bits != 16:
                raise Unproved("it writes a value to the status register that was not read from there")
            for flag, saved in zip(_STATUS_BITS, value.content):  # type: ignore[call-overload]
                setattr(self, flag, saved)
        elif operand.register != "cg":
            self.set(str(operand.register), self.narrow(value, bits))

    def _change_status(self, value: bool, mask: DecodedOperand) -> None:
        flags = [flag for flag, position in _STATUS_BITS.items() if (mask.number >> position) & 1]
        if mask.mode != "immediate" or len(flags) != mask.number.bit_count():
            raise Unproved("it changes a mode bit of the status register")
        for flag in flags:
            self.assign_flag(flag, int(value))

    def _double(self, name: str, bits: int, source: DecodedOperand, target: DecodedOperand) -> None:
        result = y = self._read(source, bits)
        if name != "mov":
            x = y if source == target else 0 if target.register == "cg" else self._read(target, bits)
            if name in _ARITHMETIC:
                carry = self.carry() if name.endswith("c") else int(name != "add")
                result = self.add(x, y, bits, carry, subtract=not name.startswith("add"))
            else:
                result = self._logic(name, x, y, bits)
        if name in ("cmp", "bit"):
            self.written.append(result)
        else:
            self._write(target, result, bits)

    def _logic(self, name: str, x: Content, y: Content, bits: int) -> Term:
        result = self.logic(_LOGIC[name], x, y, bits, invert=name == "bic")
        if name not in ("bic", "bis"):
            self._set_flags(result, bits, self.terms.nonzero(result, bits))
            if name == "xor":
                self.overflow = self.unknown_flag()
        return result

    def _set_flags(self, result: Term, bits: int, carry: Term) -> None:
        self.set_zero_and_negative(result, bits)
        self.assign_flag("carry", carry)
        self.assign_flag("overflow", 0)

    def _single(self, name: str, bits: int, operand: DecodedOperand, count: int) -> None:
        if operand.mode in ("immediate", "increment") or (name in ("swpb", "sxt") and bits != 16):
            raise KeyError(name)
        terms, x = self.terms, self.data(self._read(operand, bits), bits)
        if name == "swpb":
            result = terms.funnel(x, x, 8, bits)
        elif name == "sxt":
            bits = self.register_bits if operand.mode == "register" else bits
            result = terms.sign_extend(terms.low(x, 8), 8, bits)
            self._set_flags(result, bits, terms.nonzero(result, bits))
        elif name.startswith("rrc"):
            result = x
            for _ in range(count):
                carry, result = terms.low(result, 1), terms.funnel(self.carry(), result, 1, bits)
                self._set_flags(result, bits, carry)
        else:
            result, carry = terms.shift({"rra": "asr", "rla": "lsl", "rru": "lsr"}[name[:3]], x, count, bits)
            self._set_flags(result, bits, carry)
        if name == "rlam":
            self.overflow = self.unknown_flag()
        self._write(operand, result, bits)

    def _push(self, value: Content, bits: int) -> None:
        for word in reversed(halves(value)) if bits == 20 else [value]:
            self.push(word)

    def _push_or_jump(self, name: str, bits: int, operand: DecodedOperand) -> None:
        if name == "jmp":
            self.branch(operand.number)
            return
        value = self._read(operand, bits)
        if name == "call" and bits != self.register_bits:
            raise Unproved("it makes a 16-bit call in the large model")
        self._push(value if name == "push" else self.here(self.next), bits)
        if name == "call":
            self.jump(value)

    def _push_or_pop_many(self, push: bool, bits: int, count: int, first: int) -> None:
        for number in range(first, first - count, -1) if push else range(first, first + count):
            if not 4 <= number <= 15:
                raise KeyError(number)
            if push:
                self._push(self._read(register(number), bits), bits)
            else:
                self._write(register(number), self._read(DecodedOperand("increment", "sp"), bits), bits)
