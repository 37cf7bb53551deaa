"""Cycles, bytes and stack for each kernel."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from fpgen.base.workers import run_all
from fpgen.cli.report.programs import program_report
from fpgen.cli.report.table import table
from fpgen.contract.machines import hosts_of
from fpgen.contract.manifest_format import Spent
from fpgen.driver.pipeline import Built, Options, build_files
from fpgen.driver.scratch import scratch_folder, write_texts
from fpgen.judge.emulate import link
from fpgen.judge.emulate.native import runs_lanes_natively, runs_natively, time_kernel
from fpgen.spec import Job

Row = dict[str, Any]


def measure(jobs: Sequence[Job], effort: int, workers: int | None, progress: Callable[[int, int], None]) -> list[Row]:
    """A job that optimizes for size is measured beside its twin for speed, which is its row's `speed`."""
    twins = {job: replace(job, optimize="speed") for job in jobs if job.optimize == "size"}
    every = list(dict.fromkeys([*jobs, *twins.values()]))
    # Only code that has passed in the emulator is run on this machine, and it is timed once the builds are over.
    hosts = [hosts_of(job.target, job.cpu, job.limb_bits)[0] for job in every]
    calls = [(job, Options(effort=effort, check=runs_natively(*host))) for job, host in zip(every, hosts)]
    rows = dict(zip(every, map(_row, run_all(build_files, calls, workers, progress))))
    return [rows[job] | ({"speed": rows[twins[job]]} if job in twins else {}) for job in jobs]


def _row(built: Built) -> Row:
    manifest = built.manifest
    kernels: dict[str, dict[str, float]] = {
        name: {"cycles": record.cycles, "bytes": record.bytes, "stack": record.stack}
        for name, record in manifest.kernel_records.items()
    }
    target, cpu = manifest.hosts[0]
    with scratch_folder() as folder:
        write_texts(folder, built.files)
        keep = [record.symbol for record in manifest.kernel_records.values()]
        image = link([folder / manifest.kernel_file], target, cpu=cpu, keep=keep)
    for name, figures in kernels.items():
        figures["bytes"] = image.sizes[manifest.records[name].symbol]
    for name, figures in kernels.items() if runs_natively(target, cpu) else ():
        if name in manifest.kernels or runs_lanes_natively():
            figures["nanoseconds"] = round(time_kernel(image, manifest, name), 1)
    about = {key: getattr(manifest, key) for key in ("name", "target", "cpu", "reduction")}
    size = sum(len(section.data) for section in image.sections)  # with constants, and the kernels that are only called
    programs = {name: one for name, one in manifest.kernels.items() if one.profile and one.formula}
    if programs:
        about["programs"] = {
            name: {"body": one.formula and one.formula.body, "profile": [row._asdict() for row in one.profile]}
            for name, one in programs.items()
        }
    return {**about, "prime": hex(manifest.prime), "cycles_are": "modelled", "bytes": size, "kernels": kernels}


def as_text(result: Row) -> str:
    titles = {"cycles": "modelled cycles", "bytes": "bytes", "stack": "stack", "nanoseconds": "measured ns"}
    builds = {"size": result, "speed": result["speed"]} if "speed" in result else {"": result}
    columns = [(key, goal) for key in next(iter(result["kernels"].values())) for goal in builds]
    lines = [
        [name, *(builds[goal]["kernels"][name].get(key, "") for key, goal in columns)] for name in result["kernels"]
    ]
    head = [["kernel", *(titles[key] for key, _ in columns)]]
    if "speed" in result:
        head.append(["", *(goal for _, goal in columns)])
    totals = "; ".join(
        f"{f'for {goal}, ' if goal else ''}{row['reduction']} reduction, {row['bytes']:,} bytes"
        for goal, row in builds.items()
    )
    reports = [
        program_report(name, one["body"], result["kernels"][name]["cycles"], [Spent(**row) for row in one["profile"]])
        for name, one in result.get("programs", {}).items()
    ]
    heading = f"{result['name']} on {result['target']} ({result['cpu']}), {totals}"
    return "\n\n".join([f"{heading}\n{table([*head, *lines])}", *reports])
