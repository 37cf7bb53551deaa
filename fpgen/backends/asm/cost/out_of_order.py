"""A routine's cycles on an out-of-order core, from a simulation of several calls in a row."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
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
    waits = [(index, outputs[offset]) for index, offset in inputs if core.chains_calls and offset in outputs]
    if MOVES_STACK in prologue:
        last_move = len(operations) - len(epilogue) + epilogue.index(MOVES_STACK)
        waits.append((len(real[0].results) + prologue.index(MOVES_STACK), last_move))
    calls = next((count for most, count in _CALLS if len(real) <= most), 1)
    mean = _mean_cycles(core, tuple(operations), tuple(waits), calls)
    cycles = round(mean)
    routine.surcharge = mean - cycles
    # Whole numbers only: sums of floats differ between versions of Python, and so would the winner of a tie.
    edges = [0, *(so_far * cycles // shares.total() for so_far in accumulate(shares.values()))]
    routine.cycles = Counter({name: stop - start for name, (start, stop) in zip(shares, pairwise(edges))})


@lru_cache(maxsize=32)  # about half of a search's candidates are the same to the core as a recent one
def _mean_cycles(
    core: Pipeline, call: tuple[PipelineOperation, ...], waits: tuple[tuple[int, int], ...], calls: int
) -> float:
    """Each of `waits` is an operation, and one of the call before that it waits for."""
    operations, length = list(call), len(call)
    for start in range(length, calls * length, length):
        operations += [
            PipelineOperation(timing, slots, tuple([(start + index, late) for index, late in sources]))
            for timing, slots, sources in call
        ]
        for index, earlier in waits:
            waiting = operations[start + index]
            operations[start + index] = waiting._replace(sources=(*waiting.sources, (start - length + earlier, 0)))
    retired = simulate(core, operations)
    first = retired[length - 1]
    pace = (retired[-1] - first) / (calls - 1) if calls > 1 else first
    return (first + (_RUN - 1) * pace) / _RUN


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
        return PipelineOperation(timing, timing.slots, tuple(sources))

    operations = [framing(name, stack if name == "store pair" else []) for name in opening]
    closing = [framing(name, stack if name in ("load pair", MOVES_STACK) else []) for name in epilogue]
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
            frame = stack if type(last.base) is Region else []
            address = [made[key] for key in (last.base, last) if key in made] + frame
            if op.kind is Kind.STORE:
                made[last] = (len(operations), 0)
                sources += frame
                if array_of(last) == "r":
                    outputs[last.offset] = len(operations)
            else:
                inputs += [(len(operations), last.offset)] if array_of(last) == "a" else []
                if op.kind is Kind.LOAD:
                    timing, sources = timings[op.timing or "load"], address
                else:
                    sources.append((len(operations), 0))
                    operations.append(PipelineOperation(timings["load"], 0, tuple(address)))
        if op.reads:
            sources += [made[flag] for flag in (CARRY, OVERFLOW) if op.reads & flag and flag in made]
        if op.writes:
            made.update((flag, (len(operations), 0)) for flag in (CARRY, OVERFLOW) if op.writes & flag)
        for index, result in enumerate(insn.results):
            made[result] = (len(operations), index * timing.stagger)
        operations.append(PipelineOperation(timing, slots, tuple(sources)))
        shares[purpose(insn)] += slots + (timing.busy - 1) * core.width
    return operations + closing, shares, inputs, outputs
