"""The kernels that `lanes` adds, and how their elements are stored. Generator and judges start here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.formula import Array, Definition
from fpgen.contract.kernels import Argument, Signature

TARGET = "x86_64"
LANES = 8
LIMB_BITS = 52
VECTOR_BYTES = 64
MOST_BITS = 1024


@dataclass(frozen=True)
class LaneForm:
    """An x8 is `limbs` vectors, the least significant first. Each has one limb of each lane, in a 64-bit word.

    Every limb is below 2^52. A lane's number is below `bound`, and stands for itself over `radix`.
    """

    limbs: int
    bound: int

    @staticmethod
    def of(prime: int) -> "LaneForm":
        """Two spare bits keep a Montgomery product of numbers below 2p under 2p."""
        return LaneForm(ceil_div(prime.bit_length() + 2, LIMB_BITS), 2 * prime)

    @property
    def radix(self) -> int:
        return 1 << (LIMB_BITS * self.limbs)


@dataclass(frozen=True)
class LaneKernel:
    """`signature` is that of one lane. A flag has one bit for each lane, and the bits above those are ignored.

    An array holds one x8 for each element or, where it is ordinary, the eight lanes' scalar arguments end to end.
    """

    signature: Signature
    scalar: str | None  # the kernel that does the same
    reads_ordinary: bool = False
    writes_ordinary: bool = False

    def is_ordinary(self, argument: Argument) -> bool:
        return self.writes_ordinary if argument.written else self.reads_ordinary


def _conversion(result: str, operand: str) -> Signature:
    signature = Signature.of(
        Definition(f"{result} = {operand}", (Array(result, (result,)),), (), (Array(operand, (operand,)),))
    )
    arguments = tuple(replace(argument, overlaps=None) for argument in signature.arguments)
    return replace(signature, arguments=arguments, summary=f"{result} = {operand}, eight elements", is_built_in=True)


_CONVERSIONS = {
    "x8_load": LaneKernel(_conversion("x", "a"), None, reads_ordinary=True),
    "x8_store": LaneKernel(_conversion("r", "x"), None, writes_ordinary=True),
}


def batched(signatures: Mapping[str, Signature]) -> dict[str, Signature]:
    """The scalar kernels that get a `_many`. With lanes, it calls the kernel `<name>_by8` for each eight."""
    wanted = {name: one for name, one in signatures.items() if name == "mul" or not one.is_built_in}
    return {name: one for name, one in wanted.items() if one.pointers == one.arrays and not one.returns}


def lane_kernels(signatures: Mapping[str, Signature]) -> dict[str, LaneKernel]:
    """What `lanes` adds to these scalar kernels."""
    by_lane = {
        f"x8_{name}": LaneKernel(replace(one, summary=one.summary.replace(" / radix", ""), is_exact=False), name)
        for name, one in signatures.items()
        if one.definition and not (one.is_built_in and one.definition.inouts)
    }
    by_eight = {f"{name}_by8": LaneKernel(one, name, True, True) for name, one in batched(signatures).items()}
    return _CONVERSIONS | by_lane | by_eight
