from random import Random

import pytest

from tests.schemes.c_layer_builds import session, vectors

TOY_PRIME = 4 * 3 * 5 * 7 * 11 * 17 - 1


def toy_key(a):
    return a.to_bytes(3, "little")


def test_validation_agrees_with_counting_points():
    running, p, draw = session("csidh_toy"), TOY_PRIME, Random(0)
    symbols = [0] + [-1] * (p - 1)
    for x in range(1, p):
        symbols[x * x % p] = 1
    protocol = running.folder.protocol
    secrets = [protocol.random_secret(protocol.parties[0], draw) for _ in range(10)]
    keys = [int.from_bytes(running.call("public", secret, seed=1).output, "little") for secret in secrets]
    for a in [0, *keys, *(draw.randrange(3, p - 2) for _ in range(25))]:
        supersingular = sum(symbols[((x + a) * x + 1) * x % p] for x in range(p)) == 0
        assert supersingular or a not in keys
        assert {running.call("validate", toy_key(a), seed=seed).status == 0 for seed in range(20)} == {supersingular}


def test_opposite_exponents_give_the_twist_and_undo_each_other():
    running, secret = session("csidh_toy"), [5, -5, 0, 1, -3]
    forward, back = (bytes(sign * e % 256 for e in secret) for sign in (1, -1))
    there, twist = (running.call("public", exponents, seed=2).output for exponents in (forward, back))
    assert int.from_bytes(there, "little") + int.from_bytes(twist, "little") == TOY_PRIME
    outcome = running.call("shared", back, there, seed=3)
    assert (outcome.status, outcome.output) == (0, bytes(3))


@pytest.mark.parametrize("a", [2, TOY_PRIME - 2, TOY_PRIME, 2**24 - 1, 1])
def test_singular_unreduced_and_ordinary_curves_are_refused(a):
    outcome = session("csidh_toy").call("shared", bytes([1] * 5), toy_key(a), seed=1)
    assert outcome.status != 0 and not any(outcome.output)


def test_only_exponents_from_minus_five_to_five_are_taken():
    taken = [
        e
        for e in range(-128, 128)
        if not session("csidh_toy").call("public", bytes([0, 0, 0, 0, e % 256]), seed=1).status
    ]
    assert taken == list(range(-5, 6))


def test_every_function_needs_an_rng():
    for function, *inputs in (("public", bytes(5)), ("shared", bytes(5), bytes(3)), ("validate", bytes(3))):
        outcome = session("csidh_toy").call(function, *inputs)
        assert outcome.status != 0 and not any(outcome.output)


@pytest.mark.slow
def test_the_outside_invalid_keys():
    for key in vectors("csidh512")["invalid"]:
        assert session("csidh512").call("validate", bytes.fromhex(key), seed=1).status != 0
