"""Programs as a spec would have them, and the formulas that only curves use."""

import textwrap
from dataclasses import dataclass, field, replace
from functools import cache

from fpgen.base.resources import TEMPLATES
from fpgen.contract.formula import Array, Definition
from fpgen.spec.document import parse_document, read_text
from fpgen.spec.formulas import SpecFormula, WrittenFormula, read_formulas, resolve_formulas

_FORMULAS = TEMPLATES / "curves"


@dataclass
class Written:
    model: str  # names a file of formulas
    constants: dict[str, int]
    programs: dict[str, Definition | str] = field(default_factory=dict)  # each a text, or a formula's name
    choices: dict[str, str] = field(default_factory=dict)  # in words, for `explain`

    def add_double(self, point: str, variable: str) -> None:
        """For verification: both products and their sum. Its scalars are public, so no table is scanned."""
        base, other = self.programs.get("curve_mul_base"), self.programs[variable]
        if not (isinstance(base, Definition) and isinstance(other, Definition)):
            return
        given, scalars = ", ".join(other.input_names), {f"v{name[1:]}": bits for name, bits in other.scalars}
        body = f"{point} = plus({variable}({given}, {', '.join(scalars)}), curve_mul_base(u))"
        both = program(point, given, {"u": base.scalars[0][1], **scalars}, body)
        self.programs[name := variable.replace("mul", "double_mul")] = replace(both, public=("u", *scalars))
        self.choices[name] = "both of those, with each entry read by its address"

    def formulas(self, prime: int) -> tuple[SpecFormula, ...]:
        written = dict(_shared(self.model))
        for name, one in self.programs.items():
            if isinstance(one, str):
                written[name] = written[one]
            else:
                written[name] = WrittenFormula(name, one, tuple(one.body.split("\n")))
        constants = {name: (value % prime,) for name, value in self.constants.items()}
        resolved = resolve_formulas(written, constants, {}, prime, None, only=self.programs)
        return tuple(formula._replace(bundled=None, is_derived=True) for formula in resolved)


@cache
def _shared(model: str) -> dict[str, WrittenFormula]:
    path = _FORMULAS / f"{model}.yaml"
    return read_formulas(parse_document(read_text(path), path.name))


def program(result: str, point: str, scalars: dict[str, int], *parts: str) -> Definition:
    """`result` and `point` are the names of their elements. The body is the parts, each without its indentation."""
    body = "\n".join(textwrap.dedent(part).strip("\n").rstrip() for part in parts if part)
    points = (Array("p", tuple(point.split(", "))),) if point else ()
    return Definition(body, (Array("r", tuple(result.split(", "))),), ins=points, scalars=tuple(scalars.items()))


def indented(*parts: str) -> str:
    return "\n".join(textwrap.indent(textwrap.dedent(part).strip("\n").rstrip(), "  ") for part in parts if part)


def block(heading: str, *parts: str) -> str:
    return f"{heading}:\n{indented(*parts)}"
