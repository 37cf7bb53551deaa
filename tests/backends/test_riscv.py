"""riscv32 and riscv64, which the tests of every default target leave out."""

import random
import re
import subprocess
import sys

import gmpy2
import pytest

from fpgen.backends.asm_compiler import compile_job
from fpgen.backends.interface import compile_for_target
from fpgen.backends.jobs import checked_job
from fpgen.base.errors import CheckError
from fpgen.cli.measure.bench import exchange
from fpgen.contract.helpers import HELPERS
from fpgen.driver.pipeline import Options, build_files, emit_files
from fpgen.judge.check.helpers import check_helpers
from fpgen.judge.check.kernels import check_directory
from fpgen.judge.emulate import assemble, link, open_machine
from fpgen.judge.emulate.toolchain import assemble_object, run_tool, zig
from fpgen.judge.prove import prove_directory
from fpgen.judge.prove.folder import Prover
from fpgen.schemes.catalogue import NAMES
from fpgen.spec import bundled_names, load_spec, spec_from_mapping
from tests.backends.drawn import random_compilation, random_job
from tests.compiler.drawn_formulas import random_formula_compilation, random_formula_job
from tests.judge.judged import RISCV, SHARED, assert_kernels_proved, edit, generate, manifest_of, needs, write_files
from tests.schemes.c_layer_builds import session

both = pytest.mark.parametrize("target", RISCV)
GCC = needs("riscv64-unknown-elf-gcc")


def slow(*values, marks=()):
    return pytest.param(*values, marks=[pytest.mark.slow, *marks])


def seeds(quick, total):
    return pytest.mark.parametrize("seed", [*range(quick), *map(slow, range(quick, total))])


def built(folder, target, **keys):
    job = checked_job(spec_from_mapping({"name": "f", **keys}), target)
    for name, text in build_files(job, Options(0.1, check=False, selftest=True)).files.items():
        (folder / name).write_text(text)
    return folder


def test_they_are_built_only_when_asked_for():
    assert not set(RISCV) & set(spec_from_mapping({"name": "f", "prime": "2^61 - 1"}).targets)


@seeds(2, 200)
@pytest.mark.sampled(2)
def test_random_primes_and_schedules(tmp_path, seed):
    rng = random.Random(seed)
    job = random_job(rng, (RISCV[seed % 2], {}), most_limbs=5 if seed < 120 else 14)
    check_directory(write_files(tmp_path, random_compilation(job, rng)))
    assert_kernels_proved(tmp_path)


@seeds(2, 100)
def test_random_formulas(tmp_path, seed):
    rng = random.Random(seed)
    job = random_formula_job(rng, (RISCV[seed % 2], {}))
    check_directory(write_files(tmp_path, random_formula_compilation(job, rng)))
    assert_kernels_proved(tmp_path)


@pytest.mark.slow
@both
@pytest.mark.parametrize("name", bundled_names("."))
def test_bundled_specs(tmp_path, name, target):
    check_directory(write_files(tmp_path, compile_job(checked_job(load_spec(name), target))))
    assert prove_directory(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "bits"), [("riscv32", 2048), ("riscv64", 4096)])
def test_the_largest_prime(tmp_path, target, bits):
    prime = int(gmpy2.next_prime(random.Random(bits).getrandbits(bits) | (1 << (bits - 1))))
    spec = spec_from_mapping({"name": "f", "prime": hex(prime), "kernels": ["add", "sub", "mul", "sqr"]})
    check_directory(write_files(tmp_path, compile_job(checked_job(spec, target), effort=0.01)))
    assert_kernels_proved(tmp_path)


@both
def test_the_modelled_cycles_are_the_instructions_that_run(tmp_path, target):
    folder = generate(tmp_path, target)
    manifest, machine = manifest_of(folder), open_machine(assemble(folder / "f.S", target))
    zeros = machine.allocate(2 * manifest.element_bytes)
    for name, kernel in manifest.kernels.items():
        arguments = [zeros if argument.elements else 0 for argument in manifest.signature(name).arguments]
        assert machine.call(kernel.symbol, *arguments).cycles == kernel.cycles, name


