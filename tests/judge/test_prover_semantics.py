"""The prover's idea of each instruction against the emulators', and its algebra against plain evaluation."""

import math
import random
import re
from dataclasses import replace

import pytest

from fpgen.judge.emulate import Fault, assemble, open_machine
from fpgen.judge.prove.algebra.kernel.translation import Translation
from fpgen.judge.prove.algebra.kernel.variables import Split, Variables
from fpgen.judge.prove.symbolic.cpu import Code
from fpgen.judge.prove.symbolic.memory import MemoryArray, Pointer
from fpgen.judge.prove.symbolic.run import run_to_return, start_cpu
from fpgen.judge.prove.symbolic.terms import BITWISE, Terms, Unproved, ones
from tests.judge.judged import RISCV, TARGETS
from tests.judge.random_code import WORDS, source_text

FRAME_BYTES = 64


def evaluate(term, values):
    """The value of a term, or None if it depends on something undefined. `values` gains every node, operands first."""
    if isinstance(term, int) or term in values:
        return values.get(term, term)
    if term.operator == "free" or None in [evaluate(operand, values) for operand in term.operands]:
        return None
    if term.operator == "sum":
        value = term.arguments[0] + sum(math.prod(values.get(one, one) for one in part) for part in term.arguments[1:])
    else:
        x, y = (values.get(one, one) for one in term.arguments)
        value = (
            x % (1 << y)
            if term.operator == "low"
            else x >> y
            if term.operator == "high"
            else BITWISE[term.operator](x, y)
        )
    assert term.bits is None or 0 <= value < 1 << term.bits
    values[term] = value
    return value


def symbolic_run(code, symbol):
    cpu = start_cpu(code, Terms(), FRAME_BYTES)
    offsets = range(0, WORDS * cpu.word_bytes, cpu.word_bytes)
    inputs = [cpu.terms.free((name, offset), cpu.word_bits) for name in "ra" for offset in offsets]
    for name, register, words in zip("ra", cpu.convention.arguments, (inputs[:WORDS], inputs[WORDS:])):
        cpu.memory.arrays[name] = MemoryArray(offsets.stop, name == "r", dict(zip(offsets, words)))
        cpu.registers[register] = Pointer(name)
    run_to_return(cpu, code.layout.entry(symbol))
    return inputs, [cpu.data(word, cpu.word_bits) for word in cpu.memory.arrays["r"].cells.values()]


def compare(code, machine, symbol, rng, trials):
    """Give the values of the nodes in the last trial, and how many output words were defined."""
    inputs, outputs = symbolic_run(code, symbol)
    bits = machine.isa.word_bits
    size, edges = bits // 8, [0, 1, ones(bits), ones(bits - 1), 1 << (bits - 1)]
    r = machine.allocate(2 * WORDS * size)
    for _ in range(trials):
        values = {node: rng.choice([*edges, rng.getrandbits(bits), rng.getrandbits(bits)]) for node in inputs}
        machine.write(r, b"".join(word.to_bytes(size, "little") for word in values.values()))
        machine.call(symbol, r, r + WORDS * size)
        predicted = [evaluate(term, values) for term in outputs]
        for index, word in enumerate(predicted):
            assert word in (None, int.from_bytes(machine.read(r + index * size, size), "little")), (
                f"{symbol}, word {index}"
            )
    return values, WORDS - predicted.count(None)


def check_algebra(values, word_bits, rng):
    """Each node's polynomial has its value, and each variable its bounds."""
    variables, point = Variables(), []
    translate = Translation(variables, word_bits, {node for node in values if rng.random() < 0.2})

    def at_point(poly):
        return sum(weight * math.prod(point[one] for one in monomial) for monomial, weight in poly.items())

    for node, value in values.items():
        poly = translate(node)
        for variable in range(len(point), len(variables.lower)):
            definition = variables.definition[variable]
            if isinstance(definition, Split):
                point.append(divmod(at_point(definition.total), 1 << definition.bits)[variable == definition.low])
            else:  # an input or an opaque result takes the node's value, where it matters
                point.append(value if definition is None else at_point(definition))
            if definition is None and poly.alone != variable:
                point[-1] = min(max(value, variables.lower[variable]), variables.upper[variable])
            assert variables.lower[variable] <= point[-1] <= variables.upper[variable]
        least, most = variables.interval(poly)
        assert least <= at_point(poly) == value <= most


def random_image(tmp_path, target, rng, functions, length):
    (tmp_path / "f.S").write_text(source_text(target, rng, functions, length))
    return assemble(tmp_path / "f.S", target, cpu="cortex-m4f" if target == "arm-thumb2" else None, toolchain="clang")


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
@pytest.mark.parametrize("target", TARGETS + RISCV)
@pytest.mark.sampled(2)
def test_random_instructions(tmp_path, target, seed):
    rng, functions, defined = random.Random(seed), 200, 0
    image = random_image(tmp_path, target, rng, functions, length=8)
    code = Code(image)
    for index in range(functions):
        machine = open_machine(image) if index % 50 == 0 else machine  # noqa: F821
        values, count = compare(code, machine, f"f{index}", rng, trials=4)
        check_algebra(values, machine.isa.word_bits, rng)
        defined += count
    assert defined == functions * WORDS


@pytest.mark.parametrize("flips", [300, pytest.param(2000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("target", TARGETS + RISCV)
@pytest.mark.sampled(2)
def test_neighbouring_encodings_are_refused_or_understood(tmp_path, target, flips):
    rng, functions, understood = random.Random(1), 100, 0
    image = random_image(tmp_path, target, rng, functions, length=10)
    [section] = image.sections
    for _ in range(flips):
        symbol, data = f"f{rng.randrange(functions)}", bytearray(section.data)
        offset = image.symbols[symbol] - section.address + rng.randrange(image.sizes[symbol])
        data[offset] ^= 1 << rng.randrange(8)
        mutant = replace(image, sections=[replace(section, data=bytes(data))])
        try:
            symbolic_run(code := Code(mutant), symbol)
            compare(code, open_machine(mutant), symbol, rng, trials=2)
        except Unproved:
            continue
        except Fault as fault:  # a proof includes one run in the emulator, which refuses these whatever the input
            assert re.search("Invalid instruction|is read before|during a multiplication", str(fault))
            continue
        understood += 1
    assert understood > flips // 10
