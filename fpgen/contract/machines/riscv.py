"""RV32IM and RV64IM, under the standard calling convention. No kernel touches a floating-point register."""

from fpgen.contract.machines.convention import Convention, numbered
from fpgen.contract.machines.records import HOSTED_MAP, Core, HelperCosts, Isa, MemoryMap

PARTIAL_SUM = "t6"  # holds a sum that the next addition continues. The prover reads the two as one.

_BARE_MAP = MemoryMap(range(0x1_0000, 0x80_0000), range(0x2000_0000, 0x2004_0000), range(0x2004_0000, 0x2014_0000))


def _isa(bits: int, abi: str, largest: int, costs: HelperCosts, memory: MemoryMap) -> Isa:
    return Isa(
        name=f"riscv{bits}",
        other_names=(f"rv{bits}", f"rv{bits}gc", f"rv{bits}imac", f"rv{bits}imc"),
        shares_package="riscv",
        cores=(Core(f"rv{bits}im", (f"-march=rv{bits}im", f"-mabi={abi}", "-mcmodel=medany")),),
        word_bits=bits,
        largest={bits: largest},
        helper_costs=costs,
        abi=Convention(
            arguments=numbered("a", 0, 7),
            result="a0",
            saved=(*numbered("s", 0, 11), "gp", "tp"),
            scratch=numbered("a", 0, 7) + numbered("t", 0, 6),
            pointer_slot=bits // 8,
            integer_slot=bits // 8,
            aligns_pairs=False,
            extends_sign=bits == 64,
        ),
        semantics="riscv.RiscvCpu",
        triple=f"riscv{bits}-unknown-elf",
        gcc="riscv64-unknown-elf-gcc",
        memory=memory,
    )


RV32 = _isa(32, "ilp32", 2048, HelperCosts(2048, 2), _BARE_MAP)
RV64 = _isa(64, "lp64", 4096, HelperCosts(16384, 2, 0.3, 1440, 32), HOSTED_MAP)
