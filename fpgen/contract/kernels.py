"""The kernels as data: each one's C arguments and what it computes. The generator and its judges both start here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.formula import Array, Definition

SMALL_BOUND = 1 << 20
"""`mul_small` takes any factor below this in every version, and so does a manifest that states no other."""

FACTOR_BOUND = 1 << 32
"""What `mul_small` is built to take: every `uint32_t`."""


class ArgumentKind(Enum):
    """What a kernel's argument is."""

    ELEMENTS = "elements"  # end to end; over F_p^2, each real part before its imaginary part
    WIDE = "wide"  # twice an element's limbs
    FLAG = "flag"  # an `unsigned`, by value
    SMALL = "small"  # a `uint32_t` below the manifest's `small_bound`, by value
    SCALAR = "scalar"  # little-endian bytes
    LIMBS = "limbs"  # of a private routine: any limbs


@dataclass(frozen=True)
class Argument:
    name: str
    kind: ArgumentKind
    read: bool = True
    written: bool = False
    parts: int = 1  # how many numbers it holds
    overlaps: str | None = None  # arrays with the same word here may be one array, unless both are only written
    bits: int = 0  # of a scalar
    is_public: bool = False  # whether an address may depend on it
    limbs: int = 0  # where those are its kind

    @property
    def scalar_bytes(self) -> int:
        return ceil_div(self.bits, 8)

    @property
    def is_pointer(self) -> bool:
        return self.kind not in (ArgumentKind.FLAG, ArgumentKind.SMALL)

    @property
    def elements(self) -> int:
        """The array's length in elements, or 0 if it holds none."""
        return {ArgumentKind.ELEMENTS: self.parts, ArgumentKind.WIDE: 2}.get(self.kind, 0)


def only_flag(arguments: Sequence[Argument]) -> str:
    (name,) = (argument.name for argument in arguments if argument.kind is ArgumentKind.FLAG)
    return name


@dataclass(frozen=True)
class Signature:
    """A kernel is a formula if it can be. Otherwise `integer` gives its one result from its arguments' numbers."""

    arguments: tuple[Argument, ...]
    summary: str
    definition: Definition | None = None
    integer: Callable[[Mapping[str, Sequence[Any]]], Any] | None = None
    divides_by_radix: bool = False  # of `integer`
    is_exact: bool = False  # whether the results are those very integers, and not just right mod p
    is_built_in: bool = True
    returns: bool = False  # whether it gives an `int`, 1 or 0

    @property
    def arrays(self) -> list[Argument]:
        return [argument for argument in self.arguments if argument.elements or argument.limbs]

    @property
    def pointers(self) -> list[Argument]:
        """Its arrays, and its scalars."""
        return [argument for argument in self.arguments if argument.is_pointer]

    @property
    def elements(self) -> int:
        """In all its arrays."""
        return sum(argument.elements for argument in self.arguments)

    @staticmethod
    def of(definition: Definition) -> "Signature":
        """A user's formula. `in` arrays may be the same, and an `out` may be any `in` of its length."""

        def arrays(group: Sequence[Array], read: bool, written: bool) -> list[Argument]:
            lengths = {array.name: len(array.elements) * definition.degree for array in group}
            return [
                Argument(name, ArgumentKind.ELEMENTS, read, written, parts, name if read and written else str(parts))
                for name, parts in lengths.items()
            ]

        arguments = (
            *arrays(definition.outs, read=False, written=True),
            *arrays(definition.inouts, read=True, written=True),
            *arrays(definition.ins, read=True, written=False),
            *(
                Argument(name, ArgumentKind.SCALAR, bits=bits, is_public=name in definition.public)
                for name, bits in definition.scalars
            ),
            *(Argument(flag, ArgumentKind.FLAG) for flag in definition.flags),
        )
        groups = (*definition.outs, *definition.inouts, *definition.ins)
        layouts = [f"{array.name} = [{', '.join(array.elements)}]" for array in groups]
        layouts += [
            f"{name} of {bits} bits, little-endian{', public' if name in definition.public else ''}"
            for name, bits in definition.scalars
        ]
        returned = f"; returns 1 if {definition.returns}, else 0" if definition.returns else ""
        over = "; each in F_p^2, real part first" if definition.over == "fp2" else ""
        summary = (", ".join(layouts) + over + returned).removeprefix("; ")
        return Signature(arguments, summary, definition, is_built_in=False, returns=bool(returned))


