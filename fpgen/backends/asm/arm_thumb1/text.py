"""Sequences of instructions for what ARMv6-M has no single one for, and what each instruction costs."""

ONES = 0xFFFF_FFFF
LARGEST_OFFSET, LARGEST_STACK_OFFSET = 124, 1020
BORROWED = "r12"  # holds a low register for a moment, in a routine that keeps nothing there


def is_short(value: int) -> bool:
    return bool(quiet_constant("r0", value))


def quiet_constant(register: str, value: int) -> list[str]:
    """At most two instructions that leave the carry alone, or none if there are no such."""
    if value < 256:
        return [f"movs {register}, #{value}"]
    if value ^ ONES < 256:
        return [f"movs {register}, #{value ^ ONES}", f"mvns {register}, {register}"]
    return []


def built_constant(register: str, value: int) -> list[str]:
    """It may change the carry."""
    if lines := quiet_constant(register, value):
        return lines
    if not value & 0xFF:
        zeros = (value & -value).bit_length() - 1
        return [*built_constant(register, value >> zeros), f"lsls {register}, {register}, #{zeros}"]
    return [*built_constant(register, value & ~0xFF), f"adds {register}, #{value & 0xFF}"]


def pointed(register: str, base: str, offset: int) -> list[str]:
    """base + offset. It may change the carry, and `BORROWED` if the two registers are one."""
    if base == "sp" and 0 <= offset <= LARGEST_STACK_OFFSET + 255:
        near = min(offset & ~3, LARGEST_STACK_OFFSET)
        return [f"add {register}, sp, #{near}", *pointed(register, register, offset - near)]
    mnemonic, distance = "adds" if offset >= 0 else "subs", abs(offset)
    if base != "sp" and distance < 8 and register != base:
        return [f"{mnemonic} {register}, {base}, #{distance}"]
    if base != "sp" and distance <= 3 * 255:
        steps = [f"{mnemonic} {register}, #{min(255, distance - done)}" for done in range(0, distance, 255)]
        return ([f"mov {register}, {base}"] if register != base else []) + steps
    kept = BORROWED if register == base else base
    number = built_constant(register, distance) + ([f"rsbs {register}, {register}, #0"] if offset < 0 else [])
    return ([f"mov {kept}, {base}"] if register == base else []) + [*number, f"add {register}, {kept}"]


def reaches(base: str, offset: int, is_byte: bool = False) -> bool:
    if base == "sp":
        return not is_byte and 0 <= offset <= LARGEST_STACK_OFFSET
    return 0 <= offset <= (31 if is_byte else LARGEST_OFFSET)


def transfer(is_load: bool, register: str, base: str, offset: int, is_byte: bool = False) -> list[str]:
    """At any offset, and without a change of the carry."""
    mnemonic = ("ldr" if is_load else "str") + ("b" if is_byte else "")
    if reaches(base, offset, is_byte):
        return [f"{mnemonic} {register}, [{base}, #{offset}]"]
    is_own = is_load and register != base
    pointer = register if is_own else next(name for name in ("r0", "r1", "r2") if name not in (register, base))
    lines, rest = _near(pointer, base, offset, 28 if is_byte else LARGEST_OFFSET)
    lines.append(f"{mnemonic} {register}, [{pointer}, #{rest}]")
    return lines if is_own else [f"mov {BORROWED}, {pointer}", *lines, f"mov {pointer}, {BORROWED}"]


def _near(pointer: str, base: str, offset: int, reach: int) -> tuple[list[str], int]:
    """Point close enough below the place, and give the distance that is left."""
    if base == "sp" and offset <= LARGEST_STACK_OFFSET + reach:
        near = min(offset & ~3, LARGEST_STACK_OFFSET)
        return [f"add {pointer}, sp, #{near}"], offset - near
    if offset <= 252 + reach:
        near = min(offset & ~3, 252)
        lines = [f"movs {pointer}, #{near}"]
    elif offset % 256 <= reach:
        near = offset & ~255
        lines = [f"movs {pointer}, #{near >> 8}", f"rev16 {pointer}, {pointer}"]
    else:
        doublings = max(2, offset.bit_length() - 8)
        near = (offset >> doublings) << doublings
        lines = [f"movs {pointer}, #{near >> doublings}", *[f"add {pointer}, {pointer}"] * doublings]
    return [*lines, f"add {pointer}, {base}"], offset - near


def cycles(instruction: str) -> int:
    """On a Cortex-M0+. A conditional branch takes one more when it is taken."""
    mnemonic = instruction.partition(" ")[0]
    if mnemonic in ("ldm", "stm", "push", "pop"):
        return 2 + instruction.partition("{")[2].count(",") + 2 * ("pc" in instruction)
    return 2 if mnemonic[:3] in ("ldr", "str") or mnemonic in ("b", "bx") else 3 if mnemonic == "bl" else 1
