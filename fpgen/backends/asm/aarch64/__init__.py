"""AArch64."""

from fpgen.backends.asm.aarch64 import listing
from fpgen.backends.asm.aarch64.constants import load_from_pages
from fpgen.backends.asm.aarch64.control import A64Writer
from fpgen.backends.asm.aarch64.cores import CORES
from fpgen.backends.asm.aarch64.hoist import start_early
from fpgen.backends.asm.aarch64.lowering import A64Lowering
from fpgen.backends.asm.aarch64.pairs import bring_together, join_pairs
from fpgen.backends.asm.aarch64.passes import A64Passes
from fpgen.backends.asm.cost import out_of_order
from fpgen.backends.asm.mir.instructions import Insn
from fpgen.backends.asm.target import Listing, RegisterBudget, Routine, Target
from fpgen.compiler.ir import Choices, Program
from fpgen.contract.machines import Chip

_SIXTHS: dict[str | None, int] = {"low": 3, "high": 3, "half": 1, "vector product": 3}  # of one limb product
_VECTOR_CYCLES = 3.5  # for one limb product: a pair of them takes three shifts and four moves on one port


class AArch64(Target):
    writer, passes = A64Writer, A64Passes
    pointer_bytes = 8
    # x18 is the platform's, and x29 stays a frame pointer.
    scratch_registers = tuple(f"x{number}" for number in (*range(3, 18), 2, 1, 0))
    saved_registers = tuple(f"x{number}" for number in range(19, 29))
    has_bare_blocks = has_still_pointers = True
    inline_products = 900
    product_price, formula_products, formula_words = 8, 1200, 4000
    likeliest_order = "interleaved"
    memory_limit = 32_000  # what a load's offset reaches
    keeps_numbers_together = True

    def __init__(self, chip: Chip) -> None:
        super().__init__(chip)
        self._core = CORES[self.cpu]
        self._has_slow_multiplier = self._core.timings["low"].busy > 1
        self._has_vectors = "vector" in self._core.timings
        self.karatsuba_leaf = 8 if self._has_vectors else 3 if self._has_slow_multiplier else 16

    def lowering(self, program: Program, choices: Choices) -> A64Lowering:
        return A64Lowering(program, choices, self._has_slow_multiplier, self._has_vectors)

    @property
    def register_budgets(self) -> list[RegisterBudget]:
        limits = [len(self.scratch_registers) + saved for saved in (10, 0, 4)]
        return [RegisterBudget(limit - 1, limit) for limit in limits]

    def improve(self, insns: list[Insn], limit: int, choices: Choices) -> list[Insn]:
        reach = choices.pick(
            "multiplications start early by", [48, 0, 16, 96] if self._has_slow_multiplier else [0, 16, 4]
        )
        return bring_together(start_early(insns, limit, reach), limit)

    def finish(self, routine: Routine) -> None:
        routine.saved = list(self.saved_registers[: len(routine.saved) + len(routine.saved) % 2])  # they go in pairs
        routine.frame += -routine.frame % 16
        routine.products = (sum(_SIXTHS.get(insn.op.timing, 0) for insn in routine.insns) + 3) // 6
        routine.insns = load_from_pages(join_pairs(routine.insns), (*self.scratch_registers, *routine.saved))
        pairs = len(routine.saved) // 2 + bool(routine.calls)
        moves = ([out_of_order.MOVES_STACK] if routine.frame or pairs else []) + ["alu"] * (2 * len(routine.calls))
        prologue, epilogue = ["branch", *moves, *["store pair"] * pairs], [*["load pair"] * pairs, *moves, "branch"]
        out_of_order.model_cycles(self._core, routine, prologue, epilogue)

    def stack_bytes(self, routine: Routine, callee_bytes: int) -> int:
        return routine.frame + 8 * len(routine.saved) + (16 + callee_bytes if routine.calls else 0)

    def floor(self, products: int) -> float:
        low, high = self._core.timings["low"], self._core.timings["high"]
        per_cycle = self._core.units.count(low.ports) / (low.busy + high.busy)
        return products / (per_cycle + self._has_vectors / _VECTOR_CYCLES)

    def listing(self, routine: Routine, prefix: str, symbol: str) -> Listing:
        return listing.render(routine, prefix, symbol)


TARGET = AArch64
