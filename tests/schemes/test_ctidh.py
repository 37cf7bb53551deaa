"""CTIDH: its secrets, its agreement with CSIDH and with highctidh, and the chances that its running time shows."""

import math
from collections import Counter
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from benchmarks.ctidh import recoded
from fpgen.cli.measure.session import NativeSession
from fpgen.driver.protocol_folder import render_protocol
from fpgen.schemes.batches import vectors_within
from fpgen.schemes.csidh import CTIDH
from fpgen.schemes.csidh_costs import Costs
from fpgen.schemes.csidh_strategy import plan
from tests.schemes.c_layer_builds import folder, needs_host, session, vectors


def packed(exponents):
    return bytes(exponent % 256 for exponent in exponents)


def unpacked(secret):
    return [byte - 256 * (byte > 127) for byte in secret]


def by_velu(primes, exponents):
    """The action on A = 0 by affine formulas, one isogeny at a time. A negative step is a positive one on the twist."""
    p, a = 4 * math.prod(primes) - 1, 0

    def add(one, other):
        if not one or not other:
            return one or other
        (x, y), (u, v) = one, other
        if x == u and (y + v) % p == 0:
            return None
        slope = (3 * x * x + 2 * a * x + 1) * pow(2 * y, -1, p) if x == u else (v - y) * pow(u - x, -1, p)
        third = (slope * slope - a - x - u) % p
        return third, (slope * (x - third) - y) % p

    def times(n, point):
        half = times(n // 2, add(point, point)) if n > 1 else None
        return add(half, point) if n % 2 else half

    for prime, exponent in zip(primes, exponents):
        sign = -1 if exponent < 0 else 1
        a *= sign
        for _ in range(abs(exponent)):
            points = ((x, pow(square := ((x + a) * x + 1) * x % p, (p + 1) // 4, p), square) for x in range(2, p))
            kernel = next(
                k for x, y, square in points if y * y % p == square and (k := times((p + 1) // prime, (x, y)))
            )
            xs = [times(i, kernel)[0] for i in range(1, prime)]
            a = math.prod(xs) * (a - 3 * sum(x - pow(x, -1, p) for x in xs)) % p
        a = sign * a % p
    return a


def test_each_prime_and_random_secrets_agree_with_affine_formulas():
    running, draw = session("ctidh_toy"), Random(0)
    protocol = running.folder.protocol
    primes = [prime for batch in protocol.batches for prime in batch.primes]
    secrets = [packed(sign * (prime == one) for prime in primes) for one in primes for sign in (1, -1)]
    for secret in secrets + [protocol.random_secret(protocol.parties[0], draw) for _ in range(10)]:
        outputs = {running.call("public", secret, seed=seed).output for seed in range(20)}
        assert outputs == {by_velu(primes, unpacked(secret)).to_bytes(protocol.key_bytes, "little")}


def test_a_secret_is_taken_only_within_every_batch_s_bound():
    for first, second in product([-128, *range(-4, 5), 127], repeat=2):
        outcome = session("ctidh_toy").call("public", packed([first, second, 1, 0, -1, 0, 3, 0, -1]), seed=1)
        assert (outcome.status == 0) == (abs(first) + abs(second) <= 3) == any(outcome.output)
    assert session("ctidh_toy").call("public", packed([0] * 8 + [2]), seed=1).status != 0


@needs_host
def test_keygen_draws_each_vector_of_a_batch_equally_often():
    running, draws = session("ctidh_toy"), 4000
    secrets = [unpacked(running.call("keygen", seed=seed).secret) for seed in range(draws)]
    start = 0
    for batch in running.folder.protocol.batches:
        size = len(batch.primes)
        seen, count = Counter(tuple(one[start : start + size]) for one in secrets), vectors_within(size, batch.bound)
        assert len(seen) == count and all(sum(map(abs, vector)) <= batch.bound for vector in seen)
        chi_squared = sum((times - draws / count) ** 2 for times in seen.values()) * count / draws
        assert chi_squared < count + 5 * math.sqrt(2 * count)
        start += size


@pytest.mark.parametrize("name", ["csidh_toy", "ctidh_toy", "ctidh512"])
@pytest.mark.sampled(3)
def test_keygen_gives_its_secret_s_key_or_else_zeros(name):
    running = session(name)
    drawn = running.call("keygen", seed=1)
    assert drawn.status == 0 and running.call("public", drawn.secret, seed=2).output == drawn.output
    for failed in (running.call("keygen"), *(running.call("keygen", seed=1, good_fills=fills) for fills in (0, 2, 9))):
        assert failed.status != 0 and not any(failed.output + failed.secret)


@needs_host
def test_an_attempt_fares_alike_for_every_prime_of_a_batch():
    """A run that needs no more random bytes than the least is one in which no attempt failed."""
    built, runs = folder("ctidh_toy", "x86_64"), 2000
    batches = built.protocol.batches
    fills = 1 + max(batch.bound for batch in batches) + sum(batch.bound for batch in batches if batch.primes[1:])
    chance = math.prod((1 - 1 / batch.primes[0]) ** batch.bound for batch in batches)

    def deviations(running, exponents):
        calls = (running.call("public", packed(exponents), seed=seed, good_fills=fills) for seed in range(runs))
        return abs(sum(not call.status for call in calls) - runs * chance) / math.sqrt(runs * chance * (1 - chance))

    largest = [0, 3, 0, 0, 2, 0, 0, 3, 1]
    for exponents in ([0] * 9, [3, 0, -2, 0, 0, 3, 0, 0, -1], largest, [1, -2, 0, -1, 1, -1, 1, 1, 0]):
        assert deviations(session("ctidh_toy"), exponents) < 4
    unfair = built.files["ctidh_toy.c"].replace("*refused |= is_less;", "")
    assert deviations(NativeSession(replace(built, files=built.files | {"ctidh_toy.c": unfair})), largest) > 8


def test_there_are_as_many_secrets_as_for_csidh():
    assert 256 < sum(math.log2(vectors_within(len(batch.primes), batch.bound)) for batch in CTIDH.batches) < 256.1


def test_it_exchanges_keys_with_csidh():
    own = session("ctidh512").call("keygen", seed=3)
    case = {key: bytes.fromhex(value) for key, value in vectors("csidh512")["cases"][0].items()}
    ours = session("ctidh512").call("shared", own.secret, case["public"], seed=4)
    assert (
        ours.status == 0
        and ours.output == session("csidh512").call("shared", case["secret"], own.output, seed=5).output
    )


def test_the_strategy_follows_the_kernels_costs():
    field = folder("csidh512", "x86_64").field

    def with_dearer(name):
        return replace(field, kernels=field.kernels | {name: replace(field.kernels[name], cycles=10**6)})

    usual, pushing, multiplying = (
        Costs(CTIDH.batches, one) for one in (field, with_dearer("absorb_point_block"), with_dearer("double_point"))
    )
    assert usual.shapes[-1].blocks > 1 and not any(shape.blocks for shape in pushing.shapes)
    assert max(plan(multiplying).passes[0].depths) < max(plan(pushing).passes[0].depths)
    assert render_protocol(CTIDH, field) != render_protocol(CTIDH, with_dearer("double_point"))


@pytest.mark.slow
def test_it_exchanges_keys_with_highctidh():
    peer, running = pytest.importorskip("highctidh").ctidh(512), session("ctidh512")
    prime, ends = running.folder.field.prime, (0, -1)
    extremes = [
        packed(sign * batch.bound * (one == batch.primes[end]) for batch in CTIDH.batches for one in batch.primes)
        for end, sign in product(ends, (1, -1))
    ]
    for seed, secret in enumerate(extremes + [running.call("keygen", seed=seed).secret for seed in range(10)]):
        key, other = running.call("public", secret, seed=seed).output, peer.generate_secret_key()
        assert recoded(key, prime, True) == bytes(peer.private_key_from_bytes(secret).derive_public_key())
        theirs, shared = recoded(bytes(other.derive_public_key()), prime, False), peer.public_key()
        assert running.call("public", bytes(other), seed=seed).output == theirs
        peer.csidh(shared, peer.public_key_from_bytes(recoded(key, prime, True)), other)
        assert running.call("shared", secret, theirs, seed=seed).output == recoded(bytes(shared), prime, False)


@pytest.mark.slow
def test_it_fits_the_msp430x_s_flash():
    assert session("ctidh512", "msp430x").code_bytes < 47 * 1024
