"""Where to convert between the scalar kernels' radix and that of the lanes.

Read as a lane, an ordinary element stands for its number times a constant, the scale. Sums keep that factor, and so
does a product of one scaled and one plain operand. So a short formula needs no conversion of its results.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fpgen.compiler.plan.graph import Form, Graph
from fpgen.contract.lanes import LIMB_BITS


class Scaling(NamedTuple):
    scale: int
    inputs: bool  # whether they come scaled
    outputs: bool
    is_handed_on: bool  # whether values between them stay scaled where they can


def rescaled(graph: Graph, outputs: Sequence[int], scaling: Scaling) -> tuple[Graph, list[int]]:
    """A graph on what the arrays hold. An input's `constant` is a shift to the left, which its unpacking does."""
    users, new = graph.users(outputs), Graph(graph.prime, graph.largest_factor)
    are_scaled = _scaled_operands(graph, users, scaling)
    inverse = pow(scaling.scale, -1, graph.prime)
    made: dict[int, tuple[int, bool]] = {}  # each node's new number, and whether that is scaled

    def in_form(number: int, wanted: bool) -> int:
        node, is_scaled = made[number]
        if wanted == is_scaled:
            return node
        if is_scaled and graph.nodes[number].form is Form.INPUT and inverse.bit_count() == 1:
            shift = inverse.bit_length() - 1
            if shift < LIMB_BITS:
                return new.node(new.nodes[node]._replace(constant=shift))
        return new.multiply(node, new.constant(scaling.scale if wanted else inverse))

    for number in users:
        node, forms = graph.nodes[number], are_scaled[number]
        operands, is_scaled = list(map(in_form, node.operands, forms)), any(forms)
        if node.form is Form.INPUT:
            made[number] = new.node(node), scaling.inputs
        elif node.form is Form.LINEAR:
            constant = node.constant * (scaling.scale if is_scaled else 1)
            made[number] = new.linear(zip(operands, node.factors), constant), is_scaled
        elif node.form is Form.SELECT:
            made[number] = new.select(node.flag, *operands), is_scaled
        else:
            made[number] = new.half(*operands) if node.form is Form.HALF else new.multiply(*operands), is_scaled
    return new, [in_form(output, scaling.outputs) for output in outputs]


def _scaled_operands(graph: Graph, users: dict[int, list[int | None]], scaling: Scaling) -> dict[int, list[bool]]:
    """A value is computed scaled if all that read it want it so."""
    wanted: dict[int, set[bool]] = defaultdict(set)
    are_scaled: dict[int, list[bool]] = {}

    def suits(operand: int) -> tuple[bool, ...]:
        form = graph.nodes[operand].form
        return wanted[operand] == {True}, form is not Form.INPUT and len(users[operand]) == 1, form is Form.INPUT

    for number, readers in reversed(users.items()):
        node = graph.nodes[number]
        if None in readers:
            wanted[number].add(scaling.outputs)
        is_scaled = scaling.is_handed_on and wanted[number] == {True}
        are_scaled[number] = [is_scaled] * len(node.operands)
        if is_scaled and node.form is Form.PRODUCT:
            first, second = map(suits, node.operands)
            are_scaled[number] = [first >= second, first < second]
        for operand, form in zip(node.operands, are_scaled[number]):
            wanted[operand].add(form)
    return are_scaled
