"""The work that a program needs on any target: its limb multiplications, and its other operations on words."""

from fpgen.compiler.ir import ops
from fpgen.compiler.ir.numbers import Number
from fpgen.compiler.ir.program import Program


def limb_products(program: Program) -> int:
    """Products by 0 and 1 are free. Kernels that the program calls are not counted."""
    return sum(_in_sum(op, program) for op in program.ops if isinstance(op, ops.Sum))


def word_operations(program: Program, product_price: float) -> float:
    """A rough price in additions of words. Loads and stores are left out, but for those of constants."""
    price = product_price * limb_products(program)
    for op in program.ops:
        match op:
            case ops.Chain():
                start = next((index for index, word in enumerate(op.y.words) if word.max), 0)
                price += len(op.out) - start + _costly_constants(op.y) / 2
            case ops.Masked():
                price += 1.5 * _costly_constants(op.x) if op.x.is_constant else len(op.x)
            case ops.Select() | ops.Bits() | ops.TopBits():
                price += len(op.out) + 1
            case ops.Sum():
                addends = sum(term.y is None for term in op.terms)
                price += len(op.out) * max(addends - 1, min(addends, 0.5))
    return price


def _costly_constants(number: Number) -> int:
    """The different words that are neither zero nor all ones."""
    return len({word.constant for word in number.words} - {None, 0, (1 << number.word_bits) - 1})


def _in_sum(op: ops.Sum, program: Program) -> int:
    size = program.words_per_limb

    def costly(number: Number) -> list[int]:
        return [start for start in range(0, len(number), size) if number[start : start + size].max > 1]

    count = 0
    for term in op.terms:
        if term.y is not None:
            xs, ys = costly(term.x), costly(term.y)
            columns = [x + y + term.shift for x in xs for y in ys if term.y is not term.x or x <= y]
            count += sum(column >= op.skip and (op.exact or column < len(op.out)) for column in columns)
    if op.montgomery:
        modulus, radix = op.montgomery.modulus, 1 << (size * program.word_bits)
        factor = -pow(modulus, -1, radix) % radix
        row = len(costly(program.constant(modulus + (factor == 1)))) + (factor not in (1, radix - 1))
        count += row * len(op.montgomery.quotient) // size
    return count
