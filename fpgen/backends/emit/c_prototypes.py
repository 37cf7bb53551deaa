"""The parameters of a field's C functions, and the lines that document them."""

from fpgen.contract.helpers import Helper, Parameter, ParameterForm
from fpgen.contract.kernels import Argument, ArgumentKind, Signature

_BY_VALUE = {ArgumentKind.FLAG: "unsigned", ArgumentKind.SMALL: "uint32_t"}
_FLAG, _UINT32 = "true unless it is zero", "any value"
# Each form's declaration and its meaning.
_FORMS = {
    ParameterForm.ELEMENT: ("{const}{prefix}_limb {name}[{PREFIX}_LIMBS]", "an element"),
    ParameterForm.PAIR: ("{const}{prefix}_limb {name}[/* 2 * {PREFIX}_LIMBS */]", "two elements, the real part first"),
    # C would not convert an array of elements to one of const elements.
    ParameterForm.ELEMENTS: ("{const}void *{name}", "`count` elements"),
    ParameterForm.PAIRS: ("{const}void *{name}", "`count` pairs of elements"),
    ParameterForm.ENCODING: ("{const}uint8_t {name}[{PREFIX}_BYTES]", "{PREFIX}_BYTES bytes"),
    ParameterForm.PAIR_ENCODING: ("{const}uint8_t {name}[2 * {PREFIX}_BYTES]", "2 * {PREFIX}_BYTES bytes"),
    ParameterForm.BYTES: ("{const}uint8_t *{name}", "n bytes"),
    ParameterForm.MEMORY: ("{const}void *{name}", "n bytes"),
    ParameterForm.LENGTH: ("size_t {name}", "a length, which is public and may be 0"),
    ParameterForm.FLAG: ("unsigned {name}", _FLAG),
    ParameterForm.UINT32: ("uint32_t {name}", _UINT32),
    ParameterForm.UINT64: ("uint64_t {name}", "any value"),
}


def ending_of(signature: Signature) -> str:
    """A user's name may be a macro, a type or a constant in the program that includes the file; with this it is not."""
    return "" if signature.is_built_in else "_"


def kernel_parameters(prefix: str, signature: Signature, ending: str | None = None) -> str:
    ending = ending_of(signature) if ending is None else ending
    return ", ".join(_kernel_parameter(prefix, one, one.name + ending) for one in signature.arguments)


def _kernel_parameter(prefix: str, argument: Argument, name: str) -> str:
    if argument.kind in _BY_VALUE:
        return f"{_BY_VALUE[argument.kind]} {name}"
    if argument.kind is ArgumentKind.SCALAR:
        return f"const uint8_t {name}[{argument.scalar_bytes}]"
    if argument.limbs:
        return f"{'' if argument.written else 'const '}{prefix}_limb *{name}"
    length = (f"{argument.elements} * " if argument.elements > 1 else "") + f"{prefix.upper()}_LIMBS"
    if argument.parts > 1:  # with a length, GCC would warn of a struct's first member that it is too short
        length = f"/* {length} */"
    return f"{'' if argument.written else 'const '}{prefix}_limb {name}[{length}]"


def helper_parameters(prefix: str, helper: Helper) -> str:
    names = {"prefix": prefix, "PREFIX": prefix.upper()}
    return ", ".join(
        _FORMS[one.form][0].format(const="" if one.written else "const ", name=one.name, **names)
        for one in helper.parameters
    )


def kernel_legend(signature: Signature) -> list[str]:
    meanings = {ArgumentKind.FLAG: _FLAG, ArgumentKind.SMALL: _UINT32, ArgumentKind.WIDE: "twice an element's limbs"}
    meanings[ArgumentKind.SCALAR] = "a number; the last byte's bits above its length are ignored"
    return [
        _line(one, meanings.get(one.kind, "an element" if one.parts == 1 else f"{one.parts} elements, end to end"))
        for one in signature.arguments
    ]


def helper_legend(prefix: str, helper: Helper) -> list[str]:
    lines = [_line(one, _FORMS[one.form][1].format(PREFIX=prefix.upper())) for one in helper.parameters]
    if helper.returns_int:
        lines.append("Returns " + ("0 on success, else 1." if helper.parameters[0].written else "1 or 0."))
    return lines


def _line(parameter: Argument | Parameter, meaning: str) -> str:
    direction = "In/out:" if parameter.read and parameter.written else "Out:" if parameter.written else "In:"
    return f"{direction:7} {parameter.name}: {meaning}"
