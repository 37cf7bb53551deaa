"""What a kernel must leave, on Python's integers, and the ways in which its arrays may be the same."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

from fpgen.contract.formula import Integers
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


def integer_promise(signature: Signature, manifest: Manifest, operands: Mapping[str, Sequence[Any]]) -> Promise:
    """For a kernel that is no formula. The operands may be the prover's polynomials."""
    assert signature.integer
    factor = manifest.radix if signature.divides_by_radix else 1
    return Promise(signature.arguments[0], 0, signature.integer(operands), factor)


def part_bytes(argument: Argument, manifest: Manifest) -> int:
    return manifest.element_bytes * argument.elements // argument.parts


def aliasings(signature: Signature) -> Iterator[Aliasing]:
    """Starting with none: for a built-in kernel every way, and for a formula each pair of arrays that may be one."""
    arrays = signature.arrays
    separate = {argument.name: argument.name for argument in arrays}

    def may_be_same(first: Argument, second: Argument) -> bool:
        return first.overlaps is not None and first.overlaps == second.overlaps and (first.read or second.read)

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
