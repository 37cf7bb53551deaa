"""The kernels that loop, each written once as passes and calls, with the claims that prove it."""

from collections.abc import Callable

from fpgen.compiler.field import Field
from fpgen.compiler.ir.control import FRAME, BytePlace, Call, Cell, Table
from fpgen.compiler.ir.passes import (
    AddToWord,
    ChainPass,
    ChoosePass,
    CombinePass,
    Comment,
    Correct,
    Fill,
    LoopedKernel,
    Naming,
    ProductPass,
)
from fpgen.contract.inversion import UPDATES, Kind, Sizes
from fpgen.contract.kernels import KERNELS, Signature, only_flag

SELECTIONS = ("cswap", "cmov", "select")
"""These serve any bound and any reduction."""


def complement(field: Field) -> int:
    """The one constant that all kernels share. Subtracting it adds p, once the sum has wrapped round."""
    return field.capacity - field.prime


def quotient_factor(field: Field) -> int:
    """A limb times this, times the complement, cancels that limb."""
    return pow(field.prime, -1, 1 << field.limb_bits)


def words_of(value: int, count: int, bits: int) -> list[int]:
    return [(value >> (index * bits)) % (1 << bits) for index in range(count)]


def has_loops(name: str, field: Field) -> bool:
    """For a field whose elements are below p. Its other kernels are as long as an element, or call these."""
    return name in _BUILDERS and (name != "redc" or field.reduction == "montgomery")


def looped_kernel(name: str, field: Field, keeps_factor: bool) -> LoopedKernel:
    """`keeps_factor` says whether the quotient's factor is in the table."""
    builder = _Builder(KERNELS[name], field, keeps_factor)
    _BUILDERS[name](builder)
    return builder.kernel


def looped_part(kind: Kind, field: Field, keeps_factor: bool, modulus: BytePlace) -> LoopedKernel | None:
    """Of an inversion, if loops make it shorter. `modulus` is for `CombinePass`."""
    sizes = Sizes(field.prime, field.limb_bits)
    builder = _Builder(sizes.signature(kind), field, keeps_factor)
    if kind in UPDATES:
        builder.do(CombinePass(sizes.of(kind), modulus if kind == "combine_mod_p" else None))
    elif kind == "enter" and field.is_lazy and field.limbs <= sizes.limbs:
        _enter(builder, sizes.limbs * field.words_per_limb)
    return builder.kernel if builder.kernel.body else None


class _Builder:
    def __init__(self, signature: Signature, field: Field, keeps_factor: bool) -> None:
        self.field, self.words, self.size = field, field.words, field.words * field.word_bits // 8
        self.cells = {one.name: Cell(one.name, one.is_pointer) for one in signature.arguments}
        self.kernel = LoopedKernel(signature, list(self.cells.values()), [])
        self.do = self.kernel.body.append
        values = words_of(complement(field), field.words, field.word_bits) + (
            [quotient_factor(field)] if keeps_factor else []
        )
        self.complement = BytePlace(Table("complement_table", tuple(values), field.word_bits))

    def __getitem__(self, argument: str) -> BytePlace:
        return BytePlace(self.cells[argument])

    @property
    def flag(self) -> Cell:
        return self.cells[only_flag(self.kernel.signature.arguments)]

    def buffer(self, elements: int = 1) -> BytePlace:
        self.kernel.frame += elements * self.size
        return BytePlace(FRAME, self.kernel.frame - elements * self.size)

    def call(self, kernel: str, *places: BytePlace) -> None:
        self.do(Call(kernel, places))

    def whole(self, name: str, elements: int = 1) -> str:
        return f"{name}[0:{elements * self.words}]"

    def named(self, name: str, place: BytePlace, elements: int = 1) -> str:
        self.do(Naming(self.whole(name, elements), place))
        return self.whole(name, elements)

    def claim(self, text: str) -> None:
        self.do(Comment(text, is_claim=True))

    def power(self, more_words: int = 0) -> str:
        return f"2^{(self.words + more_words) * self.field.word_bits}"


