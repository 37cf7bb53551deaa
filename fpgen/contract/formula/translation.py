"""From a body's tree to a procedure. The formulas that it uses are copied in; nothing else is changed."""

from collections.abc import Sequence

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.formula.counts import Count
from fpgen.contract.formula.definition import Definition, FormulaError
from fpgen.contract.formula.library import library_formula
from fpgen.contract.formula.procedure import (
    LARGEST_INLINE_EXPONENT,
    Entry,
    Inclusion,
    Loop,
    Mnemonic,
    Procedure,
    ScalarBits,
    Sort,
    Variable,
)
from fpgen.contract.formula.scope import Builder, Scope
from fpgen.contract.formula.syntax import (
    DEEPEST,
    Applied,
    Bracketed,
    IndentedBlock,
    Indexed,
    Joined,
    Tree,
    Unary,
    WrittenStatement,
    at_line,
    names_in_logic,
    read_body,
)

WIDEST_DIGIT = 10
_ELEMENT, _FLAG, _DIGIT = Sort.ELEMENT, Sort.FLAG, Sort.DIGIT
_ARITHMETIC: dict[str, Mnemonic] = {"+": "add", "-": "subtract", "*": "multiply", "/": "multiply"}
_LOGIC: dict[str, Mnemonic] = {"and": "and", "or": "or", "xor": "xor"}
_WAYS_OUT = {
    (_FLAG, _ELEMENT): "use select({}, 1, 0), or check the order of the results that it came with",
    (_ELEMENT, _FLAG): "compare it, as in {} != 0, or list it under `flags`",
    (_DIGIT, _ELEMENT): "a digit can only index an array",
}


def translate(definition: Definition, prime: int, nonresidue: int) -> Procedure:
    builder = Builder(prime, nonresidue, definition.over)
    body = _Body(builder, definition, {name: (name, bits) for name, bits in definition.scalars}, depth=0)
    outputs = body.run()
    inputs = dict(zip([*definition.input_names, *definition.flags], body.inputs))
    results = dict(zip(_results(definition), outputs))
    return Procedure(
        definition, prime, nonresidue, builder.variables, inputs, results, builder.prelude, builder.actions
    )


def _results(definition: Definition) -> dict[str, Sort]:
    return dict.fromkeys(definition.output_names, _ELEMENT) | (
        {definition.returns: _FLAG} if definition.returns else {}
    )


