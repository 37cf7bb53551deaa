"""From a graph to steps: which are inline and which are calls, and which products are summed before their reduction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices
from fpgen.compiler.plan import recipes
from fpgen.compiler.plan.graph import Form, Graph, GraphNode
from fpgen.compiler.plan.recipes import Choose, Combine, Halve, Recipe, Summand
from fpgen.compiler.plan.steps import Quantity, Step


@dataclass(frozen=True)
class Style:
    calls_products: bool
    calls_additions: bool  # and everything else
    calls_square: bool = True  # or else the general product, for squares too
    largest_added: int = 2  # a larger factor takes `mul_small`


class StepSelection:
    def __init__(
        self,
        graph: Graph,
        users: Mapping[int, list[int | None]],
        wide: set[int],
        origins: Mapping[int, tuple[str, int]],
        field: Field,
        style: Style,
        choices: Choices,
    ) -> None:
        """`wide` are the combinations to compute before reducing. `origins` has each node's name and line."""
        self._graph, self._users, self._wide, self._origins = graph, users, wide, origins
        self._field, self._style, self._choices = field, style, choices
        self.steps: list[Step] = []
        self.elements: dict[int, Quantity] = {}
        self._unreduced: dict[int, Quantity] = {}
        self._pairs: dict[int, Sequence[Quantity]] = {}
        self._multiples: dict[tuple[Quantity, int], Quantity] = {}
        self._number = 0  # of the node at hand
        for self._number in users:
            self._take(graph.nodes[self._number])

    def _take(self, node: GraphNode) -> None:
        number, calls = self._number, self._style.calls_additions
        if node.form is Form.INPUT:
            self.elements[number] = Quantity(*self._origins[number], place=node.place)
        elif node.form is Form.PART:
            self.elements[number] = part = self._pairs[node.operands[0]][node.constant]
            part.name, part.line = self._origins[number]
        elif node.form is Form.PAIR_PRODUCT:
            is_square, results = len(node.operands) == 2, [self._quantity(), self._quantity()]
            parts = recipes.pair_product(is_square, self._field.nonresidue or 0)
            self.steps.append(Step(parts, self._operands(node), results, "fp2_sqr" if is_square else "fp2_mul"))
            self._pairs[number] = results
        elif node.form is Form.HALF:
            self.elements[number] = self._step(Halve(), self._operands(node), "half" if calls else None)
        elif node.form is Form.SELECT:
            self.elements[number] = self._step(Choose(node.flag), self._operands(node), "select" if calls else None)
        elif node.form is Form.PRODUCT:
            self._product(node)
        elif not node.operands:
            self.elements[number] = self._constant(node.constant)
        elif number in self._wide:
            self._wide_combination(node)
        else:
            terms = [(factor, [operand]) for factor, operand in zip(node.factors, self._operands(node))]
            if node.constant:
                terms.append((1, [self._constant(node.constant)]))
            self.elements[number] = self._by_calls(terms) if calls else self._combine(terms)

    def _operands(self, node: GraphNode) -> list[Quantity]:
        return [self.elements[operand] for operand in node.operands]

    def _constant(self, value: int) -> Quantity:
        return Quantity("", constant=(value * self._field.radix) % self._field.prime)

    def _quantity(self, is_wide: bool = False) -> Quantity:
        name, line = self._origins[self._number]
        return Quantity(f"{name}_wide" if is_wide else name, line, is_wide)

    def _step(
        self, recipe: Recipe, operands: Sequence[Quantity], kernel: str | None = None, factor: int | None = None
    ) -> Quantity:
        result = self._quantity(isinstance(recipe, Combine) and recipe.is_wide)
        self.steps.append(Step([recipe], operands, [result], kernel, factor))
        return result

    def _combine(self, terms: Sequence[tuple[int, Sequence[Quantity]]], is_wide: bool = False) -> Quantity:
        terms = sorted(terms, key=lambda term: (-len(term[1]), -term[0]))  # so that like steps have one recipe
        operands = list(dict.fromkeys(operand for _, factors in terms for operand in factors))
        summands = tuple(Summand(factor, tuple(map(operands.index, factors))) for factor, factors in terms)
        wide = frozenset(index for index, operand in enumerate(operands) if operand.is_wide)
        return self._step(Combine(summands, wide, is_wide), operands)

    def _by_calls(self, terms: Sequence[tuple[int, Sequence[Quantity]]]) -> Quantity:
        total: Quantity | None = None
        for factor, (operand,) in sorted(terms, key=lambda term: term[0] < 0):
            if abs(factor) <= self._style.largest_added:
                once = operand
                for _ in range(1, abs(factor)):
                    operand = self._step(recipes.ADD, [operand, once], "add")
            else:
                operand = self._step(recipes.multiple(abs(factor)), [operand], "mul_small", abs(factor))
            if total is None:
                total = operand if factor > 0 else self._step(recipes.multiple(-1), [operand], "neg")
            else:
                recipe, kernel = (recipes.ADD, "add") if factor > 0 else (recipes.SUBTRACT, "sub")
                total = self._step(recipe, [total, operand], kernel)
        assert total
        return total

    def _needs(self) -> tuple[bool, bool]:
        """Whether the node at hand is read before its reduction, and whether after."""
        are_wide = [user in self._wide for user in self._users[self._number]]
        return any(are_wide), not all(are_wide)

    def _product(self, node: GraphNode) -> None:
        if self._is_fused(self._number):
            return
        is_wide, is_square = self._needs()[0], node.operands[0] == node.operands[1]
        is_square &= self._style.calls_square or not self._style.calls_products
        kernel = ("sqr" if is_square else "mul") + ("_wide" if is_wide else "") if self._style.calls_products else None
        self._keep(self._step(recipes.product(is_square, is_wide), self._operands(node)[is_square:], kernel))

    def _keep(self, result: Quantity) -> None:
        """Record the node's value, and reduce it if it is wide and some reader needs an element."""
        if result.is_wide:
            self._unreduced[self._number] = result
            if not self._needs()[1]:
                return
            result = self._step(recipes.REDUCE, [result], "redc" if self._style.calls_products else None)
        self.elements[self._number] = result

    def _is_fused(self, number: int) -> bool:
        """Whether a product is made within the one combination that reads it."""
        node, (user, *others) = self._graph.nodes[number], self._users[number]
        if node.form is not Form.PRODUCT or self._style.calls_products or others or user not in self._wide:
            return False
        assert user is not None
        reader = self._graph.nodes[user]
        if reader.factors[reader.operands.index(number)] == 1:
            return True
        is_square = node.operands[0] == node.operands[1]
        return not is_square and self._choices.pick("factors of summed products", ["before", "after"]) == "before"

    def _wide_combination(self, node: GraphNode) -> None:
        terms: list[tuple[int, Sequence[Quantity]]] = [(1, [self._constant(node.constant)])] if node.constant else []
        for operand, factor in zip(node.operands, node.factors):
            if self._is_fused(operand):
                terms.append((1, self._scaled_factors(self._operands(self._graph.nodes[operand]), factor)))
            else:
                terms.append((factor, [self._unreduced.get(operand) or self.elements[operand]]))
        self._keep(self._combine(terms, is_wide=self._needs()[0] or self._style.calls_products))

    def _scaled_factors(self, factors: list[Quantity], scale: int) -> list[Quantity]:
        """Two factors whose product is `scale` times that of the given ones."""
        if scale == 1:
            return factors
        x, y = sorted(factors, key=lambda one: (one.constant is not None, (one, scale) in self._multiples))
        if y.constant is not None:
            return [x, Quantity("", constant=(y.constant * scale) % self._field.prime)]
        if (y, scale) not in self._multiples:
            self._multiples[y, scale] = scaled = self._combine([(scale, [y])])
            scaled.name = f"{y.name}_{'negated' if scale == -1 else 'scaled'}"
        return [x, self._multiples[y, scale]]
