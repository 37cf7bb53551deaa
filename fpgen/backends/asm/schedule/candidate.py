"""The pipeline for one candidate: a program and a set of choices in, a costed routine out."""

from collections.abc import Collection

from fpgen.backends.asm import Routine, Target
from fpgen.backends.asm.mir.instructions import CALL, Insn, Kind
from fpgen.backends.asm.schedule.assign import assign
from fpgen.backends.asm.schedule.homes import Homes
from fpgen.backends.asm.schedule.order import place_stores, sink_floating
from fpgen.backends.asm.schedule.spill import spill
from fpgen.backends.asm.target import RegisterBudget
from fpgen.compiler.ir import Choices, Program

_LONG = 400  # instructions, in a formula that saving fewer registers cannot make faster


def schedule(
    program: Program, target: Target, choices: Choices, lowering_choices: Choices, changes: Collection[str] = ()
) -> Routine:
    """A formula's steps bring their own choices for the lowering. It need not save the registers that it `changes`."""
    target = target.fitted_to(program)
    lowered = target.lowering(program, lowering_choices).run()
    insns = place_stores(sink_floating(lowered))
    budgets = target.register_budgets
    registers, limit = choices.pick("registers", _for_formula(budgets, insns) if program.is_formula else budgets)
    caches = target.has_memory_operands and choices.pick("operands", ["in memory", "cached"]) == "cached"
    insns = spill(insns, registers, Homes(insns, target), caches)
    routine = assign(target.improve(insns, limit, choices), target)
    routine.lowered, routine.saved = lowered, [name for name in routine.saved if name not in changes]
    routine.changes = changes
    target.finish(routine)
    return routine


def _for_formula(budgets: list[RegisterBudget], insns: list[Insn]) -> list[RegisterBudget]:
    """Without those that cannot win, since a formula's candidates are few."""
    if any(insn.op is CALL for insn in insns) and not any(insn.op.kind is Kind.CARRY for insn in insns):
        return [min(budgets)]  # it only calls and copies
    return [budget for budget in budgets if len(insns) <= _LONG or budget.limit == budgets[0].limit]
