"""Thumb-2, as the Cortex-M4 has it, with the FPU's registers as plain storage. No IT block is accepted."""

import capstone

from fpgen.contract.machines.arm_thumb2 import FPU
from fpgen.judge.emulate.objects.model import Fixup
from fpgen.judge.prove.symbolic.cpu import Cpu, Instruction, fixed, immediate
from fpgen.judge.prove.symbolic.layout import LinkedAddress
from fpgen.judge.prove.symbolic.memory import Content, Token
from fpgen.judge.prove.symbolic.terms import Term, Unproved, ones

_BITS = 32
_BYTES = range(0, _BITS, 8)
_HALF_FIELD = 0x70FF_040F  # the immediate of MOVW and MOVT
_ALIASES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}
_SHIFTS = ("lsl", "lsr", "asr", "ror", "rrx")
_LOGIC = {"and": ("and", False), "orr": ("or", False), "eor": ("xor", False), "bic": ("and", True), "orn": ("or", True)}
_ARITHMETIC = ("add", "adc", "sub", "sbc", "rsb")
_COMPARISONS = {"cmp": "sub", "cmn": "add", "tst": "and", "teq": "eor"}
_PLAIN = {"addw": "add", "subw": "sub", "movw": "mov", "vldmia": "ldm", "vstmia": "stm", "vpush": "push", "vpop": "pop"}
_WITH_FLAGS = {f"{name}s" for name in (*_SHIFTS, *_LOGIC, *_ARITHMETIC, "mov", "mvn", "mul")}


def _items(bracketed: str) -> list[str]:
    return [item.strip() for item in bracketed.strip("{}[]!").split(",")]


def _singles(registers: list[str]) -> list[str]:
    """With each double register as its two halves."""
    halves = ([f"s{2 * int(one[1:]) + half}" for half in (0, 1)] if one[0] == "d" else [one] for one in registers)
    return [single for pair in halves for single in pair]


def _distinct(*registers: str) -> None:
    if len(set(registers)) < len(registers):
        raise Unproved("an instruction writes one register twice, which is unpredictable")


