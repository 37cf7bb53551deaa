"""What a curve's functions compute, on Python's bytes and integers. None stands for a failure."""

import hashlib
import hmac
from collections.abc import Iterator
from dataclasses import replace

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.curve import EDWARDS, MONTGOMERY, SHAKE, Curve, Point, square_roots
from fpgen.contract.curve_api import sizes

BLOCK_BYTES = {"sha256": 64, "sha384": 128, "sha512": 128, SHAKE: 136}


def domain_of(curve: Curve) -> bytes:
    """What EdDSA hashes first: with SHAKE256, Ed448's dom4 for an empty context."""
    return b"SigEd448\0\0" if curve.hash == SHAKE else b""


def cleared_bits(curve: Curve) -> int:
    return (curve.cofactor & -curve.cofactor).bit_length() - 1


class Scheme:
    def __init__(self, curve: Curve) -> None:
        self.curve, self.sizes = curve, sizes(curve)
        self.field_bytes = ceil_div(curve.prime.bit_length(), 8)

    def hash(self, data: bytes) -> bytes:
        if self.curve.hash == SHAKE:
            return hashlib.shake_256(data).digest(self.curve.digest_bytes)
        return hashlib.new(self.curve.hash, data).digest()

    def times_generator(self, k: int) -> Point:
        return self.curve.multiply(k, self.curve.generator)

    def clamped(self, secret: bytes) -> int:
        top = 1 << (self.curve.prime.bit_length() - 1)
        return top | ((int.from_bytes(secret, "little") % top) & -(1 << cleared_bits(self.curve)))


