"""Full-sized curves against RFC 6979, RFC 7748, RFC 8032, OpenSSL and PARI/GP."""

import hashlib
import json
import re
from random import Random

import pytest

from fpgen.contract.curve_schemes import scheme_of
from fpgen.spec import load_spec, spec_from_mapping
from tests.schemes.c_layer_builds import need, run
from tests.schemes.curve_builds import Library, build, native

slow = pytest.mark.slow
# The secret, and the signature of "sample": appendices A.2.5 to A.2.7.
RFC_6979 = {
    "secp256r1": (
        "C9AFA9D845BA75166B5C215767B1D6934E50C3DB36E89B127B8A622B120F6721",
        "EFD48B2AACB6A8FD1140DD9CD45E81D69D2C877B56AAF991C34D0EA84EAF3716"
        "F7CB1C942D657C41D436C7A1B6E29F65F3E900DBB9AFF4064DC4AB2F843ACDA8",
    ),
    "secp384r1": (
        "6B9D3DAD2E1B8C1C05B19875B6659F4DE23C3B667BF297BA9AA47740787137D896D5724E4C70A825F872C9EA60D2EDF5",
        "94EDBB92A5ECB8AAD4736E56C691916B3F88140666CE9FA73D64C4EA95AD133C81A648152E44ACF96E36DD1E80FABE46"
        "99EF4AEB15F178CEA1FE40DB2603138F130E740A19624526203B6351D0A3A94FA329C145786E679E7B82C71A38628AC8",
    ),
    "secp521r1": (
        "00FAD06DAA62BA3B25D2FB40133DA757205DE67F5BB0018FEE8C86E1B68C7E75CA"
        "A896EB32F1F47C70855836A6D16FCC1466F6D8FBEC67DB89EC0C08B0E996B83538",
        "00C328FAFCBD79DD77850370C46325D987CB525569FB63C5D3BC53950E6D4C5F17"
        "4E25A1EE9017B5D450606ADD152B534931D7D4E8455CC91F9B15BF05EC36E377FA"
        "00617CCE7CF5064806C467F678D3B4080D6F1CC50AF26CA209417308281B68AF28"
        "2623EAA63E5B5C0723D8B8C37FF0777B1A20F8CCB1DCCC43997F1EE0E44DA4A67A",
    ),
}
# The seed with its public key, and the signature of no bytes: sections 7.1 and 7.4.
RFC_8032 = {
    "ed25519": (
        "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"
        "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a",
        "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155"
        "5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b",
    ),
    "ed448": (
        "6c82a562cb808d10d632be89c8513ebf6c929f34ddfa8c9f63c9960ef6e348a3528c8a3fcc2f044e39a3fc5b94492f8f032e7549a20098f95b"
        "5fd7449b59b461fd2ce787ec616ad46a1da1342485a70e1f8a0ea75d80e96778edf124769b46c7061bd6783df1e50f6cd1fa1abeafe8256180",
        "533a37f6bbe457251f023c0d88f976ae2dfb504a843e34d2074fd823d41a591f2b233f034f628281f2fd7a22ddd47d7828c59bd0a21bfd3980"
        "ff0d2028d4b18a9df63e006c5d1c2d345b925d8dc00b4104852db99ac5c7cdda8530a113a0f4dbb61149f05a7363268c71d95808ff2e652600",
    ),
}
CURVE25519 = {
    "prime": "2^255 - 19",
    "curve": {
        "model": "montgomery",
        "a": 486662,
        "generator": 9,
        "order": "2^252 + 27742317777372353535851937790883648493",
        "cofactor": 8,
    },
}
OPENSSL_NAMES = {"secp256r1": "prime256v1", "k256": "secp256k1"} | {
    name: name for name in ("secp384r1", "secp521r1", "brainpoolP256r1")
}
BOTH = [False, pytest.param(True, marks=slow)]  # the definitions that every build is tested against, and the C itself


