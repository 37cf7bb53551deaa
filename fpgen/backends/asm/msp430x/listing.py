"""MSP430X instructions as text. Names with an underscore are macros of the template."""

from fpgen.backends.asm.mir.instructions import CALL, COPY, LOAD, STORE, Address, Insn, Kind, Operand, Temp
from fpgen.backends.asm.msp430x.cursors import MOVE_BY, POINT, source_index
from fpgen.backends.asm.msp430x.timing import is_indirect
from fpgen.backends.asm.target import Listing, Routine, address_of, call_arguments, register_of
from fpgen.contract.machines import StackSlot
from fpgen.contract.machines.msp430x import ISA, LARGE_MODEL, MPY32CTL0, OFFSETS


def render(routine: Routine, prefix: str) -> Listing:
    lines = [_call(insn, prefix) if insn.op is CALL else _text(insn) for insn in routine.insns]
    return Listing(
        lines,
        {
            "saved": routine.saved,
            "from_stack": {"small": from_stack(routine, ()), "large": from_stack(routine, (LARGE_MODEL,))},
            "frame": routine.frame,
            "multiplies": routine.products > 0,
            "sets_modes": routine.sets_modes,
            "offsets": OFFSETS,
            "control_offset": MPY32CTL0,
        },
    )


def from_stack(routine: Routine, defines: tuple[str, ...]) -> list[str]:
    """The loads of the arguments that arrive on the stack, once the prologue has saved registers."""
    convention = ISA.convention(defines)
    places = convention.places(value.points_to is not None for value in routine.arguments)
    saved = convention.pointer_slot * len(routine.saved)
    return [
        _load(str(value.register), place.offset + saved, value.points_to is not None)
        for value, place in zip(routine.arguments, places)
        if isinstance(place, StackSlot)
    ]


def _load(register: str, offset: int, is_pointer: bool) -> str:
    if is_pointer:
        return f"ptr_load {register}, {offset}"
    return f"mov {offset}(r1), {register}" if offset else f"mov @r1, {register}"


def _operand(operand: Operand) -> str:
    if isinstance(operand, Address):
        return "{1}({0})".format(*address_of(operand, "r1"))
    if isinstance(operand, int):
        return "#-1" if operand == 0xFFFF else f"#{operand:#x}" if operand > 9 else f"#{operand}"
    return register_of(operand)


def _text(insn: Insn) -> str:
    op = insn.op
    if op.kind is Kind.NOTE:
        return ""
    if op is POINT or op is MOVE_BY:
        return _pointer_arithmetic(insn)
    register = (*insn.results, *insn.operands)[0] if op is LOAD or op is STORE else None
    if isinstance(register, Temp) and register.points_to and isinstance(slot := insn.operands[-1], Address):
        return f"ptr_{'load' if op is LOAD else 'store'} {register.register}, {address_of(slot, 'r1')[1]}"
    operands = [_operand(operand) for operand in insn.operands]
    index = source_index(insn)
    if index is not None and isinstance(source := insn.operands[index], Address):
        if insn.steps and op.access:
            return f"mov_next {address_of(source, 'r1')[0]}, {op.access.register}"
        if is_indirect(source):
            operands[index] = f"@{address_of(source, 'r1')[0]}{'+' if insn.steps else ''}"
    template = "mov {0}, {1}" if op is STORE else "mov {1}, {0}" if op is LOAD or op is COPY else op.text
    return template.format(*map(_operand, insn.results), *operands)


def _pointer_arithmetic(insn: Insn) -> str:
    register, place = register_of(insn.results[0]), insn.operands[-1]
    if isinstance(place, int):
        return _move_by(register, place)
    assert isinstance(place, Address)
    return _point(register, place)


def _point(register: str, place: Address) -> str:
    base, offset = address_of(place, "r1")
    return f"ptr_copy {base}, {register}" + (f"\n{_move_by(register, offset)}" if offset else "")


def _move_by(register: str, distance: int) -> str:
    return f"ptr_{'add' if distance > 0 else 'sub'} {abs(distance)}, {register}"


def _call(insn: Insn, prefix: str) -> str:
    lines = []
    for number, ((place, offset), passed) in enumerate(zip(call_arguments(insn), insn.callee.arguments), 12):
        if offset is None:
            lines.append(_point(f"r{number}", place))
        else:
            lines.append(_load(f"r{number}", address_of(place, "r1")[1], is_pointer=bool(passed.words)))
            if offset:
                lines.append(_move_by(f"r{number}", offset))
    return "\n".join([*lines, f"call_kernel {prefix}_{insn.callee.kernel}"])
