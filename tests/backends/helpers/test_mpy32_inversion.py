"""The MSP430X's divsteps, whose inline assembly only the emulator can run."""

from dataclasses import replace
from random import Random

import gmpy2
import pytest

from fpgen.backends.emit.c_files import render_c_files
from fpgen.driver.pipeline import Options, build_files
from fpgen.judge.emulate import link, open_machine
from fpgen.spec import spec_from_mapping
from tests.schemes.c_layer_builds import EFFORT, STRICT, write

# On each side of the lengths at which f, d or the batches without a reduction gain one.
QUICK_BITS = [33, 83, 92, 95, 96]
LONG_BITS = [*range(34, 128), 211, 212, 223, 224, 255, 256, 272, 448, 511, 512, 521, 751, 1024]


def inverter(directory, prime, flags=("-O2",), **keys):
    """`inv` on numbers, and its trace. The field's `mul` is said to be slow, so that any prime gets divsteps."""
    spec = spec_from_mapping({"name": "f", "prime": hex(prime), "kernels": ["mul"], **keys})
    built = build_files(spec.job("msp430x"), Options(effort=EFFORT, check=False))
    field = built.manifest
    slowed = replace(field, kernels={"mul": replace(field.kernels["mul"], cycles=10**6)})
    write(built.files | render_c_files(slowed, ""), directory)
    image = link([directory / "f.c", directory / "f.S"], "msp430x", flags=[*flags, *STRICT], keep=["f_inv"])
    machine = open_machine(image)
    a = machine.allocate(field.element_bytes)

    def invert(stored):
        machine.write(a, stored.to_bytes(field.element_bytes, "little"))
        trace = machine.call("f_inv", a, a).trace
        result = int.from_bytes(machine.read(a, field.element_bytes), "little")
        assert result < field.bound and result % prime == pow(stored, prime - 2, prime) * field.radix**2 % prime
        return trace

    return invert, field, "fpgen_combine_in_f" in image.symbols


@pytest.mark.parametrize("bits", [*QUICK_BITS, *(pytest.param(bits, marks=pytest.mark.slow) for bits in LONG_BITS)])
def test_divsteps_invert_with_one_trace(bits, tmp_path):
    draw = Random(bits)
    prime = int(gmpy2.next_prime(1 << (bits - 1)) if bits % 3 == 0 else gmpy2.prev_prime(1 << bits))
    keys = [{"range": "lazy"}, {"radix": f"2^{bits + -bits % 64}"}][bits % 2]
    invert, field, has_divsteps = inverter(tmp_path, prime, **keys)
    edges = [0, 1, prime - 1, field.bound - 1, *(1 << k for k in range(1, bits - 1, 5))]
    assert has_divsteps and len({invert(a) for a in (*edges, *(draw.randrange(prime) for _ in range(100)))}) == 1


@pytest.mark.parametrize("flag", ["-O0", "-Os", "-Oz", "-DFPGEN_INV_BY_CHAIN"])
def test_other_builds_invert_too(flag, tmp_path):
    invert, _, has_divsteps = inverter(tmp_path, 2**89 - 1, [flag])
    assert has_divsteps == flag.startswith("-O") and len({invert(a) for a in (0, 1, 3**50, 2**89 - 2)}) == 1
