"""The words of a run as numbers and flags in a proof."""

from collections.abc import Iterator, Mapping, Sequence

from fpgen.contract.kernels import Argument
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.algebra.proof import Proof
from fpgen.judge.prove.symbolic.terms import Node, Term, ones

Words = tuple[Term, ...]


def parts_of(arrays: Mapping[str, Sequence[Term]], argument: Argument) -> list[Words]:
    words = arrays[argument.name]
    size = len(words) // argument.parts
    return [tuple(words[start : start + size]) for start in range(0, len(words), size)]


def number_of(proof: Proof, words: Words) -> Poly:
    return proof.numbers.join([proof.translate.word(proof.translate(word)) for word in words])


def derived_among(words: set[Node]) -> set[Node]:
    """Those of the words that are computed from the others alone."""

    def is_derived(word: Node) -> bool:
        pending, seen = [word], set(words)
        while pending:
            node = pending.pop()
            if node.operator == "free":
                return False
            pending += (unseen := set(node.operands) - seen)
            seen |= unseen
        return True

    return set(filter(is_derived, words))


def flag_cases(flag: Node, word_bits: int) -> Iterator[tuple[Proof, bool, str]]:
    """A proof each for a flag of zero, one with its top bit clear and one with it set: its truth, and it in words."""
    bits = min(word_bits, 32)
    for least, most in ((0, 0), (1, ones(bits - 1)), (1 << (bits - 1), ones(bits))):
        proof = Proof(word_bits)
        proof.facts.add_between(proof.translate(flag), least, most)
        yield proof, most > 0, f"a flag from {least:#x} to {most:#x}" if most else "a flag of 0"
