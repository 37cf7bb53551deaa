"""Names that can prefix C symbols and name a folder."""

import re
import unicodedata

from fpgen.base.errors import InputError
from fpgen.contract.kernels import KERNELS, OTHER_SYMBOLS
from fpgen.spec.wording import quoted

MAX_NAME_LENGTH = 64

_KEYWORDS = """
    _Alignas _Alignof _Atomic _Bool _Complex _Generic _Imaginary _Noreturn _Static_assert _Thread_local
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t char8_t class
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch
    template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile
    wchar_t while xor xor_eq
"""
# A generated <name>.h on the include path would hide these.
_HEADERS = "cpuid features intrin stddef stdint stdio stdlib string strings"
_RESERVED = frozenset((_KEYWORDS + _HEADERS).split())


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        cause = "is not a C identifier (letters, digits and _, with no digit first)"
    elif len(name) > MAX_NAME_LENGTH:
        cause = f"is longer than {MAX_NAME_LENGTH} characters"
    elif name in _RESERVED:
        cause = "is a keyword or a standard header of C or C++"
    else:
        return name
    raise InputError(f"the name {quoted(name)} {cause}; use one such as '{identifier_from(name)}'")


def check_symbol(what: str, name: str) -> str:
    """A formula's or a constant's name, which follows the field's in a C symbol."""
    if not re.fullmatch(rf"[A-Za-z][A-Za-z0-9_]{{0,{MAX_NAME_LENGTH - 1}}}", name):
        raise InputError(
            f"{quoted(name)} cannot name a {what}; "
            f"use a letter, then letters, digits and _, up to {MAX_NAME_LENGTH} in all"
        )
    if name in KERNELS or name in OTHER_SYMBOLS:
        taken = "kernel" if name in KERNELS else "helper"
        raise InputError(
            f"the {what}'s name {name} collides with the {taken} of that name; use another, such as my_{name}"
        )
    return name


def check_argument(name: str) -> str:
    if name in _KEYWORDS.split():
        raise InputError(f"the argument {name} is a keyword of C or C++; use another name, such as {name}_")
    return name


def identifier_from(text: str) -> str:
    """A valid name that resembles `text`."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text[:256]) if not unicodedata.combining(c))
    name = re.sub(r"[^A-Za-z0-9_]+", "_", letters).strip("_") or "field"
    if name[0].isdigit():
        name = "p" + name
    return f"{name}_field" if name in _RESERVED else name[:MAX_NAME_LENGTH]
