"""`optimize: size` beside `speed`: the kernels, and the ECDSA example. Rewrites their tables in the manual."""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.markdown import DOCS, rewrite, table
from fpgen.cli.report.bench import measure
from fpgen.judge.emulate import Image, open_machine
from fpgen.spec import load_spec

_KERNELS = ("add", "sub", "mul", "sqr")
_SPECS = ("p256", "p25519", "secp256k1", "p256_scalar", "p751")
_TARGETS = ("arm-thumb2", "msp430x", "arm-thumb1", "riscv32", "aarch64", "x86_64")
# RFC 6979, A.2.5: the key, the SHA-256 of "sample", and its signature.
_SIGNED = (
    "60FED4BA255A9D31C961EB74C6356D68C049B8923B61FA6CE669622E60F29FB6"
    "7903FE1008B8BC99A41AE9E95628BC64F2F1B20C2D7E9F5177A3C294D4462299",
    "AF2BDBE1AA9B6EC1E2ADE1D694F41FC71A831D0268E9891562113D8A62ADD1BF",
    "EFD48B2AACB6A8FD1140DD9CD45E81D69D2C877B56AAF991C34D0EA84EAF3716"
    "F7CB1C942D657C41D436C7A1B6E29F65F3E900DBB9AFF4064DC4AB2F843ACDA8",
)


def kernels() -> str:
    chosen = [(target, spec) for target in _TARGETS for spec in (_SPECS if target in _TARGETS[:2] else _SPECS[:1])]
    plain = [load_spec(spec).job(target, "x86-64" if target == "x86_64" else None) for target, spec in chosen]
    jobs = [replace(job, optimize="size", kernels=_KERNELS) for job in plain]
    rows: list[list[object]] = [["target", "spec", "bytes", "for speed", "cycles of `mul`", "for speed"]]
    for row in measure(jobs, 1, 1, lambda done, total: None):
        builds = (row, row["speed"])
        cycles = [
            build["kernels"]["mul"]["cycles"] if row["target"] not in ("aarch64", "x86_64") else "" for build in builds
        ]
        rows.append([f"`{row['target']}`", row["name"], *(build["bytes"] for build in builds), *cycles])
    return table(rows)


def ecdsa() -> str:
    rows: list[list[object]] = [["`optimize`", "C compiled with", "flash, bytes", "stack, bytes", "cycles"]]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for goal, level in (("speed", "-O2"), ("size", "-Os")):
        with tempfile.TemporaryDirectory() as build:
            command = ["make", "-s", "flash", f"OPTIMIZE={goal}", f"CFLAGS={level}", f"BUILD={build}"]
            subprocess.run(command, cwd=DOCS.parent / "examples" / "ecdsa", env=environment, check=True)
            image = Image.parse(Path(build, "ecdsa.elf").read_bytes(), "arm-thumb2")
        machine = open_machine(image)
        run = machine.call("ecdsa_verify", *(machine.allocate(bytes.fromhex(part)) for part in _SIGNED))
        if run.result != 1:
            raise SystemExit("the signature was refused")
        rows.append([f"`{goal}`", f"`{level}`", sum(len(one.data) for one in image.sections), run.stack, run.cycles])
    return table(rows)


if __name__ == "__main__":
    rewrite(DOCS / "small-code.md", {"kernels": kernels()})
    rewrite(DOCS / "replacing-a-field.md", {"ecdsa": ecdsa()})
