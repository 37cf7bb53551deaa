"""Loads and stores on Cortex-M4: what they cost, and how to order them.

A run of n loads takes n + 1 cycles. A store takes one, or none straight after a load.
"""

from collections import Counter, defaultdict

from fpgen.backends.asm.arm_thumb2.encoding import is_one_move
from fpgen.backends.asm.mir.instructions import CALL, LOAD, STORE, Address, Insn, Kind, Region, Temp, placed
from fpgen.backends.asm.mir.pressure import Pressure, temps_of
from fpgen.backends.asm.target import address_of, call_arguments

FAR = "far"  # marks the load of a constant that no literal pool can reach
LARGEST_OFFSET = 4095
_POOLED_INSNS = 2000  # a routine longer than this has a middle that neither literal pool reaches
_FPU_SCRATCH = 16  # s0 to s15 need no saving
_REACH = 16  # instructions over which a load or store may move


def touches_memory(insn: Insn) -> bool:
    if insn.op is not LOAD and insn.op is not STORE:
        return False
    place = insn.operands[-1]
    if isinstance(place, int):
        return insn.pool is not FAR and not is_one_move(place)
    return isinstance(place, Address) and not (isinstance(place.base, Region) and place.base.register)


def is_out_of_reach(insn: Insn) -> bool:
    """Whether a load's or a store's offset is too large for the instruction."""
    place = insn.operands[-1] if insn.op is LOAD or insn.op is STORE else None
    return isinstance(place, Address) and address_of(place, "sp")[1] > LARGEST_OFFSET


def steps_to(offset: int) -> list[int]:
    """Immediates that add up to an offset: its multiple of 4,096, which must be below 2^20, and the rest."""
    return [step for step in (offset & ~LARGEST_OFFSET, offset & LARGEST_OFFSET) if step]


def cycles(insns: list[Insn]) -> list[int]:
    costs: list[int] = []
    loaded: Temp | None = None
    for insn in insns:
        if insn.op.kind is Kind.NOTE:
            costs.append(0)
            continue
        is_load = insn.op is LOAD
        if is_out_of_reach(insn):
            costs.append(3 if is_load else 6)
        elif touches_memory(insn):
            place = insn.operands[-1]
            waits = loaded is None or (isinstance(place, Address) and place.base is loaded)
            costs.append(waits + is_load)
        else:
            costs.append(_call_cycles(insn) if insn.op is CALL else 2 if insn.pool is FAR else 1)
        result = insn.results[0] if is_load and touches_memory(insn) else None
        loaded = result if isinstance(result, Temp) else None
    return costs


def _call_cycles(insn: Insn) -> int:
    """The pointers' loads, the additions, the branch, and the refill after it."""
    loads = additions = 0
    for place, offset in call_arguments(insn):
        position = address_of(place, "sp")[1]
        loads += offset is not None
        if offset is None:
            additions += max(1, len(steps_to(position)))
        else:
            additions += len(steps_to(offset)) + (position > LARGEST_OFFSET)
    return loads + (loads > 0) + additions + 3


def keep_constants_in_frame(insns: list[Insn], has_no_pools: bool) -> list[Insn]:
    """Where a constant would be built by two moves again and again, build it once and load it from the frame."""
    if len(insns) <= _POOLED_INSNS and not has_no_pools:
        return insns
    loads = [insn for insn in insns if insn.op is LOAD and isinstance(insn.operands[0], int) and touches_memory(insn)]
    counts, slots = Counter(insn.operands[0] for insn in loads), dict[object, Address]()
    stores: dict[Insn, list[Insn]] = {}
    for insn in loads:
        value = insn.operands[0]
        if value in slots:
            insn.operands[0] = slots[value]
        elif counts[value] > 3:
            slots[value] = Address(Region(4), 0)
            stores[insn] = [placed(STORE, [], [insn.results[0], slots[value]])]
    return [each for insn in insns for each in (insn, *stores.get(insn, ()))]


def spill_to_fpu(insns: list[Insn]) -> None:
    """Keep spills in FPU registers where there is room, those that end first first."""
    spans: dict[Region, list[int]] = {}
    for position, insn in enumerate(insns):
        for operand in insn.operands:
            if isinstance(operand, Address) and isinstance(operand.base, Region) and not operand.base.is_buffer:
                spans.setdefault(operand.base, [position, position])[1] = position
    if any(insn.op is CALL for insn in insns):
        return
    free_from = [-1] * _FPU_SCRATCH
    for region, (first, last) in sorted(spans.items(), key=lambda item: item[1][1]):
        fits = [index for index, position in enumerate(free_from) if position < first]
        if fits:
            index = max(fits, key=free_from.__getitem__)
            region.register, free_from[index] = f"s{index}", last


def gather(insns: list[Insn], limit: int) -> list[Insn]:
    """Let a store follow each run of loads, or else join the run to the one before."""
    pressure = Pressure(insns, limit)
    joined: dict[int, list[Insn]] = defaultdict(list)  # what moves to just after a position: loads, then a store
    moved: set[int] = set()
    stores: list[int] = []  # those that may still sink
    previous: int | None = None  # where the last run ends
    written: dict[object, int] = {}
    run: list[int] = []
    for position, insn in enumerate(insns):
        if insn.op is LOAD and touches_memory(insn):
            stores = [store for store in stores if insns[store].operands[1] != insn.operands[0]]
            run.append(position)
            continue
        if run:
            end = run[-1]
            store = next((s for s in reversed(stores) if pressure.extend(list(temps_of(insns[s])), end)), None)
            if store is not None:
                stores.remove(store)
                moved.add(store)
                joined[end].append(insns[store])
                place = insns[store].operands[1]
                written[place] = max(written[place], end)  # the run's own loads can take it past its reach
                previous = end
            elif previous is not None and _hoists(insns, run, previous, pressure, written):
                joined[previous][:0] = [insns[load] for load in run]
                moved.update(run)
            else:
                previous = end
            run = []
        if insn.op is STORE:
            written[insn.operands[1]] = position + _REACH * touches_memory(insn)
            if touches_memory(insn):
                stores.append(position)
        elif insn.op is CALL:
            stores, previous = [], None
        stores = [s for s in stores if s > position - _REACH and insns[s].operands[0] not in insn.results]
    ordered = []
    for position, insn in enumerate(insns):
        if position not in moved:
            ordered.append(insn)
        ordered += joined.get(position, ())
    return ordered


def _hoists(insns: list[Insn], run: list[int], to: int, pressure: Pressure, written: dict[object, int]) -> bool:
    for load in run:
        place = insns[load].operands[0]
        is_late = isinstance(place, Address) and isinstance(place.base, Temp) and pressure.first[place.base] >= to
        if load - to > _REACH or is_late or written.get(place, -1) >= to:
            return False
    return pressure.claim(*(range(to, load) for load in run))
