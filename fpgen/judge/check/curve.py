"""Test the C round a curve's programs, compiled for its target, against the standards' definitions in Python."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

from fpgen.base import status
from fpgen.base.errors import CheckError
from fpgen.contract.curve import Point
from fpgen.contract.curve_api import FUNCTIONS, functions_of
from fpgen.contract.curve_schemes import Edwards, Weierstrass, Xdh, scheme_of
from fpgen.contract.manifest import Manifest
from fpgen.judge.check.curve_calls import LONGEST_MESSAGE, CurveCall, CurveCalls, Rng

_TRIES = 200  # to find an input of a kind that a tiny curve may not have


def check_curve(
    directory: Path, manifest: Manifest, flags: Sequence[str] = ("-O2",), toolchain: str | None = None
) -> list[str]:
    """Raise CheckError unless each function is right, and keeps secrets from its trace and its stack. Return them."""
    assert manifest.curve
    status.announce(manifest.name, manifest.target, "testing", "the curve", ["the curve"])
    functions, scheme = list(functions_of(manifest.curve)), scheme_of(manifest.curve)
    tests = [test for test in _TESTS if _TESTS[test][0] in functions]
    # A curve may not fit an MSP430X whole. There each test links only what it calls.
    for group in [[test] for test in tests] if manifest.multiplier_base else [tests]:
        linked = [name for test in group for name in _TESTS[test] if name in functions]
        tester = _Tester(CurveCalls(directory, manifest, linked, flags, toolchain), scheme)
        try:
            if manifest.chooses_at_run_time:
                tester.choose_kernels()
            for test in group:
                test(tester)
        except CheckError as error:
            raise CheckError(f"{directory / manifest.name}.c: {error}") from None
    return functions


class _Tester:
    def __init__(self, calls: CurveCalls, scheme: Weierstrass | Edwards | Xdh) -> None:
        self.calls, self.scheme, self.curve, self.sizes = calls, scheme, scheme.curve, scheme.sizes
        self.random = Random(self.curve.order)
        self._seen: dict[object, tuple[int, bytes]] = {}

    def choose_kernels(self) -> None:
        """So that no trace has the work of a first call."""
        for symbol in (f"{self.calls.name}_sqr", f"{self.calls.name}_scalar_mul"):
            if symbol in self.calls.image.symbols:
                self.calls.machine.call(symbol, *[self.calls.slots[0]] * 3)

    def expect(
        self,
        expected: bytes | bool | None,
        function: str,
        *inputs: bytes,
        rng: Rng | None = None,
        over: int | None = None,
        is_typical: bool = True,
    ) -> CurveCall:
        """True is any success. Typical calls that take secrets must all leave the same trace and the same stack."""
        call = self.calls(function, *inputs, rng=rng, over=over)
        place = f"{self.calls.name}_{function}"
        shown = "".join(f"\n  {data.hex()}" for data in inputs)
        got = None if call.outputs is None else expected is True or b"".join(call.outputs)
        if got != (expected or None):
            answer = "fails" if got is None else f"gives {b''.join(call.outputs or []).hex() or 'success'}"
            raise CheckError(f"{place}: wrong answer: it {answer}, given{shown}")
        if is_typical and FUNCTIONS[function].takes_secrets:
            public = function, over, rng is None, *map(len, inputs)
            trace, stack = self._seen.setdefault(public, (call.run.trace, call.left_on_stack))
            if trace != call.run.trace:
                raise CheckError(
                    f"{place}: it is not constant time: its instructions or addresses differ, given{shown}"
                )
            if stack != call.left_on_stack:
                raise CheckError(f"{place}: it leaves something of its secrets on the stack, given{shown}")
        return call

    def draw(self, size: str) -> bytes:
        return self.random.randbytes(self.sizes[size])

    def scalar(self, number: int | None = None) -> bytes:
        number = self.random.randrange(1, self.curve.order) if number is None else number
        return number.to_bytes(self.sizes["SCALAR"], "big" if isinstance(self.scheme, Weierstrass) else "little")

    def opposites(self, size: str) -> list[bytes]:
        """They differ in every bit, so a branch on any one shows."""
        data = self.draw(size)
        return [data, bytes(byte ^ 0xFF for byte in data)]

    def opposite_scalars(self) -> list[bytes]:
        number, ones = self.random.randrange(1, self.curve.order), (1 << (self.curve.order.bit_length() - 1)) - 1
        return [self.scalar(number), self.scalar((~number & ones) or 1)]

    def flipped(self, data: bytes) -> bytes:
        return (int.from_bytes(data) ^ (1 << self.random.randrange(8 * len(data)))).to_bytes(len(data))


def _key_exchange(t: _Tester) -> None:
    scheme = t.scheme
    assert not isinstance(scheme, Edwards)
    is_weierstrass = isinstance(scheme, Weierstrass)
    peer = scheme.public(t.scalar() if is_weierstrass else t.draw("SECRET")) or t.draw("PUBLIC")
    for seed, secret in enumerate(t.opposite_scalars() if is_weierstrass else t.opposites("SECRET")):
        pub, shared = scheme.public(secret), scheme.shared(secret, peer)
        t.expect(pub, "public", secret, rng=Rng(seed), over=0, is_typical=bool(pub))
        t.expect(shared, "shared", secret, peer, rng=Rng(seed), over=1, is_typical=bool(shared))
    edge = t.scalar(t.curve.order) if is_weierstrass else bytes(len(secret))
    t.expect(scheme.public(edge), "public", edge, is_typical=False)
    for odd in (t.flipped(peer), bytes(len(peer))):
        t.expect(scheme.shared(secret, odd), "shared", secret, odd, is_typical=False)
    t.expect(None, "shared", secret, peer, rng=Rng(0, good_fills=0), is_typical=False)


def _new_keys(t: _Tester) -> None:
    t.expect(None, "keygen", is_typical=False)
    t.expect(None, "keygen", rng=Rng(0, good_fills=0), is_typical=False)
    keys = next(filter(None, (t.calls("keygen", rng=Rng(seed)).outputs for seed in range(_TRIES))), [b"", b""])
    pub, secret = keys
    if isinstance(t.scheme, Edwards):
        is_pair = secret == t.scheme.from_seed(secret[: len(pub)]) and secret.endswith(pub)
    else:
        is_pair = pub == t.scheme.public(secret)
    if not (pub and is_pair):
        raise CheckError(f"{t.calls.name}_keygen: wrong answer: {pub.hex()} is not the key of {secret.hex()}")


def _ecdsa(t: _Tester) -> None:
    scheme, size = t.scheme, t.sizes["SCALAR"]
    assert isinstance(scheme, Weierstrass)
    for secret in t.opposite_scalars():
        for _ in range(_TRIES):  # only the number of rejected nonces may show
            message = t.random.randbytes(70)
            if first := scheme.signature_with(
                next(scheme.nonces(secret, scheme.hash(message))), secret, scheme.hash(message)
            ):
                break
        t.expect(scheme.sign(secret, message), "sign", secret, message, is_typical=bool(first))
    pub, sig = scheme.public(secret) or b"", scheme.sign(secret, message) or t.draw("SIGNATURE")
    for inputs in ((sig, pub, message), (t.flipped(sig), pub, message), (sig[:size] + bytes(size), pub, message)):
        t.expect(scheme.verify(*inputs), "verify", *inputs)
    digest = bytes(2) + t.random.randbytes(size + 1)
    t.expect(scheme.sign_digest(secret, digest), "sign_digest", secret, digest, over=1, is_typical=False)
    for hedged in t.calls("sign_digest", secret, digest[3:], rng=Rng(0)).outputs or []:
        t.expect(True, "verify_digest", hedged, pub, digest[3:])
        if not scheme.verify_digest(hedged, pub, digest[3:]):
            raise CheckError(f"{t.calls.name}_sign_digest: wrong answer with an rng: {hedged.hex()}")


def _encodings(t: _Tester) -> None:
    scheme, size = t.scheme, t.sizes["SCALAR"]
    assert isinstance(scheme, Weierstrass)
    for k in (1, t.curve.order - 1):
        pub = scheme.public(t.scalar(k)) or b""
        short = scheme.compress(pub) or b""
        for given in (pub, t.flipped(pub)):
            t.expect(scheme.compress(given), "compress", given, over=0)
        for given in (short, t.flipped(short)):
            t.expect(scheme.decompress(given), "decompress", given, over=0)
    for sig in (t.draw("SIGNATURE"), b"\xff" * size + bytes(size)):
        t.expect(der := scheme.to_der(sig), "to_der", sig, over=0)
        if len(der) < LONGEST_MESSAGE:
            t.expect(sig, "from_der", der, over=0)
            t.expect(None, "from_der", der + b"\0")
            t.expect(None, "from_der", der[:-1])


def _eddsa(t: _Tester) -> None:
    scheme, size = t.scheme, t.sizes["PUBLIC"]
    assert isinstance(scheme, Edwards)
    for seed, given in enumerate(t.opposites("SEED")):
        secret, message = scheme.from_seed(given), t.random.randbytes(140)
        t.expect(secret[size:] + secret, "from_seed", secret[:size])
        t.expect(sig := scheme.sign(secret, message), "sign", secret, message, rng=Rng(seed), over=1)
    pub, identity = secret[size:], scheme.encode(t.curve.identity)
    beyond = (int.from_bytes(sig[size:], "little") + t.curve.order).to_bytes(size, "little")
    for signature, key in (
        (sig, pub),
        (t.flipped(sig), pub),
        (sig[:size] + beyond, pub),
        (identity + bytes(size), identity),
    ):
        t.expect(scheme.verify(signature, key, message), "verify", signature, key, message)


def _points(t: _Tester) -> None:
    scheme, curve = t.scheme, t.curve
    assert not isinstance(scheme, Xdh)

    def result(point: Point, function: str, *inputs: bytes, over: int | None = None) -> bytes:
        (opaque,) = t.expect(True, function, *inputs, over=over).outputs or []
        t.expect(scheme.encode(point), "point_encode", opaque, is_typical=point is not None)
        return opaque

    p = scheme.times_generator(t.random.randrange(1, curve.order))
    encoding = scheme.encode(p) or b""
    opaque = result(p, "point_decode", encoding)
    t.expect(bool(scheme.decode(odd := t.flipped(encoding))), "point_decode", odd)
    opposite = result(curve.negative(p), "point_neg", opaque)
    nothing = result(curve.identity, "point_add", opaque, opposite, over=0)
    result(curve.add(p, p), "point_add", opaque, opaque, over=0)
    result(p, "point_add", nothing, opaque, over=0)
    for k in t.opposites("SCALAR"):
        number = int.from_bytes(k, "big" if isinstance(scheme, Weierstrass) else "little")
        result(curve.multiply(number, p), "point_mul", opaque, k, over=0)
        result(scheme.times_generator(number), "point_mul_base", k)


_TESTS: dict[Callable[[_Tester], None], tuple[str, ...]] = {
    _new_keys: ("keygen",),
    _key_exchange: ("public", "shared"),
    _ecdsa: ("sign_digest", "verify_digest", "sign", "verify"),
    _encodings: ("compress", "decompress", "to_der", "from_der"),
    _eddsa: ("from_seed", "sign", "verify"),
    _points: ("point_decode", "point_encode", "point_add", "point_neg", "point_mul", "point_mul_base"),
}
"""What each calls. It applies to a curve that has the first."""
