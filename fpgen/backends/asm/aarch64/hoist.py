"""Start multiplications early, so that a slow multiplier has work while long carry chains run."""

from collections import defaultdict

from fpgen.backends.asm.mir.instructions import CALL, LOAD, STORE, Address, Insn, Operand, Temp
from fpgen.backends.asm.mir.pressure import Pressure

_SCALAR_PRODUCTS = ("low", "high", "half")


def start_early(insns: list[Insn], limit: int, reach: int) -> list[Insn]:
    """Move each multiplication, and each load, up by at most `reach` instructions while a register is free."""
    if not reach:
        return insns
    pressure = Pressure(insns, limit)
    after: dict[int, list[Insn]] = defaultdict(list)
    ready: dict[object, int] = {}  # the position after which a temp or a stack slot has its value
    high_halves: dict[tuple[Operand, ...], int] = {}  # positions, by the factors
    barrier = last_multiplication = 0
    for position, insn in enumerate(insns):
        to = position
        is_multiplication = insn.op.timing in _SCALAR_PRODUCTS
        if is_multiplication or (insn.op is LOAD and _feeds_multiplication(insns, position)):
            sources = [*insn.operands, *(operand.base for operand in insn.operands if isinstance(operand, Address))]
            earliest = max(
                barrier,
                position - reach,
                last_multiplication * is_multiplication,
                *(ready.get(source, 0) for source in sources),
            )
            # A low half that no addition took is the lowest word of a sum, and the next phase starts with it.
            earliest = high_halves.get(tuple(insn.operands), earliest) if insn.op.timing == "low" else earliest
            while to > earliest and pressure.claim(range(to - 1, to)):
                to -= 1
            last_multiplication = max(last_multiplication, to * is_multiplication)
            if insn.op.timing == "high":
                high_halves[tuple(insn.operands)] = to
        elif insn.op is CALL:
            barrier = position
        after[to].append(insn)
        ready.update(dict.fromkeys(insn.operands[1:] if insn.op is STORE else insn.results, to))
    return [insn for position in range(len(insns)) for insn in after.get(position, ())]


def _feeds_multiplication(insns: list[Insn], position: int) -> bool:
    loaded = insns[position].results[0]
    user = next((insn for insn in insns[position + 1 : position + 4] if loaded in insn.operands), None)
    return (isinstance(loaded, Temp) and loaded.points_to is not None) or (
        user is not None and user.op.timing in _SCALAR_PRODUCTS
    )
