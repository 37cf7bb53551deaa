"""Statements as a function's body. Variables are reused, so that an unoptimized build needs little stack."""

import re
from heapq import heappop, heappush
from typing import NamedTuple

from fpgen.backends.c.lowering import buffer_name
from fpgen.backends.c.words import CStatement, CWord
from fpgen.compiler.ir import Program

_NAMES_PER_LINE = 16
_FRAME_WORDS = 48  # saved registers, the red zone, and the frames of the word operations where they are not inlined


class CFunction(NamedTuple):
    lines: list[str]
    stack: int  # an allowance in bytes, callees not counted: the compiler decides what is really used


class _Variables:
    def __init__(self, letter: str) -> None:
        self._letter, self._free = letter, list[int]()
        self._numbers: dict[CWord, int] = {}
        self.count = 0

    def take(self, cell: CWord) -> None:
        self._numbers[cell] = heappop(self._free) if self._free else self.count
        self.count = max(self.count, self._numbers[cell] + 1)

    def release(self, cell: CWord) -> None:
        heappush(self._free, self._numbers.pop(cell))

    def name(self, cell: CWord) -> str:
        return f"{self._letter}{self._numbers[cell]}"

    def declarations(self, kind: str) -> list[str]:
        names = [f"{self._letter}{number}" for number in range(self.count)]
        starts = range(0, len(names), _NAMES_PER_LINE)
        return [f"{kind} {', '.join(names[start : start + _NAMES_PER_LINE])};" for start in starts]


def function_of(program: Program, statements: list[CStatement]) -> CFunction:
    variables = {False: _Variables("t"), True: _Variables("c")}
    last_use = {cell: index for index, one in enumerate(statements) for cell in (*one.results, *one.operands)}

    def text(cell: CWord) -> str:
        if cell.constant is None:
            return variables[cell.is_carry].name(cell)
        return f"WORD({cell.constant:#x})" if cell.constant else "WORD(0)"

    body = []
    for index, statement in enumerate(statements):
        for cell in statement.results:  # none shares a variable with an operand, as a macro may read one twice
            variables[cell.is_carry].take(cell)
        body.append(statement.form.format(*map(text, (*statement.results, *statement.operands))))
        for cell in dict.fromkeys((*statement.results, *statement.operands)):
            if cell.constant is None and last_use[cell] == index:
                variables[cell.is_carry].release(cell)
    whole = "\n".join(line for line in body if not line.startswith("/*"))
    buffers = {buffer_name(name): size for name, size in program.buffers.items()}
    buffers = {name: size for name, size in buffers.items() if re.search(rf"\b{name}\b", whole)}
    unused = [one.name for one in program.arguments if not re.search(rf"\b{one.name}_\b", whole)]
    lines = [
        *variables[False].declarations("word"),
        *variables[True].declarations("carry_bit"),
        *(f"limb {name}[{size}];" for name, size in buffers.items()),
        *(f"(void){name}_;" for name in unused),
        *(f"(void){name};" for name in buffers),
        *body,
    ]
    products = sum(statement.form.startswith(("MUL", "MAC")) for statement in statements)
    words = 2 * sum(one.count for one in variables.values()) + sum(buffers.values()) + 3 * products + _FRAME_WORDS
    return CFunction(lines, words * program.word_bits // 8)
