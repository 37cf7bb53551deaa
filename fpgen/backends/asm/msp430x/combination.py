"""An inversion's updates on the MSP430X: one loop over 32-bit limbs, with each column summed in the multiplier."""

from collections.abc import Callable

from fpgen.backends.asm.control.combination import Combination, named
from fpgen.base.arithmetic import ceil_div
from fpgen.contract.machines.msp430x import MASKED_CYCLES

_OUT, _FACTORS, _LEFT = "r12", "r15", "r6"
_OPERANDS = (("x", "r13", "r11"), ("y", "r14", "r10"))  # each with its pointer and its mask
_CARRY, _WORD = ("r9", "r8"), "r7"
_OVERFLOW, _MODULUS = "r5", "r4"
_LIMB, _BELOW = (_WORD, "r5"), "r4"  # without a modulus: a limb of the total, and the word below it
_QUOTIENT, _STRETCHES = 8, 12  # in the frame, after the factors
_MOST_ROUNDS = MASKED_CYCLES // 100 - 2  # in a stretch, with room for what comes before and after the loop
_FEWEST_SPARED = 3  # products, for which a loop without them is worth its bytes


def write_combination(work: Combination) -> None:
    code = work.code
    code.frame = _STRETCHES + 2
    for index, (_, _, mask) in enumerate(_OPERANDS):
        low, high = limb = (_WORD, _LEFT) if index else _CARRY
        code.emit(f"mov @{_FACTORS}+, {low}", f"mov @{_FACTORS}+, {high}", f"mov {high}, {mask}", f"rla {mask}")
        code.emit(f"subc {mask}, {mask}", named(f"inv {mask}", "mask[]"), *(f"xor {mask}, {word}" for word in limb))
        code.emit(named(f"sub {mask}, {low}", "magnitude[]"), named(f"subc {mask}, {high}", "magnitude[]"))
        code.emit(named(f"mov {low}, {4 * index}(r1)", "size[]"), f"and #0x7fff, {high}")
        code.emit(named(f"mov {high}, {4 * index + 2}(r1)", "size[]"))
        code.emit(*(named(f"and {mask}, {word}", "owed[]") for word in limb))
    code.emit(f"add {_WORD}, {_CARRY[0]}", f"addc {_LEFT}, {_CARRY[1]}")
    (_reducing if work.modulus else _shifting)(work)
    code.emit(named(f"add #0x8000, {_CARRY[1]}", "raised[0]"))
    code.emit(*(f"mov {word}, {2 * index}({_OUT})" for index, word in enumerate(_CARRY)))
    work.conclude()


def _products(work: Combination) -> None:
    """The second operand's first word is flipped while the first product runs."""
    work.code.emit(f"ptr_copy r1, {_FACTORS}")
    for (name, pointer, mask), mode in zip(_OPERANDS, ("MPY", "MAC")):
        flip = (f"mov @{pointer}+, {_WORD}", named(f"xor {mask}, {_WORD}", f"flipped_{name}[]"))
        work.code.emit(*flip, *_next_limb(_FACTORS, f"{mode}32"), f"mov {_WORD}, &OP2L", *flip, f"mov {_WORD}, &OP2H")


def _next_limb(pointer: str, port: str) -> list[str]:
    return [f"mov_next {pointer}, {port}{half}" for half in "LH"]


def _loop(work: Combination, rounds: int, body: Callable[[], None]) -> None:
    """Interrupts are let in after each stretch of rounds. The body counts down, and leaves the flags for the jump."""
    code, stretches = work.code, ceil_div(rounds, _MOST_ROUNDS)
    if not rounds:
        return
    code.constant(_LEFT, rounds - (stretches - 1) * _MOST_ROUNDS)
    if stretches > 1:
        code.emit(f"mov #{stretches}, {_STRETCHES}(r1)")
    with code.loop(rounds) as label:
        body()
        code.emit(f"ptr_add 4, {_OUT}", f"dec {_LEFT}", f"jnz {label}b")
    if stretches > 1:
        with code.running(stretches):
            code.emit("allow_interrupts", "mask_again", f"mov #{_MOST_ROUNDS}, {_LEFT}")
            code.emit(f"dec {_STRETCHES}(r1)", f"jnz {label}b")


def _excess(work: Combination, low: str, high: str) -> None:
    work.code.emit(f"mov @r1, {low}", f"mov 2(r1), {high}")
    work.code.emit(named(f"add 4(r1), {low}", "excess[0]"), named(f"addc 6(r1), {high}", "excess[1]"))


