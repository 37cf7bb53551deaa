"""The `c` target: right for any choices, and free of branches on secrets as GCC and clang compile it."""

import random
from functools import cache

import pytest
from click.testing import CliRunner

from fpgen.backends.c import compiler as portable
from fpgen.base.errors import CheckError
from fpgen.cli import main
from fpgen.cli.measure.bench import exchange
from fpgen.cli.measure.session import EmulatedSession
from fpgen.driver.pipeline import Options, build_files
from fpgen.driver.protocol_folder import build_folder
from fpgen.judge.check import check_directory, check_helpers
from fpgen.judge.check.harness import Harness
from fpgen.judge.check.kernels import check_kernel, machine_for
from fpgen.judge.emulate import link, open_machine
from fpgen.schemes.catalogue import find_protocol
from fpgen.spec import spec_from_mapping
from tests.backends.drawn import RandomChoices, random_job
from tests.compiler.drawn_formulas import random_formula
from tests.schemes.c_layer_builds import STRICT, need, session, write

slow = pytest.mark.slow
GCC = {"arm-thumb2": "arm-none-eabi-gcc", "aarch64": "aarch64-linux-gnu-gcc", "x86_64": "x86_64-linux-gnu-gcc"}
MACHINES = {
    "x86-64": ("x86_64", "x86-64", [], 64),
    "plain C on x86-64": ("x86_64", "x86-64", ["-DFPGEN_PLAIN_C"], 64),
    "AArch64": ("aarch64", None, [], 64),
    "Cortex-M4": ("arm-thumb2", None, [], 32),
    "Cortex-M0": ("arm-thumb2", None, ["-mcpu=cortex-m0"], 32),
}
PRIMES = ["2^127 - 1", "2^130 - 5", "(2^80 + 171)*2^12 + 1", "2^192 - 2^64 - 1"]


