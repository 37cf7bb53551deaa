"""Terms as polynomials. A term is translated when first needed, so it profits from every bound proved before."""

from collections.abc import Collection

from fpgen.judge.prove.algebra.kernel.bitwise import Bitwise
from fpgen.judge.prove.algebra.kernel.variables import Split, Variables
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.symbolic.terms import Node, Term, ones

_MOST_TERMS = 8  # a longer polynomial gets a variable of its own


class Translation:
    def __init__(self, variables: Variables, word_bits: int, named: Collection[Node] = ()) -> None:
        self._variables, self._word_bits, self._named = variables, word_bits, named
        self._bitwise = Bitwise(variables)
        self._polys: dict[Node, Poly] = {}
        self._splits: dict[tuple[Node, int], tuple[Poly, Poly]] = {}

    def __call__(self, term: Term) -> Poly:
        if isinstance(term, int):
            return Poly.of(term)
        polys, pending = self._polys, [term]
        while pending:
            node = pending[-1]
            if node in polys:
                pending.pop()
            elif missing := [operand for operand in node.operands if operand not in polys]:
                pending += missing
            else:
                polys[node] = self._shortened(node, self._translate(node))
        return polys[term]

    def forget_origin(self, word: Node) -> None:
        """Let a word be any word, however it was computed. What is proved then holds for its true value too."""
        if word not in self._polys:
            self._polys[word] = Poly.variable(self._variables.new(0, ones(self._word_bits)))

    def word(self, poly: Poly) -> Poly:
        """A word's polynomial as one variable, unless it is a constant or depends on one bit alone."""
        variables, mask = poly.variables, ones(self._word_bits)
        if poly.alone is not None or (len(variables) <= 1 and all(map(self._variables.is_bit, variables))):
            return poly
        if poly.content % mask:
            return self._variables.name(poly, 0, mask)
        return self._variables.name(poly.divided(mask), 0, 1) * mask

    def _shortened(self, node: Node, poly: Poly) -> Poly:
        if node.operator == "low" and node.operands[0].operator == "sum" and node.bits and self._holds_carry(poly):
            poly = self._variables.name(poly, 0, ones(node.bits))
            self._variables.tallies.extend(poly.variables)
        if node in self._named and node.bits is not None and node.bits <= self._word_bits:
            return self.word(poly)
        if len(poly) > _MOST_TERMS and node.operator != "sum":
            return self._variables.name(
                poly, *(self._variables.interval(poly) if node.bits is None else (0, ones(node.bits)))
            )
        return poly

    def _holds_carry(self, poly: Poly) -> bool:
        for monomial, weight in poly.items():
            split = self._variables.definition[monomial[0]] if weight == 1 and len(monomial) == 1 else None
            if isinstance(split, Split) and monomial[0] == split.high and len(split.total) > 1:
                return True
        return False

    def _translate(self, node: Node) -> Poly:
        polys, variables = self._polys, self._variables
        if node.operator == "sum":
            total = Poly.of(node.arguments[0])
            for coefficient, first, *others in node.arguments[1:]:
                product = polys[first]
                for other in others:
                    product = product * polys[other]
                total.include(product, coefficient)
            return total
        if node.operator in ("low", "high"):
            if node.arguments not in self._splits:
                self._splits[node.arguments] = variables.split(polys[node.arguments[0]], node.arguments[1])
            return self._splits[node.arguments][node.operator == "high"]
        assert node.bits is not None
        if node.operator == "free":
            return Poly.variable(variables.new(0, ones(node.bits)))
        x, y = (Poly.of(term) if isinstance(term, int) else polys[term] for term in node.arguments)
        return self._bitwise.apply(node.operator, x, y, node.bits)
