"""The C helpers as data. The header, the Rust bindings, the self-test and `fpgen verify` all start here."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple


class Form(Enum):
    """What a helper's parameter is."""

    ELEMENT = "element"
    PAIR = "pair"  # an element of F_p^2
    ELEMENTS = "elements"  # as many as the LENGTH after it says
    ENCODING = "encoding"  # as many bytes as p has
    BYTES = "bytes"  # as many as the LENGTH after it says
    LENGTH = "length"
    UINT64 = "uint64"


class Parameter(NamedTuple):
    name: str
    form: Form
    written: bool = False


@dataclass(frozen=True)
class Helper:
    summary: str
    parameters: tuple[Parameter, ...]  # if one is written, it is the first
    returns_int: bool = False
    needs: tuple[str, ...] = ("mul",)  # kernels
    only_converts: bool = False  # whether it needs them only for a radix other than 1
    is_long: bool = False  # whether it takes as long as an exponentiation

    @property
    def is_over_fp2(self) -> bool:
        return any(parameter.form is Form.PAIR for parameter in self.parameters)


_R, _R2 = (Parameter("r", form, written=True) for form in (Form.ELEMENT, Form.PAIR))
_A, _B = (Parameter(name, Form.ELEMENT) for name in "ab")
_A2, _B2 = (Parameter(name, Form.PAIR) for name in "ab")
_ENCODING, _N = Parameter("bytes", Form.ENCODING), Parameter("n", Form.LENGTH)
_NO_ROOT = "r = one of the square roots of a. If there is none, returns non-zero and sets r to 0."
_RING = ("mul", "add")


def _decoder(order: str) -> Helper:
    summary = f"Reads a {order}-endian number. If it is not below p, returns non-zero and sets r to 0."
    return Helper(summary, (_R, _ENCODING), returns_int=True, only_converts=True)


def _encoder(order: str) -> Helper:
    summary = f"Writes the {order}-endian number below p that a stands for."
    return Helper(summary, (_ENCODING._replace(written=True), _A), only_converts=True)


HELPERS: dict[str, Helper] = {
    "from_bytes": _decoder("little"),
    "to_bytes": _encoder("little"),
    "from_be_bytes": _decoder("big"),
    "to_be_bytes": _encoder("big"),
    "reduce_bytes": Helper(
        "r = any n little-endian bytes, mod p", (_R, Parameter("bytes", Form.BYTES), _N), needs=_RING
    ),
    "from_uint": Helper("r = k mod p", (_R, Parameter("k", Form.UINT64)), needs=_RING),
    "is_zero": Helper("1 if a = 0 mod p, else 0", (_A,), returns_int=True, needs=()),
    "equal": Helper("1 if a = b mod p, else 0", (_A, _B), returns_int=True, needs=()),
    "is_odd": Helper(
        "1 if the number below p that a stands for is odd, else 0", (_A,), returns_int=True, only_converts=True
    ),
    "inv": Helper("r = 1 / a, or 0 if a is 0", (_R, _A), is_long=True),
    "batch_inv": Helper(
        "r[i] = 1 / a[i], or 0 if that is 0, with one inversion. Each array has `count` elements; they do not overlap.",
        (Parameter("r", Form.ELEMENTS, written=True), Parameter("a", Form.ELEMENTS), Parameter("count", Form.LENGTH)),
        is_long=True,
    ),
    "pow": Helper(
        "r = a^exponent, for n little-endian bytes that may be secret. 0^0 is 1.",
        (_R, _A, Parameter("exponent", Form.BYTES), _N),
        is_long=True,
    ),
    "sqrt": Helper(_NO_ROOT, (_R, _A), returns_int=True, is_long=True),
    "is_square": Helper("1 if a is a square, as 0 is, else 0", (_A,), returns_int=True, is_long=True),
    "fp2_equal": Helper("1 if a = b in F_p[i], else 0", (_A2, _B2), returns_int=True, needs=()),
    "fp2_inv": Helper("r = 1 / a in F_p[i], or 0 if a is 0", (_R2, _A2), needs=_RING, is_long=True),
    "fp2_sqrt": Helper(f"In F_p[i], {_NO_ROOT}", (_R2, _A2), returns_int=True, needs=_RING, is_long=True),
    "fp2_is_square": Helper(
        "1 if a is a square in F_p[i], as 0 is, else 0", (_A2,), returns_int=True, needs=_RING, is_long=True
    ),
}

FIRST_HELPERS = ("from_bytes", "to_bytes", "is_zero", "equal", "inv", "sqrt", "is_square")
"""All that a folder can have if its manifest lists no `helpers`."""

EXPORTS = ("one", "modulus_bytes")
"""The constants of every folder whose manifest lists `helpers`."""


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
