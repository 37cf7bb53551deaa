"""Products in F_p[i], i^2 = -1. The result may be an operand, so it is written after the last read."""

from fpgen.compiler.algorithms import linear
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.algorithms.products import product
from fpgen.compiler.algorithms.reductions import reduce
from fpgen.compiler.ir import Number, Place, SumTerm

_R, _A, _B = Place("r"), Place("a"), Place("b")


def multiply(context: Context) -> None:
    field = context.field
    has_room = field.operand_bound > field.bound
    forms = {}
    if context.may_inline(6):
        forms["sums of products"] = _multiply_by_sums
    if has_room and context.may_inline(5):
        forms["three products"] = _multiply_inline
    forms["calls"] = _multiply_by_wide_calls if has_room else _multiply_by_field_calls
    forms[context.choices.pick("form", list(forms))](context)


def _pair(context: Context, place: Place) -> tuple[Number, Number]:
    largest = context.field.part_bound - 1
    return context.program.load(place, largest), context.program.load(place + context.field.words, largest)


def _difference(context: Context, x: Number, y: Number) -> Number:
    """Of two parts, made positive with a multiple of p."""
    program = context.program
    return program.subtract(program.add(x, program.constant(context.field.part_bound)), y)


def _multiply_by_sums(context: Context) -> None:
    program, field = context.program, context.field
    (a0, a1), (b0, b1) = _pair(context, _A), _pair(context, _B)
    program.phase("Real part: a0 * b0 + a1 * -b1")
    negated = program.subtract(program.constant(field.part_bound), b1)
    real = reduce(context, [product(context, a0, b0), product(context, a1, negated)])
    program.phase("Imaginary part: a0 * b1 + a1 * b0")
    imaginary = reduce(context, [product(context, a0, b1), product(context, a1, b0)])
    context.store_element(real, _R)
    context.store_element(imaginary, _R + field.words)


def _multiply_inline(context: Context) -> None:
    """Both parts start from one product. Unlike Karatsuba's three, these need no pass over double-length numbers."""
    program, words = context.program, context.field.words
    (a0, a1), (b0, b1) = _pair(context, _A), _pair(context, _B)
    program.phase("The product that both parts share: (a0 - a1) * b1")
    shared = SumTerm(program.sum([product(context, _difference(context, a0, a1), b1)]))
    b_sum, b_difference = program.add(b0, b1), _difference(context, b0, b1)
    program.phase("Real part: add a0 * (b0 - b1)")
    context.store_element(reduce(context, [product(context, a0, b_difference), shared]), _R)
    program.phase("Imaginary part: add a1 * (b0 + b1)")
    context.store_element(reduce(context, [product(context, a1, b_sum), shared]), _R + words)


def _multiply_by_wide_calls(context: Context) -> None:
    """The same three products, by `mul_wide` and `redc`."""
    program, field, words = context.program, context.field, context.field.words
    (a0, a1), (b0, b1) = _pair(context, _A), _pair(context, _B)
    largest = (field.part_bound - 1) * (2 * field.part_bound - 1)

    def times(part: Place, factor: Place) -> Number:
        return context.product_by_call(part, factor, largest)[0]

    program.phase("The product that both parts share: (a0 - a1) * b1")
    shared = times(_B + words, context.buffered(_difference(context, a0, a1), words))
    program.phase("Real part: add a0 * (b0 - b1)")
    b_difference = context.buffered(_difference(context, b0, b1), words)
    real = context.buffered(program.add(times(_A, b_difference), shared), 2 * words)
    b_sum = context.buffered(program.add(b0, b1), words)  # before the real part may replace b0
    program.call("redc", _R, real)
    program.phase("Imaginary part: add a1 * (b0 + b1)")
    program.call("redc", _R + words, context.buffered(program.add(times(_A + words, b_sum), shared), 2 * words))


def _multiply_by_field_calls(context: Context) -> None:
    program, words = context.program, context.field.words
    a_sum, b_sum, reals, imaginaries, both, partial = (program.buffer(words) for _ in range(6))
    program.phase("Three reduced products: a0 * b0, a1 * b1 and (a0 + a1) * (b0 + b1)")
    program.call("add", a_sum, _A, _A + words)
    program.call("add", b_sum, _B, _B + words)
    program.call("mul", reals, _A, _B)
    program.call("mul", imaginaries, _A + words, _B + words)
    program.call("mul", both, a_sum, b_sum)
    program.call("sub", _R, reals, imaginaries)
    program.call("sub", partial, both, reals)
    program.call("sub", _R + words, partial, imaginaries)


def square(context: Context) -> None:
    """(a0 + a1) * (a0 - a1) + 2 * a0 * a1 * i."""
    program, field, words = context.program, context.field, context.field.words
    inline = context.choices.pick("form", ["inline", "calls"] if context.may_inline(4) else ["calls"]) == "inline"
    a0, a1 = _pair(context, _A)
    has_room = field.operand_bound > field.bound

    def add(x: Number, y: Number) -> Number:
        return program.add(x, y) if has_room else linear.add(context, x, y)

    def subtract(x: Number, y: Number) -> Number:
        return _difference(context, x, y) if has_room else linear.subtract(context, x, y)

    if inline:
        program.phase("Real part: (a0 + a1) * (a0 - a1)")
        context.store_element(reduce(context, [product(context, add(a0, a1), subtract(a0, a1))]), _R)
        program.phase("Imaginary part: 2 * a0 * a1")
        context.store_element(reduce(context, [product(context, add(a0, a0), a1)]), _R + words)
        return
    program.phase("The factors a0 + a1, a0 - a1 and 2 * a0")
    if has_room:
        factors = [context.buffered(operation(a0, y), words) for operation, y in ((add, a1), (subtract, a1), (add, a0))]
    else:
        factors = [program.buffer(words) for _ in range(3)]
        for place, kernel, offset in zip(factors, ("add", "sub", "add"), (words, words, 0)):
            program.call(kernel, place, _A, _A + offset)
    total, difference, doubled = factors
    program.call("mul", _R + words, doubled, _A + words)
    program.call("mul", _R, total, difference)
