"""Flags as Boolean expressions in a normal form. Equal literals are equal flags; unequal ones may be equal too."""

from collections.abc import Iterable, Iterator
from functools import reduce

from fpgen.judge.prove.symbolic.terms import Node, Term, Unproved

Literal = int
"""Twice the number of an expression, plus 1 if it is negated."""

Vector = list[Literal]
"""An integer in two's complement, the lowest bit first. The last is its sign, and repeats for ever."""

FALSE, TRUE = 0, 1


def in_order(roots: Iterable[Term], known: Iterable[Node] = ()) -> Iterator[Node]:
    """Each node under these that is not known, after its operands."""
    seen, pending = set(known), [(root, False) for root in roots]
    while pending:
        node, is_ready = pending.pop()
        if isinstance(node, Node) and is_ready:
            yield node
        elif isinstance(node, Node) and node not in seen:
            seen.add(node)
            pending += [(node, True), *((operand, False) for operand in node.operands)]


class Booleans:
    def __init__(self, widest: int) -> None:
        """An `and` or an `xor` of up to `widest` operands is the same in any order."""
        self._widest = widest
        self._numbers: dict[tuple[str, object], int] = {}
        self._expressions: list[tuple[str, object]] = [("false", None)]
        self._vectors: dict[Node, Vector] = {}

    def _literal(self, operator: str, content: object) -> Literal:
        if (operator, content) not in self._numbers:
            self._numbers[operator, content] = len(self._expressions)
            self._expressions.append((operator, content))
        return 2 * self._numbers[operator, content]

    def atom(self, label: object) -> Literal:
        return self._literal("atom", label)

    def _operands(self, operator: str, x: Literal) -> frozenset[Literal]:
        own, content = self._expressions[x // 2]
        if own == operator and x % 2 == 0 and isinstance(content, frozenset) and len(content) < self._widest:
            return content
        return frozenset([x])

    def both(self, x: Literal, y: Literal) -> Literal:
        if TRUE in (x, y) or x == y:
            return y if x == TRUE else x
        if FALSE in (x, y) or x == y ^ 1:
            return FALSE
        return self._literal("and", self._operands("and", x) | self._operands("and", y))

    def either(self, x: Literal, y: Literal) -> Literal:
        return self.both(x ^ 1, y ^ 1) ^ 1

    def differ(self, x: Literal, y: Literal) -> Literal:
        if min(x, y) <= TRUE:
            return x ^ y
        operands = self._operands("xor", x - x % 2) ^ self._operands("xor", y - y % 2)
        plain = self._literal("xor", operands) if len(operands) > 1 else max(operands, default=FALSE)
        return plain ^ ((x + y) % 2)

    def any_of(self, literals: Iterable[Literal]) -> Literal:
        return reduce(self.either, literals, FALSE)

    def majority(self, x: Literal, y: Literal, z: Literal) -> Literal:
        x, y, z = sorted((x, y, z))
        if x <= TRUE:
            return self.either(y, z) if x else self.both(y, z)
        return self.either(self.both(x, y), self.both(z, self.differ(x, y)))

    def atoms(self, literals: Iterable[Literal]) -> Iterator[object]:
        """The labels of those that these depend on."""
        pending, seen = [literal // 2 for literal in literals], set[int]()
        while pending:
            operator, content = self._expressions[number := pending.pop()]
            if number not in seen and isinstance(content, frozenset):
                pending += [literal // 2 for literal in content]
            elif operator == "atom":
                yield content
            seen.add(number)

    def define(self, node: Node, flag: Literal) -> None:
        """Make a free node of one bit stand for this flag."""
        self._vectors[node] = [flag, FALSE]

    def of(self, term: Term, width: int) -> Vector:
        """Its low bits."""
        pending = [term]
        while pending:  # a long loop makes terms too deep for recursion
            node = pending[-1]
            if isinstance(node, int) or node in self._vectors:
                pending.pop()
            elif missing := [operand for operand in node.operands if operand not in self._vectors]:
                pending += missing
            else:
                self._vectors[node] = _trimmed(self._computed(node))
        return _low(self._vector(term), width)

    def _vector(self, term: Term) -> Vector:
        if isinstance(term, int):
            return [(term >> position) % 2 for position in range(term.bit_length() + 1)]
        return self._vectors[term]

    def _computed(self, node: Node) -> Vector:
        match node.operator, node.arguments:
            case "free", (label,):
                return [*(self.atom((label, node.bits, position)) for position in range(node.bits or 0)), FALSE]
            case "low", (x, count):
                return [*_low(self._vector(x), count), FALSE]
            case "high", (x, count):
                return self._vector(x)[count:] or self._vector(x)[-1:]
            case "sum", (constant, *products):
                return self._sum(constant, products, node.bits)
        combine = {"and": self.both, "or": self.either, "xor": self.differ}[node.operator]
        x, y = map(self._vector, node.arguments)
        return list(map(combine, _low(x, max(len(x), len(y))), _low(y, max(len(x), len(y)))))

    def _sum(self, constant: int, products: list[tuple[int, ...]], bits: int | None) -> Vector:
        """All but one factor of a product are single bits. A longer one has a power of two for its coefficient."""
        addends: list[Vector] = []
        for coefficient, *factors in products:
            *flags, number = sorted(map(self._vector, factors), key=lambda vector: (len(vector), vector[-1]))
            if any(vector[-1] != FALSE or len(vector) > 2 for vector in flags):
                raise Unproved("a flag or a digit comes from a product")
            number = [reduce(self.both, (vector[0] for vector in flags), bit) for bit in number]
            if number[-1] == FALSE and len(number) <= 2:
                addends.append([number[0] if bit else FALSE for bit in self._vector(coefficient)])
            elif abs(coefficient).bit_count() == 1:
                shifted = [FALSE] * (abs(coefficient).bit_length() - 1) + number
                addends.append([bit ^ 1 for bit in shifted] if coefficient < 0 else shifted)
                constant += coefficient < 0
            else:
                raise Unproved("a flag or a digit comes from a product")
        total = self._vector(constant)
        width = max(map(len, [total, *addends])) + len(addends) if bits is None else bits
        for addend in addends:
            pairs, total, carry = zip(_low(total, width), _low(addend, width)), [], FALSE
            for x, y in pairs:
                total.append(self.differ(self.differ(x, y), carry))
                carry = self.majority(x, y, carry)
        return total if bits is None else [*total, FALSE]


def _low(vector: Vector, width: int) -> Vector:
    return vector[:width] + vector[-1:] * (width - len(vector))


def _trimmed(vector: Vector) -> Vector:
    length = len(vector)
    while length > 1 and vector[length - 2] == vector[-1]:
        length -= 1
    return vector[:length]
