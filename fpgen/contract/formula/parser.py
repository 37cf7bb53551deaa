"""Read a formula's body. Constants are folded, and the formulas that it uses are copied in; nothing else is changed.

statement  = names "=" (expression | call) | "cswap(" name "," name "," flag ")" | call
expression = term {("+" | "-") term}
term       = signed {("*" | "/") signed}
signed     = {"+" | "-"} atom ["^" integer]
atom       = name | integer | "(" expression ")" | "conj(" expression ")" | call
             | "select(" flag "," expression "," expression ")"
"""

import re
from functools import lru_cache

from fpgen.contract.formula.definition import NAME, Definition, FormulaError
from fpgen.contract.formula.graph import Assignment, Formula, Operation, Operator
from fpgen.contract.formula.rings import Integers, Pair, Quadratic

MOST_OPERATIONS = 2000
_LARGEST_EXPONENT = 1 << 16
_DEEPEST = 64  # brackets, and formulas within formulas
_INTEGER = re.compile(r"0[xX][0-9a-fA-F]{1,2100}|[0-9]{1,2500}")
_TOKEN = re.compile(r"[A-Za-z0-9_]+|\*\*|\S")
_END = "the end of the line"


@lru_cache(maxsize=64)
def parse(definition: Definition, prime: int, nonresidue: int | None) -> Formula:
    """Raise FormulaError unless it has a meaning. `nonresidue` is i^2, where the prime has been given an F_p^2."""
    definition.validate()
    if definition.over == "fp2" and nonresidue is None:
        raise FormulaError("it is over fp2, and -1 is a square mod p; set `nonresidue` to a number that is not")
    graph = _Graph(prime, nonresidue or 0, definition.degree)
    inputs = [graph.append(Operation("input", name=name)) for name in definition.input_names]
    body = _Body(graph, definition, inputs, list(definition.flags), depth=0)
    results = dict(zip(definition.output_names, body.run()))
    return Formula(definition, prime, nonresidue or 0, tuple(graph.operations), results, tuple(body.assignments))


class _Graph:
    def __init__(self, prime: int, nonresidue: int, degree: int) -> None:
        self.prime, self.degree = prime, degree
        self.operations: list[Operation] = []
        self._field = Quadratic(Integers(prime), nonresidue)
        self._count = 0

    def append(self, operation: Operation) -> int:
        self.operations.append(operation)
        return len(self.operations) - 1

    def constant(self, real: int, imaginary: int = 0) -> int:
        return self.append(Operation("constant", constant=Pair(real % self.prime, imaginary % self.prime)))

    def value(self, index: int) -> Pair[int] | None:
        operation = self.operations[index]
        return operation.constant if operation.operator == "constant" else None

    def count(self) -> None:
        self._count += 1
        if self._count > MOST_OPERATIONS:
            raise FormulaError(f"it has over {MOST_OPERATIONS:,} operations; split it into formulas that C calls")

    def apply(self, operator: Operator, *operands: int, flag: str = "") -> int:
        self.count()
        values = [self.value(index) for index in operands]
        if flag or None in values:
            return self.append(Operation(operator, operands, flag))
        return self.constant(*getattr(self._field, operator)(*values))

    def inverse(self, index: int) -> int:
        if (value := self.value(index)) is None:
            raise FormulaError("it divides by a variable; divide by constants only, and call `inv` from C")
        conjugate = self._field.conjugate(value)
        try:
            scale = pow(self._field.multiply(value, conjugate).real, -1, self.prime)
        except ValueError:
            raise FormulaError("it divides by a constant that is 0 mod p") from None
        return self.constant(conjugate.real * scale, conjugate.imaginary * scale)

    def power(self, base: int, exponent: int) -> int:
        result = base if exponent else self.constant(1)
        for bit in bin(exponent)[3:]:
            result = self.apply("multiply", result, result)
            if bit == "1":
                result = self.apply("multiply", result, base)
        return result


