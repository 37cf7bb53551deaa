"""What the Rust templates are given: names that Rust accepts, and the helpers' parameters."""

from typing import Any

from fpgen.base.ownership import sha256
from fpgen.contract.helpers import Form, Parameter
from fpgen.contract.manifest import Manifest

_FORMS = {
    Form.ENCODING: "*{} u8",
    Form.PAIR_ENCODING: "*{} u8",
    Form.BYTES: "*{} u8",
    Form.MEMORY: "*{} core::ffi::c_void",
    Form.LENGTH: "usize",
    Form.FLAG: "core::ffi::c_uint",
    Form.UINT32: "u32",
    Form.UINT64: "u64",
}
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
    return {
        "rust": {
            name: name + "_" * (name in _KEYWORDS.split())
            for name in (*manifest.kernels, *manifest.constants, *helpers)
        },
        "rust_parameters": {label: ", ".join(map(_parameter, one.parameters)) for label, one in helpers.items()},
    }


def _parameter(parameter: Parameter) -> str:
    form = _FORMS.get(parameter.form, "*{} Limb")
    return f"{parameter.name}: {form.format('mut' if parameter.written else 'const')}"