@cache
def built(prime, limb_bits):
    spec = {"name": "f", "prime": prime, "limb_bits": limb_bits, "formulas": {"butterfly": "butterfly"}}
    return build_files(spec_from_mapping(spec).job("c"), Options(check=False, selftest=True))


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=slow) for seed in range(2, 120))])
def test_any_choices_are_right(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    spec = random_job(rng, ("c", {"limb_bits": (64, 32)[seed % 2]}), most_limbs=3 if seed < 2 else 14).as_spec()
    over = rng.choice(["fp", "fp2"]) if int(spec["prime"], 0) % 4 == 3 else "fp"
    spec |= {"constants": {"c": 5}, "formulas": {"g": random_formula(rng, over)}}
    if spec["karatsuba"] in ("auto", 0):
        spec["optimize"] = rng.choice(["speed", "speed", "size"])

    def any_kernel(self, name):
        if name not in self._kernels:
            is_driver = name in self.request.drivers
            self._kernels[name] = self._written(name) if is_driver else self.candidate(name, RandomChoices(rng))
        return self._kernels[name]

    monkeypatch.setattr(portable.PortableCompiler, "best", any_kernel)
    files = build_files(spec_from_mapping(spec).job("c"), Options(check=False)).files
    check_directory(write(files, tmp_path))


def compilers():
    for prime in PRIMES:
        for machine in MACHINES:
            for toolchain in ("gcc", "clang"):
                for level in ("-O0", "-O1", "-O2", "-O3", "-Os"):
                    is_quick = prime == PRIMES[0] and level == "-O2" and machine in ("x86-64", "Cortex-M0")
                    yield pytest.param(prime, machine, toolchain, level, marks=[] if is_quick else slow)


@pytest.mark.parametrize(("prime", "machine", "toolchain", "level"), list(compilers()))
@pytest.mark.sampled(3)
def test_compiled_kernels_keep_one_trace_and_their_stack(prime, machine, toolchain, level, tmp_path):
    target, cpu, flags, limb_bits = MACHINES[machine]
    need(*[GCC.get(target)] * (toolchain == "gcc"))
    field = built(prime, limb_bits)
    sources = [write(field.files, tmp_path) / name for name in ("f.c", "f_selftest.c")]
    image = link(sources, target, cpu=cpu, toolchain=toolchain, flags=[level, *flags, *STRICT])
    assert machine_for(image, field.manifest).call("f_selftest", 0).result == 0
    harness = Harness(machine_for(image, field.manifest), field.manifest)
    for kernel in field.manifest.kernels:
        check_kernel(harness, kernel, 32)


def test_sixteen_bit_registers_keep_one_trace(tmp_path):
    spec = {"name": "f", "prime": "2^89 - 1", "limb_bits": 32, "kernels": ["add", "sub", "mul", "mul_small"]}
    field = build_files(spec_from_mapping(spec).job("c"), Options(check=False))
    symbols = ["f_from_bytes", *(record.symbol for record in field.manifest.kernels.values())]
    machine = open_machine(link([write(field.files, tmp_path) / "f.c"], "msp430x", keep=symbols))
    p, radix, draw = field.manifest.prime, field.manifest.radix, random.Random(0)
    r, a, b = (machine.allocate(12) for _ in "rab")
    traces = set()
    for x, y in [(0, 0), (p - 1, p - 1), (1, p - 1), *((draw.randrange(p), draw.randrange(p)) for _ in range(9))]:
        machine.write(a, x.to_bytes(12, "little"))
        machine.write(b, y.to_bytes(12, "little"))
        for kernel, expected in {"add": x + y, "sub": x - y, "mul": x * y * pow(radix, -1, p)}.items():
            traces.add(machine.call(f"f_{kernel}", r, a, b).trace)
            assert int.from_bytes(machine.read(r, 12), "little") == expected % p
        traces.add(machine.call("f_from_bytes", r, a).trace)
    assert len(traces) == 4


@slow
@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3", "-Os"])
@pytest.mark.parametrize("toolchain", ["gcc", "clang"])
@pytest.mark.parametrize("limb_bits", [64, 32])
def test_compiled_helpers_keep_one_trace(limb_bits, toolchain, level, tmp_path):
    need(*GCC.values())
    assert check_helpers(write(built(PRIMES[0], limb_bits).files, tmp_path), toolchain=toolchain, optimization=level)


@pytest.mark.parametrize(
    ("new", "complaint"),
    [("if (t0 & 1) *(volatile limb *)&r_[1] = 3;\nSTORE(r_[1],", "not constant time"), ("STORE(r_[1], 1 ^", "wrong")],
)
def test_a_seeded_fault_is_seen(new, complaint, tmp_path):
    files = built(PRIMES[0], 32).files
    head, found, tail = files["f.c"].partition("STORE(r_[1],")
    assert found
    with pytest.raises(CheckError, match=complaint):
        check_directory(write(files | {"f.c": head + new + tail}, tmp_path))


def test_it_is_never_marked_proved(tmp_path):
    field = built(PRIMES[0], 32)
    assert not any(name.endswith(".S") for name in field.files)
    result = CliRunner().invoke(main, ["prove", str(write(field.files, tmp_path))])
    assert result.exit_code == 1 and "cannot be proved" in result.output
    assert '"proved": true' not in (tmp_path / "manifest.json").read_text()


@slow
@pytest.mark.parametrize("limb_bits", [64, 32])
@pytest.mark.parametrize("name", ["x25519", "x448", "kummer1271", "sidh_p434"])
def test_protocols_agree_with_assembly_and_leave_nothing(name, limb_bits):
    need(*GCC.values())
    protocol, quick = find_protocol(name), Options(effort=0.05, check=False)
    party, folder = protocol.parties[0], build_folder(protocol, "c", limb_bits=limb_bits)
    secrets = [protocol.random_secret(party, random.Random(seed)) for seed in range(2)]
    reference = EmulatedSession(build_folder(protocol, "x86_64", options=quick), watch_memory=False)
    for toolchain, level in [("gcc", "-O2"), ("clang", "-O2"), *[("gcc", "-O0")] * (name == "kummer1271")]:
        emulated, seen = EmulatedSession(folder, [level, *STRICT], toolchain, watch_memory=name != "sidh_p434"), set()
        for secret in secrets:
            outcome = emulated.call(f"public{party.suffix}", secret, seed=1)
            assert outcome.output == reference.call(f"public{party.suffix}", secret, seed=2).output
            seen.add((outcome.trace, emulated.left_on_stack()))
        assert len(seen) == 1, (toolchain, level)


@slow
@pytest.mark.parametrize("limb_bits", [64, 32])
def test_csidh_gives_the_host_s_bytes(limb_bits):
    """Its trace depends on its random points, so only the results are compared."""
    folder = build_folder(find_protocol("csidh512"), "c", limb_bits=limb_bits)
    for call in exchange(EmulatedSession(folder, ["-O2", *STRICT], watch_memory=False), 7, random.Random(2)):
        assert session("csidh512").call(call.function, *call.inputs, seed=8).output == call.outcome.output
