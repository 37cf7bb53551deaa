"""A routine's cycles on an out-of-order core, from a simulation of several calls in a row."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from fpgen.backends.asm.cost.pipeline import Pipeline, PipelineOperation, simulate
from fpgen.backends.asm.mir.instructions import CARRY, ENTRY, NOTE, OVERFLOW, Address, Insn, Kind, Region, Temp
from fpgen.backends.asm.target import Routine, array_of, purpose

# Calls overlap, so the pace is taken over several in a row: this many, for kernels of up to so many instructions.
_CALLS = ((130, 7), (300, 4), (1500, 2))
_RUN = 20  # the figure is the mean of this many calls, of which the first overlaps with none
MOVES_STACK = "moves the stack"
"""In a prologue or an epilogue: an addition that all later uses of the frame wait for, the next call's too."""

_UNTIMED = {Kind.STORE: "store", Kind.LOAD: "constant"}


def model_cycles(core: Pipeline, routine: Routine, prologue: Sequence[str], epilogue: Sequence[str]) -> None:
    """Set the routine's cycles, shared out among purposes by the issue slots or port time that each takes.

    The template's own instructions are given by the names of their timings.
    """
    real = [insn for insn in routine.insns if insn.op is not NOTE]
    operations, shares, inputs, outputs = _decode(core, real, prologue, epilogue)
    length, calls = len(operations), next((count for most, count in _CALLS if len(real) <= most), 1)
    for start in range(length, calls * length, length):
        operations += [
            PipelineOperation(timing, slots, [(start + index, late) for index, late in sources])
            for timing, slots, sources in operations[:length]
        ]
        if MOVES_STACK in prologue:
            moves = len(real[0].results) + prologue.index(MOVES_STACK), epilogue.index(MOVES_STACK) - len(epilogue)
            operations[start + moves[0]].sources.append((start + moves[1], 0))
        for index, offset in inputs if core.chains_calls else ():
            if offset in outputs:
                operations[start + index].sources.append((start - length + outputs[offset], 0))
    retired = simulate(core, operations)
    first = retired[length - 1]
    pace = (retired[-1] - first) / (calls - 1) if calls > 1 else first
    mean = (first + (_RUN - 1) * pace) / _RUN
    cycles = round(mean)
    routine.surcharge = mean - cycles
    # Whole numbers only: sums of floats differ between versions of Python, and so would the winner of a tie.
    edges = [0, *(so_far * cycles // shares.total() for so_far in accumulate(shares.values()))]
    routine.cycles = Counter({name: stop - start for name, (start, stop) in zip(shares, pairwise(edges))})


def _decode(
    core: Pipeline, insns: list[Insn], prologue: Sequence[str], epilogue: Sequence[str]
) -> tuple[list[PipelineOperation], Counter[str], list[tuple[int, int]], dict[int, int]]:
    """The operations, their shares, those that load from `a` with their offsets, and those that store to `r`."""
    timings, (entry, *body) = core.timings, insns
    assert entry.op is ENTRY
    # The caller sets each argument, and that waits for a port behind the last call's backlog.
    opening = [*["move"] * len(entry.results), *prologue]
    stack = [(opening.index(MOVES_STACK), 0)] if MOVES_STACK in opening else []

    def framing(name: str, sources: list[tuple[int, int]]) -> PipelineOperation:
        timing = timings["alu" if name == MOVES_STACK else name]
        return PipelineOperation(timing, timing.slots, sources)

    operations = [framing(name, stack * (name == "store pair")) for name in opening]
    closing = [framing(name, stack * (name in ("load pair", MOVES_STACK))) for name in epilogue]
    shares = Counter(prologue=sum(operation.slots for operation in operations + closing))
    inputs: list[tuple[int, int]] = []
    outputs: dict[int, int] = {}
    made: dict[object, tuple[int, int]] = {argument: (index, 0) for index, argument in enumerate(entry.results)}
    for insn in body:
        op, last = insn.op, insn.operands[-1] if insn.operands else None
        sources = [made[operand] for operand in insn.operands if type(operand) is Temp and operand in made]
        timing = timings[op.timing or _UNTIMED.get(op.kind, "move")]
        slots = timing.slots + (timing.splits and type(last) is not Temp)
        if type(last) is Address:
            address = [made[key] for key in (last.base, last) if key in made] + stack * (type(last.base) is Region)
            if op.kind is Kind.STORE:
                made[last] = (len(operations), 0)
                sources += stack * (type(last.base) is Region)
                if array_of(last) == "r":
                    outputs[last.offset] = len(operations)
            else:
                inputs += [(len(operations), last.offset)] if array_of(last) == "a" else []
                if op.kind is Kind.LOAD:
                    timing, sources = timings[op.timing or "load"], address
                else:
                    sources.append((len(operations), 0))
                    operations.append(PipelineOperation(timings["load"], 0, address))
        if op.reads:
            sources += [made[flag] for flag in (CARRY, OVERFLOW) if op.reads & flag and flag in made]
        if op.writes:
            made.update((flag, (len(operations), 0)) for flag in (CARRY, OVERFLOW) if op.writes & flag)
        for index, result in enumerate(insn.results):
            made[result] = (len(operations), index * timing.stagger)
        operations.append(PipelineOperation(timing, slots, sources))
        shares[purpose(insn)] += slots + (timing.busy - 1) * core.width
    return operations + closing, shares, inputs, outputs
