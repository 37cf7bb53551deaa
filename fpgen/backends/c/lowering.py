"""A program's operations on numbers, as statements on words."""

from collections.abc import Iterator

from fpgen.backends.c.sums import lower_sum
from fpgen.backends.c.words import ZERO, CStatement, CWord, Words, constant, word_at
from fpgen.compiler.ir import Number, Place, Program, Word, ops
from fpgen.contract.kernels import KERNELS

_MEMORY_PRICE = 0.5
_CALL_PRICE = 6


def lower(program: Program, prefix: str) -> list[CStatement]:
    """An argument is its name and an underscore, so that no name of a formula's can be one of the C file's."""
    return _Lowering(program, prefix).run()


def buffer_name(buffer: str) -> str:
    return buffer.replace(" ", "")


class _Lowering:
    def __init__(self, program: Program, prefix: str) -> None:
        # An inversion's rows are so short that x86-64 gains little from unbroken chains, and other hosts lose much.
        fuses_products = program.word_bits == 32 or any(argument.limbs for argument in program.arguments)
        self._program, self._prefix, self._words = program, prefix, Words(program.word_bits, fuses_products)
        self._cells: dict[Word, CWord] = {}
        self._overlaps = {argument.name: argument.overlaps for argument in program.arguments}
        # A word is loaded when it is first read, or just before anything may overwrite it.
        self._waiting: dict[CWord, Place] = {}
        self._statements: list[CStatement] = []

    def run(self) -> list[CStatement]:
        for op in _loads_first(self._program):
            self._lower(op)
            self._flush()
        return _settled(_without_unread(self._statements))

    def _flush(self) -> None:
        for statement in self._words.statements:
            for cell in statement.operands:
                self._load(cell)
            self._statements.append(statement)
        self._words.statements.clear()

    def _load(self, cell: CWord) -> None:
        if place := self._waiting.pop(cell, None):
            form = f"{{}} = {self._array(place)}[{place.offset}];"
            self._statements.append(CStatement(form, (cell,), (), _MEMORY_PRICE))

    def _before_writing(self, start: Place, length: int) -> None:
        self._flush()
        shared = self._overlaps.get(start.array)
        for cell, place in list(self._waiting.items()):
            may_be_same = place.array == start.array or (shared and self._overlaps.get(place.array) == shared)
            if may_be_same and 0 <= place.offset - start.offset < length:
                self._load(cell)

    def _array(self, place: Place) -> str:
        return buffer_name(place.array) if place.array in self._program.buffers else f"{place.array}_"

    def _of(self, number: Number) -> list[CWord]:
        return [
            self._cells[word] if word.constant is None and word.max else constant(word.constant or 0)
            for word in number.words
        ]

    def _bind(self, number: Number, cells: list[CWord]) -> None:
        for index, word in enumerate(number.words):
            self._cells[word] = cell = word_at(cells, index)
            if word.max:
                cell.narrow(word.max)

    def _mask(self, mask: Number) -> CWord:
        return self._words.hidden(word_at(self._of(mask), 0))

    def _lower(self, op: ops.Op) -> None:
        words = self._words
        match op:
            case ops.LoadNumber():
                cells = [CWord(words.ones) for _ in op.out.words]
                self._waiting.update({cell: op.place + index for index, cell in enumerate(cells)})
                self._bind(op.out, cells)
            case ops.StoreNumber():
                self._before_writing(op.place, op.length)
                cells = self._of(op.value)
                for index in range(op.length):
                    form = f"STORE({self._array(op.place)}[{op.place.offset + index}], {{}});"
                    words.statements.append(CStatement(form, (), (word_at(cells, index),), _MEMORY_PRICE))
            case ops.Scalar():
                expression = f"~zero_mask({op.argument}_)" if op.as_mask else f"{op.argument}_"
                self._bind(op.out, [words.value(expression, words.ones)])
            case ops.KernelInvocation():
                self._call(op)
            case ops.Chain():
                self._bind(op.out, self._chain(op))
            case ops.Masked():
                self._bind(op.out, [self._masked(op.operator, x, self._mask(op.mask)) for x in self._of(op.x)])
            case ops.Select():
                xs, ys, mask = self._of(op.if_set), self._of(op.if_clear), self._mask(op.mask)
                pairs = [(word_at(xs, index), word_at(ys, index)) for index in range(len(op.out))]
                self._bind(op.out, [self._select(mask, x, y) for x, y in pairs])
            case ops.Bits():
                self._bind(op.out, [self._bits(op, index) for index in range(len(op.out))])
            case ops.Sum():
                total, quotient = lower_sum(words, op, self._of)
                self._bind(op.out, total)
                if op.montgomery:
                    self._bind(op.montgomery.quotient, quotient)
            case ops.Use() | ops.Result():
                self._bind(op.out, self._of(op.x))
            case ops.StepStart():
                words.statements.append(
                    CStatement(f"/* {op.title} */".replace("{", "{{").replace("}", "}}"), (), (), 0)
                )

    def _call(self, call: ops.KernelInvocation) -> None:
        passed = []
        for argument, given in zip(KERNELS[call.kernel].arguments, call.arguments):
            if isinstance(given, Place):
                if argument.written:
                    self._before_writing(given, argument.elements * self._program.element_words)
                passed.append(self._array(given) + (f" + {given.offset}" if given.offset else ""))
            else:
                passed.append(f"{given}_" if isinstance(given, str) else f"{given}u")
        form = f"{self._prefix}_{call.kernel}({', '.join(passed)});"
        self._words.statements.append(CStatement(form, (), (), _CALL_PRICE))

    def _chain(self, op: ops.Chain) -> list[CWord]:
        words, xs, ys = self._words, self._of(op.x), self._of(op.y)
        if not op.subtract:
            carry = ZERO if op.carry is None else words.value("{} & 1", 1, self._mask(op.carry))
            return words.chain(xs, ys, len(op.out), carry)
        cells, borrow = [], ZERO
        for index in range(len(op.out)):
            low, borrow = words.subtract(word_at(xs, index), word_at(ys, index), borrow)
            cells.append(low)
        return cells

    def _masked(self, operator: str, x: CWord, mask: CWord) -> CWord:
        if operator == "xor":
            return self._words.value("{} ^ {}", self._words.ones, x, mask)
        return mask if x.constant == self._words.ones else self._words.value("{} & {}", x.max, x, mask)

    def _select(self, mask: CWord, x: CWord, y: CWord) -> CWord:
        if x is y:
            return x
        return self._words.value("{} ^ (({} ^ {}) & {})", max(x.max, y.max), y, x, y, mask, price=3)

    def _bits(self, op: ops.Bits, index: int) -> CWord:
        words, bits, xs = self._words, self._words.bits, self._of(op.x)
        position, shift = divmod(op.shift + index * bits, bits)
        cell = words.funnel(word_at(xs, position + 1), word_at(xs, position), shift)
        if op.width is not None and op.width < (index + 1) * bits:
            kept = (1 << max(0, op.width - index * bits)) - 1
            cell = words.value("{} & {}", kept, cell, constant(kept))
        return cell


