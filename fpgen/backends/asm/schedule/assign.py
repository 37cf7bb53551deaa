"""Name the registers and lay out the frame. In straight-line code, first come first served is optimal for registers."""

from bisect import insort
from collections import defaultdict

from fpgen.backends.asm import Routine, Target
from fpgen.backends.asm.mir.instructions import CALL, ENTRY, Insn, Temp
from fpgen.backends.asm.mir.pressure import lifetimes
from fpgen.backends.asm.schedule.frame import lay_out
from fpgen.backends.asm.target import register_of


def assign(insns: list[Insn], target: Target) -> Routine:
    used = _assign_registers(insns, (*target.scratch_registers, *target.saved_registers))
    calls = [insn.callee.kernel for insn in insns if insn.op is CALL]
    saved = [name for name in target.saved_registers if name in used]
    return Routine(insns, saved, lay_out(insns, target.word_bits // 8), calls)


def _assign_registers(insns: list[Insn], names: tuple[str, ...]) -> set[str]:
    ending: dict[int, list[Temp]] = defaultdict(list)
    for temp, position in lifetimes(insns)[1].items():
        # A result that nothing reads still needs its register through the instruction.
        ending[position + (temp in insns[position].results)].append(temp)
    free, used = list(range(len(names))), set()
    for position, insn in enumerate(insns):
        for temp in ending.get(position, ()):
            insort(free, names.index(register_of(temp)))
        for result in insn.results:
            if type(result) is Temp and not result.reserved and (result.register is None or insn.op is ENTRY):
                index = names.index(result.register) if result.register else free[0]
                free.remove(index)
                result.register = names[index]
                used.add(result.register)
    return used
