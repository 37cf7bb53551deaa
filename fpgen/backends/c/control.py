"""A driver as the body of a C function."""

import re
from collections.abc import Sequence

from fpgen.backends.asm.x86_64.control import X86Writer
from fpgen.backends.c.text import CFunction
from fpgen.compiler.ir.control import (
    Binary,
    BytePlace,
    Call,
    Cell,
    Driver,
    Expression,
    Load,
    NonZero,
    Repeat,
    Return,
    Set,
    Statement,
    Store,
    Table,
    executed,
    parts_of,
)
from fpgen.contract.inversion import Sizes

_FRAME_WORDS = 48  # saved registers and the red zone


def driver_function(driver: Driver, prefix: str, word_bits: int) -> CFunction:
    printer = _Printer(driver, prefix, word_bits)
    body, word_bytes = printer.statements(driver.body), word_bits // 8
    lines = [f"limb frame[{driver.frame // word_bytes}];"] if driver.frame else []
    for cell, name in printer.names.items():
        kind = f"{printer.qualifier(cell)}unsigned char *" if cell.is_pointer else "word "
        given = f"({kind.strip()}){cell.name}_" if cell in driver.parameters else "0"
        lines.append(f"{kind}{name} = {given};")
    mentioned = {part for one, _ in executed(driver.body) for part in parts_of(one) if isinstance(part, Cell)}
    lines += [f"(void){name};" for cell, name in printer.names.items() if cell not in mentioned or not cell.is_pointer]
    return CFunction(lines + body, driver.frame + 8 * (len(printer.names) + _FRAME_WORDS))


def with_x86_divsteps(plain: CFunction, sizes: Sizes) -> CFunction:
    """No compiler shares a flag between conditional moves, and so C's step takes half as long again as x86-64's own."""
    registers, step = X86Writer.DIVSTEPS.words, X86Writer.divstep
    changed = {name for line in step(1) for name in re.findall(r"%(\w+)", line)} - set(registers)
    text = [*map(_in_both_dialects, step(0)), f".rept {sizes.run_steps - 1}", *map(_in_both_dialects, step(1)), ".endr"]
    outputs = ", ".join(f'"+r"({name})' for name in registers)
    lines = [
        "#if defined(ON_X86_64) && (defined(__GNUC__) || defined(__clang__)) && !defined(FPGEN_PLAIN_C)",
        *(f'register word {name} __asm__("{name}") = run_[{slot}];' for slot, name in enumerate(registers)),
        "__asm__(",
        *(f'    "{line}\\n"' for line in text),
        f"""    : {outputs} : : {", ".join(f'"{name}"' for name in (*sorted(changed), "cc"))});""",
        *(f"run_[{slot}] = {name};" for slot, name in enumerate(registers)),
    ]
    return CFunction([*lines, "#else", *plain.lines, "#endif"], plain.stack)


def _in_both_dialects(instruction: str) -> str:
    """From AT&T's, for a compiler that may be set to Intel's."""
    mnemonic, _, operands = instruction.partition(" ")
    others = re.sub(r"(-?\d+)\((\w+)\)", r"[\2 + \1]", re.sub(r"[%$]", "", operands)).split(", ")
    return f"{mnemonic} {{{operands.replace('%', '%%')}|{', '.join(reversed(others))}}}" if operands else mnemonic


class _Printer:
    def __init__(self, driver: Driver, prefix: str, word_bits: int) -> None:
        self._prefix, self._bits = prefix, word_bits
        statements = [statement for statement, _ in executed(driver.body)]
        cells = [part for statement in statements for part in parts_of(statement) if isinstance(part, Cell)]
        self.names = {cell: f"{cell.name}_{at}" for at, cell in enumerate(dict.fromkeys([*driver.parameters, *cells]))}
        self._constant = {cell for cell, one in zip(driver.parameters, driver.signature.arguments) if not one.written}
        for statement in statements:
            if (
                isinstance(statement, Set)
                and isinstance(statement.value, BytePlace)
                and self.qualifier(statement.value.base)
            ):
                self._constant.add(statement.cell)

    def qualifier(self, base: object) -> str:
        return "const " if isinstance(base, Table) or base in self._constant else ""

    def statements(self, statements: Sequence[Statement]) -> list[str]:
        return [line for statement in statements for line in self._statement(statement)]

    def _statement(self, statement: Statement) -> list[str]:
        match statement:
            case Set(cell, BytePlace() as place):
                return [f"{self.names[cell]} = {self._address(place)};"]
            case Set(cell, value):
                assert not isinstance(value, BytePlace)
                return [f"{self.names[cell]} = opaque({self._word(value)});"]
            case Store(place, value, is_byte):
                return [
                    f"{self._word(Load(place, is_byte))} = {'(unsigned char)' if is_byte else ''}{self._word(value)};"
                ]
            case Return(value):
                return [f"return (int){self._word(value)};"]
            case Call(routine, arguments, result):
                given = [
                    self._limbs(one) if isinstance(one, BytePlace) else f"(unsigned){self._word(one)}"
                    for one in arguments
                ]
                kept = f"{self.names[result]} = (word)" if result else ""
                return [f"{kept}{self._prefix}_{routine}({', '.join(given)});"]
        assert isinstance(statement, Repeat)
        counter, body = self.names[statement.counter], [f"    {line}" for line in self.statements(statement.body)]
        test, step = f"{counter} != {self._word(statement.end)}", f"    {counter} += {self._word(statement.step)};"
        if not statement.step:
            return [f"if ({test}) {{", *body, "}"]
        return (
            [f"while ({test}) {{", *body, step, "}"]
            if statement.may_skip
            else ["do {", *body, step, f"}} while ({test});"]
        )

    def _address(self, place: BytePlace) -> str:
        base = place.base
        if isinstance(base, Cell):
            start = self.names[base]
        else:
            start = (
                f"(const unsigned char *){self._prefix}_{base.name}"
                if isinstance(base, Table)
                else "(unsigned char *)frame"
            )
        offset = place.offset + (place.index if isinstance(place.index, int) else 0)
        index = "" if isinstance(place.index, int) else f" + (size_t){self._word(place.index)}"
        return start + (f" {'+' if offset > 0 else '-'} {abs(offset)}" if offset else "") + index

    def _limbs(self, place: BytePlace) -> str:
        qualifier = self.qualifier(place.base)
        return f"({qualifier}limb *)({qualifier}void *)({self._address(place)})"

    def _word(self, value: Expression) -> str:
        match value:
            case int():
                return f"WORD({value % (1 << self._bits):#x})"
            case Cell():
                return self.names[value]
            case Load(place, is_byte):
                return f"*({self._address(place)})" if is_byte else f"*{self._limbs(place)}"
            case NonZero(operand):
                return f"(word)(zero_mask({self._word(operand)}) + 1)"
        assert isinstance(value, Binary)
        if value.operator == "signed >>":  # which C leaves to the compiler, and every known one does
            return f"(word)((int{self._bits}_t){self._word(value.left)} >> {self._word(value.right)})"
        return f"(word)((word){self._word(value.left)} {value.operator} {self._word(value.right)})"
