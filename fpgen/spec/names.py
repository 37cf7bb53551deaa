"""Names that can prefix C symbols and name a folder."""

import re
import unicodedata

from fpgen.base.errors import InputError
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
# A generated <name>.h on the include path would hide these: those of C, of POSIX, and some that those include.
_HEADERS = """
    assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign stdarg stdatomic
    stdbit stdbool stdckdint stdcountof stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar
    wctype
    aio cpio devctl dirent dlfcn endian fcntl fmtmsg fnmatch ftw glob grp iconv langinfo libgen libintl monetary mqueue
    ndbm netdb nl_types poll pthread pwd regex sched search semaphore spawn strings stropts syslog tar termios trace
    ucontext ulimit unistd utime utmpx wordexp
    alloca arm_acle arm_neon cpuid features getopt immintrin intrin malloc memory newlib windows x86intrin xlocale
"""
# This list never grows. A spec may already use a later name for something of its own, and then its meaning wins.
_FIRST_KERNELS = """
    add sub neg mul_wide sqr_wide redc mul sqr mul_small cswap cmov half select
    fp2_add fp2_sub fp2_neg fp2_conj fp2_mul fp2_sqr
""".split()  # noqa: SIM905
_FIRST_OTHERS = """
    from_bytes to_bytes from_be_bytes to_be_bytes reduce_bytes from_uint is_zero equal is_odd inv batch_inv pow sqrt
    is_square fp2_equal fp2_inv fp2_sqrt fp2_is_square one modulus_bytes
    limb element fp2 BITS BYTES LIMBS LIMB_BITS selftest cpu_supported complement_table
    x8 x8_supported x8_load x8_store x8_add x8_sub x8_neg x8_mul x8_sqr mul_many
""".split()  # noqa: SIM905


def _is_reserved(name: str) -> bool:
    """File names have no letter case on macOS and Windows."""
    return name in _KEYWORDS.split() or name.lower() in _HEADERS.split()


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        cause = "is not a C identifier (letters, digits and _, with no digit first)"
    elif len(name) > MAX_NAME_LENGTH:
        cause = f"is longer than {MAX_NAME_LENGTH} characters"
    elif _is_reserved(name):
        cause = "is a keyword or a standard header of C, C++ or POSIX"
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
    if name in _FIRST_KERNELS or name in _FIRST_OTHERS:
        taken = "kernel" if name in _FIRST_KERNELS else "helper"
        raise InputError(
            f"the {what}'s name {name} collides with the {taken} of that name; use another, such as my_{name}"
        )
    return name


def check_constant(name: str) -> str:
    return check_symbol("constant", name) if is_exported(name) else name


def is_exported(constant: str) -> bool:
    """One that has a kernel's name, as `half` has, serves formulas alone."""
    return constant not in _FIRST_KERNELS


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
    return f"{name}_field" if _is_reserved(name) else name[:MAX_NAME_LENGTH]
