"""A field's header, its C helpers, its known-answer test and its Rust bindings."""

from collections.abc import Sequence
from typing import Any

from fpgen.backends.c.kernel import PortableKernel
from fpgen.backends.emit.c_lanes import lane_parameters
from fpgen.backends.emit.c_prototypes import helper_legend, helper_parameters, kernel_legend, kernel_parameters
from fpgen.backends.emit.c_rust import link_hash, rust_values
from fpgen.backends.emit.c_scope import scoped
from fpgen.backends.emit.c_selftest import known_answers
from fpgen.backends.emit.c_text import render
from fpgen.base.arithmetic import ceil_div
from fpgen.compiler import helper_plan as c_plan
from fpgen.compiler.ir.control import Driver
from fpgen.contract.helpers import HELPERS
from fpgen.contract.manifest import Manifest


def render_c_files(
    manifest: Manifest, banner: str, selftest: bool = False, rust: bool = False, portable: Sequence[PortableKernel] = ()
) -> dict[str, str]:
    """File names and their text. `portable` are the `c` target's kernels, with those that they call."""
    name, values = manifest.name, field_values(manifest, banner)
    definitions = _methods(manifest) | {"functions": _functions(manifest, portable)}
    drivers = [kernel.program for kernel in portable if isinstance(kernel.program, Driver)]
    definitions["tables"] = list(dict.fromkeys(table for driver in drivers for table in driver.tables))
    anchor = f"fpgen_{name}_{link_hash(manifest.without_proofs().to_json())}" if rust else None
    files = {
        f"{name}.h": render("field.h.j2", **values, selftest=selftest),
        f"{name}.c": scoped(render("field.c.j2", **values, **definitions, anchor=anchor), name),
    }
    if selftest:
        test = render("selftest.c.j2", **values, answers=known_answers(manifest))
        files[f"{name}_selftest.c"] = scoped(test, f"{name}_selftest")
    if rust:
        files[f"{name}.rs"] = render("bindings.rs.j2", **values, **rust_values(manifest), anchor=anchor)
    return files


def render_bundled_helpers(manifest: Manifest) -> str:
    source = render("field.c.j2", **field_values(manifest, ""), **_methods(manifest), is_bundled=True, anchor=None)
    return scoped(source, manifest.name)


def field_values(manifest: Manifest, banner: str, parts: Sequence[Manifest] = ()) -> dict[str, Any]:
    """What every template about a field is given. `parts` are a bundle's builds."""
    name, kernels, promised = manifest.name, manifest.signatures, manifest.promised_helpers
    helpers = {label: helper for label, helper in promised.items() if not helper.is_constant}
    taken = {*promised, *kernels, *manifest.constants}
    return {
        "field": manifest,
        "name": name,
        "NAME": name.upper(),
        "banner": banner.rstrip("\n"),
        "bytes": ceil_div(manifest.prime.bit_length(), 8),
        "kernels": kernels,
        "parameters": {kernel: kernel_parameters(name, signature) for kernel, signature in kernels.items()}
        | {label: helper_parameters(name, helper) for label, helper in helpers.items()}
        | lane_parameters(manifest),
        "own_parameters": lane_parameters(manifest, is_definition=True),
        "legends": {kernel: kernel_legend(signature) for kernel, signature in kernels.items()}
        | {label: helper_legend(name, helper) for label, helper in helpers.items()},
        "stacks": {
            label: max(one.record(label).stack for one in (manifest, *parts)) for label in manifest.scalar_records
        },
        "lane_kernels": manifest.lane_kernels,
        "batched": manifest.batched,
        "constants": {
            constant: [(part * manifest.radix) % manifest.prime for part in numbers]
            for constant, numbers in manifest.constants.items()
        },
        "helpers": helpers,
        "programs": {label: manifest.signature(label) for label in manifest.helper_programs},
        "built_in": [label for label in manifest.promised_helpers if label not in manifest.powers],
        "left_out": [
            label
            for label, helper in HELPERS.items()
            if label not in taken and (manifest.square_of_i or not helper.is_over_fp2)
        ],
        "word_bits": c_plan.word_bits(manifest),
    }


def _functions(manifest: Manifest, kernels: Sequence[PortableKernel]) -> list[dict[str, Any]]:
    return [
        {
            "head": f"{manifest.name}_{kernel.name}({kernel_parameters(manifest.name, kernel.signature, '_')})",
            "result": "int" if kernel.signature.returns else "void",
            "summary": kernel.signature.summary,
            "is_public": kernel.name in manifest.records,
            "is_joined": kernel.is_joined,
            "lines": kernel.function.lines,
        }
        for kernel in kernels
    ]


def _methods(field: Manifest) -> dict[str, Any]:
    return {
        "windows": {degree: c_plan.plan_window(field, degree) for degree in (1, 2)},
        "runs": {degree: c_plan.plan_batch_run(field, degree) for degree in (1, 2)},
        # Subtracting each of these where it fits takes any element below p.
        "multiples": [field.prime << k for k in reversed(range(((field.bound - 1) // field.prime).bit_length()))],
    }
