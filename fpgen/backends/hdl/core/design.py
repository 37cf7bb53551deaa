"""From a protocol to the tested files of its core."""

from collections.abc import Sequence

from fpgen.backends.hdl import ghdl
from fpgen.backends.hdl.core.checks import check_runs, check_units
from fpgen.backends.hdl.core.datapath import LadderCore, build_core
from fpgen.backends.hdl.core.ladder import SECRET_BITS, Ladder, PortValues
from fpgen.backends.hdl.design import Design, checked_modulus, multiplier_facts
from fpgen.backends.hdl.drawing import draw
from fpgen.backends.hdl.tiling import DspBlock
from fpgen.backends.hdl.vhdl import design_text, render


def core_design(
    ladder: Ladder,
    runs: Sequence[PortValues],
    block: DspBlock,
    karatsuba: int | None,
    cores: int,
    has_fault_check: bool,
    simulate: bool,
) -> Design:
    """The model has every run. GHDL is slow on whole cores, so it gets two at most, and one run for each."""
    checked_modulus(ladder.prime, block)
    core = build_core(ladder, block, karatsuba, has_fault_check)
    entity = core.circuit.name
    check_units(core)
    check_runs(core, runs)
    widths = {"secret_bits": ladder.jobs * SECRET_BITS, "key_bits": ladder.jobs * ladder.key_bits}
    bench = {"cycles": core.cycles, "runs": runs, **widths}
    files = {
        f"{entity}.vhd": design_text(core.circuit, _notes(core)),
        f"{entity}_tb.vhd": render("core_tb.vhd.j2", name=entity, cores=1, **bench),
        f"{entity}.svg": draw(core.multiplier),
    }
    top = entity if cores == 1 else f"{ladder.name}_multicore"

    def with_cores(number: int) -> dict[str, str]:
        wrapper = {
            f"{top}.vhd": render("multicore.vhd.j2", name=top, core=entity, cores=number, **widths),
            f"{top}_tb.vhd": render("core_tb.vhd.j2", name=top, cores=number, **bench),
        }
        return files | wrapper if number > 1 else files

    if simulate:
        ghdl.simulate(with_cores(min(cores, 2)), f"{top}_tb", runs=min(cores, 2))
    facts = {
        "name": ladder.name,
        "entity": top,
        "cycles": core.cycles,
        "dsp": cores * core.circuit.blocks,
        "cores": cores,
        "dsp_per_core": core.circuit.blocks,
        "jobs_per_core": 1 if has_fault_check else ladder.jobs,
        "fault_check": has_fault_check,
        "step_cycles": core.timetable.period,
        "unit_latencies": {kind: unit.latency for kind, unit in core.units.items()},
    }
    return Design(with_cores(cores), facts | multiplier_facts(core.multiplier))


def _notes(core: LadderCore) -> list[str]:
    notes = [
        f"{core.circuit.name}, at the end of this file, uses {core.circuit.blocks} multiplier blocks of "
        f"{core.multiplier.block} bits.",
        "Byte i of each port is in bits 8i + 7 down to 8i. rst is synchronous and active high.",
        f"Raise start for one cycle, and keep the inputs steady. After {core.cycles} rising edges, counting the one "
        "that takes start, done is high for one cycle. result and failed then hold until the next start.",
        "blind randomizes the coordinates: give it fresh random bits each time. No value of it changes the result.",
        "A job that is refused sets failed, and its result is zero.",
    ]
    if core.has_fault_check:
        notes.append(
            "The low halves of secret and peer are computed twice, under different blinds, and a difference sets "
            "failed. The high halves are ignored, and that of result is zero."
        )
    elif core.ladder.jobs > 1:
        notes.append("secret, peer and result each hold two jobs end to end, the first in the low half.")
    return notes
