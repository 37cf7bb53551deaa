"""A run of divsteps, one step at a time and bit by bit, for all values of its numbers.

Samples show which of the code's terms are the numbers after each step. They only choose where to cut: each step is
then compared with a divstep as a function of the terms before it.
"""

import random
from collections.abc import Sequence
from functools import cache

from fpgen.contract.inversion import BatchSlot, RunSlot, Sizes
from fpgen.judge.prove.programs.bits import in_order
from fpgen.judge.prove.programs.diagrams import Diagrams
from fpgen.judge.prove.symbolic.terms import BITWISE, Node, Product, Term, Terms, Unproved, ones

_SAMPLES = 32

Column = tuple[int, ...]
"""A term's value in each sample."""


class _Step:
    """One divstep on free words: that of the balance, and then those of f, of g and of any other numbers."""

    NUMBERS: int

    def __init__(self, limb_bits: int, word_bits: int) -> None:
        self.terms, self.diagrams = Terms(), Diagrams()
        self._limb_bits, self._word_bits, count = limb_bits, word_bits, self.NUMBERS + 1
        starts = [(0, 0), *((number, start) for number in range(1, count) for start in range(0, limb_bits, word_bits))]
        self.before = [self.terms.free(place, word_bits) for place in starts]
        deciding = {(0, word_bits - 1): count * limb_bits, (2, 0): count * limb_bits + 1}
        for word, (number, start) in zip(self.before, starts):
            ranks = (deciding.get((number, at), count * at + number) for at in range(start, start + word_bits))
            self.diagrams.bind(word, list(map(self.diagrams.variable, ranks)))
        self.after = self.taken(self.before)

    def _stepped(self, numbers: Sequence[Term], odd: Term, swap: Term) -> Sequence[Term]:
        raise NotImplementedError

    def _sum(self, *products: Product) -> Term:
        return self.terms.low(self.terms.sum(*products), self._limb_bits)

    def _chosen(self, odd: Term, swap: Term, if_swap: Term, if_odd: Term, otherwise: Term) -> Term:
        select, bits = self.terms.select, self._limb_bits
        return select(swap, if_swap, select(odd, if_odd, otherwise, bits), bits)

    def taken(self, words: Sequence[Term]) -> list[Term]:
        terms, bits, word_bits = self.terms, self._limb_bits, self._word_bits
        starts, balance = range(0, bits, word_bits), words[0]
        numbers = [
            terms.sum(*((1 << start, word) for start, word in zip(starts, words[first:])), bits=bits)
            for first in range(1, len(words), len(starts))
        ]
        odd = terms.low(numbers[1], 1)
        swap = terms.bitwise("and", odd, terms.high(balance, word_bits - 1), 1)
        balances = (terms.low(terms.sum(*one), word_bits) for one in ([(-2,), (-1, balance)], [(-1,), (1, balance)]))
        if_swap, otherwise = balances
        parts = [terms.field(one, start, word_bits) for one in self._stepped(numbers, odd, swap) for start in starts]
        return [terms.select(swap, if_swap, otherwise, word_bits), *parts]

    def is_word(self, term: Term, index: int) -> bool:
        width = self._word_bits
        fits = isinstance(term, Node) and term.bits is not None and term.bits <= width
        return fits and self.diagrams.of(term, width) == self.diagrams.of(self.after[index], width)


class _PackedStep(_Step):
    NUMBERS = 2

    def _stepped(self, numbers: Sequence[Term], odd: Term, swap: Term) -> Sequence[Term]:
        """With f = 2h + 1 and g = 2*half + odd, (g + f)/2 is half + h + 1, and (g - f)/2 is half - h."""
        (h, g), bits = numbers, self._limb_bits
        half = self.terms.shift("asr", g, 1, bits)[0]
        added, taken = self._sum((1, half), (1, h), (1,)), self._sum((1, half), (-1, h))
        return self.terms.select(swap, half, h, bits), self._chosen(odd, swap, taken, added, half)


