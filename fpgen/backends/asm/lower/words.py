"""From IR operations to a target's instructions. A target fills in the steps that work on single words."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise

from fpgen.backends.asm.mir import instructions, notes
from fpgen.backends.asm.mir.instructions import CARRY, EACH_FLAG, Address, Flags, Insn, Opcode, Region, Value
from fpgen.compiler.ir import Choices, Number, Place, Program, Word, ops
from fpgen.contract.kernels import KERNELS, ArgumentKind

Computation = ops.Chain | ops.Masked | ops.Select | ops.Bits | ops.TopBits | ops.Sum


class Lowering(ABC):
    argument_registers: tuple[str, ...]
    selects_by_carry = False  # whether a select is one instruction while the carry flag stands for its mask
    doubled_limbs: tuple[str, ...] = ("below", "above")  # which limbs a square's row doubles, the likelier first

    def __init__(self, program: Program, choices: Choices) -> None:
        self.program = program
        self.choices = choices
        self.bits = program.word_bits
        self.ones = (1 << self.bits) - 1
        self.insns: list[Insn] = []
        self.flags = dict.fromkeys(EACH_FLAG, Flags(None))  # what each holds after the last instruction
        self._values: dict[Word, Value] = {}
        self._constants: dict[int, Value] = {}
        self._numbers = 0
        self._arrays: dict[str, Value | Region] = {
            name: Region(length * self.bits // 8, is_buffer=True) for name, length in program.buffers.items()
        }
        self._value_words: set[Value] = set()  # the words of a formula's values
        self._scalars: dict[str, list[Value]] = {}
        self.zero = self.constant(0)

    @abstractmethod
    def add_word(self, x: Value, y: Value, carry_in: bool, carry_out: bool) -> Value: ...

    @abstractmethod
    def subtract_word(self, x: Value, y: Value, borrow_in: bool) -> Value: ...

    @abstractmethod
    def set_carry(self, mask: Value) -> None: ...

    @abstractmethod
    def bitwise(self, operator: str, x: Value, y: Value) -> Value:
        """`operator` is "and", "xor" or "or". Only y may be a constant."""

    @abstractmethod
    def shift(self, x: Value, amount: int, signed: bool = False) -> Value:
        """Right, or left if `amount` is negative."""

    @abstractmethod
    def nonzero_mask(self, argument: Value) -> Value: ...

    @abstractmethod
    def select(self, mask: Value, if_set: Value, if_clear: Value) -> Value: ...

    @abstractmethod
    def lower_sum(self, op: ops.Sum) -> list[Value]: ...

    def funnel(self, high: Value, low: Value, amount: int) -> Value:
        """The low word of high:low shifted right."""
        return self.bitwise("or", self.shift(low, amount), self.shift(high, amount - self.bits))

    def double(self, words: Sequence[Value]) -> list[Value]:
        return self.add(words, words, len(words))

    def scalar(self, argument: list[Value]) -> list[Value]:
        """A 32-bit argument as clean words."""
        return argument

    def forget(self) -> None:  # noqa: B027
        """After a call, which overwrites registers, or a formula's step, which the prover does not look back into."""

    def constant(self, value: int) -> Value:
        if value not in self._constants:
            self._constants[value] = Value(value, value)
        return self._constants[value]

    def emit_all(
        self, op: Opcode, *inputs: Value, floats: bool = False, largest: int | None = None
    ) -> tuple[Value, ...]:
        """`largest` bounds the number whose low words are the results."""
        bounds = [self.ones if largest is None else largest >> (index * self.bits) for index in range(op.results)]
        values = tuple(Value(min(self.ones, bound)) for bound in bounds)
        self._append(Insn(op, values, inputs, floats=floats))
        return values

    def _append(self, insn: Insn) -> None:
        op, flags = insn.op, self.flags
        if op.reads:
            insn.flags_in = tuple((flag, flags[flag]) for flag in EACH_FLAG if op.reads & flag)
        if op.writes:
            insn.flags_out = Flags(insn.values[0] if insn.values else None)
            flags.update((flag, insn.flags_out) for flag in EACH_FLAG if op.changes & flag)
        self.insns.append(insn)

    def emit(self, op: Opcode, *inputs: Value, floats: bool = False, largest: int | None = None) -> Value:
        return self.emit_all(op, *inputs, floats=floats, largest=largest)[0]

    def words(self, number: Number) -> list[Value]:
        return [self._values[w] if w.constant is None and w.max else self.constant(w.max) for w in number.words]

    def bind(self, number: Number, values: Sequence[Value], prefix: str = "t") -> None:
        name = self._next_name(prefix)
        self._numbers += 1
        for index, (word, value) in enumerate(zip(number.words, self.padded(values, len(number)))):
            self._values[word] = value.narrow(word.max)
            if value.constant is None:
                value.name = value.name or (name, index)

    def _next_name(self, prefix: str) -> str:
        while f"{prefix}{self._numbers + 1}" in self.program.names:
            self._numbers += 1
        return f"{prefix}{self._numbers + 1}"

    def padded(self, values: Sequence[Value], length: int) -> list[Value]:
        return [*values[:length], *[self.zero] * (length - len(values))]

    def add(self, xs: Sequence[Value], ys: Sequence[Value], length: int, carry: bool = False) -> list[Value]:
        """The low `length` words of the sum. Carries that the words' bounds rule out are not made."""
        out = []
        for index, (x, y) in enumerate(zip(self.padded(xs, length), self.padded(ys, length))):
            total, carry = self.add_step(x, y, carry, is_last=index + 1 == length)
            out.append(total)
        return out

    def add_step(self, x: Value, y: Value, carry: bool, is_last: bool) -> tuple[Value, bool]:
        """One word of a carry chain, and whether the chain goes on."""
        if not carry and not (x.max and y.max):
            return (x if x.max else y), False
        largest = x.max + y.max + carry
        carry_out = largest > self.ones and not is_last
        x, y = (word if word.max else self.zero for word in (x, y))
        total = self.add_word(*((x, y) if x.constant is None else (y, x)), carry, carry_out)
        return total.narrow(largest), carry_out

    def subtract(self, xs: Sequence[Value], ys: Sequence[Value], length: int) -> list[Value]:
        out, borrow = [], False
        for x, y in zip(self.padded(xs, length), self.padded(ys, length)):
            borrow_out = borrow or y.max > 0
            out.append(
                self.subtract_word(x if x.max else self.zero, y if y.max else self.zero, borrow) if borrow_out else x
            )
            borrow = borrow_out
        if borrow and max(len(xs), len(ys)) <= length:
            self.flags[CARRY].mask = out[-1]
        return out

    def masked(self, operator: str, x: Value, mask: Value) -> Value:
        is_select = operator == "and" and mask is self.flags[CARRY].mask and x.constant not in (None, 0, self.ones)
        if is_select and self.selects_by_carry and self.choices.pick("masked constants", ["and", "select"]) == "select":
            return self.select(mask, x, self.zero)
        if x.constant is None:
            return self.bitwise(operator, x, mask) if mask.max else (self.zero if operator == "and" else x)
        if x.constant == (self.ones if operator == "and" else 0):
            return mask
        return self.zero if operator == "and" and not (x.max and mask.max) else self.bitwise(operator, mask, x)

    def bit_field(self, xs: Sequence[Value], shift: int, width: int | None, length: int) -> list[Value]:
        if width is not None:
            return [self.bitwise("and", xs[0], self.constant((1 << width) - 1))]
        if shift < 0:
            xs, shift = [self.zero, *xs], shift + self.bits
        xs, out = self.padded(xs, length + 1), []
        for low, high in pairwise(xs):
            if high.max and low.max >> shift:
                out.append(self.funnel(high, low, shift))
            elif high.max:
                out.append(self.shift(high, shift - self.bits))
            else:
                out.append(self.shift(low, shift) if low.max >> shift else self.zero)
        return out

    def run(self) -> list[Insn]:
        self._enter()
        for op in self.program.ops:
            if isinstance(op, ops.Phase):
                self.note(op.title)
            elif isinstance(op, ops.LoadNumber | ops.StoreNumber | ops.KernelInvocation | ops.Scalar):
                self._transfer(op)
            elif isinstance(op, ops.StepStart | ops.Use | ops.Result):
                self._mark(op)
            else:
                self.note(notes.ClaimNote(op, self._values))
                if not isinstance(op, ops.Lemma):
                    self.bind(op.out, self.lower_operation(op))
        read = {value for insn in self.insns for value in insn.inputs} | self._value_words
        return [insn for insn in self.insns if not insn.op.optional or insn.values[0] in read]

    def lower_operation(self, op: Computation) -> list[Value]:
        length = len(op.out)
        match op:
            case ops.TopBits() | ops.Chain(subtract=True, carry=Number()):
                raise AssertionError("only for a target that works on flags")
            case ops.Chain(subtract=True):
                return self.subtract(self.words(op.x), self.words(op.y), length)
            case ops.Chain():
                mask = self.words(op.carry)[0] if op.carry else self.zero
                if mask.max:
                    self.set_carry(mask)
                return self.add(self.words(op.x), self.words(op.y), length, carry=mask.max > 0)
            case ops.Masked():
                mask = self.words(op.mask)[0]
                results = {x: self.masked(op.operator, x, mask) for x in dict.fromkeys(self.words(op.x))}
                return [results[x] for x in self.words(op.x)]
            case ops.Select():
                mask = self.words(op.mask)[0]
                pairs = zip(self.padded(self.words(op.if_set), length), self.padded(self.words(op.if_clear), length))
                return [self.select(mask, x, y) if mask.max and x is not y else y for x, y in pairs]
            case ops.Bits():
                return self.bit_field(self.words(op.x), op.shift, op.width, length)
            case ops.Sum():
                return self.lower_sum(op)

    def _mark(self, op: ops.StepStart | ops.Use | ops.Result) -> None:
        match op:
            case ops.StepStart():
                self.choices = op.choices
                self.forget()
                self.note(notes.StepTitle(op.title))
            case ops.Use():
                self._rebind(op.out, [self._values[word] for word in op.x.words])
            case ops.Result():
                if op.out is not op.x:
                    self._rebind(op.out, self._named(self.padded(self.words(op.x), len(op.out)), op.name))
                self.note(notes.ClaimNote(op, self._values))

    def _rebind(self, number: Number, values: Sequence[Value]) -> None:
        """The one place where a bound may grow: a step knows only the stated bounds of its operands."""
        for word, value in zip(number.words, values):
            self._values[word], value.max = value, word.max

    def _named(self, words: Sequence[Value], name: str) -> list[Value]:
        """A word that is a constant, or another value's, is copied, so that each has one name."""
        named = []
        for index, word in enumerate(words):
            if word.constant is not None or word.home or word in self._value_words:
                word = self.emit(instructions.COPY, word, floats=True)
            word.name = (name, index)
            self._value_words.add(word)
            named.append(word)
        return named

    def _transfer(self, op: ops.LoadNumber | ops.StoreNumber | ops.KernelInvocation | ops.Scalar) -> None:
        match op:
            case ops.LoadNumber():
                values = [Value(word.max, home=self._memory(op.place + i)) for i, word in enumerate(op.out.words)]
                is_argument = not op.name and op.place.array not in self.program.buffers
                name = op.place.array if is_argument else op.name or self._next_name("t")
                for index, value in enumerate(values, op.place.offset if is_argument else 0):
                    value.name = (name, index)
                if not is_argument and not op.is_named:
                    self.note(notes.Loaded(name, len(values), self._memory(op.place)))
                self.bind(op.out, values)
            case ops.StoreNumber():
                for index, value in enumerate(self.padded(self.words(op.value), op.length)):
                    # The copy keeps the value safe from a store that lands on its home first.
                    source = self.emit(instructions.COPY, value, floats=True) if value.home else value
                    self.insns.append(Insn(instructions.STORE, (), (source,), self._memory(op.place + index)))
            case ops.KernelInvocation():
                self._call(op)
            case ops.Scalar(as_mask=True):
                self.bind(op.out, [self.nonzero_mask(self._scalars[op.argument][0])])
            case ops.Scalar():
                values = self.scalar(self._scalars[op.argument])
                for index, value in enumerate(values):
                    value.name = (op.argument, index)
                self.bind(op.out, values)

    def _call(self, call: ops.KernelInvocation) -> None:
        arguments, operands = list[instructions.Passed](), list[Value]()
        for argument, given in zip(KERNELS[call.kernel].arguments, call.arguments):
            if isinstance(given, Place):
                words = [self._memory(given + i) for i in range(argument.elements * self.program.element_words)]
                arguments.append(instructions.Passed(words, argument.read, argument.written))
                operands += [words[0].base] if isinstance(words[0].base, Value) else []
            else:
                values = self._scalars[given] if isinstance(given, str) else self._small_factor(given)
                arguments += [instructions.Passed([])] * len(values)
                operands += values
        callee = instructions.Callee(call.kernel, tuple(arguments))
        self._append(Insn(instructions.CALL, (), tuple(operands), calls=callee))
        self.forget()

    def _small_factor(self, factor: int) -> list[Value]:
        words = [(factor >> start) & self.ones for start in range(0, 32, self.bits)]
        return [self.emit(instructions.COPY, self.constant(word)) for word in words]

    def _enter(self) -> None:
        registers, values = iter(self.argument_registers), []
        for argument in self.program.arguments:
            count = max(1, 32 // self.bits) if argument.kind is ArgumentKind.SMALL else 1
            words = [Value(self.ones, register=next(registers)) for _ in range(count)]
            if argument.is_pointer:
                words[0].points_to, words[0].overlaps = argument.name, argument.overlaps
                self._arrays[argument.name] = words[0]
            else:
                self._scalars[argument.name] = words
            values += words
        self.insns.append(Insn(instructions.ENTRY, tuple(values)))

    def _memory(self, place: Place) -> Address:
        return Address(self._arrays[place.array], place.offset * self.bits // 8)

    def note(self, note: object) -> None:
        self.insns.append(Insn(instructions.NOTE, note=note))
