"""The passes from a formula to a program, in order."""

from collections.abc import Sequence
from dataclasses import replace

from fpgen.compiler.algorithms.context import Context, Policy
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Place, Program
from fpgen.compiler.plan import recipes
from fpgen.compiler.plan.bounds import Estimates, plan_bounds
from fpgen.compiler.plan.extension import BY_KERNEL, KARATSUBA, SCHOOLBOOK, Extension
from fpgen.compiler.plan.graph import Form, Graph, GraphNode, merged
from fpgen.compiler.plan.order import ORDERS
from fpgen.compiler.plan.select_steps import StepSelection, Style
from fpgen.compiler.plan.steps import Plan
from fpgen.compiler.plan.tasks import Task, Tuner
from fpgen.compiler.plan.wide import wide_combinations
from fpgen.compiler.plan.write import write_program
from fpgen.contract.formula import Formula
from fpgen.contract.kernels import SMALL_BOUND, Signature

INLINE, PRODUCTS_BY_CALLS, ALL_BY_CALLS = "inline", "products by calls", "all by calls"
_STYLES = {INLINE: Style(False, False), PRODUCTS_BY_CALLS: Style(True, False), ALL_BY_CALLS: Style(True, True)}
BY_CALLS = {"code": ALL_BY_CALLS}
"""The choices that give what a user would write with the field's kernels."""

CALLS_OVER_FP2 = {"code": PRODUCTS_BY_CALLS, "F_p^2 products": BY_KERNEL}
"""Over F_p^2, two changes away from the first candidate, and often the best for a large prime."""

_WORTH_OF_SHARING = {"where cheaper": 1, "nowhere": 0, "wherever possible": 4}
_PASS = 2.5  # word operations to load a word, add it and store the sum
_SHARE_OF_ROOM = 40  # an addition in F_p^2 is inline if a formula has room for this many in F_p
_PARTS = ("_re", "_im")


