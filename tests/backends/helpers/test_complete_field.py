"""What lets a field replace a library's: its powers, constants, pinned radix and F_p^2, and that each is judged."""

import json
import struct
from functools import cache
from random import Random

import pytest

from fpgen.backends.jobs import checked_job
from fpgen.base.errors import CheckError, InputError
from fpgen.contract.helpers import HELPERS
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.driver.pipeline import Options, build_files
from fpgen.judge.check import check_helpers
from fpgen.judge.emulate import link, open_machine
from fpgen.spec import TARGETS, load_spec, spec_from_mapping
from tests.schemes.c_layer_builds import EFFORT, STRICT, need, needs_host, run, write

KEYS = {"constants": {"c": "1/5", "xi": [1, 2]}, "powers": {"e": "(p - 1)/2", "nil": 0, "back": -2}}

STRUCT = """
#include "f.h"
typedef struct { f_element re, im; } pair;
pair x = {{3}, {4}}, y, z;
f_element several[2], inverses[2];
int main(void)
{
    f_fp2_inv(y.re, x.re);
    f_fp2_mul(z.re, y.re, x.re);
    f_batch_inv(inverses, several, 2);
    if (!f_equal(z.re, f_one) || !f_is_zero(z.im))
        return 1;
    f_fp2_mul(z.re, x.re, x.re);
    if (!f_fp2_is_square(z.re) || f_fp2_sqrt(y.re, z.re))
        return 2;
    f_fp2_mul(y.re, y.re, y.re);
    return !f_fp2_equal(y.re, z.re);
}
"""


def job(target, **keys):
    return checked_job(spec_from_mapping({"name": "f", "prime": "2^61 - 1", **keys}), target)


@cache
def files(target, prime="2^61 - 1", kernels=("add", "mul"), **keys):
    chosen = job(target, prime=prime, kernels=list(kernels), **KEYS, **keys)
    return build_files(chosen, Options(EFFORT, check=False, selftest=True)).files


@pytest.mark.parametrize(
    ("target", "prime", "keys"),
    [
        ("x86_64", "2^64 - 2^32 + 1", {"nonresidue": 7}),
        ("aarch64", "251", {"range": "lazy"}),
        ("arm-thumb2", "2^89 - 1", {"nonresidue": 3, "optimize": "size"}),
        ("msp430x", "65537", {"nonresidue": 3, "range": "lazy", "radix": "2^64"}),
    ],
)
@pytest.mark.sampled(2)
def test_every_helper_is_right_and_in_the_selftest(target, prime, keys, tmp_path):
    kernels = ("add", "mul", "half", "mul_small", "select", "cswap", "fp2_mul")
    folder = write(files(target, prime, kernels, **keys), tmp_path)
    assert set(check_helpers(folder)) | {"zero"} == {*HELPERS, *KEYS["powers"], "mul_many"}
    tested = {*HELPERS, "e", "xi", "one"} - {"wipe_stack"}
    assert all(f'CHECK("{name}"' in (folder / "f_selftest.c").read_text() for name in tested)
    sources = [folder / name for name in ("f.c", "f.S", "f_selftest.c")]
    image = link(sources, target, flags=["-O1", *STRICT, "-DFPGEN_NO_COUNTER"], keep=["f_selftest"])
    assert open_machine(image).call("f_selftest", 0).result == 0


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("f_c[F_LIMBS] = {\n    0x", "f_c[F_LIMBS] = {\n    1 + 0x", "f_c is not a constant with the value"),
        ("return decode(r, bytes, 1)", "return decode(r, bytes, 0)", "f_from_be_bytes: wrong"),
        ("take(&inverse, &zero, is_zero);", "(void)is_zero;", "f_batch_inv: wrong result"),
        ("take(&factor, entry, zero_mask(distance));", "if (!distance) factor = *entry;", "f_pow: it is not constant"),
        ("f_add(norm, norm, t);", "", "f_fp2_is_square: wrong answer"),
    ],
)
def test_verify_finds_a_seeded_fault(right, wrong, message, tmp_path):
    built = files("arm-thumb2")
    assert right in built["f.c"]
    with pytest.raises(CheckError, match=message):
        check_helpers(write(built | {"f.c": built["f.c"].replace(right, wrong)}, tmp_path))


def test_a_helper_cannot_be_taken_off_the_manifest(tmp_path):
    manifest = Manifest.load(write(files("arm-thumb2"), tmp_path) / FILE_NAME)
    manifest.helpers.remove("pow")
    manifest.save(tmp_path / FILE_NAME)
    with pytest.raises(CheckError, match="f_pow, which the manifest does not list"):
        check_helpers(tmp_path)