@pytest.mark.slow
@both
def test_a_frame_beyond_the_reach_of_an_offset(tmp_path, target):
    count = 140 if target == "riscv32" else 70
    body = ["T0 = X + Y", *(f"T{n} = T{n - 1}^2 + X" for n in range(1, count)), f"U{count - 1} = T{count - 1}"]
    body += [*(f"U{n} = U{n + 1}*T{n}" for n in reversed(range(count - 1))), "R = U0"]
    formula = {"out": ["R"], "in": ["X", "Y"], "body": "\n".join(body)}
    prime = "2^127 - 1" if target == "riscv32" else "2^255 - 19"
    spec = spec_from_mapping(
        {"name": "f", "prime": prime, "kernels": ["mul", "sqr", "add"], "formulas": {"g": formula}}
    )
    compilation = compile_job(checked_job(spec, target), effort=0.01)
    write_files(tmp_path, compilation)
    assert manifest_of(tmp_path).kernels["g"].stack > 2048
    check_directory(tmp_path)
    assert_kernels_proved(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"sltu (\w+), t6, (\w+)", r"sltu \1, \2, t6"),
        (r"sltu (\w+), t6, \w+", r"addi \1, zero, 0"),
        (r"\bmulhu\b", "mulh"),
        (r"add t6, t6,", "sub t6, t6,"),
        (r"(%pcrel_hi\(\S+)\+0\)", r"\1+8)"),
    ],
)
def test_both_judges_refuse_a_seeded_fault(tmp_path, pattern, replacement):
    folder = generate(tmp_path, "riscv64", kernels=("mul",))
    edit(folder, "mul", pattern, replacement)
    assert "is not proved" in Prover(folder, manifest_of(folder)).failure("mul")
    with pytest.raises(CheckError):
        check_directory(folder)


@pytest.mark.parametrize(
    ("pattern", "replacement", "reason"),
    [
        (r"^    ret$", "    mv t0, gp\n    addi gp, zero, 0\n    mv gp, t0\n    ret", "it writes gp"),
        (r"^    ret$", "    beq t0, t1, 1f\n1:  ret", "branch may depend"),
        (r"^(    auipc (\w+),.*)$", r"\1\n    xori \2, \2, 0", "upper bits"),
        (r"^    \.cfi_startproc$", r"\g<0>\n    .option relax", "linker"),
    ],
)
def test_the_prover_refuses_what_only_a_test_would_pass(tmp_path, pattern, replacement, reason):
    folder = generate(tmp_path, "riscv64", kernels=("mul",))
    edit(folder, "mul", pattern, replacement)
    assert re.search(reason, Prover(folder, manifest_of(folder)).failure("mul"))


@GCC
@both
def test_gnu_as_gives_the_same_code(tmp_path, target):
    source = generate(tmp_path, target) / "f.S"
    assert assemble(source, target, toolchain="gcc").sections == assemble(source, target).sections


@both
@pytest.mark.parametrize(
    ("toolchain", "optimization"),
    [
        ("clang", "-O2"),
        *(slow("clang", level) for level in ("-O0", "-O1", "-O3", "-Os", "-Oz")),
        *(slow("gcc", level, marks=[GCC]) for level in ("-O0", "-O1", "-O2", "-O3", "-Os")),
    ],
)
@pytest.mark.sampled(2)
def test_helpers_are_right_and_have_one_trace(tmp_path, target, toolchain, optimization):
    folder = built(tmp_path, target, prime="2^89 - 1", nonresidue=3)
    assert check_helpers(folder, toolchain=toolchain, optimization=optimization) == [*HELPERS, "mul_many"]
    sources = [folder / name for name in ("f.c", "f.S", "f_selftest.c")]
    image = link(sources, target, toolchain=toolchain, flags=[optimization], keep=["f_selftest"])
    assert open_machine(image).call("f_selftest", 0).result == 0


@both
@pytest.mark.parametrize("name", [slow(name) for name in NAMES])
def test_protocols_give_the_host_s_bytes(name, target):
    for call in exchange(session(name, target), 7, random.Random(2)):
        assert session(name).call(call.function, *call.inputs, seed=8).output == call.outcome.output


def test_a_word_that_gains_and_then_loses_one_constant_is_proved():
    spec = {"prime": "2^107 - 1", "kernels": [], "formulas": {"g": {"out": ["r"], "in": ["x"], "body": "r = x - 1"}}}
    compiled = compile_for_target(spec_from_mapping({"name": "f", **spec}).job("riscv32"), effort=0.1)
    assert emit_files(compiled, Options(prove=True)).manifest.kernels["g"].proved


@both
def test_the_referee_counts_the_same_instructions(tmp_path, target):
    if not (referee := SHARED / "referee" / "riscv_instructions.py").is_file():
        pytest.skip("the outside referee is not in ../shared/")
    folder, program = generate(tmp_path, target), tmp_path / "f.elf"
    (folder / "f.o").write_bytes(assemble_object(folder / "f.S", target))
    run_tool([zig(), "ld.lld", "--entry=f_mul", folder / "f.o", "-o", program], "the kernels")
    counted = subprocess.check_output([sys.executable, referee, program, "f_mul", "f_sqr"], text=True).split()[1::2]
    assert [*map(int, counted)] == [manifest_of(folder).kernels[name].cycles for name in ("mul", "sqr")]
