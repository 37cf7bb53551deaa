"""Read a `value` hint. Nothing here is trusted: whatever it reads has to be proved before it is used."""

import re
from typing import NamedTuple

from fpgen.base.arithmetic import ceil_div
from fpgen.judge.prove.hints import Claim
from fpgen.judge.prove.symbolic.terms import Node, Term, Unproved, ones
from fpgen.judge.prove.words import Words

_SLICE = r"\w+\[0:\d{1,4}\]"
_SELECTION = re.compile(rf"({_SLICE}) = (\w+) \? (\S+) : (\S+)")
_CONGRUENCE = re.compile(rf"{_SLICE} < ([^\s/]+)(?:/(\d\d?))?, (\S+) = (.+) mod p")
_MOST_FACTORS = 2


class StatedCongruence(NamedTuple):
    """The result is at most `largest`, and times `scale` it is, mod p, the sum of these multiples of products."""

    result: Words
    largest: int
    scale: int
    terms: list[tuple[int, list[Words]]]


class StatedSelection(NamedTuple):
    result: Words
    flag: str
    if_set: Words
    if_clear: Words


def read_statement(hint: Claim, prime: int, word_bits: int) -> StatedCongruence | StatedSelection:
    def words(text: str) -> Words:
        if not re.fullmatch(_SLICE, text):
            value = int(text, 0)
            return tuple((value >> start) & ones(word_bits) for start in range(0, value.bit_length(), word_bits))
        name, _, length = text.rstrip("]").partition("[0:")
        return tuple(word(name, index) for index in range(int(length)))

    def word(name: str, index: int) -> Term:
        if not isinstance(found := hint.scope.get((name, index)), int | Node):
            raise Unproved(f"no instruction names {name}[{index}]")
        return found

    def product(text: str) -> tuple[int, list[Words]]:
        factor, numbers = 1, []
        for part in text.split("*"):
            if re.fullmatch(_SLICE, part):
                numbers.append(words(part))
            else:
                factor *= prime if part == "p" else 1 << int(part[2:7]) if part.startswith("2^") else int(part, 0)
        if len(numbers) > _MOST_FACTORS:
            raise ValueError(text)
        return factor, numbers

    try:
        if match := _SELECTION.fullmatch(hint.text):
            return StatedSelection(words(match[1]), match[2], words(match[3]), words(match[4]))
        if match := _CONGRUENCE.fullmatch(hint.text):
            (bound, _), (scale, (result,)) = product(match[1]), product(match[3])
            signed = re.findall(r"(-?) ?([^\s+-]+)", match[4])
            terms = [
                (-factor if sign else factor, numbers) for sign, text in signed for factor, numbers in [product(text)]
            ]
            return StatedCongruence(result, ceil_div(bound, int(match[2] or 1)) - 1, scale, terms)
    except (ValueError, ZeroDivisionError):
        pass
    raise Unproved("it cannot be read")
