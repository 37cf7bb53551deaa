"""Curves on which every scalar, point and encoding can be tried, against the definitions in Python."""

from itertools import product
from random import Random

import pytest

from tests.schemes.c_layer_builds import slow_if
from tests.schemes.curve_builds import native

WEIERSTRASS = ["longer", "cofactor", slow_if(True, "prime"), slow_if(True, "anomalous")]
EDWARDS = ["edwards", slow_if(True, "edwards3"), slow_if(True, "edwards1")]


def all_bytes(size, below=None, order="big"):
    return [number.to_bytes(size, order) for number in range(min(below or 1 << 16, 256**size))]


def points_of(f):
    """Each point that the functions take, with its opaque form."""
    points = {point: f.point_decode(f.scheme.encode(point)) for point in f.curve.points()}
    assert all(bool(opaque) == bool(f.scheme.decode(f.scheme.encode(point))) for point, opaque in points.items())
    points = {point: opaque for point, opaque in points.items() if opaque}
    return points | {f.curve.identity: f.point_mul_base(bytes(f.sizes["SCALAR"]))}


@pytest.mark.parametrize("name", [*WEIERSTRASS, *EDWARDS])
def test_every_sum_and_multiple(name):
    f = native(name)
    curve, points, order = f.curve, points_of(f), "little" if "edwards" in name else "big"
    assert len(points) == curve.order * (curve.cofactor if "edwards" in name else 1)
    some = [*Random(0).sample(list(points), 6), curve.identity, curve.generator]
    for p, q in product(points, some):
        assert f.point_encode(f.point_add(points[p], points[q])) == f.scheme.encode(curve.add(p, q))
    for p, opaque in points.items():
        assert f.point_encode(f.point_add(opaque, opaque)) == f.scheme.encode(curve.add(p, p))
        assert f.point_encode(f.point_add(opaque, f.point_neg(opaque))) == f.scheme.encode(curve.identity)
    for k in [*all_bytes(f.sizes["SCALAR"], 600, order), b"\xff" * f.sizes["SCALAR"]]:
        number = int.from_bytes(k, order)
        assert f.point_encode(f.point_mul_base(k)) == f.scheme.encode(f.scheme.times_generator(number))
        for p in some[3:]:
            assert f.point_encode(f.point_mul(points[p], k)) == f.scheme.encode(curve.multiply(number, p))


@pytest.mark.parametrize("name", WEIERSTRASS)
def test_every_key(name):
    f, draw = native(name), Random(1)
    keys = [f.scheme.encode(point) for point in f.curve.points()]
    for secret in all_bytes(f.sizes["SECRET"], 600):
        peer = draw.choice(keys)
        assert f.public(secret) == f.public(secret, rng=bytes) == f.scheme.public(secret)
        assert f.shared(secret, peer, rng=draw.randbytes) == f.scheme.shared(secret, peer)
    for first, x in product(range(1, 5), all_bytes(f.sizes["SHARED"], 600)):
        assert f.decompress(short := bytes([first]) + x) == f.scheme.decompress(short)
    for key in keys:
        assert f.compress(key) == f.scheme.compress(key) and not f.compress(b"\6" + key[1:])
    secrets = {f.keygen(rng=draw.randbytes)[1] for _ in range(4000)}
    assert sorted(map(int.from_bytes, secrets)) == list(range(1, f.curve.order))
    assert f.keygen(rng=bytes) is None


@pytest.mark.parametrize("name", WEIERSTRASS)
def test_ecdsa_with_every_secret_and_any_signature(name):
    f, draw = native(name), Random(2)
    size, order = f.sizes["SCALAR"], f.curve.order
    for secret in all_bytes(size, order + 2):
        digest, noise = (
            draw.choice([bytes(size), b"", b"\xff" * size, draw.randbytes(draw.randrange(5))]),
            draw.randbytes(32),
        )
        assert f.sign_digest(secret, digest) == f.scheme.sign_digest(secret, digest)
        sig = f.sign_digest(secret, digest, rng=lambda n, noise=noise: noise[:n])
        assert sig == f.scheme.sign_digest(secret, digest, noise)
        assert not sig or f.verify_digest(sig, f.public(secret), digest)
    accepted = 0
    for _ in range(6000):  # many of these meet a doubling, or infinity
        sig = b"".join(draw.randrange(order + 1).to_bytes(size) for _ in "rs")
        inputs = sig, f.scheme.public(draw.randrange(1, order).to_bytes(size)), draw.randbytes(size)
        answer = f.scheme.verify_digest(*inputs)
        assert bool(f.verify_digest(*inputs)) == answer
        accepted += answer
    assert accepted > 5


@pytest.mark.parametrize("name", EDWARDS)
def test_eddsa_with_every_encoding(name):
    f, draw = native(name), Random(3)
    size = f.sizes["PUBLIC"]
    for encoding in (bytes([low, high]) for low in range(256) for high in (0, 1, 2, 0x80, 0x81, 0xC0)):
        opaque = f.point_decode(encoding)
        assert bool(opaque) == bool(f.scheme.decode(encoding)) and (not opaque or f.point_encode(opaque) == encoding)
    for length in range(300):
        seed, message = draw.randbytes(size), draw.randbytes(length)
        pub, secret = f.from_seed(seed)
        assert secret == f.scheme.from_seed(seed) == seed + pub and f.sign(secret, message) == f.scheme.sign(
            secret, message
        )
    keys, accepted = [f.scheme.encode(point) for point in f.curve.points()], 0
    for _ in range(6000):
        inputs = draw.choice(keys) + draw.randrange(2 * f.curve.order).to_bytes(size, "little"), draw.choice(keys), b""
        answer = f.scheme.verify(*inputs)
        assert bool(f.verify(*inputs)) == answer
        accepted += answer
    assert accepted > 2


def test_the_ladder_on_every_coordinate():
    f, draw = native("montgomery"), Random(4)
    for number in all_bytes(2, 1100, "little"):
        other = draw.randbytes(2)
        assert f.public(number) == f.scheme.public(number)
        assert f.shared(other, number, rng=draw.randbytes) == f.scheme.shared(other, number)


@pytest.mark.parametrize("hash_name", ["sha256", slow_if(True, "sha384"), "shake256"])
def test_each_hash_at_every_length(hash_name):
    f = native("longer", **{"hash": hash_name} if hash_name != "sha256" else {})
    for length in range(420):
        message = Random(length).randbytes(length)
        assert f.sign(b"\0\7", message) == f.scheme.sign(b"\0\7", message)


def test_der_takes_only_what_it_writes():
    f, draw = native("longer"), Random(5)
    edges = [bytes.fromhex(digits) for digits in ("0000", "0001", "007f", "0080", "7fff", "8000", "ffff")]
    for r, s in product(edges, repeat=2):
        der = f.to_der(r + s)
        assert der == f.scheme.to_der(r + s) and f.from_der(der) == r + s
        assert not f.from_der(bytes([0x30, 0x81]) + der[1:]) and not f.from_der(
            bytes([0x30, 0x80]) + der[2:] + bytes(2)
        )
        for _ in range(400):
            at, piece = (
                draw.randrange(len(der)),
                bytes(draw.choices([0, 1, 2, 3, 0x30, 0x7F, 0x80, 0x81, 0x82, 0xFF], k=draw.randrange(3))),
            )
            mutant = der[:at] + piece + der[at + draw.randrange(3) :]
            assert (sig := f.from_der(mutant)) is None or f.scheme.to_der(sig) == mutant
