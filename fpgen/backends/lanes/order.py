"""The order of the instructions: a list scheduler for a core with two vector ports."""

from collections import Counter, defaultdict
from typing import NamedTuple

from fpgen.backends.lanes.words import CONSTANT, COPY, EITHER_PORT, INPUT, LaneProgram, LaneWord


class Schedule(NamedTuple):
    words: list[LaneWord]
    cycles: int


def needed(program: LaneProgram) -> list[LaneWord]:
    """What the stores need, in the order in which it was made. A name moves onto a word that nothing else reads."""
    reads = Counter(store.operands[0] for store in program.stores)
    kept = []
    for word in reversed(program.words):
        if reads[word] or word.name:
            reads.update(word.operands)
            kept.append(word)
    replaced: dict[LaneWord, LaneWord] = {}
    for word in (*reversed(kept), *program.stores):
        source = word.operands[0] if word.op is COPY else None
        if source and reads[source] == 1 and not source.name and source.op not in (CONSTANT, INPUT):
            source.name, replaced[word] = word.name, source
        word.operands = tuple(replaced.get(operand, operand) for operand in word.operands)
    return [word for word in reversed(kept) if word not in replaced]


def schedule(words: list[LaneWord], window: int) -> Schedule:
    """In each cycle, start the words with the longest way to go.

    None is taken from more than `window` places after the first that waits, which limits the registers in use.
    """
    position = {word: index for index, word in enumerate(words)}
    readers: dict[LaneWord, list[LaneWord]] = defaultdict(list)
    height: dict[LaneWord, int] = {}
    for word in reversed(words):
        height[word] = word.op.latency + max((height[reader] for reader in readers[word]), default=0)
        for operand in word.operands:
            readers[operand].append(word)
    missing = {word: sum(operand in position for operand in word.operands) for word in words}
    earliest = dict.fromkeys(words, 0)
    ready: list[LaneWord] = []
    order: dict[LaneWord, None] = {}
    first = admitted = cycle = end = 0
    while first < len(words):
        ready += [word for word in words[admitted : first + window] if not missing[word]]
        admitted, ports = max(admitted, first + window), list(EITHER_PORT)
        for word in sorted((word for word in ready if earliest[word] <= cycle), key=lambda word: -height[word]):
            if port := [port for port in ports if port in word.op.ports]:
                ports.remove(port[-1])  # shifts have only the first
            elif word.op.ports:
                continue
            ready.remove(word)
            order[word], end = None, max(end, cycle + word.op.latency)
            for reader in readers[word]:
                missing[reader] -= 1
                earliest[reader] = max(earliest[reader], cycle + word.op.latency)
                if not missing[reader] and position[reader] < admitted:
                    ready.append(reader)
        while first < len(words) and words[first] in order:
            first += 1
        cycle += 1
    return Schedule(list(order), end)
