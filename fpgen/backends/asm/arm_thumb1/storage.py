"""What would wait in the frame: spills that can lie in the high registers, and constants that must lie there."""

from bisect import bisect_left
from collections import defaultdict

from fpgen.backends.asm.arm_thumb1.text import BORROWED, LARGEST_OFFSET, LARGEST_STACK_OFFSET, is_short
from fpgen.backends.asm.mir.instructions import CALL, LOAD, STORE, Address, Insn, Region, Temp, placed
from fpgen.backends.asm.schedule.frame import lay_out

FREE_HIGH, SAVED_HIGH = (BORROWED, "lr"), ("r8", "r9", "r10", "r11")
_SAFE_FRAME = LARGEST_STACK_OFFSET * 3 // 4  # it is laid out again, without what the registers take
_CYCLES_TO_SAVE = 4  # a high register: to a low one and to the stack, and back


def spill_to_high_registers(insns: list[Insn]) -> None:
    """A move takes one cycle, and a load or a store two. Each register in turn gets the stays that save the most."""
    uses: dict[Region, list[int]] = defaultdict(list)
    for position, insn in enumerate(insns):
        for place in insn.operands:
            if type(place) is Address and type(place.base) is Region and not place.base.is_buffer:
                uses[place.base].append(position)
    calls = [position for position, insn in enumerate(insns) if insn.op is CALL]
    stays = sorted(
        (
            (places[-1], places[0], len(places), slot)
            for slot, places in uses.items()
            if not any(places[0] < call <= places[-1] for call in calls)
        ),
        key=lambda stay: stay[0],
    )
    for register in (*FREE_HIGH, *SAVED_HIGH)[_may_borrow(insns) :]:
        saving, chosen = _best_apart([stay for stay in stays if not stay[3].register])
        if saving <= (_CYCLES_TO_SAVE if register in SAVED_HIGH else register == "lr"):
            return
        for slot in chosen:
            slot.register = register


def _may_borrow(insns: list[Insn]) -> bool:
    """Whether a place may be out of reach, so that `text.transfer` needs its register."""
    places = [place for insn in insns for place in insn.operands if type(place) is Address]
    if any(type(place.base) is Temp and place.offset > LARGEST_OFFSET for place in places):
        return True
    return lay_out(insns, 4) > _SAFE_FRAME


def _best_apart(stays: list[tuple[int, int, int, Region]]) -> tuple[int, list[Region]]:
    """Weighted interval scheduling, of stays that are sorted by their ends."""
    ends, best, before = [stay[0] for stay in stays], [0], []
    for _, start, saving, _ in stays:
        before.append(bisect_left(ends, start))
        best.append(max(best[-1], best[before[-1]] + saving))
    chosen, index = [], len(stays)
    while index:
        if best[index] == best[index - 1]:
            index -= 1
        else:
            chosen.append(stays[index - 1][3])
            index = before[index - 1]
    return best[-1], chosen


def keep_constants_in_frame(insns: list[Insn]) -> list[Insn]:
    """For code that may not be read. Building a constant changes the carry, so each is built once, at the start."""
    slots: dict[int, Address] = {}
    for insn in insns:
        if insn.op is LOAD and isinstance(value := insn.operands[0], int) and not is_short(value):
            insn.operands[0] = slots.setdefault(value, Address(Region(4, is_buffer=True), 0))
    building = []
    for value, slot in slots.items():
        temp = Temp("lr", reserved=True)
        building += [placed(LOAD, [temp], [value]), placed(STORE, [], [temp, slot])]
    return [insns[0], *building, *insns[1:]]
