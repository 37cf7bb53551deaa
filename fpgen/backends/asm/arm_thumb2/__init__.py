"""Cortex-M4 and M4F. UMAAL multiplies and adds twice in one cycle, so loads and stores are the cost."""

from collections import Counter

from fpgen.backends.asm.arm_thumb2 import listing, traffic
from fpgen.backends.asm.arm_thumb2.control import ThumbWriter
from fpgen.backends.asm.arm_thumb2.lowering import ArmLowering
from fpgen.backends.asm.arm_thumb2.passes import ThumbPasses
from fpgen.backends.asm.mir.instructions import STORE, Insn, Kind, Temp
from fpgen.backends.asm.target import BareEntry, Listing, RegisterBudget, Routine, Target, purpose
from fpgen.compiler.ir import Choices, Program
from fpgen.contract.machines.arm_thumb2 import FPU

_REFILL = 2  # cycles that the pipeline loses on a taken branch
_FEWEST_SAVED = 4  # registers, in a kernel that gains by a bare entry


class ArmThumb2(Target):
    writer, passes = ThumbWriter, ThumbPasses
    pointer_bytes = 4
    scratch_registers = ("r0", "r1", "r2", "r3", "r12")
    saved_registers = ("lr", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11")
    karatsuba_leaf = 24
    has_bare_blocks = True
    inline_products = 3600
    bytes_per_percent = 5000
    product_price, formula_products, formula_words = 1.3, 6000, 5000

    def lowering(self, program: Program, choices: Choices) -> ArmLowering:
        return ArmLowering(program, choices)

    @property
    def register_budgets(self) -> list[RegisterBudget]:
        # A spare register lets a store wait for the next run of loads. Fewer make the prologue shorter.
        budgets = [(13, 14), (14, 14), (7, 8), (6, 6), (9, 10), (11, 12), (6, 7), (12, 14)]
        return [RegisterBudget(*pair) for pair in budgets]

    def improve(self, insns: list[Insn], limit: int, choices: Choices) -> list[Insn]:
        if FPU in self.chip.core.features and choices.pick("spills", ["stack", "FPU registers"]) != "stack":
            traffic.spill_to_fpu(insns)
        insns = traffic.keep_constants_in_frame(insns, self.chip.execute_only)
        if self.chip.execute_only:
            listing.build_constants(insns)
        return traffic.gather(insns, limit)

    def finish(self, routine: Routine) -> None:
        if routine.calls or routine.saved:
            routine.saved = ["lr", *(name for name in routine.saved if name != "lr")]
        if routine.calls:
            routine.frame += (routine.frame + 4 * len(routine.saved)) % 8
        if not self.chip.execute_only:
            listing.place_constants(routine.insns)
        routine.products = sum(insn.op.kind is Kind.MULTIPLY for insn in routine.insns)
        routine.cycles = Counter()
        for insn, cycles in zip(routine.insns, traffic.cycles(routine.insns)):
            routine.cycles[purpose(insn)] += cycles
        saves = 2 * (1 + len(routine.saved)) if routine.saved else 1
        routine.cycles["prologue"] += len(fetched) + 1 if (fetched := listing.from_stack(routine)) else 0
        routine.cycles["prologue"] += saves + _REFILL + 2 * len(listing.frame_steps(routine.frame))

    def add_bare_entry(self, routine: Routine) -> None:
        if len(saved := routine.saved) < _FEWEST_SAVED:
            return
        temps = [one for insn in routine.insns for one in insn.results if isinstance(one, Temp)]
        if spare := next((name for name in self.bare_registers if name not in saved), None):
            for temp in (one for one in temps if one.register == "lr"):  # so that the return needs no stack
                temp.register, saved = spare, list(dict.fromkeys([*saved, spare]))
        routine.saved = ["lr"] if any(one.register == "lr" for one in temps) else []
        routine.changes = self.bare_registers
        self.finish(routine)
        routine.bare_entry = BareEntry(saved, 2 * (1 + len(saved) + _REFILL) + 1)
        routine.cycles["prologue"] += routine.bare_entry.cycles

    def stack_bytes(self, routine: Routine, callee_bytes: int) -> int:
        borrowed = 4 * any(insn.op is STORE and traffic.is_out_of_reach(insn) for insn in routine.insns)
        saved = [*routine.saved, *(routine.bare_entry.saved if routine.bare_entry else ())]
        return routine.frame + 4 * len(saved) + max(callee_bytes, borrowed)

    def floor(self, products: int) -> float:
        return products

    def listing(self, routine: Routine, prefix: str, symbol: str) -> Listing:
        return listing.render(routine, prefix, symbol)


TARGET = ArmThumb2
