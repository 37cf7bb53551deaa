"""What each straight-line routine of an inversion must do, as equations that hold for all words that it is given.

Some equations speak of numbers on the way, which the hints point out. Any numbers that satisfy them will do.
"""

from collections.abc import Mapping

from fpgen.contract.inversion import Kind, RunSlot, Sizes
from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import Manifest
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.algebra.proof import Proof
from fpgen.judge.prove.claims import prove_claim
from fpgen.judge.prove.hints import Recorder
from fpgen.judge.prove.inversion.steps import prove_divsteps
from fpgen.judge.prove.symbolic.run import Outcome
from fpgen.judge.prove.symbolic.terms import Unproved
from fpgen.judge.prove.words import Words, number_of

_MATRIX = ((RunSlot.FF, RunSlot.FG), (RunSlot.GF, RunSlot.GG))


def prove_routine(kind: Kind, manifest: Manifest, outcome: Outcome, recorder: Recorder) -> None:
    sizes, word_bits = Sizes(manifest.prime, manifest.limb_bits).of(kind), ISAS[manifest.target].word_bits
    if kind in ("divsteps", "batch"):
        (before,), (after,) = outcome.inputs.values(), outcome.outputs.values()
        prove_divsteps(kind == "divsteps", sizes, word_bits, before, after)
        return
    proof, witnesses = Proof(word_bits, recorder.named), dict[str, Poly]()
    if kind == "enter":
        proof.facts.add_between(number_of(proof, tuple(outcome.inputs["a"])), 0, manifest.bound - 1)
    for claim in recorder.claims:
        witnesses |= prove_claim(proof, claim, manifest.prime)
    proof.facts.is_closed = True
    contract = _Contract(proof, sizes, outcome, witnesses)
    try:
        match kind:
            case "enter":
                contract.enter()
            case "pack":
                contract.pack()
            case "first_merge" | "merge" | "last_merge":
                contract.merge(is_first=kind == "first_merge", is_last=kind == "last_merge")
            case "combine" | "combine_low" | "combine_mod_p":
                contract.combine(reduces=kind == "combine_mod_p")
            case "sign_row":
                contract.sign_row()
    except Unproved as error:
        raise Unproved(f"what it leaves is not shown to be its result: {error}") from None


