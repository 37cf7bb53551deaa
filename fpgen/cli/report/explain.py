"""Why a field's code is what it is: the shape, the reductions, the candidates, and where the cycles go."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from fpgen.backends.asm_compiler import Compilation, layouts, machine_for
from fpgen.backends.c.compiler import PortableCompilation
from fpgen.backends.interface import compile_for_target
from fpgen.backends.jobs import applicable_reductions
from fpgen.backends.lanes import compile_lanes
from fpgen.backends.search import Kernel, Scheduler
from fpgen.backends.search.small import is_worth_looping
from fpgen.cli.report.formulas import formula_report
from fpgen.cli.report.programs import program_report
from fpgen.cli.report.table import table
from fpgen.compiler.algorithms import REDUCTIONS, kernel_program
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices
from fpgen.compiler.ir.count import limb_products
from fpgen.contract.lanes import LaneForm
from fpgen.driver.fitting import completed
from fpgen.schemes.curves import curve_programs
from fpgen.spec import Job
from fpgen.spec.thrift import Thrift

_SHOWN = 6
_SURVEY_EFFORT = 0.25

# Bos and Friedberger, "Fast arithmetic modulo 2^x p^y +- 1", Table 2: coefficients of n^2, n and 1.
_INTERLEAVED_RADIX = {
    "radix 2^(x/2) 3^(y/2), Karmakar et al.": (Fraction(17, 16), Fraction(13, 4), 2),
    "radix 2^(x/2) p^(y/2), Bos and Friedberger": (Fraction(39, 32), Fraction(39, 8), 3),
}


def explanation(job: Job, effort: int, every_candidate: bool) -> str:
    compilation = compile_for_target(job := completed(job, effort), effort)
    if isinstance(compilation, PortableCompilation):
        return _portable_explanation(compilation)
    assert isinstance(compilation, Compilation)
    field = compilation.scheduler.field
    detailed = [
        kernel for kernel in compilation.kernels if every_candidate or kernel.name in ("mul_wide", "redc", "mul")
    ]
    sections = [
        _overview(job, field, is_worth_looping(field.limbs)),
        *_reductions(job, field),
        *(_candidates(kernel, None if every_candidate else _SHOWN) for kernel in detailed if kernel.tried),
        "The choice for each kernel\n"
        + table([["kernel", "choices"], *([k.name, _choices(k.choices)] for k in compilation.kernels)]),
        _spending(compilation),
        *(
            formula_report(kernel, compilation.scheduler)
            for kernel in compilation.kernels
            if kernel.name in job.formula_signatures and kernel.plan
        ),
        *_programs(compilation),
        *([_lanes(job, field)] if job.has_lanes else []),
    ]
    return "\n\n".join(sections) + "\n"


def _programs(compilation: Compilation | PortableCompilation) -> Iterator[str]:
    job = compilation.job
    if job.curve:
        choices = curve_programs(job).choices
        yield "The curve's multiplications\n" + "\n".join(f"  {name}: {words}" for name, words in choices.items())
    if job.max_bytes:
        yield f"To fit {job.max_bytes:,} bytes, it takes {job.thrift} of the {max(Thrift)} steps to the smallest code."
    for kernel in compilation.kernels:
        if kernel.profile and kernel.name in job.formula_signatures and kernel.signature.definition:
            yield program_report(kernel.name, kernel.signature.definition.body, kernel.cycles, kernel.profile)


def _lanes(job: Job, field: Field) -> str:
    rows = [[one.name, one.products, one.operations - one.products, one.cycles] for one in compile_lanes(job, field)]
    heading = f"Eight lanes of {LaneForm.of(job.prime).limbs} limbs; the core starts two instructions in a cycle"
    return f"{heading}\n{table([['kernel', 'multiplications', 'other instructions', 'modelled cycles'], *rows])}"


def _portable_explanation(compilation: PortableCompilation) -> str:
    rows = [[kernel.name, kernel.cycles, _choices(kernel.choices)] for kernel in compilation.kernels]
    heading = "The choice for each kernel; its price is in additions of words"
    overview = _overview(compilation.job, compilation.field)
    prices = f"{heading}\n{table([['kernel', 'price', 'choices'], *rows])}"
    return "\n\n".join([overview, prices, *_programs(compilation)]) + "\n"


def _overview(job: Job, field: Field, has_loops: bool = False) -> str:
    radix = "1" if field.radix == 1 else f"2^{field.limbs * field.limb_bits}"
    why = "the spec asks for it" if job.reduction != "auto" else "the cheapest by the model"
    if job.is_small and field.reduction == "montgomery" and has_loops:
        why = "it loops, and the code is to be small"
    return "\n".join(
        [
            f"{job.name} on {job.target} ({job.cpu}); all cycles are modelled",
            f"  p = {job.expression}",
            f"  {field.shape.bits} bits in {field.limbs} limbs of {field.limb_bits}",
            *(f"  shape: {form}" for form in field.shape.describe()),
            f"  choice: {field.reduction} reduction ({why})",
            f"  radix {radix}, elements below {'2p' if field.is_lazy else 'p'}",
        ]
    )


def _reductions(job: Job, chosen: Field) -> Iterator[str]:
    target, policy = machine_for(job)
    job = job if chosen.is_lazy else replace(job, range="canonical")  # so that like is compared with like
    rows: list[list[object]] = [["method", "multiplications", "cycles", ""]]
    for name in applicable_reductions(job):
        field = chosen if name == chosen.reduction else layouts(job, target, name)[0]
        kernel_program("redc", field, policy, offered := Choices())
        for variant in offered.offered.get("variant", [None]):
            fixed = {} if variant is None else {"variant": variant}
            count = limb_products(kernel_program("redc", field, policy, Choices(fixed)))
            cycles = Scheduler(field, target, policy, _SURVEY_EFFORT, fixed=fixed).best("redc").cycles
            rows.append([f"{name}, {variant}" if variant else name, count, cycles, "chosen" if field is chosen else ""])
    yield f"Methods for redc, each after a short search\n{table(rows)}"
    if "special-radix" in applicable_reductions(job):
        n = chosen.limbs
        counts = [[name, round(a * n * n + b * n + c)] for name, (a, b, c) in _INTERLEAVED_RADIX.items()]
        yield (
            "Interleaved methods in another radix, not generated: the paper's counts for a whole mul\n"
            + table([["method", "multiplications"], *counts])
        )
    if impossible := [name for name in REDUCTIONS if name not in applicable_reductions(job)]:
        yield "Not applicable\n" + "\n".join(f"  {name} needs a prime {REDUCTIONS[name].needs}" for name in impossible)


def _choices(choices: Mapping[str, Hashable]) -> str:
    return "; ".join(f"{name}: {option}" for name, option in choices.items())


def _differences(choices: Mapping[str, Hashable], kernel: Kernel) -> dict[str, Hashable]:
    return {name: option for name, option in choices.items() if kernel.choices.get(name) != option}


def _candidates(kernel: Kernel, shown: int | None) -> str:
    ranked = sorted(kernel.tried, key=lambda trial: trial.score)
    rows = [
        [cycles, round(score, 1), _choices(_differences(choices, kernel)) or "the choice"]
        for choices, cycles, score in ranked[:shown]
    ]
    return f"Candidates for {kernel.name}: {len(rows)} of {len(ranked)} tried\n" + table(
        [["cycles", "score", "what differs"], *rows]
    )


def _spending(compilation: Compilation) -> str:
    kernels, target = compilation.kernels, compilation.scheduler.target
    purposes = sorted({name for kernel in kernels for name, cycles in kernel.spent.items() if cycles})
    rows = [[k.name, k.cycles, round(target.floor(k.products)), *(k.spent[name] for name in purposes)] for k in kernels]
    heading = "Where the cycles go; the floor is the multiplier's time alone"
    return f"{heading}\n{table([['kernel', 'cycles', 'floor', *purposes], *rows])}"
