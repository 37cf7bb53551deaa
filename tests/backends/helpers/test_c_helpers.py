"""The C helpers against Python integers, for every word size, over a `mul` and an `inv` that Python supplies.

The stand-in returns any representative below the bound, which real kernels do only now and then.
"""

import ctypes
import random
import shutil
import subprocess

import pytest

from fpgen.backends.emit.c_files import render_c_files
from fpgen.contract.helpers import HELPERS, possible_helpers
from fpgen.contract.manifest import KernelRecord, Manifest
from tests.schemes.c_layer_builds import STRICT

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a host C compiler")

HOOK = """
#include "f.h"
void (*hook)(void *, const void *, const void *);
void f_mul(f_limb r[F_LIMBS], const f_limb a[F_LIMBS], const f_limb b[F_LIMBS]) { hook(r, a, b); }
void f_inv(f_limb r[F_LIMBS], const f_limb a[F_LIMBS]) { hook(r, a, 0); }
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


def manifest(prime, target, limb_bits, lazy, montgomery, kernels=("mul",)):
    limbs = -(-prime.bit_length() // limb_bits)
    full = 1 << (limbs * limb_bits)
    bound = min(full, 5 * prime) if lazy else prime
    records = {kernel: KernelRecord(f"f_{kernel}", 0, 0, 1) for kernel in kernels}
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
    def __init__(self, field, folder):
        self.field, self.size, self.random = field, field.element_bytes, random.Random(field.prime)
        for name, text in (render_c_files(field, "/* test */") | {"hook.c": HOOK}).items():
            (folder / name).write_text(text)
        command = ["cc", "-std=c99", *STRICT, "-O1", "-shared", "-fPIC", "f.c", "hook.c", "-o", "f.so"]
        subprocess.run(command, cwd=folder, check=True)
        self.library = ctypes.CDLL(str(folder / "f.so"))
        self.unscale = pow(field.radix, -1, field.prime)
        self.hook = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(self.multiply)
        ctypes.c_void_p.in_dll(self.library, "hook").value = ctypes.cast(self.hook, ctypes.c_void_p).value
        self.stray = False

    def multiply(self, r, a, b):
        """With no b, it inverts."""
        p = self.field.prime
        ctypes.memmove(r, self.element(self.value(a) * self.value(b) if b else pow(self.value(a), p - 2, p)), self.size)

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
        c.f_batch_inv(r, a, ctypes.c_size_t(1))
        assert f.value(r) == pow(value, p - 2, p)
    for too_large in (p, 256**size - 1):
        r = f.element(1)
        assert c.f_from_bytes(r, too_large.to_bytes(size, "little")) != 0 and f.value(r) == 0
    assert not f.stray


@pytest.mark.parametrize(("target", "limb_bits"), MACHINES)
@pytest.mark.parametrize("prime", PRIMES, ids=lambda p: f"{p.bit_length()}-bits")
@pytest.mark.sampled(3)
def test_helpers_agree_with_integers(prime, target, limb_bits, tmp_path):
    choice = random.Random(f"{prime} {target} {limb_bits}")
    field = manifest(prime, target, limb_bits, choice.random() < 0.6, choice.random() < 0.6)
    check_helpers(Field(field, tmp_path))


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("montgomery", [False, True])
def test_without_mul_the_header_says_what_is_left_out(lazy, montgomery, tmp_path):
    files = render_c_files(manifest(2**255 - 19, "x86_64", 64, lazy, montgomery, kernels=("add",)), "/* test */")
    assert "Left out" in files["f.h"] and "f_inv(" not in files["f.h"] and "f_equal(" in files["f.h"]
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    subprocess.run(["cc", "-std=c99", *STRICT, "-c", "f.c"], cwd=tmp_path, check=True)
