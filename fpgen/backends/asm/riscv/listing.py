"""RISC-V instructions as text. No pseudo-instruction is used that two assemblers might expand differently."""

from typing import NamedTuple

from fpgen.backends.asm.mir.instructions import CALL, COPY, LOAD, STORE, Address, Insn, Kind
from fpgen.backends.asm.riscv.words import IMMEDIATES, signed
from fpgen.backends.asm.target import Listing, Routine, address_of, call_arguments, register_of

LINK = "ra"  # once it is saved, it serves for addresses
_LARGEST_STEP = 2032  # of the stack pointer: an immediate, and aligned
_ALIGNMENT = 16


class RiscvFrame(NamedTuple):
    steps: list[int]  # of the stack pointer. The registers are saved after the first.
    slots: dict[str, int]  # their offsets then

    @property
    def instructions(self) -> int:
        return 2 * (len(self.steps) + len(self.slots)) + 1


def frame_of(routine: Routine, word_bytes: int) -> RiscvFrame:
    saved_bytes = word_bytes * len(routine.saved)
    size = _aligned(routine.frame + saved_bytes)
    first = size if size <= _LARGEST_STEP else _aligned(saved_bytes)
    steps = ([first] if first else []) + [min(_LARGEST_STEP, size - done) for done in range(first, size, _LARGEST_STEP)]
    return RiscvFrame(steps, {name: first - word_bytes * count for count, name in enumerate(routine.saved, 1)})


def _aligned(size: int) -> int:
    return size + (-size % _ALIGNMENT)


def is_far(routine: Routine) -> bool:
    """Whether an offset may not reach all of its frame."""
    return routine.frame > IMMEDIATES.stop


def is_short(constant: int, bits: int) -> bool:
    """Whether one instruction makes it."""
    value = signed(constant, bits)
    return value in IMMEDIATES or (value % 4096 == 0 and -(1 << 31) <= value < (1 << 31))


def _halves(value: int) -> tuple[int, int]:
    """The immediate of a LUI, and the one to add to it."""
    low = signed(value % 4096, 12)
    return ((value - low) >> 12) % (1 << 20), low


class Printer:
    """With a `base` register, long constants are loaded through it from a table."""

    def __init__(self, bits: int, base: str | None, prefix: str = "", symbol: str = "") -> None:
        self._bits, self._base, self._prefix = bits, base, prefix
        self._load, self._store = ("lw", "sw") if bits == 32 else ("ld", "sd")
        self._label = f".L{symbol}_constants"
        self._offsets: dict[int, int] = {}
        self._has_base = False
        self._labels = 0

    def render(self, routine: Routine) -> Listing:
        lines = ["\n".join(self.lines(insn)) for insn in routine.insns]
        frame = frame_of(routine, self._bits // 8)
        details = {"table": list(self._offsets), "load": self._load, "store": self._store}
        return Listing(lines, {**frame._asdict(), **details})

    def lines(self, insn: Insn) -> list[str]:
        """One for each instruction."""
        op, operands = insn.op, insn.operands
        if op.kind is Kind.NOTE:
            return []
        if op is CALL:
            return self._call(insn)
        if op is STORE:
            assert isinstance(operands[1], Address)
            return self._access(self._store, register_of(operands[0]), *address_of(operands[1], "sp"), through=LINK)
        result = register_of(insn.results[0])
        if op is LOAD and isinstance(operands[0], Address):
            return self._access(self._load, result, *address_of(operands[0], "sp"), through=result)
        if op is LOAD and isinstance(operands[0], int):
            return self._constant(result, operands[0])
        return [("mv {0}, {1}" if op is COPY else op.text).format(result, *map(register_of, operands))]

    @staticmethod
    def _access(mnemonic: str, register: str, base: str, offset: int, through: str) -> list[str]:
        if offset in IMMEDIATES:
            return [f"{mnemonic} {register}, {offset}({base})"]
        assert base != through
        high, low = _halves(offset)
        address = [f"lui {through}, {high:#x}", f"add {through}, {through}, {base}"]
        return [*address, f"{mnemonic} {register}, {low}({through})"]

    def _constant(self, register: str, constant: int) -> list[str]:
        value = signed(constant, self._bits)
        if value in IMMEDIATES:
            return [f"addi {register}, zero, {value}"]
        if is_short(constant, self._bits) or (self._bits == 32 and not self._base):
            high, low = _halves(value)
            return [f"lui {register}, {high:#x}", *([f"addi {register}, {register}, {low}"] if low else [])]
        offset = self._offsets.setdefault(constant, len(self._offsets) * self._bits // 8)
        if not self._base or offset not in IMMEDIATES:
            upper, lower = self._relative(register, offset)
            return [upper, f"{self._load} {register}, {lower}({register})"]
        lines = []
        if not self._has_base:
            upper, lower = self._relative(self._base, 0)
            lines, self._has_base = [upper, f"addi {self._base}, {self._base}, {lower}"], True
        return [*lines, f"{self._load} {register}, {offset}({self._base})"]

    def _relative(self, register: str, offset: int) -> tuple[str, str]:
        """An AUIPC for a place in the table, and the immediate that completes it."""
        self._labels += 1
        label = f"{self._label}_{self._labels}"
        return f"{label}:\nauipc {register}, %pcrel_hi({self._label}+{offset})", f"%pcrel_lo({label})"

    def _call(self, insn: Insn) -> list[str]:
        lines, self._has_base = [], False
        for number, (place, offset) in enumerate(call_arguments(insn)):
            register, position = f"a{number}", address_of(place, "sp")[1]
            if offset is not None:
                lines += self._access(self._load, register, "sp", position, through=register)
                if offset:
                    lines.append(f"addi {register}, {register}, {offset}")
            elif position in IMMEDIATES:
                lines.append(f"addi {register}, sp, {position}")
            else:
                high, low = _halves(position)
                lines += [f"lui {register}, {high:#x}", f"addi {register}, {register}, {low}"]
                lines.append(f"add {register}, {register}, sp")
        return [*lines, f"call .L{self._prefix}_{insn.callee.kernel}"]
