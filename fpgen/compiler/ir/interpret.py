"""Running a program on Python integers, with every tracked bound checked."""

from collections.abc import Callable

from fpgen.compiler.ir import ops
from fpgen.compiler.ir.numbers import BoundError, Number, Word
from fpgen.compiler.ir.program import Program


def interpret(
    program: Program, arguments: dict[str, int], callee: Callable[[str], Program] | None = None
) -> dict[str, int]:
    """Run `program`, and return its arguments as it leaves them. An array is one little-endian integer."""
    run = _Run(program, dict(arguments), callee)
    for op in program.ops:
        run.step(op)
    return run.written


class _Run:
    def __init__(self, program: Program, arguments: dict[str, int], callee: Callable[[str], Program] | None) -> None:
        self.bits = program.word_bits
        self.limb = program.words_per_limb
        self.callee = callee
        self.written = arguments
        self.words: dict[Word, int] = {}

    def value(self, number: Number) -> int:
        digits = (self.words[word] if word.constant is None else word.constant for word in number.words)
        return sum(digit << (index * self.bits) for index, digit in enumerate(digits))

    def assign(self, out: Number, value: int, exact: bool = True) -> None:
        if not exact:
            value %= 1 << (len(out) * self.bits)
        if not 0 <= value <= out.max:
            raise BoundError(f"{value:#x} is outside 0..{out.max:#x}")
        for index, word in enumerate(out.words):
            self.words[word] = (value >> (index * self.bits)) & ((1 << self.bits) - 1)

    def read(self, place: ops.Place) -> int:
        return self.written.get(place.array, 0) >> (place.offset * self.bits)

    def write(self, place: ops.Place, value: int, length: int) -> None:
        old = self.read(place) % (1 << (length * self.bits))
        self.written[place.array] = self.written.get(place.array, 0) + ((value - old) << (place.offset * self.bits))

    def is_set(self, mask: Number) -> bool:
        if self.value(mask) not in (0, (1 << self.bits) - 1):
            raise BoundError(f"{self.value(mask):#x} is not a mask")
        return bool(self.value(mask))

    def term(self, term: ops.SumTerm, skip: int = 0) -> int:
        if term.mask and not self.is_set(term.mask):
            return 0
        x, y = self.value(term.x), 1 if term.y is None else self.value(term.y)
        total = 0
        for start in range(0, len(term.x), self.limb):
            cut = max(0, skip - term.shift - start) * self.bits
            total += ((x >> (start * self.bits)) % (1 << (self.limb * self.bits)) * ((y >> cut) << cut)) << (
                start * self.bits
            )
        return (-total if term.negative else total) << (term.shift * self.bits)

    def step(self, op: ops.Op) -> None:
        match op:
            case ops.LoadNumber():
                self.assign(op.out, self.read(op.place), exact=False)
            case ops.StoreNumber():
                self.write(op.place, self.value(op.value), op.length)
            case ops.Scalar():
                value = self.written[op.argument]
                self.assign(op.out, op.out.max * bool(value) if op.as_mask else value)
            case ops.KernelInvocation():
                self.call(op)
            case ops.Chain():
                y = self.value(op.y) + (op.carry is not None and self.is_set(op.carry))
                self.assign(op.out, self.value(op.x) + (-y if op.subtract else y), op.exact)
            case ops.Masked():
                x, mask = self.value(op.x), self.is_set(op.mask) * ((1 << (len(op.x) * self.bits)) - 1)
                self.assign(op.out, x & mask if op.operator == "and" else x ^ mask)
            case ops.Select():
                self.assign(op.out, self.value(op.if_set if self.is_set(op.mask) else op.if_clear))
            case ops.Bits():
                value = (self.value(op.x) << self.bits) >> (self.bits + op.shift)
                self.assign(op.out, value if op.width is None else value % (1 << op.width))
            case ops.TopBits():
                self.assign(op.out, op.constant + op.factor * (self.value(op.total) >> op.shift))
            case ops.Sum():
                self.sum(op)
            case ops.Use() | ops.Result():
                self.assign(op.out, self.value(op.x))
            case ops.Lemma():
                value = self.value(op.x)
                if value > op.x.max or (op.terms and value != sum(map(self.term, op.terms))):
                    raise BoundError(f"a lemma fails for {value:#x}")

    def sum(self, op: ops.Sum) -> None:
        total = sum(self.term(term, op.skip) for term in op.terms) >> (op.skip * self.bits)
        if op.montgomery:
            modulus, radix = op.montgomery.modulus, op.montgomery.quotient.max + 1
            quotient = -total * pow(modulus, -1, radix) % radix
            self.assign(op.montgomery.quotient, quotient)
            total = (total + quotient * modulus) // radix
        self.assign(op.out, total, op.exact)

    def call(self, op: ops.KernelInvocation) -> None:
        assert self.callee is not None
        program = self.callee(op.kernel)
        places = dict(zip((argument.name for argument in program.arguments), op.arguments))
        results = interpret(program, {name: self.passed(place) for name, place in places.items()}, self.callee)
        output = program.arguments[0]
        length, place = output.elements * program.element_words, places[output.name]
        assert isinstance(place, ops.Place)
        self.write(place, results[output.name] % (1 << (length * self.bits)), length)

    def passed(self, argument: ops.Place | str | int) -> int:
        if isinstance(argument, ops.Place):
            return self.read(argument)
        return self.written[argument] if isinstance(argument, str) else argument
