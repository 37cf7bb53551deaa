"""The passes from a formula to a lane kernel, in order."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from fpgen.backends.lanes.arrays import Arrays
from fpgen.backends.lanes.frame import LaneFrame, pointer_registers
from fpgen.backends.lanes.lowering import LaneLowering
from fpgen.backends.lanes.numbers import LaneNumbers
from fpgen.backends.lanes.order import needed, schedule
from fpgen.backends.lanes.registers import Allocation
from fpgen.backends.lanes.scales import Scaling, rescaled
from fpgen.backends.lanes.words import HIGH_PRODUCT, LOW_PRODUCT, LaneProgram, LaneWord
from fpgen.base import status
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Place
from fpgen.compiler.plan.extension import KARATSUBA, SCHOOLBOOK, Extension
from fpgen.compiler.plan.graph import Form, Graph, GraphNode, merged
from fpgen.contract.formula import parse
from fpgen.contract.lanes import LIMB_BITS, LaneForm, LaneKernel, lane_kernels
from fpgen.spec import Job

_WINDOWS = (128, 32)
_MOST_REORDERED = 6000  # instructions; a longer kernel is scheduled once, in the last window
_MOST_LATENCY_BOUND = 600  # instructions; a longer kernel has enough independent work
_LINE_PRICE = 0.25  # cycles; the list scheduler sees no moves, and no overlap with the next call


@dataclass(frozen=True)
class LaneRoutine:
    name: str
    kernel: LaneKernel
    lines: list[tuple[str, str]]  # each instruction, and the name of its result
    constants: list[int]
    frame: LaneFrame
    products: int  # multiply instructions
    operations: int  # all that take one of the two ports
    cycles: int


class _Planned(NamedTuple):
    graph: Graph
    outputs: dict[str, list[int]]


class _Code(NamedTuple):
    words: list[LaneWord]
    stores: list[LaneWord]


def compile_lanes(job: Job, field: Field) -> list[LaneRoutine]:
    """`field` is that of the scalar kernels."""
    kernels, routines = lane_kernels(job.signatures), []
    for name, kernel in kernels.items():
        status.announce(job.name, job.target, "scheduling", name, list(kernels))
        routines.append(compile_kernel(name, kernel, field, f"LOCAL({job.name}_{name}_constants)"))
    return routines


def compile_kernel(name: str, kernel: LaneKernel, field: Field, pool: str) -> LaneRoutine:
    """The graph with the fewest instructions, and then the order with the fewest cycles."""
    lowered = [(_lowered(one, kernel, field, in_two_chains=False), one) for one in _graphs(kernel, field)]
    code, graph = min(lowered, key=lambda one: len(one[0].words))
    candidates = [(code, window) for window in (_WINDOWS if len(code.words) <= _MOST_REORDERED else _WINDOWS[-1:])]
    if len(code.words) <= _MOST_LATENCY_BOUND:
        candidates.append((_lowered(graph, kernel, field, in_two_chains=True), _WINDOWS[0]))
    routines = [_routine(name, kernel, code, window, pool) for code, window in candidates]
    return min(routines, key=lambda routine: routine.cycles + _LINE_PRICE * len(routine.lines))


def _graphs(kernel: LaneKernel, field: Field) -> Iterator[_Planned]:
    assert kernel.signature.definition
    formula = parse(kernel.signature.definition, field.prime, field.nonresidue)
    scale = (field.radix * pow(LaneForm.of(field.prime).radix, -1, field.prime)) % field.prime
    for method in [KARATSUBA, SCHOOLBOOK] if formula.definition.degree == 2 else [SCHOOLBOOK]:
        graph = Graph(field.prime, (1 << LIMB_BITS) - 1)
        inputs = {
            array.name: [
                graph.node(GraphNode(Form.INPUT, place=Place(array.name, index))) for index in range(array.elements)
            ]
            for array in kernel.signature.arrays
            if array.read
        }
        extension = Extension(graph, formula.nonresidue, Choices(), [method])
        results = formula.outputs(formula.trace(graph, inputs, extension))
        for is_handed_on in [False, True] if kernel.reads_ordinary and kernel.writes_ordinary else [False]:
            scaling = Scaling(scale, kernel.reads_ordinary, kernel.writes_ordinary, is_handed_on)
            scaled, outputs = rescaled(graph, list(chain(*results.values())), scaling)
            scaled, renumbered = merged(scaled, outputs)
            in_order = (renumbered[number] for number in outputs)
            yield _Planned(scaled, {array: [next(in_order) for _ in numbers] for array, numbers in results.items()})


def _lowered(planned: _Planned, kernel: LaneKernel, field: Field, in_two_chains: bool) -> _Code:
    numbers = LaneNumbers(program := LaneProgram())
    LaneLowering(planned.graph, planned.outputs, numbers, Arrays(numbers, kernel, field), in_two_chains).run()
    return _Code(needed(program), program.stores)


def _routine(name: str, kernel: LaneKernel, code: _Code, window: int, pool: str) -> LaneRoutine:
    order = schedule(code.words, window)
    allocation = Allocation([*order.words, *code.stores], pointer_registers(kernel.signature), pool)
    frame = LaneFrame.of(allocation, kernel.signature)
    products = sum(word.op in (LOW_PRODUCT, HIGH_PRODUCT) for word in code.words)
    operations = sum(bool(word.op.ports) for word in code.words)
    lines = frame.around(allocation.lines)
    return LaneRoutine(name, kernel, lines, list(allocation.constants), frame, products, operations, order.cycles)
