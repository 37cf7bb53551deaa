import json
import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest

from fpgen.base.errors import InputError
from fpgen.explore.sidh_file import load_parameters
from fpgen.explore.sidh_model import public_key, shared_value
from fpgen.explore.sidh_params import find_parameters, known_answer
from fpgen.spec import is_prime
from tests.explore.explore_cli import refusal, run

VECTORS = Path(__file__).resolve().parents[3] / "shared" / "vectors"
PAPER = ["186·2^258·3^161 − 1", "2·2^386·3^242 − 1", "353·2^514·3^323 − 1"]
SMALL = ["11", "23", "2^4*3^3-1", "2^13*3^7-1"]

PARI_CHECK = """
p = {prime}; i = ffgen(Mod(1, p) * (t^2 + 1), 'i); E = ellinit([0, 0, 0, 1, 0], i);
lift_x(x) = [x, ellordinate(E, x)[1]];
P = lift_x({xP}); Q = lift_x({xQ}); n = {order};
if (ellsub(E, P, Q)[1] != {xPminusQ}, Q = ellneg(E, Q));
print(ellorder(E, P, p + 1) == n, ellorder(E, Q, p + 1) == n, ellsub(E, P, Q)[1] == {xPminusQ}, \\
      fforder(ellweilpairing(E, P, Q, n), p + 1) == n);
"""


@pytest.fixture(scope="module", params=SMALL + PAPER)
def made(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("params") / "params.json"
    result = run("params", request.param, "--out", path)
    assert result.exit_code == 0 and "broken" in result.stdout
    return path


@pytest.mark.skipif(not shutil.which("gp"), reason="needs PARI/GP")
@pytest.mark.parametrize(("side", "degree"), [("a", 2), ("b", 3)])
@pytest.mark.sampled(3)
def test_pari_confirms_the_bases(made, side, degree):
    document = json.loads(made.read_text())
    points = {key: f"{int(x[0], 16)} + {int(x[1], 16)} * i" for key, x in document["generators"][side].items()}
    script = PARI_CHECK.format(prime=document["prime"], order=degree ** document["exponents"][side], **points)
    done = subprocess.run(["gp", "-q", "-f", "-s", "64M"], input=script, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "1111", done.stderr


def check_case(parameters, case):
    alice, bob = parameters.sides.values()
    secret_a, secret_b = (int.from_bytes(bytes.fromhex(case[f"secret_{side}"]), "little") for side in "ab")
    key = public_key(alice, bob, secret_a)
    assert b"".join(x.to_bytes() for x in key).hex() == case["public_a"]
    assert shared_value(bob, key, secret_b).to_bytes().hex() == case["shared"]


def test_both_parties_agree_on_the_files_case(made):
    check_case(load_parameters(made), json.loads(made.read_text())["cases"][0])


@pytest.mark.skipif(not VECTORS.is_dir(), reason="the outside vectors are not in ../shared")
@pytest.mark.parametrize("name", ["sidh_p434", "sidh_p610"])
def test_the_model_reproduces_the_outside_vectors(name):
    path = VECTORS / f"{name}.json"
    check_case(load_parameters(path), json.loads(path.read_text())["cases"][0])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: d.pop("curve"), "`curve` is missing"),
        (lambda d: d.update(curve="y^2 = x^3 + 6x^2 + x"), "not a basis"),
        (lambda d: d.update(curve="*/ oops"), "`curve` must read"),
        (lambda d: d.update(prime="2^127-1"), "b >= 1"),
        (lambda d: d.update(generators=[]), "`generators.a.xP.0` is missing"),
        (lambda d: d["secret_bits"].update(a=99), "from 1 to 13"),
        (lambda d: d["generators"]["b"].update(xP=d["generators"]["b"]["xQ"]), "3^7-torsion"),
        (lambda d: d["generators"].update(b=d["generators"]["a"]), "3^7-torsion"),
        (lambda d: d["generators"]["a"].update(xP=d["generators"]["a"]["xQ"], xQ=d["generators"]["a"]["xP"]), "(0, 0)"),
    ],
)
def test_a_spoiled_file_is_refused(spoil, message, tmp_path):
    path = tmp_path / "params.json"
    run("params", SMALL[-1], "--out", path)
    document = json.loads(path.read_text())
    spoil(document)
    path.write_text(json.dumps(document))
    with pytest.raises(InputError) as error:
        load_parameters(path)
    assert message in str(error.value) and str(path) in str(error.value)


def test_other_primes_are_refused_and_nothing_is_written(tmp_path):
    assert "f*2^a*3^b - 1" in refusal("params", "2^255-19", "--out", tmp_path / "x.json")
    assert "missing" in refusal("params", "2^250*3^159", "--out", tmp_path / "x.json")
    assert not list(tmp_path.iterdir())


def test_every_small_prime_of_the_shape_has_parameters():
    for prime in filter(is_prime, range(11, 700, 12)):
        parameters = find_parameters(prime, str(prime))
        for seed in range(4):
            check_case(parameters, known_answer(parameters, Random(seed)))
