"""A protocol's self-contained folder: its field, one joined C file, a header and an example."""

import textwrap
from dataclasses import dataclass, replace

from fpgen.backends.emit.c_scope import scoped
from fpgen.backends.emit.c_text import render
from fpgen.backends.jobs import checked_job
from fpgen.base.resources import PROTOCOL
from fpgen.base.version import __version__
from fpgen.compiler.helper_plan import helper_stack
from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import Manifest
from fpgen.driver.pipeline import Options, build_files
from fpgen.schemes.curves import blinded_comb
from fpgen.schemes.model import COMB, Protocol
from fpgen.spec import spec_from_mapping

_COMMENT_WIDTH = 112


@dataclass(frozen=True)
class Folder:
    protocol: Protocol
    field: Manifest
    files: dict[str, str]

    @property
    def sources(self) -> list[str]:
        """What a program that calls the protocol must compile."""
        return [f"{self.protocol.name}.c", *self.field.sources]


def build_folder(
    protocol: Protocol,
    target: str,
    cpu: str | None = None,
    options: Options | None = None,
    limb_bits: int | None = None,
    optimize: str = "speed",
) -> Folder:
    keys = protocol.field_spec(target, optimize) | ({"limb_bits": limb_bits} if limb_bits else {})
    spec = spec_from_mapping(keys, protocol.name)
    job = checked_job(spec, target, cpu)
    combs = blinded_comb(COMB, protocol.curve, job) if protocol.curve else ()
    if combs and protocol.curve and options and options.prove:
        from fpgen.judge.prove.group.claims import prove_group_law

        prove_group_law("curve_mul_base", combs[0].definition, protocol.curve)
    own = (one for one in job.formulas if one.name not in protocol.inner_formulas)
    built = build_files(replace(job, formulas=(*own, *combs)), options)
    return Folder(protocol, built.manifest, built.files | render_protocol(protocol, built.manifest))


def render_protocol(protocol: Protocol, field: Manifest) -> dict[str, str]:
    constants, width = protocol.constants(field), field.limbs * field.limb_bits

    def stored(numbers: list[int]) -> int:
        return sum((number * field.radix % field.prime) << (i * width) for i, number in enumerate(numbers))

    values = {
        "protocol": protocol,
        "name": protocol.name,
        "NAME": protocol.name.upper(),
        "field": field,
        "family": ISAS[field.target].family,
        "field_functions": [
            *field.kernels,
            *(name for name, one in field.promised_helpers.items() if not one.is_constant),
        ],
        "version": __version__,
        "notes": [textwrap.wrap(note, _COMMENT_WIDTH) for note in (protocol.warning, *protocol.notes) if note],
        "parties": list(dict.fromkeys(protocol.parties)),
        "constants": constants,
        "elements": {label: (stored(numbers), len(numbers)) for label, numbers in constants.elements.items()},
        "kernel_stack": max(kernel.stack for kernel in field.kernels.values()),
        "helper_stack": helper_stack(field, "inv", "is_square"),
        "below_p_mask": (1 << ((field.prime.bit_length() - 1) % field.limb_bits)) - 1,
        "sources": [
            (PROTOCOL / source).read_text(encoding="ascii") for source in ("secrets.c", "field.c", *protocol.sources)
        ],
    }
    templates = {f"{protocol.name}.h": "header.h", f"{protocol.name}.c": "source.c"}
    templates |= {"example.c": "example.c", "Makefile": "Makefile"}
    files = {file: render(f"protocol/{template}.j2", **values) for file, template in templates.items()}
    return files | {f"{protocol.name}.c": scoped(files[f"{protocol.name}.c"], protocol.name)}
