"""`fpgen hdl`."""

import re
import sys
from pathlib import Path

import click

from fpgen.backends.hdl import ghdl
from fpgen.backends.hdl.tiling import DspBlock
from fpgen.base.errors import InputError
from fpgen.cli.options import force_option
from fpgen.contract.formula import meaning_of
from fpgen.spec import Spec, load_spec, spec_from_prime
from fpgen.spec.names import check_name
from fpgen.spec.wording import choose, quoted

_WIDEST_BLOCK = 1024


@click.command()
@click.argument("spec", required=False, metavar="[SPEC]")
@click.option("--prime", metavar="EXPR", help="A prime, in place of a spec file.")
@click.option("--name", metavar="N", help="The multiplier is called N_mul. Default: the spec's name.")
@click.option("--protocol", metavar="P", help="x25519 or kummer1271: a whole core, in place of a multiplier.")
@click.option("--out", type=click.Path(path_type=Path), required=True, metavar="DIR", help="The folder to write.")
@click.option("--dsp", default="24x17", show_default=True, metavar="MxN", help="One multiplier block, unsigned.")
@click.option("--karatsuba", type=click.IntRange(0, 3), metavar="N", help="Levels. Default: 1 above 256 blocks.")
@click.option("--cores", type=click.IntRange(1, 64), metavar="N", help="Independent cores, side by side.")
@click.option("--fault-check", is_flag=True, help="For kummer1271: compute one job twice, and compare.")
@click.option("--no-ghdl", is_flag=True, help="Test in the model only, even if GHDL is installed.")
@force_option
def hdl(
    spec: str | None,
    prime: str | None,
    name: str | None,
    protocol: str | None,
    out: Path,
    dsp: str,
    karatsuba: int | None,
    cores: int | None,
    fault_check: bool,
    no_ghdl: bool,
    force: bool,
) -> None:
    """Write tested VHDL for an FPGA: a modular multiplier, or a whole key-exchange core.

    SPEC is a YAML file or a bundled name such as m127. Its prime must be 2^k - c, with a small c.
    """
    from fpgen.backends.hdl.core.design import core_design
    from fpgen.backends.hdl.design import multiplier_design
    from fpgen.driver.hardware_folder import require_room, write_design
    from fpgen.schemes.core_vectors import standard_runs
    from fpgen.schemes.cores import LADDERS

    block, simulate = _block(dsp), ghdl.is_installed() and not no_ghdl
    if [spec, prime, protocol].count(None) != 2:
        raise InputError("give one of SPEC, --prime and --protocol, as in `fpgen hdl m127 --out DIR`")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: not a folder; choose another --out")
    if protocol is None:
        if cores or fault_check:
            raise InputError(f"{'--cores' if cores else '--fault-check'} is for a whole core; it needs --protocol")
        field = spec_from_prime(prime or "", name) if spec is None else load_spec(spec)
        _refuse_programs(field)
        name = field.name if name is None else check_name(name)
        if not force:
            require_room(out, f"{name}_mul")
        design = multiplier_design(name, field.prime, block, karatsuba, simulate)
    else:
        ladder = LADDERS[choose("protocol for hardware", protocol, LADDERS)]
        if name is not None:
            raise InputError(f"--name is for a multiplier; a core is called {ladder.name}_core, so remove it")
        if fault_check and ladder.jobs == 1:
            raise InputError(f"--fault-check needs a core with two jobs, and {ladder.name} has one; remove it")
        if not force:
            require_room(out, f"{ladder.name}_core")
        if simulate and sys.stderr.isatty():
            click.echo("GHDL takes a minute or two on a core; --no-ghdl leaves it out", err=True)
        design = core_design(
            ladder, standard_runs(ladder, fault_check), block, karatsuba, cores or 1, fault_check, simulate
        )
    write_design(out, design, force)
    facts = design.facts
    cost = f"{facts.get('cycles') or facts['latency']:,} cycles, {facts['dsp']:,} blocks of {block}"
    judges = "the model and GHDL" if simulate else "the model" if no_ghdl else "the model (GHDL is not installed)"
    click.echo(f"{out}: {facts['entity']}, {cost}; tested in {judges}")


def _refuse_programs(spec: Spec) -> None:
    job = spec.job(spec.targets[0])
    programs = [one.name for one in job.formulas if meaning_of(one.definition, job.prime, job.square_of_i).is_program]
    if programs or job.curve:
        key, what = ("formulas", f"the program {programs[0]}") if programs else ("curve", "a curve")
        raise InputError(
            f"{spec.locate(key)}: `hdl` makes no core for {what}; "
            f"for a multiplier alone use --prime '{spec.expression}', and for a whole core --protocol"
        )


def _block(text: str) -> DspBlock:
    found = re.fullmatch(r"\s*([0-9]{1,4})\s*[xX×*]\s*([0-9]{1,4})\s*", text)
    widths = sorted(map(int, found.groups())) if found else [0, 0]
    if not 2 <= widths[0] <= widths[1] <= _WIDEST_BLOCK:
        raise InputError(f"--dsp {quoted(text)} is not two widths from 2 to {_WIDEST_BLOCK}; write it like 24x17")
    return DspBlock(long=widths[1], short=widths[0])
