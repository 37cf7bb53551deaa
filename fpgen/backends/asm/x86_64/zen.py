"""What slows a candidate on AMD's Zen and not in Ice Lake's model. The weights are fitted to timings on Zen 3 and 4."""

from collections import Counter

from fpgen.backends.asm.mir.instructions import CARRY, STORE, Address, Insn, Kind
from fpgen.backends.asm.target import Routine, array_of

_LATE_ADDRESS = 6  # the caller's next loads wait for a store whose pointer was spilled


def surcharge(routine: Routine) -> float:
    insns = routine.insns
    timings = Counter(insn.op.timing for insn in insns)
    reads_of_a = sum(array_of(insn.operands[-1]) == "a" for insn in insns if insn.operands)
    # Additions share the multiplier's ports, SHRD is several operations, and `a` was stored only just now.
    contention = (timings["adx"] + timings["alu"]) / 3 + 1.5 * timings["funnel"] + reads_of_a / 5
    waits = sum(map(_selects_constant, insns)) + _LATE_ADDRESS * _stores_by_reloaded_pointer(routine)
    return max(contention, 0.15 * len(insns)) + waits


def _selects_constant(insn: Insn) -> bool:
    return insn.op.kind is Kind.LOGIC and insn.op.reads == CARRY and type(insn.operands[-1]) is int


def _stores_by_reloaded_pointer(routine: Routine) -> bool:
    places = (insn.operands[-1] for insn in routine.insns if insn.op is STORE)
    pointers = {place.base for place in places if type(place) is Address and array_of(place)}
    return not pointers.issubset(routine.insns[0].results)
