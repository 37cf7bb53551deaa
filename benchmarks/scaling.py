"""How the time and memory of a whole build, tests included, and of its proof grow with the code emitted."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import NamedTuple

import gmpy2

from fpgen.base.workers import run_all
from fpgen.cli.report.table import table
from fpgen.contract.machines import ISAS

HEADING = ["target", "prime", "code bytes", "build, s", "build, MiB", "proof, s", "proof, MiB"]
# A process inherits its parent's peak memory, so a small one stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Sample(NamedTuple):
    target: str
    prime: str
    code_bytes: int
    build_seconds: float  # of processor time
    build_mebibytes: int
    proof_seconds: float
    proof_mebibytes: int


def run_fpgen(*arguments: str) -> tuple[float, int]:
    """Processor seconds and peak MiB of one command."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "fpgen", *arguments]
    seconds, kibibytes = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    return round(float(seconds), 1), int(kibibytes) // 1024


def build(target: str, label: str, *spec: str) -> Sample:
    with tempfile.TemporaryDirectory(prefix="fpgen-") as out:
        usage = (*run_fpgen("build", *spec, "--target", target, "--no-cache", "--out", out), *run_fpgen("prove", out))
        kernels = json.loads(next(Path(out).rglob("manifest.json")).read_text())["kernels"]
    return Sample(target, label, sum(kernel["bytes"] for kernel in kernels.values()), *usage)


def dense_prime(bits: int) -> int:
    """The worst case: no special form, no spare bit, and every kernel."""
    prime = Random(bits).getrandbits(bits) | (1 << (bits - 1))
    while (prime := int(gmpy2.next_prime(prime))) % 4 != 3:
        pass
    return prime


def measure(targets: Iterable[str]) -> list[Sample]:
    calls = [
        (target, f"{bits} bits", "--prime", hex(dense_prime(bits)), "--name", "f")
        for target in targets
        for bits in (256, 1024, 2048, 4096)
        if bits <= max(ISAS[target].largest.values())
    ]
    return run_all(build, calls, None)


if __name__ == "__main__":
    print(table([HEADING, *measure(sys.argv[1:] or ISAS)]))
