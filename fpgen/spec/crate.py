"""A spec's `crate`: what goes into `Cargo.toml`."""

import re

from fpgen.base.errors import InputError
from fpgen.spec.document import YamlNode, blamed_on
from fpgen.spec.wording import choose, quoted

_NUMBER, _LABELS = r"(0|[1-9][0-9]{0,17})", r"[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*"
_FORMS = {
    "version": (rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(-{_LABELS})?(\+{_LABELS})?", "three numbers, like 1.0.0"),
    "license": (r"[0-9A-Za-z .:+()/-]+", "an SPDX expression, like MIT OR Apache-2.0"),
}


def read_crate(node: YamlNode) -> tuple[tuple[str, str], ...]:
    if not node.is_mapping:
        raise InputError("`crate` must be a mapping; write it like {version: 1.0.0, license: MIT}")
    given: dict[str, str] = {}
    for key, value in node.pairs():
        with blamed_on(key.place):
            name = choose("key of `crate`", key.scalar("a key"), _FORMS)
            text, (form, way_out) = value.scalar(f"`{name}`"), _FORMS[name]
            if name in given:
                raise InputError(f"the key `{name}` is repeated; keep one")
            if not re.fullmatch(form, text):
                raise InputError(f"the crate's `{name}` cannot be {quoted(text)}; write {way_out}")
            given[name] = text
    return tuple((name, given[name]) for name in _FORMS if name in given)