@pytest.mark.parametrize("is_compiled", BOTH)
@pytest.mark.parametrize("name", RFC_6979 | RFC_8032)
def test_the_rfcs_signatures(name, is_compiled):
    scheme, message = scheme_of(load_spec(name).curve), b"sample" * (name in RFC_6979)
    f, (secret, sig) = native(name) if is_compiled else scheme, map(bytes.fromhex, (RFC_6979 | RFC_8032)[name])
    pub = f.public(secret) if name in RFC_6979 else secret[len(secret) // 2 :]
    assert f.sign(secret, message) == sig and f.verify(sig, pub, message) and not f.verify(sig, pub, b"other")
    assert name in RFC_6979 or f.from_seed(secret[: len(pub)]) in (secret, [pub, secret])


@pytest.mark.parametrize("is_compiled", BOTH)
def test_rfc_7748_from_a_spec(is_compiled):
    spec = spec_from_mapping(CURVE25519)
    f = Library(build(spec, "c")) if is_compiled else scheme_of(spec.curve)
    alice = bytes.fromhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a")
    bob = bytes.fromhex("5dab087e624a8a4b79e17f8b83800ee66f3bb1292618b6fd1c2f8b27ff88e0eb")
    assert f.shared(alice, f.public(bob)).hex() == "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742"
    assert not spec.curve.weaknesses()


class OpenSSL:
    def __init__(self, folder, *algorithm):
        need("openssl")
        self.folder = folder
        run("openssl", "genpkey", "-algorithm", *algorithm, "-out", "key.pem", cwd=folder)
        text = run("openssl", "pkey", "-in", "key.pem", "-text", "-noout", cwd=folder).stdout
        self.secret, self.pub = (
            bytes.fromhex(re.search(rf"{part}:\n((?: .*\n)+)", text)[1].replace(":", "")) for part in ("priv", "pub")
        )
        self.own_key = self("pkey", "-in", "key.pem", "-pubout", "-outform", "DER")

    def __call__(self, *arguments, **files):
        for name, data in files.items():
            (self.folder / name).write_bytes(data)
        run("openssl", *arguments, "-out", "out", cwd=self.folder)
        return (self.folder / "out").read_bytes()

    def wrapped(self, pub):
        return self.own_key.removesuffix(self.pub) + pub

    def sign(self, data, *options):
        return self("pkeyutl", "-sign", "-inkey", "key.pem", *options, "-in", "data", data=data)

    def require_valid(self, sig, pub, data, *options):
        files = {"sig": sig, "pub": self.wrapped(pub), "data": data}
        self(
            "pkeyutl",
            "-verify",
            "-pubin",
            "-inkey",
            "pub",
            "-keyform",
            "DER",
            "-sigfile",
            "sig",
            *options,
            "-in",
            "data",
            **files,
        )


@slow
@pytest.mark.parametrize("name", OPENSSL_NAMES)
def test_ecdsa_and_ecdh_with_openssl(name, tmp_path):
    f, draw = native(name), Random(name)
    theirs = OpenSSL(tmp_path, "EC", "-pkeyopt", f"ec_paramgen_curve:{OPENSSL_NAMES[name]}")
    size, order = f.sizes["SCALAR"], f.curve.order
    assert f.public(int.from_bytes(theirs.secret).to_bytes(size)) == theirs.pub == f.decompress(f.compress(theirs.pub))
    short = next(k for k in iter(lambda: f.keygen(rng=draw.randbytes)[1], None) if not f.shared(k, theirs.pub)[0])
    digests = [hashlib.sha256(b"").digest(), bytes(32), b"\xff" * 64, bytes(3) + draw.randbytes(61), draw.randbytes(20)]
    for secret in (short, (1).to_bytes(size), (order - 1).to_bytes(size)):  # a shared value with a leading zero, G, -G
        pub = f.public(secret)
        derived = theirs(
            "pkeyutl", "-derive", "-inkey", "key.pem", "-peerkey", "pub", "-peerform", "DER", pub=theirs.wrapped(pub)
        )
        assert f.shared(secret, theirs.pub) == derived
        for digest in digests:
            sig = f.sign_digest(secret, digest, rng=draw.choice([None, draw.randbytes]))
            theirs.require_valid(f.to_der(sig), pub, digest)
            assert f.verify_digest(sig, pub, digest) and f.verify_digest(
                f.from_der(theirs.sign(digest)), theirs.pub, digest
            )
            nonce_is_key = f.scheme.signature_with(int.from_bytes(secret), secret, digest)
            assert not nonce_is_key or f.verify_digest(nonce_is_key, pub, digest)
    message = draw.randbytes(1000)
    theirs.require_valid(f.to_der(f.sign(short, message)), f.public(short), message, "-rawin", "-digest", f.curve.hash)


@slow
@pytest.mark.parametrize("name", RFC_8032)
def test_eddsa_with_openssl(name, tmp_path):
    f, theirs, draw = native(name), OpenSSL(tmp_path, name), Random(name)
    pub, secret = f.from_seed(theirs.secret)
    size, curve = len(pub), f.curve
    for length in (1, 47, 48, 64, 300):
        sig = theirs.sign(message := draw.randbytes(length), "-rawin")
        assert pub == theirs.pub and f.sign(secret, message) == sig and f.verify(sig, pub, message)
    own_pub, own_secret = f.keygen(rng=draw.randbytes)
    theirs.require_valid(f.sign(own_secret, message), own_pub, message, "-rawin")
    beyond = (int.from_bytes(sig[size:], "little") + curve.order).to_bytes(size, "little")
    assert not f.verify(sig[:size] + beyond, pub, message)
    signed_zero, unreduced = ((y).to_bytes(size, "little") for y in (1 + (1 << (8 * size - 1)), curve.prime + 1))
    assert not f.point_decode(signed_zero) and not f.point_decode(unreduced)
    for point in {curve.multiply(curve.order, point) for x in range(40) for point in curve.points_at(x)}:
        assert not any(
            f.verify(f.scheme.encode(curve.identity) + bytes(size), f.scheme.encode(point), bytes([m]))
            for m in range(16)
        )


# A random curve whose order has a large prime factor, a point of that order, and some of its multiples.
PARI = """
setrand({seed}); p = randomprime([2^({bits} - 1), 2^{bits}]);
until(#E && (f = factor(ellcard(E), 50)) && isprime(n = f[#f~, 1]) && n > 50, E = ellinit([a = {a}, b = random(p)], p));
h = ellcard(E) / n; until(#G == 2, G = ellmul(E, random(E), h)); ks = [1, 2, n - 2, n - 1, random(n - 1) + 1];
print([p, a % p, b, n, h, ks, [lift(ellmul(E, G, k)) | k <- ks]])
"""


@slow
@pytest.mark.parametrize("seed", range(1, 13))
def test_a_random_curve_from_pari(seed, tmp_path):
    need("gp")
    script = PARI.format(
        seed=seed,
        bits=Random(seed).choice([31, 32, 61, 64, 65, 96, 113, 128]),
        a=["random(p)", -3, "random(p)", 1][seed % 4],
    )
    p, a, b, n, h, ks, points = json.loads(run("gp", "-q", "-s", "200M", input=script).stdout)
    curve = {"model": "weierstrass", "a": a, "b": b, "generator": points[0], "order": n, "cofactor": h}
    keys = {"prime": p, "curve": curve, "kernels": [], "optimize": "size" if seed % 3 == 0 else "speed"}
    f = Library(build(spec_from_mapping(keys), "c"))
    for k, point in zip(ks, points):
        secret, pub = k.to_bytes(f.sizes["SECRET"]), f.scheme.encode(point)
        assert (
            f.public(secret) == pub and f.shared(secret, f.scheme.encode(points[0])) == pub[1 : 1 + f.sizes["SHARED"]]
        )
        assert (sig := f.sign(secret, b"abc")) == f.scheme.sign(secret, b"abc") and f.verify(sig, pub, b"abc")
