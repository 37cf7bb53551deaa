"""What compilers make of the C: no branch or address depends on a secret, and no secret stays on the stack."""

import subprocess
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from fpgen.cli.measure.session import EmulatedSession
from fpgen.judge.emulate import link, open_machine
from fpgen.schemes.catalogue import NAMES
from tests.schemes.c_layer_builds import CLANG, STRICT, field, folder, need, needs_host, run, session, slow_if, write

FAMILIES = ["x25519", "kummer1271", "sidh_odd", "ctidh_toy"]
LEVELS = ["-O0", "-O2", "-Os"]
GCC = {"arm-thumb2": "arm-none-eabi-gcc", "aarch64": "aarch64-linux-gnu-gcc", "x86_64": "x86_64-linux-gnu-gcc"}
SMALL_CHIPS = [("arm-thumb2", "gcc"), ("arm-thumb2", "clang"), ("msp430x", "clang")]
LARGE_CHIPS = [(target, toolchain) for target in ("aarch64", "x86_64") for toolchain in ("gcc", "clang")]
COMPILERS = [*SMALL_CHIPS, *(pytest.param(*pair, marks=pytest.mark.slow) for pair in LARGE_CHIPS)]
# CSIDH's time may depend on whether a random point is of use. Saying that it always is leaves only real leaks.
EVERY_POINT_SERVES = "-DFPGEN_DECLASSIFY(variable)=((variable) = 0)"
BRANCH = ("decode(p.x, p.z, peer);", "decode(p.x, p.z, peer); if (secret[9] & 1) fp_copy(p.z, p.x);")


def edited(built, old, new):
    source = built.sources[0]
    assert old in built.files[source]
    return replace(built, files=built.files | {source: built.files[source].replace(old, new)})


def observe(built, level, toolchain):
    """For each function, the distinct traces and the distinct stack contents over three secrets."""
    protocol, seen = built.protocol, []
    running = EmulatedSession(built, [level, EVERY_POINT_SERVES, *STRICT], toolchain)
    for party, other in dict.fromkeys([protocol.parties, protocol.parties[::-1]]):
        size = party.secret_bytes
        secrets = [bytes(size), b"\xff" * size, protocol.random_secret(party, Random(0))]
        key = session(protocol.name).call(f"public{other.suffix}", bytes([1] * other.secret_bytes), seed=1).output
        calls = [("public", []), ("keygen", [])] if protocol.batches else [("shared", [key])]
        for function, inputs in calls + [("public", [])] * bool(party.suffix):
            traces, stacks = set(), set()
            for seed, secret in enumerate(secrets):
                traces.add(running.call(function + party.suffix, secret, *inputs, seed=seed).trace)
                stacks.add(running.left_on_stack())
            seen.append((len(traces), len(stacks)))
    return seen


@pytest.mark.parametrize("level", [slow_if(level != "-O2", level) for level in LEVELS])
@pytest.mark.parametrize(("target", "toolchain"), COMPILERS)
@pytest.mark.parametrize("name", [slow_if(name != "x25519", name) for name in (*FAMILIES, "csidh_toy")])
def test_traces_and_stacks_do_not_depend_on_secrets(name, target, toolchain, level):
    need(*[GCC.get(target)] * (toolchain == "gcc"))
    assert set(observe(folder(name, target), level, toolchain)) == {(1, 1)}


@pytest.mark.slow
@pytest.mark.parametrize("target", ["arm-thumb2", "msp430x"])
@pytest.mark.parametrize("name", ["x448", "sidh_p434"])
def test_larger_fields_leave_nothing_either(name, target):
    assert set(observe(folder(name, target), "-O2", "clang")) == {(1, 1)}


def test_a_seeded_branch_and_a_missing_wipe_are_seen():
    built = folder("x25519", "msp430x")
    assert observe(edited(built, *BRANCH), "-O2", "clang")[0][0] > 1
    assert observe(edited(built, "(bytes) + FRAME_ALLOWANCE", "FRAME_ALLOWANCE"), "-O2", "clang")[0][1] > 1


