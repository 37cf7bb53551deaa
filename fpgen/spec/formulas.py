"""A spec's `formulas`: each as it is written, or by the name of a bundled one."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from fpgen.base.errors import InputError
from fpgen.base.resources import FORMULAS
from fpgen.contract.formula import Array, Definition, FormulaError, Pair, meaning_of
from fpgen.contract.formula.definition import MOST_ELEMENTS
from fpgen.contract.formula.stored import as_mapping
from fpgen.spec.body import read_body
from fpgen.spec.document import LocatedError, YamlNode, blamed_on, parse_document, read_text
from fpgen.spec.expression import evaluate
from fpgen.spec.names import check_argument, check_symbol
from fpgen.spec.parser import parse_expression
from fpgen.spec.pasted import plain_text
from fpgen.spec.wording import choose, keyword, quoted

_KEYS = ("out", "inout", "in", "scalars", "public", "flags", "returns", "over", "body", "use", "share", "note")
_FIELDS = ("fp", "fp2")
_BUILT_IN = ("select", "conj", "cswap")
_NAMES = re.compile(r"\b([A-Za-z]\w*) ?(\(?)")
_TAKES_INTEGERS = re.compile(r"^ *[Ff]or |\[|(\^|\*\*) *[^\d ]")  # a line with a loop's end, an index or an exponent


@dataclass(frozen=True)
class WrittenFormula:
    """Its constants, and the formulas that it uses, are not looked up yet."""

    place: str
    definition: Definition
    lines: tuple[str, ...] = ()  # the place of each line of its body
    bundled: str | None = None
    share: float | None = None  # of a program's time, in percent


class SpecFormula(NamedTuple):
    name: str
    definition: Definition
    bundled: str | None
    share: float | None = None
    is_derived: bool = False  # from the spec's curve, and not written in it

    def as_spec(self) -> str | dict[str, Any]:
        share = {"share": f"{self.share:g}%"} if self.share else {}
        if not self.bundled:
            return share | as_mapping(replace(self.definition, constants=(), integers=(), uses=()))
        is_as_bundled = self.definition.over == bundled_formulas()[self.bundled].definition.over
        changes = ({} if is_as_bundled else {"over": self.definition.over}) | share
        return {"use": self.bundled, **changes} if changes else self.bundled


@cache
def bundled_formulas() -> dict[str, WrittenFormula]:
    files = [parse_document(read_text(path), path.name) for path in sorted(FORMULAS.glob("*.yaml"))]
    return {name: formula for file in files for name, formula in read_formulas(file).items()}


def read_formulas(node: YamlNode) -> dict[str, WrittenFormula]:
    if not node.is_mapping:
        raise InputError("`formulas` must map names to formulas; write it like {step: montgomery_step}")
    formulas: dict[str, WrittenFormula] = {}
    for key, value in node.pairs():
        with blamed_on(key.place):
            name = check_symbol("formula", key.scalar("a formula's name"))
            if name in _BUILT_IN:
                raise InputError(f"the formula's name {name} is that of a function in bodies; choose another")
            if name in formulas:
                raise InputError(f"the formula {name} is repeated; keep one")
            if value.is_empty or (value.items and not value.is_mapping):
                raise InputError(f"{name} must be a mapping with `out`, `in` and `body`, or a bundled formula's name")
            entries = _entries(value) if value.is_mapping else {"use": value}
            share = _share(entries.pop("share")) if "share" in entries else None
            formulas[name] = replace(_formula(key.place, entries), share=share)
    return formulas


def _entries(mapping: YamlNode) -> dict[str, YamlNode]:
    entries: dict[str, YamlNode] = {}
    for key, value in mapping.pairs():
        with blamed_on(key.place):
            name = choose("key of a formula", key.scalar("a key"), _KEYS)
            if name in entries:
                raise InputError(f"the key `{name}` is repeated; keep one")
            entries[name] = value
    return {name: value for name, value in entries.items() if not value.is_empty}


def _share(node: YamlNode) -> float:
    with blamed_on(node.place):
        text = plain_text(node.scalar("`share`"))
        number = re.fullmatch(r"(\d{0,3}\.?\d{1,3}) ?%", text)
        if not number or not 0 < float(number[1]) <= 100:
            raise InputError(f"`share` cannot be {quoted(text)}; write a percentage above 0 and up to 100, like 20%")
        return float(number[1])


def _formula(place: str, entries: dict[str, YamlNode]) -> WrittenFormula:
    over = None
    if "over" in entries:
        with blamed_on(entries["over"].place):
            text = entries["over"].scalar("`over`")
            over = choose("field", re.sub(r"[_^{}]", "", keyword(plain_text(text))), _FIELDS)
    if "use" in entries:
        if extra := sorted(entries.keys() - {"use", "over"}):
            raise InputError(f"a bundled formula has its own `{extra[0]}`; beside `use`, give only `over` or `share`")
        bundled = choose("bundled formula", entries["use"].scalar("`use`"), bundled_formulas())
        definition = bundled_formulas()[bundled].definition
        if over == "fp" != definition.over:
            raise InputError(f"{bundled} is a formula over fp2; remove `over`")
        return WrittenFormula(place, replace(definition, over=over or definition.over), bundled=bundled)
    if "body" not in entries:
        raise InputError("the formula has no `body`; add `body: |`, and below it one statement a line")
    lines = read_body(entries["body"])
    outs, inouts, ins = (_arrays(key, entries.get(key)) for key in ("out", "inout", "in"))
    flags = tuple(map(check_argument, _names(entries["flags"], "`flags`"))) if "flags" in entries else ()
    body = "\n".join(text for _, text in lines).rstrip()
    note = " ".join(entries["note"].scalar("`note`").split()) if "note" in entries else ""
    scalars = _scalars(entries["scalars"]) if "scalars" in entries else ()
    returns = _returned(entries["returns"]) if "returns" in entries else ""
    definition = Definition(body, outs, inouts, ins, flags, over or "fp", note=note, scalars=scalars, returns=returns)
    definition = replace(definition, public=_names(entries["public"], "`public`") if "public" in entries else ())
    return WrittenFormula(place, definition, tuple(at for at, _ in lines))


def _arrays(key: str, node: YamlNode | None) -> tuple[Array, ...]:
    """A mapping from arrays to their elements. In a plain list, each name is an array of one."""
    if node is None:
        return ()
    with blamed_on(node.place):
        if not node.is_mapping:
            return tuple(Array(check_argument(name), (name,)) for name in _names(node, f"`{key}`"))
        pairs = [
            (check_argument(plain_text(name.mathematics("an array's name"))), value) for name, value in node.pairs()
        ]
        return tuple(Array(name, _names(value, f"the array {name}")) for name, value in pairs)


def _scalars(node: YamlNode) -> tuple[tuple[str, int], ...]:
    with blamed_on(node.place):
        if not node.is_mapping:
            raise InputError("`scalars` must map names to their numbers of bits; write it like {k: 255}")
    scalars = []
    for key, value in node.pairs():
        with blamed_on(key.place):
            name = check_argument(plain_text(key.mathematics("a scalar's name")))
            bits = re.sub(r" ?bits?$", "", plain_text(value.mathematics(f"the bits of {name}")))
            scalars.append((name, evaluate(parse_expression(bits), {})))
    return tuple(scalars)


def _returned(node: YamlNode) -> str:
    with blamed_on(node.place):
        names = _names(node, "`returns`")
        if len(names) != 1:
            raise InputError("`returns` names one flag; join several in the body, as in `ok = a and b`")
        return names[0]


def _names(node: YamlNode, what: str) -> tuple[str, ...]:
    if node.is_mapping:
        raise InputError(f"{what} must be a list of names; write it like [X1, Z1]")
    return tuple(plain_text(item.mathematics("a name")) for item in node.listed())


def resolve_formulas(
    written: Mapping[str, WrittenFormula],
    constants: Mapping[str, tuple[int, ...]],
    integers: Mapping[str, int],
    prime: int,
    nonresidue: int | None,
    only: Collection[str] | None = None,
) -> tuple[SpecFormula, ...]:
    """Give each formula the constants and the formulas that it names, and refuse any that has no meaning."""
    resolver = _Resolver(written, constants, integers, prime, nonresidue)
    for name, formula in written.items():
        if name in constants:
            raise LocatedError(f"{formula.place}: a formula and a constant are both named {name}; rename one")
    wanted = {name: written[name] for name in (written if only is None else only)}
    return tuple(SpecFormula(name, resolver.checked(name, ()), one.bundled, one.share) for name, one in wanted.items())


def _needs_a(name: str) -> str:
    return (
        f"{name} is right for all points, and needs the curve's a to double one; add `a` to `constants`, "
        f"or use {name}_unchecked, which is faster and is right only for finite points that differ"
    )


class _Resolver:
    def __init__(
        self,
        written: Mapping[str, WrittenFormula],
        constants: Mapping[str, tuple[int, ...]],
        integers: Mapping[str, int],
        prime: int,
        nonresidue: int | None,
    ) -> None:
        self._written, self._integers, self._prime, self._nonresidue = written, integers, prime, nonresidue
        self._constants = {name: Pair(*(*parts, 0)[:2]) for name, parts in constants.items()}
        self._checked: dict[str, Definition] = {}

    def checked(self, name: str, callers: tuple[str, ...]) -> Definition:
        if name not in self._checked:
            formula = self._written[name]
            definition = self._completed(formula, () if formula.bundled else (*callers, name))
            try:
                definition.validate(MOST_ELEMENTS)
                meaning_of(definition, self._prime, self._nonresidue)
            except FormulaError as error:
                if f"{formula.bundled}_unchecked" in bundled_formulas() and "a" not in self._constants:
                    raise LocatedError(f"{formula.place}: {_needs_a(str(formula.bundled))}") from None
                is_own_line = error.line and not formula.bundled
                place = formula.lines[error.line - 1] if is_own_line else formula.place
                raise LocatedError(f"{place}: in the formula {formula.bundled or name}: {error}") from None
            self._checked[name] = definition
        return self._checked[name]

    def _completed(self, formula: WrittenFormula, callers: tuple[str, ...]) -> Definition:
        """A bundled formula has no `callers`, and uses only bundled ones."""
        constants, integers, uses = {}, {}, {}
        for number, line in enumerate(formula.definition.body.split("\n")):
            for name, is_called in _NAMES.findall(line):
                if not is_called and name in self._constants:
                    constants[name] = self._constants[name]
                    if name in self._integers and _TAKES_INTEGERS.search(line):
                        integers[name] = self._integers[name]
                elif is_called and name in callers:
                    through = "".join(f" through {other}" for other in callers[callers.index(name) + 1 :][-1:])
                    raise LocatedError(
                        f"{formula.lines[number]}: the formula {name} uses itself{through}; "
                        "write the rounds as a loop, like `for i = 1 to 9:`"
                    )
                elif is_called and callers and name in self._written:
                    uses[name] = self.checked(name, callers)
                elif is_called and name not in _BUILT_IN and name not in uses and name in bundled_formulas():
                    if callers and f"{name}_unchecked" in bundled_formulas() and "a" not in self._constants:
                        raise LocatedError(f"{formula.lines[number]}: {_needs_a(name)}")
                    uses[name] = self._completed(bundled_formulas()[name], ())
        found = tuple(constants.items()), tuple(integers.items()), tuple(uses.items())
        return replace(formula.definition, constants=found[0], integers=found[1], uses=found[2])
