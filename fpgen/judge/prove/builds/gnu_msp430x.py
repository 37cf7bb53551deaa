"""Encode the MSP430X instructions that a file gives only to GNU as, since clang's assembler does not know them."""

import re

_OPERAND = r"(\\?\w+)"  # a macro's parameter, a number, a symbol or a register
# Each form, with `_` for an operand, and its words. R(n) is the number of the register that operand n names.
_ENCODINGS = {
    "mov @_+, &_": "0x40b2 + (R(0) << 8), {1}",
    "push &_": "0x1212, {0}",
    "rlam.w #_, _": "0x0250 + (({0} - 1) << 10) + R(1)",
    "rrum.w #_, _": "0x0350 + (({0} - 1) << 10) + R(1)",
    "pushm.a #_, _": "0x1400 + (({0} - 1) << 4) + R(1)",
    "pushm.w #_, _": "0x1500 + (({0} - 1) << 4) + R(1)",
    "popm.a #_, _": "0x1600 + (({0} - 1) << 4) + R(1) + 1 - {0}",
    "popm.w #_, _": "0x1700 + (({0} - 1) << 4) + R(1) + 1 - {0}",
    "mova _, _": "0x00c0 + (R(0) << 8) + R(1)",
    "mova #_, _": "0x0080 + R(1), {0}",
    "mova @_, _": "(R(0) << 8) + R(1)",
    "mova _(_), _": "0x0030 + (R(1) << 8) + R(2), {0}",
    "mova _, _(_)": "0x0070 + (R(0) << 8) + R(2), {1}",
    "adda #_, _": "0x00a0 + R(1), {0}",
    "adda _, _": "0x00e0 + (R(0) << 8) + R(1)",
    "suba #_, _": "0x00b0 + R(1), {0}",
    "calla #_": "0x13b0, {0}",
    "reta": "0x0110",
}
_REGISTERS = "".join(f".set .Lfpgen_r{number}, {number}\n" for number in range(16))


def encode_gnu_syntax(text: str) -> str:
    for form, encoding in _ENCODINGS.items():
        pattern = re.escape(form).replace("_", _OPERAND).replace(r"\ ", r"[ \t]+")
        words = re.sub(r"R\((\d)\)", r".Lfpgen_{\1}", encoding).format(r"\1", r"\2", r"\3")
        text = re.sub(rf"(?m)^[ \t]*{pattern}(?=[ \t]*(?:/\*|$))", f"    .word {words}", text)
    return f"{_REGISTERS}#line 1\n{text}"
