"""Put off a spill until the CPU would otherwise wait for the multiplier."""

from fpgen.backends.asm.mir.instructions import CALL, STORE, Access, Address, Insn, Kind, Region
from fpgen.backends.asm.mir.pressure import Pressure, temps_of

_REACH = 60  # instructions


def fill_waits(insns: list[Insn], limit: int) -> list[Insn]:
    pressure = Pressure(insns, limit)
    spills: dict[Address, int] = {}  # the positions of those that may still be put off
    fillers: dict[int, int] = {}  # by the position that each is to follow
    for position, insn in enumerate(insns):
        for place in (*insn.operands, insn.address):
            if isinstance(place, Address):
                spills.pop(place, None)
        changed = _changed_by(insn)
        spills = {
            place: at
            for place, at in spills.items()
            if insn.op is not CALL and position - at < _REACH and insns[at].operands[0] not in changed
        }
        if insn.op is STORE and isinstance(home := insn.operands[1], Address) and isinstance(home.base, Region):
            spills[home] = position
        elif _starts_wait(insns, position):
            for place, at in reversed(spills.items()):
                if pressure.extend(list(temps_of(insns[at])), position):
                    fillers[position] = spills.pop(place)
                    break
    moved, ordered = set(fillers.values()), []
    for position, insn in enumerate(insns):
        ordered += ([insn] if position not in moved else []) + (
            [insns[fillers[position]]] if position in fillers else []
        )
    return ordered


def _changed_by(insn: Insn) -> list[object]:
    """Its results, and the pointer that it steps."""
    stepped = [place.base for place in insn.operands if insn.steps and isinstance(place, Address)]
    return [*insn.results, *stepped]


def _starts_wait(insns: list[Insn], position: int) -> bool:
    """Whether a product starts here, and at most a copy between registers comes before the next one's first write."""
    if insns[position].op.access != Access("OP2H", is_write=True):
        return False
    for insn in insns[position + 1 : position + 3]:
        if insn.op.access:
            return insn.op.access.is_write
        if insn.op.kind is not Kind.MOVE:
            break
    return False
