"""What the instruction sets share: registers, flags, arithmetic on values, and control flow."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from itertools import count
from typing import Any

import capstone

from fpgen.judge.emulate import Image
from fpgen.judge.emulate.objects.model import Fixup, Relocation, Role
from fpgen.judge.prove.symbolic.layout import Layout, LinkedAddress, Piece
from fpgen.judge.prove.symbolic.memory import STACK, Content, Memory, Pointer, Token
from fpgen.judge.prove.symbolic.terms import Term, Terms, Unproved, ones

RETURN = Token("return address")

Instruction = tuple[int, str, list[Any]]  # its size, its mnemonic and its operands
Flag = Callable[[], Term]  # most flags are never read, so each is made on demand

_CHUNK_BYTES = 4096
_OPERAND = re.compile(r"(?:\[[^\]]*\]|\{[^}]*\}|[^,])+")


class Code:
    """What all runs of one image share."""

    def __init__(self, image: Image) -> None:
        self.image, self.layout = image, Layout(image)
        self.decoded: dict[int, Instruction] = {}


class Cpu(ABC):
    STACK_POINTER = "sp"
    STACK_ALIGNMENT: int
    CODE_ALIGNMENT: int
    LINK_REGISTER: str | None = None

    piece: Piece  # the section that holds the current instruction

    def __init__(self, code: Code, terms: Terms) -> None:
        self.image, self.layout, self._decoded, self.terms = code.image, code.layout, code.decoded, terms
        self.convention = self.image.convention
        self.word_bits = self.register_bits = self.image.isa.word_bits
        self.word_bytes = self.word_bits // 8
        self.memory = Memory(self.word_bytes, self.convention.guard_page, lambda: self.unknown(self.word_bits))
        self.registers: dict[str, Content] = {}
        self.written: list[Content] = []  # the results of the current instruction, low first, for hints to name
        self.address = 0
        self.next = 0  # where control goes, in `piece`
        self.has_returned = False
        self.may_change: list[str] = []  # though the calling convention saves them
        self._unexplained: set[Relocation] = set()
        self._unknowns = count()
        self.forget_flags()

    @abstractmethod
    def decode(self, address: int) -> dict[int, Instruction]:
        """The instruction at an address, and any number of those after it."""

    @abstractmethod
    def execute(self, mnemonic: str, operands: list[Any]) -> None: ...

    def check_exit(self) -> None:  # noqa: B027
        """Raise Unproved if state other than registers is not as the caller left it."""

    def leave_peripherals_to_callees(self) -> None:  # noqa: B027
        """For a run that does not follow its callees, and so cannot know what state they leave there."""

    def give_stack_to_callee(self, size: int) -> int:
        """At a callee's first instruction: forget what it may overwrite, and give the offset above that."""
        pointer, convention = self.registers[self.STACK_POINTER], self.convention
        assert isinstance(pointer, Pointer)
        home = pointer.offset + convention.return_bytes
        if pointer.offset - size < self.memory.frame.start or home + convention.home_bytes > 0:
            raise Unproved(f"the callee's stack does not lie within the frame of {len(self.memory.frame)} bytes")
        for start, stop in (
            (pointer.offset - convention.red_zone, pointer.offset),
            (home, home + convention.home_bytes),
        ):
            for offset in range(start, stop, self.word_bytes):
                self.memory.stack.pop(offset, None)
        return home + convention.home_bytes

    def return_from_callee(self, changes: Collection[str]) -> None:
        """As one would that keeps the calling convention but for the registers that it `changes`, and no more."""
        self._return()
        if self.has_returned:
            raise Unproved("it jumps to a routine, and does not call it")
        changed = (*self.convention.scratch, *self.image.isa.vector_registers, *filter(None, [self.LINK_REGISTER]))
        self.registers.update({name: Token("lost") for name in changed if name not in self.convention.saved})
        self.registers.update({name: Token("lost") for name in changes if name in self.convention.saved})
        self.forget_flags()

    def _return(self) -> None:
        self.jump(self.registers[self.LINK_REGISTER] if self.LINK_REGISTER else self.pop())

    def step(self, address: int) -> int:
        """Run one instruction, and give the address after it."""
        piece = self.piece
        if address >= piece.start + len(piece.data):
            raise Unproved(f"it runs off the end of {piece.section.name}")
        if address not in self._decoded:
            self._decoded.update(self.decode(address))
        if address not in self._decoded:
            raise Unproved("it runs into bytes that are no instruction")
        size, mnemonic, operands = self._decoded[address]
        self.address, self.next, self.written = address, address + size, []
        if not piece.fixups.keys().isdisjoint(span := range(address, self.next)):
            self._unexplained = {piece.fixups[byte] for byte in span if byte in piece.fixups}
        try:
            self.execute(mnemonic, operands)
        except (LookupError, ValueError):
            text = ", ".join(map(str, operands))
            raise Unproved(f"the prover does not know `{mnemonic} {text}`") from None
        if self._unexplained:
            raise Unproved("the linker changes this instruction in a way that the prover does not know")
        return address + size

    def here(self, address: int) -> LinkedAddress:
        """An address that is formed from the program counter."""
        return LinkedAddress(self.piece, address)

    def linked(self, fixup: Fixup, field: int) -> LinkedAddress | None:
        """The symbol that the linker puts into the field at this address, if it does."""
        relocation = self.piece.fixups.get(field)
        if relocation is None or (relocation.fixup, self.piece.start + relocation.offset) != (fixup, field):
            return None
        self._unexplained.discard(relocation)
        return self.layout.place(relocation.target)

    def relative(self, address: int, fixup: Fixup, field: int) -> LinkedAddress:
        """An address that an instruction gives by its distance. It is in another section only if the linker says so."""
        target = self.linked(fixup, field)
        return LinkedAddress(target.piece if target else self.piece, address)

    def branch(self, address: int) -> None:
        if self.convention.veneer_registers and self.address in self.piece.fixups:
            self.registers.update({name: self.unknown(self.register_bits) for name in self.convention.veneer_registers})
            self.forget_flags()
        self.jump(self.relative(address, Fixup.BRANCH, self.address))

    def branch_if(self, holds: Term, address: int) -> None:
        """A condition that is a plain number is the same for all inputs, as a loop's count is."""
        if not isinstance(holds, int):
            raise Unproved("a conditional branch may depend on a value")
        if holds:
            self.jump(self.here(address))

    def jump(self, target: Content) -> None:
        if target == RETURN:
            self.has_returned = True
        elif isinstance(target, LinkedAddress) and target.piece.section.role is Role.CODE:
            target.require("jumps to", 1, self.CODE_ALIGNMENT)
            self.piece, self.next = target.piece, target.address
        else:
            raise Unproved("it jumps to an address that is not a fixed place in its code")

    def code_at(self, address: int, size: int) -> bytes:
        start = address - self.piece.start
        return self.piece.data[start : start + size]

    def disassemble(self, decoder: capstone.Cs, address: int) -> dict[int, Instruction]:
        code, found = self.code_at(address, _CHUNK_BYTES), {}
        for start, size, mnemonic, text in decoder.disasm_lite(code, address):
            found[start] = (size, mnemonic, [operand.strip() for operand in _OPERAND.findall(text)])
            if mnemonic.startswith("it"):  # perhaps data; it would change how what follows is read
                break
        return found

    def unknown(self, bits: int) -> Term:
        return self.terms.free(("unknown", next(self._unknowns)), bits)

    def data(self, value: Content, bits: int) -> Term:
        """The low bits of a value, as a number. Those of an address could be anything."""
        return self.unknown(bits) if isinstance(value, Pointer | LinkedAddress | Token) else self.terms.low(value, bits)

    def narrow(self, value: Content, bits: int) -> Content:
        return value if bits == self.register_bits else self.data(value, bits)

    def set(self, register: str, value: Content, result: bool = True) -> None:
        if register not in self.registers:
            raise KeyError(register)
        if register == self.STACK_POINTER:
            if not isinstance(value, Pointer) or value.array != STACK or value.offset % self.STACK_ALIGNMENT:
                raise Unproved("the stack pointer gets a value that is not a fixed, aligned place on the stack")
            if not self.memory.frame.start <= value.offset <= self.convention.return_bytes:
                raise Unproved(f"the stack pointer leaves the frame of {len(self.memory.frame)} bytes")
            self.memory.protect(value.offset - self.convention.red_zone)
        elif result:
            self.written.append(value)
        self.registers[register] = value

    def offset(self, base: Content, distance: Content) -> Content:
        if isinstance(base, Pointer | LinkedAddress) and isinstance(distance, int):
            half = 1 << (self.register_bits - 1)
            return base + ((distance + half) % (2 * half) - half)
        if isinstance(distance, Pointer | LinkedAddress) and isinstance(base, int):
            return self.offset(distance, base)
        total = self.terms.sum(
            *((1, x if isinstance(x, int) else self.data(x, self.register_bits)) for x in (base, distance))
        )
        return self.terms.low(total, self.register_bits)

    def load(self, address: Content, bits: int) -> Content:
        if bits == self.word_bits:
            return self.memory.load(address)
        if isinstance(address, LinkedAddress):
            return self.memory.constant(address, bits // 8)
        if bits == 8 and (byte := self.memory.scalar_byte(address)) is not None:
            return byte
        word, start = self._containing_word(address, bits)
        return self.terms.field(self.data(self.memory.load(word), self.word_bits), start, bits)

    def store(self, address: Content, value: Content, bits: int) -> None:
        if bits != self.word_bits:
            address, start = self._containing_word(address, bits)
            old = self.data(self.memory.load(address), self.word_bits)
            value = self.terms.insert(old, self.data(value, bits), start, bits, self.word_bits)
        self.memory.store(address, value)
        self.written.append(value)

    def _containing_word(self, address: Content, bits: int) -> tuple[Content, int]:
        if not isinstance(address, Pointer) or address.offset % (bits // 8):
            raise Unproved("it uses an address that is not a fixed, aligned place in an argument or in its frame")
        inside = address.offset % self.word_bytes
        return address + -inside, 8 * inside

    def push(self, value: Content) -> None:
        self.set(self.STACK_POINTER, self.offset(self.registers[self.STACK_POINTER], -self.word_bytes))
        self.memory.store(self.registers[self.STACK_POINTER], value)

    def pop(self) -> Content:
        value = self.memory.load(self.registers[self.STACK_POINTER])
        self.set(self.STACK_POINTER, self.offset(self.registers[self.STACK_POINTER], self.word_bytes))
        return value

    def unknown_flag(self) -> Flag:
        return lambda: self.unknown(1)

    def forget_flags(self) -> None:
        self.carry = self.overflow = self.zero = self.negative = self.unknown_flag()

    def set_zero_and_negative(self, result: Term, bits: int) -> None:
        self.zero = lambda: self.terms.invert(self.terms.nonzero(result, bits), 1)
        self.negative = lambda: self.terms.high(result, bits - 1)

    def add(
        self, x: Content, y: Content, bits: int, carry: Term = 0, subtract: bool = False, flags: bool = True
    ) -> Content:
        """x + y + carry, or x + ~y + carry. After a subtraction the carry flag means "no borrow", as on Arm."""
        terms = self.terms
        if subtract and x is y:
            x = y = 0
        is_address = isinstance(x, Pointer | LinkedAddress) and bits == self.register_bits
        if is_address and isinstance(y, int) and isinstance(carry, int):
            if flags:
                self.forget_flags()
            return self.offset(x, (ones(bits) - y if subtract else y) + carry)
        left, right = self.data(x, bits), self.data(y, bits)
        addend = [(ones(bits),), (-1, right)] if subtract else [(1, right)]
        total = terms.sum((1, left), *addend, (1, carry), bits=bits + 1)
        result = terms.low(total, bits)

        def overflow() -> Term:
            x_sign, y_sign, sign = (terms.high(term, bits - 1) for term in (left, right, result))
            y_sign = terms.invert(y_sign, 1) if subtract else y_sign
            return terms.select(
                sign,
                terms.sum((1,), (-1, x_sign), (-1, y_sign), (1, x_sign, y_sign)),
                terms.sum((1, x_sign, y_sign)),
                1,
            )

        if flags:
            self.carry, self.overflow = lambda: terms.high(total, bits), overflow
            self.set_zero_and_negative(result, bits)
        return result

    def logic(self, operator: str, x: Content, y: Content, bits: int, invert: bool = False) -> Term:
        """x and, or or xor y; or with ~y."""
        if operator == "xor" and x is y:
            x = y = 0
        right = self.data(y, bits)
        return self.terms.bitwise(
            operator, self.data(x, bits), self.terms.invert(right, bits) if invert else right, bits
        )

    def multiply(
        self, x: Content, y: Content, bits: int, *addends: tuple[int, Content], sign: int = 1
    ) -> tuple[Term, Term]:
        """The low and the high word of sign * x * y plus weighted words."""
        products = [(weight, self.data(addend, bits)) for weight, addend in addends]
        total = self.terms.sum((sign, self.data(x, bits), self.data(y, bits)), *products)
        return self.terms.low(total, bits), self.terms.field(total, bits, bits)

    def condition(self, name: str) -> Term:
        """1 if a condition holds, by Arm's name for it."""
        terms = self.terms
        opposites = {"ne": "eq", "lo": "hs", "pl": "mi", "vc": "vs", "ls": "hi", "ge": "lt"}
        if name in opposites:
            return terms.invert(self.condition(opposites[name]), 1)
        if name == "hi":
            return terms.select(self.zero(), 0, self.carry(), 1)
        if name == "lt":
            return terms.bitwise("xor", self.negative(), self.overflow(), 1)
        return {"eq": self.zero, "hs": self.carry, "mi": self.negative, "vs": self.overflow}[name]()

    def assign_flag(self, name: str, value: Term) -> None:
        setattr(self, name, lambda: value)


def immediate(text: str) -> int:
    return int(text.removeprefix("#"), 0)


def fixed(value: Content) -> int:
    if not isinstance(value, int):
        raise Unproved("a shift's count depends on a value")
    return value
