"""A run of divsteps, one step at a time and bit by bit, for all values of its three numbers.

Samples show which of the code's terms are the numbers after each step. They only choose where to cut: each step is
then compared with a divstep as a function of the terms before it.
"""

import random
from collections.abc import Sequence
from functools import cache

from fpgen.contract.inversion import RunSlot, Sizes
from fpgen.judge.prove.programs.bits import in_order
from fpgen.judge.prove.programs.diagrams import Diagrams
from fpgen.judge.prove.symbolic.terms import BITWISE, Node, Term, Terms, Unproved, ones

_SAMPLES = 32

Column = tuple[int, ...]
"""A term's value in each sample."""


class _Step:
    """One divstep on free words: that of the balance, and then those of the halved f and of g."""

    def __init__(self, limb_bits: int, word_bits: int) -> None:
        self.terms, self.diagrams = Terms(), Diagrams()
        self._limb_bits, self._word_bits = limb_bits, word_bits
        starts = [(0, 0), *((number, start) for number in (1, 2) for start in range(0, limb_bits, word_bits))]
        self.before = [self.terms.free(place, word_bits) for place in starts]
        deciding = {(0, word_bits - 1): 3 * limb_bits, (2, 0): 3 * limb_bits + 1}
        for word, (number, start) in zip(self.before, starts):
            ranks = (deciding.get((number, at), 3 * at + number) for at in range(start, start + word_bits))
            self.diagrams.bind(word, list(map(self.diagrams.variable, ranks)))
        self.after = self.taken(self.before)

    def taken(self, words: Sequence[Term]) -> list[Term]:
        """With f = 2h + 1 and g = 2*half + odd, (g + f)/2 is half + h + 1, and (g - f)/2 is half - h."""
        terms, bits, word_bits = self.terms, self._limb_bits, self._word_bits
        starts, balance = range(0, bits, word_bits), words[0]
        h, g = (
            terms.sum(*((1 << start, word) for start, word in zip(starts, words[first:])), bits=bits)
            for first in (1, 1 + len(starts))
        )
        odd, half = terms.low(g, 1), terms.shift("asr", g, 1, bits)[0]
        swap = terms.bitwise("and", odd, terms.high(balance, word_bits - 1), 1)
        added, taken = (terms.low(terms.sum((1, half), *rest), bits) for rest in ([(1, h), (1,)], [(-1, h)]))
        balances = (terms.low(terms.sum(*one), word_bits) for one in ([(-2,), (-1, balance)], [(-1,), (1, balance)]))
        if_swap, otherwise = balances
        numbers = (
            terms.select(swap, half, h, bits),
            terms.select(swap, taken, terms.select(odd, added, half, bits), bits),
        )
        parts = [terms.field(number, start, word_bits) for number in numbers for start in starts]
        return [terms.select(swap, if_swap, otherwise, word_bits), *parts]

    def is_word(self, term: Term, index: int) -> bool:
        width = self._word_bits
        fits = isinstance(term, Node) and term.bits is not None and term.bits <= width
        return fits and self.diagrams.of(term, width) == self.diagrams.of(self.after[index], width)


@cache
def _step(limb_bits: int, word_bits: int) -> _Step:
    return _Step(limb_bits, word_bits)


@cache
def _samples(limb_bits: int, word_bits: int, steps: int) -> list[list[Column]]:
    """The words after each number of steps. Most samples start near a balance of 0, where f and g often swap."""
    step, source, runs = _step(limb_bits, word_bits), random.Random(0), []
    for sample in range(_SAMPLES):
        balance = source.randrange(-4, 4) % (1 << word_bits) if sample % 8 else source.getrandbits(word_bits)
        states: list[Sequence[Term]] = [[balance, *(source.getrandbits(word_bits) for _ in step.before[1:])]]
        for _ in range(steps):
            states.append(step.taken(states[-1]))
        runs.append(states)
    return [list(zip(*states)) for states in zip(*runs)]


def prove_divsteps(sizes: Sizes, word_bits: int, before: Sequence[Node], after: Sequence[Term]) -> None:
    """Of the words of `run`."""
    limb, step = sizes.limb_bits // word_bits, _step(sizes.limb_bits, word_bits)
    places = [RunSlot.BALANCE * limb, *range(RunSlot.HALF_F * limb, (RunSlot.G + 1) * limb)]
    if any(before[at] is not after[at] for at in range(len(before)) if at not in places):
        raise Unproved("it changes a word that is not its own")
    samples = _samples(sizes.limb_bits, word_bits, sizes.run_steps)
    columns: dict[Term, Column] = {before[at]: column for at, column in zip(places, samples[0])}
    due = {(after[at], index) for index, at in enumerate(places)}
    for node in in_order(term for term, _ in due):
        columns[node] = columns.get(node) or _evaluated(node, columns)
    for count in range(sizes.run_steps, 0, -1):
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
            raise Unproved(f"its step {count} of {sizes.run_steps} is not shown to be a divstep")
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
