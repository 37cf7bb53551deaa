"""Thumb-2 instructions as text, in forms that GNU as and LLVM encode alike."""

from collections.abc import Collection

from fpgen.backends.asm.arm_thumb2.encoding import ONES, is_immediate, is_one_move
from fpgen.backends.asm.arm_thumb2.traffic import FAR, LARGEST_OFFSET, is_out_of_reach, steps_to
from fpgen.backends.asm.mir.instructions import CALL, COPY, LOAD, STORE, Address, Insn, Kind, Region
from fpgen.backends.asm.target import Listing, Routine, address_of, call_arguments, register_of
from fpgen.contract.machines import StackSlot
from fpgen.contract.machines.arm_thumb2 import ISA
from fpgen.contract.machines.convention import BARE

_POOL_REACH = 4000  # bytes; a literal load reaches 4,095, less the prologue or the epilogue
_LARGEST_OFFSET = 4088
_BEFORE, _AFTER = "before", "after"
_LOW = {f"r{index}" for index in range(8)}
_HAS_NARROW_FORM = {"adds", "subs", "adcs", "sbcs", "rsbs", "add", "sub"}


def frame_steps(size: int) -> list[int]:
    return [min(_LARGEST_OFFSET, size - done) for done in range(0, size, _LARGEST_OFFSET)]


def from_stack(routine: Routine) -> dict[str | None, int]:
    """The registers that the prologue loads arguments into, with their offsets once it has saved registers."""
    places = ISA.abi.places(value.points_to is not None for value in routine.arguments)
    slots = {value.register: place for value, place in zip(routine.arguments, places) if isinstance(place, StackSlot)}
    return {register: slot.offset + 4 * len(routine.saved) for register, slot in slots.items()}


def build_constants(insns: list[Insn]) -> None:
    """Mark each constant to be built by two moves, for code that may not be read."""
    for position in _constant_loads(insns):
        insns[position].pool = FAR


def _constant_loads(insns: list[Insn]) -> dict[int, int]:
    return {
        position: value
        for position, insn in enumerate(insns)
        if insn.op is LOAD and isinstance(value := insn.operands[0], int) and not is_one_move(value)
    }


def place_constants(insns: list[Insn]) -> None:
    """Put each constant in the pool before or after the kernel, or mark it to be built by two moves."""
    loads = _constant_loads(insns)
    reach = _POOL_REACH - 4 * len(set(loads.values()))
    sizes = [0 if insn.op.kind is Kind.NOTE else _most_bytes(insn) for insn in insns]
    for positions, pool in ((range(len(insns)), _BEFORE), (range(len(insns) - 1, -1, -1), _AFTER)):
        distance = 0
        for position in positions:
            distance += sizes[position]
            if position in loads and insns[position].pool is not _BEFORE:
                insns[position].pool = pool if distance < reach else FAR


def _most_bytes(insn: Insn) -> int:
    if insn.op is CALL:
        is_small = all(address_of(place, "sp")[1] <= LARGEST_OFFSET for place, _ in call_arguments(insn))
        return 4 + len(insn.callee.arguments) * (8 if is_small else 16)
    is_built = insn.op is LOAD and isinstance(value := insn.operands[0], int) and not is_one_move(value)
    return 16 if is_out_of_reach(insn) else 8 if is_built else 4


def render(routine: Routine, prefix: str, symbol: str) -> Listing:
    pools: dict[str, dict[int, str]] = {_BEFORE: {}, _AFTER: {}}
    lines = []
    for insn in routine.insns:
        if insn.op is LOAD and insn.pool in pools:
            pool, value = pools[insn.pool], insn.operands[0]
            assert isinstance(value, int)
            label = pool.setdefault(value, f".L{symbol}_{insn.pool}{len(pool)}")
            lines.append(f"ldr.w {register_of(insn.results[0])}, {label}")
        else:
            lines.append(_call(insn, prefix, routine.bare_callees) if insn.op is CALL else _text(insn))
    saves = {"saved": _in_order(routine.saved), "outer": routine.bare_entry and _in_order(routine.bare_entry.saved)}
    return Listing(lines, {**saves, "from_stack": from_stack(routine), "steps": frame_steps(routine.frame), **pools})


def _in_order(registers: list[str]) -> list[str]:
    return sorted(registers, key=lambda name: 14 if name == "lr" else int(name[1:]))


