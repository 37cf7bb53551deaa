"""Curves on the small targets: modelled cycles, flash and stack. Rewrites their tables in docs/curves.md.

python -m benchmarks.curve_cycles [TABLE...] needs GCC for Arm.
"""

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import median_low
from typing import Any

import yaml

from benchmarks.markdown import DOCS, rewrite, table
from fpgen.backends.jobs import checked_job
from fpgen.base.output import publish
from fpgen.base.resources import SPECS
from fpgen.base.workers import run_all
from fpgen.cli.measure.code_hooks import KernelMeter
from fpgen.contract.curve_schemes import Edwards, Weierstrass, scheme_of
from fpgen.contract.manifest import Manifest
from fpgen.driver.pipeline import Options, build_files
from fpgen.judge.check.curve_calls import CurveCalls
from fpgen.judge.emulate import link
from fpgen.judge.emulate.machine import Run
from fpgen.judge.emulate.unicorn_machine import UnicornMachine
from fpgen.spec import spec_from_mapping

Build = tuple[str, str, dict[str, Any]]  # a bundled curve, a target, and more keys

_M4, _OTHERS = "arm-thumb2", ("arm-thumb1", "msp430x", "aarch64", "riscv32", "riscv64")
_CPUS = {"aarch64": "cortex-a57"}
_ECDSA, _EDDSA = ("public", "shared", "sign_digest", "verify_digest"), ("from_seed", "sign", "verify")
_TABLES: dict[str, list[Build]] = {
    "p256-m4": [("secp256r1", _M4, keys) for keys in ({}, {"max_bytes": 8000}, {"optimize": "size"})],
    "ecdsa": [
        *((name, _M4, {}) for name in ("k256", "brainpoolP256r1", "secp384r1")),
        *(("secp256r1", target, {}) for target in _OTHERS),
    ],
    "eddsa": [("ed448", _M4, {}), *(("ed25519", target, {}) for target in (_M4, *_OTHERS))],
}
_SAMPLES = 3  # a nonce may be rejected, and verification need not take constant time


def measure(folder: Path, field: Manifest) -> list[int]:
    """Each function's cycles with a NULL rng, then the flash of all, and their deepest stack."""
    assert field.curve
    scheme, draw = scheme_of(field.curve), Random(0)
    functions = _ECDSA if isinstance(scheme, Weierstrass) else _EDDSA
    flags = ["-Os" if field.is_small or "max_bytes" in field.spec or field.multiplier_base else "-O2"]
    calls, samples = CurveCalls(folder, field, functions, flags), []
    meter = None
    if field.target == "aarch64" and isinstance(calls.machine, UnicornMachine):  # its emulator counts no cycles
        meter = KernelMeter(calls.machine, field)

    def run_of(function: str, inputs: Sequence[Any]) -> Run:
        run = calls(function, *inputs).run
        return replace(run, cycles=meter.read()) if meter else run

    for _ in range(_SAMPLES):
        inputs: Sequence[Sequence[Any]]
        text = draw.randbytes(32)
        if isinstance(scheme, Weierstrass):
            secret = draw.randrange(1, field.curve.order).to_bytes(scheme.sizes["SECRET"])
            pub = scheme.public(secret)
            inputs = [secret], [secret, pub], [secret, text], [scheme.sign_digest(secret, text), pub, text]
        else:
            assert isinstance(scheme, Edwards)
            secret = scheme.from_seed(seed := draw.randbytes(scheme.sizes["SEED"]))
            inputs = [seed], [secret, text], [scheme.sign(secret, text), secret[len(seed) :], text]
        samples.append(list(map(run_of, functions, inputs)))
    if any(run.result for runs in samples for run in runs):
        raise SystemExit(f"{field.name} failed")
    (stub := folder / "hash.c").write_text(f"void fpgen_{field.curve.hash}(void) {{}}\n")
    if functions is _ECDSA:
        flags.append("-DFPGEN_OWN_HASH")
    sources = [*(folder / name for name in field.sources), stub]
    image = link(sources, field.target, cpu=field.cpu, flags=flags, keep=[f"{field.name}_{one}" for one in functions])
    cycles = [median_low(run.cycles or 0 for run in runs) for runs in zip(*samples)]
    return [*cycles, sum(len(one.data) for one in image.sections), max(run.stack for runs in samples for run in runs)]


def _row(name: str, target: str, keys: dict[str, Any]) -> list[object]:
    spec = spec_from_mapping(yaml.safe_load((SPECS / "curves" / f"{name}.yaml").read_bytes()) | keys)
    built = build_files(checked_job(spec, target, _CPUS.get(target)), Options(check=False, cache=True))
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        publish({Path(scratch, file): text for file, text in built.files.items()})
        label = "".join(f", `{key}: {value}`" for key, value in keys.items())
        return [f"{name}, `{target}`{label}", *measure(Path(scratch), built.manifest)]


if __name__ == "__main__":
    for section in sys.argv[1:] or _TABLES:
        heading = ["", *(f"`{one}`" for one in (_EDDSA if section == "eddsa" else _ECDSA)), "flash", "stack"]
        rewrite(DOCS / "curves.md", {section: table([heading, *run_all(_row, _TABLES[section], None)])})
