"""The header and the two sources, from the files that each job gave."""

import re
from dataclasses import dataclass, replace

from fpgen.backends.emit.c_files import field_values, render_bundled_helpers
from fpgen.backends.emit.c_text import render
from fpgen.base.ownership import sha256
from fpgen.base.version import __version__
from fpgen.contract.bundle_manifest import BundleManifest, marked, split
from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import Manifest
from fpgen.contract.sections import section_of
from fpgen.driver.banner import banner_of, spec_lines
from fpgen.driver.bundle.jobs import KNOWN_BY_SYSTEM
from fpgen.driver.curve_files import joined_files, split_banner
from fpgen.driver.pipeline import Built

_REFUSAL = re.compile(r"^#if (.*)\n#error ", re.M)


@dataclass(frozen=True)
class Platform:
    """One branch of the preprocessor's choice."""

    number: int
    condition: str
    label: str
    part: Manifest
    assembly: str


def label_of(part: Manifest) -> str:
    return f"c/{part.limb_bits}" if part.is_portable else f"{part.target}/{part.cpu}"


def bundle_banner(name: str, builds: list[Built], flags: str) -> str:
    spec = {key: value for key, value in builds[-1].manifest.spec.items() if key != "targets"}
    targets: dict[str, dict[str, object]] = {}
    for part in (built.manifest for built in builds):
        own = {key: value for key, value in part.spec.items() if key not in ("name", "targets")}
        own = {key: value for key, value in own.items() if value != spec.get(key)}
        isa = ISAS[part.target]
        if (
            part.cpu not in (isa.cpus[0], isa.cores[0].falls_back_on)
            and sum(one.manifest.target == part.target for one in builds) == 1
        ):
            own["cpu"] = part.cpu
        if own:
            targets.setdefault(part.target, {}).update(own)
    lines = spec_lines(spec | ({"targets": targets} if targets else {}))
    return banner_of("for every platform", f"fpgen bundle {name}.yaml{flags}", name, lines)


def join(name: str, builds: list[Built], banner: str) -> tuple[BundleManifest, dict[str, str]]:
    by_label = {label_of(built.manifest): built for built in builds}
    parts = {label: replace(built.manifest, files={}, proved_files={}) for label, built in by_label.items()}
    manifest = BundleManifest(name, __version__, parts, "", {})
    platforms = _platforms([by_label.pop(label) for label in manifest.assembly_parts])
    portable = [(built.manifest, built.files[f"{name}.c"]) for built in by_label.values()]
    files = _c_files(platforms, portable, banner)
    if portable[0][0].curve:
        of_scalars = [replace(platform, part=_companion(platform.part)) for platform in platforms]
        scalar_files = _c_files(of_scalars, [(_companion(part), text) for part, text in portable], banner)
        conditions = {f"FPGEN_{name}_ASSEMBLY == {platform.number}": platform.part for platform in platforms}
        conditions |= {f"{name.upper()}_LIMB_BITS == {part.limb_bits}": part for part, _ in portable}
        files = joined_files(portable[0][0], files, scalar_files, conditions)
    files[manifest.assembly] = render("bundle/assembly.S.j2", name=name, banner=banner, platforms=platforms)
    manifest.frame = split(files[manifest.assembly])[0]
    if any(record.proved for part in parts.values() for record in part.records.values()):
        manifest.proved_files = {manifest.assembly: sha256(files[manifest.assembly].encode())}
    return manifest, files


def _c_files(platforms: list[Platform], portable: list[tuple[Manifest, str]], banner: str) -> dict[str, str]:
    """Of one field. Each portable build comes with its C."""
    first, parts = portable[0][0], [*(platform.part for platform in platforms), *(part for part, _ in portable)]
    shared = {kernel: record for kernel, record in first.kernels.items() if all(kernel in one.kernels for one in parts)}
    interface = replace(first, kernels=shared, lanes=next((part.lanes for part in parts if part.lanes), None))
    helpers: dict[str, list[int]] = {}
    for platform in platforms:
        helpers.setdefault(_without_opening(render_bundled_helpers(platform.part)), []).append(platform.number)
    values = field_values(interface, banner, parts) | {
        "platforms": platforms,
        "parts": parts,
        "widths": {part.limb_bits: part.limbs for part, _ in portable},
        "helper_texts": helpers,
        "portable_texts": {part.limb_bits: _without_opening(section_of(text, part.name)) for part, text in portable},
    }
    return {
        f"{first.name}.h": render("field.h.j2", **values, selftest=False, is_bundled=True),
        f"{first.name}.c": render("bundle/source.c.j2", **values),
    }


def _companion(part: Manifest) -> Manifest:
    assert part.companion
    return part.companion


def _platforms(builds: list[Built]) -> list[Platform]:
    platforms = []
    for number, built in enumerate(builds, 1):
        part, label = built.manifest, label_of(built.manifest)
        assembly = marked(label, split_banner(built.files[part.kernel_file])[1])
        platforms.append(Platform(number, _condition(built, builds), label, part, assembly))
    return platforms


def _condition(built: Built, builds: list[Built]) -> str:
    """A target's file serves the systems in its record, on every processor that it does not refuse with an #error."""
    part = built.manifest
    macros = dict.fromkeys(["__ELF__", *(macro for one in ISAS[part.target].other_systems for macro in one.macros)])
    systems = " || ".join(f"defined({macro})" for macro in macros)
    if part.cpu in KNOWN_BY_SYSTEM and sum(one.manifest.target == part.target for one in builds) > 1:
        systems = KNOWN_BY_SYSTEM[part.cpu]
    refusals = dict.fromkeys(_REFUSAL.findall(built.files[part.kernel_file]))
    return " \\\n    && ".join([*(f"!({refusal})" for refusal in refusals), f"({systems})"])


def _without_opening(source: str) -> str:
    return re.split(r'^#include "\w+\.h"\n', source, maxsplit=1, flags=re.M)[1].strip("\n")
