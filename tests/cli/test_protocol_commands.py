import json
from dataclasses import replace
from random import Random
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from fpgen.base.errors import CheckError, InputError
from fpgen.cli import main
from fpgen.cli.measure.bench import as_text, bench_folder
from fpgen.cli.measure.leakage import THRESHOLD, assess
from fpgen.cli.measure.leakage_plot import draw_leakage
from fpgen.cli.measure.session import EmulatedSession, bytes_alone
from fpgen.driver.pipeline import Options
from fpgen.driver.protocol_folder import build_folder
from fpgen.schemes.catalogue import find_protocol
from fpgen.spec import TARGETS
from tests.schemes.c_layer_builds import folder, need, needs_host, run, session


def fpgen(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


@needs_host
@pytest.mark.slow
def test_from_a_prime_to_a_running_exchange(tmp_path):
    need("make", "cc")
    params, out = tmp_path / "toy.json", tmp_path / "toy"
    assert fpgen("params", "2^13*3^7-1", "--out", params).exit_code == 0
    result = fpgen("protocol", "sidh", "--params", params, "--name", "toy", "--target", "x86_64", "--out", out)
    assert result.exit_code == 0 and "broken" in result.stdout and "broken" in (out / "toy.h").read_text()
    assert "toy: Alice and Bob agree" in run("make", "run", cwd=out).stdout
    assert fpgen("verify", out).exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x-25519"], "did you mean 'x25519'"),
        (["sidh"], "needs --params"),
        (["sidh", "--params", "missing.json"], "missing.json: cannot read"),
        (["x25519", "--params", "any.json"], "drop --params"),
        (["x25519", "--name", "a; rm"], "not a C identifier"),
        (["x25519", "--optimize", "sise"], "did you mean 'size'"),
        (["x25519", "--cpu", "adx"], "belongs to the target x86_64"),
    ],
)
def test_bad_requests_write_nothing(arguments, message, tmp_path):
    result = fpgen("protocol", *arguments, "--target", "msp430x", "--out", tmp_path / "out")
    assert result.exit_code == 2 and message in result.stderr and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "target", "ceiling"),
    [
        ("x25519", "arm-thumb2", 3000),
        pytest.param("x448", "msp430x", 8000, marks=pytest.mark.slow),
        pytest.param("csidh512", "arm-thumb2", 9800, marks=pytest.mark.slow),
        pytest.param("sidh_p434", "arm-thumb2", 12_000, marks=pytest.mark.slow),
        pytest.param("sidh_p434", "msp430x", 19_000, marks=pytest.mark.slow),
    ],
)
def test_a_protocol_can_be_built_for_size(name, target, ceiling):
    small = build_folder(find_protocol(name), target, options=Options(check=False), optimize="size")
    running = EmulatedSession(small, watch_memory=False)
    assert running.code_bytes <= ceiling and "--optimize size" in small.files[f"{name}.c"]
    party = small.protocol.parties[0]
    call = f"public{party.suffix}", small.protocol.random_secret(party, Random(0))
    assert running.call(*call, seed=1).output == session(name).call(*call, seed=1).output


def test_a_users_own_makefile_is_not_overwritten(tmp_path):
    (tmp_path / "Makefile").write_text("mine")
    assert fpgen("protocol", "x25519", "--target", "x86_64", "--out", tmp_path).exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_sidh_too_large_for_the_ram_is_refused():
    too_wide = replace(folder("sidh_odd", "msp430x").field, limbs=48)
    with pytest.raises(InputError, match="bytes of RAM"):
        find_protocol("sidh_p751").constants(too_wide)


@pytest.mark.parametrize(
    "target", [pytest.param(one, marks=pytest.mark.slow) if one == "x86_64" else one for one in TARGETS]
)
@pytest.mark.sampled(3)
def test_bench_reports_every_function(target):
    result = json.loads(json.dumps(bench_folder(folder("sidh_odd", target))))
    rows = result["functions"]
    assert list(rows) == ["public_a", "public_b", "shared_a", "shared_b"]
    assert result["cycles"] == sum(row["cycles"] for row in rows.values()) and result["bytes"] > 1000
    assert all(0 < row["cycles"] < row["randomized_cycles"] and 200 < row["stack"] < 4000 for row in rows.values())
    assert "modelled" in as_text(result) and "broken" in as_text(result)


@pytest.mark.sampled(1)
@pytest.mark.slow
def test_bench_counts_both_parties_of_csidh():
    result = bench_folder(folder("csidh_toy", "aarch64"))
    public, shared, validate = (row["cycles"] for row in result["functions"].values())
    assert result["cycles"] == 2 * (public + shared) and 0 < validate < shared


def test_bench_refuses_to_time_a_wrong_exchange():
    built = folder("x25519", "msp430x")
    wrong = built.files["x25519.c"].replace("fp_mul(p.x, p.x, p.z);", "fp_add(p.x, p.x, p.z);")
    with pytest.raises(CheckError, match="disagree"):
        bench_folder(replace(built, files=built.files | {"x25519.c": wrong}))


@pytest.mark.sampled(1)
@pytest.mark.slow
def test_the_t_test_finds_the_leak_that_randomizing_removes():
    unprotected, randomized = (assess(folder("sidh_p434", "arm-thumb2"), 200, flag) for flag in (False, True))
    assert unprotected.peak > 4 * THRESHOLD and unprotected.leaking > len(unprotected.t) // 4
    assert randomized.leaking <= 3  # of some 20,000 samples, so chance allows a few
    plot = ElementTree.fromstring(draw_leakage("sidh_p434", 200, [unprotected, randomized]))
    assert "Simulated" in "".join(plot.itertext())


@pytest.mark.slow
def test_the_leakage_command(tmp_path):
    result = json.loads(fpgen("leakage", "x25519", "--traces", 500, "--out", tmp_path / "t.svg", "--json").stdout)
    assert result["simulated"] and result["unprotected"]["leaking"] > 20 * result["randomized"]["leaking"]
    assert (tmp_path / "t.svg").is_file()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target", "function", "cycles", "size"),
    [
        ("x25519", "arm-thumb2", "shared", 410_000, 10_000),
        ("sidh_p434", "arm-thumb2", None, 85_000_000, 30_000),
        ("sidh_p751", "arm-thumb2", None, 400_000_000, 43_500),
        ("x25519", "msp430x", "shared", 4_440_000, 19_000),  # 1.3% of these cycles keep interrupts out
        ("sidh_p751", "msp430x", None, 4_250_000_000, 48_500),
    ],
)
def test_modelled_cycles_and_bytes_stay_under_their_ceilings(name, target, function, cycles, size):
    result = bench_folder(built := build_folder(find_protocol(name), target), also_randomized=False)
    assert (result["functions"][function] if function else result)["cycles"] <= cycles
    assert (bytes_alone(built, function) if function else result["bytes"]) <= size
