"""Cycles and bytes of MSP430X instructions in the small model, and the waits that the multiplier needs.

The figures are those of the CPUX and MPY32 chapters of TI's guide SLAU367.
"""

from collections import Counter
from typing import cast

from fpgen.backends.asm.mir.instructions import CALL, COPY, STORE, Address, Insn, Kind, Opcode, Operand, placed
from fpgen.backends.asm.msp430x.cursors import MOVE_BY, POINT, source_index
from fpgen.backends.asm.target import Routine, address_of, call_arguments, purpose

WAIT = Opcode("nop", Kind.MULTIPLY, results=0)
FETCH_CYCLES = 3  # to load an argument from the stack
MODE_CYCLES, MODE_BYTES = 12, 14  # to push MPY32CTL0, set it and pop it

_GENERATED = (0, 1, 2, 4, 8, 0xFFFF)  # constants that need no extra word
_RESULTS = {"RES0": 0, "RESLO": 0, "RES1": 1, "RESHI": 1, "RES2": 2, "RES3": 3, "SUMEXT": 4}
# Cycles from a write until each of RES0 to RES3 and the carry is ready, by whether the first operand has 32 bits.
_READY = {
    ("OP2", False): (3, 3, 4, 4, 3),
    ("OP2", True): (3, 5, 6, 7, 7),
    ("OP2L", False): (3, 5, 6, 7, 7),
    ("OP2L", True): (3, 8, 10, 11, 11),
    ("OP2H", False): (0, 3, 4, 4, 4),
    ("OP2H", True): (0, 3, 5, 6, 6),
}


def is_indirect(place: Address) -> bool:
    """Whether a source needs no index. GNU as drops a zero index by itself, so none is ever written."""
    return address_of(place, "r1")[1] == 0


def _source(operand: Operand) -> tuple[int, int]:
    """The cycles and the words that it adds."""
    if isinstance(operand, Address):
        return (1, 0) if is_indirect(operand) else (2, 1)
    return (1, 1) if isinstance(operand, int) and operand not in _GENERATED else (0, 0)


def _step(distance: int) -> int:
    """The cycles, and also the words, that move a pointer."""
    return 1 + _source(abs(distance))[0] if distance else 0


def _cost(insn: Insn) -> tuple[int, int]:
    """Cycles and words."""
    op = insn.op
    if op.kind is Kind.NOTE:
        return 0, 0
    if op is CALL:
        arguments = call_arguments(insn)
        sums = [1 + _step(address_of(place, "r1")[1]) for place, offset in arguments if offset is None]
        loads = [(_source(place), _step(offset)) for place, offset in arguments if offset is not None]
        cycles = sum(sums) + sum(1 + source[0] + step for source, step in loads)
        return 4 + cycles, 2 + cycles
    if op is POINT or op is MOVE_BY:
        place = insn.operands[-1]
        cycles = 1 + _step(address_of(place, "r1")[1]) if isinstance(place, Address) else _step(cast(int, place))
        return cycles, cycles
    if op is STORE:
        return 3, 2
    if op.cycles is not None:
        return op.cycles, 5 if op.kind is Kind.MOVE else 1  # the macros that allow and mask interrupts are moves
    index = 0 if op is COPY else source_index(insn)
    cycles, words = (0, 0) if index is None else _source(insn.operands[index])
    if op.access:
        return (3 + cycles, 2 + words) if op.access.is_write else (2, 1) if op.access.through_pointer else (3, 2)
    if insn.results and isinstance(insn.results[0], Address):
        return 4 + cycles, 2 + words
    return 1 + cycles, 1 + words


def cycles_of(insn: Insn) -> int:
    return _cost(insn)[0]


def size(insn: Insn) -> int:
    """In the large model, where moving a pointer always takes two words."""
    return 4 if insn.op is MOVE_BY else 2 * _cost(insn)[1] + 6 * (insn.op is CALL)


def wait_for_multiplier(routine: Routine) -> None:
    """Add a no-op wherever a register would be touched too early, and count the cycles."""
    spent: Counter[str] = Counter()
    insns, now, ready, is_wide = [], 0, [0] * 5, False
    for insn in routine.insns:
        cycles, access = _cost(insn)[0], insn.op.access
        now += cycles
        if access:
            name = access.register
            needed = 0 if name == "OP2H" else max(ready) if access.is_write else ready[_RESULTS[name]]
            for _ in range(needed - now):
                insns.append(placed(WAIT, [], []))
                spent["waiting"] += 1
            now = max(now, needed)
            if name.startswith("OP2"):
                ready = [max(old, now + wait) if wait else old for old, wait in zip(ready, _READY[name, is_wide])]
                routine.products += name != "OP2H"
            elif access.is_write:
                is_wide = name.endswith("H")
        spent[purpose(insn)] += cycles
        insns.append(insn)
    saves = 2 * (2 + len(routine.saved)) if routine.saved else 0
    spent["prologue"] += saves + 4 + 2 * _step(routine.frame)
    routine.insns, routine.cycles = insns, spent
