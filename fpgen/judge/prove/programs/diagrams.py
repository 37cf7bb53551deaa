"""Bits as binary decision diagrams. Two literals are equal exactly if they are the same function."""

from fpgen.judge.prove.programs.bits import FALSE, TRUE, Booleans, Literal, Vector
from fpgen.judge.prove.symbolic.terms import Node, Unproved

_MOST_NODES = 1 << 20


class Diagrams(Booleans):
    """A node is a variable, and what holds if that is clear and if it is set. The first of those is never negated."""

    def __init__(self) -> None:
        super().__init__(0)
        self._nodes: list[tuple[int, Literal, Literal]] = [(-1, FALSE, FALSE)]
        self._unique: dict[tuple[int, Literal, Literal], Literal] = {}
        self._conjunctions: dict[tuple[Literal, Literal], Literal] = {}
        self._differences: dict[tuple[Literal, Literal], Literal] = {}

    def variable(self, rank: int) -> Literal:
        """Those of higher rank are asked first."""
        return self._node(rank, FALSE, TRUE)

    def bind(self, node: Node, bits: Vector) -> None:
        self._vectors[node] = [*bits, FALSE]

    def atom(self, label: object) -> Literal:
        raise Unproved("a result depends on something other than what it is given")

    def _node(self, rank: int, if_clear: Literal, if_set: Literal) -> Literal:
        if if_clear == if_set:
            return if_clear
        key = rank, if_clear & ~1, if_set ^ (if_clear & 1)
        if key not in self._unique:
            if len(self._nodes) > _MOST_NODES:
                raise Unproved("its logic is too intricate to compare with what is due")
            self._unique[key] = 2 * len(self._nodes)
            self._nodes.append(key)
        return self._unique[key] ^ (if_clear & 1)

    def _cases(self, x: Literal, rank: int) -> tuple[Literal, Literal]:
        own, if_clear, if_set = self._nodes[x >> 1]
        return (if_clear ^ (x & 1), if_set ^ (x & 1)) if own == rank else (x, x)

    def both(self, x: Literal, y: Literal) -> Literal:
        x, y = (x, y) if x < y else (y, x)
        if x <= TRUE or x >> 1 == y >> 1:
            return y if x in (TRUE, y) else FALSE
        if (x, y) not in self._conjunctions:
            rank = max(self._nodes[x >> 1][0], self._nodes[y >> 1][0])
            (x0, x1), (y0, y1) = self._cases(x, rank), self._cases(y, rank)
            self._conjunctions[x, y] = self._node(rank, self.both(x0, y0), self.both(x1, y1))
        return self._conjunctions[x, y]

    def differ(self, x: Literal, y: Literal) -> Literal:
        if x <= TRUE or y <= TRUE or x >> 1 == y >> 1:
            return x ^ y
        negated, x, y = (x ^ y) & 1, min(x, y) & ~1, max(x, y) & ~1
        if (x, y) not in self._differences:
            rank = max(self._nodes[x >> 1][0], self._nodes[y >> 1][0])
            (x0, x1), (y0, y1) = self._cases(x, rank), self._cases(y, rank)
            self._differences[x, y] = self._node(rank, self.differ(x0, y0), self.differ(x1, y1))
        return self._differences[x, y] ^ negated
