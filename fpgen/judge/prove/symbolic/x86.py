"""x86-64's integer instructions, with BMI2 and ADX, and those of SSE2 that move and mask."""

from functools import cache

import capstone

from fpgen.contract.machines.x86_64 import ADX
from fpgen.judge.emulate.objects.model import Fixup
from fpgen.judge.prove.symbolic.cpu import Cpu, Instruction, fixed, immediate
from fpgen.judge.prove.symbolic.memory import Content, Token
from fpgen.judge.prove.symbolic.terms import Term, Unproved, ones

_SIZES = {"qword": 64, "dword": 32, "word": 16, "byte": 8}
_REGISTERS = {
    **{
        name: (f"r{stem}", bits)
        for stem in ("ax", "bx", "cx", "dx", "si", "di", "bp", "sp")
        for name, bits in ((f"r{stem}", 64), (f"e{stem}", 32), (stem, 16), (f"{stem.removesuffix('x')}l", 8))
    },
    **{f"r{n}{end}": (f"r{n}", bits) for n in range(8, 16) for end, bits in (("", 64), ("d", 32), ("w", 16), ("b", 8))},
}
_EXTENSIONS = {"mulx", "adcx", "adox", "shlx", "shrx", "sarx", "rorx", "bzhi", "andn"}
_NEAR_BRANCHES = (b"\xe8", b"\xe9")  # the opcodes that four bytes of distance follow
_SHIFTS = {"shl": "lsl", "sal": "lsl", "shr": "lsr", "sar": "asr", "ror": "ror"}
_ARITHMETIC = ("add", "adc", "sub", "sbb", "cmp", "neg", "inc", "dec")
# The carry flag is kept as x86 has it, so Arm's "hs" (carry set) is "below" here.
_CONDITIONS = {
    "e": "eq",
    "ne": "ne",
    "b": "hs",
    "ae": "lo",
    "s": "mi",
    "ns": "pl",
    "o": "vs",
    "no": "vc",
    "l": "lt",
    "ge": "ge",
}


@cache
def _detailed_decoder() -> capstone.Cs:
    decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    decoder.detail = True
    return decoder


def _width(operand: str) -> int:
    return _REGISTERS[operand][1] if operand in _REGISTERS else _SIZES[operand.partition(" ptr [")[0]]


