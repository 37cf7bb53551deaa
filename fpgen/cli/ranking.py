"""Ranking the primes that `fpgen search` finds, by the modelled cycles of a product or of a formula."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click

from fpgen.base.errors import InputError
from fpgen.base.workers import run_all
from fpgen.cli.progress_bar import progress_bar
from fpgen.spec import Job, Spec, load_spec, spec_from_mapping
from fpgen.spec.formulas import bundled_formulas
from fpgen.spec.settings import Setting
from fpgen.spec.wording import choose

Row = dict[str, Any]

# What a bundled formula is ranked with. Only their sizes matter: 1/7 has every limb, as most curves' b and d do.
_STAND_INS = {
    **{"a24": "121666", "a": "-3", "b": "1/7", "d": "1/7", "xi": ["1", "1"]},
    **{f"{letter}{index}": str(100 * index + 1) for letter in "hk" for index in range(1, 5)},
}
_MODEL_PRIME = "2^127 - 1"


def ranked(
    rows: Sequence[Row], target: str, cpu: str | None, range_: str | None, formula: str | None, workers: int | None
) -> list[Row]:
    """A prime that the formula has no meaning for, such as one with no F_p^2, is left out with a warning."""
    from fpgen.backends.asm_compiler import modelled_cycles

    model, kernel = _model(formula)
    if range_:
        model = replace(model, settings=model.settings | {"range": Setting(range_, "--range")})
    jobs: list[tuple[Row, Job]] = []
    for row in (row for row in rows if row["prime"] != hex(2)):
        spec = replace(model, source=row["expression"][:60], prime=int(row["prime"], 16), expression=row["prime"])
        try:
            jobs.append((row, spec.job(target, cpu)))
        except InputError as error:
            if not formula:
                raise
            click.echo(f"fpgen: {row['expression'][:60]} is left out: {error}", err=True)
    with progress_bar("ranking") as progress:
        cycles = run_all(modelled_cycles, [(job, kernel) for _, job in jobs], workers, progress)
    return sorted((row | {"cycles": count} for (row, _), count in zip(jobs, cycles)), key=lambda row: row["cycles"])


def _model(formula: str | None) -> tuple[Spec, str]:
    """The spec whose prime each candidate replaces, and the kernel to count."""
    if formula is None:
        return spec_from_mapping({"prime": _MODEL_PRIME}), "mul"
    path, _, name = (formula, "", "") if os.path.isfile(formula) else formula.rpartition(":")
    if not path:
        name = choose("bundled formula", name, bundled_formulas())
        constants = {key: value for key, value in _STAND_INS.items() if key != "xi" or name.startswith("fp")}
        return spec_from_mapping({"prime": _MODEL_PRIME, "constants": constants, "formulas": {name: name}}), name
    spec = load_spec(path)
    names = list(spec.settings["formulas"].value) if "formulas" in spec.settings else []
    if not names:
        raise InputError(f"{path} has no `formulas`; name a spec that has, or a bundled formula")
    if not name and len(names) > 1:
        raise InputError(f"{path} has several formulas; name one, as in --formula {path}:{names[0]}")
    return replace(spec, overrides={}), choose("formula", name, names) if name else names[0]
