"""Interrupts are masked while the multiplier holds a kernel's numbers. This lets them in between its columns."""

from fpgen.backends.asm.mir.instructions import CALL, Insn, Kind, Opcode, placed
from fpgen.backends.asm.msp430x.timing import cycles_of
from fpgen.backends.asm.target import Routine
from fpgen.contract.machines.msp430x import MASKED_CYCLES

FRAME_CYCLES, FRAME_BYTES = 9, 12  # to save the status register and mask, and to restore it
_MARGIN = 40  # for the prologue or the epilogue, and the window's own instructions
_STARTS_COLUMN = ("MPY", "MPY32L")


def allow_cycles(status_offset: int) -> int:
    return 4 + bool(status_offset)


def mask_again_cycles(has_modes: bool) -> int:
    return 2 + 4 * has_modes


def open_windows(routine: Routine, has_modes: bool) -> None:
    """Give the caller's setting back before each call, and before a masked stretch would grow too long."""
    allow = Opcode("allow_interrupts", Kind.MOVE, results=0, cycles=allow_cycles(routine.frame + 2 * has_modes))
    mask = Opcode("mask_again", Kind.MOVE, results=0, cycles=mask_again_cycles(has_modes))
    insns: list[Insn] = []
    is_masked, elapsed = True, 0

    def insert(op: Opcode) -> None:
        insns.append(placed(op, [], []))
        routine.cycles["prologue"] += op.cycles or 0

    for insn, stretch in zip(routine.insns, _unbreakable_stretches(routine.insns)):
        if is_masked and stretch and (insn.op is CALL or elapsed + stretch > MASKED_CYCLES - _MARGIN):
            insert(allow)
            is_masked = False
        if insn.op.access and not is_masked:
            insert(mask)
            is_masked, elapsed = True, 0
        insns.append(insn)
        elapsed += cycles_of(insn)
    if not is_masked:  # the epilogue gives the multiplier its modes back
        insert(mask)
    routine.insns = insns


def _unbreakable_stretches(insns: list[Insn]) -> list[int]:
    """Before each instruction where the multiplier and the carry hold nothing, the cycles until the next such."""
    stretches, cycles, needs_carry, needs_multiplier = [], 0, False, False
    for insn in reversed(insns):
        op = insn.op
        needs_carry = bool(op.reads) or (needs_carry and not op.writes)
        needs_multiplier = op.access.register not in _STARTS_COLUMN if op.access else needs_multiplier
        cycles += cycles_of(insn)
        is_free = not (needs_carry or needs_multiplier or op.kind is Kind.NOTE)
        stretches.append(cycles if is_free else 0)
        cycles = 0 if is_free else cycles
    return stretches[::-1]
