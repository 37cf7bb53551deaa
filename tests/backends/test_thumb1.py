"""arm-thumb1, which the tests of every default target leave out."""

import random
from dataclasses import replace

import pytest
from click.testing import CliRunner

from fpgen.backends.asm.arm_thumb1 import text
from fpgen.backends.asm_compiler import compile_job
from fpgen.backends.jobs import checked_job
from fpgen.base.errors import CheckError
from fpgen.cli import main
from fpgen.judge.check import check_directory, check_helpers
from fpgen.judge.emulate import assemble, open_machine
from fpgen.judge.prove import prove_directory
from fpgen.spec import bundled_names, load_spec
from tests.backends.drawn import random_compilation, random_job
from tests.compiler.drawn_formulas import random_formula_compilation, random_formula_job
from tests.judge.judged import assert_kernels_proved, generate, manifest_of, needs, write_files

TARGET = "arm-thumb1"


def seeds(quick, total):
    slow = (pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, total))
    return pytest.mark.parametrize("seed", [*range(quick), *slow])


def judge(folder):
    """With the cycles: the model must give the emulator's."""
    check_directory(folder)
    assert_kernels_proved(folder)
    manifest = manifest_of(folder)
    machine = open_machine(assemble(folder / "f.S", TARGET))
    arrays = [machine.allocate(4096) for _ in range(8)]
    for record in manifest.kernels.values():
        assert machine.call(record.symbol, *arrays).cycles == record.cycles, record.symbol


@seeds(2, 200)
@pytest.mark.sampled(2)
def test_random_primes_and_schedules(tmp_path, seed):
    rng = random.Random(seed)
    job = random_job(rng, (TARGET, {"execute_only": seed % 3 == 1}), most_limbs=5 if seed < 120 else 18)
    judge(write_files(tmp_path, random_compilation(job, rng)))


@seeds(2, 100)
def test_random_formulas(tmp_path, seed):
    rng = random.Random(seed)
    job = random_formula_job(rng, (TARGET, {"execute_only": seed % 3 == 1}), most_limbs=5 if seed < 70 else 12)
    judge(write_files(tmp_path, random_formula_compilation(job, rng)))


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in bundled_names(".") if load_spec(name).prime.bit_length() <= 1024])
def test_bundled_specs(tmp_path, name):
    judge(write_files(tmp_path, compile_job(replace(checked_job(load_spec(name), TARGET), name="f"))))


def test_the_helpers(tmp_path):
    assert "inv" in check_helpers(generate(tmp_path, TARGET, "2^61 - 1"))


def test_every_offset_is_reached_and_every_constant_built(tmp_path):
    """Each function stores through a far place and loads it back, with a carry that must survive."""
    rng, source = random.Random(0), ".syntax unified\n.thumb\n"
    cases = [
        (base, 4 * rng.randrange(1 << rng.randrange(4, 13)), rng.getrandbits(32) >> rng.randrange(32))
        for base in ("r1", "sp") * 40
    ]
    for index, (base, offset, value) in enumerate(cases):
        lines = ["mov r1, r0", "mov r3, sp", "mov sp, r0", *text.built_constant("r0", value), "cmp r0, r0"]
        lines += [*text.transfer(False, "r0", base, offset), *text.transfer(True, "r2", base, offset)]
        lines += ["movs r0, #0", "adcs r0, r2", *text.pointed("r1", base, offset), "ldr r1, [r1]", "adds r0, r1"]
        source += f".globl f{index}\n.thumb_func\nf{index}:\n" + "\n".join([*lines, "mov sp, r3", "bx lr\n"])
    (tmp_path / "f.S").write_text(source)
    machine = open_machine(assemble(tmp_path / "f.S", TARGET))
    array = machine.allocate(1 << 15)
    for index, (_, offset, value) in enumerate(cases):
        assert machine.call(f"f{index}", array).result % 2**32 == (2 * value + 1) % 2**32
        assert machine.read(array + offset, 4) == value.to_bytes(4, "little")


@pytest.mark.parametrize(
    ("instructions", "tested", "proved"),
    [
        (".inst.w 0xea4f0c0c", "ARMv6-M|INSN_INVALID", "ARMv6-M lacks"),  # mov.w r12, r12
        (".inst.n 0xb100\n    .inst.n 0x46c0", "ARMv6-M|INSN_INVALID", "ARMv6-M lacks"),  # cbz r0
        ("movs r3, #2\n    ldr r3, [r1, r3]", "unaligned|EXCEPTION", "unaligned"),
        ("movs r3, #1\n    ldrh r3, [r1, r3]", "unaligned|EXCEPTION", "aligned"),
    ],
)
def test_what_the_core_cannot_run_is_refused(tmp_path, instructions, tested, proved):
    source = generate(tmp_path, TARGET, "2^61 - 1", kernels=("add",)) / "f.S"
    source.write_text(source.read_text().replace(".cfi_startproc\n", f".cfi_startproc\n    {instructions}\n"))
    with pytest.raises(CheckError, match=tested):
        check_directory(source.parent)
    with pytest.raises(CheckError, match=proved):
        prove_directory(source.parent)


@needs("arm-none-eabi-gcc")
@pytest.mark.parametrize("execute_only", [False, True])
def test_both_assemblers_give_the_same_bytes(tmp_path, execute_only):
    source = generate(tmp_path, TARGET, kernels=("mul", "mul_small"), execute_only=execute_only) / "f.S"
    assert assemble(source, TARGET, toolchain="gcc").sections == assemble(source, TARGET, toolchain="clang").sections


def test_a_cpu_of_another_target_names_that_target():
    for arguments, owner in ((("arm-thumb2", "cortex-m3"), TARGET), ((TARGET, "cortex-m4"), "arm-thumb2")):
        result = CliRunner().invoke(main, ["build", "m127", "--target", arguments[0], "--cpu", arguments[1]])
        assert result.exit_code == 2 and f"belongs to the target {owner}" in result.output
