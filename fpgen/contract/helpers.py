"""The C helpers as data. The header, the Rust bindings, the self-test and `fpgen verify` all start here."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple


class ParameterForm(Enum):
    """What a helper's parameter is."""

    ELEMENT = "element"
    PAIR = "pair"  # an element of F_p^2
    ELEMENTS = "elements"  # as many as the LENGTH after it says
    PAIRS = "pairs"  # the same
    ENCODING = "encoding"  # as many bytes as p has
    PAIR_ENCODING = "pair encoding"  # twice as many
    BYTES = "bytes"  # as many as the LENGTH after it says
    MEMORY = "memory"  # the same, of any type
    LENGTH = "length"
    FLAG = "flag"
    UINT32 = "uint32"
    UINT64 = "uint64"


class Parameter(NamedTuple):
    name: str
    form: ParameterForm
    written: bool = False
    is_updated: bool = False  # whether it is read before it is written

    @property
    def read(self) -> bool:
        return self.is_updated or not self.written


@dataclass(frozen=True)
class Helper:
    summary: str
    parameters: tuple[Parameter, ...]  # those that are written come first; a constant element has none
    returns_int: bool = False
    needs: tuple[str, ...] = ("mul",)  # kernels
    only_converts: bool = False  # whether it needs them only for a radix other than 1
    is_long: bool = False  # whether it takes as long as an exponentiation

    @property
    def is_constant(self) -> bool:
        return not self.parameters

    @property
    def is_over_fp2(self) -> bool:
        return any(parameter.form in (ParameterForm.PAIR, ParameterForm.PAIRS) for parameter in self.parameters)


_R, _R2 = (Parameter("r", form, written=True) for form in (ParameterForm.ELEMENT, ParameterForm.PAIR))
_A, _B = (Parameter(name, ParameterForm.ELEMENT) for name in "ab")
_A2, _B2 = (Parameter(name, ParameterForm.PAIR) for name in "ab")
_ENCODING, _N = Parameter("bytes", ParameterForm.ENCODING), Parameter("n", ParameterForm.LENGTH)
_PAIR_ENCODING, _EXPONENT = Parameter("bytes", ParameterForm.PAIR_ENCODING), Parameter("exponent", ParameterForm.BYTES)
_FLAG, _COUNT = Parameter("flag", ParameterForm.FLAG), Parameter("count", ParameterForm.LENGTH)
_NO_ROOT = "If there is none, returns non-zero and sets r to 0."
_EACH_INVERSE = "r[i] = 1 / a[i], or 0 if that is 0, with shared inversions. r may be a."
_RING = ("mul", "add")


def _decoder(order: str) -> Helper:
    summary = f"Reads a {order}-endian number. If it is not below p, returns non-zero and sets r to 0."
    return Helper(summary, (_R, _ENCODING), returns_int=True, only_converts=True)


def _encoder(order: str) -> Helper:
    summary = f"Writes the {order}-endian number below p that a stands for."
    return Helper(summary, (_ENCODING._replace(written=True), _A), only_converts=True)


_THIRD_HELPERS = {
    "zero": Helper("The element 0", (), needs=()),
    "copy": Helper("r = a", (_R, _A), needs=()),
    "wipe": Helper(
        "Zeroes memory, even if nothing reads it again.",
        (Parameter("p", ParameterForm.MEMORY, written=True), _N),
        needs=(),
    ),
    "wipe_stack": Helper(
        "Zeroes the scratch registers, and the n bytes of stack below the caller's frame.", (_N,), needs=()
    ),
    "fp2_half": Helper("r = a / 2 in F_p[i]", (_R2, _A2), needs=("half",)),
    "fp2_mul_small": Helper(
        "r = a * k in F_p[i]", (_R2, _A2, Parameter("k", ParameterForm.UINT32)), needs=("mul_small",)
    ),
    "fp2_select": Helper("r = a if flag is not zero, else b", (_R2, _A2, _B2, _FLAG), needs=("select",)),
    "fp2_cswap": Helper(
        "Swaps a and b if flag is not zero.",
        (*(Parameter(name, ParameterForm.PAIR, written=True, is_updated=True) for name in "ab"), _FLAG),
        needs=("cswap",),
    ),
    "fp2_is_zero": Helper("1 if a = 0 in F_p[i], else 0", (_A2,), returns_int=True, needs=()),
    "fp2_pow": Helper(
        "r = a^exponent in F_p[i], for n little-endian bytes that may be secret. 0^0 is 1.",
        (_R2, _A2, _EXPONENT, _N),
        needs=("mul", "fp2_mul"),
        is_long=True,
    ),
    "fp2_batch_inv": Helper(
        f"In F_p[i], {_EACH_INVERSE}",
        (Parameter("r", ParameterForm.PAIRS, written=True), Parameter("a", ParameterForm.PAIRS), _COUNT),
        needs=(*_RING, "fp2_mul"),
        is_long=True,
    ),
    "fp2_from_bytes": Helper(
        "Reads the real and then the imaginary part, as from_bytes does. If either fails, so does this, and r is 0.",
        (_R2, _PAIR_ENCODING),
        returns_int=True,
        only_converts=True,
    ),
    "fp2_to_bytes": Helper(
        "Writes the real and then the imaginary part, as to_bytes does.",
        (_PAIR_ENCODING._replace(written=True), _A2),
        only_converts=True,
    ),
}

