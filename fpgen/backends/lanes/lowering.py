"""A graph as words. Each value is one sum, and is carried only when a product, an output or its size demands it."""

from collections.abc import Mapping, Sequence

from fpgen.backends.lanes.arrays import Arrays
from fpgen.backends.lanes.numbers import LaneNumber, LaneNumbers
from fpgen.backends.lanes.shrink import QUOTIENT_BITS, fitted
from fpgen.backends.lanes.sums import LaneSum, cheapest_digits, price
from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.plan.graph import Form, Graph, GraphNode
from fpgen.compiler.plan.wide import wide_combinations
from fpgen.compiler.signed_digits import signed_digits
from fpgen.contract.lanes import LIMB_BITS, LaneForm

_LARGEST_SHIFTED_FACTOR = 32
_ROOM = 1 << 60  # for a sum's words before its products and its reduction
_SHRINK_PRICE = 6  # instructions for each limb


class LaneLowering:
    def __init__(
        self,
        graph: Graph,
        outputs: Mapping[str, Sequence[int]],
        numbers: LaneNumbers,
        arrays: Arrays,
        in_two_chains: bool,
    ) -> None:
        self._graph, self._outputs, self._numbers, self._arrays = graph, outputs, numbers, arrays
        self._prime, self._form = graph.prime, LaneForm.of(graph.prime)
        self._users = graph.users([number for results in outputs.values() for number in results])
        limbs, self._row_price = self._form.limbs, price(cheapest_digits(graph.prime)) + 3
        self._wide_sums = wide_combinations(graph, self._users, round(limbs * self._row_price), limbs, fuses=True)
        self._in_two_chains = in_two_chains
        self._wide: dict[int, LaneNumber] = {}  # times the radix
        self._loose: dict[int, LaneNumber] = {}
        self._carried: dict[int, LaneNumber] = {}

    def run(self) -> None:
        for number, readers in self._users.items():
            node = self._graph.nodes[number]
            if node.form is Form.SELECT:
                self._loose[number] = self._numbers.select(
                    self._arrays.mask(node.flag), *map(self._element, node.operands)
                )
            elif node.operands and not self._is_fused(number):
                total = self._combination(number, node) if node.form is Form.LINEAR else self._product(node)
                if self._wide_sums.intersection(readers) and (node.form is Form.PRODUCT or number in self._wide_sums):
                    self._wide[number] = total.total()
                else:
                    self._loose[number] = self._reduced(total)
        for array, results in self._outputs.items():
            self._arrays.store(array, list(map(self._factor, results)))

    def _element(self, number: int) -> LaneNumber:
        if number not in self._loose:
            self._loose[number] = self._first_use(number)
        return self._loose[number]

    def _first_use(self, number: int) -> LaneNumber:
        node = self._graph.nodes[number]
        if node.place:
            return self._arrays.load(node.place.array, node.place.offset, shift=node.constant)
        if number not in self._wide:
            return self._numbers.constant((node.constant * self._form.radix) % self._prime)
        total = LaneSum(self._numbers.program)
        total.add(self._wide[number])
        return self._reduced(total)

    def _reduced(self, total: LaneSum) -> LaneNumber:
        return total.reduced(self._prime, self._form.limbs, self._in_two_chains)

    def _factor(self, number: int) -> LaneNumber:
        """Carried, in no more limbs than an element has; and an output is within the bound."""
        if number not in self._carried:
            element = self._element(number)
            limit = self._form.bound if None in self._users[number] else self._form.radix
            is_a_step = self._graph.nodes[number].form in (Form.INPUT, Form.SELECT) or element.least == element.most
            if not (is_a_step and element.is_carried and element.most < limit):
                element = fitted(self._numbers, element, self._prime, limit)
            self._carried[number] = self._loose[number] = element
        return self._carried[number]

    def _is_fused(self, number: int) -> bool:
        """Whether a product is made in the columns of the one sum that reads it."""
        node, (reader, *others) = self._graph.nodes[number], self._users[number]
        if node.form is not Form.PRODUCT or others or reader not in self._wide_sums or len(set(node.operands)) == 1:
            return False
        combination = self._graph.nodes[reader]
        return abs(combination.factors[combination.operands.index(number)]) == 1

    def _product(self, node: GraphNode) -> LaneSum:
        total = LaneSum(self._numbers.program)
        if node.form is Form.HALF:
            self._add_scaled(total, node.operands[0], (self._prime + 1) // 2)
        elif len(set(node.operands)) == 1:
            total.start_with_square(self._factor(node.operands[0]))
        else:
            self._add_product(total, node, 1)
        return total

    def _add_product(self, total: LaneSum, node: GraphNode, sign: int) -> None:
        x, y = node.operands
        if (constant := self._graph.value(y)) is None:
            total.add_product(self._factor(x), self._factor(y), sign)
        else:
            self._add_scaled(total, x, sign * constant)

    def _add_scaled(self, total: LaneSum, number: int, constant: int) -> None:
        """Any constant is some factor over 2^(52 rows). A fraction such as 1/16 needs one limb and one row."""
        prime, limbs = self._prime, self._form.limbs

        def cost(option: tuple[int, int]) -> float:
            rows, factor = option
            rounds = max(0, ceil_div(abs(factor).bit_length() - LIMB_BITS * rows, QUOTIENT_BITS))
            return limbs * (price(cheapest_digits(factor)) + rounds * _SHRINK_PRICE) + rows * self._row_price

        residues = [(constant << (LIMB_BITS * rows)) % prime for rows in range(limbs + 1)]
        options = [(rows, factor) for rows, residue in enumerate(residues) for factor in (residue, residue - prime)]
        rows, factor = min(options, key=cost)
        total.add_multiple(self._factor(number), factor, limbs - rows)

    def _combination(self, number: int, node: GraphNode) -> LaneSum:
        total, limbs, terms = LaneSum(self._numbers.program), self._form.limbs, dict(zip(node.operands, node.factors))
        fused = [operand for operand in terms if self._is_fused(operand)]
        shifted = [operand for operand in terms if operand not in fused and _is_cheap(terms[operand])]
        wide = {one: self._wide[one] for one in shifted if one in self._wide and number in self._wide_sums}
        addends = {one: wide.get(one) or self._element(one) for one in shifted}
        if sum(abs(terms[one]) * max(word.magnitude for word in addends[one].words) for one in shifted) > _ROOM:
            addends, wide = {one: self._factor(one) for one in shifted}, {}
        total.add(self._numbers.constant((node.constant * self._form.radix) % self._prime), 1, limbs)
        for operand, addend in addends.items():
            total.add(addend, terms[operand], 0 if operand in wide else limbs)
        for operand, factor in terms.items():
            if operand in fused:
                self._add_product(total, self._graph.nodes[operand], factor)
            elif operand not in addends:
                total.add_multiple(self._factor(operand), factor, limbs)
        return total


def _is_cheap(factor: int) -> bool:
    """Whether shifts are better for it than carrying the operand and multiplying."""
    return abs(factor) <= _LARGEST_SHIFTED_FACTOR and len(signed_digits(factor)) <= 2
