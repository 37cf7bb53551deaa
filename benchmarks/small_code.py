"""`optimize: size` beside `speed`: the kernels. Rewrites their table in the manual."""

from dataclasses import replace

from benchmarks.markdown import DOCS, rewrite, table
from fpgen.cli.report.bench import measure
from fpgen.spec import load_spec

_KERNELS = ("add", "sub", "mul", "sqr")
_SPECS = ("p256", "p25519", "secp256k1", "p256_scalar", "p751")
_TARGETS = ("arm-thumb2", "msp430x", "arm-thumb1", "riscv32", "aarch64", "x86_64")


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


if __name__ == "__main__":
    rewrite(DOCS / "small-code.md", {"kernels": kernels()})