class _MatrixStep(_Step):
    NUMBERS = len(BatchSlot) - 1

    def _stepped(self, numbers: Sequence[Term], odd: Term, swap: Term) -> Sequence[Term]:
        """Each column of the matrix does as f and g do."""
        f, g, ff, fg, gf, gg = numbers
        pairs = ((f, g), (ff, gf), (fg, gg))
        f, ff, fg = (self.terms.select(swap, y, x, self._limb_bits) for x, y in pairs)
        g, gf, gg = (
            self._chosen(odd, swap, self._sum((1, y), (-1, x)), self._sum((1, y), (1, x)), y) for x, y in pairs
        )
        return f, self.terms.high(g, 1), self._sum((2, ff)), self._sum((2, fg)), gf, gg


@cache
def _step(is_packed: bool, limb_bits: int, word_bits: int) -> _Step:
    return (_PackedStep if is_packed else _MatrixStep)(limb_bits, word_bits)


@cache
def _samples(step: _Step, word_bits: int, steps: int) -> list[list[Column]]:
    """The words after each number of steps. Most samples start near a balance of 0, where f and g often swap."""
    source, runs = random.Random(0), []
    for sample in range(_SAMPLES):
        balance = source.randrange(-4, 4) % (1 << word_bits) if sample % 8 else source.getrandbits(word_bits)
        states: list[Sequence[Term]] = [[balance, *(source.getrandbits(word_bits) for _ in step.before[1:])]]
        for _ in range(steps):
            states.append(step.taken(states[-1]))
        runs.append(states)
    return [list(zip(*states)) for states in zip(*runs)]


def prove_divsteps(
    is_packed: bool, sizes: Sizes, word_bits: int, before: Sequence[Node], after: Sequence[Term]
) -> None:
    """Of the words of `run`, or if nothing is packed of `state`."""
    limb, step = sizes.limb_bits // word_bits, _step(is_packed, sizes.limb_bits, word_bits)
    places = [RunSlot.BALANCE * limb, *range(limb, (step.NUMBERS + 1) * limb)]
    steps = sizes.run_steps if is_packed else sizes.batch_steps
    if any(before[at] is not after[at] for at in range(len(before)) if at not in places):
        raise Unproved("it changes a word that is not its own")
    samples = _samples(step, word_bits, steps)
    columns: dict[Term, Column] = {before[at]: column for at, column in zip(places, samples[0])}
    due = {(after[at], index) for index, at in enumerate(places)}
    for node in in_order(term for term, _ in due):
        columns[node] = columns.get(node) or _evaluated(node, columns)
    for count in range(steps, 0, -1):
        indices = {column: index for index, column in enumerate(samples[count - 1])}
        cuts = {
            node: indices[column] for node, column in columns.items() if column in indices and _is_word(node, word_bits)
        }
        local: dict[Term, Term] = {node: step.before[index] for node, index in cuts.items()}
        used: set[Term] = {term for term, _ in due}
        for node in in_order(used.copy(), known=(node for node in cuts if isinstance(node, Node))):
            local[node] = step.terms.rebuilt(node, local)
            used.update(node.operands)
        is_plausible = all(columns.get(term) == samples[count][index] for term, index in due)
        if not (is_plausible and all(step.is_word(local[term], index) for term, index in due)):
            raise Unproved(f"its step {count} of {steps} is not shown to be a divstep")
        due = {(node, index) for node, index in cuts.items() if node in used}
    if any(node is not before[places[index]] for node, index in due):
        raise Unproved("its first step does not start from the words that it is given")


def _is_word(term: Term, word_bits: int) -> bool:
    return isinstance(term, Node) and term.bits is not None and term.bits <= word_bits


def _evaluated(node: Node, columns: dict[Term, Column]) -> Column:
    if node.operator == "free":
        return (0,) * _SAMPLES
    if node.operator == "sum":
        total = [node.arguments[0]] * _SAMPLES
        for coefficient, *factors in node.arguments[1:]:
            product = [coefficient] * _SAMPLES
            for factor in factors:
                product = [x * y for x, y in zip(product, columns[factor])]
            total = [x + y for x, y in zip(total, product)]
        return tuple(total)
    xs, ys = (columns[one] if isinstance(one, Node) else (one,) * _SAMPLES for one in node.arguments)
    if node.operator in BITWISE:
        return tuple(map(BITWISE[node.operator], xs, ys))
    return tuple(x & ones(ys[0]) for x in xs) if node.operator == "low" else tuple(x >> ys[0] for x in xs)