class Weierstrass(Scheme):
    """SEC 1 and RFC 6979."""

    def encode(self, point: Point) -> bytes | None:
        return point and b"\4" + b"".join(coordinate.to_bytes(self.field_bytes) for coordinate in point)

    def decode(self, pub: bytes) -> Point:
        curve, point = (
            self.curve,
            (int.from_bytes(pub[1 : 1 + self.field_bytes]), int.from_bytes(pub[1 + self.field_bytes :])),
        )
        is_on_curve = pub[0] == 4 and max(point) < curve.prime and curve.contains(point)
        return point if is_on_curve and (curve.cofactor == 1 or curve.multiply(curve.order, point) is None) else None

    def _scalar(self, data: bytes) -> int:
        number = int.from_bytes(data)
        return number if number < self.curve.order else 0

    def public(self, secret: bytes) -> bytes | None:
        return self.encode(self.times_generator(self._scalar(secret)))

    def shared(self, secret: bytes, peer: bytes) -> bytes | None:
        point = self.curve.multiply(self._scalar(secret), self.decode(peer))
        return point and point[0].to_bytes(self.field_bytes)

    def compress(self, pub: bytes) -> bytes | None:
        return (point := self.decode(pub)) and bytes([2 + point[1] % 2]) + pub[1 : 1 + self.field_bytes]

    def decompress(self, compressed: bytes) -> bytes | None:
        x = int.from_bytes(compressed[1:])
        keys = [self.encode(point) for point in self.curve.points_at(x) if 2 + point[1] % 2 == compressed[0]]
        return keys[0] if keys and keys[0] and self.decode(keys[0]) else None

    def _leftmost(self, data: bytes) -> int:
        return int.from_bytes(data) >> max(0, 8 * len(data) - self.curve.order.bit_length())

    def _hmac(self, key: bytes, data: bytes) -> bytes:
        if self.curve.hash != SHAKE:
            return hmac.digest(key, data, self.curve.hash)
        inner, outer = (bytes(byte ^ pad for byte in key.ljust(BLOCK_BYTES[SHAKE], b"\0")) for pad in (0x36, 0x5C))
        return self.hash(outer + self.hash(inner + data))

    def nonces(self, secret: bytes, digest: bytes, noise: bytes = b"") -> Iterator[int]:
        """Every candidate, in range or not."""
        size = self.sizes["SCALAR"]
        seed = secret + (self._leftmost(digest) % self.curve.order).to_bytes(size) + noise
        key, value = bytes(self.curve.digest_bytes), b"\1" * self.curve.digest_bytes
        for separator in (b"\0", b"\1"):
            key = self._hmac(key, value + separator + seed)
            value = self._hmac(key, value)
        for _ in range(250):
            stream = b""
            while len(stream) < size:
                stream += (value := self._hmac(key, value))
            yield self._leftmost(stream)
            key = self._hmac(key, value + b"\0")
            value = self._hmac(key, value)

    def signature_with(self, nonce: int, secret: bytes, digest: bytes) -> bytes | None:
        order = self.curve.order
        point = self.times_generator(nonce) if nonce < order else None
        r = point[0] % order if point else 0
        s = r and (pow(nonce, -1, order) * (self._leftmost(digest) + r * self._scalar(secret))) % order
        return r.to_bytes(self.sizes["SCALAR"]) + s.to_bytes(self.sizes["SCALAR"]) if s else None

    def sign_digest(self, secret: bytes, digest: bytes, noise: bytes = b"") -> bytes | None:
        signatures = (self.signature_with(nonce, secret, digest) for nonce in self.nonces(secret, digest, noise))
        return next(filter(None, signatures), None) if self._scalar(secret) else None

    def verify_digest(self, sig: bytes, pub: bytes, digest: bytes) -> bool:
        curve, size = self.curve, self.sizes["SCALAR"]
        r, s, key = self._scalar(sig[:size]), self._scalar(sig[size:]), self.decode(pub)
        if not (r and s and key):
            return False
        u, v = ((number * pow(s, -1, curve.order)) % curve.order for number in (self._leftmost(digest), r))
        point = curve.add(self.times_generator(u), curve.multiply(v, key))
        return point is not None and point[0] % curve.order == r

    def sign(self, secret: bytes, message: bytes) -> bytes | None:
        return self.sign_digest(secret, self.hash(message))

    def verify(self, sig: bytes, pub: bytes, message: bytes) -> bool:
        return self.verify_digest(sig, pub, self.hash(message))

    def to_der(self, sig: bytes) -> bytes:
        def tagged(tag: int, body: bytes) -> bytes:
            digits = len(body).to_bytes(1 + (len(body) >= 256))
            return bytes([tag, *([0x80 + len(digits)] if len(body) >= 128 else [])]) + digits + body

        halves = int.from_bytes(sig[: len(sig) // 2]), int.from_bytes(sig[len(sig) // 2 :])
        return tagged(0x30, b"".join(tagged(2, half.to_bytes(half.bit_length() // 8 + 1)) for half in halves))


class Edwards(Scheme):
    """RFC 8032."""

    def encode(self, point: Point) -> bytes:
        assert point
        size = self.curve.point_bytes
        return (point[1] | ((point[0] % 2) << (8 * size - 1))).to_bytes(size, "little")

    def decode(self, pub: bytes) -> Point:
        curve = self.curve
        is_odd, y = divmod(int.from_bytes(pub, "little"), 1 << (8 * len(pub) - 1))
        roots = square_roots(curve.divided(y * y - 1, curve.d * y * y - curve.a), curve.prime)
        return next(((x, y) for x in roots if x % 2 == is_odd and y < curve.prime), None)

    def from_seed(self, seed: bytes) -> bytes:
        """The secret, whose second half is the public key."""
        return seed + self.encode(self.times_generator(self.clamped(self.hash(seed))))

    def _challenge(self, data: bytes) -> int:
        return int.from_bytes(self.hash(domain_of(self.curve) + data), "little") % self.curve.order

    def sign(self, secret: bytes, message: bytes) -> bytes:
        size = self.curve.point_bytes
        digest = self.hash(secret[:size])
        r = self._challenge(digest[size : 2 * size] + message)
        commitment = self.encode(self.times_generator(r))
        s = r + self._challenge(commitment + secret[size:] + message) * self.clamped(digest)
        return commitment + (s % self.curve.order).to_bytes(size, "little")

    def verify(self, sig: bytes, pub: bytes, message: bytes) -> bool:
        curve, size = self.curve, self.curve.point_bytes
        key, s = self.decode(pub), int.from_bytes(sig[size:], "little")
        if not key or s >= curve.order or curve.multiply(curve.cofactor, key) == curve.identity:
            return False
        k = self._challenge(sig[:size] + pub + message)
        return self.encode(curve.add(self.times_generator(s), curve.multiply(-k, key))) == sig[:size]


class Xdh(Scheme):
    """RFC 7748."""

    def public(self, secret: bytes) -> bytes | None:
        return self.shared(secret, self.curve.generator[0].to_bytes(self.field_bytes, "little"))

    def shared(self, secret: bytes, peer: bytes) -> bytes | None:
        """A number that is no point's x is one's on the twist, and that has the same `a`."""
        curve = self.curve
        x = int.from_bytes(peer, "little") % (1 << curve.prime.bit_length()) % curve.prime
        right_side = (x**3 + curve.a * x * x + x) % curve.prime
        point = replace(curve, b=right_side or 1).multiply(self.clamped(secret), (x, int(right_side != 0)))
        return point[0].to_bytes(self.field_bytes, "little") if point and point[0] else None


def scheme_of(curve: Curve) -> Weierstrass | Edwards | Xdh:
    return Edwards(curve) if curve.model == EDWARDS else Xdh(curve) if curve.model == MONTGOMERY else Weierstrass(curve)
