"""The key `curve`, and `fpgen curve`."""

import json

import jsonschema
import pytest
import yaml
from click.testing import CliRunner

from fpgen.base.errors import InputError
from fpgen.base.resources import SPECS
from fpgen.cli import main
from fpgen.contract.curve import curve_from, square_roots
from fpgen.explore.curve_file import read_parameters
from fpgen.spec import bundled_names, load_spec, parse_spec, spec_from_mapping
from tests.schemes.c_layer_builds import need, run
from tests.schemes.small_curves import TINY
from tests.spec.test_spec_files import SCHEMA


def curve_of(name, **changes):
    spec = TINY.get(name) or yaml.safe_load((SPECS / "curves" / f"{name}.yaml").read_bytes())
    keys = {key: value for key, value in (spec["curve"] | changes).items() if value is not None}
    return spec_from_mapping(spec | {"curve": keys}).curve


@pytest.mark.parametrize("name", bundled_names("curves"))
def test_a_bundled_curve_is_strong_and_is_stored_whole(name):
    job = load_spec(name).job("msp430x")
    assert job.name == name and not job.curve.weaknesses()
    assert spec_from_mapping(job.as_spec()).job("msp430x") == job
    assert curve_from(job.curve.as_mapping(), job.prime) == job.curve
    jsonschema.validate(yaml.safe_load((SPECS / "curves" / f"{name}.yaml").read_bytes()), SCHEMA)


@pytest.mark.parametrize("name", TINY)
def test_the_reference_is_a_group(name):
    curve = curve_of(name)
    points = [*curve.points(), *[None] * (curve.identity is None)]
    assert len(points) == curve.order * curve.cofactor
    for p, q, r in zip(points, points[5:] + points[:5], reversed(points)):
        assert curve.contains(curve.add(p, q)) and curve.add(p, curve.negative(p)) == curve.identity
        assert curve.add(curve.add(p, q), r) == curve.add(p, curve.add(q, r))


@pytest.mark.parametrize("prime", [5, 7, 17, 97, 257])
def test_square_roots(prime):
    for square in range(prime):
        assert sorted(square_roots(square, prime)) == [x for x in range(prime) if x * x % prime == square]


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("k256", {"b": 0}, "singular"),
        ("k256", {"b": 5}, "not on the curve"),
        ("k256", {"order": "2^255 - 19"}, "does not have that order"),
        ("k256", {"order": "2^255"}, "not an odd prime"),
        ("k256", {"order": "2^4000 + 1"}, "Hasse"),
        ("k256", {"cofactor": 2}, "Hasse's bound rules out a cofactor of 2; set `cofactor: 1`"),
        ("k256", {"d": 1}, "no `d`"),
        ("k256", {"generator": 5}, "two coordinates"),
        ("k256", {"order": None}, "lacks `order`"),
        ("k256", {"model": "weierstras"}, "did you mean 'weierstrass'"),
        ("k256", {"hash": "md5"}, "unknown hash"),
        ("ed25519", {"cofactor": None}, "set `cofactor: 8`"),
        ("ed25519", {"d": 4}, "not complete, since d is a square"),
        ("ed25519", {"a": 2}, "not complete, since a is not a square"),
        ("ed25519", {"generator": [0, 1]}, "does not have that order"),
        ("ed25519", {"hash": "SHA-256"}, "use sha512"),
        ("montgomery", {"a": 2}, "singular"),
        ("cofactor", {"cofactor": 11}, "does not have `order` times `cofactor` points"),
    ],
)
def test_a_wrong_curve_is_refused(name, changes, message):
    with pytest.raises(InputError, match=rf"^spec:\d+: .*{message}"):
        curve_of(name, **changes)


def test_defaults():
    hashes = [curve_of(name, hash=None).hash for name in ("k256", "secp384r1", "secp521r1", "ed25519", "ed448")]
    assert hashes == ["sha256", "sha384", "sha512", "sha512", "shake256"]
    with pytest.raises(InputError, match="its own use for the name scalar_mul"):
        spec_from_mapping(TINY["prime"] | {"constants": {"scalar_mul": 1}}).job("c")


@pytest.mark.parametrize(
    ("name", "cause"), [("prime", "only 8 bits"), ("anomalous", "order is p"), ("prime", "degree")]
)
def test_a_weak_curve_is_named(name, cause):
    assert any(cause in weakness for weakness in curve_of(name).weaknesses())


def printed(path, *options):
    return CliRunner().invoke(main, ["curve", str(path), *options])


@pytest.mark.parametrize(
    "form",
    [[], ["-text", "-noout"], ["-text"], ["-conv_form", "compressed"], ["-text", "-noout", "-conv_form", "compressed"]],
)
@pytest.mark.parametrize(("theirs", "ours"), [("secp256k1", "k256"), ("secp521r1", "secp521r1")])
def test_openssl_s_parameters(theirs, ours, form, tmp_path):
    need("openssl")
    run("openssl", "ecparam", "-name", theirs, "-param_enc", "explicit", *form, "-out", tmp_path / "my-curve.pem")
    spec = parse_spec(printed(tmp_path / "my-curve.pem").stdout, "printed")
    assert (spec.name, spec.curve) == ("my_curve", load_spec(ours).curve)


@pytest.mark.parametrize("form", [[], ["-text", "-noout"]])
@pytest.mark.parametrize(
    ("options", "cause"), [("secp256k1", "only names"), ("sect163k1 -param_enc explicit", "prime field")]
)
def test_what_openssl_may_give_instead(options, cause, form, tmp_path):
    need("openssl")
    run("openssl", "ecparam", "-name", *options.split(), *form, "-out", tmp_path / "c")
    result = printed(tmp_path / "c")
    assert result.exit_code == 2 and cause in result.stderr


def test_sm2_has_a_pem_label_of_its_own(tmp_path):
    need("openssl")
    run("openssl", "ecparam", "-name", "SM2", "-param_enc", "explicit", "-out", tmp_path / "sm2.pem")
    assert read_parameters((tmp_path / "sm2.pem").read_text(), None)["prime"] == 2**256 - 2**224 - 2**96 + 2**64 - 1


def test_an_entry_of_std_curves(tmp_path):
    curve = load_spec("ed448").curve
    entry = {
        "name": "Ed448",
        "field": {"type": "Prime", "p": hex(curve.prime)},
        "form": "Edwards",
        "params": {"c": {"raw": "0x01"}, "d": {"raw": "-0x98a9"}},
        "generator": {key: {"raw": hex(value)} for key, value in zip("xy", curve.generator)},
        "order": hex(curve.order),
        "cofactor": "0x04",
    }
    path = tmp_path / "curves.json"
    path.write_text(json.dumps({"curves": [entry, entry | {"name": "wrong", "cofactor": "0x1"}]}))
    assert parse_spec(printed(path, "--name", "ed448").stdout, "printed").curve == curve
    assert "choose one with --name" in printed(path).stderr
    assert f"{path}: Hasse's bound" in printed(path, "--name", "wrong").stderr
