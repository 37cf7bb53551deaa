"""A curve's files: its two fields, each built as any other, and the C round them."""

import re
from collections.abc import Mapping
from dataclasses import replace

from fpgen.backends.emit.c_curve import render_curve
from fpgen.base.ownership import sha256
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.contract.sections import CURVE, as_section

Files = Mapping[str, str]


def join_curve(
    base: Manifest, base_files: Files, scalars: Manifest, scalar_files: Files
) -> tuple[Manifest, dict[str, str]]:
    manifest = replace(base, companion=replace(scalars, files={}, proved_files={}), proved_files={})
    files = joined_files(manifest, base_files, scalar_files, {"": manifest})
    manifest.files = {name: sha256(text.encode()) for name, text in files.items()}
    return manifest, files


def joined_files(
    field: Manifest, base_files: Files, scalar_files: Files, builds: Mapping[str, Manifest]
) -> dict[str, str]:
    """`builds` are as `render_curve` takes them."""
    assert field.companion
    name, other = field.name, field.companion.name
    layer, files = dict(zip((f"{name}.h", f"{name}.c"), render_curve(builds))), {}
    for file in (file for file in base_files if file != FILE_NAME):
        banner, first = split_banner(base_files[file])
        second = split_banner(scalar_files[other + file.removeprefix(name)])[1]
        second = second.replace(f'#include "{other}.h"', f'#include "{name}.h"')
        if file.endswith(".S"):  # both define the same macros
            first += "".join(f"\n    .purgem {macro}" for macro in dict.fromkeys(re.findall(r"\.macro (\w+)", first)))
        if file.endswith(".rs"):
            second = f"/// The field modulo the curve's order.\npub mod scalar {{\n{second}}}"
        files[file] = banner + as_section(name, first) + as_section(other, second)
        files[file] += as_section(CURVE, layer[file]) if file in layer else ""
    return files


def split_banner(text: str) -> tuple[str, str]:
    banner, end, rest = text.partition("\n */\n")
    return banner + end, rest.lstrip("\n")
