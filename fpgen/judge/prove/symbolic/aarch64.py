"""AArch64's integer instructions, and those of NEON that move, mask and multiply."""

import re

import capstone

from fpgen.judge.emulate.objects.model import Fixup
from fpgen.judge.prove.symbolic.cpu import Code, Cpu, Instruction, fixed, immediate
from fpgen.judge.prove.symbolic.halves import Halves
from fpgen.judge.prove.symbolic.layout import LinkedAddress
from fpgen.judge.prove.symbolic.memory import Content, Token
from fpgen.judge.prove.symbolic.terms import Node, Term, Terms, Unproved, ones

_ALIASES = {"fp": "x29", "x30": "lr", "w30": "lr"}
_SHIFTS = ("lsl", "lsr", "asr", "ror")
_EXTENSIONS = {"uxtb": 8, "uxth": 16, "uxtw": 32, "uxtx": 64}
_LOGIC = {
    **{"and": ("and", False), "orr": ("or", False), "eor": ("xor", False)},
    **{"bic": ("and", True), "orn": ("or", True), "eon": ("xor", True)},
}
_ARITHMETIC = ("add", "adc", "sub", "sbc")
_WITH_FLAGS = {f"{name}s" for name in (*_ARITHMETIC, "and", "bic", "neg", "ngc")}
_COMPARISONS = {"cmp": "sub", "cmn": "add", "tst": "and"}
_FROM_ZERO = {"neg": "sub", "ngc": "sbc", "mvn": "orn"}
_SELECTS = ("csel", "csinc", "csinv", "csneg")
_SELECT_ALIASES = {"cset": "csinc", "csetm": "csinv", "cinc": "csinc", "cinv": "csinv", "cneg": "csneg"}
_LANE = re.compile(r"(d\d+)|(v\d+)\.d\[([01])\]")
_PAGE = 4096
_LOAD_WITH_OFFSET = 0x3E5  # the top ten bits of `ldr x, [x, #offset]`
_ADD_IMMEDIATE = 0x244  # and of `add x, x, #offset`


