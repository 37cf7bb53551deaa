"""A formula's kernel, step by step.

Each step is a proof of its own, in which earlier values are any numbers within their proved bounds. It gives its
result a meaning: a polynomial mod p in the formula's inputs. At the end each output must mean what the formula says.
"""

from collections import ChainMap
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from math import prod
from typing import NamedTuple

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.kernels import ArgumentKind
from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import Manifest
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.algebra.proof import Proof
from fpgen.judge.prove.claims import prove_claim
from fpgen.judge.prove.hints import Claim, HintedStep, Recorder
from fpgen.judge.prove.identities import Symbols
from fpgen.judge.prove.statements import StatedCongruence, StatedSelection, read_statement
from fpgen.judge.prove.symbolic.run import Outcome
from fpgen.judge.prove.symbolic.terms import Node, Term, Unproved, ones
from fpgen.judge.prove.words import Words, derived_among, flag_cases, number_of, parts_of


def prove_steps(kernel: str, manifest: Manifest, outcome: Outcome, recorder: Recorder) -> None:
    signature, formula, symbols = manifest.signature(kernel), manifest.formula(kernel), Symbols(manifest.prime)
    flags = {one.name: outcome.inputs[one.name][0] for one in signature.arguments if one.kind is ArgumentKind.FLAG}
    ledger, inputs = _Ledger(manifest, symbols, flags, recorder), dict[str, list[Poly]]()
    for argument in (argument for argument in signature.arrays if argument.read):
        inputs[argument.name] = [symbols.unknown() for _ in range(argument.parts)]
        for words, symbol in zip(parts_of(outcome.inputs, argument), inputs[argument.name]):
            # The one assumption: the caller keeps the contract.
            ledger.enter(words, manifest.bound - 1, symbol * manifest.radix)
    results = formula.evaluate(symbols, inputs)
    for step in recorder.steps:
        ledger.prove(step)
    for argument in (argument for argument in signature.arrays if argument.written):
        for index, (words, result) in enumerate(zip(parts_of(outcome.outputs, argument), results[argument.name])):
            known, what = ledger.known(words), f"element {index} of {argument.name}"
            if known is None:
                raise Unproved(f"what it leaves in {what} is no value that a step has proved")
            if known.largest >= manifest.bound:
                raise Unproved(f"{what} is not shown to be below the bound")
            if not symbols.is_zero(known.meaning - result * manifest.radix):
                raise Unproved(f"{what} is not shown to be what the formula gives")


class _Known(NamedTuple):
    """The number with these words is at most `largest`, and congruent to `meaning`."""

    words: Words
    largest: int
    meaning: Poly


