"""A lane kernel's stack frame and argument registers, under both conventions."""

from dataclasses import dataclass

from fpgen.backends.lanes.registers import SAVED_BY_WINDOWS, SPILL_BASE, Allocation
from fpgen.contract.kernels import Signature
from fpgen.contract.lanes import VECTOR_BYTES
from fpgen.contract.machines.x86_64 import ISA, WINDOWS_PUSH_BYTES

_POINTERS = (*ISA.abi.arguments, "r10", "r11")
_SAVE_BYTES = 16


def pointer_registers(signature: Signature) -> dict[str, str]:
    return {argument.name: register for argument, register in zip(signature.arguments, _POINTERS)}


@dataclass(frozen=True)
class LaneFrame:
    """From the stack pointer up: the spilled vectors, with room to align them, and what Windows wants saved."""

    registers: list[str]  # of the arguments
    spill_bytes: int
    saves: dict[str, int]  # each register's offset
    dirties_upper_halves: bool

    @staticmethod
    def of(allocation: Allocation, signature: Signature) -> "LaneFrame":
        spill_bytes = VECTOR_BYTES * (allocation.slots + 1) if allocation.slots else 0
        saved = sorted(allocation.used.intersection(SAVED_BY_WINDOWS))
        saves = {f"xmm{number}": spill_bytes + _SAVE_BYTES * index for index, number in enumerate(saved)}
        return LaneFrame(list(pointer_registers(signature).values()), spill_bytes, saves, min(allocation.used) < 16)

    @property
    def size(self) -> int:
        """With the return address it is a multiple of 16, as the unwind codes for the saves demand."""
        used = self.spill_bytes + _SAVE_BYTES * len(self.saves)
        return used + 8 if used else 0

    @property
    def stack(self) -> int:
        return self.size + WINDOWS_PUSH_BYTES

    def around(self, body: list[tuple[str, str]]) -> list[tuple[str, str]]:
        align = [f"lea {VECTOR_BYTES - 8}(%rsp), %{SPILL_BASE}", f"and $-{VECTOR_BYTES}, %{SPILL_BASE}"]
        before = [(line, "") for line in align] if self.spill_bytes else []
        return [*before, *body, *([("vzeroupper", "")] if self.dirties_upper_halves else [])]
