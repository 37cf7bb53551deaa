"""Terms over the integers. Equal computations are the same node, so two runs can be compared by identity."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from fpgen.base.errors import CheckError

BITWISE: dict[str, Callable[[int, int], int]] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


class Unproved(CheckError):
    """A step that the prover cannot take. `address` or `line` says where, once that is known."""

    address: int | None = None
    line: int | None = None


class Node:
    """`operands` are all the terms in `arguments`. If `bits` is given, the value lies in [0, 2^bits)."""

    __slots__ = ("arguments", "bits", "operands", "operator")

    def __init__(self, operator: str, arguments: tuple[Any, ...], operands: tuple[Any, ...], bits: int | None) -> None:
        self.operator, self.arguments, self.operands, self.bits = operator, arguments, operands, bits


Term = int | Node
Product = tuple[Any, ...]  # a coefficient, then any number of terms


def ones(bits: int) -> int:
    return (1 << bits) - 1


class Terms:
    def __init__(self) -> None:
        self._nodes: dict[tuple[Any, ...], Node] = {}

    def _node(self, operator: str, arguments: tuple[Any, ...], operands: tuple[Any, ...], bits: int | None) -> Node:
        key = operator, arguments, bits
        return self._nodes.get(key) or self._nodes.setdefault(key, Node(operator, arguments, operands, bits))

    def free(self, label: object, bits: int) -> Node:
        """Any number of this width."""
        return self._node("free", (label,), (), bits)

    def rebuilt(self, node: Node, replaced: Mapping[Term, Term]) -> Node:
        """The same operation among these terms, on what has `replaced` each of its operands."""

        def changed(parts: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(
                replaced[one] if type(one) is Node else changed(one) if type(one) is tuple else one for one in parts
            )

        arguments = node.arguments if node.operator == "free" else changed(node.arguments)
        return self._node(node.operator, arguments, changed(node.operands), node.bits)

    def sum(self, *products: Product, bits: int | None = None) -> Term:
        """The caller vouches for `bits`."""
        constant, symbolic, operands = 0, [], []
        for coefficient, *factors in products:
            nodes = []
            for factor in factors:
                if type(factor) is int:
                    coefficient *= factor
                else:
                    nodes.append(factor)
            if not nodes:
                constant += coefficient
            elif coefficient:
                symbolic.append((coefficient, *nodes))
                operands += nodes
        if not symbolic:
            return constant
        if not constant and len(operands) == 1 and symbolic[0][0] == 1:
            only: Node = operands[0]
            return only
        return self._node("sum", (constant, *symbolic), tuple(operands), bits)

    def low(self, x: Term, bits: int) -> Term:
        """x mod 2^bits."""
        if isinstance(x, int) or not bits:
            return x & ones(bits) if isinstance(x, int) else 0
        return x if x.bits is not None and x.bits <= bits else self._node("low", (x, bits), (x,), bits)

    def high(self, x: Term, bits: int) -> Term:
        """x / 2^bits, rounded down."""
        if isinstance(x, int) or not bits:
            return x >> bits if isinstance(x, int) else x
        if x.bits is not None and x.bits <= bits:
            return 0
        return self._node("high", (x, bits), (x,), x.bits and x.bits - bits)

    def bitwise(self, operator: str, x: Term, y: Term, bits: int) -> Term:
        """Both operands lie in [0, 2^bits)."""
        if isinstance(x, int) and isinstance(y, int):
            return BITWISE[operator](x, y)
        if x is y:
            return 0 if operator == "xor" else x
        return self._node(operator, (x, y), tuple(term for term in (x, y) if isinstance(term, Node)), bits)

    def nonzero(self, x: Term, bits: int) -> Term:
        return self.high(self.sum((1, x), (ones(bits),), bits=bits + 1), bits)

    def invert(self, x: Term, bits: int) -> Term:
        return self.sum((ones(bits),), (-1, x), bits=bits)

    def select(self, bit: Term, if_set: Term, if_clear: Term, bits: int) -> Term:
        return self.sum((1, if_clear), (1, bit, if_set), (-1, bit, if_clear), bits=bits)

    def field(self, x: Term, start: int, width: int) -> Term:
        return self.low(self.high(x, start), width)

    def join(self, low: Term, high: Term, position: int, bits: int) -> Term:
        """`low`, which has `position` bits, under `high`, which has the rest."""
        return self.sum((1, low), (1 << position, high), bits=bits)

    def insert(self, x: Term, part: Term, start: int, width: int, bits: int) -> Term:
        above = (1 << (start + width), self.high(x, start + width))
        return self.sum((1, self.low(x, start)), (1 << start, self.low(part, width)), above, bits=bits)

    def funnel(self, high: Term, low: Term, count: int, bits: int) -> Term:
        """The low word of the two words `high`:`low`, shifted right."""
        return self.join(self.high(low, count), self.low(high, count), bits - count, bits)

    def sign_extend(self, x: Term, width: int, bits: int, sign: Term | None = None) -> Term:
        return self.sum(
            (1, x), (ones(bits) - ones(width), self.high(x, width - 1) if sign is None else sign), bits=bits
        )

    def shift(self, kind: str, x: Term, count: int, bits: int) -> tuple[Term, Term]:
        """For 0 < count <= bits: the result, and the last bit that left."""
        if kind == "lsl":
            return self.funnel(x, 0, bits - count, bits), self.field(x, bits - count, 1)
        result = self.funnel(x if kind == "ror" else 0, x, count, bits)
        if kind == "asr":
            result = self.sign_extend(result, bits - count, bits, self.high(x, bits - 1))
        return result, self.field(x, count - 1, 1)
