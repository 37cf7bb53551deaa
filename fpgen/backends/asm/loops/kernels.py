"""The looped kernels, each written once as passes and calls, with the claims that prove it."""

from collections.abc import Callable

from fpgen.backends.asm.loops.writer import COMPLEMENT, Array, Writer, complement
from fpgen.compiler.field import Field

_R, _A, _B, _W = map(Array, "rabw")

Builder = Callable[[Writer], None]


def _whole(code: Writer, name: str) -> str:
    return f"{name}[0:{code.words}]"


def _power(code: Writer, more_words: int = 0) -> str:
    return f"2^{(code.words + more_words) * code.field.word_bits}"


def _add_p_if_negative(code: Writer, value: str, after_subtraction: bool) -> None:
    """r holds the low words of `value`, which lies between -p and p."""
    low, mask = code.named("d", _R), f"d[{code.words}]"
    code.claim(f"d[0:{code.words + 1}] = {value} mod {_power(code, 1)}")
    code.title("If that is negative, subtract the complement of p")
    code.correct(_R, after_subtraction, mask)
    result = code.named("e", _R)
    code.claim(f"{result} = {low} - ({mask} ? {complement(code.field):#x} : 0) mod {_power(code)}")
    code.claim(f"{result} <= p - 1")


def _add(code: Writer) -> None:
    raised = code.buffer(code.words)
    code.find_complement()
    code.title("Add b and the complement of p")
    code.chain(raised, _B, Array(COMPLEMENT), subtract=False)
    name = code.named("t", raised)
    code.claim(f"{name} = {_whole(code, 'b')} + {complement(code.field):#x}")
    code.title("Add a, which carries unless a + b - p is negative")
    code.chain(_R, _A, raised, subtract=False)
    _add_p_if_negative(code, f"{_whole(code, 'a')} + {name} - {_power(code)}", after_subtraction=False)


def _sub(code: Writer) -> None:
    code.find_complement()
    code.title("Subtract")
    code.chain(_R, _A, _B, subtract=True)
    _add_p_if_negative(code, f"{_whole(code, 'a')} - {_whole(code, 'b')}", after_subtraction=True)


def _neg(code: Writer) -> None:
    zero = code.buffer(code.words)
    code.clear(zero)
    code.call("sub", _R, zero, _A)


def _mul_wide(code: Writer) -> None:
    code.product(_W, reduces=False)
    code.claim(f"{code.named('t', _W, 2 * code.words)} = {_whole(code, 'a')}*{_whole(code, 'b')}")


def _montgomery_product(code: Writer) -> None:
    """With the complement as its modulus, the sum never outgrows an element's words, and `sub` can finish it."""
    quotient = code.buffer(2 * code.words)
    high = quotient.after(code.words)
    code.keep("r")
    code.find_complement()
    code.title("Add to a * b the multiple q of radix - p that clears its low half, and keep q there")
    code.product(quotient, reduces=True)
    t, q, product = code.named("t", high), code.named("q", quotient), f"{_whole(code, 'a')}*{_whole(code, 'b')}"
    code.claim(f"{t}*{_power(code)} = {product} + {q}*{complement(code.field):#x}")
    code.title("The high half less q is (a * b - q * p) / radix")
    code.call("sub", _R, high, quotient)


def _montgomery_redc(code: Writer) -> None:
    """The low half times the plain number 1, and the high half added."""
    low = code.buffer(code.words)
    code.keep("r")
    code.keep("w")
    code.claim(f"w[{code.words}:{2 * code.words}] <= p - 1")
    code.clear(low, first_word=1)
    code.call("mul", low, _W, low)
    code.call("add", _R, low, _W.after(code.words))


def _product_then_redc(code: Writer) -> None:
    wide = code.buffer(2 * code.words)
    code.keep("r")
    code.call("mul_wide", wide, _A, _B)
    code.call("redc", _R, wide)


SELECTIONS: dict[str, Builder] = {
    "cswap": lambda code: code.choose(_A, _B, _A, other=_B),
    "cmov": lambda code: code.choose(_R, _A, _R),
    "select": lambda code: code.choose(_R, _A, _B),
}
"""These serve any bound and any reduction."""


def builders(field: Field) -> dict[str, Builder]:
    """For a field whose elements are below p. Its other kernels are as long as an element, or call these."""
    montgomery: dict[str, Builder] = {"mul": _montgomery_product, "redc": _montgomery_redc}
    return {
        "add": _add,
        "sub": _sub,
        "neg": _neg,
        "mul_wide": _mul_wide,
        "sqr_wide": lambda code: code.call("mul_wide", _W, _A, _A),
        "mul": _product_then_redc,
        "sqr": lambda code: code.call("mul", _R, _A, _A),
        **SELECTIONS,
        **(montgomery if field.reduction == "montgomery" else {}),
    }