def _loads_first(program: Program) -> Iterator[ops.Op]:
    """Between two calls, a store to an argument waits for every load of one: they may be the same array."""
    run: list[ops.Op] = []
    for op in [*program.ops, None]:
        if op is not None and not isinstance(op, ops.KernelInvocation):
            run.append(op)
            continue
        reads = [
            i for i, one in enumerate(run) if isinstance(one, ops.LoadNumber) and one.place.array not in program.buffers
        ]
        early, late = run[: max(reads, default=0) + 1], run[max(reads, default=0) + 1 :]
        yield from sorted(
            early, key=lambda one: isinstance(one, ops.StoreNumber) and one.place.array not in program.buffers
        )
        yield from [*late, op] if op else late
        run = []


def _without_unread(statements: list[CStatement]) -> list[CStatement]:
    kept, read = [], set[CWord]()
    for statement in reversed(statements):
        if statement.results and read.isdisjoint(statement.results):
            continue
        if statement.without_high and statement.results[1] not in read:
            statement = CStatement(statement.without_high, statement.results[:1], statement.operands, statement.price)
        read.update(statement.operands)
        kept.append(statement)
    return kept[::-1]


def _settled(statements: list[CStatement]) -> list[CStatement]:
    """What a carry chain reads is computed before it starts, so that the carry can stay in the processor's flag."""
    inside = {cell for one in statements if any(cell.is_carry for cell in one.operands) for cell in one.operands}
    return [one._replace(form=one.settled) if one.settled and one.results[0] in inside else one for one in statements]
