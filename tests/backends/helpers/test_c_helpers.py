"""The C helpers against Python integers, for every word size, over a `mul` that Python supplies.

The stand-in returns any representative below the bound, which real kernels do only now and then.
"""

import ctypes
import random
import shutil
import subprocess

import gmpy2
import pytest

from fpgen.backends.emit.c_files import render_c_files
from fpgen.compiler.helper_plan import divsteps_needed
from fpgen.contract.helpers import HELPERS, possible_helpers
from fpgen.contract.manifest import KernelRecord, Manifest
from tests.schemes.c_layer_builds import STRICT

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a host C compiler")

HOOK = """
#include "f.h"
void (*hook)(void *, const void *, const void *);
void f_mul(f_limb r[F_LIMBS], const f_limb a[F_LIMBS], const f_limb b[F_LIMBS]) { hook(r, a, b); }
"""
MACHINES = [("x86_64", 64), ("arm-thumb2", 32), ("msp430x", 32), ("msp430x", 16)]
PRIMES = [
    3,
    5,
    17,
    65537,
    2**31 - 1,
    2**60 - 93,
    2**62 - 57,
    2**64 - 2**32 + 1,
    2**224 - 2**96 + 1,
    2**255 - 19,
    2**256 - 2**32 - 977,
    2**394 * 5**154 + 1,
    2**372 * 3**239 - 1,
    2**1279 - 1,
]


