"""What a kernel must leave, on Python's integers, and the ways in which its arrays may be the same."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product, repeat
from typing import Any

from fpgen.contract.formula import Integers, Pair
from fpgen.contract.formula.interpreter import evaluate
from fpgen.contract.kernels import Argument, ArgumentKind, Signature
from fpgen.contract.manifest import Manifest

Aliasing = dict[str, str]
"""For each array argument, the first argument that is the same array."""


@dataclass(frozen=True)
class Promise:
    """Part `index` of an output, times `factor`, is `value`: exactly, or mod p and below the bound."""

    argument: Argument
    index: int
    value: Any
    factor: int = 1


def promises(kernel: str, manifest: Manifest, operands: Mapping[str, Sequence[int]]) -> list[Promise]:
    """An operand is a list of its parts, as they are stored."""
    signature = manifest.signature(kernel)
    if signature.integer:
        return [integer_promise(signature, manifest, operands)]
    if manifest.is_program(kernel):
        return program_results(kernel, manifest, operands)[0]
    modulus, radix = (1 << (8 * manifest.element_bytes), 1) if signature.is_exact else (manifest.prime, manifest.radix)
    flags = {one.name: int(operands[one.name][0] != 0) for one in signature.arguments if one.kind is ArgumentKind.FLAG}
    unscale = pow(radix, -1, modulus)
    numbers = {name: [part * unscale for part in parts] for name, parts in operands.items()}
    results = manifest.formula(kernel).evaluate(Integers(modulus, flags), numbers)
    return [
        Promise(argument, index, (value * radix) % modulus)
        for argument in signature.arrays
        for index, value in enumerate(results.get(argument.name, ()))
    ]


def program_results(
    kernel: str, manifest: Manifest, operands: Mapping[str, Sequence[int]]
) -> tuple[list[Promise], int | None]:
    """With what it must return."""
    procedure, prime, radix = manifest.meaning(kernel).procedure, manifest.prime, manifest.radix
    definition, degree, unscale = procedure.definition, procedure.definition.degree, pow(radix, -1, prime)
    inputs: dict[str, Pair[int] | bool] = {flag: operands[flag][0] != 0 for flag in definition.flags}
    for array in (*definition.inouts, *definition.ins):
        parts = [(part * unscale) % prime for part in operands[array.name]]
        inputs |= dict(zip(array.elements, map(Pair, parts[::degree], parts[1::2] if degree == 2 else repeat(0))))
    results = evaluate(procedure, inputs, {name: operands[name][0] for name, _ in definition.scalars})
    found = [
        Promise(argument, index, (part * radix) % prime)
        for argument, array in zip(manifest.signature(kernel).arrays, (*definition.outs, *definition.inouts))
        for index, part in enumerate(part for name in array.elements for part in results[name][:degree])
    ]
    return found, int(results[definition.returns]) if definition.returns else None


def integer_promise(signature: Signature, manifest: Manifest, operands: Mapping[str, Sequence[Any]]) -> Promise:
    """For a kernel that is no formula. The operands may be the prover's polynomials."""
    assert signature.integer
    factor = manifest.radix if signature.divides_by_radix else 1
    return Promise(signature.arguments[0], 0, signature.integer(operands), factor)


def part_bytes(argument: Argument, manifest: Manifest) -> int:
    return argument.scalar_bytes or manifest.element_bytes * argument.elements // argument.parts


def may_be_same(first: Argument, second: Argument) -> bool:
    return first.overlaps is not None and first.overlaps == second.overlaps and (first.read or second.read)


def aliasings(signature: Signature) -> Iterator[Aliasing]:
    """Starting with none: for a built-in kernel every way, and for a formula each pair of arrays that may be one."""
    arrays = signature.arrays
    separate = {argument.name: argument.name for argument in arrays}

    if not signature.is_built_in:
        yield separate
        yield from (
            separate | {second.name: first.name}
            for first, second in combinations(arrays, 2)
            if may_be_same(first, second)
        )
        return
    choices = [
        [argument.name, *(other.name for other in arrays[:index] if may_be_same(other, argument))]
        for index, argument in enumerate(arrays)
    ]
    for chosen in product(*choices):
        aliasing = dict(zip(separate, chosen))
        if all(aliasing[first] == first for first in chosen):
            yield aliasing


def describe_aliasing(aliasing: Aliasing) -> str:
    return " and ".join(f"{name} is {first}" for name, first in aliasing.items() if name != first)
