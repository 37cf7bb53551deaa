"""A field's header, its C helpers, its known-answer test and its Rust bindings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fpgen.backends.c.kernel import PortableKernel
from fpgen.backends.emit.c_lanes import lane_parameters
from fpgen.backends.emit.c_selftest import known_answers
from fpgen.backends.emit.c_text import render
from fpgen.compiler import helper_plan as c_plan
from fpgen.contract.helpers import HELPERS, Form, Parameter
from fpgen.contract.kernels import Argument, ArgumentKind, Signature
from fpgen.contract.manifest import Manifest

_BY_VALUE = {ArgumentKind.FLAG: "unsigned", ArgumentKind.SMALL: "uint32_t"}
_C_FORMS = {
    Form.ELEMENT: "{const}{prefix}_limb {name}[{PREFIX}_LIMBS]",
    Form.PAIR: "{const}{prefix}_limb {name}[/* 2 * {PREFIX}_LIMBS */]",
    Form.ELEMENTS: "{const}void *{name}",  # C would not convert an array of elements to one of const elements
    Form.ENCODING: "{const}uint8_t {name}[{PREFIX}_BYTES]",
    Form.BYTES: "{const}uint8_t *{name}",
    Form.LENGTH: "size_t {name}",
    Form.UINT64: "uint64_t {name}",
}
_RUST_FORMS = {Form.ENCODING: "*{} u8", Form.BYTES: "*{} u8", Form.LENGTH: "usize", Form.UINT64: "u64"}
_RUST_KEYWORDS = """
    Self abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen if
    impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true try type
    typeof unsafe unsized use virtual where while yield
"""


def render_c_files(
    manifest: Manifest, banner: str, selftest: bool = False, rust: bool = False, portable: Sequence[PortableKernel] = ()
) -> dict[str, str]:
    """File names and their text. `portable` are the `c` target's kernels, with those that they call."""
    name, values = manifest.name, field_values(manifest, banner)
    files = {
        f"{name}.h": render("field.h.j2", **values, selftest=selftest),
        f"{name}.c": render("field.c.j2", **values, **_methods(manifest), functions=_functions(manifest, portable)),
    }
    if selftest:
        files[f"{name}_selftest.c"] = render("selftest.c.j2", **values, answers=known_answers(manifest))
    if rust:
        files[f"{name}.rs"] = render("bindings.rs.j2", **values, **rust_values(values))
    return files


def render_bundled_helpers(manifest: Manifest) -> str:
    return render("field.c.j2", **field_values(manifest, ""), **_methods(manifest), is_bundled=True)


def rust_values(values: dict[str, Any]) -> dict[str, Any]:
    """What a Rust template is given, besides these `field_values`."""
    signatures = values["kernels"] | {name: kernel.signature for name, kernel in values["lane_kernels"].items()}
    names = {word: _rust_name(word) for kernel, one in signatures.items() for word in _words(kernel, one)}
    names |= {word: _rust_name(word) for word in (*values["constants"], *values["helpers"])}
    parameters = {label: ", ".join(map(_rust_parameter, one.parameters)) for label, one in values["helpers"].items()}
    return {"rust": names, "rust_parameters": parameters}


def field_values(manifest: Manifest, banner: str) -> dict[str, Any]:
    """What every template about a field is given."""
    helpers = manifest.promised_helpers
    kernels = manifest.signatures
    return {
        "field": manifest,
        "name": manifest.name,
        "NAME": manifest.name.upper(),
        "banner": banner.rstrip("\n"),
        "bytes": -(-manifest.prime.bit_length() // 8),
        "kernels": kernels,
        "parameters": {
            kernel: ", ".join(_parameter(manifest.name, argument) for argument in signature.arguments)
            for kernel, signature in kernels.items()
        }
        | {
            label: ", ".join(_helper_parameter(manifest.name, parameter) for parameter in helper.parameters)
            for label, helper in helpers.items()
        }
        | lane_parameters(manifest),
        "own_parameters": lane_parameters(manifest, ending="_"),
        "lane_kernels": manifest.lane_kernels,
        "batched": manifest.batched,
        "constants": {
            constant: [(part * manifest.radix) % manifest.prime for part in parts]
            for constant, parts in manifest.constants.items()
        },
        "helpers": helpers,
        "left_out": [
            label
            for label, helper in HELPERS.items()
            if label not in helpers and (manifest.square_of_i or not helper.is_over_fp2)
        ],
        "word_bits": c_plan.word_bits(manifest),
    }


def _functions(manifest: Manifest, kernels: Sequence[PortableKernel]) -> list[dict[str, Any]]:
    functions = []
    for kernel in kernels:
        arguments = [replace(argument, name=f"{argument.name}_") for argument in kernel.signature.arguments]
        parameters = ", ".join(_parameter(manifest.name, argument) for argument in arguments)
        functions.append(
            {
                "head": f"{manifest.name}_{kernel.name}({parameters})",
                "summary": kernel.signature.summary,
                "is_public": kernel.name in manifest.kernels,
                "lines": kernel.function.lines,
            }
        )
    return functions


def _parameter(name: str, argument: Argument) -> str:
    if argument.kind in _BY_VALUE:
        return f"{_BY_VALUE[argument.kind]} {argument.name}"
    length = f"{argument.elements} * " * (argument.elements > 1) + f"{name.upper()}_LIMBS"
    if argument.parts > 1:  # with a length, GCC would warn of a struct's first member that it is too short
        length = f"/* {length} */"
    return f"{'' if argument.written else 'const '}{name}_limb {argument.name}[{length}]"


def _helper_parameter(prefix: str, parameter: Parameter) -> str:
    const = "" if parameter.written else "const "
    return _C_FORMS[parameter.form].format(const=const, prefix=prefix, PREFIX=prefix.upper(), name=parameter.name)


def _rust_parameter(parameter: Parameter) -> str:
    form = _RUST_FORMS.get(parameter.form, "*{} Limb")
    return f"{parameter.name}: {form.format('mut' if parameter.written else 'const')}"


def _words(kernel: str, signature: Signature) -> list[str]:
    return [kernel, *(argument.name for argument in signature.arguments)]


def _rust_name(name: str) -> str:
    return f"{name}_" if name in _RUST_KEYWORDS.split() else name


def _methods(field: Manifest) -> dict[str, Any]:
    helpers = field.promised_helpers
    inverse = c_plan.plan_power(field, field.prime - 2) if "inv" in helpers else None
    return {
        "inverse": inverse,
        "divsteps": inverse and c_plan.plan_divsteps(field, inverse.cycles),
        "root": c_plan.plan_root(field) if "sqrt" in helpers else None,
        "twist": c_plan.plan_twist(field) if "fp2_sqrt" in helpers else None,
        "powers": {name: c_plan.plan_power(field, power) if power else None for name, power in field.powers.items()},
        "window": c_plan.plan_window(field),
        "no_factor": c_plan.NO_FACTOR,
        # Subtracting each of these where it fits takes any element below p.
        "multiples": [field.prime << k for k in reversed(range(((field.bound - 1) // field.prime).bit_length()))],
    }
