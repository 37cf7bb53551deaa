"""`fpgen bundle`."""

from pathlib import Path
from typing import Any

import click

from fpgen.cli.compile import progress_line, workers_option
from fpgen.cli.options import UNPROVED, cache_option, force_option, prove_option


@click.command()
@click.argument("specs", nargs=-1, metavar="[SPEC]...")
@click.option("--prime", metavar="EXPR", help="A prime, in place of a spec file.")
@click.option("--name", metavar="N", help="The prefix of the symbols for --prime.")
@click.option("--target", multiple=True, metavar="T", help="Keep only this target's assembly; may be repeated.")
@click.option("--out", type=click.Path(path_type=Path), default="generated", metavar="DIR", help="Default: generated.")
@click.option("--effort", type=click.IntRange(1, 1000), default=1, metavar="N", help="Search N times as long.")
@workers_option
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if DIR differs from what would be built.")
@prove_option
@cache_option
@click.option("--rust", is_flag=True, help="Make the folder a no_std crate, with the traits of ff.")
@force_option
def bundle(
    specs: tuple[str, ...],
    prime: str | None,
    name: str | None,
    out: Path,
    effort: int,
    prove: bool,
    cache: bool,
    rust: bool,
    **flags: Any,
) -> None:
    """Write one header and two sources that build on any platform, and choose the best code for it.

    They go to DIR/<name>. SPEC is as for `fpgen build`.
    """
    from fpgen.driver.bundle.folder import write_bundles
    from fpgen.driver.pipeline import Options

    with progress_line("building") as progress:
        options = Options(effort=effort, prove=prove, rust=rust, cache=cache)
        folders = write_bundles(specs, prime, name, out, options, progress=progress, **flags)
    outcome = (
        "up to date" if flags["check"] else "tested, and its assembly and the IR of its C proved" if prove else UNPROVED
    )
    for folder in folders:
        click.echo(f"{folder}: {outcome}")