def _formula(summary: str, body: str, names: str, *, changed: str = "", flags: str = "", over: str = "fp") -> Signature:
    """`names` are its arrays in order, of one element each. Any may be the same. One with a flag only selects."""
    arrays = [Array(name, (name,)) for name in names.split()]
    inouts = tuple(array for array in arrays if array.name in changed.split())
    outs = () if inouts else (arrays[0],)
    ins = tuple(arrays[len(outs) + len(inouts) :])
    signature = Signature.of(Definition(body, outs, inouts, ins, tuple(flags.split()), over))
    arguments = tuple(replace(one, overlaps="any") if one.elements else one for one in signature.arguments)
    return replace(signature, arguments=arguments, summary=summary, is_built_in=True, is_exact=bool(flags))


_R = Argument("r", ArgumentKind.ELEMENTS, read=False, written=True, overlaps="any")
_A, _B = (Argument(name, ArgumentKind.ELEMENTS, overlaps="any") for name in "ab")
_W = Argument("w", ArgumentKind.WIDE, read=False, written=True)

KERNELS: dict[str, Signature] = {
    "add": _formula("r = a + b mod p", "r = a + b", "r a b"),
    "sub": _formula("r = a - b mod p", "r = a - b", "r a b"),
    "neg": _formula("r = -a mod p", "r = -a", "r a"),
    "mul_wide": Signature((_W, _A, _B), "w = a * b, exactly", integer=lambda x: x["a"][0] * x["b"][0], is_exact=True),
    "sqr_wide": Signature((_W, _A), "w = a^2, exactly", integer=lambda x: x["a"][0] * x["a"][0], is_exact=True),
    "redc": Signature(
        (_R, Argument("w", ArgumentKind.WIDE)),
        "r = w / radix mod p",
        integer=lambda x: x["w"][0],
        divides_by_radix=True,
    ),
    "mul": _formula("r = a * b / radix mod p", "r = a*b", "r a b"),
    "sqr": _formula("r = a^2 / radix mod p", "r = a^2", "r a"),
    "mul_small": Signature(
        (_R, _A, Argument("k", ArgumentKind.SMALL)), "r = a * k mod p", integer=lambda x: x["a"][0] * x["k"][0]
    ),
    "cswap": _formula("swap a and b if flag is not zero", "cswap(a, b, flag)", "a b", changed="a b", flags="flag"),
    "cmov": _formula("r = a if flag is not zero", "r = select(flag, a, r)", "r a", changed="r", flags="flag"),
    "half": _formula("r = a / 2 mod p", "r = a/2", "r a"),
    "select": _formula("r = a if flag is not zero, else b", "r = select(flag, a, b)", "r a b", flags="flag"),
    "fp2_add": _formula("r = a + b in F_p[i]", "r = a + b", "r a b", over="fp2"),
    "fp2_sub": _formula("r = a - b in F_p[i]", "r = a - b", "r a b", over="fp2"),
    "fp2_neg": _formula("r = -a in F_p[i]", "r = -a", "r a", over="fp2"),
    "fp2_conj": _formula("r = the conjugate of a in F_p[i]", "r = conj(a)", "r a", over="fp2"),
    "fp2_mul": _formula("r = a * b / radix in F_p[i]", "r = a*b", "r a b", over="fp2"),
    "fp2_sqr": _formula("r = a^2 / radix in F_p[i]", "r = a^2", "r a", over="fp2"),
}


def usual_nonresidue(prime: int) -> int | None:
    """i^2, where a spec gives none: -1, if that is no square."""
    return -1 if prime % 4 == 3 else None


def kernels_for(nonresidue: int | None) -> tuple[str, ...]:
    """The built-in kernels that a field can have."""
    over_fp2 = {name for name, one in KERNELS.items() if one.definition and one.definition.over == "fp2"}
    return tuple(name for name in KERNELS if nonresidue is not None or name not in over_fp2)
