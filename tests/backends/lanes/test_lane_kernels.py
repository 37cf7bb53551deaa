"""Lane kernels of any prime and formula are right, and proved."""

import re

import pytest

from fpgen.backends.lanes.kernels import compile_kernel
from fpgen.base.errors import InputError
from fpgen.base.resources import SPECS
from fpgen.compiler.field import Field
from fpgen.contract.kernels import KERNELS
from fpgen.contract.lanes import lane_kernels
from fpgen.spec import load_spec, spec_from_mapping
from tests.backends.lanes.lane_builds import assert_lanes_right, lane_folder, random_keys

slow = pytest.mark.slow
LONG_CHAINS = {
    "doublings": "r = a\n" + "r = r + r - b\nt = r*b\nr = r + t\n" * 3 + "r = r + r + a\nb = b - r\n" * 80,
    "large factors": "r = a\n" + "r = (2^51 + 1)*r - (2^40 - 3)*b\nb = b + r\n" * 4 + "r = r/3 + b/16",
    "many products": "r = a*b\n" + "a = a + b\nb = b + a\nr = 31*r - a*b\nt = r*a\nr = r + 3*t\n" * 8,
}


@pytest.mark.parametrize("seed", [*range(2), *(pytest.param(seed, marks=slow) for seed in range(2, 240))])
def test_a_random_field(tmp_path, seed):
    assert_lanes_right(lane_folder(tmp_path, **random_keys(seed, 2 if seed < 2 else 20 if seed % 12 == 0 else 5)))


@slow
@pytest.mark.parametrize("name", sorted(path.stem for path in SPECS.glob("*.yaml")))
def test_a_bundled_spec(tmp_path, name):
    keys = load_spec(name).job("x86_64").as_spec() | {"name": "f", "formulas": {"butterfly": "butterfly"}}
    assert_lanes_right(lane_folder(tmp_path, **keys))


@slow
@pytest.mark.parametrize("prime", ["3", "2^61 - 1", "2^102 - 33", "2^255 - 19", "2^521 - 1"])
@pytest.mark.parametrize("body", LONG_CHAINS)
def test_words_do_not_overflow(tmp_path, prime, body):
    if prime == "3" and "/3" in LONG_CHAINS[body]:
        prime = "5"
    formula = {"out": ["r"], "in": ["a", "b"], "body": LONG_CHAINS[body]}
    assert_lanes_right(lane_folder(tmp_path, prime=prime, kernels=[], formulas={"g": formula}))


@slow
def test_a_formula_with_a_frame_of_several_pages(tmp_path):
    keys = load_spec("bls12_381").job("x86_64").as_spec() | {"name": "f", "kernels": [], "constants": {"xi": [1, 1]}}
    folder = lane_folder(tmp_path, **keys | {"formulas": {"fp12_mul": "fp12_mul"}})
    assert re.search(r"movq \$0, -8192\(%rsp\)", (folder / "f.S").read_text())
    assert_lanes_right(folder)


@pytest.mark.parametrize(("name", "limbs", "row"), [("bn254", 5, 10), ("p25519", 5, 4), ("p256", 5, 6)])
def test_sparse_limbs_of_the_prime_cost_nothing(name, limbs, row):
    prime = load_spec(name).prime
    kernel = lane_kernels({"mul": KERNELS["mul"]})["x8_mul"]
    routine = compile_kernel("x8_mul", kernel, Field(prime, 64, 64, "montgomery", prime), "")
    assert routine.products == 2 * limbs**2 + limbs * row


def formula(name="g", operand="a", body=None):
    return {"formulas": {name: {"out": ["r"], "in": [operand], "body": body or f"r = {operand}^2"}}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"lanes": 4}, "`lanes` cannot be '4'; use 8 for AVX-512 IFMA, or 1"),
        ({"prime": "2^1279 - 1"}, "up to 1,024 bits, and this has 1,279"),
        (formula("load"), "two things would be named x8_load"),
        (formula() | {"constants": {"g_many": 1}}, "two things would be named g_many"),
        (formula(operand="count"), "g_many has an argument `count` of its own"),
        (formula(body="r = a\n" + "r = r*a\n" * 420) | {"prime": "2^521 - 1"}, "420 products in F_p.* is 413; split"),
    ],
)
def test_what_lanes_refuse(keys, message):
    with pytest.raises(InputError, match=message):
        spec_from_mapping({"name": "f", "prime": "2^127 - 1", "lanes": 8} | keys).job("x86_64")


def test_only_x86_64_has_lanes():
    spec = spec_from_mapping({"name": "f", "prime": "2^1279 - 1", "lanes": "8"})
    assert not spec.job("aarch64").has_lanes
    with pytest.raises(InputError, match="aarch64 has no lanes; move `lanes` under the target x86_64"):
        spec_from_mapping({"name": "f", "prime": "2^127 - 1", "targets": {"aarch64": {"lanes": 8}}}).job("aarch64")
