"""Loads and stores of neighbouring words as LDM and STM, which take one cycle for each word, and one more."""

from collections import defaultdict
from math import inf

from fpgen.backends.asm.mir.instructions import CALL, LOAD, STORE, Address, Insn, Temp
from fpgen.backends.asm.mir.pressure import Pressure, temps_of
from fpgen.backends.asm.target import register_of

_FURTHEST = 16  # instructions that one may move


def _transferred(insn: Insn) -> tuple[Temp, Temp, int] | None:
    """The word's register, the pointer and the offset. A load that names its word must keep a line of its own."""
    if insn.op is not LOAD and insn.op is not STORE:
        return None
    place, word = insn.operands[-1], insn.results[0] if insn.op is LOAD else insn.operands[0]
    if type(place) is Address and type(place.base) is Temp and type(word) is Temp:
        return None if any(value.name for value in insn.values) else (word, place.base, place.offset)
    return None


def gather(insns: list[Insn], limit: int) -> list[Insn]:
    """Where registers are free, a load moves up to the one before it, and a store waits for the next."""
    pressure = Pressure(insns, limit)
    groups = {position: [insn] for position, insn in enumerate(insns)}
    open_runs: dict[tuple[object, Temp, int], int] = {}  # by the word that would continue each, where it stands
    for position, insn in enumerate(insns):
        if insn.op is CALL:
            open_runs.clear()
        if not (found := _transferred(insn)):
            continue
        home, start = position, open_runs.pop((insn.op, *found[1:]), -_FURTHEST - 1)
        if position - start <= _FURTHEST:
            if insn.op is LOAD and pressure.claim(range(start, position)):
                groups[home := start] += groups.pop(position)
            elif insn.op is STORE and _may_wait(groups[start], insns[start:position], position, pressure):
                groups[position][:0] = groups.pop(start)
        open_runs[insn.op, found[1], found[2] + 4] = home
    return [insn for group in groups.values() for insn in group]


def _may_wait(stores: list[Insn], between: list[Insn], position: int, pressure: Pressure) -> bool:
    words = list({word: None for store in stores if type(word := store.operands[0]) is Temp})
    is_changed = any(result in words for insn in between for result in insn.results)
    return not is_changed and pressure.extend(words, position - 1)


def multiple_transfers(insns: list[Insn]) -> tuple[dict[Insn, list[str]], dict[Insn, int]]:
    """The text of those that become LDM or STM, and for the others how far their pointer has moved by then.

    Those instructions start at the pointer and move it on, and no offset is negative.
    """
    lowest: dict[Temp, float] = defaultdict(lambda: inf)
    lowest_later: dict[Insn, float] = {}
    for insn in reversed(insns):
        if found := _transferred(insn):
            lowest_later[insn] = lowest[found[1]]
        for operand in insn.operands:
            if type(operand) is Temp:
                lowest[operand] = -inf
            elif type(operand) is Address and type(operand.base) is Temp:
                lowest[operand.base] = min(lowest[operand.base], operand.offset)
    moved: dict[Temp, int] = defaultdict(int)
    texts: dict[Insn, list[str]] = {}
    distances: dict[Insn, int] = {}
    for position, insn in enumerate(insns):
        found = _transferred(insn)
        if insn in texts:
            continue
        if found and found[2] == moved[found[1]] and (run := _run_from(insns, position, lowest_later)):
            pointer, names = register_of(found[1]), [_word_of(one) for one in run]
            mnemonic, back = "ldm" if insn.op is LOAD else "stm", "!" if pointer not in names else ""
            texts |= {one: [] for one in run} | {insn: [f"{mnemonic} {pointer}{back}, {{{', '.join(names)}}}"]}
            moved[found[1]] += 4 * len(run)
        elif distance := sum(moved.get(temp, 0) for temp in temps_of(insn)):
            distances[insn] = distance
    return texts, distances


def _word_of(insn: Insn) -> str:
    return register_of(insn.results[0] if insn.op is LOAD else insn.operands[0])


def _run_from(insns: list[Insn], start: int, lowest_later: dict[Insn, float]) -> list[Insn]:
    """The longest with rising registers that leaves no word behind it for later."""
    first = _transferred(insns[start])
    assert first
    run, best = list[Insn](), list[Insn]()
    for insn in insns[start : start + 8]:
        found = _transferred(insn) if insn.op is insns[start].op else None
        if (
            not found
            or found[1:] != (first[1], first[2] + 4 * len(run))
            or (run and _word_of(insn) <= _word_of(run[-1]))
        ):
            break
        run = [*run, insn]
        is_pointer = _word_of(insn) == register_of(first[1])
        if lowest_later[insn] >= found[2] + 4 and not (is_pointer and len(run) == 1):
            best = run
    return best