def _add_p_if_negative(code: _Builder, value: str, after_subtraction: bool, array: str = "r") -> None:
    """The array holds the low words of `value`, which lies between -p and p."""
    low, mask = code.named("d", code[array]), f"d[{code.words}]"
    code.claim(f"d[0:{code.words + 1}] = {value} mod {code.power(1)}")
    code.do(Comment("If that is negative, subtract the complement of p"))
    code.do(Correct(code[array], code.complement, after_subtraction, mask))
    result = code.named("e", code[array])
    code.claim(f"{result} = {low} - ({mask} ? {complement(code.field):#x} : 0) mod {code.power()}")
    code.claim(f"{result} <= p - 1")


def _add(code: _Builder) -> None:
    raised = code.buffer()
    code.do(Comment("Add b and the complement of p"))
    code.do(ChainPass(raised, code["b"], code.complement, subtract=False))
    name = code.named("t", raised)
    code.claim(f"{name} = {code.whole('b')} + {complement(code.field):#x}")
    code.do(Comment("Add a, which carries unless a + b - p is negative"))
    code.do(ChainPass(code["r"], code["a"], raised, subtract=False))
    _add_p_if_negative(code, f"{code.whole('a')} + {name} - {code.power()}", after_subtraction=False)


def _sub(code: _Builder) -> None:
    code.do(Comment("Subtract"))
    code.do(ChainPass(code["r"], code["a"], code["b"], subtract=True))
    _add_p_if_negative(code, f"{code.whole('a')} - {code.whole('b')}", after_subtraction=True)


def _enter(code: _Builder, length: int) -> None:
    """g has `length` words."""
    bits, operand = code.field.word_bits, code.named("a", code["a"])
    code.do(Comment("Add the complement of p, which carries unless a - p is negative"))
    code.do(ChainPass(code["g"], code["a"], code.complement, subtract=False))
    _add_p_if_negative(code, f"{operand} + {complement(code.field):#x} - {code.power()}", False, "g")
    code.claim(f"{code.whole('e')} <= p - 1 as reduced")
    code.do(Comment("Add the bias"))
    for index in range(min(code.words, length - 1), length):
        code.do(AddToWord(code["g"] + index * bits // 8, (index == length - 1) << (bits - 1), index < code.words))


def _neg(code: _Builder) -> None:
    code.do(Fill(zero := code.buffer()))
    code.call("sub", code["r"], zero, code["a"])


def _mul_wide(code: _Builder) -> None:
    code.do(ProductPass(code["w"], code.cells["a"], code.cells["b"]))
    code.claim(f"{code.named('t', code['w'], 2)} = {code.whole('a')}*{code.whole('b')}")


def _mul(code: _Builder) -> None:
    """With the complement as its modulus, Montgomery's sum never outgrows an element, and `sub` can finish it."""
    wide = code.buffer(2)
    if code.field.reduction != "montgomery":
        code.call("mul_wide", wide, code["a"], code["b"])
        code.call("redc", code["r"], wide)
        return
    code.do(Comment("Add to a * b the multiple q of radix - p that clears its low half, and keep q there"))
    code.do(ProductPass(wide, code.cells["a"], code.cells["b"], code.complement))
    t, q, product = code.named("t", wide + code.size), code.named("q", wide), f"{code.whole('a')}*{code.whole('b')}"
    code.claim(f"{t}*{code.power()} = {product} + {q}*{complement(code.field):#x}")
    code.do(Comment("The high half less q is (a * b - q * p) / radix"))
    code.call("sub", code["r"], wide + code.size, wide)


def _montgomery_redc(code: _Builder) -> None:
    """The low half times the plain number 1, and the high half added."""
    low = code.buffer()
    code.claim(f"w[{code.words}:{2 * code.words}] <= p - 1")
    code.do(Fill(low, 1))
    code.call("mul", low, code["w"], low)
    code.call("add", code["r"], low, code["w"] + code.size)


_BUILDERS: dict[str, Callable[[_Builder], None]] = {
    "add": _add,
    "sub": _sub,
    "neg": _neg,
    "mul_wide": _mul_wide,
    "sqr_wide": lambda code: code.call("mul_wide", code["w"], code["a"], code["a"]),
    "mul": _mul,
    "sqr": lambda code: code.call("mul", code["r"], code["a"], code["a"]),
    "redc": _montgomery_redc,
    "cswap": lambda code: code.do(ChoosePass(code["a"], code.flag, code["b"], code["a"], code["b"])),
    "cmov": lambda code: code.do(ChoosePass(code["r"], code.flag, code["a"], code["r"])),
    "select": lambda code: code.do(ChoosePass(code["r"], code.flag, code["a"], code["b"])),
}
