"""x86-64, with or without BMI2 and ADX. The cycles are those of an Ice Lake core running a dependent chain of calls."""

from copy import copy
from dataclasses import replace

from fpgen.backends.asm.cost import out_of_order
from fpgen.backends.asm.cost.pipeline import Pipeline, Timing
from fpgen.backends.asm.mir.instructions import Insn, Kind
from fpgen.backends.asm.target import Listing, RegisterBudget, Routine, Target
from fpgen.backends.asm.x86_64 import listing, zen
from fpgen.backends.asm.x86_64.adx import AdxLowering
from fpgen.backends.asm.x86_64.control import X86Writer
from fpgen.backends.asm.x86_64.lowering import IF_NEGATIVE, X86Lowering
from fpgen.backends.asm.x86_64.passes import X86Passes
from fpgen.compiler.ir import Choices, Program, ops
from fpgen.contract.machines import Chip
from fpgen.contract.machines.x86_64 import ADX, WINDOWS_PUSH_BYTES

# Intel's port numbers. The window is between the scheduler's size and the reorder buffer's.
_ICE_LAKE = Pipeline(
    width=5,
    window=200,
    units="01234456",
    timings={
        "alu": Timing("5160"),
        **dict.fromkeys(("flags", "adx"), Timing("06")),
        "zero": Timing("", 0),
        **dict.fromkeys(("move", "constant"), Timing("5160")),
        **dict.fromkeys(("slow", "funnel"), Timing("1", 3)),
        "wide": Timing("1", 3, slots=2, splits=True, stagger=1),
        "load": Timing("23", 5),
        "store": Timing("4"),
        "overhead": Timing("", 0),
    },
    chains_calls=True,
    binds_early=True,
)
_ICE_LAKE_APART = replace(_ICE_LAKE, chains_calls=False)
_SHORT_INSNS = 100  # a kernel this short is also simulated on independent calls, where its ports may be the limit
_CYCLES_PER_INSN, _CYCLES_PER_SAVE = 0.25, 0.6  # what stands for that in a longer one; fitted to timings
_CYCLES_PER_FRAME = 1.1  # a short kernel that spills is slower than the simulation says; fitted to timings
_SHARE_OF_ADDITIONS = 0.75  # of independent calls in their score: their chains follow the simulation less well
_CYCLES_PER_FLAGS = 0.75  # in an addition, for a turn on ports 0 and 6, which its call and return need too; fitted
_CACHED_INSNS = 2300  # about what the cache of decoded instructions holds
_DECODE_PENALTY = 0.1  # a longer kernel is decoded afresh on each call; fitted to timings of point additions


def _only_adds(program: Program) -> bool:
    """Whether it neither multiplies elements nor reduces a product. All of a kernel's candidates agree."""
    terms = [term for op in program.ops if isinstance(op, ops.Sum) for term in op.terms]
    if any(term.y and not (term.x.is_constant or term.y.is_constant) for term in terms):
        return False
    loads = [op.out for op in program.ops if isinstance(op, ops.LoadNumber)]
    return not program.buffers and all(len(number) <= program.element_words + 1 for number in loads)


def _holds_up_flags(insn: Insn) -> bool:
    """A select that streams into a chain runs beside it, and only the simulation prices its port."""
    return insn.op.timing in ("flags", "adx") and not (insn.op is IF_NEGATIVE and insn.floats)


class X86(Target):
    writer, passes = X86Writer, X86Passes
    pointer_bytes = 8
    saved_registers = ("rbx", "rbp", "r12", "r13", "r14", "r15")
    karatsuba_leaf = 24
    has_bare_blocks = has_still_pointers = True
    inline_products = 900
    shared_limbs = 12  # fitted to timings of SIDH: at 10 limbs inlining still wins
    product_price, formula_products, formula_words = 3, 1200, 4000
    likeliest_order = "interleaved"
    bytes_per_cycle = 120  # an instruction that the model hides still costs a slot when another thread shares the core
    has_memory_operands = works_on_flags = True
    _is_addition = False

    def __init__(self, chip: Chip) -> None:
        super().__init__(chip)
        # MULX needs rdx, and MUL rax as well.
        rax = ["rax"] if ADX in chip.core.features else []
        self.scratch_registers = (*rax, "rcx", "rsi", "rdi", "r8", "r9", "r10", "r11")

    def fitted_to(self, program: Program) -> "X86":
        """A kernel that does not multiply has the multiplier's registers too, and its third argument stays in one."""
        fitted = copy(self)
        if not any(isinstance(op, ops.Sum) for op in program.ops):
            fitted.scratch_registers = tuple(dict.fromkeys(("rax", *self.scratch_registers, "rdx")))
        fitted._is_addition = _only_adds(program)
        return fitted

    def lowering(self, program: Program, choices: Choices) -> X86Lowering:
        lowering = (AdxLowering if ADX in self.chip.core.features else X86Lowering)(program, choices)
        if "rdx" in self.scratch_registers:
            lowering.argument_registers = ("rdi", "rsi", "rdx", *lowering.argument_registers[3:])
        return lowering

    @property
    def register_budgets(self) -> list[RegisterBudget]:
        counts = [len(self.scratch_registers) + saved for saved in (6, 0, 2, 4, 1, 3)]
        return [RegisterBudget(count, count) for count in counts]

    def finish(self, routine: Routine) -> None:
        if routine.calls:
            routine.frame += (routine.frame + 8 * len(routine.saved) + 8) % 16
        routine.products = sum(insn.op.kind is Kind.MULTIPLY for insn in routine.insns)
        frame = ["alu"] if routine.frame else []
        prologue = [*["overhead"] * (2 + 4 * len(routine.calls)), *["store"] * len(routine.saved), *frame]
        epilogue = [*["load"] * len(routine.saved), *frame, "overhead", "overhead"]
        independent = None
        if len(routine.insns) <= _SHORT_INSNS:
            out_of_order.model_cycles(_ICE_LAKE_APART, routine, prologue, epilogue)
            independent = routine.cycles.total() + routine.surcharge + _CYCLES_PER_FRAME * bool(routine.frame)
        out_of_order.model_cycles(_ICE_LAKE, routine, prologue, epilogue)
        if independent is None:
            independent = _CYCLES_PER_INSN * len(routine.insns) + _CYCLES_PER_SAVE * len(routine.saved)
        dependent, share = routine.cycles.total() + routine.surcharge, 0.5
        if self._is_addition:
            independent += _CYCLES_PER_FLAGS * sum(map(_holds_up_flags, routine.insns))
            share = _SHARE_OF_ADDITIONS
        score = 2 * (share * independent + (1 - share) * (dependent + zen.surcharge(routine) / 2))
        routine.surcharge = score - routine.cycles.total()
        if len(routine.insns) > _CACHED_INSNS:
            routine.cycles["decoding"] = round(_DECODE_PENALTY * routine.cycles.total())

    def stack_bytes(self, routine: Routine, callee_bytes: int) -> int:
        return routine.frame + 8 * len(routine.saved) + WINDOWS_PUSH_BYTES + (8 + callee_bytes if routine.calls else 0)

    def code_bytes(self, routine: Routine) -> int:
        return 6 * len(routine.insns)

    def floor(self, products: int) -> float:
        return products

    def listing(self, routine: Routine, prefix: str, symbol: str) -> Listing:
        return listing.render(routine, prefix, symbol)


TARGET = X86