def manifest(prime, target, limb_bits, lazy, montgomery, cycles, kernels=("mul",)):
    limbs = -(-prime.bit_length() // limb_bits)
    full = 1 << (limbs * limb_bits)
    bound = min(full, 5 * prime) if lazy else prime
    records = {kernel: KernelRecord(f"f_{kernel}", 0, 0, cycles) for kernel in kernels}
    radix = full if montgomery else 1
    helpers = possible_helpers(HELPERS, kernels, radix, prime % 4 == 3)
    return Manifest(
        "f",
        target,
        "x86-64",
        prime,
        limb_bits,
        limbs,
        radix,
        bound,
        bound**2,
        "",
        "",
        0x4C0,
        {},
        records,
        {},
        helpers=helpers,
    )


class Field:
    def __init__(self, field, folder, flags=()):
        self.field, self.size, self.random = field, field.element_bytes, random.Random(field.prime)
        for name, text in (render_c_files(field, "/* test */") | {"hook.c": HOOK}).items():
            (folder / name).write_text(text)
        command = ["cc", "-std=c99", *STRICT, "-O1", *flags, "-shared", "-fPIC", "f.c", "hook.c", "-o", "f.so"]
        subprocess.run(command, cwd=folder, check=True)
        self.library = ctypes.CDLL(str(folder / "f.so"))
        self.unscale = pow(field.radix, -1, field.prime)
        self.hook = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(self.multiply)
        ctypes.c_void_p.in_dll(self.library, "hook").value = ctypes.cast(self.hook, ctypes.c_void_p).value
        self.stray = False

    def multiply(self, r, a, b):
        ctypes.memmove(r, self.element(self.value(a) * self.value(b)), self.size)

    def element(self, value):
        p = self.field.prime
        least = value * self.field.radix % p
        stored = least + p * self.random.randrange(-(-(self.field.bound - least) // p))
        return ctypes.create_string_buffer(stored.to_bytes(self.size, "little"), self.size)

    def value(self, element):
        stored = int.from_bytes(ctypes.string_at(element, self.size), "little")
        self.stray |= stored >= self.field.bound
        return stored * self.unscale % self.field.prime


def check_helpers(f):
    p, c = f.field.prime, f.library
    size = -(-p.bit_length() // 8)
    edges = [0, 0, 1, 2, p - 1, p - 2, p // 2, f.unscale, p - f.unscale]
    for value in range(p) if p < 20 else [*edges, *(f.random.randrange(p) for _ in range(5))]:
        a, r, encoded = f.element(value), f.element(1), ctypes.create_string_buffer(size)
        c.f_to_bytes(encoded, a)
        assert encoded.raw == value.to_bytes(size, "little")
        assert c.f_from_bytes(r, encoded) == 0 and f.value(r) == value
        assert c.f_is_zero(a) == (value == 0)
        assert (c.f_equal(a, f.element(value)), c.f_equal(a, f.element(value + 1))) == (1, 0)
        c.f_inv(r, r)
        assert f.value(r) == pow(value, p - 2, p)
        is_square = gmpy2.legendre(value, p) >= 0
        assert c.f_is_square(a) == is_square
        assert (c.f_sqrt(a, a) == 0) == is_square
        assert f.value(a) ** 2 % p == (value if is_square else 0)
    for too_large in (p, 256**size - 1):
        r = f.element(1)
        assert c.f_from_bytes(r, too_large.to_bytes(size, "little")) != 0 and f.value(r) == 0
    assert not f.stray


@pytest.mark.parametrize(("target", "limb_bits"), MACHINES)
@pytest.mark.parametrize("prime", PRIMES, ids=lambda p: f"{p.bit_length()}-bits")
def test_helpers_agree_with_integers(prime, target, limb_bits, tmp_path):
    choice = random.Random(f"{prime} {target} {limb_bits}")
    field = manifest(prime, target, limb_bits, choice.random() < 0.6, choice.random() < 0.6, choice.choice([1, 9999]))
    check_helpers(Field(field, tmp_path))


@pytest.mark.slow
def test_a_prime_near_the_limit_with_a_huge_power_of_two(tmp_path):
    f = Field(manifest(3 * 2**3912 + 1, "aarch64", 64, True, True, 9999), tmp_path)
    value = f.random.randrange(f.field.prime)
    a = f.element(value * value)
    assert f.library.f_sqrt(a, a) == 0 and f.value(a) in (value, f.field.prime - value)
    f.library.f_inv(a, f.element(value))
    assert f.value(a) * value % f.field.prime == 1 and not f.stray


@pytest.mark.parametrize("prime", [65537, 2**255 - 19])
def test_a_compiler_without_128_bit_integers_gets_the_chain(prime, tmp_path):
    check_helpers(Field(manifest(prime, "x86_64", 64, True, True, 9999), tmp_path, ["-U__SIZEOF_INT128__"]))


@pytest.mark.parametrize(("target", "limb_bits"), MACHINES[:2])
@pytest.mark.parametrize("bits", [3, 28, 29, 30, 32, 58, 59, 60, 61, 64, 118, 120, 480, 512, 1984])
def test_divsteps_at_the_edges_of_digits(bits, target, limb_bits, tmp_path):
    prime = int(gmpy2.prev_prime(1 << bits))
    f = Field(manifest(prime, target, limb_bits, True, False, 10**6), tmp_path)
    assert "run_batch" in (tmp_path / "f.c").read_text()
    for value in [*(1 << k for k in range(0, bits, 7)), *(f.random.randrange(1, prime) for _ in range(500))]:
        a = f.element(value)
        f.library.f_inv(a, a)
        assert f.value(a) * value % prime == 1 and not f.stray


@pytest.mark.parametrize("bits", range(2, 10))
def test_the_bound_on_divsteps_holds_for_all_small_inputs(bits):
    for first_f in range(1, 1 << bits, 2):
        for first_g in range(first_f):
            delta, f, g = 0.5, first_f, first_g
            for _ in range(divsteps_needed(bits)):
                delta, f, g = (
                    (1 - delta, g, (g - f) // 2) if delta > 0 and g % 2 else (1 + delta, f, (g + g % 2 * f) // 2)
                )
            assert g == 0


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("montgomery", [False, True])
def test_without_mul_the_header_says_what_is_left_out(lazy, montgomery, tmp_path):
    files = render_c_files(manifest(2**255 - 19, "x86_64", 64, lazy, montgomery, 1, kernels=("add",)), "/* test */")
    assert "Left out" in files["f.h"] and "f_inv(" not in files["f.h"] and "f_equal(" in files["f.h"]
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    subprocess.run(["cc", "-std=c99", *STRICT, "-c", "f.c"], cwd=tmp_path, check=True)
