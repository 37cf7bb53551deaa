"""Measure, and rewrite the figures and charts of docs/performance.md. Name sections to redo only those."""

import sys
from collections.abc import Callable
from functools import partial

from benchmarks import (
    aarch64,
    cortex_m0,
    formulas,
    microcontrollers,
    neighbours,
    other_maker,
    riscv,
    scaling,
    whole,
    x86_64,
)
from benchmarks.cell import Cell, mean_ratio
from benchmarks.chart import chart
from benchmarks.markdown import DOCS, processor, rewrite, table
from fpgen.spec import TARGETS


def _grid(cells: list[Cell], digits: int) -> str:
    kernels = list(dict.fromkeys(cell.kernel for cell in cells))
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for c in cells:
        rows.setdefault((c.spec, c.peer), {})[c.kernel] = f"{c.ours:,.{digits}f} / {c.par:,.{digits}f}"
    return table(
        [["spec", "peer", *kernels], *([*key, *(row.get(k, "–") for k in kernels)] for key, row in rows.items())]
    )


def _verdict(cells: list[Cell]) -> str:
    losses = [f"{c.spec} `{c.kernel}` ({c.ratio:.2f})" for c in cells if round(c.ratio, 2) > 1]
    return f"Geometric mean: **{mean_ratio(cells):.2f}** of par. Above par: {', '.join(losses) or 'none'}."


def _comparison(name: str, title: str, cells: list[Cell], digits: int = 0) -> str:
    (DOCS / "charts").mkdir(exist_ok=True)
    (DOCS / "charts" / f"{name}.svg").write_text(chart(title, cells))
    return f"{_verdict(cells)}\n\n![{title}](charts/{name}.svg)\n\n{_grid(cells, digits)}"


def _whole() -> str:
    cells = whole.measure()
    rows = [[c.spec, f"`{c.kernel}`", c.peer, round(c.ours), round(c.par), f"{c.ratio:.2f}"] for c in cells]
    listed = table([["spec", "operation", "peer", "ours, ns", "theirs, ns", "ratio"], *rows])
    return f"Processor: {processor()}. {_verdict(cells)}\n\n{listed}"


def _formulas() -> str:
    cells = formulas.measure()
    return f"{formulas.verdict(cells)}\n\n{_grid(cells, 0)}"


def _cortex_m4() -> str:
    plain, with_fpu = (microcontrollers.cortex_m4(cpu) for cpu in ("cortex-m4", "cortex-m4f"))
    comparison = _comparison("cortex-m4", "Cortex-M4 without the FPU, modelled cycles", plain)
    return f"{comparison}\n\nWith `cpu: cortex-m4f` the geometric mean is {mean_ratio(with_fpu):.2f}."


def _means_by_peer(by_mode: dict[str, list[Cell]]) -> str:
    groups = [(kind, mode) for kind in ("products", "additions") for mode in by_mode]

    def mean(peer: str, kind: str, mode: str) -> str:
        cells = [c for c in by_mode[mode] if c.peer == peer and (c.kernel in ("add", "sub")) == (kind == "additions")]
        return f"{mean_ratio(cells):.2f}"

    names = dict.fromkeys(cell.peer for cells in by_mode.values() for cell in cells)
    rows = [[peer, *(mean(peer, *group) for group in groups)] for peer in names]
    return table([["ours / theirs, geometric mean", *map(", ".join, groups)], *rows])


def _x86_64() -> str:
    by_mode, drift = x86_64.measure()
    parts = [
        f"Processor: {processor()}. Each time is the best of {x86_64.ROUNDS:,} batches of {x86_64.CALLS} calls. "
        f"Between the two halves of the race, no ratio moved by more than {drift:.2f}.",
        _means_by_peer(by_mode),
    ]
    for mode, cells in by_mode.items():
        title = f"x86-64, {mode} calls, measured nanoseconds"
        parts += [f"### {mode.capitalize()} calls", _comparison(f"x86-64-{mode}", title, cells, 1)]
    return "\n\n".join(parts)


def _other_maker() -> str:
    cells = other_maker.measure()
    return f"Core: `{other_maker.CPU}`. {_verdict(cells)}\n\n{_grid(cells, 1)}"


def _aarch64(cpu: str) -> str:
    cells, neon = aarch64.measure(cpu)
    gaps = ", ".join(f"{cell.spec} `{cell.kernel}` {cell.ratio:.2f}" for cell in neon)
    comparison = _comparison(cpu, f"AArch64 {cpu}, cycles in {aarch64.JUDGES[cpu]}", cells)
    if cpu == "neoverse-n1":
        scalar = mean_ratio(aarch64.measure(cpu, built_for="armv8-a")[0])
        comparison += f"\n\nThe default build, which is scalar, has a geometric mean of {scalar:.2f} on this core."
    return f"{comparison}\n\nOur time over that of s2n-bignum's NEON versions: {gaps}." if neon else comparison


def _riscv(target: str) -> str:
    return _comparison(target, f"{target}, instructions", riscv.measure(target))


def _builds(samples: list[scaling.Sample]) -> str:
    return f"{table([scaling.HEADING, *samples])}\n\nProcessor: {processor()}."


_SECTIONS: dict[str, Callable[[], str]] = {
    "whole": _whole,
    "formulas": _formulas,
    "cortex-m4": _cortex_m4,
    "cortex-m0plus": lambda: _comparison("cortex-m0plus", "Cortex-M0+, modelled cycles", cortex_m0.measure()),
    "msp430x": lambda: _comparison("msp430x", "MSP430X, modelled cycles", microcontrollers.msp430x()),
    "x86-64": _x86_64,
    "other-maker": _other_maker,
    **{cpu: partial(_aarch64, cpu) for cpu in aarch64.JUDGES},
    **{target: partial(_riscv, target) for target in riscv.TARGETS},
    "neighbours": lambda: table(neighbours.measure()),
    "compiler": lambda: _builds([scaling.build(target, "p751", "p751") for target in TARGETS]),
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - _SECTIONS.keys():
        sys.exit(f"no such section: {', '.join(sorted(unknown))}; use any of {', '.join(_SECTIONS)}")
    for section in sys.argv[1:] or _SECTIONS:
        rewrite(DOCS / "performance.md", {section: _SECTIONS[section]()})
        print(f"{section}: written", flush=True)
