"""A formula over F_p as linear combinations and products, with constants folded and equal parts shared."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from fpgen.compiler.ir import Place

_MOST_HALVINGS = 3
_LARGEST_NUMERATOR = 64  # of a fraction that is worth halving for
_MOST_TERMS = 8  # of a merged combination, since all must be kept until it is computed


class Form(Enum):
    INPUT = auto()
    LINEAR = auto()  # a constant is one with no terms
    PRODUCT = auto()
    HALF = auto()
    SELECT = auto()
    PAIR_PRODUCT = auto()  # in F_p^2, by the field's own kernel: two operands for a square, or four
    PART = auto()  # of such a product


class GraphNode(NamedTuple):
    form: Form
    operands: tuple[int, ...] = ()
    factors: tuple[int, ...] = ()  # of a combination's operands; small, and of either sign
    constant: int = 0  # a combination's constant term, or a part's index
    flag: str = ""
    place: Place | None = None


class Graph:
    """A ring whose elements are the numbers of its nodes. A node comes after its operands."""

    def __init__(self, prime: int, largest_factor: int) -> None:
        self.prime, self.largest_factor = prime, largest_factor
        self.nodes: list[GraphNode] = []
        self._numbers: dict[GraphNode, int] = {}

    def node(self, node: GraphNode) -> int:
        if node not in self._numbers:
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return self._numbers[node]

    def value(self, number: int) -> int | None:
        """The constant that a node is, if it is one."""
        node = self.nodes[number]
        return node.constant if node.form is Form.LINEAR and not node.operands else None

    def constant(self, value: int) -> int:
        return self.node(GraphNode(Form.LINEAR, constant=value % self.prime))

    def add(self, x: int, y: int) -> int:
        return self.linear([(x, 1), (y, 1)])

    def subtract(self, x: int, y: int) -> int:
        return self.linear([(x, 1), (y, -1)])

    def multiply(self, x: int, y: int) -> int:
        for one, other in ((x, y), (y, x)):
            if (factor := self.value(other)) is not None:
                return self._scaled(one, factor)
        return self.node(GraphNode(Form.PRODUCT, (min(x, y), max(x, y))))

    def select(self, flag: str, if_true: int, if_false: int) -> int:
        return if_true if if_true == if_false else self.node(GraphNode(Form.SELECT, (if_true, if_false), flag=flag))

    def half(self, x: int) -> int:
        value = self.value(x)
        return (
            self.node(GraphNode(Form.HALF, (x,))) if value is None else self.constant(value * ((self.prime + 1) // 2))
        )

    def linear(self, terms: Iterable[tuple[int, int]], constant: int = 0) -> int:
        factors: Counter[int] = Counter()
        for operand, factor in terms:
            if (value := self.value(operand)) is None:
                factors[operand] += factor
            else:
                constant += value * factor
        kept = {operand: self._centred(factor) for operand, factor in sorted(factors.items()) if factor % self.prime}
        if list(kept.values()) == [1] and not constant % self.prime:
            return next(iter(kept))
        return self.node(GraphNode(Form.LINEAR, tuple(kept), tuple(kept.values()), constant % self.prime))

    def _centred(self, factor: int) -> int:
        return (factor + self.prime // 2) % self.prime - self.prime // 2

    def _scaled(self, x: int, factor: int) -> int:
        if self.value(x) is not None or abs(self._centred(factor)) <= self.largest_factor:
            return self.linear([(x, factor)])
        for halvings in range(1, _MOST_HALVINGS + 1):
            if abs(self._centred(factor << halvings)) <= _LARGEST_NUMERATOR:
                x = self.linear([(x, factor << halvings)])
                for _ in range(halvings):
                    x = self.half(x)
                return x
        return self.node(GraphNode(Form.PRODUCT, (x, self.constant(factor))))

    def users(self, outputs: Sequence[int]) -> dict[int, list[int | None]]:
        """For each node that the outputs need, in order, the nodes that read it. None stands for the caller."""
        users: dict[int, list[int | None]] = defaultdict(list)
        for output in outputs:
            users[output].append(None)
        for number in reversed(range(len(self.nodes))):
            for operand in dict.fromkeys(self.nodes[number].operands) if number in users else ():
                users[operand].append(number)
        return dict(sorted(users.items()))


def merged(graph: Graph, outputs: Sequence[int]) -> tuple[Graph, dict[int, int]]:
    """A graph in which combinations take in those that nothing else needs, and each old node's number there."""
    users, new = graph.users(outputs), Graph(graph.prime, graph.largest_factor)
    numbers: dict[int, int] = {}
    absorbable: set[int] = set()  # old nodes whose terms their readers may take over

    def is_linear(number: int | None) -> bool:
        return number is not None and graph.nodes[number].form is Form.LINEAR

    for number, readers in users.items():
        node = graph.nodes[number]
        operands = [numbers[operand] for operand in node.operands]
        if node.form is Form.LINEAR:
            numbers[number] = _absorbing(new, node, operands, [operand in absorbable for operand in node.operands])
            is_negation = new.nodes[numbers[number]].factors == (-1,)
            if len(readers) == 1 or is_negation:
                absorbable.add(number)
        elif node.form is Form.PRODUCT and len(readers) == 1 and is_linear(readers[0]):
            # In 2*x*y - z the factor costs less beside the subtraction than before the product.
            numbers[number] = _with_factors_outside(new, operands, [len(users[one]) == 1 for one in node.operands])
            absorbable.add(number)
        elif node.form is Form.PRODUCT:
            numbers[number] = new.multiply(*operands)
        elif node.form is Form.HALF:
            numbers[number] = new.half(*operands)
        else:
            numbers[number] = new.node(node._replace(operands=tuple(operands)))
    return new, numbers


def _absorbing(graph: Graph, node: GraphNode, operands: list[int], may_absorb: list[bool]) -> int:
    terms, constant, count = list[tuple[int, int]](), node.constant, len(operands)
    for operand, factor, is_free in zip(operands, node.factors, may_absorb):
        inner = graph.nodes[operand]
        is_small = all(abs(factor * each) <= graph.largest_factor for each in inner.factors)
        if is_free and inner.form is Form.LINEAR and is_small and count + len(inner.operands) - 1 <= _MOST_TERMS:
            terms += [(each, factor * own) for each, own in zip(inner.operands, inner.factors)]
            constant, count = constant + factor * inner.constant, count + len(inner.operands) - 1
        else:
            terms.append((operand, factor))
    return graph.linear(terms, constant)


def _with_factors_outside(graph: Graph, operands: list[int], are_private: list[bool]) -> int:
    scale, factors = 1, []
    for operand, is_private in zip(operands, are_private):
        node = graph.nodes[operand]
        is_multiple = node.form is Form.LINEAR and len(node.operands) == 1 and not node.constant
        if is_multiple and is_private and abs(scale * node.factors[0]) <= graph.largest_factor:
            scale, operand = scale * node.factors[0], node.operands[0]
        factors.append(operand)
    return graph.linear([(graph.multiply(*factors), scale)])
