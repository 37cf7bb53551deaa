"""RV32IM and RV64IM. Their cores differ too much for one table of cycles, so each instruction counts as one."""

from collections import Counter

from fpgen.backends.asm.mir.instructions import CALL, LOAD, Kind, Temp
from fpgen.backends.asm.riscv.control import RiscvWriter
from fpgen.backends.asm.riscv.listing import LINK, Printer, frame_of, is_far, is_short
from fpgen.backends.asm.riscv.lowering import RiscvLowering
from fpgen.backends.asm.riscv.passes import RiscvPasses
from fpgen.backends.asm.target import Listing, RegisterBudget, Routine, Target, purpose
from fpgen.compiler.ir import Choices, Program
from fpgen.contract.machines import Chip


class Riscv(Target):
    writer, passes = RiscvWriter, RiscvPasses
    scratch_registers = (*(f"t{number}" for number in range(6)), *(f"a{number}" for number in reversed(range(8))))
    saved_registers = tuple(f"s{number}" for number in (*range(1, 12), 0))  # s0 last: it may be a frame pointer
    karatsuba_leaf = 8
    has_bare_blocks = has_still_pointers = True
    inline_products = 600
    product_price, formula_products, formula_words = 5, 600, 2000

    def __init__(self, chip: Chip) -> None:
        super().__init__(chip)
        self.pointer_bytes = self.word_bits // 8

    def lowering(self, program: Program, choices: Choices) -> RiscvLowering:
        return RiscvLowering(program, choices)

    @property
    def register_budgets(self) -> list[RegisterBudget]:
        limits = [len(self.scratch_registers) + saved for saved in (12, 0, 3, 6, 9)]
        return [RegisterBudget(limit, limit) for limit in limits]

    def finish(self, routine: Routine) -> None:
        base = self._table_base(routine)
        if routine.calls or is_far(routine) or base == LINK:
            routine.saved.insert(0, LINK)
        printer = Printer(self.word_bits, base)
        routine.cycles = Counter(prologue=frame_of(routine, self.pointer_bytes).instructions)
        for insn in routine.insns:
            if insn.op.text:
                routine.cycles[purpose(insn)] += 1
            elif insn.op.kind is not Kind.NOTE:
                routine.cycles[purpose(insn)] += len(printer.lines(insn)) + (insn.op is CALL)  # AUIPC and JALR
        routine.products = sum(insn.op.text.startswith("mul ") for insn in routine.insns)

    def _table_base(self, routine: Routine) -> str | None:
        """A register to point at the constants, if that saves instructions: it makes each one instead of two."""
        loaded = [insn.operands[0] for insn in routine.insns if insn.op is LOAD]
        loads = sum(isinstance(one, int) and not is_short(one, self.word_bits) for one in loaded)
        saving = loads - 2 * (1 + len(routine.calls))
        if saving <= 0:
            return None
        used = {result.register for insn in routine.insns for result in insn.results if type(result) is Temp}
        if idle := [name for name in self.scratch_registers if name not in used]:
            return idle[0]
        return LINK if saving > 2 and not is_far(routine) else None

    def stack_bytes(self, routine: Routine, callee_bytes: int) -> int:
        return sum(frame_of(routine, self.pointer_bytes).steps) + callee_bytes

    def code_bytes(self, routine: Routine) -> int:
        return 4 * routine.cycles.total()

    def floor(self, products: int) -> float:
        return 2 * products

    def listing(self, routine: Routine, prefix: str, symbol: str) -> Listing:
        return Printer(self.word_bits, self._table_base(routine), prefix, symbol).render(routine)


TARGET = Riscv