class Thumb(Cpu):
    STACK_ALIGNMENT = 4
    CODE_ALIGNMENT = 2
    LINK_REGISTER = "lr"

    _byte_mask: Term | None = None  # the four GE flags, each spread over its byte

    def decode(self, address: int) -> dict[int, Instruction]:
        return self.disassemble(
            capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS), address
        )

    def execute(self, mnemonic: str, operands: list[str]) -> None:
        name = mnemonic.removesuffix(".w")
        if name in ("movw", "movt") and self.address in self.piece.fixups:
            self._half_of_address(name == "movt", *operands)
            return
        if name.startswith("v") and FPU not in self.image.core.features:
            raise Unproved("it uses the FPU, which the manifest's cpu does not have")
        flags = name in _WITH_FLAGS
        name = name[:-1] if flags else _PLAIN.get(name, name)
        if name in _COMPARISONS:
            self.written.append(self._compute(_COMPARISONS[name], operands[0], operands[1:], True))
        elif name in _LOGIC or name in _ARITHMETIC:
            short = len(operands) == 2
            self._put(operands[0], self._compute(name, operands[1 - short], operands[2 - short :], flags))
        elif name in ("mov", "mvn", *_SHIFTS):
            self._move(name, operands, flags)
        elif name in ("mul", "mla", "mls", "umull", "umlal", "umaal"):
            self._multiply(name, operands, flags)
        elif name in ("ldrb", "strb"):
            self._transfer_byte(name == "ldrb", *operands)
        elif name in ("ldr", "str", "ldrd", "strd", "vldr", "vstr"):
            self._transfer("ld" in name, operands)
        elif name in ("ldm", "stm", "ldmdb", "stmdb", "vldmdb", "vstmdb"):
            self._transfer_many("ld" in name, name.endswith("db"), operands[0], operands[1])
        elif name in ("push", "pop"):
            self._transfer_many(name == "pop", name == "push", "sp!", operands[0])
        else:
            self._other(name, operands)

    def _return(self) -> None:
        self._byte_mask = None
        self._jump_through(self.registers["lr"])

    def _half_of_address(self, is_high: bool, register: str, half: str) -> None:
        """The object holds each half's addend in its immediate, and there must be none."""
        target = self.linked(Fixup.HIGH_HALF if is_high else Fixup.LOW_HALF, self.address)
        unlinked = int.from_bytes(self.piece.section.data[self.address - self.piece.start :][:4], "little")
        if not target or unlinked & _HALF_FIELD or (is_high and self._get(register) != Token("low half", target)):
            raise Unproved("it joins halves of what may not be one address")
        self._put(register, target if is_high else Token("low half", target))

    def _transfer_byte(self, load: bool, register: str, place: str) -> None:
        base, *index = _items(place)
        if place[-1] == "!":
            raise ValueError(place)
        address = self.offset(self._get(base), self._second(index)[0]) if index else self._get(base)
        if load:
            self._put(register, self.load(address, 8))
        else:
            self.store(address, self._get(register), 8)

    def _get(self, operand: str) -> Content:
        return immediate(operand) & ones(_BITS) if operand[0] == "#" else self.registers[_ALIASES.get(operand, operand)]

    def _number(self, operand: str) -> Term:
        return self.data(self._get(operand), _BITS)

    def _base(self, register: str) -> Content:
        if register != "pc":
            return self._get(register)
        aligned = self.here(self.address & ~3)
        aligned.require("takes the address of", 0, 4)
        return aligned + 4

    def _put(self, register: str, value: Content, result: bool = True) -> None:
        self.set(_ALIASES.get(register, register), value, result)

    def _jump_through(self, value: Content) -> None:
        if isinstance(value, LinkedAddress) and not value.offset & 1:
            raise Unproved("it jumps out of Thumb state")
        self.jump(value + -1 if isinstance(value, LinkedAddress) else value)

    def _second(self, operands: list[str]) -> tuple[Content, Term | None]:
        """A flexible second operand, and the shifter's carry if there is one."""
        value = self._get(operands[0])
        if len(operands) == 1:
            if operands[0][0] != "#" or not isinstance(value, int):
                return value, None
            replicated = value in (
                value % 256 * 0x1,
                value % 256 * 0x10001,
                value % 256 * 0x1010101,
                (value >> 24) * 0x1000100,
            )
            return value, None if replicated else value >> 31
        [shift], number = operands[1:], self.data(value, _BITS)
        if shift == "rrx":
            return self.terms.funnel(self.carry(), number, 1, _BITS), self.terms.low(number, 1)
        kind, count = shift.split(" #")
        if kind not in _SHIFTS or not 0 < immediate(count) <= _BITS:
            raise ValueError(shift)
        return self.terms.shift(kind, number, immediate(count), _BITS)

    def _logical_flags(self, result: Content, carry: Term | None) -> None:
        self.set_zero_and_negative(self.data(result, _BITS), _BITS)
        if carry is not None:
            self.assign_flag("carry", carry)

    def _compute(self, name: str, first: str, rest: list[str], flags: bool) -> Content:
        x = self._base(first) if name in ("add", "sub") and rest[0][0] == "#" else self._get(first)
        y, shifter_carry = self._second(rest)
        if name in _LOGIC:
            result = self.logic(_LOGIC[name][0], x, y, _BITS, invert=_LOGIC[name][1])
            if flags:
                self._logical_flags(result, shifter_carry)
            return result
        carry = self.carry() if name in ("adc", "sbc") else int(name != "add")
        x, y = (y, x) if name == "rsb" else (x, y)
        return self.add(x, y, _BITS, carry, subtract=name not in ("add", "adc"), flags=flags)

    def _move(self, name: str, operands: list[str], flags: bool) -> None:
        if name in _SHIFTS and name != "rrx" and operands[-1][0] != "#":  # by a register, which holds a count
            count, shifted = fixed(self._get(operands[-1])) % 256, [operands[0], operands[-2]]
            name, operands = (name, [*shifted, f"#{count}"]) if count else ("mov", shifted)
        source = [operands[1], " ".join([name, *operands[2:]])] if name in _SHIFTS else operands[1:]
        value, carry = self._second(source)
        if name == "mvn":
            value = self.terms.invert(self.data(value, _BITS), _BITS)
        if flags:
            self._logical_flags(value, carry)
        self._put(operands[0], value)

    def _multiply(self, name: str, operands: list[str], flags: bool) -> None:
        if name.startswith("m"):
            x, y, *addend = map(self._get, operands[1:])
            result, _ = self.multiply(x, y, _BITS, *((1, one) for one in addend), sign=-1 if name == "mls" else 1)
            if flags:
                self._logical_flags(result, None)
            self._put(operands[0], result)
            return
        _distinct(*operands[:2])
        low, high, x, y = map(self._get, operands)
        addends = {"umull": [], "umlal": [(1, low), (1 << _BITS, high)], "umaal": [(1, low), (1, high)]}[name]
        for register, value in zip(operands, self.multiply(x, y, _BITS, *addends)):
            self._put(register, value)

    def _transfer(self, load: bool, operands: list[str]) -> None:
        position = next(index for index, operand in enumerate(operands) if operand[0] == "[")
        registers, (base, *index), after = (
            _singles(operands[:position]),
            _items(operands[position]),
            operands[position + 1 :],
        )
        address = self.offset(self._base(base), self._second(index)[0]) if index else self._base(base)
        updated = self.offset(address, self._get(after[0])) if after else address
        self._copy(load, registers, address, base if after or operands[position][-1] == "!" else None, updated)

    def _transfer_many(self, load: bool, descending: bool, base: str, listed: str) -> None:
        registers, start = _singles(_items(listed)), self._get(base.rstrip("!"))
        end = self.offset(start, (-4 if descending else 4) * len(registers))
        self._copy(load, registers, end if descending else start, base[:-1] if base[-1] == "!" else None, end)

    def _copy(self, load: bool, registers: list[str], address: Content, base: str | None, updated: Content) -> None:
        """Move registers to or from consecutive words, and give `base` its `updated` value."""
        _distinct(*(registers if load else set(registers)), *([base] if base else []))
        addresses = [self.offset(address, 4 * index) for index in range(len(registers))]
        values = [self.memory.load(place) for place in addresses] if load else [*map(self._get, registers)]
        if base:
            self._put(base, updated, result=False)
        for register, place, value in zip(registers, addresses, values):
            if not load:
                self.store(place, value, _BITS)
            elif register == "pc":
                self._jump_through(value)
            else:
                self._put(register, value)

    def _of_bytes(self, parts: list[Term]) -> Term:
        return self.terms.sum(*((1 << start, part) for start, part in zip(_BYTES, parts)), bits=_BITS)

    def _other(self, name: str, operands: list[str]) -> None:
        terms = self.terms
        match name, operands:
            case ("nop", []) | ("hint", ["#0xf"]):  # the second is BTI
                pass
            case "b" | "bl", [target]:
                if name == "bl":
                    self._put("lr", self.here(self.next + 1), result=False)
                self.branch(immediate(target))
            case "beq" | "bne" | "bhs" | "blo", [target]:
                self.branch_if(self.condition(name[1:]), immediate(target))
            case "bx", [register]:
                self._jump_through(self._get(register))
            case "adr", [register, distance]:
                self._put(register, self.offset(self._base("pc"), immediate(distance)))
            case "movt", [register, half]:
                self._put(register, terms.insert(self._number(register), immediate(half), 16, 16, _BITS))
            case "uxtb" | "uxth", [register, source]:
                self._put(register, terms.low(self._number(source), 8 if name == "uxtb" else 16))
            case "ubfx" | "sbfx", [register, source, start, width]:
                part = terms.field(self._number(source), immediate(start), immediate(width))
                self._put(register, terms.sign_extend(part, immediate(width), _BITS) if name == "sbfx" else part)
            case "bfi" | "bfc", [register, *inserted, start, width]:
                part = self._number(inserted[0]) if inserted else 0
                self._put(
                    register, terms.insert(self._number(register), part, immediate(start), immediate(width), _BITS)
                )
            case "uadd8", [register, x, y]:
                pairs = [[terms.field(number, start, 8) for number in map(self._number, (x, y))] for start in _BYTES]
                totals = [terms.sum((1, one), (1, other), bits=9) for one, other in pairs]
                self._byte_mask = self._of_bytes([terms.sum((0xFF, terms.high(total, 8))) for total in totals])
                self._put(register, self._of_bytes([terms.low(total, 8) for total in totals]))
            case "sel", [register, x, y]:
                mask = self.unknown(_BITS) if self._byte_mask is None else self._byte_mask
                taken = self.logic("and", self._get(x), mask, _BITS)
                self._put(register, self.logic("or", taken, self.logic("and", self._get(y), mask, _BITS, True), _BITS))
            case "vmov" | "vmov.f32", _ if not any(operand[0] == "#" for operand in operands):
                registers = _singles(operands)
                targets, sources = registers[: len(registers) // 2], registers[len(registers) // 2 :]
                _distinct(*targets)
                for register, value in zip(targets, [*map(self._get, sources)], strict=True):
                    self._put(register, value)
            case _:
                raise KeyError(name)