class _Body:
    def __init__(
        self, builder: Builder, definition: Definition, scalars: dict[str, tuple[str, int]], depth: int
    ) -> None:
        self._builder, self._definition, self._depth = builder, definition, depth
        self._scope, self._uses = Scope(builder, definition, scalars), dict(definition.uses)
        sorts = dict.fromkeys(definition.input_names, _ELEMENT) | dict.fromkeys(definition.flags, _FLAG)
        self._lines = read_body(definition.body, self._uses)
        self._order = list(_results(definition))  # a `return` may put its flag anywhere
        self._joined_as_flags = names_in_logic(self._lines)
        self._zeros_and_ones: dict[int, bool] = {}  # as written, they are flags too
        self.inputs = [self._scope.target(name, Variable(name, sort)) for name, sort in sorts.items()]

    def run(self) -> list[int]:
        """The variables of its outputs, and last of the flag that it returns."""
        definition, scope, due = self._definition, self._scope, _results(self._definition)
        self._block(self._lines)
        with at_line(definition.body.rstrip().count("\n") + 1):
            for name, sort in due.items():
                if not (found := scope.sort_of(name)):
                    raise FormulaError(f"the output {name} is never set; add a line `{name} = ...`")
                if found is not sort:
                    raise FormulaError(f"the output {name} must be {sort.value}, and is {found.value}")
        return [scope.names[name] for name in due]

    @property
    def given_back(self) -> list[int]:
        """The same, as a caller gets them."""
        return [self._scope.names[name] for name in self._order]

    def _block(self, lines: Sequence[WrittenStatement | IndentedBlock]) -> None:
        for one in lines:
            self._builder.line = self._builder.line if self._depth else one.line
            with at_line(one.line):
                if isinstance(one, IndentedBlock):
                    (self._loop if one.counter else self._precompute)(one)
                elif one.is_return:
                    self._return(one)
                elif one.targets:
                    self._assign(one.targets, self._values(one.values))
                else:
                    assert isinstance(one.values[0], Applied)
                    self._call_in_place(one.values[0])

    def _loop(self, block: IndentedBlock) -> None:
        builder, scope, name = self._builder, self._scope, block.counter
        if name in scope.names or name in scope.scalars:
            raise FormulaError(f"{name} is already in use; give the counter a name of its own")
        first, last = (scope.count(end, "a loop's end") for end in (block.first, block.last))
        loop = Loop(builder.new(Sort.COUNTER, name=name), first, last, block.step, builder.line)
        if not loop.rounds.terms and loop.rounds.constant < 0:
            word = "to" if block.step < 0 else "downto"
            raise FormulaError(f"the loop never runs; to go from {first.constant} to {last.constant}, write `{word}`")
        builder.count()
        builder.actions.append(loop)
        scope.names[name] = loop.counter
        with builder.into(loop.body):
            self._block(block.body)
        del scope.names[name]

    def _precompute(self, block: IndentedBlock) -> None:
        builder = self._builder
        was_precomputing, builder.is_precomputing = builder.is_precomputing, True
        with builder.into(builder.prelude):
            self._block(block.body)
        builder.is_precomputing = was_precomputing

    def _return(self, statement: WrittenStatement) -> None:
        if statement is not self._lines[-1]:
            raise FormulaError("`return` must be the last line, and in no loop")
        values, elements = self._values(statement.values), iter(self._definition.output_names)
        sorts = [self._builder.variables[value].sort for value in values]
        order = [self._definition.returns if sort is _FLAG else next(elements, "") for sort in sorts]
        if sorted(order) != sorted(self._order):
            raise FormulaError(
                f"`return` must give {', '.join(self._order)}, as `out`, `inout` and `returns` have them"
            )
        self._order = order
        self._assign(order, values)

    def _assign(self, targets: Sequence[Tree], values: list[int]) -> None:
        builder, scope = self._builder, self._scope
        if len(targets) == 1 and isinstance(targets[0], Indexed):
            self._write(targets[0], values)
            return
        if len(values) != len(targets):
            raise FormulaError(f"it gives {len(values)} results to {len(targets)} names")
        assigned: dict[int, int] = {}
        for target, value in zip(targets, values):
            if isinstance(target, Indexed):
                self._write(target, [value])
            elif isinstance(target, str):
                if scope.sort_of(target) is _FLAG or target in self._joined_as_flags:
                    value = self._as_flag(value)
                assigned[scope.target(target, builder.variables[value])] = value
            else:
                raise FormulaError("a name is due on the left of =")
        builder.emit("copy", list(assigned), list(assigned.values()))

    def _write(self, target: Indexed, values: list[int]) -> None:
        if any(self._builder.variables[value].sort is not _ELEMENT for value in values):
            raise FormulaError(f"an array holds only elements, and {target.name} is given a flag or a digit")
        index, digits = self._index(target)
        if digits:
            raise FormulaError("a digit is secret, and can index an array only to read it; write by a counter")
        self._builder.count()
        table = self._scope.target(target.name, Variable("", Sort.TABLE, len(values)))
        self._builder.emit("write", [], values, Entry(table, index))

    def _call_in_place(self, call: Applied) -> None:
        """As C would call it: the names of its `out` elements come first, and its `inout` ones are changed."""
        name, arguments = call
        if name == "cswap" and name not in self._uses:
            swapped = self._function(call)
            is_flag_first = self._builder.variables[self._one(arguments[0])].sort is _FLAG
            self._assign(arguments[1:] if is_flag_first else arguments[:2], swapped)
            return
        callee = self._callee(name)
        outs = sum(len(array.elements) for array in callee.outs)
        if len(arguments) != outs + len(callee.parameter_names):
            names = [*callee.output_names[:outs], *callee.parameter_names]
            raise FormulaError(f"on a line of its own, {name} takes {', '.join(names)}")
        results = self._include(name, callee, arguments[outs:])
        elements = [one for one in results if self._builder.variables[one].sort is _ELEMENT]
        self._assign(arguments[: len(elements)], elements)

    def _values(self, trees: Sequence[Tree]) -> list[int]:
        """A call or an entry may give several."""
        return [value for tree in trees for value in self._several(tree)]

    def _several(self, tree: Tree) -> list[int]:
        match tree:
            case Applied():
                return self._function(tree)
            case Indexed() if tree.name in self._scope.scalars:
                return [self._bits(tree)]
            case Indexed():
                return self._read(tree)
            case Bracketed():
                return self._values(tree.items)
            case int():
                value = self._builder.constant(tree)
                self._zeros_and_ones |= {value: bool(tree)} if tree < 2 else {}
                return [value]
            case str():
                return [self._scope.read(tree)]
            case Unary("-", operand):
                value = self._typed(operand, _ELEMENT)
                return [self._builder.value("subtract", _ELEMENT, self._builder.constant(0), value)]
            case Unary():
                return [self._builder.value("not", _FLAG, self._typed(tree.operand, _FLAG))]
        value = self._one(tree.first)
        for operator, operand in tree.rest:
            value = (
                self._power(value, operand) if operator == "^" else self._binary(operator, value, self._one(operand))
            )
        return [value]

    def _one(self, tree: Tree) -> int:
        first, *others = self._several(tree)
        if others:
            name = getattr(tree, "name", "a list")
            raise FormulaError(f"{name} has {1 + len(others)} results; give each a name, as in `x, y = ...`")
        return first

    def _typed(self, tree: Tree, sort: Sort) -> int:
        return self._checked(self._one(tree), sort)

    def _as_flag(self, value: int) -> int:
        """Any but a written 0 or 1 is left as it is."""
        truth = self._zeros_and_ones.get(value)
        return value if truth is None else self._builder.value("truth", _FLAG, detail=truth)

    def _checked(self, value: int, sort: Sort) -> int:
        value = self._as_flag(value) if sort is _FLAG else value
        name, found, _ = self._builder.variables[value]
        if found is not sort:
            way_out = _WAYS_OUT.get((found, sort), f"{sort.value} belongs here").format(name or "...")
            raise FormulaError(f"{name or 'this'} is {found.value}, not {sort.value}; {way_out}")
        return value

    def _binary(self, operator: str, x: int, y: int) -> int:
        builder, left = self._builder, self._builder.variables[x]
        if operator in _ARITHMETIC:
            x, y = self._checked(x, _ELEMENT), self._checked(y, _ELEMENT)
            y = builder.value("inverse", _ELEMENT, y) if operator == "/" else y
            return builder.value(_ARITHMETIC[operator], _ELEMENT, x, y)
        if operator == "xor" and left.sort is _DIGIT:
            if y in self._zeros_and_ones:
                raise FormulaError("a digit takes `xor` only with a flag, which inverts all its bits; write `true`")
            return builder.value("flip", _DIGIT, x, self._checked(y, _FLAG), width=left.width)
        if operator in _LOGIC:
            return builder.value(_LOGIC[operator], _FLAG, self._checked(x, _FLAG), self._checked(y, _FLAG))
        if operator not in ("==", "!="):
            raise FormulaError(f"{operator} is for integers, such as an index; divide elements with /")
        if left.sort is _FLAG:
            flag, is_negated = builder.value("xor", _FLAG, x, self._checked(y, _FLAG)), operator == "=="
        else:
            flag, is_negated = builder.value("is_zero", _FLAG, self._binary("-", x, y)), operator == "!="
        return builder.value("not", _FLAG, flag) if is_negated else flag

    def _power(self, base: int, tree: Tree) -> int:
        if self._builder.variables[base].sort is _FLAG:
            raise FormulaError("^ is a power, and a flag has none; write `xor`")
        builder, count = self._builder, self._scope.count(tree, "^")
        if count.terms:
            raise FormulaError("^ takes an integer that is the same in every round; square in a loop instead")
        base, exponent = self._checked(base, _ELEMENT), abs(count.constant)
        is_inline = 0 < exponent <= LARGEST_INLINE_EXPONENT
        builder.count(exponent.bit_length() + exponent.bit_count() - 2 if is_inline else int(exponent > 0))
        value = builder.value("power", _ELEMENT, base, detail=exponent)
        return builder.value("inverse", _ELEMENT, value) if count.constant < 0 else value

    def _bits(self, tree: Indexed) -> int:
        if self._builder.is_precomputing:
            raise FormulaError(f"{tree.name} is not known at build time, so `precompute` cannot use it")
        scalar, length = self._scope.scalars[tree.name]
        start, *others = (self._scope.count(part, "a scalar's index") for part in tree.parts)
        if not others:
            return self._builder.value("bit", _FLAG, detail=ScalarBits(scalar, length, start))
        span, stride = others[0] - start, others[1] if len(others) > 1 else Count(1)
        if span.terms or stride.terms or span.constant < 1 or stride.constant < 1:
            raise FormulaError(
                f"a digit has the same bits in every round, and at least one, like {tree.name}[i : i + 4]"
            )
        reach = span.constant if start.terms else max(1, min(span.constant, length - start.constant))
        if (width := ceil_div(reach, stride.constant)) > WIDEST_DIGIT:
            raise FormulaError(f"the digit has {width:,} bits, and the limit is {WIDEST_DIGIT}")
        return self._builder.value(
            "digit", _DIGIT, detail=ScalarBits(scalar, length, start, stride.constant), width=width
        )

    def _index(self, tree: Indexed) -> tuple[Count, list[int]]:
        """Its integer part, and the one digit that may be added to that."""
        if len(tree.parts) > 1:
            raise FormulaError(f"{tree.name} is no scalar, and has no digits; list it under `scalars`")
        terms = [("+", whole := tree.parts[0])]
        if isinstance(whole, Joined) and whole.rest[0][0] in ("+", "-"):
            terms = [("+", whole.first), *whole.rest]
        index, digits = Count(0), list[int]()
        for sign, term in terms:
            if not self._is_secret(term):
                index = index.applied(sign, self._scope.count(term, "an index"))
            elif digits or sign == "-":
                raise FormulaError("an index is an integer, a digit, or the sum of one of each")
            else:
                digit = self._one(term)
                digits.append(digit if self._builder.variables[digit].sort is _FLAG else self._checked(digit, _DIGIT))
        return index, digits

    def _is_secret(self, tree: Tree) -> bool:
        if isinstance(tree, Joined):
            return tree.rest[0][0] in _LOGIC
        return isinstance(tree, Indexed) or (isinstance(tree, str) and self._scope.sort_of(tree) in (_DIGIT, _FLAG))

    def _read(self, tree: Indexed) -> list[int]:
        builder, sort = self._builder, self._scope.sort_of(tree.name)
        if sort is not Sort.TABLE:
            found = f"is {sort.value}, and has no entries" if sort else "is read before it is set"
            raise FormulaError(f"{tree.name} {found}; set an array's entries above, or list a scalar under `scalars`")
        table, (index, digits) = self._scope.variable(tree.name), self._index(tree)
        targets = [builder.new(_ELEMENT) for _ in range(builder.variables[table].width)]
        builder.count()
        builder.emit("read", targets, digits, Entry(table, index))
        return targets

    def _function(self, call: Applied) -> list[int]:
        builder, name = self._builder, call.name
        if name in self._uses:
            return self._include(name, self._callee(name), call.arguments)
        if found := library_formula(name, builder.prime, builder.nonresidue, builder.over):
            return self._include(name, found, call.arguments)
        if name == "conj" and self._definition.over != "fp2":
            raise FormulaError("conj needs `over: fp2`")
        values = self._values(call.arguments)
        if name == "cswap" and values and builder.variables[values[0]].sort is _FLAG:  # as RFC 7748 orders them
            values = [*values[1:], values[0]]

        def arguments(usage: str, *sorts: Sort) -> list[int]:
            if len(values) != len(sorts):
                raise FormulaError(f"it is written {name}({usage})")
            return list(map(self._checked, values, sorts))

        match name:
            case "select":
                return [
                    builder.value("select", _ELEMENT, *arguments("flag, if_true, if_false", _FLAG, _ELEMENT, _ELEMENT))
                ]
            case "CMOV":
                chosen = reversed(arguments("if_false, if_true, flag", _ELEMENT, _ELEMENT, _FLAG))
                return [builder.value("select", _ELEMENT, *chosen)]
            case "cswap":
                x, y, flag = arguments("x, y, flag", _ELEMENT, _ELEMENT, _FLAG)
                builder.count(-1)  # it is one operation
                return [builder.value("select", _ELEMENT, flag, y, x), builder.value("select", _ELEMENT, flag, x, y)]
            case "conj" | "inv0":
                return [
                    builder.value("conjugate" if name == "conj" else "inverse", _ELEMENT, *arguments("x", _ELEMENT))
                ]
            case "sgn0" | "sgn0_real":
                return [builder.value("is_odd", _FLAG, *arguments("x", _ELEMENT))]
            case "signed":
                return self._signed(*arguments("k[a : b]", _DIGIT))
        raise self._unknown(name)

    def _signed(self, digit: int) -> list[int]:
        """With each bit read as +1 or -1 the digit is odd: 2*half + 1, or its negative."""
        builder, width = self._builder, self._builder.variables[digit].width - 1
        if not width:
            raise FormulaError("a signed digit has at least two bits")
        builder.emit("split", [low := builder.new(_DIGIT, width), top := builder.new(_FLAG)], [digit])
        is_negative = builder.value("not", _FLAG, top)
        return [builder.value("flip", _DIGIT, low, is_negative, width=width), is_negative]

    def _callee(self, name: str) -> Definition:
        if name not in self._uses:
            raise self._unknown(name)
        if self._uses[name].degree > self._definition.degree:
            raise FormulaError(f"{name} is over fp2, so only a formula over fp2 can use it")
        return self._uses[name]

    @staticmethod
    def _unknown(name: str) -> FormulaError:
        return FormulaError(f"{name} is no formula of this spec; define it, or write a product as {name}*(...)")

    def _include(self, name: str, callee: Definition, arguments: Sequence[Tree]) -> list[int]:
        builder, scalars = self._builder, self._scope.scalars
        given = [scalars[one] for one in arguments if isinstance(one, str) and one in scalars]
        values = self._values([one for one in arguments if not (isinstance(one, str) and one in scalars)])
        sorts = [*[_ELEMENT] * len(callee.input_names), *[_FLAG] * len(callee.flags)]
        if (len(values), len(given)) != (len(sorts), len(callee.scalars)):
            raise FormulaError(f"{name} takes {', '.join(callee.parameter_names) or 'nothing'}")
        values = list(map(self._checked, values, sorts))
        if self._depth >= DEEPEST:
            raise FormulaError(f"brackets and formulas are nested over {DEEPEST} deep; name the inner parts")
        builder.count()
        passed = {own: (outer, min(bits, length)) for (own, bits), (outer, length) in zip(callee.scalars, given)}
        try:
            callee.validate()
            body = _Body(builder, callee, passed, self._depth + 1)
            inclusion = Inclusion(name, callee, tuple(body.inputs), (), [], builder.line)
            builder.emit("copy", body.inputs, values)
            builder.actions.append(inclusion)
            with builder.into(inclusion.body):
                inclusion.outputs = tuple(body.run())
        except FormulaError as error:
            raise FormulaError(f"{error} (in {name})") from None
        return body.given_back
