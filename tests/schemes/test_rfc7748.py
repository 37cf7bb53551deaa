from random import Random

import pytest

from tests.schemes.c_layer_builds import need, needs_host, run, session, slow_if

CURVES = {"x25519": (2**255 - 19, 121665, 9, 32), "x448": (2**448 - 2**224 - 1, 39081, 5, 56)}
ITERATED = {
    ("x25519", 1): "422c8e7a6227d7bca1350b3e2bb7279f7897b87bb6854b783c60e80311ae3079",
    ("x25519", 1000): "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51",
    ("x25519", 10**6): "7c3911e0ab2586fd864497297e575e6f3bc601c0883c30df5f4dd2d24f665424",
    ("x448", 1): "3f482c8a9f19b01e6c46ee9711d9dc14fd4bf67af30765c2ae2b846a"
    "4d23a8cd0db897086239492caf350b51f833868b9bc2b3bca9cf4113",
    ("x448", 1000): "aa3b4749d55b9daf1e5b00288826c467274ce3ebbdd5c17b975e09d4"
    "af6c67cf10d087202db88286e2b79fceea3ec353ef54faa26e219f38",
    ("x448", 10**6): "077f453681caca3693198420bbe515cae0002472519b3e67661a7e89"
    "cab94695c8f4bcd66e61b9b9c946da8d524de3d69bd9d9d66b997e37",
}
ORDER_EIGHT = [
    325606250916557431795983626356110631294008115727848805560023387167927233504,
    39382357235489614581723060781553021112529911719440698176882885853963445705823,
]
# DER up to the key's bytes: PKCS #8 for a secret, and SubjectPublicKeyInfo.
DER = {
    "x25519": ("302e020100300506032b656e04220420", "302a300506032b656e032100"),
    "x448": ("3046020100300506032b656f043a0438", "3042300506032b656f033900"),
}


def reference(name, secret, peer):
    p, a24, _, size = CURVES[name]
    bits = p.bit_length()
    k = ((int.from_bytes(secret, "little") % 2**bits) & -(8 if name == "x25519" else 4)) | (1 << (bits - 1))
    u = int.from_bytes(peer, "little") % 2**bits
    pair = [(1, 0), (u, 1)]
    for bit in map(int, f"{k:b}"):
        (x, z), (other_x, other_z) = pair[bit], pair[1 - bit]
        pair[1 - bit] = (x * other_x - z * other_z) ** 2 % p, u * (x * other_z - z * other_x) ** 2 % p
        pair[bit] = (x * x - z * z) ** 2 % p, 4 * x * z * ((x + z) ** 2 + 4 * a24 * x * z) % p
    return (pair[0][0] * pow(pair[0][1], p - 2, p) % p).to_bytes(size, "little")


@needs_host
@pytest.mark.parametrize(("name", "count"), [slow_if(key[1] > 1000, *key) for key in ITERATED])
def test_the_iterated_test(name, count):
    k = u = CURVES[name][2].to_bytes(CURVES[name][3], "little")
    for index in range(count):
        k, u = session(name).call("shared", k, u, seed=index if index % 2 else None).output, k
    assert k.hex() == ITERATED[name, count]


@pytest.mark.parametrize("name", CURVES)
def test_edge_and_non_canonical_inputs(name):
    (p, _, base, size), draw = CURVES[name], Random(0)
    top = 256**size
    for u in (2, base, p - 2, p + 2, p + base, top // 2 - 1, top // 2 + base, top // 4, top - 1, draw.randrange(top)):
        for secret in (bytes(size), b"\xff" * size, draw.randbytes(size)):
            peer = u.to_bytes(size, "little")
            outcome = session(name).call("shared", secret, peer, seed=u % 3 or None)
            assert (outcome.status, outcome.output) == (0, reference(name, secret, peer))


@pytest.mark.parametrize("name", CURVES)
def test_points_of_low_order_are_errors(name):
    p, _, _, size = CURVES[name]
    points = [0, 1, p - 1, p, p + 1]
    if name == "x25519":
        points = [u + high for u in points + ORDER_EIGHT for high in (0, 2**255)]
    for u in points:
        for seed in (None, 1):
            outcome = session(name).call("shared", Random(u).randbytes(size), u.to_bytes(size, "little"), seed=seed)
            assert outcome.status != 0 and not any(outcome.output)


@pytest.mark.parametrize("name", CURVES)
def test_against_openssl(name, tmp_path):
    need("openssl")
    size, draw = CURVES[name][3], Random(1)
    for seed in range(5):
        secret, peer = draw.randbytes(size), draw.randbytes(size)
        for file, prefix, key in zip(("secret", "peer"), DER[name], (secret, peer)):
            (tmp_path / file).write_bytes(bytes.fromhex(prefix) + key)
        derive = "openssl pkeyutl -derive -keyform DER -inkey secret -peerform DER -peerkey peer -out shared"
        run(*derive.split(), cwd=tmp_path)
        publish = "openssl pkey -inform DER -in secret -pubout -outform DER -out public"
        run(*publish.split(), cwd=tmp_path)
        assert session(name).call("shared", secret, peer, seed=seed).output == (tmp_path / "shared").read_bytes()
        assert session(name).call("public", secret, seed=seed).output == (tmp_path / "public").read_bytes()[-size:]
