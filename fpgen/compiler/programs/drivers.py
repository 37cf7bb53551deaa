"""From a program's steps to its driver."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from fpgen.compiler.ir.control import (
    FRAME,
    BytePlace,
    Call,
    Cell,
    Driver,
    Expression,
    NonZero,
    Operator,
    Return,
    Set,
    Statement,
    binary,
    drop_copies,
    scaled,
)
from fpgen.compiler.programs.blocks import Content, Position, block_call, content_of
from fpgen.compiler.programs.catalogue import Catalogue
from fpgen.compiler.programs.counters import Counters, Scalars
from fpgen.compiler.programs.inversion import inversion_driver
from fpgen.compiler.programs.kernel_calls import COPY, KernelCall, Spare, kernel_calls
from fpgen.compiler.programs.powers import power_driver
from fpgen.compiler.programs.primitives import primitive
from fpgen.compiler.programs.slots import assign_slots
from fpgen.compiler.programs.stepping import SteppingPointers
from fpgen.compiler.programs.steps import MOST_ARGUMENTS, Block, Cutter, Looped, Row, Shared, Step, pruned, secrets_of
from fpgen.contract.formula import Definition, Meaning, Pair, meaning_of
from fpgen.contract.formula.interpreter import precomputed
from fpgen.contract.formula.procedure import Entry, Inclusion, Instruction, walk
from fpgen.contract.formula.roots import Tonelli
from fpgen.contract.helper_programs import INVERSE, power
from fpgen.contract.kernels import Signature
from fpgen.contract.primitives import Primitive

_LOGIC: dict[str, Operator] = {"and": "&", "or": "|", "xor": "^"}
_FEWEST_SHARED_PRODUCTS = 3
_MOST_TWOS = 2  # in p - 1


def add_programs(catalogue: Catalogue, formulas: Mapping[str, Definition], helpers: Mapping[str, Definition]) -> None:
    """Give the catalogue these formulas and helpers, and a driver for each that is a program."""
    catalogue.formulas.update({**helpers, **formulas})
    meanings = {name: _meaning(catalogue, definition) for name, definition in formulas.items()}
    programs = {name: meaning for name, meaning in meanings.items() if meaning.is_program}
    actions = (action for meaning in programs.values() for action in walk(meaning.procedure.body))
    uses = Counter(action.definition for action in actions if isinstance(action, Inclusion))
    shared = {
        definition for definition, count in uses.items() if count > 1 and _is_worth_calling(catalogue, definition)
    }
    for name in (*helpers, *(name for name, meaning in programs.items() if _exponent(meaning))):
        _add_own_driver(catalogue, name)
    for name, meaning in programs.items():
        if name not in catalogue.drivers:
            catalogue.drivers[name] = _Writer(catalogue, meaning, shared).driver()


def _add_own_driver(catalogue: Catalogue, name: str) -> None:
    """For a helper, an inverse or a power."""
    definition = catalogue.formulas[name]
    if name in catalogue.drivers or not (meaning := _meaning(catalogue, definition)).is_program:
        return
    if definition == INVERSE and catalogue.has_divsteps:
        catalogue.drivers[name] = inversion_driver(catalogue)
    elif definition == INVERSE and (shorter := _inverse_by_root(catalogue)):
        catalogue.drivers[name] = _Writer(catalogue, _meaning(catalogue, shorter), None).driver()
    elif exponent := _exponent(meaning):
        catalogue.drivers[name] = power_driver(catalogue, definition, exponent)
    else:
        catalogue.drivers[name] = _Writer(catalogue, meaning, None).driver()


def _inverse_by_root(catalogue: Catalogue) -> Definition | None:
    """Where bytes are short, the chain of `sqrt` serves for nearly all of the power p - 2."""
    root = Tonelli.over_fp(catalogue.field.prime)
    if catalogue.is_small or not (catalogue.is_tight and "sqrt" in catalogue.reserved and root.twos <= _MOST_TWOS):
        return None
    return replace(INVERSE, body=f"r = (a^{root.exponent})^{2 << root.twos}*a^{(1 << root.twos) - 1}")


def _exponent(meaning: Meaning) -> int | None:
    """If the program is the very one that others call for an inverse or a power."""
    definition, first = meaning.procedure.definition, next(iter(meaning.procedure.body), None)
    if isinstance(first, Instruction) and first.mnemonic == "power":
        return first.detail if definition == power(first.detail, definition.over) else None
    return meaning.procedure.prime - 2 if definition == INVERSE else None


def _meaning(catalogue: Catalogue, definition: Definition) -> Meaning:
    return meaning_of(definition, catalogue.field.prime, catalogue.field.nonresidue)


def _is_worth_calling(catalogue: Catalogue, definition: Definition) -> bool:
    formula = _meaning(catalogue, definition).formula
    products = sum(one.operator == "multiply" for one in formula.operations) if formula else 0
    return products >= _FEWEST_SHARED_PRODUCTS and len(Signature.of(definition).arguments) <= MOST_ARGUMENTS


class _Writer:
    def __init__(self, catalogue: Catalogue, meaning: Meaning, shared: set[Definition] | None) -> None:
        """With None for the `shared` formulas it calls kernels, and no blocks."""
        self._calls_kernels, self._spares = shared is None, list[BytePlace]()
        self._catalogue, self._meaning, self._procedure = catalogue, meaning, meaning.procedure
        self._definition, self._early = meaning.procedure.definition, precomputed(meaning.procedure)
        self._size = self._definition.degree * catalogue.part_bytes
        self._signature = Signature.of(self._definition)
        self._parameters = {one.name: Cell(one.name, one.is_pointer) for one in self._signature.arguments}
        self._cutter, self._counters = Cutter(meaning.procedure, shared or ()), Counters(catalogue, meaning)
        self._scalars = Scalars(meaning, self._counters, self._parameters)
        returned = {self._procedure.outputs[name] for name in filter(None, [self._definition.returns])}
        self._steps = pruned(self._cutter.steps(), returned)
        self._slots = assign_slots(self._cutter, self._steps, catalogue.is_small)
        frame = self._size * (max(self._slots.values(), default=-1) + 1)
        self._driver = Driver(self._signature, list(self._parameters.values()), [], frame)
        self._secrets = secrets_of(meaning.procedure)
        self._cells: dict[int, Cell] = {}
        self._tables: dict[int, BytePlace] = {}
        self._pointers = SteppingPointers(self._located)

    def driver(self) -> Driver:
        definition, inputs = self._definition, self._procedure.inputs
        body = self._driver.body
        body += [
            Set(self._cell(inputs[flag]), NonZero(self._parameters[flag], is_unsigned=True))
            for flag in definition.flags
        ]
        body += self._scalars.copied(self._reserve)
        body += self._ending_in_place() or self._written(self._steps)
        if definition.returns:
            body.append(Return(self._flag(self._procedure.outputs[definition.returns])))
        drop_copies(self._driver)
        return self._driver

    def _ending_in_place(self) -> list[Statement] | None:
        """If the last step only hands a call's one result on, the call writes it there."""
        *_, call, last = None, None, *self._steps
        if not (isinstance(call, Shared) and isinstance(last, Block) and len(rows := last.rows("write")) == 1):
            return None
        if not isinstance(rows[0], str) or len(call.definition.outs) != 1 or call.definition.inouts or last.kept:
            return None
        content = content_of(last, self._slots, self._cutter.constants, 0)
        moves = {Position(rows[0], at): Position(None, self._slots[one]) for at, one in enumerate(call.targets)}
        if content.results != moves:
            return None
        earlier, ending = self._written(self._steps[:-2]), self._shared(call)
        return [*earlier, ending._replace(arguments=(BytePlace(self._parameters[rows[0]]), *ending.arguments[1:]))]

    def _reserve(self, size: int) -> BytePlace:
        start = self._driver.frame
        self._driver.frame += size + (-size % self._catalogue.word_bytes)
        return BytePlace(FRAME, start)

    def _cell(self, variable: int) -> Cell:
        return self._cells.setdefault(variable, Cell(self._cutter.variables[variable].name or "flag"))

    def _flag(self, variable: int) -> Expression:
        """Or a digit."""
        return int(self._early.values[variable]) if variable in self._early.values else self._cell(variable)

    def _slot(self, variable: int) -> BytePlace:
        return BytePlace(FRAME, self._size * self._slots[variable])

    def _place(self, position: Position, before: list[Statement]) -> BytePlace:
        row, distance = position.row, position.at * self._size
        if not isinstance(row, Entry):
            return BytePlace(FRAME if row is None else self._parameters[row], distance)
        return self._pointers.place(row, self._entry_bytes(row), before) + distance

    def _entry_bytes(self, entry: Entry) -> int:
        return self._procedure.variables[entry.table].width * self._size

    def _located(self, entry: Entry, before: list[Statement]) -> BytePlace:
        table = self._table(entry.table)
        index = scaled(self._counters.value(entry.position, before), self._entry_bytes(entry))
        return table + index if isinstance(index, int) else BytePlace(table.base, table.offset, index)

    def _table(self, variable: int) -> BytePlace:
        field, width = self._catalogue.field, self._procedure.variables[variable].width
        length, known = self._meaning.survey.entries[variable], self._early.tables.get(variable)
        if variable not in self._tables and known:
            entries = (known.get(index, [(0, 0)] * width) for index in range(length))
            parts = (part for entry in entries for element in entry for part in element[: self._definition.degree])
            stored = ((part * field.radix) % field.prime for part in parts)
            self._tables[variable] = BytePlace(self._catalogue.table(stored, field.words))
        elif variable not in self._tables:
            self._tables[variable] = self._reserve(length * width * self._size)
        return self._tables[variable]

    def _written(self, steps: Sequence[Step]) -> list[Statement]:
        statements: list[Statement] = []
        read: dict[object, Cell] = {}  # bits of scalars, since the last call
        for step in steps:
            if isinstance(step, Instruction) and step.mnemonic == "bit" and step.detail in read:
                statements.append(Set(self._cell(step.targets[0]), read[step.detail]))
                continue
            if isinstance(step, Instruction) and step.mnemonic == "bit":
                read[step.detail] = self._cell(step.targets[0])
            elif not isinstance(step, Instruction):
                read.clear()
            if isinstance(step, Looped):
                statements += self._loop(step) if self._counters.is_run(step.loop) else []
            elif isinstance(step, Block):
                statements += self._block(step)
            else:
                statements += [self._shared(step)] if isinstance(step, Shared) else self._instruction(step)
        return statements

    def _loop(self, step: Looped) -> list[Statement]:
        with self._pointers.within(step.loop) as moves:
            body = self._written(step.body)
        return [*moves.before, *self._counters.looped(step.loop, [*moves.opening, *body, *moves.closing])]

    def _block(self, block: Block) -> list[Statement]:
        field, before = self._catalogue.field, list[Statement]()
        unscale = pow(field.radix, -1, field.prime)
        content = content_of(block, self._slots, self._cutter.constants, unscale)
        if not (call := block_call(content, self._definition.over)):
            return []
        written = {one.line for one in block.instructions if one.mnemonic != "copy"} or {block.instructions[0].line}
        lines = () if self._calls_kernels else tuple(sorted(written - {0}))
        rows = {row: self._place(Position(row), before) for row in (None, *content.widths)}
        busy = {self._slots.get(variable) for variable in (*block.waiting, *block.kept, *block.operands)}
        idle = [BytePlace(FRAME, self._size * slot) for slot in sorted(set(self._slots.values())) if slot not in busy]
        if self._calls_kernels:
            return [*before, *self._spelled_out(content, rows, idle, lines)]
        name = call.routine if isinstance(call.routine, str) else self._catalogue.formula("block", call.routine)
        self._catalogue.spellings[name] = partial(self._spelled_out, content, rows, idle, lines)
        arrays = (rows[position.row] + position.at * self._size for position in call.arrays)
        return [*before, Call(name, (*arrays, *map(self._flag, call.flags)), lines=lines)]

    def _spelled_out(
        self, content: Content, rows: dict[Row | None, BytePlace], idle: list[BytePlace], lines: tuple[int, ...]
    ) -> list[Statement]:
        """An entry's address is worked out once. The `idle` slots serve as spares."""
        entries = {row: Cell("entry", is_pointer=True) for row in rows if not isinstance(rows[row].index, int)}
        starts = rows | {row: BytePlace(entry) for row, entry in entries.items()}
        calls = (self._kernel_call(one, starts, idle, lines) for one in kernel_calls(content))
        return [*(Set(entry, rows[row]) for row, entry in entries.items()), *calls]

    def _kernel_call(
        self, call: KernelCall, rows: Mapping[Row | None, BytePlace], idle: list[BytePlace], lines: tuple[int, ...]
    ) -> Call:
        catalogue, field = self._catalogue, self._catalogue.field

        def place(element: Position | Spare | Pair[int]) -> BytePlace:
            if isinstance(element, Pair):
                return BytePlace(catalogue.table([(element.real * field.radix) % field.prime], field.words))
            if isinstance(element, Position):
                return rows[element.row] + element.at * self._size
            while element.number >= len(idle) + len(self._spares):
                self._spares.append(self._reserve(self._size))
            return [*idle, *self._spares][element.number]

        kernel, places = catalogue.copy("fp") if call.kernel == COPY else call.kernel, list(map(place, call.elements))
        if kernel == "sqr" and not catalogue.has_square:
            kernel, places = "mul", [*places, places[-1]]
        return Call(kernel, (*places, *map(self._flag, call.flags)), lines=lines)

    def _shared(self, step: Shared) -> Call:
        catalogue, name = self._catalogue, self._catalogue.formula(step.label, step.definition)
        _add_own_driver(catalogue, name)
        arguments = (*(self._slot(array[0]) for array in step.arrays), *map(self._flag, step.flags))
        return Call(name, arguments, lines=(step.line,))

    def _instruction(self, one: Instruction) -> list[Statement]:
        catalogue, degree, variables = self._catalogue, self._definition.degree, self._cutter.variables
        match one.mnemonic:
            case "is_zero" | "is_odd":
                name = primitive(catalogue, Primitive(one.mnemonic, degree if one.mnemonic == "is_zero" else 1))
                return [Call(name, (self._slot(one.operands[0]),), self._cell(one.targets[0]), (one.line,))]
            case "read":
                scan = Primitive(
                    "scan" if one.operands[0] in self._secrets else "pick",
                    degree * len(one.targets),
                    1 << variables[one.operands[0]].width,
                )
                before: list[Statement] = []
                arguments = self._slot(one.targets[0]), self._place(Position(one.detail), before)
                digit = self._flag(one.operands[0])
                return [*before, Call(primitive(catalogue, scan), (*arguments, digit), lines=(one.line,))]
            case "bit" | "digit":
                return self._scalars.read(one, self._cell(one.targets[0]))
        values = self._values(one, list(map(self._flag, one.operands)))
        targets = list(map(self._cell, one.targets))
        if set(one.targets).isdisjoint(one.operands):
            return list(map(Set, targets, values))
        waiting = [Cell(target.name) for target in targets]
        return [*map(Set, waiting, values), *map(Set, targets, waiting)]

    def _values(self, one: Instruction, operands: list[Expression]) -> list[Expression]:
        """Of an instruction on flags and digits."""
        width = self._cutter.variables[one.targets[0]].width
        match one.mnemonic:
            case "copy":
                return operands
            case "truth":
                return [int(one.detail)]
            case "not":
                return [binary("^", operands[0], 1)]
            case "flip":
                return [binary("^", binary("&", binary("-", 0, operands[1]), (1 << width) - 1), operands[0])]
            case "split":
                return [binary("&", operands[0], (1 << width) - 1), binary(">>", operands[0], width)]
        return [binary(_LOGIC[one.mnemonic], *operands)]
