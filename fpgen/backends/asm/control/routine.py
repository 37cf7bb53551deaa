"""A driver as a routine, framed as its target frames any kernel."""

from collections import Counter
from collections.abc import Sequence

from fpgen.backends.asm.mir.instructions import ENTRY, Insn, Value
from fpgen.backends.asm.target import Target, WrittenRoutine
from fpgen.compiler.ir.control import Driver


def written(
    driver: Driver,
    target: Target,
    prefix: str,
    suffix: str,
    name: str,
    scan: tuple[int, int] | None,
    lost: Sequence[str],
) -> WrittenRoutine:
    """`scan` has the entries and their words, if it is a scan for which the target's own way is wanted.

    Its callees may change the `lost` registers, so it saves them and keeps nothing in them.
    """
    code = target.writer(target.chip, prefix, prefix + suffix, target.pointer_bytes)
    if not (scan and code.scan(*scan)):
        code.lost = lost
        code.write(driver)
    arguments = tuple(
        Value(0, register=register, points_to=cell.name if cell.is_pointer else None)
        for cell, register in zip(driver.parameters, code.arrivals)
    )
    # For the frame, finding a table may be a call like any other.
    calls = driver.calls or [name] * code.makes_calls
    routine = WrittenRoutine([Insn(ENTRY, arguments)], list(lost) or code.saved, code.frame, calls, lines=code.lines)
    target.finish(routine)
    routine.cycles += Counter(loops=round(code.cycles))
    routine.framing = target.listing(routine, prefix + suffix, f"{prefix}{suffix}_{name}").frame
    routine.calls, routine.tables = driver.calls, driver.tables
    return routine
