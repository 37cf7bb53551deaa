"""`fpgen protocol` and `fpgen leakage`."""

import json
from pathlib import Path

import click

from fpgen.base.ownership import require_ours, sealed_svg, write_generated
from fpgen.cli.compile import progress_line
from fpgen.cli.options import cache_option, force_option, output_file, prove_option
from fpgen.cli.progress_bar import progress_bar
from fpgen.contract.machines import ISAS
from fpgen.explore.sidh_params import BROKEN
from fpgen.spec import parse_cpu, parse_target
from fpgen.spec.settings import GOALS
from fpgen.spec.wording import choose

_file = click.Path(dir_okay=False, path_type=Path)


@click.command(epilog=BROKEN)
@click.argument("protocol_name", metavar="NAME")
@click.option("--target", required=True, metavar="T", help=f"One of {', '.join(ISAS)}.")
@click.option("--out", type=click.Path(path_type=Path), required=True, metavar="DIR", help="The folder to write.")
@click.option("--cpu", metavar="C", help="A cpu of the target, such as cortex-m4f.")
@click.option("--limb-bits", type=int, metavar="N", help="Where the target has a choice: 32 or 64 for c.")
@click.option("--optimize", default="speed", metavar="GOAL", help="speed (the default), or size for the least code.")
@click.option("--params", type=_file, metavar="FILE", help="For `sidh`: a file from `fpgen params`.")
@click.option("--name", metavar="N", help="The prefix of the functions and files, in place of NAME.")
@prove_option
@cache_option
@force_option
def protocol(
    protocol_name: str,
    target: str,
    limb_bits: int | None,
    out: Path,
    cpu: str | None,
    optimize: str,
    params: Path | None,
    name: str | None,
    prove: bool,
    cache: bool,
    force: bool,
) -> None:
    """Write a key exchange as a self-contained folder, with an example and a Makefile.

    NAME is x25519, x448, kummer1271, csidh512, ctidh512, sidh_p434, sidh_p503, sidh_p610, sidh_p751, or sidh
    with --params.
    """
    from fpgen.driver import stored
    from fpgen.driver.pipeline import Options
    from fpgen.driver.protocol_folder import build_folder
    from fpgen.schemes.catalogue import find_protocol

    target = parse_target(target)
    optimize = choose("goal of --optimize", optimize, GOALS)
    chosen = find_protocol(protocol_name, params, name)
    if not force:
        names = ("Makefile", "example.c", f"{chosen.name}.c", f"{chosen.name}.h")
        require_ours((out / name for name in names), stored.written_in(out))
    with progress_line("building"):
        options = Options(prove=prove, cache=cache)
        folder = build_folder(chosen, target, cpu and parse_cpu(cpu, target), options, limb_bits, optimize)
    stored.apply(stored.changes(out, folder.field, folder.files), force, [stored.written_in(out)])
    click.echo(f"{out}: {chosen.name} for {target}; see {chosen.name}.h and example.c")
    if not prove:
        click.echo("Its kernels are tested, but not proved, as --no-prove asks.")
    if chosen.warning:
        click.echo(chosen.warning)


@click.command(epilog=BROKEN)
@click.argument("name", default="sidh_p434")
@click.option("--traces", type=click.IntRange(100, 10**7), default=5000, show_default=True, help="For each test.")
@click.option("--cpu", metavar="C", help="cortex-m4 or cortex-m4f.")
@click.option("--out", type=output_file, default="leakage.svg", show_default=True, help="The plot to write.")
@force_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def leakage(name: str, traces: int, cpu: str | None, out: Path, force: bool, as_json: bool) -> None:
    """Run a t-test on simulated Cortex-M4 power traces, without and with randomized coordinates.

    NAME is sidh_p434 (the default), sidh_p503, sidh_p610, sidh_p751, x25519 or x448.
    """
    from fpgen.cli.measure.leakage import NAMES, THRESHOLD, assess, leakage_folder
    from fpgen.cli.measure.leakage_plot import draw_leakage

    name = choose("protocol for this test", name, NAMES)
    if not force:
        require_ours([out])
    folder, results = leakage_folder(name, cpu), []
    for randomized in (False, True):
        with progress_bar("randomized" if randomized else "unprotected") as progress:
            results.append(assess(folder, traces, randomized, progress))
    write_generated({out: sealed_svg(draw_leakage(name, traces, results))}, force)
    samples, labels = len(results[0].t), ("unprotected", "randomized")
    if as_json:
        tests = {label: {"peak": round(r.peak, 2), "leaking": r.leaking} for label, r in zip(labels, results)}
        about = {"protocol": name, "simulated": True, "traces": traces, "samples": samples, "threshold": THRESHOLD}
        click.echo(json.dumps(about | tests, indent=2))
        return
    click.echo(f"{name}: simulated power, {traces:,} traces of {samples:,} samples, threshold {THRESHOLD}")
    for label, result in zip(labels, results):
        click.echo(f"{label:<12} peak |t| = {result.peak:6.1f}, {result.leaking:,} samples beyond the threshold")
    click.echo(f"chance alone would put {results[0].by_chance:.2f} beyond it; the plot is in {out}")
