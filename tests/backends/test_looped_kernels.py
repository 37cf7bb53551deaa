"""`optimize: size`: the kernels are small, right and proved, and the prover follows no branch on a value."""

import random

import gmpy2
import pytest

from fpgen.judge.check import check_directory, check_helpers
from fpgen.judge.check.kernels import machine_for
from fpgen.judge.emulate import assemble, link
from fpgen.judge.prove import prove_directory
from fpgen.judge.prove.folder import Prover
from tests.judge.judged import assert_kernels_proved, edit, generate, manifest_of

FOUR = ("add", "sub", "mul", "sqr")
P256 = "2^256 - 2^224 + 2^192 + 2^96 - 1"
DENSE = "0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551"
# In `sub`: the loop's branch, the same branch on the data's carry, and its count with a wrong one.
LOOPS = {
    "arm-thumb2": ("bne.n 2b", "bcs.n 2b", r"mov.w r12, #\w+", "mov r12, #1"),
    "arm-thumb1": ("bne 2b", "bcs 2b", r"movs r6, #\d+", "movs r6, #0"),
    "msp430x": ("jne 2b", "rrc r9\n    jc 2b", r"mov #\d+, r10", "mov #1, r10"),
    "aarch64": ("cbnz x5, 2b", "cbnz x7, 2b", r"mov x5, #\d+", "mov x5, #1"),
    "x86_64": ("jnz 2b", "jc 2b", r"mov \$-\d+, %rcx", "mov $-1, %rcx"),
    "riscv32": ("bne a4, zero, 2b", "bne t0, zero, 2b", r"addi a4, zero, \d+", "addi a4, zero, 1"),
}
TARGETS = [*LOOPS, pytest.param("riscv64", marks=pytest.mark.slow)]


def small(tmp_path, target, prime=None, **settings):
    return generate(tmp_path, target, prime, optimize="size", **settings)


def linked_bytes(folder):
    keep = [record.symbol for record in manifest_of(folder).kernels.values()]
    return sum(len(section.data) for section in link([folder / "f.S"], folder.name, keep=keep).sections)


def assert_cycles_are_the_emulators(folder):
    manifest = manifest_of(folder)
    machine = machine_for(assemble(folder / "f.S", manifest.target), manifest)
    arrays = [machine.allocate(2 * manifest.element_bytes) for _ in range(4)]
    for name, record in manifest.kernels.items():
        assert machine.call(record.symbol, *arrays).cycles == record.cycles, name


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sampled(2)
def test_loops_are_right_and_proved(target, tmp_path):
    folder = small(tmp_path, target, kernels=("mul", "redc", "cswap"))
    check_directory(folder)
    assert_kernels_proved(folder)


@pytest.mark.parametrize("target", LOOPS)
@pytest.mark.sampled(2)
def test_a_branch_on_a_value_or_a_wrong_count_is_not_proved(target, tmp_path):
    branch, on_value, count, wrong = LOOPS[target]
    for pattern, replacement, reason in ((branch, on_value, "may depend on a value"), (count, wrong, "not proved")):
        folder = small(tmp_path, target, kernels=("sub",))
        edit(folder, "sub", pattern, replacement)
        assert reason in Prover(folder, manifest_of(folder)).failure("sub")


@pytest.mark.parametrize(
    ("target", "prime", "most_bytes", "most_cycles"),
    [
        ("arm-thumb2", DENSE, 512, 750),
        ("arm-thumb2", "2^372*3^239 - 1", 1024, 6500),
        ("arm-thumb1", DENSE, 512, 5200),
        ("msp430x", DENSE, 800, 5200),
        ("msp430x", P256, 800, 3800),
        ("msp430x", "2^255 - 19", 800, 3600),
    ],
)
def test_sizes_and_modelled_cycles(target, prime, most_bytes, most_cycles, tmp_path):
    folder = small(tmp_path, target, prime, kernels=FOUR)
    assert linked_bytes(folder) <= most_bytes and manifest_of(folder).kernels["mul"].cycles <= most_cycles
    assert_cycles_are_the_emulators(folder)


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(12))
def test_random_small_fields(target, seed, tmp_path):
    draw = random.Random(f"{target} {seed}")
    bits = draw.choice([draw.randrange(8, 130), draw.randrange(130, 420), 32 * draw.randrange(3, 12)])
    sparse = (1 << bits) - (draw.getrandbits(bits // 3) << draw.randrange(bits // 2)) - 1
    prime = gmpy2.prev_prime(draw.choice([sparse, draw.getrandbits(bits) | (1 << (bits - 1))]))
    machine = {"msp430x": {"limb_bits": draw.choice([16, 32])}, "arm-thumb2": {"execute_only": seed % 3 == 0}}
    machine |= {"arm-thumb1": machine["arm-thumb2"], "riscv32": {}}
    radix = draw.choice(["auto", "auto", 1, f"2^{bits + -bits % 64}"])
    folder = small(tmp_path, target, hex(prime), radix=radix, **machine.get(target, {}))
    check_directory(folder)
    prove_directory(folder)
    check_helpers(folder)
    if target in machine:
        assert_cycles_are_the_emulators(folder)
