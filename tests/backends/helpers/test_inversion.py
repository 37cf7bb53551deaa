"""`inv` and division by divsteps, at the lengths where a number gains a limb or the steps a batch."""

from dataclasses import replace
from random import Random

import gmpy2
import pytest

from fpgen.contract.machines.msp430x import MASKED_CYCLES
from fpgen.driver.pipeline import Options, build_files
from fpgen.judge.emulate import link, open_machine
from fpgen.spec import spec_from_mapping
from tests.schemes.c_layer_builds import EFFORT, STRICT, write

QUICK = [("x86_64", 190), ("aarch64", 191), ("riscv32", 94), ("arm-thumb2", 159), ("arm-thumb1", 96), ("msp430x", 127)]
TARGETS = [*(target for target, _ in QUICK), "riscv64", "c"]
LONG = [(target, bits) for target in TARGETS for bits in (161, 190, 191, 192, 193, 254, 255, 256, 381, 448, 521)]
LONG += [("msp430x", 1023), ("x86_64", 127), ("x86_64", 639), ("c", 639)]
CASES = [
    *((*one, False) for one in QUICK),
    *((*one, True) for one in (("arm-thumb2", 190), ("riscv32", 95), ("arm-thumb1", 127))),
    *(pytest.param(*one, is_tight, marks=pytest.mark.slow) for one in LONG for is_tight in (False, True)),
]


def tight(job):
    """With the inversion that `max_bytes` may take."""
    return replace(job, optimize="size", keeps_divsteps=True)


def built(target, prime, is_tight=False, **keys):
    spec = spec_from_mapping({"name": "f", "prime": hex(prime), "kernels": ["mul"], **keys})
    job = spec.job(target, "adx" if target == "x86_64" else None)
    return build_files(tight(job) if is_tight else job, Options(EFFORT, prove=True))


@pytest.mark.parametrize(("target", "bits", "is_tight"), CASES)
@pytest.mark.sampled(2)
def test_it_is_proved_and_inverts_with_one_trace(target, bits, is_tight, tmp_path):
    draw = Random(f"{target} {bits}")
    prime = int(
        gmpy2.next_prime(draw.getrandbits(bits - 2) + (3 << (bits - 2))) if bits % 3 else gmpy2.prev_prime(1 << bits)
    )
    made = built(target, prime, is_tight, **[{"range": "lazy"}, {"radix": f"2^{bits + -bits % 64}"}][bits % 2])
    field, (host, cpu) = made.manifest, made.manifest.hosts[0]
    assert "inv_combine" in made.files[field.kernel_file] and (field.helper_programs["inv"].proved or field.ir_proof)
    write(made.files, tmp_path)
    image = link([tmp_path / field.kernel_file], host, cpu=cpu, flags=["-O2", *STRICT], keep=["f_inv"])
    machine, traces = open_machine(image), set()
    a = machine.allocate(field.element_bytes)
    edges = [0, 1, prime - 1, field.bound - 1, field.bound - prime, *(1 << k for k in range(1, bits - 1, 13))]
    for stored in (*edges, *(draw.randrange(prime) for _ in range(20))):
        machine.write(a, stored.to_bytes(field.element_bytes, "little"))
        traces.add(machine.call("f_inv", a, a).trace)
        result = int.from_bytes(machine.read(a, field.element_bytes), "little")
        assert result < field.bound and result % prime == pow(stored, prime - 2, prime) * field.radix**2 % prime
    assert len(traces) == 1
    if target == "msp430x" and bits < 600:  # beyond that, one column of a product may take longer
        assert 0 < machine.cpu.longest_masked <= MASKED_CYCLES


@pytest.mark.parametrize(("kernels", "callee"), [(["mul", "add"], "fp2_inv"), ([], "inverse")])
def test_a_program_divides_by_the_same_inversion(kernels, callee):
    quotient = {"out": ["r"], "in": ["x", "y"], "body": "r = x/y"}
    formulas = {"over": quotient | {"over": "fp2"}, "own": {"out": ["r"], "in": ["a"], "body": "r = inv0(a)"}}
    field = built("riscv32", 2**107 - 1, kernels=kernels, formulas=formulas).manifest
    assert any(row.routine.startswith(callee) for row in field.kernels["over"].profile)
    assert "inv_divsteps" in field.routines and field.kernels["over"].cycles < 1.2 * field.kernels["own"].cycles
