"""Our MSP430X against tools that we did not write: mspdebug's simulator, Ghidra's model, and GNU as."""

import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from fpgen.contract.machines import ISAS
from fpgen.contract.machines.msp430x import LARGE_MODEL
from fpgen.judge.emulate import Image, assemble, open_machine
from fpgen.judge.emulate.image import LoadedSection
from fpgen.judge.emulate.toolchain import run_tool, zig
from tests.judge.judged import generate, needs
from tests.judge.random_code import msp430x_instruction

CODE, DATA, DATA_BYTES = 0x4000, 0x2000, 128
CARRY, FLAGS = 1, 0x107
SEQUENCES = [60, pytest.param(3000, marks=pytest.mark.slow)]


def as_bytes(words):
    return b"".join(word.to_bytes(2, "little") for word in words)


def random_state(rng, bits):
    """The registers from r0 up, and the memory that r12, r13 and the stack pointer point into."""
    edges = [0, 1, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0xFFFF, (1 << bits) - 1]
    data = [rng.choice([rng.getrandbits(bits), rng.choice(edges)]) for _ in range(8)]
    registers = [CODE, DATA + DATA_BYTES, rng.getrandbits(16) & FLAGS, 0, *data, DATA, DATA + 32, 0, 0]
    return registers, rng.randbytes(DATA_BYTES)


def run_ours(code, registers, memory):
    machine = open_machine(Image("msp430x", None, (), b"", [LoadedSection(CODE, code, False)], {}, {}))
    machine.cpu.reg[:], machine.probe.steps_left = registers, len(code)
    machine.write(DATA, memory)
    machine.run_until(CODE + len(code))
    return list(machine.cpu.reg), machine.read(DATA, DATA_BYTES), len(code) - machine.probe.steps_left


