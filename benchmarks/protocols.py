"""Measures every protocol, and rewrites the figures in docs/protocols.md: `python -m benchmarks.protocols [JOBS]`."""

import sys
from typing import Any

from benchmarks.libsodium import compare
from benchmarks.markdown import DOCS, processor, rewrite, table
from fpgen.base.output import publish
from fpgen.base.workers import run_all
from fpgen.cli.measure.bench import bench_folder
from fpgen.cli.measure.leakage import Assessment, assess, leakage_folder
from fpgen.cli.measure.leakage_plot import draw_leakage
from fpgen.cli.measure.session import bytes_alone
from fpgen.driver.protocol_folder import build_folder
from fpgen.schemes.catalogue import NAMES, find_protocol

MACHINES = {"arm-thumb2": "cortex-m4", "msp430x": "msp430fr5994", "aarch64": "cortex-a57", "x86_64": "adx"}
TRACES = 5000
SMALL = ("x25519", "kummer1271", "sidh_p434")
LEAKAGE = ("sidh_p434", "x25519")

# Protocol, target, function (None for all four steps), the others' cycles, and whose they are.
OTHERS = [
    ("x25519", "arm-thumb2", "shared", 537_323, "Lenngren, all in assembly; the same model"),
    ("sidh_p434", "arm-thumb2", None, 152_700_000, "pqm4; the same model"),
    ("sidh_p751", "arm-thumb2", None, 634_000_000, "pqm4; the same model"),
    ("sidh_p751", "arm-thumb2", None, 4_252_000_000, "the paper on SIDH for microcontrollers; on a board"),
    ("x25519", "msp430x", "shared", 5_301_792, "Düll et al., 2015; as published"),
    ("sidh_p751", "msp430x", None, 17_793_000_000, "the paper on SIDH for microcontrollers; on a board"),
    ("csidh512", "aarch64", "public", 11_286_000_000, "Jalali et al., with the uniform ladder; on a phone"),
]

Results = dict[tuple[str, str], dict[str, Any]]


def _measure(name: str, target: str, cpu: str) -> dict[str, Any]:
    return bench_folder(build_folder(find_protocol(name), target, cpu), also_randomized=target == "arm-thumb2")


def _cycles(count: int) -> str:
    return f"{count:,}" if count < 10**7 else f"{count / 1e6:,.1f} M"


def _total(result: dict[str, Any], key: str) -> int:
    """Of the four steps: where both parties call the same functions, each counts twice."""
    steps = [row[key] for name, row in result["functions"].items() if name != "validate"]
    return sum(steps) * 4 // len(steps)


def _speed(results: Results) -> str:
    def row(name: str) -> list[str]:
        modelled = [_cycles(results[name, t]["cycles"]) for t in list(MACHINES)[:3]]
        m4, native = results[name, "arm-thumb2"], _total(results[name, "x86_64"], "nanoseconds") / 1e6
        extra = 0 if "validate" in m4["functions"] else _total(m4, "randomized_cycles") / m4["cycles"] - 1
        return [f"`{name}`", *modelled, f"{native:,.2f} ms", f"{extra:.2%}" if extra else "always on"]

    heading = ["all four steps", "Cortex-M4", "MSP430X", "Cortex-A57", "x86-64", "cost of an rng"]
    return table([heading, *map(row, NAMES)])


def _size(results: Results) -> str:
    def row(name: str) -> list[str]:
        chips = [results[name, target] for target in list(MACHINES)[:2]]
        sizes = [(chip["bytes"], max(function["stack"] for function in chip["functions"].values())) for chip in chips]
        return [f"`{name}`", *(f"{size:,}" for pair in sizes for size in pair)]

    return table([["bytes", "Cortex-M4 code", "stack", "MSP430X code", "stack"], *map(row, NAMES)])


def _alone() -> str:
    size = bytes_alone(build_folder(find_protocol("x25519"), "arm-thumb2"), "shared")
    return f"A program that calls only `x25519_shared` keeps {size:,} bytes on Cortex-M4."


def _measure_small(name: str, target: str) -> dict[str, Any]:
    return bench_folder(build_folder(find_protocol(name), target, optimize="size"), also_randomized=False)


def _small(results: list[dict[str, Any]]) -> str:
    def row(name: str) -> list[str]:
        own = [result for result in results if result["protocol"] == name]
        return [f"`{name}`", *(text for one in own for text in (f"{one['bytes']:,}", _cycles(one["cycles"])))]

    heading = ["`--optimize size`", "Cortex-M4 code", "all four steps", "MSP430X code", "all four steps"]
    return table([heading, *map(row, SMALL)])


def _others(results: Results) -> str:
    rows = []
    for name, target, function, theirs, source in OTHERS:
        ours = (results[name, target]["functions"][function] if function else results[name, target])["cycles"]
        label = f"`{name}_{function}`" if function else f"`{name}`, four steps"
        rows.append([label, MACHINES[target], _cycles(ours), _cycles(theirs), f"{ours / theirs:.2f}", source])
    return table([["what", "cpu", "ours, modelled", "theirs", "ratio", "whose"], *rows])


def _assess(name: str) -> list[Assessment]:
    folder = leakage_folder(name)
    return [assess(folder, TRACES, randomized) for randomized in (False, True)]


def _leakage(tests: list[list[Assessment]]) -> str:
    rows = [
        [
            f"`{name}`",
            f"{len(pair[0].t):,}",
            *(f"{t.leaking:,} (peak {t.peak:.1f})" for t in pair),
            f"{pair[0].by_chance:.2f}",
        ]
        for name, pair in zip(LEAKAGE, tests)
    ]
    return table([["simulated", "samples", "beyond 4.5 with `NULL`", "with an rng", "by chance"], *rows])


def main(jobs: int | None) -> None:
    tests = run_all(_assess, [(name,) for name in LEAKAGE], jobs)
    cells = [(name, target, cpu) for name in NAMES for target, cpu in MACHINES.items()]
    measured = run_all(_measure, cells, jobs, lambda done, total: print(f"{done} of {total}", file=sys.stderr))
    results = {(result["protocol"], result["target"]): result for result in measured}
    small = run_all(_measure_small, [(name, target) for name in SMALL for target in list(MACHINES)[:2]], jobs)
    sections = {
        "speed": _speed(results),
        "size": _size(results),
        "alone": _alone(),
        "small": _small(small),
        "others": _others(results),
        "libsodium": f"On {processor()}: {compare()}.",
        "leakage": _leakage(tests),
    }
    rewrite(DOCS / "protocols.md", sections)
    publish({DOCS / "leakage.svg": draw_leakage(LEAKAGE[0], TRACES, tests[0])})


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
