"""The C round a curve's programs: its part of the header, and of the source."""

import re
from collections.abc import Mapping
from typing import Any

from fpgen.backends.emit import hash_constants
from fpgen.backends.emit.c_scope import scoped
from fpgen.backends.emit.c_split import split_defines
from fpgen.backends.emit.c_text import comment_lines, render
from fpgen.base.resources import PROTOCOL, TEMPLATES
from fpgen.compiler.helper_plan import helper_stack
from fpgen.contract import curve_api as api
from fpgen.contract.curve import EDWARDS, EQUATIONS, MONTGOMERY, SHAKE, WEIERSTRASS, Curve
from fpgen.contract.curve_schemes import BLOCK_BYTES, cleared_bits, domain_of
from fpgen.contract.manifest import Manifest

_SOURCES = {
    WEIERSTRASS: ("split.c", "points.c", "weierstrass.c", "ecdsa.c", "der.c", "point_api.c"),
    EDWARDS: ("points.c", "eddsa.c", "point_api.c"),
    MONTGOMERY: ("montgomery.c",),
}
_COORDINATES = {WEIERSTRASS: 3, EDWARDS: 4, MONTGOMERY: 2}
_HASH_STACK = {"sha256": 192, "sha384": 416, "sha512": 416, SHAKE: 416}  # its state and working variables
_DECLARATIONS = {
    api.POINT: "{const}{prefix}_point *{name}",
    api.RNG: "const fpgen_rng *{name}",
    api.BYTES: "const uint8_t *{name}",
    api.LENGTH: "size_t {name}",
    api.LENGTH_OUT: "size_t *{name}",
}


def render_curve(builds: Mapping[str, Manifest]) -> tuple[str, str]:
    """The header and the source. A bundle has several builds, each under its preprocessor's condition."""
    field = next(iter(builds.values()))
    name, curve = field.name, field.curve
    assert curve
    functions = api.functions_of(curve)
    paths = [
        PROTOCOL / "secrets.c",
        *(TEMPLATES / "c" / "curve" / file for file in ("common.c", *_SOURCES[curve.model])),
    ]
    values = {
        "name": name,
        "NAME": name.upper(),
        "curve": curve,
        "equation": EQUATIONS[curve.model],
        "sizes": api.sizes(curve),
        "functions": functions,
        "parameters": {
            label: ", ".join(_declaration(name, one) for one in own.parameters) for label, own in functions.items()
        },
        "legends": {label: _legend(name, function) for label, function in functions.items()},
        "defines": _curve_defines(curve, field),
        "build_defines": {condition: _build_defines(build) for condition, build in builds.items()},
        "sources": [_with_prefixes(path.read_text(encoding="ascii"), name) for path in paths],
        "sha2": None if curve.hash == SHAKE else hash_constants.sha2(curve.hash),
        "keccak": hash_constants.keccak(),
    }
    return render("curve/header.h.j2", **values), scoped(render("curve/source.c.j2", **values), f"{name}_curve")


def _with_prefixes(source: str, name: str) -> str:
    """Symbols are spelled out, so that a reader can search for them, and a crate can rename them."""
    prefixes = {"API": name, "FP": name, "SCALAR": f"{name}_{api.SCALARS}"}
    return re.sub(r"\b(API|FP|SCALAR)\((\w+)\)", lambda found: f"{prefixes[found[1]]}_{found[2]}", source)


def _curve_defines(curve: Curve, field: Manifest) -> dict[str, Any]:
    """True defines a macro as nothing, and False leaves it out."""
    is_signing, is_edwards = curve.model != MONTGOMERY, curve.model == EDWARDS
    multiple = curve.cofactor // 2 if is_edwards else curve.order
    return {
        "COORDINATES": _COORDINATES[curve.model],
        "CLEARED_BITS": curve.model != WEIERSTRASS and cleared_bits(curve),
        "CHECKED_MULTIPLE": is_signing and curve.cofactor > 1 and f'"{multiple:b}"',
        "DIGEST_BYTES": is_signing and curve.digest_bytes,
        "BLOCK_BYTES": is_signing and BLOCK_BYTES[curve.hash],
        "HASH_STACK": is_signing and _HASH_STACK[curve.hash],
        "HASH_DOMAIN": is_edwards and '"{}"'.format(domain_of(curve).decode().replace("\0", r"\0")),
        "HAS_ROOT_POWER": "curve_root" in field.powers,
        "HAS_ROOT_OF_MINUS_ONE": "curve_i" in field.constants,
    }


def _build_defines(field: Manifest) -> dict[str, Any]:
    assert field.companion
    stacks = {kernel: record.stack for kernel, record in field.kernels.items()}
    split = split_defines(field) if "curve_mul_split" in stacks else {}
    if split:  # its halves, and below them either the program or the numbers that they come from
        scalars = field.companion
        splitting = 6 * scalars.element_bytes + helper_stack(scalars)
        stacks["curve_mul"] = 2 * scalars.element_bytes + max(stacks["curve_mul_split"], splitting)
    return split | {
        "IS_SMALL": int(field.is_small or "max_bytes" in field.spec),
        "IS_SMALLEST": int(field.is_small),
        "HAS_MUL_BASE": "curve_mul_base" in stacks,
        "HAS_DOUBLE_MUL": "curve_double_mul" in stacks or "curve_double_mul_split" in stacks,
        "HAS_JOINT_MUL": "curve_joint_mul" in stacks,
        "ADD_STACK": stacks.get("curve_add", False),
        "MUL_STACK": stacks["curve_mul"],
        "MUL_BASE_STACK": stacks.get("curve_mul_base", stacks["curve_mul"]),
        "HELPER_STACK": max(helper_stack(field, "inv"), helper_stack(field.companion, "inv")),
    }


def _declaration(prefix: str, parameter: api.CurveParameter) -> str:
    form = _DECLARATIONS.get(parameter.form, "{const}uint8_t {name}[{size}]")
    const = "" if parameter.written else "const "
    return form.format(const=const, prefix=prefix, name=parameter.name, size=_size(prefix, parameter))


def _size(prefix: str, parameter: api.CurveParameter) -> str:
    return f"{prefix.upper()}_{parameter.form}_BYTES"


def _legend(prefix: str, function: api.CurveFunction) -> list[str]:
    lines = [*comment_lines(function.summary), ""]
    for one in function.parameters:
        size = f", in {_size(prefix, one)} bytes" if one.form not in _DECLARATIONS else ""
        lines.append(f"{'Out:' if one.written else 'In:':7} {one.name}: {one.meaning}{size}")
    return lines + comment_lines(f"Returns 0, or 1 if {function.failure}." if function.failure else "Returns 0.")
