"""What the Rust templates are given: names that Rust accepts, and the helpers' parameters."""

from typing import Any

from fpgen.base.arithmetic import ceil_div
from fpgen.base.ownership import sha256
from fpgen.contract import curve_api
from fpgen.contract.curve import MONTGOMERY
from fpgen.contract.helpers import Parameter, ParameterForm
from fpgen.contract.manifest import Manifest

_FORMS = {
    ParameterForm.ENCODING: "*{} u8",
    ParameterForm.PAIR_ENCODING: "*{} u8",
    ParameterForm.BYTES: "*{} u8",
    ParameterForm.MEMORY: "*{} core::ffi::c_void",
    ParameterForm.LENGTH: "usize",
    ParameterForm.FLAG: "core::ffi::c_uint",
    ParameterForm.UINT32: "u32",
    ParameterForm.UINT64: "u64",
}
_CURVE_FORMS = {
    curve_api.POINT: "*{} Limb",
    curve_api.RNG: "*const core::ffi::c_void",
    curve_api.LENGTH: "usize",
    curve_api.LENGTH_OUT: "*mut usize",
}
_FP2_KERNELS = ("fp2_add", "fp2_sub", "fp2_neg", "fp2_conj", "fp2_mul", "fp2_sqr")
_KEYWORDS = """
    Self abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen if
    impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true try type
    typeof unsafe unsized use virtual where while yield
"""


def link_hash(text: str) -> str:
    return sha256(text.encode())[:16]


def rust_values(manifest: Manifest) -> dict[str, Any]:
    """Besides the `field_values`. Templates end each argument's name in `_`, or `None` would be a pattern."""
    helpers = manifest.promised_helpers
    curve = manifest.curve
    return {
        "is_crate": False,
        "inline_sums": False,
        "encoder": None,
        "has_narrow_limbs": False,
        "digit_count": ceil_div(manifest.element_bytes, 8),
        "has_fp2": all(name in manifest.kernels for name in _FP2_KERNELS) and "fp2_inv" in helpers,
        "is_signing": bool(curve and curve.model != MONTGOMERY),
        "curve_sizes": curve_api.sizes(curve) if curve else {},
        "curve_declarations": {
            name: ", ".join(map(_curve_parameter, function.parameters))
            for name, function in (curve_api.functions_of(curve) if curve else {}).items()
        },
        "rust": {
            name: name + ("_" if name in _KEYWORDS.split() else "")
            for name in (*manifest.kernels, *manifest.constants, *helpers)
        },
        "rust_parameters": {label: ", ".join(map(_parameter, one.parameters)) for label, one in helpers.items()},
    }


def _parameter(parameter: Parameter) -> str:
    form = _FORMS.get(parameter.form, "*{} Limb")
    return f"{parameter.name}: {form.format('mut' if parameter.written else 'const')}"


def _curve_parameter(parameter: curve_api.CurveParameter) -> str:
    form = _CURVE_FORMS.get(parameter.form, "*{} u8")
    return f"{parameter.name}_: {form.format('mut' if parameter.written else 'const')}"
