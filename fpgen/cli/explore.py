"""`fpgen search`, `strategy`, `chain` and `params`."""

import json
import re
from collections import Counter
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from fpgen.base.ownership import SEAL, sealed, sealed_svg, write_generated
from fpgen.cli.options import force_option, output_file
from fpgen.cli.progress_bar import progress_bar
from fpgen.cli.ranking import ranked
from fpgen.explore.chains import MODELS, cheapest_chain
from fpgen.explore.links import describe
from fpgen.explore.ranges import parse_integer
from fpgen.explore.search import PrimeSearch, find_primes
from fpgen.explore.sidh_params import BROKEN, find_parameters, to_document
from fpgen.explore.strategy import optimal_strategy
from fpgen.explore.strategy_drawing import draw_strategy
from fpgen.spec import bundled_names, load_spec, parse_cpu, parse_prime, parse_target
from fpgen.spec.document import blamed_on
from fpgen.spec.settings import RANGES
from fpgen.spec.wording import quoted

_EXACT_IN_JSON = 1 << 53

_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class _Cost(click.ParamType):
    name = "cost"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Fraction:
        if not re.fullmatch(r"(\d{1,18}(\.\d{0,18})?|\.\d{1,18}|\d{1,18}/[1-9]\d{0,17})", value) or not Fraction(value):
            self.fail(f"{quoted(value)} is not a cost; use a positive number such as 4.6 or 23/5", param, ctx)
        return Fraction(value)


def _integer(value: int) -> int | str:
    return value if abs(value) < _EXACT_IN_JSON else hex(value)


def _number(value: float | Fraction) -> int | float:
    return int(value) if value == int(value) else round(float(value), 9)


@click.command()
@click.argument("shape")
@click.option("--where", multiple=True, metavar="NAME=VALUES", help="Such as x=384..449, l=3,5,7 or x=64..512:64.")
@click.option("--bits", metavar="VALUES", help="The sizes to keep, such as 741..768.")
@click.option("--require", multiple=True, metavar="COND", help="Such as 'abs(x - bits(l^y)) < 40'.")
@click.option("--target", help="Rank the primes by the modelled cycles of mul on this target.")
@click.option("--cpu", help="The cpu to rank for.")
@click.option("--range", "range_", type=click.Choice(RANGES, case_sensitive=False), help="The range to rank with.")
@click.option("--formula", metavar="NAME", help="Rank by a bundled formula, or by one of a spec: FILE or FILE:NAME.")
@click.option("--jobs", type=click.IntRange(1, 1024), help="Processes to use; the default is one for each core.")
@click.option("--force", is_flag=True, help="Start even a search that would take hours.")
@_json_option
def search(
    shape: str,
    where: tuple[str, ...],
    bits: str | None,
    require: tuple[str, ...],
    target: str | None,
    cpu: str | None,
    range_: str | None,
    formula: str | None,
    jobs: int | None,
    force: bool,
    as_json: bool,
) -> None:
    """Find the primes of a SHAPE, such as '2^x*l^y ± 1'."""
    if not target and (cpu or range_ or formula):
        raise click.UsageError("--cpu, --range and --formula say how to rank; add --target")
    target = target and parse_target(target)
    cpu = cpu and parse_cpu(cpu, target)
    grid = PrimeSearch.parse(shape, where, bits, require)
    with progress_bar("searching") as progress:
        primes = find_primes(grid, jobs, progress, force)
    rows: list[dict[str, Any]] = [
        {
            "prime": hex(found.prime),
            "expression": found.expression,
            "bits": found.prime.bit_length(),
            "where": {name: _integer(value) for name, value in found.where.items()},
        }
        for found in primes
    ]
    if target:
        rows = ranked(rows, target, cpu, range_, formula, jobs)
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    title = f"modelled cycles of {formula or 'mul'}"
    click.echo(f"{f'{title}  ' if target else ''} bits  prime" if rows else "no prime has this shape")
    for row in rows:
        click.echo((f"{row['cycles']:>{len(title)},}  " if target else "") + f"{row['bits']:>5}  {row['expression']}")


@click.command()
@click.option("--steps", type=int, required=True, help="The number of isogenies in the chain.")
@click.option("--isogeny", type=_Cost(), required=True, help="The cost of pushing a point through one isogeny.")
@click.option("--multiply", type=_Cost(), required=True, help="The cost of multiplying a point by the degree.")
@click.option("--points", type=int, help="The most points to hold at once, where RAM is short.")
@click.option("--svg", type=output_file, help="Draw the tree in this file.")
@force_option
@_json_option
def strategy(
    steps: int, isogeny: Fraction, multiply: Fraction, points: int | None, svg: Path | None, force: bool, as_json: bool
) -> None:
    """Find the optimal strategy for a chain of isogenies."""
    best = optimal_strategy(steps, isogeny, multiply, points)
    if svg:
        write_generated({svg: sealed_svg(draw_strategy(best))}, force)
    counts = {key: getattr(best, key) for key in ("isogenies", "multiplications", "points")}
    summary = {"cost": _number(best.cost), **counts}
    if as_json:
        click.echo(json.dumps(summary | {"splits": best.splits}))
        return
    for key, value in (summary | {"splits": " ".join(map(str, best.splits))}).items():
        click.echo(f"{key:<16} {value}")


@click.command()
@click.argument("n")
@click.option("--model", type=click.Choice(list(MODELS), case_sensitive=False), required=True)
@click.option("--square", type=_Cost(), help="A squaring's cost in multiplications: 0.75 on curves, else 1.")
@_json_option
def chain(n: str, model: str, square: Fraction | None, as_json: bool) -> None:
    """Find a cheap chain from 1 to N, which may be an expression."""
    with blamed_on(f"N = {quoted(n)}"):
        cost, links = cheapest_chain(parse_integer(n), model, None if square is None else float(square))
    if as_json:
        steps = [{"operation": link.operation, "operands": list(map(_integer, link.operands))} for link in links]
        values = [1, *(_integer(link.value) for link in links)]
        click.echo(json.dumps({"cost": _number(cost), "chain": values, "steps": steps}))
        return
    counts = ", ".join(f"{count} {name}" for name, count in sorted(Counter(link.operation for link in links).items()))
    click.echo(f"cost {_number(cost)} multiplications: {counts or 'no steps'}")
    for line in describe(links):
        click.echo(line)


@click.command(epilog=BROKEN)
@click.argument("prime")
@click.option("--out", type=output_file, required=True, help="The JSON file to write.")
@force_option
def params(prime: str, out: Path, force: bool) -> None:
    """Make SIDH parameters for a PRIME f*2^a*3^b - 1, given as an expression or a bundled name."""
    with blamed_on(f"the prime {quoted(prime)}"):
        parameters = find_parameters(*parse_prime(load_spec(prime).expression if prime in bundled_names() else prime))
    write_generated({out: sealed(json.dumps(to_document(parameters) | {"seal": SEAL}, indent=1) + "\n")}, force)
    orders = " and ".join(f"{side.degree}^{side.exponent}" for side in parameters.sides.values())
    click.echo(f"{out}: bases of order {orders} on y^2 = x^3 + x\n{BROKEN}")
