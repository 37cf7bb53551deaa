from collections import Counter
from itertools import product
from random import Random

import pytest

from benchmarks.hardware import xilinx_cells
from fpgen.backends.hdl import ghdl, netlist
from fpgen.backends.hdl.checks import check_pipeline, product_tests
from fpgen.backends.hdl.design import multiplier_design
from fpgen.backends.hdl.identity import check_identity
from fpgen.backends.hdl.stages import check_stages
from fpgen.backends.hdl.tiling import DspBlock, tilings
from fpgen.base.errors import CheckError
from fpgen.spec import is_prime
from tests.backends.hdl.hdl_builds import XILINX, multiplier, needs_ghdl, needs_yosys

M61 = 2**61 - 1


@pytest.mark.parametrize(
    ("k", "cycles", "blocks"), [(61, 6, 11), (89, 7, 20), (107, 7, 31), (127, 7, 42), (521, 12, 508)]
)
def test_mersenne_multipliers_stay_as_small_and_as_fast(k, cycles, blocks):
    circuit = multiplier(2**k - 1).circuit
    check_stages(circuit, XILINX)
    assert circuit.latency <= cycles and circuit.blocks <= blocks


@pytest.mark.parametrize(
    ("width", "height", "block"),
    [(127, 127, XILINX), (61, 62, XILINX), (5, 90, XILINX), (89, 89, DspBlock(18, 18)), (80, 80, DspBlock(3, 2))],
)
def test_tiles_cover_each_bit_product_once(width, height, block):
    for tiling in tilings(width, height, block):
        cells = Counter(cell for t in tiling for cell in product(range(t.x, t.x + t.width), range(t.y, t.y + t.height)))
        assert cells == Counter(product(range(width), range(height)))


@pytest.mark.parametrize("prime", [3, 7, 13, 29, 31, 59])
def test_small_primes_on_every_pair(prime):
    tests = [(a, b, a * b % prime) for a, b in product(range(prime), repeat=2)]
    for block in (DspBlock(2, 2), XILINX):
        check_pipeline(multiplier(prime, block).circuit, tests)


def drawn_design(seed, most_bits):
    random = Random(seed)
    k = random.randint(16, most_bits)
    c = random.getrandbits(random.randint(1, min(40, k // 2 - 1))) | 1
    while not is_prime(2**k - c):
        c += 2
    block = DspBlock(*sorted((random.randint(k // 8, 40), random.randint(k // 8, 40)), reverse=True))
    return multiplier_design("drawn", 2**k - c, block, seed % 3, simulate=most_bits > 64 and ghdl.is_installed())


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 60))])
def test_any_prime_and_block_passes_its_checks(seed):
    design = drawn_design(seed, 64 if seed < 6 else 300)
    statements = [line for line in design.files["drawn_mul.vhd"].splitlines() if not line.startswith("--")]
    assert design.facts["dsp"] == sum(" * " in line for line in statements)


def signals(circuit, kind):
    return [signal for signal in circuit.signals if signal.kind == kind]


@pytest.mark.parametrize(("prime", "karatsuba"), [(M61, 0), (2**48 - 59, 0), (2**48 - 59, 1)])
def test_the_identity_catches_any_misplaced_slice(prime, karatsuba):
    circuit = multiplier(prime, karatsuba=karatsuba).circuit
    check_identity(circuit, prime, is_reduced=True)
    movable = [
        (signal, place)
        for signal in signals(circuit, "wires")
        for place, piece in enumerate(signal.pieces)
        if piece.low and piece.signal.kind != "constant"
    ]
    for signal, place in Random(1).sample(movable, 12):
        right = signal.pieces
        signal.pieces = (*right[:place], right[place]._replace(low=right[place].low - 1), *right[place + 1 :])
        with pytest.raises(CheckError):
            check_identity(circuit, prime, is_reduced=True)
        signal.pieces = right


def test_the_identity_catches_a_lost_carry_and_a_wrong_table():
    prime = 2**48 - 59
    circuit = multiplier(prime).circuit
    for adder in signals(circuit, "sum"):
        adder.width -= 1
        with pytest.raises(CheckError):
            check_identity(circuit, prime, is_reduced=True)
        adder.width += 1
    table = signals(circuit, "lookup")[-1]
    table.entries = (table.entries[0], table.entries[1] + 1, *table.entries[2:])
    with pytest.raises(CheckError):
        check_identity(circuit, prime, is_reduced=True)


def test_the_model_and_the_identity_catch_a_missing_bias():
    circuit = multiplier(M61).circuit
    (biased,) = (adder for adder in signals(circuit, "sum") if len(adder.operands) == 3)
    biased.operands[2].largest = 0
    with pytest.raises(CheckError):
        check_pipeline(circuit, product_tests(M61, M61, 100))
    with pytest.raises(CheckError, match="may reach p"):
        check_identity(circuit, M61, is_reduced=True)


def test_a_long_stage_a_wide_block_and_uneven_paths_are_refused():
    a, b = netlist.port("a", 20), netlist.port("b", 20)
    for result, fault in [
        (netlist.add(netlist.add(a, b), a), "two additions"),
        (netlist.product(a, b), "does not fit"),
        (netlist.add(netlist.register(a), b), "not all its paths"),
    ]:
        with pytest.raises(CheckError, match=fault):
            check_stages(netlist.Circuit("c", "", [a, b], {"r": netlist.register(result)}), XILINX)


@needs_ghdl
def test_the_bench_passes_and_catches_a_fault_in_the_text():
    files = multiplier_design("m", 2**48 - 59, XILINX, None, simulate=True).files
    damaged = files["m_mul.vhd"].replace(" + ", " - ", 1)
    with pytest.raises(CheckError, match="gives"):
        ghdl.simulate(files | {"m_mul.vhd": damaged}, "m_mul_tb")


@needs_ghdl
@needs_yosys
@pytest.mark.slow
def test_yosys_finds_as_many_blocks_as_the_manifest_says():
    design = multiplier_design("m", 2**89 - 1, XILINX, None, simulate=True)
    assert xilinx_cells(design)["DSP48E1"] == design.facts["dsp"]
