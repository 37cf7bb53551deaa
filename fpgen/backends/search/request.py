"""What a job asks of the search: its formulas, and the routines that its programs are made of."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.field import Field
from fpgen.compiler.ir.control import BytePlace, Driver
from fpgen.compiler.programs import Catalogue, add_programs
from fpgen.contract.formula import meaning_of
from fpgen.contract.inversion import LIMB_WIDTHS
from fpgen.contract.kernels import KERNELS, Signature
from fpgen.contract.machines import c
from fpgen.contract.primitives import Primitive
from fpgen.spec import Job
from fpgen.spec.thrift import Thrift

_COLD = 2.5  # a block with a smaller percentage of every program's time only calls kernels
_FEWEST_BARE = 3  # products
_RUN_ONCE = ("enter", "pack", "sign_row")  # or too plain to be worth a search


@dataclass(frozen=True)
class Request:
    formulas: Mapping[str, Signature] = field(default_factory=dict)  # all that is not built in
    shares: Mapping[str, float] = field(default_factory=dict)  # the percentage of a program's time in some of them
    private: Collection[str] = ()  # the built-in kernels that only other routines call
    prefix: str = ""
    drivers: Mapping[str, Driver] = field(default_factory=dict)
    primitives: Mapping[str, Primitive] = field(default_factory=dict)
    cold: Collection[str] = ()
    bare: Collection[str] = ()  # the blocks that save no register where the target allows: their drivers do, once
    is_thrifty: bool = False  # whether bytes are short
    calls_often: bool = False  # whether blocks spend much of their time in kernels, even where most could be inline
    suffix: str = ""  # after the prefix, in the symbols of a second set of routines; both sets share the tables
    modulus: BytePlace | None = None  # if an inversion's updates loop: where they find p


def request_for(job: Job, field: Field, accumulators: int) -> Request:
    costs, helpers = job.chip.isa.helper_costs, job.helper_programs
    is_long = ceil_div(job.prime.bit_length(), job.limb_bits) - field.shape.folds >= costs.divstep_limbs
    has_programs = any(meaning_of(one.definition, job.prime, job.square_of_i).is_program for one in job.formulas)
    is_tight = job.optimize == "size" or bool(job.max_bytes and job.thrift)
    catalogue = Catalogue(
        *(field, job.is_small, accumulators, costs.table_bytes),
        has_divsteps=is_long and (job.keeps_divsteps or not is_tight) and job.limb_bits in LIMB_WIDTHS,
        loops_divsteps=job.limb_bits > job.chip.isa.word_bits or (is_tight and job.target != c.NAME),
        is_tight=is_tight,
        has_square=("sqr" in job.signatures or has_programs) and job.thrift < Thrift.NO_SQUARES,
        reserved={*dict(job.constants), *helpers},
    )
    formulas = {formula.name: formula.definition for formula in job.formulas}
    add_programs(catalogue, formulas, helpers)
    blocks, cold = _blocks(job, catalogue)
    if job.thrift or job.is_small:
        catalogue.spell_out(name for name in cold if job.is_small or blocks[name] < _COLD)
        blocks = {name: share for name, share in blocks.items() if name in catalogue.formulas}
    cold |= {one.name for one in job.formulas if one.is_derived and one.name not in catalogue.drivers}
    cold |= (catalogue.formulas.keys() - blocks.keys() - job.signatures.keys()) - catalogue.drivers.keys()
    cold |= {name for name, one in catalogue.primitives.items() if one.kind in _RUN_ONCE}
    calls_often = bool(job.thrift or (job.curve and job.chip.isa.is_microcontroller))
    busy = blocks.keys() if calls_often else blocks.keys() - cold
    return Request(
        catalogue.signatures,
        {name: float(f"{share:.2g}") for name, share in blocks.items()} | job.shares,
        KERNELS.keys() - job.signatures.keys(),
        job.name,
        catalogue.drivers,
        catalogue.primitives,
        cold,
        () if job.is_small else {name for name in busy if catalogue.products(name) >= _FEWEST_BARE - calls_often},
        bool(job.thrift),
        calls_often,
        modulus=catalogue.modulus if catalogue.loops_divsteps else None,
    )


def _blocks(job: Job, catalogue: Catalogue) -> tuple[dict[str, float], set[str]]:
    """The programs' private formulas with their percentages, and those of them that are cold."""
    programs = {one.name: one.share or 100 for one in job.formulas if one.name in catalogue.drivers}
    exported = set(job.exported)
    blocks = {name: share for name, share in catalogue.shares(programs).items() if name not in exported}
    if job.thrift or job.is_small:
        return blocks, blocks.keys() - {catalogue.busiest(programs)}
    return blocks, {name for name, share in blocks.items() if share < _COLD}
