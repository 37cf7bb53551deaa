"""Anyone's scalar AArch64 instructions in fpgen's model of a core. As in llvm-mca, memory carries no dependency."""

import re

from fpgen.backends.asm.aarch64.cores import CORES
from fpgen.backends.asm.cost.pipeline import PipelineOperation, simulate

_TIMINGS = {
    timing: mnemonics.split()
    for timing, mnemonics in {
        "alu": "add adds adc adcs sub subs sbc sbcs neg negs ngc ngcs cmp cmn tst and ands orr orn eor bic mvn "
        "lsl lsr asr ror ubfx ubfiz sbfx mov movk adr adrp csel cset csetm cinc cinv cneg csinc csinv ccmp",
        "low": "mul madd msub mneg",
        "high": "umulh",
        "half": "umull umaddl umsubl",
        "extract": "extr bfi bfxil",
        "load": "ldr ldur",
        "load pair": "ldp",
        "store": "str stur",
        "store pair": "stp",
        "branch": "b bl ret bti hint nop paciasp autiasp",
    }.items()
}
_TIMING_OF = {mnemonic: timing for timing, mnemonics in _TIMINGS.items() for mnemonic in mnemonics}
_COMPARES = ("cmp", "cmn", "tst", "ccmp")
_SETS_FLAGS = (*_COMPARES, "adds", "adcs", "subs", "sbcs", "negs", "ngcs", "ands")
_READS_FLAGS = ("adc", "sbc", "ngc", "cs", "cin", "cneg", "ccmp")  # how the mnemonic starts
_KEEPS_BITS = ("movk", "bfi", "bfxil")


def cycles(trace: list[tuple[str, str]], cpu: str, calls: int) -> float:
    """The mean of so many calls in a row."""
    core, decoded = CORES[cpu], [_decode(*instruction) for instruction in trace]
    operations: list[PipelineOperation] = []
    made: dict[str, int] = {}
    for name, reads, writes in decoded * calls:
        timing = core.timings[name]
        sources = tuple((made[each], 0) for each in reads if each in made)
        operations.append(PipelineOperation(timing, timing.slots, sources))
        made |= dict.fromkeys(writes, len(operations) - 1)
    return simulate(core, operations)[-1] / calls


def _decode(mnemonic: str, operands: str) -> tuple[str, list[str], list[str]]:
    """The name of the timing, what is read, and what is written."""
    if mnemonic not in _TIMING_OF or re.search(r"\b[vqd]\d", operands):
        raise ValueError(f"the model has no timing for `{mnemonic} {operands}`")
    timing, registers = _TIMING_OF[mnemonic], re.findall(r"\b[xw](\d+|zr)\b|\bsp\b", operands)
    results = {"load pair": 2, "store": 0, "store pair": 0, "branch": 0}.get(timing, int(mnemonic not in _COMPARES))
    reads = registers[0 if mnemonic in _KEEPS_BITS else results :] + (
        ["flags"] if mnemonic.startswith(_READS_FLAGS) else []
    )
    writes = [each for each in registers[:results] if each != "zr"] + (["flags"] if mnemonic in _SETS_FLAGS else [])
    if timing == "alu" and re.search(r"[xw]\w+, (lsl|lsr|asr|ror|[su]xt)", operands):
        timing = "shifted"
    if timing == "alu" and "flags" in (*reads, *writes):
        timing = "sets flags" if "flags" in writes else "reads flags"
    if timing == "low" and operands.startswith("w"):
        timing = "half"
    return timing, reads, writes
