"""x86-64 instructions as text, in AT&T syntax."""

from collections.abc import Sequence
from typing import Any

from fpgen.backends.asm.mir.instructions import CALL, COPY, LOAD, STORE, Address, Insn, Kind, Operand, Temp
from fpgen.backends.asm.target import Listing, Routine, address_of, call_arguments, register_of
from fpgen.contract.machines import StackSlot
from fpgen.contract.machines.x86_64 import ISA, WINDOWS, WINDOWS_PUSH_BYTES, low_half

_TAKES_IMMEDIATE = ("mov", "add", "adc", "sub", "sbb", "and", "or", "xor", "imul")
_PAGE = 4096


def render(routine: Routine, prefix: str, symbol: str) -> Listing:
    pool: dict[int, int] = {}

    def show(operand: Operand, mnemonic: str) -> str:
        if isinstance(operand, Temp):
            return f"%{register_of(operand)}"
        if isinstance(operand, Address):
            return _memory(operand)
        signed = (operand + (1 << 63)) % (1 << 64) - (1 << 63)
        if mnemonic in _TAKES_IMMEDIATE and -(1 << 31) <= signed < 1 << 31:
            return f"${signed}"
        return f"LOCAL({symbol}_constants)+{8 * pool.setdefault(operand, len(pool))}(%rip)"

    def text(insn: Insn) -> str:
        if insn.op.kind is Kind.NOTE or _copies_to_itself(insn):
            return ""
        if insn.op is CALL:
            return _call(insn, prefix)
        template = "mov {0}, {1}" if insn.op is STORE else "mov {1}, {0}" if insn.op in (LOAD, COPY) else insn.op.text
        if insn.op is LOAD and type(insn.operands[0]) is int and insn.operands[0] < 1 << 31:
            template = "mov {1}, {e0}"  # shorter, and it clears the high half
        names = [show(operand, template.split()[0]) for operand in (*insn.results, *insn.operands)]
        return template.format(*names, **{f"e{index}": low_half(name) for index, name in enumerate(names)})

    lines = [text(insn) for insn in routine.insns]
    arguments = [str(value.register) for value in routine.arguments]
    return Listing(lines, frame_values(arguments, routine.saved, routine.frame, list(pool)))


def frame_values(arguments: Sequence[str], saved: Sequence[str], frame: int, constants: list[int]) -> dict[str, Any]:
    """What the template needs round a body that expects its arguments in these registers."""
    below = frame + 8 * len(saved)
    return {
        "later_arguments": {
            "usual": _later_arguments(arguments, below, ()),
            "windows": _later_arguments(arguments, below + WINDOWS_PUSH_BYTES, (WINDOWS,)),
        },
        "saved": saved,
        "frame": frame,
        "probes": range(_PAGE, frame + 1, _PAGE),
        "constants": constants,
    }


def _later_arguments(arguments: Sequence[str], below: int, defines: tuple[str, ...]) -> list[str]:
    """Moves that put the arguments after the second in their registers, once the frame is made."""
    places = ISA.convention(defines).places(True for _ in arguments)
    sources = [f"{place.offset + below}(%rsp)" if isinstance(place, StackSlot) else f"%{place}" for place in places]
    moves = [(source, f"%{register}") for source, register in zip(sources, arguments)]
    # The fourth leaves its register before the third takes that, and the third before the fifth does.
    return [f"mov {source}, {target}" for source, target in (*moves[3:4], *moves[2:3], *moves[4:]) if source != target]


def _copies_to_itself(insn: Insn) -> bool:
    """The spiller copied a value to keep it, and then dropped it before its next use."""
    return insn.op is COPY and not insn.values and register_of(insn.results[0]) == register_of(insn.operands[0])


def _memory(place: Address) -> str:
    base, offset = address_of(place, "rsp")
    return f"{offset or ''}(%{base})"


def _call(insn: Insn, prefix: str) -> str:
    lines = []
    for number, (place, offset) in enumerate(call_arguments(insn), 1):
        lines.append(f"{'lea' if offset is None else 'mov'} {_memory(place)}, ARGUMENT{number}")
        lines += [f"add ${offset}, ARGUMENT{number}"] if offset else []
    return "\n".join([*lines, f"call CALLEE({prefix}_{insn.callee.kernel})"])
