"""`fpgen build`, `fpgen bench` and `fpgen explain`."""

import json
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from fpgen.base import status
from fpgen.base.errors import InputError
from fpgen.cli.options import UNPROVED, cache_option, force_option, prove_option
from fpgen.contract.machines import ISAS
from fpgen.driver import api
from fpgen.spec import TARGETS

Command = Callable[..., None]

_LOG_SECONDS = 5

_JOB_OPTIONS = [
    click.argument("specs", nargs=-1, metavar="[SPEC]..."),
    click.option("--prime", metavar="EXPR", help="A prime, in place of a spec file."),
    click.option("--name", metavar="N", help="The prefix of the symbols for --prime."),
    click.option("--target", multiple=True, metavar="T", help=f"One of {', '.join(ISAS)}; may be repeated."),
    click.option("--cpu", metavar="C", help="A cpu of one of the targets, such as cortex-m4f."),
    click.option("--effort", type=click.IntRange(1, 1000), default=1, metavar="N", help="Search N times as long."),
]
workers_option = click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Processes to use. Default: all cores."
)


def _job_options(command: Command) -> Command:
    for option in reversed(_JOB_OPTIONS):
        command = option(command)
    return command


@contextmanager
def progress_line(verb: str) -> Iterator[Callable[[int, int], None]]:
    """A terminal gets one line that changes. A log gets a line now and then from each process, once it has waited."""
    last = time.monotonic()

    def show(text: str) -> None:
        nonlocal last
        if sys.stderr.isatty():
            click.echo(f"\r{text[: shutil.get_terminal_size().columns - 1]}\033[K", nl=False, err=True)
        elif time.monotonic() - last >= _LOG_SECONDS:
            last = time.monotonic()
            click.echo(f"fpgen: {text}", err=True)

    try:
        with status.listening(show):
            yield lambda done, total: show(f"{verb}: {done} of {total} done")
    finally:
        if sys.stderr.isatty():
            click.echo("\r\033[K", nl=False, err=True)


@click.command()
@_job_options
@click.option("--out", type=click.Path(path_type=Path), default="generated", metavar="DIR", help="Default: generated.")
@workers_option
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if DIR differs from what would be built.")
@prove_option
@cache_option
@click.option("--selftest", is_flag=True, help="Also write a C known-answer test to run on a board.")
@click.option("--rust", is_flag=True, help="Also write Rust bindings.")
@force_option
def build(specs: tuple[str, ...], **flags: Any) -> None:
    """Generate, test and prove kernels, and only then write them.

    SPEC is a YAML file or a bundled name such as p751. With none: specs/*.yaml of this folder, or else p751.
    """
    with progress_line("building") as progress:
        folders = api.build(*specs, progress=progress, **flags)
    for folder in folders:
        outcome = "up to date" if flags["check"] else _outcome(folder, flags["prove"])
        click.echo(f"{folder}: {outcome}")


def _outcome(folder: Path, is_proved: bool) -> str:
    """A pasted expression that lost its superscripts may still be a prime, and only its size gives it away."""
    from fpgen.contract.manifest import Manifest
    from fpgen.driver.stored import manifest_place

    manifest = Manifest.load(manifest_place(folder, folder.parent.name))
    prime, proved = manifest.prime, "tested, and its IR proved" if manifest.ir_proof else "tested and proved"
    size = f"{prime.bit_length()}-bit prime{f', {prime}' if prime.bit_length() <= 32 else ''}"
    return f"{proved if is_proved else UNPROVED} ({size})"


@click.command()
@_job_options
@workers_option
@click.option("--protocol", metavar="NAME", help="Measure a protocol, such as x25519, in place of kernels.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def bench(
    specs: tuple[str, ...], protocol: str | None, as_json: bool, jobs: int | None, effort: int, **flags: Any
) -> None:
    """Print each kernel's cycles, bytes and stack. x86-64 is also timed, where this machine can run it."""
    from fpgen.cli.report import bench as report

    if protocol:
        from fpgen.cli.measure.bench import as_text, bench_protocol

        if specs or flags["prime"]:
            raise InputError("--protocol brings its own prime; drop the spec, or drop --protocol")
        rows = [bench_protocol(protocol, *machine) for machine in api.machines(flags["target"], flags["cpu"], TARGETS)]
    else:
        planned, as_text = (
            api.plan_jobs(specs, flags["prime"], flags["name"], flags["target"], flags["cpu"]),
            report.as_text,
        )
        with progress_line("measuring") as progress:
            rows = report.measure(planned, effort, jobs, progress)
    click.echo(json.dumps(rows, indent=2) if as_json else "\n\n".join(map(as_text, rows)))


@click.command()
@_job_options
@click.option("--all", "every_candidate", is_flag=True, help="List every candidate of every kernel.")
def explain(specs: tuple[str, ...], effort: int, every_candidate: bool, **flags: Any) -> None:
    """Show the prime's shape, the candidates tried with their costs, the choice, and where its cycles go."""
    if not specs and not flags["prime"]:
        raise InputError("name a spec to explain, such as `fpgen explain p751`, or give --prime")
    planned = api.plan_jobs(specs, flags["prime"], flags["name"], flags["target"], flags["cpu"])
    from fpgen.cli.report.explain import explanation

    for job in planned:
        click.echo(explanation(job, effort, every_candidate))
