"""The toolchain, and what the emulators refuse."""

import pytest

from fpgen.base.errors import CheckError, InputError
from fpgen.judge.emulate import Fault, Integer, assemble, link, open_machine
from fpgen.judge.emulate.native import NativeMachine, runs_natively, time_kernel
from tests.judge.judged import TARGETS, generate, manifest_of, needs

MPY, MAC, OP2, RESLO, SUMEXT = "&0x4c0", "&0x4c4", "&0x4c8", "&0x4ca", "&0x4ce"
WIDE_PRODUCT = "mov r12, &0x4d0; mov r13, &0x4d2; mov r14, &0x4e0; mov r15, &0x4e2"


def machine_of(tmp_path, target, body, defines=(), **options):
    source = tmp_path / "f.S"
    heading = ".syntax unified\n.thumb\n" if target == "arm-thumb2" else ""
    source.write_text(f"{heading}.text\n.globl f\nf:\n" + body.replace("; ", "\n") + "\n")
    cpu = "cortex-m4f" if target == "arm-thumb2" else None
    machine = open_machine(assemble(source, target, cpu=cpu, defines=defines), **options)
    machine.step_limit = 1000
    return machine


@needs("arm-none-eabi-gcc")
@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m4f"])
@pytest.mark.parametrize("prime", [None, "2^255 - 19"])
@pytest.mark.sampled(2)
def test_gcc_and_clang_give_the_same_bytes(tmp_path, cpu, prime):
    source = generate(tmp_path, "arm-thumb2", prime, cpu=cpu) / "f.S"
    by_gcc, by_clang = (assemble(source, "arm-thumb2", cpu=cpu, toolchain=name) for name in ("gcc", "clang"))
    assert by_gcc.elf != by_clang.elf
    assert by_gcc.sections == by_clang.sections


def test_no_compiler_is_needed_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert machine_of(tmp_path, "arm-thumb2", "subs r0, r0, r1; bx lr").call("f", 5, 7).result == -2
    with pytest.raises(InputError, match="arm-none-eabi-gcc is not installed"):
        assemble(tmp_path / "f.S", "arm-thumb2", toolchain="gcc")


def test_a_bad_instruction_is_reported_with_its_line(tmp_path):
    with pytest.raises(CheckError, match=r"f\.S:5"):
        machine_of(tmp_path, "aarch64", "nop; frobnicate x0")


@pytest.mark.parametrize("target", TARGETS)
def test_c_links_with_globals_and_memcpy(tmp_path, target):
    source = tmp_path / "count.c"
    source.write_text(
        "#include <string.h>\nstatic int calls;\n"
        "int f(char *to, const char *from, size_t size) { memcpy(to, from, size); return ++calls; }\n"
    )
    machine = open_machine(link([source], target))
    to, text = machine.allocate(11), machine.allocate(b"eleven long")
    runs = [machine.call("f", to, text, size) for size in (11, 11, 10)]
    assert machine.read(to, 11) == b"eleven long"
    assert [run.result for run in runs] == [1, 2, 3]
    assert runs[0].trace == runs[1].trace != runs[2].trace


@pytest.mark.parametrize(
    ("target", "body", "defines", "message"),
    [
        ("arm-thumb2", "vmov s16, r0; bx lr", (), "preserve s16"),
        ("arm-thumb2", "sub sp, #8; bx lr", (), "preserve sp"),
        ("arm-thumb2", "b f", (), "does not return"),
        ("aarch64", "mov x18, #0; ret", (), "preserve x18"),
        ("aarch64", "fmov d8, x0; ret", (), "preserve d8"),
        ("aarch64", "adr x0, f; str x0, [x0]; ret", (), "write-protected"),
        ("x86_64", "xor %esi, %esi; ret", ("FPGEN_WIN64_ABI",), "preserve rsi"),
        ("x86_64", "movhps (%rsp), %xmm6; ret", ("FPGEN_WIN64_ABI",), "preserve xmm6"),
        ("x86_64", "std; ret", (), "direction flag"),
        ("msp430x", "mov r4, r4; .word 0x0110", ("__MSP430X_LARGE__",), "preserve r4"),
        ("msp430x", "dint; ret", (), "mode bits"),
        ("msp430x", "mov &0x1c01, r12; ret", (), "odd address"),
        ("msp430x", "call #f", (), "does not return"),
        ("msp430x", "sub #0x2000, r1; ret", (), "overflows"),
        ("msp430x", f"mov r12, {MAC}; mov r13, {OP2}; ret", (), "not defined"),
        ("msp430x", f"{WIDE_PRODUCT}; mov {SUMEXT}, r12; ret", (), "before it is ready"),
        ("msp430x", f"{WIDE_PRODUCT}; mov r12, {MPY}; ret", (), "during a multiplication"),
    ],
)
def test_a_broken_rule_is_a_fault(tmp_path, target, body, defines, message):
    with pytest.raises(Fault, match=message):
        machine_of(tmp_path, target, body, defines).call("f")