def _text(insn: Insn) -> str:
    if insn.op.kind is Kind.NOTE:
        return ""
    if insn.op is LOAD or insn.op is STORE:
        register, place = register_of(insn.results[0] if insn.op is LOAD else insn.operands[0]), insn.operands[-1]
        if isinstance(place, int):
            is_short = register in _LOW and place < 256  # MOVS keeps the carry, and no kernel reads another flag
            return f"movs {register}, #{place}" if is_short else load_constant(register, place)
        assert isinstance(place, Address)
        if isinstance(place.base, Region) and (spare := place.base.register):
            return f"vmov {register}, {spare}" if insn.op is LOAD else f"vmov {spare}, {register}"
        return (_load if insn.op is LOAD else _store)(register, *address_of(place, "sp"))
    names = [register_of(operand) for operand in (*insn.results, *insn.operands)]
    if insn.op is COPY:
        return f"mov {names[0]}, {names[1]}"
    mnemonic, rest = insn.op.text.format(*names).split(" ", 1)
    if mnemonic in _HAS_NARROW_FORM:
        if len(names) == 3 and _LOW.issuperset(names) and mnemonic in ("adcs", "sbcs") and names[0] == names[1]:
            return f"{mnemonic} {names[0]}, {names[2]}"
        if len(names) == 3 and _LOW.issuperset(names) and mnemonic == "adcs" and names[0] == names[2]:
            return f"adcs {names[0]}, {names[1]}"
        if len(names) == 3 and _LOW.issuperset(names) and mnemonic in ("adds", "subs") and rest.count(",") == 2:
            return f"{mnemonic} {rest}"
        # LLVM takes no width on an immediate form that has only one.
        return f"{mnemonic}{'' if '#' in rest and mnemonic in ('adcs', 'sbcs') else '.w'} {rest}"
    return f"{mnemonic} {rest}"


def _load(register: str, base: str, offset: int) -> str:
    if offset <= LARGEST_OFFSET:
        return f"ldr {register}, [{base}, #{offset}]"
    return (
        f"add.w {register}, {base}, #{offset & ~LARGEST_OFFSET}\n{_load(register, register, offset & LARGEST_OFFSET)}"
    )


def _store(register: str, base: str, offset: int) -> str:
    """Beyond an offset's reach, a register is borrowed for the address."""
    if offset <= LARGEST_OFFSET:
        return f"str {register}, [{base}, #{offset}]"
    spare = next(name for name in ("r0", "r1", "r2") if name not in (register, base))
    offset += 4 * (base == "sp")
    lines = [f"push {{{spare}}}", ".cfi_adjust_cfa_offset 4", f"add.w {spare}, {base}, #{offset & ~LARGEST_OFFSET}"]
    lines += [_store(register, spare, offset & LARGEST_OFFSET), f"pop {{{spare}}}", ".cfi_adjust_cfa_offset -4"]
    return "\n".join(lines)


def load_constant(register: str, value: int) -> str:
    if is_immediate(value):
        return f"mov.w {register}, #{value:#x}"
    if is_immediate(value ^ ONES):
        return f"mvn {register}, #{value ^ ONES:#x}"
    low = f"movw {register}, #{value & 0xFFFF:#x}"
    return f"{low}\nmovt {register}, #{value >> 16:#x}" if value >> 16 else low


def _additions(register: str, base: str, steps: list[int]) -> list[str]:
    return [_addition(register, register if index else base, step) for index, step in enumerate(steps)]


def _addition(register: str, base: str, step: int) -> str:
    """For a call's argument, so the register is a low one and the flags are free."""
    if base == "sp" and step < 1024:
        return f"add {register}, sp, #{step}"
    if base == register and step < 256:
        return f"adds {register}, #{step}"
    return f"{'add.w' if step > LARGEST_OFFSET else 'addw'} {register}, {base}, #{step}"


def _call(insn: Insn, prefix: str, bare_callees: Collection[str]) -> str:
    loads, sums = [], []
    for index, (place, offset) in enumerate(call_arguments(insn)):
        register, position = f"r{index}", address_of(place, "sp")[1]
        if offset is None:
            sums += _additions(register, "sp", steps_to(position) or [0])
        else:
            loads.append(_load(register, "sp", position))
            sums += _additions(register, register, steps_to(offset))
    entry = BARE if insn.callee.kernel in bare_callees else ".local"
    return "\n".join([*loads, *sums, f"bl {prefix}_{insn.callee.kernel}{entry}"])