class _Contract:
    def __init__(self, proof: Proof, sizes: Sizes, outcome: Outcome, witnesses: Mapping[str, Poly]) -> None:
        self._proof, self._sizes, self._outcome, self._witnesses = proof, sizes, outcome, witnesses
        self._bits, self._limb = sizes.limb_bits, sizes.limb_bits // proof.word_bits
        self._radix = 1 << sizes.limb_bits

    def _words(self, words: Words, limb: int | None) -> Words:
        return words if limb is None else words[limb * self._limb : (limb + 1) * self._limb]

    def _given(self, array: str, limb: int | None = None) -> Poly:
        return number_of(self._proof, self._words(tuple(self._outcome.inputs[array]), limb))

    def _left(self, array: str, limb: int | None = None) -> Poly:
        return number_of(self._proof, self._words(tuple(self._outcome.outputs[array]), limb))

    def _witness(self, name: str, bits: int | None = None) -> Poly:
        """It is held to that many bits."""
        if name not in self._witnesses:
            raise Unproved(f"no hint points out {name}")
        if bits is not None:
            self._proof.at_most(Poly.of(0), self._witnesses[name])
            self._proof.at_most(self._witnesses[name], Poly.of((1 << bits) - 1))
        return self._witnesses[name]

    def _wrapped(self, name: str, value: Poly, bits: int) -> Poly:
        """value mod 2^bits."""
        self._proof.congruent(witness := self._witness(name, bits), value, 1 << bits)
        return witness

    def _cut(self, number: Poly, bits: int) -> tuple[Poly, Poly]:
        """number mod 2^bits, and number >> bits."""
        numbers = self._proof.numbers
        low, high = map(numbers.grouped, self._proof.variables.split(numbers.flattened(number), bits))
        return low, high

    def _top_bit(self, array: str, limb: int) -> Poly:
        word = self._words(tuple(self._outcome.inputs[array]), limb)[-1]
        return self._cut(number_of(self._proof, (word,)), self._proof.word_bits - 1)[1]

    def _keeps_balance(self) -> None:
        if self._outcome.inputs["run"][RunSlot.BALANCE] is not self._outcome.outputs["run"][RunSlot.BALANCE]:
            raise Unproved("it changes the balance")

    def enter(self) -> None:
        proof, prime, g = self._proof, self._sizes.prime, self._witness("reduced")
        proof.at_most(g, Poly.of(prime - 1))
        proof.at_most(Poly.of(0), g)
        proof.congruent(g, self._given("a"), prime)
        proof.equal(self._left("g"), g + self._sizes.bias)

    def pack(self) -> None:
        self._keeps_balance()
        self._packs(self._given("f", 0), self._given("g", 0))
        for row, slots in enumerate(_MATRIX):
            for column, slot in enumerate(slots):
                self._proof.equal(self._left("run", slot), Poly.of(int(row == column)))

    def _packs(self, f: Poly, g: Poly) -> None:
        proof, steps, (first, second) = self._proof, self._sizes.run_steps, self._sizes.packed_ones
        proof.equal(self._left("run", RunSlot.LOW_F), f)
        proof.equal(self._left("run", RunSlot.LOW_G), g)
        for name, source, target, one in (
            ("f", RunSlot.LOW_F, RunSlot.HALF_F, first),
            ("g", RunSlot.LOW_G, RunSlot.G, second),
        ):
            word = number_of(proof, (self._outcome.outputs["run"][source * self._limb],))
            low = self._cut(self._wrapped(f"start_{name}", word + self._sizes.low_lift, proof.word_bits), steps)[0]
            proof.equal(self._left("run", target), (self._cut(low, 1)[1] if target is RunSlot.HALF_F else low) + one)

    def _row(self, row: int) -> tuple[Poly, Poly]:
        sizes, slot, halved = self._sizes, (RunSlot.HALF_F, RunSlot.G)[row], 1 - row
        name, packed = slot.name.lower(), self._given("run", slot) + (sizes.lift(row) >> halved)
        lifted, upper = self._wrapped(f"lifted_{name}", packed, self._bits), self._witness(f"upper_{name}")
        self._proof.equal(upper, self._cut(lifted, sizes.low_field - halved)[1])
        (middle, top), (less, more) = self._cut(upper, sizes.run_steps + 1), sizes.unlifts(row)
        first, second = middle - less, top * (1 << sizes.squeeze) - more
        return self._wrapped(f"{name}_0", first, self._bits), self._wrapped(f"{name}_1", second, self._bits)

    def merge(self, is_first: bool, is_last: bool) -> None:
        self._keeps_balance()
        rows = [self._row(row) for row in range(2)]
        if not is_last:
            f, g = self._given("run", RunSlot.LOW_F), self._given("run", RunSlot.LOW_G)
            scaled = [self._wrapped(f"scaled_{name}", u * f + v * g, self._bits) for name, (u, v) in zip("fg", rows)]
            self._packs(*(self._cut(one, self._sizes.run_steps)[1] for one in scaled))
        for (u, v), slots in zip(rows, _MATRIX):
            for column, slot in enumerate(slots):
                above, below = (self._given("run", old[column]) for old in _MATRIX)
                entry = (u, v)[column] if is_first else u * above + v * below
                self._proof.congruent(self._left("run", slot), entry, self._radix)

    def combine(self, reduces: bool) -> None:
        """Either method gives the result, with `excess` times the bias over 2^shift in the place of the bias."""
        sizes, method = self._sizes, self._by_lifts if "lifted_x" in self._witnesses else self._by_flips
        quotient, excess, shift = method(reduces)
        top_bits = self._bits * (1 + (shift == self._bits))  # only these are changed when the bias is set right
        low, high = self._cut(quotient, start := sizes.limbs * self._bits - top_bits)
        top = self._wrapped("top", high - excess * (sizes.bias >> (start + shift)), top_bits)
        self._proof.congruent(self._left("r"), low + top * (1 << start) + sizes.bias, 2 * sizes.bias)

    def _by_flips(self, reduces: bool) -> tuple[Poly, Poly, int]:
        """With its bits flipped, x + bias is -x - 1 + bias. So each term is the product, plus `size` times the bias."""
        proof, sizes, total, excess = self._proof, self._sizes, Poly(), Poly()
        scale = 1 << (self._bits - sizes.shift(reduces)) if reduces else 1
        for index, name in enumerate("xy"):
            factor, number, sign = self._given("row", index), self._given(name), self._top_bit("row", index)
            magnitude = self._wrapped(f"size_{name}", factor - factor * sign * 2, sizes.batch_steps + 1)
            proof.equal(size := self._witness(f"scaled_{name}"), magnitude * scale)
            flipped = self._witness(f"flipped_{name}")
            proof.equal(flipped, number + sign * (2 * sizes.bias - 1) - sign * number * 2)
            total, excess = total + size * flipped + size * sign, excess + size
        if not reduces:
            proof.equal(self._witness("total"), total)
            return self._cut(self._witness("total"), sizes.batch_steps)[1], excess, sizes.batch_steps
        proof.equal(self._witness("total") * self._radix, total + self._witness("quotient", self._bits) * sizes.prime)
        return self._witness("total"), excess, self._bits

    def _by_lifts(self, reduces: bool) -> tuple[Poly, Poly, int]:
        """(u + K)(x + bias) is u*x + K*(x + bias) + (u + K)*bias - K*bias, and twice the bias wraps round to 0."""
        sizes, shift, length = self._sizes, self._sizes.shift(reduces), self._sizes.limbs * self._bits
        if shift >= self._bits:
            raise Unproved("a lifted factor does not fit a limb")
        u, v = (
            self._wrapped(f"lifted_{name}", self._given("row", at) + (1 << shift), self._bits)
            for at, name in enumerate("xy")
        )
        total = u * self._given("x") + v * self._given("y")
        if reduces:
            low = self._wrapped("low", u * self._given("x", 0) + v * self._given("y", 0), self._bits)
            name, modulus = ("taken", -sizes.prime) if "taken" in self._witnesses else ("quotient", sizes.prime)
            cancelling = self._wrapped("cancelling", low * pow(-modulus, -1, self._radix), self._bits)
            total += self._wrapped(name, cancelling, shift) * modulus
        quotient = self._cut(self._wrapped("total", total, length + self._bits), shift)[1]
        for name in "xy":
            quotient = self._wrapped(f"less_{name}", quotient - self._given(name), length)
        return quotient, u + v, shift

    def sign_row(self) -> None:
        one, word = 1 << self._sizes.batch_steps, number_of(self._proof, (self._outcome.inputs["f"][0],))
        is_negative = self._cut(self._cut(word, 2)[0], 1)[1]
        self._proof.congruent(self._left("row", 0), one - is_negative * (2 * one), self._radix)
        self._proof.equal(self._left("row", 1), Poly.of(one))