class Planner:
    def __init__(self, field: Field, policy: Policy, tuner: Tuner) -> None:
        self._field, self._policy, self._tuner = field, policy, tuner
        self._context = Context.blank(field, policy)
        self._estimates = Estimates(self._context, tuner)

    def plan(self, signature: Signature, formula: Formula, choices: Choices) -> tuple[Plan, Program]:
        style = _STYLES[choices.pick("code", self._styles(signature, formula))]
        style = replace(style, calls_square=self._policy.calls_square, largest_added=self._policy.largest_added)
        graph, trace, outputs = self._expand(signature, formula, style, choices)
        origins = _origins(graph, formula, trace)
        if not style.calls_additions and choices.pick("sums", ["merged", "as written"]) == "merged":
            graph, numbers = merged(graph, list(outputs.values()))
            outputs = {place: numbers[number] for place, number in outputs.items()}
            origins = _renumbered(origins, numbers, graph)
        users = graph.users(list(outputs.values()))
        wide = self._wide(graph, users, style, choices)
        selection = StepSelection(graph, users, wide, origins, self._field, style, choices)
        results = {place: selection.elements[number] for place, number in outputs.items()}
        plan = Plan(selection.steps, results, self._field.bound)
        if len(plan.steps) > 2 and not style.calls_additions:
            orders = sorted(ORDERS, key=lambda order: order != self._policy.likeliest_order)
            plan.steps = ORDERS[choices.pick("order", orders)](plan)
        context = Context.blank(self._field, self._policy, signature.arguments)
        plan_bounds(plan, context, self._estimates)
        write_program(plan, context, self._tuner)
        return plan, context.program

    def _styles(self, signature: Signature, formula: Formula) -> list[str]:
        """Those that the target has room for. A built-in kernel with no product is one that the others end in."""
        graph, _, outputs = self._expand(signature, formula, _STYLES[INLINE], Choices())
        forms = [graph.nodes[number].form for number in graph.users(list(outputs.values()))]
        policy, products = self._policy, forms.count(Form.PRODUCT)
        if signature.is_built_in and not products:
            if formula.definition.degree == 1:
                return [INLINE]
            # Over F_p^2 it is two of those. Where space is short, it calls them.
            return [INLINE] if _SHARE_OF_ROOM * self._field.words <= policy.formula_words else [ALL_BY_CALLS]
        additions = (len(forms) - products - forms.count(Form.INPUT)) * self._field.words
        has_room = {
            INLINE: 2 * products * self._field.limbs**2 <= policy.formula_products * self._context.may_inline(2),
            PRODUCTS_BY_CALLS: products > 0,
        }
        return [style for style, fits in has_room.items() if fits and additions <= policy.formula_words] + [
            ALL_BY_CALLS
        ]

    def _expand(
        self, signature: Signature, formula: Formula, style: Style, choices: Choices
    ) -> tuple[Graph, list[tuple[int, ...]], dict[Place, int]]:
        """The formula over F_p, the nodes of each of its operations, and those of its outputs."""
        field, definition = self._field, formula.definition
        graph = Graph(
            field.prime, (SMALL_BOUND if style.calls_additions else max(SMALL_BOUND, 1 << field.limb_bits)) - 1
        )
        inputs = {
            array.name: [
                graph.node(GraphNode(Form.INPUT, place=Place(array.name, index * field.words)))
                for index in range(len(array.elements) * definition.degree)
            ]
            for array in (*definition.inouts, *definition.ins)
        }
        methods = [KARATSUBA] if style.calls_products else [KARATSUBA, SCHOOLBOOK]
        if style.calls_products and not signature.is_built_in:
            methods = [BY_KERNEL] if style.calls_additions else [*methods, BY_KERNEL]
        trace = formula.trace(graph, inputs, Extension(graph, formula.nonresidue, choices, methods))
        outputs = {
            Place(array, index * field.words): number
            for array, numbers in formula.outputs(trace).items()
            for index, number in enumerate(numbers)
        }
        return graph, trace, outputs

    def _wide(self, graph: Graph, users: dict[int, list[int | None]], style: Style, choices: Choices) -> set[int]:
        field = self._field
        # Only Montgomery's `redc` takes every sum whose upper half is reduced.
        if style.calls_additions or (style.calls_products and field.wide_bound < field.prime * field.capacity):
            return set()
        reduction = self._estimates.of(Task(recipes.REDUCE, (field.wide_bound - 1,), frozenset(), field.bound)).price
        term_price = round(_PASS * field.words)
        cuts: dict[frozenset[int], str] = {}
        for name, worth in _WORTH_OF_SHARING.items():
            price = round(worth * (reduction + field.words))
            wide = wide_combinations(graph, users, price, term_price, not style.calls_products) if worth else set()
            cuts.setdefault(frozenset(wide), name)
        chosen = choices.pick("shared reductions", list(cuts.values()))
        return next(set(wide) for wide, name in cuts.items() if name == chosen)


def _origins(graph: Graph, formula: Formula, trace: Sequence[tuple[int, ...]]) -> dict[int, tuple[str, int]]:
    """Each node's name and line. One that the formula does not name takes those of what it is computed for."""
    origins: dict[int, tuple[str, int]] = {}
    inputs = [(0, one.name, index) for index, one in enumerate(formula.operations) if one.operator == "input"]
    for line, name, operation in (*inputs, *formula.assignments):
        for number, part in zip(trace[operation], _PARTS if formula.definition.degree == 2 else [""]):
            origins.setdefault(number, (name + part, line))
    return _handed_down(origins, graph)


def _renumbered(
    origins: dict[int, tuple[str, int]], numbers: dict[int, int], graph: Graph
) -> dict[int, tuple[str, int]]:
    return _handed_down({new: origins[old] for old, new in reversed(numbers.items())}, graph)


def _handed_down(origins: dict[int, tuple[str, int]], graph: Graph) -> dict[int, tuple[str, int]]:
    named = set(origins)
    for number in reversed(range(len(graph.nodes))):
        for operand in graph.nodes[number].operands if number in origins else ():
            if operand not in named:
                origins[operand] = origins[number]
    return origins
