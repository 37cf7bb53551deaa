"""From a kernel's run to its promise, which comes from the manifest and never from a hint."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from fpgen.contract.kernels import ArgumentKind, only_flag
from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import Manifest
from fpgen.contract.reference import Aliasing, Promise, integer_promise
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.algebra.proof import Proof
from fpgen.judge.prove.claims import prove_claim
from fpgen.judge.prove.hints import Recorder
from fpgen.judge.prove.inversion.routines import prove_routine
from fpgen.judge.prove.steps import prove_steps
from fpgen.judge.prove.symbolic.run import Outcome
from fpgen.judge.prove.symbolic.terms import Unproved
from fpgen.judge.prove.words import flag_cases, number_of, parts_of


def prove_result(kernel: str, manifest: Manifest, outcome: Outcome, recorder: Recorder) -> None:
    signature = manifest.signature(kernel)
    if (primitive := manifest.record(kernel).primitive) and primitive.of_inversion:
        prove_routine(primitive.of_inversion, manifest, outcome, recorder)
    elif signature.definition and signature.is_exact:
        _prove_exchange(kernel, manifest, outcome)
    elif signature.definition and (recorder.steps or not signature.is_built_in):
        prove_steps(kernel, manifest, outcome, recorder)
    else:
        _prove_whole(kernel, manifest, outcome, recorder)


def reads_before_writing(accesses: Iterable[tuple[str, int, bool]], aliasing: Aliasing) -> bool:
    """Whether each read would see the same word if these arguments were one array, so that one proof serves both."""
    last_writer: dict[tuple[str, int], str] = {}
    for name, offset, is_write in accesses:
        if is_write:
            last_writer[aliasing[name], offset] = name
        elif last_writer.get((aliasing[name], offset), name) != name:
            return False
    return True


def _prove_whole(kernel: str, manifest: Manifest, outcome: Outcome, recorder: Recorder) -> None:
    signature, proof = manifest.signature(kernel), Proof(ISAS[manifest.target].word_bits, recorder.named)
    operands: dict[str, list[Poly]] = {}
    for argument in (argument for argument in signature.arguments if argument.read):
        operands[argument.name] = [number_of(proof, part) for part in parts_of(outcome.inputs, argument)]
        for number in operands[argument.name] if argument.elements else ():
            limit = manifest.wide_bound if argument.kind is ArgumentKind.WIDE else manifest.bound
            proof.facts.add_between(number, 0, limit - 1)  # the one assumption: the caller keeps the contract
    for claim in recorder.claims:
        prove_claim(proof, claim, manifest.prime)
    if signature.integer:
        promises = [integer_promise(signature, manifest, operands)]
    else:
        promises = _formula_promises(kernel, manifest, operands, _Fractions(manifest.radix, {}))
    for promise in promises:
        result = number_of(proof, parts_of(outcome.outputs, promise.argument)[promise.index])
        try:
            if signature.is_exact:
                proof.equal(result, promise.value)
            else:
                proof.at_most(result, Poly.of(manifest.bound - 1))
                proof.congruent(result * promise.factor, promise.value, manifest.prime)
        except Unproved as error:
            name = promise.argument.name
            raise Unproved(f"what it leaves in {name} is not shown to be its result: {error}") from None


def _prove_exchange(kernel: str, manifest: Manifest, outcome: Outcome) -> None:
    """A formula that only selects, word by word and with no hint."""
    signature = manifest.signature(kernel)
    arrays, flag = [argument.name for argument in signature.arrays if argument.read], only_flag(signature.arguments)
    for proof, is_set, flags in flag_cases(outcome.inputs[flag][0], ISAS[manifest.target].word_bits):
        for index in range(len(outcome.inputs[arrays[0]])):
            operands = {name: [proof.translate(outcome.inputs[name][index])] for name in arrays}
            for promise in _formula_promises(kernel, manifest, operands, _Fractions(1, {flag: is_set})):
                name = promise.argument.name
                try:
                    proof.equal(proof.translate(outcome.outputs[name][index]), promise.value)
                except Unproved:
                    raise Unproved(f"word {index} of {name} may be wrong for {flags}") from None


class _Fraction(NamedTuple):
    """A polynomial in stored numbers, over a power of the radix."""

    poly: Poly
    power: int


class _Fractions:
    def __init__(self, radix: int, flags: Mapping[str, bool]) -> None:
        self.radix, self._flags = radix, flags

    def over(self, x: _Fraction, power: int) -> Poly:
        return x.poly * self.radix ** (power - x.power)

    def constant(self, value: int) -> _Fraction:
        return _Fraction(Poly.of(value), 0)

    def add(self, x: _Fraction, y: _Fraction) -> _Fraction:
        power = max(x.power, y.power)
        return _Fraction(self.over(x, power) + self.over(y, power), power)

    def subtract(self, x: _Fraction, y: _Fraction) -> _Fraction:
        return self.add(x, _Fraction(-y.poly, y.power))

    def multiply(self, x: _Fraction, y: _Fraction) -> _Fraction:
        return _Fraction(x.poly * y.poly, x.power + y.power)

    def select(self, flag: str, if_true: _Fraction, if_false: _Fraction) -> _Fraction:
        return if_true if self._flags[flag] else if_false


def _formula_promises(
    kernel: str, manifest: Manifest, operands: Mapping[str, list[Poly]], ring: _Fractions
) -> list[Promise]:
    """For a built-in formula, which is small enough to multiply out."""
    inputs = {name: [_Fraction(part, 1) for part in parts] for name, parts in operands.items()}
    results = manifest.formula(kernel).evaluate(ring, inputs)
    return [
        Promise(argument, index, ring.over(result, max(result.power, 1)), ring.radix ** max(result.power - 1, 0))
        for argument in manifest.signature(kernel).arrays
        for index, result in enumerate(results.get(argument.name, ()))
    ]
