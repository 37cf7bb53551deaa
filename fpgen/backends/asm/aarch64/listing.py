"""AArch64 instructions as text."""

from fpgen.backends.asm.aarch64.constants import FROM_PAGE, PAGE, PAGE_BYTES
from fpgen.backends.asm.aarch64.pairs import LARGEST_PAIR_OFFSET
from fpgen.backends.asm.mir.instructions import CALL, COPY, LOAD, STORE, Address, Insn, Kind
from fpgen.backends.asm.target import Listing, Routine, address_of, call_arguments, register_of

_LARGEST_IMMEDIATE = 4080
_HALF_PAGE = PAGE_BYTES // 2  # a caller and its callee may each leave this much stack untouched
_TRANSFERS = {LOAD: "ldr {0}, {1}", STORE: "str {0}, {1}", COPY: "mov {0}, {1}"}


def render(routine: Routine, prefix: str, symbol: str) -> Listing:
    indices: dict[int, int] = {}
    pages: dict[str, list[int]] = {}
    lines: list[str] = []
    for insn in routine.insns:
        value = insn.operands[-1] if insn.operands else None
        if isinstance(value, int) and (insn.op is PAGE or insn.op is FROM_PAGE):
            page, offset = divmod(8 * indices.setdefault(value, len(indices)), PAGE_BYTES)
            label = f"LOCAL({symbol}_constants{page or ''})"
            if offset == 8 * len(pages.setdefault(label, [])):
                pages[label].append(value)
            registers = map(register_of, (*insn.results, *insn.operands[:-1]))
            lines.append(insn.op.text.format(*registers, label, offset))
        elif isinstance(value, int) and insn.op is LOAD:
            lines.append(f"mov {register_of(insn.results[0])}, #{value:#x}")
        else:
            lines.append(_call(insn, prefix) if insn.op is CALL else _text(insn))
    return Listing(lines, {"steps": _prologue(routine), "probes": routine.frame > _HALF_PAGE, "pages": pages})


def _prologue(routine: Routine) -> list[tuple[int, dict[int, tuple[str, str]]]]:
    """Each step of the stack pointer, and the pairs to save after it by their offsets. One step does if STP reaches."""
    pairs = [*zip(routine.saved[::2], routine.saved[1::2]), *([("x29", "x30")] if routine.calls else [])]
    near = routine.frame if routine.frame + 16 * len(pairs) <= LARGEST_PAIR_OFFSET else 0
    first = (near + 16 * len(pairs), {near + 16 * index: pair for index, pair in enumerate(pairs)})
    return ([first] if first[0] else []) + [(step, {}) for step in _steps(routine.frame - near, _HALF_PAGE)]


def _steps(size: int, most: int = _LARGEST_IMMEDIATE) -> list[int]:
    return [min(most, size - done) for done in range(0, size, most)]


def _text(insn: Insn) -> str:
    if insn.op.kind is Kind.NOTE:
        return ""
    names = [
        "[{}, #{}]".format(*address_of(operand, "sp")) if isinstance(operand, Address) else register_of(operand)
        for operand in (*insn.results, *insn.operands)
    ]
    return _TRANSFERS.get(insn.op, insn.op.text).format(
        *names, **{f"{view}{index}": view + name[1:] for index, name in enumerate(names) for view in "wd"}
    )


def _call(insn: Insn, prefix: str) -> str:
    lines = []
    for number, (place, offset) in enumerate(call_arguments(insn)):
        register, position = f"x{number}", address_of(place, "sp")[1]
        if offset is None:
            first, *steps = _steps(position) or [0]
            lines.append(f"add {register}, sp, #{first}")
        else:
            steps = _steps(offset)
            lines.append(f"ldr {register}, [sp, #{position}]")
        lines += [f"add {register}, {register}, #{step}" for step in steps]
    return "\n".join([*lines, f"bl CALLEE({prefix}_{insn.callee.kernel})"])