def _page(place: LinkedAddress) -> Token:
    """Two addresses share a page, wherever their section lies, only if no multiple of its alignment parts them."""
    return Token("page", (place.piece, place.offset // min(place.piece.section.alignment, _PAGE)))


def _vector_name(operand: str) -> str:
    return f"d{operand[1:].partition('.')[0]}"


def _width(register: str) -> int:
    return 32 if register[0] == "w" else 64


class AArch64Cpu(Cpu):
    STACK_ALIGNMENT = 16
    CODE_ALIGNMENT = 4
    LINK_REGISTER = "lr"

    def __init__(self, code: Code, terms: Terms) -> None:
        super().__init__(code, terms)
        self._lanes = Halves(terms, 64)

    def decode(self, address: int) -> dict[int, Instruction]:
        return self.disassemble(capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM), address)

    def execute(self, mnemonic: str, operands: list[str]) -> None:
        flags = mnemonic in _WITH_FLAGS
        name = mnemonic[:-1] if flags else mnemonic
        if operands and operands[0][0] in "qv":
            self._vector(name, operands)
        elif name == "add" and self.address in self.piece.fixups:
            self._put(operands[0], self._in_page(operands[1], operands[2:], _ADD_IMMEDIATE))
        elif name in _COMPARISONS:
            self.written.append(self._compute(_COMPARISONS[name], _width(operands[0]), operands, True))
        elif name in _LOGIC or name in _ARITHMETIC or name in _FROM_ZERO:
            sources = ["xzr", *operands[1:]] if name in _FROM_ZERO else operands[1:]
            self._put(operands[0], self._compute(_FROM_ZERO.get(name, name), _width(operands[0]), sources, flags))
        elif name in ("mul", "umulh", "madd", "msub", "mneg", "umull", "umaddl"):
            x, y, *addend = map(self._get, operands[1:])
            sign = -1 if name in ("msub", "mneg") else 1
            halves = self.multiply(x, y, _width(operands[0]), *((1, one) for one in addend), sign=sign)
            self._put(operands[0], halves[name == "umulh"])
        elif name in ("ldr", "str", "ldur", "stur", "ldp", "stp", "ldrb", "strb"):
            self._transfer(name.startswith("ld"), operands, 8 if name.endswith("b") else _width(operands[0]))
        elif name in _SELECTS or name in _SELECT_ALIASES:
            self._select(name, operands)
        elif name in ("nop", "bti", "b", "bl", "ret", "cbz", "cbnz", "b.eq", "b.ne"):
            self._control(name, operands)
        else:
            self._put(operands[0], self._rearrange(name, operands, _width(operands[0])))

    def _get(self, operand: str) -> Content:
        if operand[0] == "#":
            return immediate(operand) & ones(64)
        if operand in ("xzr", "wzr"):
            return 0
        if lane := _LANE.fullmatch(operand):
            word = self._halves(lane[1] or lane[2])[int(lane[3] or 0)]
            return self._lanes.simplest(word) if isinstance(word, Node) else word
        return self.narrow(self.registers[self._full(operand)], _width(operand))

    def _put(self, register: str, value: Content, result: bool = True) -> None:
        if register in ("xzr", "wzr"):
            self.written.append(value)
        elif self._full(register) == "x18":
            raise Unproved("it writes x18, which belongs to the platform")
        else:
            self.set(self._full(register), self.narrow(value, _width(register)), result)

    @staticmethod
    def _full(register: str) -> str:
        return _ALIASES.get(register) or register.replace("w", "x", 1)

    def _second(self, operands: list[str], bits: int) -> Content:
        """An operand with its shift or extension."""
        value = self.narrow(self._get(operands[0]), bits)
        if len(operands) == 1:
            return value
        kind, _, count = operands[1].partition(" ")
        number = self.data(value, bits)
        if kind in _EXTENSIONS:
            kind, number = "lsl", self.terms.low(number, _EXTENSIONS[kind])
        if kind not in _SHIFTS or (count and count[0] != "#"):
            raise KeyError(kind)
        return self.terms.shift(kind, number, immediate(count), bits)[0] if count not in ("", "#0") else number

    def _compute(self, name: str, bits: int, sources: list[str], flags: bool) -> Content:
        x, y = self._get(sources[0]), self._second(sources[1:], bits)
        if name in _ARITHMETIC:
            carry = self.carry() if name.endswith("c") else int(name == "sub")
            return self.add(x, y, bits, carry, subtract=name.startswith("s"), flags=flags)
        result = self.logic(_LOGIC[name][0], x, y, bits, invert=_LOGIC[name][1])
        if flags:
            self.set_zero_and_negative(result, bits)
            self.carry = self.overflow = lambda: 0
        return result

    def _select(self, name: str, operands: list[str]) -> None:
        register, *sources, condition = operands
        bits, holds = _width(register), self.condition(condition)
        if name in _SELECT_ALIASES:
            name, sources, holds = _SELECT_ALIASES[name], (sources or ["xzr"]) * 2, self.terms.invert(holds, 1)
        x, y = (self.data(self._get(source), bits) for source in sources)
        sign, constant = {"csel": (1, 0), "csinc": (1, 1), "csinv": (-1, -1), "csneg": (-1, 0)}[name]
        other = self.terms.low(self.terms.sum((sign, y), (constant,)), bits)
        self._put(register, self.terms.select(holds, x, other, bits))

    def _transfer(self, load: bool, operands: list[str], bits: int) -> None:
        if load and len(operands) == 2 and operands[1][0] == "#":
            self._put(operands[0], self.load(self.here(immediate(operands[1])), bits))
            return
        position = next(index for index, operand in enumerate(operands) if operand[0] == "[")
        registers, after = operands[:position], operands[position + 1 :]
        base, *index = (item.strip() for item in operands[position].strip("[]!").split(","))
        updates = bool(after) or operands[position][-1] == "!"
        if (load and len(set(registers)) < len(registers)) or (
            updates and self._full(base) in map(self._full, registers)
        ):
            raise Unproved("an instruction writes one register twice, which is unpredictable")
        address = self.offset(self._get(base), self._second(index, 64)) if index else self._get(base)
        if self.address in self.piece.fixups:
            address = self._in_page(base, index, _LOAD_WITH_OFFSET)
        addresses = [self.offset(address, bits // 8 * number) for number in range(len(registers))]
        values = [self.load(place, bits) for place in addresses] if load else [*map(self._get, registers)]
        if updates:
            self._put(base, self.offset(address, self._get(after[0])) if after else address, result=False)
        for register, place, value in zip(registers, addresses, values):
            if load:
                self._put(register, value)
            else:
                self.store(place, value, bits)

    def _in_page(self, base: str, offset: list[str], opcode: int) -> LinkedAddress:
        """The address whose low bits the linker puts into this instruction."""
        if not (target := self.linked(Fixup.PAGE_OFFSET, self.address)):
            raise Unproved("the linker changes this instruction in a way that the prover does not know")
        if int.from_bytes(self.code_at(self.address, 4), "little") >> 22 != opcode or self._get(base) != _page(target):
            raise Unproved("it joins the low bits of an address to what may not be that address's page")
        return LinkedAddress(
            target.piece, target.address - target.address % _PAGE + immediate(offset[0] if offset else "0")
        )

    def _halves(self, register: str) -> tuple[Content, Content]:
        vector = self.registers[_vector_name(register)]
        if isinstance(vector, Token) and vector.kind == "quarters":
            parts: tuple[Term, ...] = vector.content  # type: ignore[assignment]
            return self._lanes.join(*parts[:2]), self._lanes.join(*parts[2:])
        is_whole = isinstance(vector, Token) and vector.kind == "vector"
        return vector.content if is_whole else (vector, self.unknown(64))  # type: ignore[return-value, union-attr]

    def _quarters(self, register: str) -> tuple[Term, ...]:
        vector = self.registers[_vector_name(register)]
        if isinstance(vector, Token) and vector.kind == "quarters":
            return vector.content  # type: ignore[return-value]
        return tuple(part for word in self._words(register) for part in self._lanes.split(word))

    def _words(self, register: str) -> list[Term]:
        return [self.data(half, 64) for half in self._halves(register)]

    def _factors(self, operand: str, is_upper: bool) -> tuple[Term, ...]:
        """What a long multiplication takes for its two lanes."""
        quarters, (_, _, shape) = self._quarters(operand), operand.partition(".")
        if shape == ("4s" if is_upper else "2s"):
            return quarters[2:] if is_upper else quarters[:2]
        return (quarters[("s[0]", "s[1]", "s[2]", "s[3]").index(shape)],) * 2

    def _vector(self, name: str, operands: list[str]) -> None:
        """What scans and products need of NEON. A whole vector is kept under the name of its low half."""
        register, shape, terms = _vector_name(operands[0]), operands[0].partition(".")[2], self.terms
        halves, quarters = list[Content](), list[Term]()
        match name, operands:
            case "ldr" | "str", [first, place] if place[-1] == "]":
                base, *index = (item.strip() for item in place.strip("[]").split(","))
                start = self.offset(self._get(base), self._second(index, 64)) if index else self._get(base)
                for address, half in zip((start, self.offset(start, 8)), self._halves(first)):
                    if name == "ldr":
                        halves.append(self.load(address, 64))
                    else:
                        self.store(address, half, 64)
            case "dup", [first, source] if first.endswith(".2d"):
                halves = [self._get(source)] * 2
            case "eor", [first, x, y] if x == y and first.endswith(".16b"):
                halves = [0, 0]
            case "bit", [_, _, _]:
                for old, new, mask in zip(*map(self._halves, operands)):
                    kept, taken = self.logic("and", old, mask, 64, invert=True), self.logic("and", new, mask, 64)
                    halves.append(self.logic("or", kept, taken, 64))
            case "movi", [_, number] if shape == "2d":
                halves = [int(number.removeprefix("#"), 16)] * 2
            case "and", [_, x, y] if shape == "16b":
                halves = [self.logic("and", *pair, 64) for pair in zip(self._halves(x), self._halves(y))]
            case "ext", [_, x, y, "#8"] if shape == "16b":
                quarters = [*self._quarters(x)[2:], *self._quarters(y)[:2]]
            case "zip1" | "trn1", [_, x, y] if shape == "4s":
                places = (0, 1) if name == "zip1" else (0, 2)
                quarters = [self._quarters(source)[place] for place in places for source in (x, y)]
            case "ushr" | "usra", [first, x, count] if shape == "2d":
                shifted = [terms.high(word, immediate(count)) for word in self._words(x)]
                halves += map(self._lanes.add, self._words(first), shifted) if name == "usra" else shifted
            case "umull" | "umull2" | "umlal" | "umlal2", [first, x, y] if shape == "2d":
                xs, ys = (self._factors(one, name.endswith("2")) for one in (x, y))
                if name.startswith("umull"):
                    halves += map(self._lanes.multiply, xs, ys)
                else:
                    halves += map(self._lanes.multiply_add, xs, ys, self._words(first))
            case _:
                raise KeyError(name)
        if (halves or quarters) and register in self.convention.saved:
            raise Unproved(f"it fills {operands[0]}, of which a callee saves only half")
        if halves or quarters:
            self.set(register, Token("vector", tuple(halves)) if halves else Token("quarters", tuple(quarters)))

    def _control(self, name: str, operands: list[str]) -> None:
        if name == "bl":
            self._put("lr", self.here(self.next), result=False)
        if name in ("b", "bl"):
            self.branch(immediate(operands[0]))
        elif name in ("cbz", "cbnz"):
            bits = _width(operands[0])
            is_set = self.terms.nonzero(self.data(self._get(operands[0]), bits), bits)
            self.branch_if(is_set if name == "cbnz" else self.terms.invert(is_set, 1), immediate(operands[1]))
        elif name.startswith("b."):
            self.branch_if(self.condition(name[2:]), immediate(operands[0]))
        elif name == "ret":
            self.jump(self._get(operands[0] if operands else "lr"))

    def _rearrange(self, name: str, operands: list[str], bits: int) -> Content:
        """Moves, shifts and bit fields."""
        terms = self.terms

        def number(operand: str) -> Term:
            return self.data(self._get(operand), bits)

        match name, operands:
            case "adr", [_, address]:
                return self.here(immediate(address))
            case "adrp", [_, page]:
                target = self.linked(Fixup.PAGE, self.address)
                is_that_page = target and immediate(page) == target.address - target.address % _PAGE
                return _page(target) if target and is_that_page else self.unknown(bits)
            case "mov" | "movz", [_, *source]:
                return self._second(source, bits)
            case "fmov", [register, source] if source[0] != "#" and "w" not in (register[0], source[0]):
                return self._get(source)
            case "movk", [register, half, *shift]:
                start = immediate(shift[0].removeprefix("lsl ")) if shift else 0
                return terms.insert(number(register), immediate(half), start, 16, bits)
            case "lsl" | "lsr" | "asr" | "ror", [_, source, count]:
                return self._second([source, f"{name} #{fixed(self._get(count)) % bits}"], bits)
            case "extr", [_, high, low, count]:
                return terms.funnel(number(high), number(low), immediate(count), bits)
            case "ubfx" | "sbfx" | "bfxil", [register, source, first, size]:
                width = immediate(size)
                part = terms.field(number(source), immediate(first), width)
                if name == "bfxil":
                    return terms.insert(number(register), part, 0, width, bits)
                return terms.sign_extend(part, width, bits) if name == "sbfx" else part
            case "ubfiz" | "bfi", [register, source, first, size]:
                old = number(register) if name == "bfi" else 0
                return terms.insert(old, number(source), immediate(first), immediate(size), bits)
        raise KeyError(name)
