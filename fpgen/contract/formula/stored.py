"""A formula as plain data, with a spec's keys. A manifest's also holds its constants and the formulas that it uses."""

from operator import index
from typing import Any

from fpgen.contract.formula.definition import Array, Definition, FormulaError
from fpgen.contract.formula.rings import Pair


def as_mapping(definition: Definition) -> dict[str, Any]:
    groups = {"out": definition.outs, "inout": definition.inouts, "in": definition.ins}
    mapping = {
        **{key: {array.name: list(array.elements) for array in arrays} for key, arrays in groups.items()},
        "scalars": dict(definition.scalars),
        "public": list(definition.public),
        "flags": list(definition.flags),
        "returns": definition.returns,
        "over": definition.over,
        "note": definition.note,
        "body": definition.body,
        "constants": {name: [hex(part) for part in value] for name, value in definition.constants},
        "integers": {name: hex(value) for name, value in definition.integers},
        "uses": {name: as_mapping(used) for name, used in definition.uses},
    }
    return {key: value for key, value in mapping.items() if value}


def from_mapping(mapping: Any) -> Definition:
    def text(value: object) -> str:
        if not isinstance(value, str):
            raise TypeError(value)
        return value

    def texts(values: object) -> tuple[str, ...]:
        if not isinstance(values, list):
            raise TypeError(values)
        return tuple(map(text, values))

    def arrays(key: str) -> tuple[Array, ...]:
        return tuple(Array(name, texts(elements)) for name, elements in mapping.get(key, {}).items())

    try:
        return Definition(
            text(mapping.get("body", "")),
            arrays("out"),
            arrays("inout"),
            arrays("in"),
            texts(mapping.get("flags", [])),
            text(mapping.get("over", "fp")),
            tuple(
                (name, Pair(*(int(part, 16) for part in parts))) for name, parts in mapping.get("constants", {}).items()
            ),
            tuple((name, from_mapping(used)) for name, used in mapping.get("uses", {}).items()),
            note=text(mapping.get("note", "")),
            scalars=tuple((name, index(bits)) for name, bits in mapping.get("scalars", {}).items()),
            public=texts(mapping.get("public", [])),
            returns=text(mapping.get("returns", "")),
            integers=tuple((name, int(value, 16)) for name, value in mapping.get("integers", {}).items()),
        )
    except (AttributeError, TypeError):
        raise FormulaError("it is not laid out as fpgen writes a formula") from None
