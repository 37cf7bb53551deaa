"""The ways to get a `Spec`: from a file, a bundled name, a mapping or a bare prime."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fpgen.base.errors import InputError
from fpgen.base.resources import SPECS
from fpgen.spec.document import YamlNode, blamed_on, mixed_indents_noted, parse_document, read_text
from fpgen.spec.model import Spec
from fpgen.spec.modulus import parse_prime
from fpgen.spec.names import check_name, identifier_from
from fpgen.spec.settings import read_settings
from fpgen.spec.wording import keyword, suggestion


def bundled_names(folder: str = "**") -> tuple[str, ...]:
    """Of all, or only of the fields (".") or of the "curves"."""
    return tuple(sorted(path.stem for path in SPECS.glob(f"{folder}/*.yaml")))


def load_spec(path_or_name: str | os.PathLike[str]) -> Spec:
    """The spec in a file, or else the bundled one of that name."""
    path = Path(path_or_name)
    bundled = next((name for name in bundled_names() if keyword(name) == keyword(str(path))), None)
    if bundled and not os.path.isfile(path):
        return parse_spec(read_text(next(SPECS.rglob(f"{bundled}.yaml"))), f"{bundled}.yaml", bundled)
    if not os.path.exists(path):
        way_out = f"check the path; for a bundled spec, {suggestion(path.stem, bundled_names())}"
        raise InputError(f"{path}: no such file or bundled spec; {way_out}")
    return parse_spec(read_text(path), str(path), identifier_from(path.stem))


def spec_from_prime(expression: str | int, name: str | None = None) -> Spec:
    """The spec with every default; without a name, a prime of 255 bits is called p255."""
    with blamed_on("--name"):
        name = None if name is None else check_name(name)
    with blamed_on("--prime"):
        prime, form = parse_prime(hex(expression) if isinstance(expression, int) else expression)
    return Spec("--prime", name or f"p{prime.bit_length()}", prime, form, {}, {})


def spec_from_mapping(mapping: Mapping[str, Any], source: str = "spec") -> Spec:
    """The spec that a file with these keys would hold, such as a manifest's `spec`."""
    return parse_spec(json.dumps(mapping, ensure_ascii=False, indent=1), source)


def parse_spec(text: str, source: str, default_name: str | None = None) -> Spec:
    with mixed_indents_noted(text):
        return _spec_of(parse_document(text, source), source, default_name)


def _spec_of(root: YamlNode, source: str, default_name: str | None) -> Spec:
    with blamed_on(root.place):
        if not root.is_mapping:
            raise InputError("a spec is a YAML mapping; write a line like `prime: 2^255 - 19`, space included")
        settings = read_settings(root)
        if "prime" not in settings:
            raise InputError("the key `prime` is missing; add a line like `prime: 2^255 - 19`")
    values = {key: setting.value for key, setting in settings.items()}
    with blamed_on(settings["prime"].place):
        prime, expression = parse_prime(values["prime"], values.get("where"))
    name = values.get("name") or default_name or f"p{prime.bit_length()}"
    spec = Spec(source, name, prime, expression, settings, values.get("targets", {}))
    for target in spec.overrides:
        spec.job(target)  # a listed target's faults are reported even when it is not the one being built
    return spec
