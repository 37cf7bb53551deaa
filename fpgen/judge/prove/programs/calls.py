"""At each call, check that the driver keeps the callee's contract, and then give it just what that promises."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import combinations

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.formula import Definition, Pair, meaning_of
from fpgen.contract.formula.interpreter import Interpreter, after_prelude
from fpgen.contract.helper_programs import fp2_inverse
from fpgen.contract.inversion import Kind
from fpgen.contract.kernels import Argument, Signature
from fpgen.contract.manifest import Manifest
from fpgen.contract.primitives import Primitive
from fpgen.contract.reference import may_be_same
from fpgen.judge.prove.inversion.progress import Progress
from fpgen.judge.prove.programs.bits import Literal
from fpgen.judge.prove.programs.contracts import Contract
from fpgen.judge.prove.programs.elements import Expressions, Value
from fpgen.judge.prove.symbolic.cpu import Cpu
from fpgen.judge.prove.symbolic.layout import LinkedAddress
from fpgen.judge.prove.symbolic.memory import STACK, Content, Pointer, Token
from fpgen.judge.prove.symbolic.terms import Node, Unproved


def _tagged(word: Content | None) -> Value | None:
    is_element = isinstance(word, Token) and word.kind == "element"
    return word.content[0] if is_element else None  # type: ignore[index, union-attr]


class Calls:
    """Watches a driver's run. In memory, each word of an element is a token of its value and its position."""

    def __init__(
        self, manifest: Manifest, program: Signature, ring: Expressions, contract_at: Callable[[int], Contract | None]
    ) -> None:
        assert program.definition
        self._manifest, self._ring, self._contract_at = manifest, ring, contract_at
        self._own = {argument.name: argument for argument in program.arrays}
        self._degree, self._unscale = program.definition.degree, pow(manifest.radix, -1, manifest.prime)
        self._size = self._degree * manifest.element_bytes
        public = (one for one in program.arguments if one.is_public)
        self._public = set(ring.bits.atoms(ring.bit(one.name, at) for one in public for at in range(one.bits)))
        self._inversion = Progress(manifest, ring)
        self._interpreters: dict[str, Interpreter[Value, Literal]] = {}

    def __call__(self, cpu: Cpu, end: int | None) -> None:
        if end is None or not (contract := self._contract_at(cpu.address)):
            return
        try:
            self._call(cpu, contract)
        except Unproved as error:
            cpu.address = end - 1
            raise Unproved(f"in its call of {contract.name}, {error}") from None
        cpu.address = cpu.next

    def words(self, cpu: Cpu, value: Value) -> list[Token]:
        return [Token("element", (value, index)) for index in range(self._size // cpu.word_bytes)]

    def value_of(self, cpu: Cpu, words: Sequence[Content | None]) -> Value:
        """Of words that are one whole element, below the bound."""
        if (value := _tagged(words[0])) and words == self.words(cpu, value):
            return value
        numbers = [word for word in words if isinstance(word, int)]
        if len(numbers) < len(words):
            raise Unproved("what should be an element is not one that a proved routine gave")
        whole = sum(word << (index * cpu.word_bits) for index, word in enumerate(numbers))
        imaginary, real = divmod(whole, 1 << (8 * self._manifest.element_bytes))
        if max(real, imaginary) >= self._manifest.bound:
            raise Unproved("a constant is not below the bound")
        return Pair(*((part * self._unscale) % self._manifest.prime for part in (real, imaginary)))

    def _call(self, cpu: Cpu, contract: Contract) -> None:
        arguments, convention = contract.signature.arguments, cpu.convention
        if len(arguments) > len(convention.arguments) or any(one.parts % self._degree for one in self._whole(contract)):
            raise Unproved("the callee's arguments are not of a kind that the prover can follow")
        given = {one.name: cpu.registers[register] for one, register in zip(arguments, convention.arguments)}
        floor = cpu.give_stack_to_callee(contract.stack)
        for argument in contract.signature.arrays:
            if (
                isinstance(pointer := given[argument.name], Pointer)
                and pointer.array == STACK
                and pointer.offset < floor
            ):
                raise Unproved(f"{argument.name} lies in the callee's part of the stack")
        if contract.primitive and contract.primitive.of_inversion:
            self._of_inversion(cpu, contract, contract.primitive.of_inversion, given)
            cpu.return_from_callee(contract.changes)
            if contract.keeps_first:
                cpu.registers[convention.arguments[0]] = given[arguments[0].name]
            return
        self._require_apart(contract, given)
        if contract.name == "redc":
            self._store(cpu, given["r"], 0, self._inversion.reduced(cpu, given["w"], given["r"]))
            cpu.return_from_callee(contract.changes)
            return
        inputs = {one.name: self._read(cpu, given[one.name], one, contract) for one in contract.signature.arrays}
        if contract.primitive:
            outputs, flag = self._primitive(cpu, contract.primitive, inputs, given)
        else:
            outputs, flag = self._formula(cpu, contract, inputs, given), None
        for name, values in outputs.items():
            # An element that is left alone may have a new expression, as after x = x + y - y.
            renamed = {
                at
                for at, old in enumerate(inputs[name])
                if old != values[at] and self._holds(cpu, given[name], at, old)
            }
            for index in self._elements(contract.writes[name]) | renamed:
                self._store(cpu, given[name], index, values[index])
        cpu.return_from_callee(contract.changes)
        if flag is not None:
            cpu.registers[convention.result] = result = cpu.terms.free(("flag", flag), 1)
            assert isinstance(result, Node)
            self._ring.bits.define(result, flag)

    def _store(self, cpu: Cpu, pointer: Content, index: int, value: Value) -> None:
        for number, word in enumerate(self.words(cpu, value)):
            cpu.memory.store(cpu.offset(pointer, index * self._size + number * cpu.word_bytes), word)

    def _of_inversion(self, cpu: Cpu, contract: Contract, kind: Kind, given: Mapping[str, Content]) -> None:
        if kind == "enter":
            (operand,) = self._read(cpu, given["a"], contract.signature.arguments[1], contract)
            self._inversion.enter(cpu, given, operand)
        else:
            self._inversion.call(cpu, kind, given)

    def _holds(self, cpu: Cpu, pointer: Content, index: int, value: Value) -> bool:
        offsets = range(index * self._size, (index + 1) * self._size, cpu.word_bytes)
        return [cpu.memory.peek(pointer, offset) for offset in offsets] == self.words(cpu, value)

    @staticmethod
    def _whole(contract: Contract) -> list[Argument]:
        """The arrays that hold whole elements. `is_odd` is given only a real part."""
        return [] if contract.primitive and contract.primitive.kind == "is_odd" else contract.signature.arrays

    def _elements(self, parts: Collection[int]) -> set[int]:
        return {part // self._degree for part in parts}

    def _require_apart(self, contract: Contract, given: Mapping[str, Content]) -> None:
        """Two of the program's own arrays count as one if its caller may make them one."""

        def starts(argument: Argument, parts: Collection[int]) -> Iterator[int]:
            pointer = given[argument.name]
            assert isinstance(pointer, Pointer)
            return (pointer.offset + part * self._manifest.element_bytes for part in parts)

        for one, other in combinations(contract.signature.arrays, 2):
            x, y = given[one.name], given[other.name]
            if not (isinstance(x, Pointer) and isinstance(y, Pointer)):
                continue
            are_own = x.array in self._own and y.array in self._own
            if x.array != y.array and not (are_own and may_be_same(self._own[x.array], self._own[y.array])):
                continue
            if x.offset == y.offset and may_be_same(one, other):
                continue
            for writer, user in ((one, other), (other, one)):
                used = list(starts(user, [*contract.reads[user.name], *contract.writes[user.name]]))
                for start in starts(writer, contract.writes[writer.name]):
                    if any(abs(start - another) < self._manifest.element_bytes for another in used):
                        raise Unproved(f"{one.name} and {other.name} overlap")

    def _read(self, cpu: Cpu, pointer: Content, argument: Argument, contract: Contract) -> list[Value]:
        """The callee does the same whatever an element is that it neither reads nor writes in part, as y in y - y."""
        if not isinstance(pointer, Pointer | LinkedAddress):
            raise Unproved(f"{argument.name} is no fixed address")
        written, values = contract.writes[argument.name], list[Value]()
        partly = [part for part in written if self._degree == 2 and part ^ 1 not in written]
        needed = self._elements([*contract.reads[argument.name], *partly])
        for index in range(ceil_div(argument.parts, self._degree) if argument.read else 0):
            offsets = range(index * self._size, (index + 1) * self._size, cpu.word_bytes)
            if index in needed:
                values.append(self.value_of(cpu, [cpu.memory.load(pointer + offset) for offset in offsets]))
            else:
                values.append(_tagged(cpu.memory.peek(pointer, offsets.start)) or self._ring.expression("unread"))
        return values

    def _formula(
        self, cpu: Cpu, contract: Contract, arrays: Mapping[str, list[Value]], given: Mapping[str, Content]
    ) -> dict[str, list[Value]]:
        definition, manifest = contract.signature.definition, self._manifest
        if self._degree == 2 and definition == fp2_inverse(manifest.prime, manifest.square_of_i or 0):
            return {"r": [self._ring.arithmetic("inverse", *arrays["a"])]}  # the conjugate over the norm
        if not definition or definition.degree != self._degree or definition.scalars or definition.returns:
            raise Unproved("the callee is not a formula over the program's field")
        inputs: dict[str, Value | Literal] = {
            name: value
            for array in (*definition.inouts, *definition.ins)
            for name, value in zip(array.elements, arrays[array.name])
        }
        width, bits = min(cpu.word_bits, 32), self._ring.bits
        inputs |= {flag: bits.any_of(bits.of(cpu.data(given[flag], width), width)) for flag in definition.flags}
        results = self._interpreter(contract.name, definition).call(inputs)
        return {one.name: [results[name] for name in one.elements] for one in (*definition.outs, *definition.inouts)}

    def _interpreter(self, name: str, definition: Definition) -> Interpreter[Value, Literal]:
        if name not in self._interpreters:
            procedure = meaning_of(definition, self._manifest.prime, self._manifest.square_of_i).procedure
            self._interpreters[name] = after_prelude(procedure, self._ring)
        return self._interpreters[name]

    def _primitive(
        self, cpu: Cpu, primitive: Primitive, arrays: Mapping[str, list[Value]], given: Mapping[str, Content]
    ) -> tuple[dict[str, list[Value]], Literal | None]:
        ring = self._ring
        if primitive.is_lookup:
            width, length = primitive.parts // self._degree, primitive.entries.bit_length() - 1
            digit = ring.bits.of(cpu.data(given["digit"], cpu.register_bits), cpu.register_bits)
            if any(digit[length:]):
                raise Unproved("the digit is not shown to be below the number of entries")
            if primitive.kind == "pick" and not self._public.issuperset(ring.bits.atoms(digit)):
                raise Unproved("an address would depend on something that is not a public scalar")
            return {"r": [ring.chosen(digit[:length], arrays["table"][at::width]) for at in range(width)]}, None
        if primitive.parts != (self._degree if primitive.kind == "is_zero" else 1):
            raise Unproved("it tests something other than one element")
        (operand,) = arrays["a"]
        if primitive.kind == "is_odd":
            operand = ring.arithmetic("multiply", operand, Pair(self._manifest.radix % self._manifest.prime, 0))
        return {}, ring.test(primitive.kind, operand)
