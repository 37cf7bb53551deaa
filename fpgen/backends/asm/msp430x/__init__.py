"""MSP430X. The multiplier is a peripheral, and instructions work on memory nearly as fast as on registers."""

from fpgen.backends.asm.mir.instructions import Insn
from fpgen.backends.asm.msp430x import interrupts, listing, timing
from fpgen.backends.asm.msp430x.control import MspWriter, line_bytes
from fpgen.backends.asm.msp430x.cursors import step_through_memory
from fpgen.backends.asm.msp430x.lowering import MspLowering
from fpgen.backends.asm.msp430x.multiplier import MultiplierLowering
from fpgen.backends.asm.msp430x.passes import MspPasses
from fpgen.backends.asm.msp430x.waits import fill_waits
from fpgen.backends.asm.target import Listing, RegisterBudget, Routine, Target, WrittenRoutine
from fpgen.compiler.ir import Choices, Program
from fpgen.contract.machines import Chip


class Msp430x(Target):
    writer, passes = MspWriter, MspPasses
    pointer_bytes = 4  # room for the large model's 20 bits, so that both models share one frame layout
    scratch_registers = ("r15", "r14", "r13", "r12", "r11")
    saved_registers = ("r10", "r9", "r8", "r7", "r6", "r5", "r4")
    inline_products = 300
    product_price, formula_products, formula_words = 8, 300, 700
    bytes_per_percent = 5000
    memory_limit = 7600  # of its 8 KiB of RAM
    code_budget = 48 * 1024 - 128  # below 64 KiB, less the interrupt vectors
    has_memory_operands = True
    keeps_numbers_together = True
    works_in_memory = True

    def __init__(self, chip: Chip) -> None:
        super().__init__(chip)
        self.karatsuba_leaf = 10 if chip.limb_bits == 32 else 14

    def lowering(self, program: Program, choices: Choices) -> MspLowering:
        assert self.chip.multiplier_base is not None
        return MultiplierLowering(program, choices, self.chip.multiplier_base)

    @property
    def register_budgets(self) -> list[RegisterBudget]:
        # Registers that hold no value are free to step through the frame.
        budgets = [(11, 12), (12, 12), (10, 12), (9, 12), (8, 12), (7, 7), (7, 9)]
        return [RegisterBudget(*pair) for pair in budgets]

    def improve(self, insns: list[Insn], limit: int, choices: Choices) -> list[Insn]:
        return fill_waits(step_through_memory(insns, limit), limit)

    def finish(self, routine: Routine) -> None:
        routine.saved = list(self.saved_registers[: len(routine.saved)])
        timing.wait_for_multiplier(routine)
        if routine.products:
            interrupts.open_windows(routine, self.chip.has_multiplier_modes)
        routine.cycles["prologue"] += timing.FETCH_CYCLES * len(listing.from_stack(routine, ()))

    def connect(self, routine: Routine) -> None:
        """A routine that multiplies masks interrupts, and sets the modes, which any other code may have changed."""
        if routine.products:
            routine.sets_modes = self.chip.has_multiplier_modes
            routine.cycles["prologue"] += interrupts.FRAME_CYCLES + timing.MODE_CYCLES * routine.sets_modes

    def stack_bytes(self, routine: Routine, callee_bytes: int) -> int:
        """In the large model, with the status register saved."""
        return (
            routine.frame
            + 4 * len(routine.saved)
            + 2 * bool(routine.products)
            + 2 * routine.sets_modes
            + (4 + callee_bytes if routine.calls else 0)
        )

    def code_bytes(self, routine: Routine) -> int:
        """In the large model."""
        frame = 2 + 4 * bool(routine.saved) + 8 * bool(routine.frame) + 4 * len(listing.from_stack(routine, ()))
        frame += interrupts.FRAME_BYTES * bool(routine.products) + timing.MODE_BYTES * routine.sets_modes
        if isinstance(routine, WrittenRoutine):
            return frame + sum(map(line_bytes, routine.lines))
        return frame + sum(map(timing.size, routine.insns))

    def floor(self, products: int) -> float:
        """Four register writes and the wait for the result, or two writes for 16-bit limbs."""
        return products * (17 if self.limb_bits == 32 else 7)

    def listing(self, routine: Routine, prefix: str, symbol: str) -> Listing:
        return listing.render(routine, prefix)


TARGET = Msp430x