class X86Cpu(Cpu):
    STACK_POINTER = "rsp"
    STACK_ALIGNMENT = 8
    CODE_ALIGNMENT = 1

    def decode(self, address: int) -> dict[int, Instruction]:
        return self.disassemble(capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64), address)

    def execute(self, mnemonic: str, operands: list[str]) -> None:
        if mnemonic in _EXTENSIONS and ADX not in self.image.core.features:
            raise Unproved(f"it uses {mnemonic}, which the manifest's cpu does not have")
        if mnemonic in ("mov", "movabs", "movzx"):
            self._put(operands[0], self._get(operands[1], _width(operands[0])))
        elif mnemonic in ("adcx", "adox"):
            self._add_one_flag("carry" if mnemonic == "adcx" else "overflow", *operands)
        elif mnemonic in ("mulx", "mul", "imul"):
            self._multiply(mnemonic, operands)
        elif mnemonic in _ARITHMETIC:
            self._arithmetic(mnemonic, operands)
        elif mnemonic in ("and", "or", "xor", "test", "andn"):
            self._logic(mnemonic, operands)
        elif mnemonic.removesuffix("x") in _SHIFTS or mnemonic in ("shld", "shrd"):
            self._shift(mnemonic, operands)
        elif mnemonic.startswith(("cmov", "set")):
            self._conditional(mnemonic, operands)
        else:
            self._other(mnemonic, operands)

    def _address(self, operand: str) -> Content:
        """A segment override or a 32-bit address fails to parse."""
        inside = operand[1:] if operand[0] == "[" else operand.split(" ptr [")[1]
        if inside.startswith("rip"):
            return self._from_rip(int(inside[3:-1].replace(" ", "") or "0", 0))
        address: Content = 0
        for part in inside.removesuffix("]").replace(" - ", " + -").split(" + "):
            register, _, scale = part.partition("*")
            value: Content = self.registers[register] if part[0] in "re" else int(part, 0)
            if scale:
                value = self.terms.low(self.terms.sum((int(scale), self.data(value, 64))), 64)
            address = self.offset(address, value) if address else value
        return address

    def _from_rip(self, distance: int) -> Content:
        if self.piece.fixups.keys().isdisjoint(range(self.address, self.next)):
            return self.here(self.next + distance)
        [instruction] = _detailed_decoder().disasm(self.code_at(self.address, self.next - self.address), self.address)
        return self.relative(self.next + distance, Fixup.DISPLACEMENT, self.address + instruction.disp_offset)

    def _get(self, operand: str, bits: int = 64) -> Content:
        """An immediate is sign-extended to `bits`."""
        if operand in _REGISTERS:
            register, width = _REGISTERS[operand]
            return self.narrow(self.registers[register], width)
        return self.load(self._address(operand), _width(operand)) if "[" in operand else immediate(operand) & ones(bits)

    def _number(self, operand: str, bits: int) -> Term:
        return self.data(self._get(operand, bits), bits)

    def _put(self, operand: str, value: Content) -> None:
        bits = _width(operand)
        if operand not in _REGISTERS:
            self.store(self._address(operand), value, bits)
            return
        register, value = _REGISTERS[operand][0], self.narrow(value, bits)
        if bits < 32:
            value = self.terms.insert(self.data(self.registers[register], 64), self.data(value, bits), 0, bits, 64)
        self.set(register, value)

    def _add_one_flag(self, flag: str, register: str, source: str) -> None:
        bits = _width(register)
        addends = self._number(register, bits), self._number(source, bits), getattr(self, flag)()
        total = self.terms.sum(*((1, addend) for addend in addends), bits=bits + 1)
        self.assign_flag(flag, self.terms.high(total, bits))
        self._put(register, self.terms.low(total, bits))

    def _multiply(self, mnemonic: str, operands: list[str]) -> None:
        bits = _width(operands[0])
        low, high = {64: ("rax", "rdx"), 32: ("eax", "edx")}[bits]
        if mnemonic == "imul":
            x, y = operands[-2:]
            targets = [operands[0]]
        else:
            x, y = (high, operands[2]) if mnemonic == "mulx" else (low, operands[0])
            targets = [operands[1], operands[0]] if mnemonic == "mulx" else [low, high]
        for target, value in zip(targets, self.multiply(self._get(x, bits), self._get(y, bits), bits)):
            self._put(target, value)
        if mnemonic != "mulx":
            self.forget_flags()

    def _arithmetic(self, mnemonic: str, operands: list[str]) -> None:
        terms, bits, old_carry = self.terms, _width(operands[0]), self.carry
        x = self._get(operands[0])
        y = 1 if len(operands) == 1 else x if operands[1] == operands[0] else self._get(operands[1], bits)
        x, y = (0, x) if mnemonic == "neg" else (x, y)
        subtract, carry = mnemonic not in ("add", "adc", "inc"), self.carry() if mnemonic in ("adc", "sbb") else 0
        result = self.add(x, y, bits, terms.invert(carry, 1) if subtract else carry, subtract)
        no_borrow = self.carry
        if mnemonic in ("inc", "dec"):
            self.carry = old_carry
        elif subtract:
            self.carry = lambda: terms.invert(no_borrow(), 1)
        if mnemonic == "cmp":
            self.written.append(result)
        else:
            self._put(operands[0], result)

    def _logic(self, mnemonic: str, operands: list[str]) -> None:
        bits = _width(operands[0])
        x = self._get(operands[-2])
        y = x if operands[-1] == operands[-2] else self._get(operands[-1], bits)
        operator = mnemonic if mnemonic in ("or", "xor") else "and"
        result = self.logic(operator, y, x, bits, invert=mnemonic == "andn")
        self.carry = self.overflow = lambda: 0
        self.set_zero_and_negative(result, bits)
        if mnemonic != "test":
            self._put(operands[0], result)

    def _shift(self, mnemonic: str, operands: list[str]) -> None:
        terms, bits, flagless = self.terms, _width(operands[0]), mnemonic.endswith("x")
        x, count = self._number(operands[flagless], bits), fixed(self._get(operands[-1])) % max(bits, 32)
        if not count and bits == 64 and operands[-1] == "cl":
            return
        if not 0 < count < bits or len(operands) < 2:
            raise ValueError(count)
        kind = {"shld": "lsl", "shrd": "lsr"}.get(mnemonic) or _SHIFTS[mnemonic.removesuffix("x")]
        result, carry = terms.shift(kind, x, count, bits)
        if mnemonic == "shrd":
            result = terms.funnel(self._number(operands[1], bits), x, count, bits)
        elif mnemonic == "shld":
            result = terms.funnel(x, self._number(operands[1], bits), bits - count, bits)
        if not flagless:
            self.assign_flag("carry", carry)
            self.overflow = self.unknown_flag()
            if mnemonic != "ror":
                self.set_zero_and_negative(result, bits)
        self._put(operands[0], result)

    def _conditional(self, mnemonic: str, operands: list[str]) -> None:
        """CMOV reads its source whatever the condition, so it is no conditional load."""
        result = self.condition(_CONDITIONS[mnemonic.removeprefix("cmov").removeprefix("set")])
        if mnemonic.startswith("cmov"):
            bits = _width(operands[0])
            result = self.terms.select(result, self._number(operands[1], bits), self._number(operands[0], bits), bits)
        self._put(operands[0], result)

    def _halves(self, register: str) -> tuple[Content, Content]:
        vector = self.registers[register]
        if isinstance(vector, Token) and isinstance(vector.content, tuple):
            return vector.content
        return self.data(vector, 64), self.unknown(64)

    def _vector(self, mnemonic: str, target: str, source: str) -> None:
        """Only a move takes an operand in memory, which need not be aligned."""
        if mnemonic == "movdqu" and "[" in target:
            for offset, half in zip((0, 8), self._halves(source)):
                self.store(self.offset(self._address(target), offset), half, 64)
            return
        if mnemonic == "movdqu":
            halves = [self.load(self.offset(self._address(source), offset), 64) for offset in (0, 8)]
        elif mnemonic == "punpcklqdq":
            halves = [self._halves(target)[0], self._halves(source)[0]]
        else:
            ours = self._halves(target)
            pairs = zip(ours, ours if source == target else self._halves(source))
            halves = [self.logic(mnemonic[1:], x, y, 64) for x, y in pairs]
        self.set(target, Token("vector", tuple(halves)))

    def _other(self, mnemonic: str, operands: list[str]) -> None:
        terms = self.terms
        match mnemonic, operands:
            case "nop" | "endbr64", _:
                pass
            case "clc" | "stc" | "cmc", []:
                self.assign_flag(
                    "carry", terms.invert(self.carry(), 1) if mnemonic == "cmc" else int(mnemonic == "stc")
                )
            case "cqo", []:
                self._put("rdx", terms.sum((ones(64), terms.high(self._number("rax", 64), 63)), bits=64))
            case "lea", [register, address]:
                self._put(register, self._address(address))
            case "not", [operand]:
                self._put(operand, terms.invert(self._number(operand, _width(operand)), _width(operand)))
            case "xchg", [first, second] if first in _REGISTERS and second in _REGISTERS:
                for register, value in ((first, self._get(second)), (second, self._get(first))):
                    self._put(register, value)
            case "bzhi", [register, source, index]:
                self._put(register, terms.low(self._number(source, _width(register)), fixed(self._get(index)) & 0xFF))
                self.forget_flags()
            case "bt" | "btr" | "bts", [operand, index]:
                bits = _width(operand)
                x, position, self.overflow = self._number(operand, bits), immediate(index) % bits, self.unknown_flag()
                self.negative = self.unknown_flag()
                self.assign_flag("carry", terms.field(x, position, 1))
                if mnemonic != "bt":
                    self._put(operand, terms.insert(x, int(mnemonic == "bts"), position, 1, bits))
            case "movq", [register, source] if register.startswith("xmm"):
                self.set(register, Token("vector", (self._get(source), 0)))
            case "movq", [operand, register]:
                self._put(operand, self._halves(register)[0])
            case "movdqu" | "pand" | "por" | "pxor" | "punpcklqdq", [target, source]:
                self._vector(mnemonic, target, source)
            case "push", [operand] if _width(operand) == 64:
                self.push(self._get(operand))
            case "pop", [operand] if _width(operand) == 64:
                self._put(operand, self.pop())
            case "call" | "jmp", [target]:
                if mnemonic == "call":
                    self.push(self.here(self.next))
                if self.code_at(self.address, 1) in _NEAR_BRANCHES:
                    self.jump(self.relative(immediate(target), Fixup.DISPLACEMENT, self.address + 1))
                else:
                    self.jump(self.here(immediate(target)))
            case "je" | "jne" | "jb" | "jae", [target]:
                self.branch_if(self.condition(_CONDITIONS[mnemonic[1:]]), immediate(target))
            case "ret", []:
                self.jump(self.pop())
            case _:
                raise KeyError(mnemonic)
