"""The Cortex-M0+ and its kin: eight working registers, six more for storage, and products of 16 bits."""

from collections import Counter

from fpgen.backends.asm.arm_thumb1 import listing, runs, storage, text
from fpgen.backends.asm.arm_thumb1.control import Thumb1Writer
from fpgen.backends.asm.arm_thumb1.passes import Thumb1Passes
from fpgen.backends.asm.arm_thumb1.sums import Thumb1Lowering
from fpgen.backends.asm.mir.instructions import Address, Insn, Kind, Region, Temp
from fpgen.backends.asm.target import BareEntry, Listing, RegisterBudget, Routine, Target, purpose
from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.ir import Choices, Program

_HALF_PRODUCTS = 4  # in a product of limbs
_FEWEST_SAVED = 5  # registers, in a kernel that gains by a bare entry


class ArmThumb1(Target):
    pointer_bytes = 4
    writer, passes = Thumb1Writer, Thumb1Passes
    scratch_registers = ("r0", "r1", "r2", "r3")
    saved_registers = listing.SAVED_LOW
    karatsuba_leaf, refines_karatsuba = 4, True
    inline_products, prefers_calls = 200, True
    memory_limit = 30_000  # as far as `text.transfer` reaches
    bytes_per_cycle, bytes_per_percent = 16, 400
    product_price, formula_products, formula_words = 12, 40, 400

    @property
    def bare_registers(self) -> list[str]:
        return [*listing.SAVED_LOW, *storage.SAVED_HIGH]

    def lowering(self, program: Program, choices: Choices) -> Thumb1Lowering:
        return Thumb1Lowering(program, choices)

    @property
    def register_budgets(self) -> list[RegisterBudget]:
        return [RegisterBudget(*pair) for pair in ((8, 8), (7, 8), (6, 8), (5, 6))]

    def improve(self, insns: list[Insn], limit: int, choices: Choices) -> list[Insn]:
        insns = storage.keep_constants_in_frame(insns) if self.chip.execute_only else insns
        storage.spill_to_high_registers(insns)
        return runs.gather(insns, limit)

    def finish(self, routine: Routine) -> None:
        kept = {
            place.base.register
            for insn in routine.insns
            for place in (*insn.operands, *insn.results)
            if isinstance(place, Address) and isinstance(place.base, Region)
        } | {one.register for insn in routine.insns for one in insn.results if isinstance(one, Temp) and one.reserved}
        high = [name for name in storage.SAVED_HIGH if name in {*kept, *routine.saved} - {*routine.changes}]
        saved = {*routine.saved, *high, *listing.SAVED_LOW[: len(high)]}
        routine.saved = sorted(saved | {"lr"}) if saved or routine.calls or "lr" in kept else []
        if routine.calls:
            routine.frame += (routine.frame + 4 * len(routine.saved)) % 8
        routine.products = ceil_div(sum(insn.op.kind is Kind.MULTIPLY for insn in routine.insns), _HALF_PRODUCTS)
        rendered, routine.cycles = self.listing(routine, "", ""), Counter()
        for insn, lines in zip(routine.insns, rendered.lines):
            routine.cycles[purpose(insn)] += _cycles(lines.split("\n"))
        routine.cycles["prologue"] += sum(_cycles(rendered.frame[part]) for part in ("prologue", "epilogue"))

    def add_bare_entry(self, routine: Routine) -> None:
        if len(saved := routine.saved) < _FEWEST_SAVED:
            return
        routine.saved, routine.changes = [], self.bare_registers
        self.finish(routine)
        routine.bare_entry = BareEntry(saved, _cycles(listing.outer_entry(saved, "")))
        routine.cycles["prologue"] += routine.bare_entry.cycles

    def stack_bytes(self, routine: Routine, callee_bytes: int) -> int:
        saved = [*routine.saved, *(routine.bare_entry.saved if routine.bare_entry else ())]
        return routine.frame + 4 * len(saved) + callee_bytes

    def code_bytes(self, routine: Routine) -> int:
        return 2 * sum(insn.op.kind is not Kind.NOTE for insn in routine.insns) + 8 * len(routine.calls)

    def floor(self, products: int) -> float:
        return _HALF_PRODUCTS * products

    def listing(self, routine: Routine, prefix: str, symbol: str) -> Listing:
        return listing.render(routine, prefix, symbol)


def _cycles(lines: object) -> int:
    assert isinstance(lines, list)
    return sum(text.cycles(line) for line in lines if line[:1].isalpha())


TARGET = ArmThumb1
