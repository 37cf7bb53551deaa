"""RV32IM and RV64IM, without division, and with no part of a word but a byte.

A carry is a comparison, so the terms are written as the wide sums that they come from, by these identities. For any
integer T and any word y, where low and high cut at one word:

    low(low(T) ± y) = low(T ± y)
    [low(T + y) < y] = high(T + y) - high(T)
    [low(T) < y] = high(T) - high(T - y)

Each is exact wherever it is applied. The register PARTIAL_SUM only says where that helps.
"""

from fpgen.contract.machines.riscv import PARTIAL_SUM
from fpgen.judge.emulate.objects.model import Fixup
from fpgen.judge.prove.symbolic.cpu import Code, Cpu, Instruction
from fpgen.judge.prove.symbolic.layout import LinkedAddress
from fpgen.judge.prove.symbolic.memory import Content, Pointer, Token
from fpgen.judge.prove.symbolic.riscv_decoder import decode
from fpgen.judge.prove.symbolic.terms import BITWISE, Term, Terms, Unproved, ones

_SHIFTS = {"sll": "lsl", "srl": "lsr", "sra": "asr"}


class RiscvCpu(Cpu):
    STACK_ALIGNMENT = 16
    CODE_ALIGNMENT = 4
    LINK_REGISTER = "ra"

    def __init__(self, code: Code, terms: Terms) -> None:
        super().__init__(code, terms)
        self._partial: Term | None = None  # a sum whose low word is in PARTIAL_SUM
        self._less: dict[tuple[Term, Term], Term] = {}  # the bit [x < y]
        self._sums: dict[tuple[Term, Term], Term] = {}  # the word x + y, where y is a carry that belongs to x

    def decode(self, address: int) -> dict[int, Instruction]:
        found = decode(self.code_at(address, 4), self.word_bits)
        return {address: found} if found else {}

    def execute(self, mnemonic: str, operands: list[str | int]) -> None:
        match mnemonic, operands:
            case "lui", [str(result), int(value)]:
                self._put(result, self._get(value))
            case "auipc", [str(result), int(distance)]:
                self._put(result, self._upper_address(distance))
            case "load", [str(result), str(base), int(offset)]:
                self._put(result, self.load(self._address(base, offset), self.word_bits))
            case "store", [str(source), str(base), int(offset)]:
                self.store(self.offset(self._get(base), offset), self._get(source), self.word_bits)
            case "lbu", [str(result), str(base), int(offset)]:
                self._put(result, self.load(self.offset(self._get(base), offset), 8))
            case "sb", [str(source), str(base), int(offset)]:
                self.store(self.offset(self._get(base), offset), self._get(source), 8)
            case "beq" | "bne", [str(first), str(second), int(distance)]:
                x, y = self._get(first), self._get(second)
                is_known = isinstance(x, int) and isinstance(y, int)
                self.branch_if(
                    int((x == y) == (mnemonic == "beq")) if is_known else self.unknown(1), self._near(distance)
                )
            case "j", [int(distance)]:
                self.branch_if(1, self._near(distance))
            case "jalr", [str(link), str(base), int(offset)]:
                self._jump(link, base, offset)
            case "add", [str(result), str(base), int(offset)] if not offset or self.address in self.piece.fixups:
                self._put(result, self._address(base, offset))
            case _, [str(result), str(first), second]:
                self._compute(mnemonic, result, first, self._get(second))
            case _:
                raise KeyError(mnemonic)

    def _return(self) -> None:
        self._partial = None
        super()._return()

    def _near(self, distance: int) -> int:
        """Some assemblers leave even a branch within a section to the linker."""
        target = self.linked(Fixup.BRANCH, self.address)
        if target and target.piece is not self.piece:
            raise Unproved("it branches to another section")
        return self.address + distance

    def _get(self, operand: str | int) -> Content:
        if isinstance(operand, int):
            return operand & ones(self.word_bits)
        return 0 if operand == "zero" else self.registers[operand]

    def _put(self, register: str, value: Content, total: Term | None = None) -> None:
        """`total` is a sum whose low word the value is."""
        if register in ("gp", "tp"):
            raise Unproved(f"it writes {register}, on which a signal handler may rely")
        if register == PARTIAL_SUM:
            self._partial = total
        if register != "zero":
            self.set(register, value)

    def _compute(self, name: str, result: str, first: str, second: Content) -> None:
        terms, bits, left = self.terms, self.word_bits, self._get(first)
        if name == "add" and any(isinstance(one, Pointer | LinkedAddress) for one in (left, second)):
            self._put(result, self.offset(left, second))
            return
        x, y = self.data(left, bits), self.data(second, bits)
        earlier = self._partial if first == PARTIAL_SUM else None
        if name == "add" and (x, y) in self._sums:
            self._put(result, self._sums[x, y])
        elif name in ("add", "sub", "mul"):
            total = terms.sum((1, x, y)) if name == "mul" else self._total(name, x, y, earlier)
            self._put(result, terms.low(total, bits), total)
        elif name == "mulhu":
            self._put(result, self._carried(terms.sum((1, x, y))))
        elif name == "sltu":
            self._put(result, self._compare(x, y))
        elif name in BITWISE:
            self._put(result, self.logic(name, x, y, bits))
        elif name in _SHIFTS and isinstance(y, int):
            self._put(result, terms.shift(_SHIFTS[name], x, y % bits, bits)[0] if y % bits else x)
        else:
            raise KeyError(name)

    def _total(self, name: str, x: Term, y: Term, earlier: Term | None) -> Term:
        """A sum whose low word is x + y or x - y. It notes the comparison that gives its carry."""
        terms, bits = self.terms, self.word_bits
        if earlier is None and name == "sub":
            total = self._difference(x, y)
            self._less[x, y] = self._borrowed(total)
        elif earlier is None:
            total = terms.sum((1, x), (1, y), bits=bits + 1)
            if isinstance(y, int) and y:  # a constant is subtracted by adding its complement
                self._less[x, (1 << bits) - y] = self._borrowed(total)
            self._less[terms.low(total, bits), y] = terms.high(total, bits)
        else:
            sign, overflow = (1, self._carried) if name == "add" else (-1, self._borrowed)
            total = terms.sum((1, earlier), (sign, y))
            bit = terms.sum((sign, terms.high(total, bits)), (-sign, terms.high(earlier, bits)), bits=1)
            self._less[terms.low(total, bits) if name == "add" else x, y] = bit
            self._sums[overflow(earlier), bit] = overflow(total)
        return total

    def _difference(self, x: Term, y: Term) -> Term:
        return self.terms.sum((1, x), (1 << self.word_bits,), (-1, y), bits=self.word_bits + 1)

    def _carried(self, total: Term) -> Term:
        """high(total), as a word."""
        return self.terms.field(total, self.word_bits, self.word_bits)

    def _borrowed(self, total: Term) -> Term:
        """1 - high(total), as a word."""
        return self.terms.low(self.terms.sum((1,), (-1, self.terms.high(total, self.word_bits))), self.word_bits)

    def _compare(self, x: Term, y: Term) -> Term:
        if (x, y) in self._less:
            return self._less[x, y]
        return self.terms.nonzero(y, self.word_bits) if x == 0 else self._borrowed(self._difference(x, y))

    def _upper_address(self, distance: int) -> Content:
        """Where the linker fills an AUIPC in, only the instruction that it fills in to match can use the result."""
        for fixup in (Fixup.UPPER, Fixup.CALL):
            if target := self.linked(fixup, self.address):
                return Token("upper address", (self.here(self.address), target))
        return self.here(self.address + distance)

    def _completed(self, base: str, start: LinkedAddress) -> LinkedAddress:
        match self._get(base):
            case Token("upper address", (LinkedAddress() as origin, LinkedAddress() as target)) if origin == start:
                return target
        raise Unproved("it joins the low bits of an address to what may not be that address's upper bits")

    def _address(self, base: str, offset: int) -> Content:
        if start := self.linked(Fixup.LOWER, self.address):
            return self._completed(base, start)
        return self.offset(self._get(base), offset) if offset else self._get(base)

    def _jump(self, link: str, base: str, offset: int) -> None:
        start = self.address - 4
        target = self._completed(base, self.here(start)) if self.linked(Fixup.CALL, start) else None
        destination = target or self._address(base, offset)
        self._put(link, self.here(self.next))
        self.jump(destination)
