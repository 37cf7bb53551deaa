"""Known answers, and what every protocol promises, on every target."""

from random import Random

import pytest

from fpgen.cli.measure.bench import exchange
from fpgen.explore.sidh_file import load_parameters
from fpgen.explore.sidh_model import public_key
from fpgen.explore.sidh_params import known_answer
from fpgen.schemes.catalogue import NAMES, SIDH_FILES
from fpgen.spec import TARGETS
from tests.schemes.c_layer_builds import TOY_SIDH, session, slow_if, toy_parameters, vectors

QUICK = ["x25519", "kummer1271", "sidh_odd", "ctidh_toy"]
LARGER_SIDH = ["sidh_p503", "sidh_p610", "sidh_p751"]
WITH_VECTORS = [name for name in NAMES if not name.startswith(("x", "ctidh"))]


def check_case(running, case, seed):
    case = {key: bytes.fromhex(value) for key, value in case.items()}
    if "secret" in case:
        calls = [("public", ["secret"], "public"), ("shared", ["secret", "peer"], "shared")]
    else:
        calls = [(f"public_{side}", [f"secret_{side}"], f"public_{side}") for side in "ab"]
        calls += [(f"shared_{own}", [f"secret_{own}", f"public_{peer}"], "shared") for own, peer in ("ab", "ba")]
    for function, inputs, expected in calls:
        outcome = running.call(function, *(case[key] for key in inputs), seed=seed)
        assert (outcome.status, outcome.output.hex()) == (0, case[expected].hex()), function


@pytest.mark.parametrize("name", [slow_if(name in LARGER_SIDH, name) for name in WITH_VECTORS])
def test_outside_vectors(name):
    for index, case in enumerate(vectors(name)["cases"]):
        check_case(session(name), case, seed=index if index or name == "csidh512" else None)


@pytest.mark.parametrize("name", ["sidh_p434", "csidh512", "ctidh512"])
@pytest.mark.sampled(3)
def test_full_sized_parties_agree(name):
    assert len(exchange(session(name), 1, Random(1))) >= 4


@pytest.mark.parametrize("name", TOY_SIDH)
@pytest.mark.sampled(3)
def test_sidh_on_any_parameters_agrees_with_the_model(name):
    for seed in range(20):
        check_case(session(name), known_answer(toy_parameters(name), Random(seed)), seed or None)


@pytest.mark.parametrize("name", [*TOY_SIDH, "sidh_p434"])
@pytest.mark.sampled(2)
def test_public_keys_where_the_ladder_meets_infinity(name):
    """The ladder is over 2^bits + secret. Bob's Q is real for p434, and takes a ladder of its own."""
    sides = (toy_parameters(name) if name in TOY_SIDH else load_parameters(SIDH_FILES[name])).sides
    for own, other in ("ab", "ba"):
        side = sides[own]
        order, top = side.degree**side.exponent, 1 << side.secret_bits
        for secret in {0, top - 1, -top % order % top, (-top - 1) % order % top}:
            outcome = session(name).call(f"public_{own}", secret.to_bytes(side.secret_bytes, "little"), seed=secret % 7)
            assert outcome.output == b"".join(x.to_bytes() for x in public_key(side, sides[other], secret))


def check_against_host(name, target):
    calls = exchange(session(name, target), 7, Random(2))
    for call in calls:
        assert session(name).call(call.function, *call.inputs, seed=8).output == call.outcome.output
    return calls


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", [slow_if(name != "x25519", name) for name in QUICK])
@pytest.mark.sampled(2)
def test_every_target_gives_the_same_bytes(name, target):
    check_against_host(name, target)


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", NAMES)
def test_every_protocol_runs_whole_on_every_target(name, target):
    calls = check_against_host(name, target)
    protocol = session(name).folder.protocol
    buffers = 2 * (protocol.key_bytes + protocol.shared_bytes + protocol.parties[1].secret_bytes)
    assert target != "msp430x" or max(call.outcome.stack for call in calls) + buffers <= 8192


@pytest.mark.parametrize("name", [*QUICK, "x448"])
@pytest.mark.sampled(2)
def test_a_source_that_fails_at_any_call_gives_an_error_and_zeros(name):
    running = session(name)
    for call in exchange(running, 1, Random(3)):
        good_fills = 0
        while (outcome := running.call(call.function, *call.inputs, seed=1, good_fills=good_fills)).status:
            assert not any(outcome.output)
            good_fills += 1
        assert good_fills > 0 and outcome.output == call.outcome.output


@pytest.mark.parametrize("name", ["kummer1271", "sidh_p434", "sidh_odd"])
def test_malformed_keys_give_an_error_and_zeros(name):
    running, draw = session(name), Random(4)
    size, prime = running.folder.protocol.key_bytes, running.folder.field.prime
    width = -(-prime.bit_length() // 8)
    for call in exchange(running, None, draw)[2:]:
        secret, key = call.inputs
        unreduced = (int.from_bytes(key[:width], "little") + prime).to_bytes(width, "little") + key[width:]
        in_range = b"".join(draw.randrange(prime).to_bytes(width, "little") for _ in range(size // width))
        for bad in (bytes(size), b"\xff" * size, unreduced, in_range, bytes([key[0] ^ 1]) + key[1:]):
            outcome = running.call(call.function, secret, bad)
            assert outcome.status != 0 and not any(outcome.output)


def test_sidh_refuses_a_key_meant_for_the_other_party():
    running = session("sidh_even")
    for call in exchange(running, None, Random(5))[:2]:
        assert running.call(call.function.replace("public", "shared"), *call.inputs, call.outcome.output).status != 0


def test_the_kummer_base_point_has_the_published_order():
    order = 0x3FFFFFFFFFFFFFFFCCB2967DF38AD6B2D3D8036065EAB00B88CF4B47BF3FA43
    running = session("kummer1271")
    at_zero, at_order, at_one, with_high_bits = (
        running.call("public", k.to_bytes(32, "little")).output for k in (0, order, 1, 1 + (31 << 251))
    )
    assert at_zero == at_order != at_one == with_high_bits


def test_kummer_refuses_keys_of_small_order():
    """The identity, and the three points of order 2 that have no zero coordinate."""
    p, theta = 2**127 - 1, (-11, 22, 19, 3)
    for flip in range(4):
        x, *others = (theta[index ^ flip] for index in range(4))
        key = b"".join((x * pow(other, -1, p) % p).to_bytes(16, "little") for other in others)
        for secret in (bytes([6] * 32), bytes([7] * 32)):
            outcome = session("kummer1271").call("shared", secret, key)
            assert outcome.status != 0 and not any(outcome.output)