@needs("mspdebug")
@pytest.mark.parametrize("count", SEQUENCES)
def test_base_instructions_against_mspdebug(count):
    rng, script, expected = random.Random(count), [], []
    for _ in range(count):
        words = [word for _ in range(8) for word in msp430x_instruction(rng, extended=False)]
        if rng.random() < 0.5:  # any jump, over `inv r4`
            words += [0x2001 | (rng.randrange(8) << 10), 0xE334]
        code, (registers, memory) = as_bytes(words), random_state(rng, 16)
        final, data, steps = run_ours(code, registers, memory)
        script += [f"mw {start:#x} {content.hex(' ')}" for start, content in ((CODE, code), (DATA, memory))]
        script += [f"set {number} {value:#x}" for number, value in enumerate(registers)]
        script += [f"step {steps}", f"md {DATA:#x} {DATA_BYTES}"]
        expected.append(([value & 0xFFFF for value in final], data, code))
    output = subprocess.run(["mspdebug", "-n", "sim"], input="\n".join(script), capture_output=True, text=True).stdout
    reports = re.findall(r"\) step \d+\n(.*?)\) md [^\n]*\n(.*?)\(mspdebug", output + "(mspdebug", re.S)
    assert len(reports) == count
    for (shown, dump), (registers, data, code) in zip(reports, expected):
        by_column = [int(value, 16) for value in re.findall(r"\( ?\w+: (\w{5})\)", shown)]
        theirs = [by_column[number % 4 * 4 + number // 4] & 0xFFFF for number in range(16)]
        assert theirs == registers, code.hex(" ", -2)
        assert bytes.fromhex("".join(re.findall(r"\w{5}: (.*?) \|", dump))) == data, code.hex(" ", -2)


class Pcode:
    """Enough of an interpreter for Ghidra's descriptions of straight-line code."""

    def __init__(self, context, registers, memory):
        self.context = context
        self.bytes = {("ram", DATA + offset): byte for offset, byte in enumerate(memory)}
        self.registers = [context.registers[name] for name in ("PC", "SP", "SR", *(f"R{n}" for n in range(3, 16)))]
        for register, value in zip(self.registers, registers):
            self.put(register.space.name, register.offset, register.size, value)

    def get(self, space, offset, size):
        if space == "const":
            return offset % (1 << (8 * size))
        return int.from_bytes(bytes(self.bytes.get((space, offset + index), 0) for index in range(size)), "little")

    def put(self, space, offset, size, value):
        self.bytes.update({(space, offset + index): (value >> (8 * index)) & 0xFF for index in range(size)})

    def value(self, node):
        return self.get(node.space.name, node.offset, node.size)

    def run(self, code):
        operations, index = self.context.translate(code, CODE).ops, 0
        while index < len(operations):
            operation = operations[index]
            name, inputs, out = operation.opcode.name, operation.inputs, operation.output
            index += 1
            if name in ("BRANCH", "CBRANCH"):
                if name == "BRANCH" or self.value(inputs[1]):
                    assert inputs[0].space.name == "const"
                    index += (inputs[0].offset + 2**31) % 2**32 - 2**31 - 1
            elif name == "STORE":
                self.put("ram", self.value(inputs[1]), inputs[2].size, self.value(inputs[2]))
            elif name != "IMARK":
                result = (
                    self.get("ram", self.value(inputs[1]), out.size) if name == "LOAD" else self.compute(name, inputs)
                )
                self.put(out.space.name, out.offset, out.size, int(result))

    def compute(self, name, inputs):
        x, y = self.value(inputs[0]), self.value(inputs[-1])
        half = 1 << (8 * inputs[0].size - 1)
        sx, sy = (x ^ half) - half, (y ^ half) - half
        return {
            **{"COPY": x, "INT_ZEXT": x, "INT_SEXT": sx, "INT_NEGATE": ~x, "INT_2COMP": -x, "BOOL_NEGATE": not x},
            **{
                "INT_ADD": x + y,
                "INT_SUB": x - y,
                "INT_MULT": x * y,
                "INT_AND": x & y,
                "INT_OR": x | y,
                "INT_XOR": x ^ y,
            },
            **{"INT_LEFT": x << min(y, 64), "INT_RIGHT": x >> y, "INT_SRIGHT": sx >> y, "SUBPIECE": x >> (8 * y)},
            **{"INT_EQUAL": x == y, "INT_NOTEQUAL": x != y, "INT_LESS": x < y, "INT_LESSEQUAL": x <= y},
            **{
                "INT_SLESS": sx < sy,
                "INT_SLESSEQUAL": sx <= sy,
                "INT_CARRY": x + y >= 2 * half,
                "BOOL_AND": x & y,
                "BOOL_OR": x | y,
            },
            **{
                "INT_SCARRY": not -half <= sx + sy < half,
                "INT_SBORROW": not -half <= sx - sy < half,
                "BOOL_XOR": x ^ y,
            },
        }[name]


def extended_instruction(rng):
    """One of the MSP430X instructions that generated code uses."""
    register, other, count = rng.randrange(4, 12), rng.randrange(4, 12), rng.randrange(4)
    return rng.choice(
        [
            [0x0050 | (rng.randrange(16) << 8) | register],  # rrcm, rram, rlam, rrum
            [rng.choice([0x00C0, 0x00E0, 0x00F0]) | (other << 8) | register],  # mova, adda, suba
            [rng.choice([0x0080, 0x00A0, 0x00B0]) | (rng.randrange(16) << 8) | register, rng.getrandbits(16)],
            [0x0D00 | (rng.randrange(2) << 4) | register],  # mova @r13 and @r13+
            [0x0D30 | register, 2 * rng.randrange(8)],
            [0x007C | (register << 8), 2 * rng.randrange(8)],
            [rng.choice([0x1400, 0x1500]) | (count << 4) | rng.randrange(7, 12)],  # pushm
            [rng.choice([0x1600, 0x1700]) | (count << 4) | rng.randrange(4, 9)],  # popm
        ]
    )


@pytest.mark.parametrize("count", [300, pytest.param(10_000, marks=pytest.mark.slow)])
def test_extended_instructions_against_ghidra(count):
    pypcode = pytest.importorskip("pypcode", reason="pypcode is not installed")
    context, rng = pypcode.Context("TI_MSP430X:LE:32:default"), random.Random(count)
    for _ in range(count):
        code, (registers, memory) = as_bytes(extended_instruction(rng)), random_state(rng, 20)
        registers[1] -= 32
        ours, data, _ = run_ours(code, registers, memory)
        theirs = Pcode(context, registers, memory)
        theirs.run(code)
        text = [f"{one.mnem} {one.body}" for one in context.disassemble(code, CODE).instructions]
        for number in (1, *range(4, 16)):
            assert theirs.value(theirs.registers[number]) & 0xFFFFF == ours[number], text
        assert theirs.get("ram", DATA, DATA_BYTES).to_bytes(DATA_BYTES, "little") == data, text
        if code[0] >> 4 == 5:
            assert theirs.value(theirs.registers[2]) & CARRY == ours[2] & CARRY, text


@pytest.mark.skipif("MSP430_BINUTILS" not in os.environ, reason="`make second-opinions` builds GNU as for the MSP430")
@pytest.mark.parametrize("defines", ISAS["msp430x"].variants, ids=" ".join)
@pytest.mark.parametrize(
    ("prime", "settings"),
    [(None, {}), ("2^255 - 19", {}), ("2^127 - 1", {"limb_bits": 16}), ("2^372*3^239 - 1", {"range": "lazy"})],
)
def test_gnu_as_gives_the_same_bytes(tmp_path, prime, settings, defines):
    tools, source = Path(os.environ["MSP430_BINUTILS"]), generate(tmp_path, "msp430x", prime, **settings) / "f.S"
    ours = assemble(source, "msp430x", defines=defines)
    macros = [f"-D{macro}" for macro in ("__MSP430__", "__MSP430X__", "__GNUC__", "__ELF__", *defines)]
    text, object_file, script, linked = (tmp_path / name for name in ("f.s", "f.o", "link.ld", "f.elf"))
    script.write_text(f"SECTIONS {{ .text {CODE:#x} : {{ *(.text .text.*) }} .rodata : {{ *(.rodata .rodata.*) }} }}")
    model = ["-ml"] if LARGE_MODEL in defines else []
    run_tool([zig(), "clang", "-E", "-P", "-undef", "-U__clang__", *macros, source, "-o", text], "cpp")
    assert "pushm" in text.read_text()
    run_tool([tools / "gas/as-new", "-mcpu=msp430x", "--fatal-warnings", *model, text, "-o", object_file], "as")
    run_tool([tools / "ld/ld-new", "--no-relax", "-T", script, object_file, "-o", linked], "ld")
    assert Image.parse(linked.read_bytes(), "msp430x").sections == ours.sections
