"""ARMv6-M instructions as text, with the pools of constants that lie among them."""

import re
from collections.abc import Collection

from fpgen.backends.asm.arm_thumb1 import text
from fpgen.backends.asm.arm_thumb1.lowering import HALVES
from fpgen.backends.asm.arm_thumb1.runs import multiple_transfers
from fpgen.backends.asm.arm_thumb1.storage import SAVED_HIGH
from fpgen.backends.asm.mir.instructions import CALL, COPY, LOAD, STORE, Address, Insn, Kind, Region
from fpgen.backends.asm.target import Listing, Routine, address_of, call_arguments, register_of
from fpgen.contract.machines.convention import BARE, numbered

SAVED_LOW = numbered("r", 4, 7)
_POOL_REACH = 1000  # bytes; a literal load reaches 1,020
_LARGEST_STEP = 508
_IN_PLACE = re.compile(r"(adds|subs) (r\d), \2, #")  # GNU as and LLVM give this form different encodings


def render(routine: Routine, prefix: str, symbol: str) -> Listing:
    prologue, epilogue = framing(routine)
    pool, lines = _Pool(symbol), list[str]()
    multiples, moved = multiple_transfers(routine.insns)
    for insn in routine.insns:
        own = multiples[insn] if insn in multiples else _lines(insn, prefix, routine.bare_callees, moved.get(insn, 0))
        size = sum(4 if line.startswith("bl ") else 2 for line in own)
        passed = pool.before(size) if own else []
        if own and own[0].endswith("=") and isinstance(value := insn.operands[0], int):
            own = [own[0].removesuffix("=") + pool.label(value)]
        lines.append("\n".join([*passed, *own]))
    if ending := pool.before(2 * len(epilogue)):
        epilogue = [*ending, *epilogue]
    outer = outer_entry(routine.bare_entry.saved, symbol) if routine.bare_entry else []
    return Listing(lines, {"outer": outer, "prologue": prologue, "epilogue": epilogue, "pool": pool.flushed()})


class _Pool:
    """The constants that have been asked for and not yet laid down. A load reaches only forwards."""

    def __init__(self, symbol: str) -> None:
        self._symbol, self._count, self._distance = symbol, 0, 0
        self._labels: dict[int, str] = {}

    def label(self, value: int) -> str:
        if value not in self._labels:
            self._count += 1
            self._labels[value] = f".L{self._symbol}_constant{self._count}"
        return self._labels[value]

    def before(self, size: int) -> list[str]:
        """What must come before this many more bytes: nothing, or the pool with a branch round it."""
        self._distance = self._distance + size if self._labels else size
        if not self._labels or self._distance + 4 * len(self._labels) < _POOL_REACH:
            return []
        self._distance = size
        return ["b 1f", *self.flushed(), "1:"]

    def flushed(self) -> list[str]:
        words = [f"{label}: .word {value:#010x}" for value, label in self._labels.items()]
        self._labels = {}
        return [".p2align 2, 0", *words] if words else []


def _saving(saved: list[str]) -> tuple[list[str], list[str]]:
    """And restoring, with the return. A high register is saved through a low one."""
    low, high = ([name for name in names if name in saved] for names in (SAVED_LOW, SAVED_HIGH))
    pushed, carriers = [*low, "lr"] if saved else [], low[: len(high)]
    opening, closing = _pushed(pushed, pushed), [_listed("pop", [*low, "pc"]) if pushed else "bx lr"]
    if high:
        opening += [*(f"mov {one}, {other}" for one, other in zip(carriers, high)), *_pushed(carriers, high)]
        moves = [f"mov {other}, {one}" for one, other in zip(carriers, high)]
        restored = [f".cfi_restore {name}" for name in high]
        closing[:0] = [_listed("pop", carriers), f".cfi_adjust_cfa_offset -{4 * len(high)}", *moves, *restored]
    return opening, closing


def outer_entry(saved: list[str], symbol: str) -> list[str]:
    opening, closing = _saving(saved)
    return [*opening, f"bl {symbol}{BARE}", *closing]


def framing(routine: Routine) -> tuple[list[str], list[str]]:
    """The prologue and the epilogue."""
    (opening, closing), depth = _saving(routine.saved), 4 * len(routine.saved)
    opening += [f"ldr {one.register}, [sp, #{depth + 4 * index}]" for index, one in enumerate(routine.arguments[4:])]
    for step in (min(_LARGEST_STEP, routine.frame - done) for done in range(0, routine.frame, _LARGEST_STEP)):
        opening += [f"sub sp, #{step}", f".cfi_adjust_cfa_offset {step}"]
        closing[:0] = [f"add sp, #{step}", f".cfi_adjust_cfa_offset -{step}"]
    return opening, closing


def _listed(mnemonic: str, registers: list[str]) -> str:
    return f"{mnemonic} {{{', '.join(registers)}}}"


def _pushed(registers: list[str], holding: list[str]) -> list[str]:
    places = [f".cfi_rel_offset {name}, {4 * index}" for index, name in enumerate(holding)]
    return [_listed("push", registers), f".cfi_adjust_cfa_offset {4 * len(registers)}", *places] if registers else []


def _lines(insn: Insn, prefix: str, bare_callees: Collection[str], moved: int) -> list[str]:
    """A load from the pool ends in `=`. `moved` is how far the instruction's pointer is from its array's start."""
    if insn.op.kind is Kind.NOTE:
        return []
    if insn.op is CALL:
        return _call(insn, prefix, BARE if insn.callee.kernel in bare_callees else ".local")
    if insn.op is LOAD or insn.op is STORE:
        return _transfer(insn, moved)
    if insn.op in HALVES and isinstance(place := insn.operands[0], Address):
        base, offset = address_of(place, "sp")
        return [f"ldrh {register_of(insn.results[0])}, [{base}, #{offset - moved + 2 * HALVES.index(insn.op)}]"]
    names = [register_of(operand) for operand in (*insn.results, *insn.operands)]
    if insn.op is COPY:
        return [f"mov {names[0]}, {names[1]}"] if names[0] != names[1] else []
    return [_IN_PLACE.sub(r"\1 \2, #", insn.op.text.format(*names))]


def _transfer(insn: Insn, moved: int) -> list[str]:
    is_load, place = insn.op is LOAD, insn.operands[-1]
    register = register_of(insn.results[0] if is_load else insn.operands[0])
    if register == "lr":  # a constant on its way to the frame, through a register that is given back
        if isinstance(place, int):
            return ["mov lr, r0", *text.built_constant("r0", place)]
        assert isinstance(place, Address)
        return [*text.transfer(False, "r0", *address_of(place, "sp")), "mov r0, lr"]
    if isinstance(place, int):
        return text.quiet_constant(register, place) or [f"ldr {register}, ="]
    assert isinstance(place, Address)
    if isinstance(place.base, Region) and (high := place.base.register):
        return [f"mov {register}, {high}" if is_load else f"mov {high}, {register}"]
    base, offset = address_of(place, "sp")
    return text.transfer(is_load, register, base, offset - moved)


def _call(insn: Insn, prefix: str, entry: str) -> list[str]:
    lines = []
    for index, (place, offset) in enumerate(call_arguments(insn)):
        register, position = f"r{index}", address_of(place, "sp")[1]
        if offset is None:
            lines += text.pointed(register, "sp", position)
        else:
            lines += text.transfer(True, register, "sp", position) + text.pointed(register, register, offset)
    return [*lines, f"bl {prefix}_{insn.callee.kernel}{entry}"]