@pytest.mark.parametrize("level", [*LEVELS, "-Oz"])
@pytest.mark.parametrize(("target", "toolchain"), COMPILERS)
@pytest.mark.sampled(2)
def test_helpers_need_no_library_and_keep_one_trace(target, toolchain, level, tmp_path):
    need(*[GCC.get(target)] * (toolchain == "gcc"))
    built = field("f", "(2^80 + 171)*2^12 + 1", target)
    sources = [write(built.files, tmp_path) / name for name in ("f.c", "f.S", "f_selftest.c")]
    image = link(sources, target, toolchain=toolchain, flags=[level, "-DFPGEN_NO_COUNTER", *STRICT])
    machine = open_machine(image)
    assert machine.call("f_selftest", 0).result == 0
    p, size = built.manifest.prime, built.manifest.element_bytes
    r, a = machine.allocate(size), machine.allocate(size)
    for helper in ("from_bytes", "to_bytes", "inv", "sqrt", "equal", "is_square", "is_zero"):
        traces = set()
        for value in (0, 1, p - 1, built.manifest.bound - 1, *range(p // 3, p // 3 + 4)):
            machine.write(a, value.to_bytes(size, "little"))
            machine.write(r, bytes(size))
            traces.add(machine.call(f"f_{helper}", *([a] if helper.startswith("is_") else [r, a])).trace)
        assert len(traces) == 1, helper


def compile_exchange(built, directory, compiler, *flags):
    protocol = built.protocol
    macros = {"PROTOCOL_SOURCE": f'"{built.sources[0]}"', "PUBLIC": protocol.key_bytes, "SHARED": protocol.shared_bytes}
    for side, party in zip("AB", protocol.parties):
        macros[f"SECRET_{side}"] = party.secret_bytes
        macros |= {f"{step.upper()}_{side}": f"{protocol.name}_{step}{party.suffix}" for step in ("public", "shared")}
    macros |= {"KEYGEN": f"{protocol.name}_keygen"} if protocol.batches else {}
    defines = [f"-D{macro}={value}" for macro, value in macros.items()]
    driver = Path(__file__).with_name("secrets_under_valgrind.c")
    run(
        compiler,
        *flags,
        *defines,
        "-I.",
        driver,
        *built.sources[1:],
        "-o",
        "exchange",
        cwd=write(built.files, directory),
    )
    return directory / "exchange"


def memcheck(built, directory, compiler, level):
    need("valgrind", compiler)
    program = compile_exchange(built, directory, compiler, level, "-DWITH_VALGRIND")
    return subprocess.run(["valgrind", "-q", "--error-exitcode=9", program], capture_output=True, text=True)


@needs_host
@pytest.mark.parametrize("compiler", ["gcc", CLANG])
@pytest.mark.parametrize(
    ("name", "level"),
    [
        slow_if(name not in FAMILIES or level != "-O2", name, level)
        for name in (*FAMILIES, "x448", "sidh_p434", "csidh512", "ctidh512")
        for level in LEVELS
    ],
)
@pytest.mark.sampled(3)
def test_memcheck_finds_no_use_of_a_secret(name, compiler, level, tmp_path):
    done = memcheck(folder(name, "x86_64"), tmp_path, compiler, level)
    assert done.returncode == 0, done.stderr


@needs_host
def test_memcheck_finds_a_seeded_branch(tmp_path):
    assert (
        "depends on uninitialised"
        in memcheck(edited(folder("x25519", "x86_64"), *BRANCH), tmp_path, "gcc", "-O2").stderr
    )


@needs_host
def test_memcheck_finds_a_chain_that_stops_at_its_secret_length(tmp_path):
    built = edited(folder("ctidh_toy", "x86_64"), "if (any == 1)", "if (bits == 1)")
    assert "depends on uninitialised" in memcheck(built, tmp_path, "gcc", "-O2").stderr


@needs_host
@pytest.mark.parametrize(
    "name",
    [slow_if(name not in FAMILIES, name) for name in sorted({*FAMILIES, *NAMES})],
)
@pytest.mark.sampled(2)
def test_sanitizers_find_nothing(name, tmp_path):
    need("gcc")
    flags = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-DFPGEN_FAULT_CHECK"]
    assert not run(compile_exchange(folder(name, "x86_64"), tmp_path, "gcc", *flags)).stderr


def test_the_fault_check_catches_a_fault_in_one_computation():
    glitch = "static int once = 1; if (once) { once = 0; point.y[0] ^= 4; }"
    built = edited(folder("kummer1271", "arm-thumb2"), "return encode(output", f"{glitch} return encode(output")
    secret = bytes(range(32))
    right = session("kummer1271").call("public", secret).output
    unchecked = EmulatedSession(built, watch_memory=False).call("public", secret)
    assert unchecked.status == 0 and unchecked.output != right
    checked = EmulatedSession(built, ["-O2", "-DFPGEN_FAULT_CHECK", *STRICT], watch_memory=False)
    struck, spared = checked.call("public", secret), checked.call("public", secret)
    assert struck.status != 0 and not any(struck.output)
    assert (spared.status, spared.output) == (0, right)


@pytest.mark.parametrize(
    ("target", "toolchain"), [("arm-thumb2", "gcc"), ("x86_64", "clang"), slow_if(True, "aarch64", "clang")]
)
def test_no_register_keeps_a_secret(target, toolchain):
    need(*[GCC[target]] * (toolchain == "gcc"))

    def registers_left(built):
        running, seen = EmulatedSession(built, ["-O2"], toolchain, watch_memory=False), set()
        for seed in range(2):
            running.call("shared", Random(seed).randbytes(32), bytes([9, *bytes(31)]))
            seen.add(tuple(map(running.machine.register, running.machine.convention.scratch)))
        return len(seen)

    built = folder("x25519", target)
    if target == "x86_64":  # so that one holds a secret for sure
        planted = '__asm__ volatile("movzbl %0, %%r11d" : : "m"(*output) : "r11"); volatile uint8_t keep'
        built = edited(built, "volatile uint8_t keep", planted)
    source = built.sources[1]
    assert registers_left(built) == 1
    uncleared = built.files[source].replace("    clear_registers();", "(void)clear_registers;")
    assert target != "x86_64" or registers_left(replace(built, files=built.files | {source: uncleared})) == 2
