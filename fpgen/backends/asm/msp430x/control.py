"""The control IR on the MSP430X. Names with an underscore are macros of the template."""

import re

from fpgen.backends.asm.control.writer import DivstepRegisters, Width, Writer
from fpgen.backends.asm.msp430x.interrupts import allow_cycles, mask_again_cycles
from fpgen.compiler.ir.control import Driver, Operator
from fpgen.contract.machines.convention import numbered

_MNEMONICS = {"+": "add", "-": "sub", "&": "and", "|": "bis", "^": "xor", "<<": "rlam_w", ">>": "rrum_w"}
_GENERATED = ("#0", "#1", "#2", "#4", "#8", "#-1")  # the constants that take no word
_MACRO_CYCLES = {"ptr_copy": 1, "ptr_index": 1, "ptr_table": 2, "ptr_store": 3, "mov_next": 4, "call_kernel": 4}
_NEAR_LINES = 160  # a jump reaches 511 words, and an instruction takes up to three
_LONGEST_SHIFT = 4
_USUAL_SHIFT = 4  # rounds, on average, of a shift within a byte
_MACRO_BYTES = {"allow_interrupts": 8, "mask_again": 10, "ptr_copy": 2, "ptr_index": 2, "rlam_w": 2, "rrum_w": 2}


def line_bytes(line: str) -> int:
    """In the large model."""
    mnemonic, *operands = re.split(r",? ", line.partition("/*")[0].strip())
    if not mnemonic or mnemonic.endswith(":"):
        return 0
    if "_" in mnemonic:
        return _MACRO_BYTES.get(mnemonic, 4)
    return 2 + 2 * sum(one[0] == "&" or "(" in one or (one[0] == "#" and one not in _GENERATED) for one in operands)


class MspWriter(Writer):
    STACK_POINTER, RESULT = "r1", "r12"
    WORK = ARGUMENTS = numbered("r", 12, 15)
    SPARES, SAVED = ("r11", "r10"), numbered("r", 4, 9)[::-1]
    ACCUMULATORS = 4
    DIVSTEPS = DivstepRegisters(("r13", "r14", "r15", "r10", "r11"), "r6", numbered("r", 6, 10)[::-1])

    def arriving(self, count: int) -> list[str]:
        return [*self.ARGUMENTS, *self.SAVED][:count]

    def write(self, driver: Driver) -> None:
        super().write(driver)
        self.saved.insert(0, "r10")

    def move(self, target: str, source: str) -> None:
        self.emit(f"ptr_copy {source}, {target}")

    def constant(self, target: str, value: int) -> None:
        self.emit(f"mov #{value}, {target}")

    def reaches(self, offset: int, width: Width) -> bool:
        return 0 <= offset < (1 << 15)

    def transfer(self, is_load: bool, register: str, base: str, offset: int, width: Width) -> None:
        name, place = f"mov{'.b' if width == 'byte' else ''}", f"{offset}({base})"
        if width == "pointer":
            self.emit(f"ptr_{'load' if is_load else 'store'} {register}, {offset}")
        else:
            self.emit(
                f"{name} {place if offset else f'@{base}'}, {register}" if is_load else f"{name} {register}, {place}"
            )

    def takes(self, operator: Operator, value: int) -> bool:
        return True

    def operate(self, operator: Operator, target: str, left: str, right: str | int) -> None:
        name, is_shift = _MNEMONICS[operator], operator in ("<<", ">>")
        if is_shift and isinstance(right, str):
            self.emit(f"mov {right}, r11")
        if target != left:
            self.emit(f"mov {left}, {target}")
        if not is_shift:
            self.emit(f"{name} {'#' if isinstance(right, int) else ''}{right}, {target}")
        elif isinstance(right, int):
            self.emit(*(f"{name} {min(rest, _LONGEST_SHIFT)}, {target}" for rest in range(right, 0, -_LONGEST_SHIFT)))
        else:
            self.emit("cmp #0, r11", "jeq 98f")
            with self.loop(_USUAL_SHIFT) as label:
                self.emit(f"{name} 1, {target}", "sub #1, r11", f"jne {label}b")
            self.emit("98:")

    def nonzero(self, target: str, source: str, is_unsigned: bool) -> None:
        self.emit(f"cmp #1, {source}", f"subc {target}, {target}", f"add #1, {target}")

    def point(self, target: str, base: str, offset: int) -> None:
        if target != base:
            self.emit(f"ptr_copy {base}, {target}")
        if offset:
            self.emit(f"ptr_{'add' if offset > 0 else 'sub'} {abs(offset)}, {target}")

    def point_at_table(self, target: str, symbol: str) -> None:
        self.emit(f"ptr_table .L{symbol}, {target}")

    def index(self, target: str, pointer: str, distance: str) -> None:
        self.point(target, pointer, 0)
        self.emit(f"ptr_index {distance}, {target}")

    def branch(self, register: str, value: int, if_equal: bool, label: str, lines: int) -> None:
        if value or self.lines[-1:] != [f"    sub #1, {register}"]:
            self.emit(f"cmp #{value}, {register}")
        if lines <= _NEAR_LINES:
            self.emit(f"{'jeq' if if_equal else 'jne'} {label}")
        else:
            self.emit(f"{'jne' if if_equal else 'jeq'} 98f", f"jump_far {label}", "98:")

    def call(self, symbol: str) -> None:
        self.emit(f"call_kernel {symbol}")

    def cost(self, instruction: str) -> float:
        """In the small model, by TI's guide SLAU367."""
        mnemonic, *operands = re.split(r",? ", instruction)
        if mnemonic.startswith("j"):
            return 2
        if mnemonic in ("nop", "clrc"):
            return 1
        if mnemonic in ("ptr_add", "ptr_sub", "ptr_load"):
            return 2 + (operands[1] != "0") if mnemonic == "ptr_load" else 1 + (f"#{operands[0]}" not in _GENERATED)
        if mnemonic == "allow_interrupts":
            return allow_cycles(self.frame + 2 * self.chip.has_multiplier_modes)
        if mnemonic == "mask_again":
            return mask_again_cycles(self.chip.has_multiplier_modes)
        if mnemonic in _MACRO_CYCLES or mnemonic.endswith("_w"):
            return _MACRO_CYCLES.get(mnemonic) or int(operands[0])
        source, target = operands if len(operands) == 2 else ("#0", *operands)
        fetch = 0 if source[0] == "r" or source in _GENERATED else 1 if source[0] in "#@" else 2
        return fetch + (1 if target[0] == "r" else 3 if mnemonic in ("mov", "mov.b", "clr") else 4)

    def divstep(self, index: int) -> list[str]:
        """r8 is set if g is even. r9 is set unless delta > 0, and then unless f and g swap. BIC keeps the carry."""
        return [
            *("mov r13, r9", "add r9, r9", "subc r9, r9", "rra r11", "rrc r10", "subc r8, r8"),
            *("mov r14, r7", "xor r9, r7", "bic r8, r7", "sub r7, r10", "subc #0, r11"),
            *("mov r15, r7", "xor r9, r7", "bic r8, r7", "sub r7, r11", "bis r8, r9"),
            *("mov r10, r7", "bic r9, r7", "add r7, r14", "mov r11, r7", "bic r9, r7", "addc r7, r15"),
            *("xor r9, r13", "xor #-1, r13", "sub #1, r13"),
        ]
