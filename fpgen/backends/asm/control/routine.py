"""A driver or a looped kernel as a routine, framed as its target frames any kernel."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from fpgen.backends.asm.control.writer import Writer
from fpgen.backends.asm.mir.instructions import ENTRY, Insn, Value
from fpgen.backends.asm.target import Target, WrittenRoutine
from fpgen.compiler.field import Field
from fpgen.compiler.ir.control import Call, Cell, Driver, Table
from fpgen.compiler.ir.passes import LoopedKernel


def written(
    driver: Driver,
    target: Target,
    prefix: str,
    suffix: str,
    name: str,
    own_way: Callable[[Writer], bool],
    lost: Sequence[str],
    keepers: Collection[str],
) -> WrittenRoutine:
    """`own_way` may write the routine as the target does it best, and says whether it has.

    Its callees may change the `lost` registers, so it saves them and keeps nothing in them.
    """
    code = target.writer(target.chip, prefix, prefix + suffix, target.pointer_bytes)
    if not own_way(code):
        code.lost, code.keepers = lost, keepers
        code.write(driver)
    return _framed(code, target, name, driver.parameters, driver.calls, driver.tables)


def looped(
    kernel: LoopedKernel, name: str, field: Field, target: Target, prefix: str, changes: Collection[str]
) -> WrittenRoutine:
    """It need not save the registers that it `changes`."""
    passes = target.passes(code := target.writer(target.chip, prefix, prefix, target.pointer_bytes), field)
    passes.write(kernel)
    code.saved = [register for register in code.saved if register not in changes]
    calls = [one.routine for one in kernel.body if isinstance(one, Call)]
    return _framed(code, target, name, kernel.parameters, calls, passes.tables, passes.products)


def _framed(
    code: Writer,
    target: Target,
    name: str,
    parameters: list[Cell],
    callees: list[str],
    tables: list[Table],
    products: int = 0,
) -> WrittenRoutine:
    arguments = tuple(
        Value(0, register=register, points_to=cell.name if cell.is_pointer else None)
        for cell, register in zip(parameters, code.arrivals)
    )
    # For the frame, finding a table may be a call like any other.
    calls = callees or ([name] if code.makes_calls else [])
    routine = WrittenRoutine(
        [Insn(ENTRY, arguments)], list(code.lost) or code.saved, code.frame, calls, lines=code.lines
    )
    target.finish(routine)
    routine.products = products
    target.connect(routine)
    routine.cycles += Counter(loops=round(code.cycles))
    routine.framing = target.listing(routine, code.prefix, f"{code.prefix}_{name}").frame
    routine.calls, routine.tables = callees, tables
    return routine