def _shifting(work: Combination) -> None:
    code = work.code

    def column() -> None:
        _products(work)
        code.emit(*(f"mov {carry}, {word}" for carry, word in zip(_CARRY, _LIMB)))
        code.emit(named(f"add &RES0, {_LIMB[0]}", "total[]"), named(f"addc &RES1, {_LIMB[1]}", "total[]"))
        code.emit(*(line for at, one in enumerate(_CARRY, 2) for line in (f"clr {one}", f"addc &RES{at}, {one}")))

    def shift(limb: tuple[str, ...]) -> None:
        for is_last in (False, True):
            code.emit(f"rla {_BELOW}", *(named(f"rlc {word}", "shifted[]" if is_last else "_") for word in limb))

    def round_() -> None:
        column()
        code.emit(f"mov {_LIMB[1]}, {_FACTORS}")
        shift(_LIMB)
        code.emit(f"mov {_FACTORS}, {_BELOW}", *(f"mov {word}, {2 * at}({_OUT})" for at, word in enumerate(_LIMB)))

    column()
    code.emit(f"mov {_LIMB[1]}, {_BELOW}")
    _loop(work, work.limbs - 1, round_)
    code.emit(*(named(f"mov {word}, {word}", "total[]") for word in _CARRY))
    shift(_CARRY)
    _excess(work, *_LIMB)
    code.emit(f"rla {_LIMB[0]}", f"rlc {_LIMB[1]}")
    code.emit(named(f"sub {_LIMB[0]}, {_CARRY[0]}", "top[0]"), named(f"subc {_LIMB[1]}, {_CARRY[1]}", "top[1]"))


def _reducing(work: Combination) -> None:
    """Where p ends in k limbs of ones, q times those is q at limb k, less the q that the lowest limb is."""
    code, (low, high) = work.code, _CARRY
    ones = (((work.prime + 1) & -(work.prime + 1)).bit_length() - 1) // 32
    spared = min(ones, work.limbs - 1) if ones >= _FEWEST_SPARED else 0

    def add_column(places: tuple[str, ...], name: str, may_overflow: bool) -> None:
        for at, (word, place) in enumerate(zip(_CARRY, places)):
            code.emit(named(f"{'addc' if at else 'add'} &RES{at}, {word}", name), f"mov {word}, {place}")
        code.emit(f"mov {_OVERFLOW if may_overflow else '#0'}, {low}", f"addc &RES2, {low}")
        code.emit(f"clr {high}", f"addc &RES3, {high}")
        if may_overflow:
            code.emit(f"clr {_OVERFLOW}", f"addc &SUMEXT, {_OVERFLOW}")

    def round_(has_modulus: bool) -> None:
        _products(work)
        if has_modulus:
            code.emit("nop", "nop", *_next_limb(_FACTORS, "MAC32"), *_next_limb(_MODULUS, "OP2"))
        add_column((f"0({_OUT})", f"2({_OUT})"), "total[]", has_modulus)

    quotient = tuple(f"{_QUOTIENT + at}(r1)" for at in (0, 2))
    work.point_at_modulus(_MODULUS)
    code.emit(f"clr {_OVERFLOW}")
    _products(work)
    if spared:
        add_column(quotient, "q[]", may_overflow=False)
        _loop(work, spared - 1, lambda: round_(has_modulus=False))
        code.emit(f"add {quotient[0]}, {low}", f"addc {quotient[1]}, {high}", f"adc {_OVERFLOW}")
        code.point(_MODULUS, _MODULUS, 4 * (1 + spared))
        code.emit("allow_interrupts", "mask_again")
    else:
        code.emit(f"mov {low}, {_WORD}", f"mov {high}, {_LEFT}", f"add &RES0, {_WORD}", f"addc &RES1, {_LEFT}")
        code.emit(*(line for at, one in enumerate(_CARRY, 2) for line in (f"clr {one}", f"addc &RES{at}, {one}")))
        code.emit(f"mov {_WORD}, &MPY32L", f"mov {_LEFT}, &MPY32H", *_next_limb(_MODULUS, "OP2"))
        code.emit(*(named(f"mov &RES{at}, {place}", "q[]") for at, place in enumerate(quotient)))
        code.emit(*_next_limb(_FACTORS, "MPY32"), *_next_limb(_MODULUS, "OP2"))
        code.emit(f"add &RES0, {_WORD}", f"addc &RES1, {_LEFT}", f"addc &RES2, {low}", f"addc &RES3, {high}")
        code.emit(f"adc {_OVERFLOW}")
    _loop(work, work.limbs - max(spared, 1), lambda: round_(has_modulus=True))
    code.emit(*(named(f"mov {word}, {word}", "total[]") for word in (*_CARRY, _OVERFLOW)))
    _excess(work, _WORD, _LEFT)
    code.emit(f"clr {_OVERFLOW}", "clrc", *(f"rrc {word}" for word in (_LEFT, _WORD, _OVERFLOW)))
    work.load("top", 1, f"@{_OUT}", -4)
    code.emit(named(f"sub {_OVERFLOW}, -2({_OUT})", "top[1]"), named(f"subc {_WORD}, {low}", "top[2]"))
    code.emit(named(f"subc {_LEFT}, {high}", "top[3]"))