@needs_host
def test_a_struct_of_two_elements_passes_under_lto(tmp_path):
    need("gcc")
    write(files("x86_64", kernels=("add", "mul", "fp2_mul")) | {"main.c": STRUCT}, tmp_path)
    run("gcc", "-O3", "-flto", *STRICT, "-Wstringop-overflow=4", "main.c", "f.c", "f.S", cwd=tmp_path)
    run(tmp_path / "a.out")


@pytest.mark.parametrize("target", ["arm-thumb2", "x86_64"])
def test_batch_inv_works_in_place_for_any_count(target, tmp_path):
    folder, p, draw = write(files(target, radix=1), tmp_path), 2**61 - 1, Random(0)
    machine = open_machine(link([folder / "f.c", folder / "f.S"], target, keep=["f_batch_inv"]))
    array = machine.allocate(8 * 601)
    for count in (0, 1, 2, 15, 16, 17, 32, 255, 256, 257, 600):
        numbers = [draw.choice([0, 1, draw.randrange(p)]) for _ in range(601)]
        machine.write(array, struct.pack("<601Q", *numbers))
        machine.call("f_batch_inv", array, array, count)
        expected = [pow(x, p - 2, p) for x in numbers[:count]] + numbers[count:]
        assert list(struct.unpack("<601Q", machine.read(array, 8 * 601))) == expected


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sampled(2)
def test_a_pinned_radix_gives_the_same_bytes_everywhere(target, tmp_path):
    folder = write(files(target, "2^89 - 1", ("mul",), radix="2^128"), tmp_path)
    image = link([folder / "f.c", folder / "f.S"], target, keep=["f_one"])
    assert image.constant(image.symbols["f_one"], image.sizes["f_one"]) == (1 << 39).to_bytes(16, "little")


def test_radix_1_gives_plain_numbers_and_the_manifest_says_what_mul_small_takes():
    for target in ("arm-thumb2", "msp430x", "aarch64"):
        built = build_files(
            job(target, prime="0xd3a5c96b1d48e84f", radix=1, kernels=["mul_small"]), Options(EFFORT, prove=True)
        )
        document = json.loads(built.files[FILE_NAME])
        assert (document["radix"], document["small_bound"]) == ("0x1", hex(1 << 32))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"radix": 3}, "use 1, or a power of two"),
        ({"radix": "2^61"}, r"use 2\^64, or 1"),
        ({"radix": 1, "reduction": "montgomery"}, "montgomery reduction divides by the size of an element"),
        ({"radix": "2^64", "reduction": "barrett"}, "its radix is 1"),
        ({"powers": ["e"]}, "must map names to exponents"),
        ({"powers": {"inv": 3}}, "collides with the helper"),
        ({"powers": {"e": "p/2"}}, "exact|divi"),
        ({"powers": {"e": 3}, "constants": {"e": 1}}, "both named e"),
        ({"powers": {"e": 3}, "kernels": ["add"]}, "add it to `kernels`"),
        ({"optimize": "sise"}, "did you mean 'size'"),
        ({"optimize": "size", "karatsuba": 1}, "leave `karatsuba` at auto"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(InputError, match=message):
        job("x86_64", **keys)


def test_the_new_keys_survive_in_a_banners_spec():
    first = job("arm-thumb2", radix="2^64", optimize="size", **KEYS)
    assert spec_from_mapping(first.as_spec()).job("arm-thumb2") == first


@pytest.mark.parametrize(
    ("name", "curve"), [("p256", "prime256v1"), ("p384", "secp384r1"), ("p521", "secp521r1"), ("secp256k1",) * 2]
)
def test_the_scalar_fields_are_openssls(name, curve):
    need("openssl")
    text = run("openssl", "ecparam", "-name", curve, "-param_enc", "explicit", "-text", "-noout").stdout
    digits = "".join(text.partition("Order:")[2].partition("Cofactor")[0].replace(":", "").split())
    assert load_spec(f"{name}_scalar").prime == int(digits, 16)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["-DFPGEN_TEST_HELPERS"]])
def test_p751_and_its_selftest_fit_the_msp430x(flags, tmp_path):
    folder = write(
        build_files(checked_job(load_spec("p751"), "msp430x"), Options(check=False, selftest=True)).files, tmp_path
    )
    sources = [folder / name for name in ("p751.c", "p751.S", "p751_selftest.c")]
    image = link(sources, "msp430x", flags=["-O2", *flags], keep=["p751_selftest"])
    assert open_machine(image).call("p751_selftest", 0).result == 0