HELPERS: dict[str, Helper] = {
    "from_bytes": _decoder("little"),
    "to_bytes": _encoder("little"),
    "from_be_bytes": _decoder("big"),
    "to_be_bytes": _encoder("big"),
    "reduce_bytes": Helper(
        "r = any n little-endian bytes, mod p", (_R, Parameter("bytes", ParameterForm.BYTES), _N), needs=_RING
    ),
    "from_uint": Helper("r = k mod p", (_R, Parameter("k", ParameterForm.UINT64)), needs=_RING),
    "is_zero": Helper("1 if a = 0 mod p, else 0", (_A,), returns_int=True, needs=()),
    "equal": Helper("1 if a = b mod p, else 0", (_A, _B), returns_int=True, needs=()),
    "is_odd": Helper(
        "1 if the number below p that a stands for is odd, else 0", (_A,), returns_int=True, only_converts=True
    ),
    "inv": Helper("r = 1 / a, or 0 if a is 0", (_R, _A), is_long=True),
    "batch_inv": Helper(
        _EACH_INVERSE,
        (Parameter("r", ParameterForm.ELEMENTS, written=True), Parameter("a", ParameterForm.ELEMENTS), _COUNT),
        is_long=True,
    ),
    "pow": Helper(
        "r = a^exponent, for n little-endian bytes that may be secret. 0^0 is 1.",
        (_R, _A, _EXPONENT, _N),
        is_long=True,
    ),
    "sqrt": Helper(f"r = the even square root of a. {_NO_ROOT}", (_R, _A), returns_int=True, is_long=True),
    "is_square": Helper("1 if a is a square, as 0 is, else 0", (_A,), returns_int=True, is_long=True),
    "fp2_equal": Helper("1 if a = b in F_p[i], else 0", (_A2, _B2), returns_int=True, needs=()),
    "fp2_inv": Helper("r = 1 / a in F_p[i], or 0 if a is 0", (_R2, _A2), needs=_RING, is_long=True),
    "fp2_sqrt": Helper(
        f"r = the square root of a in F_p[i] whose first non-zero part is even. {_NO_ROOT}",
        (_R2, _A2),
        returns_int=True,
        needs=_RING,
        is_long=True,
    ),
    "fp2_is_square": Helper(
        "1 if a is a square in F_p[i], as 0 is, else 0", (_A2,), returns_int=True, needs=_RING, is_long=True
    ),
    **_THIRD_HELPERS,
}

FIRST_HELPERS = ("from_bytes", "to_bytes", "is_zero", "equal", "inv", "sqrt", "is_square")
"""All that a folder can have if its manifest lists no `helpers`."""

EXPORTS = ("one", "modulus_bytes")
"""The constants of every folder whose manifest lists `helpers`."""


def is_third_edition(names: Iterable[str] | None) -> bool:
    """Whether a manifest with these `helpers` also promises even roots, `batch_inv` in place, and `_many` always."""
    return not _THIRD_HELPERS.keys().isdisjoint(names or ())


def power_helper(exponent: int) -> Helper:
    """For one of a spec's `powers`."""
    shown = exponent if exponent < 10**12 else hex(exponent)
    return Helper(f"r = a^{shown}", (_R, _A), is_long=True)


def possible_helpers(names: Iterable[str], kernels: Collection[str], radix: int, has_fp2: bool) -> list[str]:
    """Those of `names` that can be written with these kernels."""

    def is_possible(helper: Helper) -> bool:
        has_kernels = set(helper.needs) <= set(kernels) or (helper.only_converts and radix == 1)
        return has_kernels and (has_fp2 or not helper.is_over_fp2)

    return [name for name in names if is_possible(HELPERS[name])]