@pytest.mark.parametrize(
    ("target", "defines"), [*((target, ()) for target in TARGETS), ("x86_64", ("FPGEN_WIN64_ABI",))]
)
def test_eight_arguments_arrive_where_a_c_compiler_looks_for_them(tmp_path, target, defines):
    source = tmp_path / "eight.c"
    source.write_text(
        f"{'__attribute__((ms_abi))' * bool(defines)} void f(char *r, char *a, char *b, char *c, char *d,"
        " unsigned x, char *e, unsigned y)"
        " { r[0] = *a, r[1] = *b, r[2] = *c, r[3] = *d, r[4] = x, r[5] = *e, r[6] = y; }"
    )
    image = link([source], target, defines=defines)
    is_native = runs_natively(target, None) and not defines
    for machine in [open_machine(image), *([NativeMachine(image)] if is_native else [])]:
        r, a, b, c, d, e = (machine.allocate(bytes([value] * 8)) for value in (0, 1, 2, 3, 4, 6))
        machine.call("f", r, a, b, c, d, Integer(5), e, Integer(7))
        assert list(machine.read(r, 7)) == [1, 2, 3, 4, 5, 6, 7]


def test_the_large_model_gives_a_pointer_two_words_of_the_stack_and_an_integer_one(tmp_path):
    body = "mov 8(r1), r12; add 10(r1), r12; add 6(r1), r12; .word 0x0110"
    machine = machine_of(tmp_path, "msp430x", body, ("__MSP430X_LARGE__",))
    assert machine.call("f", 0, 0, 0, 0, 0x3_0000, Integer(20), Integer(100)).result == 123


def test_a_load_in_an_it_block_leaves_later_instructions_unconditional(tmp_path):
    callee = "g:; push {r4, lr}; cmp r0, r0; itt eq; moveq r0, #1; popeq {r4, pc}"
    machine = machine_of(
        tmp_path, "arm-thumb2", f"push {{lr}}; bl g; adds r0, #1; it ne; addne r0, #4; pop {{pc}}; {callee}"
    )
    assert machine.call("f").result == 6


def test_a_16_bit_multiplier_has_no_32_bit_registers(tmp_path):
    old_part = {"multiplier_bits": 16, "multiplier_base": 0x130}
    body = "mov r12, &0x130; mov r13, &0x138; mov &0x13c, r12; ret"
    assert machine_of(tmp_path, "msp430x", body, **old_part).call("f", 0x8000, 6).result == 3
    with pytest.raises(Fault, match="no such register"):
        machine_of(tmp_path, "msp430x", "mov r12, &0x140; ret", **old_part).call("f")


def test_baseline_x86_has_sse2(tmp_path):
    (tmp_path / "f.S").write_text(".text\n.globl f\nf: movq %rdi, %xmm0; paddq %xmm0, %xmm0; movq %xmm0, %rax; ret\n")
    assert open_machine(assemble(tmp_path / "f.S", "x86_64", cpu="x86-64")).call("f", 21).result == 42


def test_baseline_x86_has_no_mulx(tmp_path):
    image = assemble(generate(tmp_path, "x86_64") / "f.S", "x86_64", cpu="x86-64")
    machine = open_machine(image)
    with pytest.raises(Fault, match="Invalid instruction"):
        machine.call("f_mul", *(machine.allocate(64) for _ in range(3)))


@pytest.mark.skipif(not runs_natively("x86_64", "adx"), reason="the host is no x86-64 with ADX")
def test_every_kernel_can_be_timed_natively(tmp_path):
    folder = generate(tmp_path, "x86_64")
    manifest, image = manifest_of(folder), assemble(folder / "f.S", "x86_64")
    assert all(time_kernel(image, manifest, kernel, batches=1) > 0 for kernel in manifest.kernels)
