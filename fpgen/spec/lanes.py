"""What `lanes` asks of the rest of a spec."""

from collections.abc import Collection, Mapping

from fpgen.base.errors import InputError
from fpgen.contract.formula import Formula, meaning_of, parse
from fpgen.contract.kernels import Signature
from fpgen.contract.lanes import LIMB_BITS, MOST_BITS, LaneForm, batched

MOST_LIMB_PRODUCTS = 50_000  # in one formula, since on lanes it is always written out whole
_COUNT = "count"


def check_lanes(
    prime: int, nonresidue: int | None, signatures: Mapping[str, Signature], names: Collection[str]
) -> None:
    """`names` are those of the constants and the powers."""
    if prime.bit_length() > MOST_BITS:
        raise InputError(
            f"`lanes` takes primes of up to {MOST_BITS:,} bits, and this has {prime.bit_length():,}; remove the key"
        )
    added = ["x8_load", "x8_store", "x8_supported", "lanes_answer", *(f"x8_{name}" for name in signatures)]
    added += [name + ending for name in batched(signatures) for ending in ("_many", "_by8")]
    if twice := [name for name in added if added.count(name) > 1 or name in signatures or name in names]:
        raise InputError(f"with `lanes`, two things would be named {twice[0]}; rename your formula, constant or power")
    most = MOST_LIMB_PRODUCTS // LaneForm.of(prime).limbs ** 2
    for name, signature in signatures.items():
        if signature.definition and not signature.is_built_in:
            if meaning_of(signature.definition, prime, nonresidue).is_program:
                raise InputError(
                    f"{name} is a program, and `lanes` takes only formulas with no loop, scalar, test or division; "
                    "move it to a spec of its own, use its _unchecked form if it has one, or remove `lanes`"
                )
            if any(argument.name == _COUNT for argument in signature.arguments):
                raise InputError(f"with `lanes`, {name}_many has an argument `{_COUNT}` of its own; rename yours")
            if (products := _products(parse(signature.definition, prime, nonresidue))) > most:
                raise InputError(
                    f"{name} has {products:,} products in F_p, and with `lanes` the limit for this prime is {most:,}; "
                    "split it"
                )


def _products(formula: Formula) -> int:
    """Those by a constant of one limb do not count."""
    operations = formula.operations
    small = {
        index
        for index, one in enumerate(operations)
        if one.operator == "constant"
        and all(min(part, formula.prime - part) >> LIMB_BITS == 0 for part in one.constant)
    }
    count = sum(one.operator == "multiply" and small.isdisjoint(one.operands) for one in operations)
    return count * (3 if formula.definition.degree == 2 else 1)
