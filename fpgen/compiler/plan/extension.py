"""Products in F_p^2 as products in F_p."""

from fpgen.compiler.ir import Choices
from fpgen.compiler.plan.graph import Form, Graph, GraphNode
from fpgen.contract.formula import Pair, Quadratic

KARATSUBA, SCHOOLBOOK, BY_KERNEL = "three products", "four products", "by the kernels"


class Extension(Quadratic[int]):
    def __init__(self, graph: Graph, nonresidue: int, choices: Choices, methods: list[str]) -> None:
        super().__init__(graph, nonresidue)
        self._graph, self._choices, self._methods = graph, choices, methods

    def multiply(self, x: Pair[int], y: Pair[int]) -> Pair[int]:
        if any(self._is_small_constant(part) for part in (*x, *y)):
            return super().multiply(x, y)
        method = self._choices.pick("F_p^2 products", self._methods)
        if method == BY_KERNEL:
            whole = self._graph.node(GraphNode(Form.PAIR_PRODUCT, tuple(x) if x == y else (*x, *y)))
            return Pair(*(self._graph.node(GraphNode(Form.PART, (whole,), constant=index)) for index in range(2)))
        if x == y:
            return self._square(x)
        return self._by_karatsuba(x, y) if method == KARATSUBA else super().multiply(x, y)

    def _is_small_constant(self, node: int) -> bool:
        graph, value = self._graph, self._graph.value(node)
        return value is not None and min(value, graph.prime - value) <= graph.largest_factor

    def _twisted(self, node: int) -> int:
        return self._graph.multiply(node, self._graph.constant(self.nonresidue))

    def _by_karatsuba(self, x: Pair[int], y: Pair[int]) -> Pair[int]:
        graph = self._graph
        reals, imaginaries = graph.multiply(x.real, y.real), graph.multiply(x.imaginary, y.imaginary)
        both = graph.multiply(graph.add(*x), graph.add(*y))
        cross = graph.subtract(graph.subtract(both, reals), imaginaries)
        return Pair(graph.add(reals, self._twisted(imaginaries)), cross)

    def _square(self, x: Pair[int]) -> Pair[int]:
        """(a + b)(a + nb) = a^2 + nb^2 + (1 + n)ab, for the nonresidue n."""
        graph = self._graph
        both = graph.multiply(graph.add(*x), graph.add(x.real, self._twisted(x.imaginary)))
        if (self.nonresidue + 1) % graph.prime == 0:
            return Pair(both, graph.multiply(graph.add(x.real, x.real), x.imaginary))
        cross = graph.multiply(*x)
        excess = graph.multiply(cross, graph.constant(self.nonresidue + 1))
        return Pair(graph.subtract(both, excess), graph.add(cross, cross))
