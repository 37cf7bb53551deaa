"""Read a claim as polynomials, and have it proved. Nothing here is trusted: only `Proof` decides what holds."""

import re
from contextlib import suppress

from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.algebra.proof import Proof
from fpgen.judge.prove.algebra.search.dropped import settle
from fpgen.judge.prove.algebra.search.elimination import eliminate
from fpgen.judge.prove.hints import Claim, NamedWord
from fpgen.judge.prove.symbolic.terms import Node, Unproved

_TOKEN = re.compile(r"\w+\[\d+(?::\d+)?\]|2\^\d+|\w+|<=|>>|\S")
_SLICE = re.compile(r"(\w+)\[(\d{1,4})(?::(\d{1,4}))?\]")
_LARGEST_SHIFT = 1 << 15


def prove_claim(proof: Proof, claim: Claim, prime: int) -> dict[str, Poly]:
    """One that ends in `as name` points out its left side to a contract, and gives it under that name."""
    try:
        reader = _Reader(proof, claim, prime)
        if reader.unwritten:
            _reconstruct(proof, claim, reader)
            reader = _Reader(proof, claim, prime)
        if reader.relation == "<=":
            proof.at_most(reader.left, reader.right)
        elif reader.modulus:
            proof.congruent(reader.left, reader.right, reader.modulus)
        else:
            proof.equal(reader.left, reader.right)
    except (Unproved, ValueError, RecursionError) as error:
        raise claim.failure(error if isinstance(error, Unproved) else Unproved("it cannot be read")) from None
    return {reader.label: reader.left} if reader.label else {}


def _reconstruct(proof: Proof, claim: Claim, reader: "_Reader") -> None:
    """A word that no instruction writes, being dead or only in a flag, is whatever the other words leave over."""
    variables = proof.variables
    form = eliminate(proof.facts.rules, reader.left - reader.right, proof.tactics.explained, reader.modulus)
    residue = settle(proof.facts, form, proof.tactics.explained, reader.modulus * form.scale).residue
    rest = -residue.substituted(dict.fromkeys(reader.unwritten.values(), 0))
    for name, variable in reader.unwritten.items():
        weight = residue.get((variable,), 0)
        if weight <= 0 or weight.bit_count() != 1:
            raise Unproved(f"no instruction names {name[0]}[{name[1]}]")
        above = variables.split(rest, weight.bit_length() - 1)[1]
        claim.scope[name] = proof.low_word(above)


class _Reader:
    def __init__(self, proof: Proof, claim: Claim, prime: int) -> None:
        self._proof, self._scope, self._prime = proof, claim.scope, prime
        self.unwritten: dict[NamedWord, int] = {}
        self._tokens = ["", *reversed(_TOKEN.findall(claim.text))]
        self._prepare_masks()
        self.left = self._shift()
        self.relation = self._take("=", "<=")
        self.right = self._shift()
        self.modulus = self._constant(self._atom()) if self.relation == "=" and self._accept("mod") else 0
        self.label = self._tokens.pop() if self._accept("as") else ""
        self._take("")

    def _prepare_masks(self) -> None:
        """The code that uses a mask can be translated only once the mask is known to be one."""
        for following, token in zip(self._tokens, self._tokens[1:]):
            if following == "?" and _SLICE.fullmatch(token):
                self._proof.tactics.bit_of(self._slice(token))
        if self._tokens[1:3] == ["2^1", "%"] and _SLICE.fullmatch(self._tokens[3]):
            with suppress(Unproved):
                self._proof.tactics.bit_of(self._slice(self._tokens[3]))

    def _accept(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else None

    def _take(self, *wanted: str) -> str:
        if (token := self._accept(*wanted)) is None:
            raise ValueError(wanted)
        return token

    @staticmethod
    def _constant(poly: Poly) -> int:
        if poly.constant is None or poly.constant <= 0:
            raise ValueError(poly)
        return poly.constant

    def _shift(self) -> Poly:
        value = self._sum()
        while self._accept(">>"):
            value = self._proof.facts.cut(value, min(self._constant(self._atom()), _LARGEST_SHIFT))[1]
        return value

    def _sum(self) -> Poly:
        value = self._product()
        while sign := self._accept("+", "-"):
            value = self._joined(value + self._product()) if sign == "+" else value - self._product()
        return value

    def _joined(self, poly: Poly) -> Poly:
        """A number spelled in parts as one variable, so that a bound on it stays with it."""
        flat, numbers = self._proof.numbers.flattened, self._proof.numbers
        if any(len(monomial) != 1 for monomial in poly):
            return poly
        weights = sorted(flat(poly).values())
        if weights != [1 << (index * self._proof.word_bits) for index in range(len(weights))]:
            return poly
        regrouping = self._proof.facts.rules.rewrite(poly, numbers.grouped)
        self._proof.facts.propagate(regrouping)
        return regrouping.right

    def _product(self) -> Poly:
        value = self._atom()
        while operator := self._accept("*", "%"):
            if operator == "*":
                value = value * self._atom()
            else:
                value = self._proof.facts.cut(value, self._constant(self._atom()).bit_length() - 1)[0]
        return value

    def _atom(self) -> Poly:
        token = self._tokens.pop() if self._tokens else ""
        if token == "(":
            value = self._shift()
            if self._accept("?"):
                bit, if_set, _, if_clear = (
                    self._proof.tactics.bit_of(value),
                    self._shift(),
                    self._take(":"),
                    self._shift(),
                )
                value = if_clear + bit * (if_set - if_clear)
            self._take(")")
            return value
        if token.startswith("2^"):
            return Poly.of(1 << min(int(token[2:]), _LARGEST_SHIFT))
        return (
            self._slice(token) if _SLICE.fullmatch(token) else Poly.of(self._prime if token == "p" else int(token, 0))
        )

    def _slice(self, token: str) -> Poly:
        name, first, stop = _SLICE.findall(token)[0]
        return self._proof.numbers.join(self._word((name, i)) for i in range(int(first), int(stop or int(first) + 1)))

    def _word(self, name: NamedWord) -> Poly:
        proof, value = self._proof, self._scope.get(name)
        if isinstance(value, int | Node):
            value = proof.translate(value)
        if isinstance(value, Poly):
            reduced = proof.variables.reduced(value)
            return value if reduced.constant is not None else reduced
        if name not in self.unwritten:
            self.unwritten[name] = min(proof.any_word().variables)
        return Poly.variable(self.unwritten[name])