class _Ledger:
    """The numbers about which something has been proved."""

    def __init__(self, manifest: Manifest, symbols: Symbols, flags: dict[str, Node], recorder: Recorder) -> None:
        self._prime, self._radix, self._word_bits = manifest.prime, manifest.radix, ISAS[manifest.target].word_bits
        self._symbols, self._flags, self._named = symbols, flags, recorder.named
        self._known: dict[Words, _Known] = {}

    def known(self, words: Words) -> _Known | None:
        constants = [word for word in words if isinstance(word, int)]
        if len(constants) < len(words):
            return self._known.get(_trimmed(words))
        value = sum(word << (index * self._word_bits) for index, word in enumerate(constants))
        return _Known(words, value, Poly.of(value))

    def enter(self, words: Words, largest: int, meaning: Poly) -> None:
        """It is also found without the words that its bound shows to be zero."""
        earlier, meaning = self.known(words), self._symbols.short(meaning, (self._radix, self._radix**2))
        known = _Known(words, min(largest, earlier.largest) if earlier else largest, meaning)
        for length in range(ceil_div(known.largest.bit_length(), self._word_bits), len(words)):
            self._known[_trimmed(words[:length])] = known
        self._known[_trimmed(words)] = known

    def prove(self, step: HintedStep) -> None:
        congruences: list[tuple[Claim, StatedCongruence]] = []
        operands: list[_Known] = []
        for hint in step.values:
            with _blamed_on(hint):
                statement = read_statement(hint, self._prime, self._word_bits)
                if not all(map(self._is_word, statement.result)):
                    raise Unproved("it names something that is not a word")
                if isinstance(statement, StatedSelection):
                    self._select(statement)
                else:
                    congruences.append((hint, statement))
                    operands += [self._operand(words) for _, factors in statement.terms for words in factors]
        if not congruences:
            return
        try:
            self._prove_congruences(step.claims, congruences, operands, remembered=set())
        except Unproved:
            # The step may compute an operand's word again from the others. Then its origin is needed after all.
            derived = derived_among({word for known in operands for word in known.words if isinstance(word, Node)})
            if not derived:
                raise
            self._prove_congruences(step.claims, congruences, operands, remembered=derived)

    def _prove_congruences(
        self,
        claims: list[Claim],
        congruences: list[tuple[Claim, StatedCongruence]],
        operands: list[_Known],
        remembered: set[Node],
    ) -> None:
        proof = Proof(self._word_bits, self._named)
        self._assume(proof, operands, remembered)
        # The words that this proof makes up must reach no other.
        scopes = {id(claim.scope): ChainMap({}, claim.scope) for claim in claims}
        for claim in claims:
            prove_claim(proof, replace(claim, scope=scopes[id(claim.scope)]), self._prime)
        for hint, statement in congruences:
            with _blamed_on(hint):
                self._conclude(proof, statement)

    def _is_word(self, term: Term) -> bool:
        return 0 <= term <= ones(self._word_bits) if isinstance(term, int) else 0 < (term.bits or 0) <= self._word_bits

    def _operand(self, words: Words) -> _Known:
        if (known := self.known(words)) is None:
            raise Unproved("it uses a number that no earlier step has proved")
        return known

    def _assume(self, proof: Proof, operands: list[_Known], remembered: Container[Node] = ()) -> None:
        """Earlier steps have proved the bounds. A word that is not `remembered` is any word within them."""
        for word in (word for known in operands for word in known.words):
            if isinstance(word, Node) and word not in remembered:
                proof.translate.forget_origin(word)
        for known in operands:
            if any(isinstance(word, Node) for word in known.words):
                proof.facts.add_between(number_of(proof, known.words), 0, known.largest)

    def _conclude(self, proof: Proof, statement: StatedCongruence) -> None:
        def total(value_of: Callable[[_Known], Poly]) -> Poly:
            products = (
                (factor, [value_of(self._operand(words)) for words in factors]) for factor, factors in statement.terms
            )
            return Poly.weighted((factor, prod(values, start=Poly.of(1))) for factor, values in products)

        if statement.scale <= 0 or statement.scale.bit_count() != 1:
            raise Unproved("the result's factor is not a power of two")
        result = number_of(proof, statement.result)
        proof.at_most(result, Poly.of(statement.largest))
        proof.congruent(result * statement.scale, total(lambda known: number_of(proof, known.words)), self._prime)
        meaning = total(lambda known: known.meaning) * pow(statement.scale, -1, self._prime)
        self.enter(statement.result, statement.largest, meaning)

    def _select(self, statement: StatedSelection) -> None:
        if statement.flag not in self._flags:
            raise Unproved(f"{statement.flag} is not a flag")
        if_set, if_clear = self._operand(statement.if_set), self._operand(statement.if_clear)
        for proof, is_set, flags in flag_cases(self._flags[statement.flag], self._word_bits):
            self._assume(proof, [if_set, if_clear])
            chosen = if_set if is_set else if_clear
            for index, (word, wanted) in enumerate(zip_longest(statement.result, chosen.words, fillvalue=0)):
                try:
                    proof.equal(proof.translate(word), proof.translate(wanted))
                except Unproved:
                    raise Unproved(f"word {index} may be wrong for {flags}") from None
        meaning = self._symbols.selected(statement.flag, if_set.meaning, if_clear.meaning)
        self.enter(statement.result, max(if_set.largest, if_clear.largest), meaning)


def _trimmed(words: Words) -> Words:
    length = len(words)
    while length and isinstance(words[length - 1], int) and not words[length - 1]:
        length -= 1
    return words[:length]


@contextmanager
def _blamed_on(hint: Claim) -> Iterator[None]:
    try:
        yield
    except Unproved as error:
        raise hint.failure(error) from None
