"""Bundles that are built once for each process."""

from functools import cache

from fpgen.base.output import publish
from fpgen.driver.bundle.folder import build_bundle
from fpgen.driver.bundle.jobs import bundle_jobs
from fpgen.driver.pipeline import Options
from fpgen.spec import spec_from_mapping

SPECS = {
    # Plain numbers, padded from three limbs to four where limbs have 32 bits.
    "plain": {"prime": "2^89 - 1", "kernels": ["add", "sub", "neg", "mul", "sqr"], "radix": 1},
    # Montgomery's form, with F_p^2 and all that a spec may add.
    "whole": {
        "prime": "2^96 * (3^105 + 47) - 1",
        "range": "lazy",
        "constants": {"three": 3, "pair": [1, 2]},
        "powers": {"fifth": 5},
        "formulas": {
            "butterfly": "butterfly",
            "pick": {
                "over": "fp2",
                "out": ["r"],
                "in": {"a": ["x", "y"]},
                "flags": ["f"],
                "body": "r = select(f, x*y, y)",
            },
        },
    },
}


@cache
def _built(name):
    jobs = bundle_jobs(spec_from_mapping(SPECS[name] | {"name": "f"}))
    return build_bundle(jobs, Options(effort=0.05, check=False, rust=True), workers=1)


def crate_in(folder, spec):
    """With assembly for this machine alone."""
    jobs = [job for job in bundle_jobs(spec) if job.target in ("x86_64", "c")]
    files = build_bundle(jobs, Options(effort=0.05, check=False, rust=True), workers=1)[1]
    publish({folder / file: text for file, text in files.items()})
    return folder


def bundle_in(folder, name):
    manifest, files = _built(name)
    publish({folder / file: text for file, text in (files | {"manifest.json": manifest.to_json()}).items()})
    return manifest