class _Body:
    """One formula's names, as its lines are read."""

    def __init__(self, graph: _Graph, definition: Definition, inputs: list[int], flags: list[str], depth: int) -> None:
        self._graph, self._definition, self._depth = graph, definition, depth
        self._names = dict(zip(definition.input_names, inputs))
        self._flags = dict(zip(definition.flags, flags))  # each as the outermost formula names it
        self._constants, self._uses = dict(definition.constants), dict(definition.uses)
        self._tokens: list[str] = []  # the next one last
        self._line = 0
        self.assignments: list[Assignment] = []

    def run(self) -> list[int]:
        for text in self._definition.body.rstrip().split("\n"):
            self._line += 1
            self._tokens = [_END, *reversed(_TOKEN.findall(text.partition("#")[0].rstrip().removesuffix(";")))]
            try:
                if self._tokens != [_END]:
                    self._statement()
                    self._take(_END)
            except FormulaError as error:
                raise FormulaError(str(error), self._line) from None
        if unset := [name for name in self._definition.output_names if name not in self._names]:
            raise FormulaError(f"the output {unset[0]} is never set; add a line `{unset[0]} = ...`", self._line)
        return [self._names[name] for name in self._definition.output_names]

    def _statement(self) -> None:
        if self._tokens[-2:] == ["(", "cswap"]:
            self._swap()
        elif self._tokens[-2] == "(" and NAME.fullmatch(self._tokens[-1]):
            self._call_in_place()
        else:
            targets = self._targets("=")
            results = [self._expression()] if len(targets) == 1 else self._call(self._name())
            if len(results) != len(targets):
                raise FormulaError(f"it gives {len(results)} results to {len(targets)} names")
            self._assign(targets, results)

    def _swap(self) -> None:
        del self._tokens[-2:]
        x, _, y, _, flag, _ = (
            self._name(),
            self._take(","),
            self._name(),
            self._take(","),
            self._flag(),
            self._take(")"),
        )
        first, second = self._read(x), self._read(y)
        swapped = self._graph.apply("select", second, first, flag=flag)
        self._assign([x, y], [swapped, self._graph.append(Operation("select", (first, second), flag))])

    def _call_in_place(self) -> None:
        """As C would call it: the names of its `out` elements come first, and its `inout` ones are changed."""
        name, _ = self._name(), self._take("(")
        callee, targets = self._callee(name), self._targets(")")
        outs = sum(len(array.elements) for array in callee.outs)
        inputs, written = outs + len(callee.input_names), len(callee.output_names)
        if len(targets) != inputs + len(callee.flags):
            names = [*callee.output_names[:outs], *callee.input_names, *callee.flags]
            raise FormulaError(f"on a line of its own, {name} takes {', '.join(names)}")
        flags = [self._flag_named(flag) for flag in targets[inputs:]]
        self._assign(targets[:written], self._expand(name, [self._read(one) for one in targets[outs:inputs]], flags))

    def _targets(self, end: str) -> list[str]:
        """Names up to the end mark. Brackets among them only group."""
        names, depth = [], 0
        while True:
            while self._accept("[", "("):
                depth += 1
            names.append(self._name())
            while depth and self._accept("]", ")"):
                depth -= 1
            if self._take(",", *([] if depth else [end])) == end:
                return names

    def _assign(self, names: list[str], operations: list[int]) -> None:
        for name, operation in zip(names, operations):
            if name in self._flags or (name == "i" and self._definition.over == "fp2"):
                raise FormulaError(
                    f"{name} is {'a flag' if name in self._flags else 'the generator'}; choose another name"
                )
            self._names[name] = operation
            self.assignments.append(Assignment(self._line, name, operation))

    def _expression(self) -> int:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise FormulaError(f"brackets and formulas are nested over {_DEEPEST} deep; name the inner parts")
        value = self._term()
        while sign := self._accept("+", "-"):
            value = self._graph.apply("add" if sign == "+" else "subtract", value, self._term())
        self._depth -= 1
        return value

    def _term(self) -> int:
        value = self._signed()
        while sign := self._accept("*", "/"):
            other = self._signed()
            value = self._graph.apply("multiply", value, other if sign == "*" else self._graph.inverse(other))
        if self._tokens[-1] == "(" or self._tokens[-1].isidentifier():
            raise FormulaError(f"an operator is missing before {self._tokens[-1]}; write a product with *")
        return value

    def _signed(self) -> int:
        is_negative = False
        while sign := self._accept("+", "-"):
            is_negative ^= sign == "-"
        value = self._atom()
        if self._accept("^", "**"):
            is_bracketed, exponent = self._accept("("), self._integer()
            if exponent is None or exponent > _LARGEST_EXPONENT:
                raise FormulaError(f"^ takes an integer from 0 to {_LARGEST_EXPONENT:,}; call `inv` or `pow` from C")
            if is_bracketed:
                self._take(")")
            value = self._graph.power(value, exponent)
        return self._graph.apply("subtract", self._graph.constant(0), value) if is_negative else value

    def _atom(self) -> int:
        if (number := self._integer()) is not None:
            return self._graph.constant(number)
        if self._accept("("):
            value, _ = self._expression(), self._take(")")
            return value
        name = self._name()
        if self._tokens[-1] != "(":
            return self._read(name)
        if name == "select":
            _, flag, _, if_true = self._take("("), self._flag(), self._take(","), self._expression()
            _, if_false, _ = self._take(","), self._expression(), self._take(")")
            return self._graph.apply("select", if_true, if_false, flag=flag)
        if name == "conj":
            if self._definition.over != "fp2":
                raise FormulaError("conj needs `over: fp2`")
            _, value, _ = self._take("("), self._expression(), self._take(")")
            return self._graph.apply("conjugate", value)
        first, *others = self._call(name)
        if others:
            raise FormulaError(f"{name} has {1 + len(others)} results; give each a name, as in `x, y = {name}(...)`")
        return first

    def _call(self, name: str) -> list[int]:
        callee, inputs, flags = self._callee(name), list[int](), list[str]()
        self._take("(")
        while not self._accept(")"):
            if inputs or flags:
                self._take(",")
            self._accept("[")
            if len(inputs) < len(callee.input_names) or not callee.flags:
                inputs.append(self._expression())
            else:
                flags.append(self._flag())
            self._accept("]")
        if (len(inputs), len(flags)) != (len(callee.input_names), len(callee.flags)):
            raise FormulaError(f"{name} takes {', '.join([*callee.input_names, *callee.flags]) or 'nothing'}")
        return self._expand(name, inputs, flags)

    def _callee(self, name: str) -> Definition:
        if name not in self._uses:
            raise FormulaError(f"{name} is no formula of this spec; write a product as {name}*(...)")
        if self._uses[name].degree > self._definition.degree:
            raise FormulaError(f"{name} is over fp2, so only a formula over fp2 can use it")
        return self._uses[name]

    def _expand(self, name: str, inputs: list[int], flags: list[str]) -> list[int]:
        self._graph.count()
        try:
            self._uses[name].validate()
            return _Body(self._graph, self._uses[name], inputs, flags, self._depth + 1).run()
        except FormulaError as error:
            raise FormulaError(f"{error} (in {name})") from None

    def _read(self, name: str) -> int:
        if name in self._names:
            return self._names[name]
        if name in self._flags:
            raise FormulaError(f"{name} is a flag, not a number; use select({name}, 1, 0)")
        if name == "i" and self._definition.over == "fp2":
            return self._graph.constant(0, 1)
        if name not in self._constants:
            alike = [other for other in (*self._names, *self._constants) if other.lower() == name.lower()]
            way_out = (
                f"letter case matters: did you mean {alike[0]}?"
                if alike
                else "set it above, or add it to `in` or `constants`"
            )
            raise FormulaError(f"{name} is read before it is set; {way_out}")
        if self._constants[name].imaginary and self._graph.degree == 1:
            raise FormulaError(f"the constant {name} is a pair, and needs `over: fp2`")
        return self._graph.constant(*self._constants[name])

    def _flag(self) -> str:
        return self._flag_named(self._name())

    def _flag_named(self, name: str) -> str:
        if name not in self._flags:
            raise FormulaError(f"{name} is not a flag; list it under `flags`")
        return self._flags[name]

    def _integer(self) -> int | None:
        if not _INTEGER.fullmatch(self._tokens[-1]):
            return None
        token = self._tokens.pop()
        return int(token, 16 if token[1:2] in ("x", "X") else 10)

    def _name(self) -> str:
        if not NAME.fullmatch(token := self._tokens[-1]):
            way_out = "; write a product with *" if token[0].isdigit() and not _INTEGER.fullmatch(token) else ""
            raise FormulaError(f"a name is due where {token[:40]} stands{way_out}")
        return self._tokens.pop()

    def _accept(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens[-1] in wanted else None

    def _take(self, *wanted: str) -> str:
        if (token := self._accept(*wanted)) is None:
            raise FormulaError(f"{wanted[-1]} is due where {self._tokens[-1][:40]} stands")
        return token
