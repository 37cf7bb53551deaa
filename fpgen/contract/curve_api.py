"""The functions that a curve adds to a field's files, and the sizes of what they take."""

from dataclasses import dataclass
from typing import NamedTuple

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.curve import EDWARDS, MONTGOMERY, WEIERSTRASS, Curve

SCALARS = "scalar"
"""What follows a curve's name in that of the field modulo its order."""

RESERVED_PREFIXES = ("curve_", f"{SCALARS}_")


class CurveParameter(NamedTuple):
    name: str
    form: str  # a key of `sizes`, or one of the five below
    meaning: str
    written: bool = False


POINT, RNG, BYTES, LENGTH, LENGTH_OUT = "point", "rng", "bytes", "length", "length out"


@dataclass(frozen=True)
class CurveFunction:
    summary: str
    parameters: tuple[CurveParameter, ...]
    failure: str  # when it returns non-zero; empty if it never does
    models: tuple[str, ...]
    takes_secrets: bool = True


def _out(parameter: CurveParameter) -> CurveParameter:
    return parameter._replace(written=True)


_PUB, _SECRET = CurveParameter("pub", "PUBLIC", "a public key"), CurveParameter("secret", "SECRET", "a secret key")
_SIG, _N = CurveParameter("sig", "SIGNATURE", "a signature"), CurveParameter("n", LENGTH, "a length, which is public")
_MESSAGE = CurveParameter("message", BYTES, "n bytes; it may be NULL if n is 0")
_DIGEST = CurveParameter("digest", BYTES, "the n bytes of any hash of the message")
_RNG = CurveParameter("rng", RNG, "a source of random bytes, or NULL")
_SHORT, _K = CurveParameter("compressed", "COMPRESSED", "02 or 03, then x"), CurveParameter("k", "SCALAR", "any number")
_P, _Q, _R = (CurveParameter(name, POINT, "a point", written=name == "r") for name in "pqr")
_ALL, _W = (WEIERSTRASS, EDWARDS, MONTGOMERY), (WEIERSTRASS,)
_SIGNING, _EXCHANGING = (WEIERSTRASS, EDWARDS), (WEIERSTRASS, MONTGOMERY)
_BAD_SECRET, _BAD_KEY = "the secret is not valid, or the rng fails", "the key is not valid"
_FORGED = "the signature is not this key's for this message, or either is not valid"

FUNCTIONS = {
    "keygen": CurveFunction(
        "Draws a new pair of keys.",
        (_out(_PUB), _out(_SECRET), _RNG._replace(meaning="a source of random bytes")),
        "the rng is NULL or fails",
        _ALL,
    ),
    "public": CurveFunction("Computes a secret's public key.", (_out(_PUB), _SECRET, _RNG), _BAD_SECRET, _EXCHANGING),
    "from_seed": CurveFunction(
        "Derives a pair of keys from a seed, which RFC 8032 calls the private key.",
        (_out(_PUB), _out(_SECRET), CurveParameter("seed", "SEED", "random bytes")),
        "",
        (EDWARDS,),
    ),
    "shared": CurveFunction(
        "Computes the value that both parties share. Hash it before you use it as a key.",
        (
            CurveParameter("shared", "SHARED", "the x of secret * peer", written=True),
            _SECRET,
            CurveParameter("peer", "PUBLIC", "the other party's public key"),
            _RNG,
        ),
        "a key is not valid, or the rng fails",
        _EXCHANGING,
    ),
    "sign": CurveFunction("Signs a message.", (_out(_SIG), _SECRET, _MESSAGE, _N, _RNG), _BAD_SECRET, _SIGNING),
    "verify": CurveFunction("Checks a message's signature.", (_SIG, _PUB, _MESSAGE, _N), _FORGED, _SIGNING, False),
    "sign_digest": CurveFunction("Signs a message's hash.", (_out(_SIG), _SECRET, _DIGEST, _N, _RNG), _BAD_SECRET, _W),
    "verify_digest": CurveFunction(
        "Checks a signature, given the message's hash. Compute that yourself: anyone can sign some digest.",
        (_SIG, _PUB, _DIGEST, _N),
        _FORGED,
        _W,
        False,
    ),
    "compress": CurveFunction("Writes a public key in SEC 1's short form.", (_out(_SHORT), _PUB), _BAD_KEY, _W, False),
    "decompress": CurveFunction("Reads a public key in SEC 1's short form.", (_out(_PUB), _SHORT), _BAD_KEY, _W, False),
    "to_der": CurveFunction(
        "Writes a signature in DER, as X.509 and OpenSSL have it.",
        (
            CurveParameter("der", "DER", "the encoding", True),
            CurveParameter("n", LENGTH_OUT, "how many of those bytes it has", True),
            _SIG,
        ),
        "",
        _W,
        False,
    ),
    "from_der": CurveFunction(
        "Reads a signature in DER.",
        (_out(_SIG), CurveParameter("der", BYTES, "n bytes"), _N),
        "the bytes are anything but the one DER encoding of two numbers that fit",
        _W,
        False,
    ),
    "point_decode": CurveFunction(
        "Reads a point.", (_out(_P), _PUB), "it is no valid point's encoding", _SIGNING, False
    ),
    "point_encode": CurveFunction("Writes a point.", (_out(_PUB), _P), "the point is infinite", _SIGNING),
    "point_add": CurveFunction("r = p + q, for any points", (_R, _P, _Q), "", _SIGNING),
    "point_neg": CurveFunction("r = -p", (_R, _P), "", _SIGNING),
    "point_mul": CurveFunction("r = k * p", (_R, _P, _K), "", _SIGNING),
    "point_mul_base": CurveFunction("r = k * G", (_R, _K), "", _SIGNING),
}


def functions_of(curve: Curve) -> dict[str, CurveFunction]:
    return {name: function for name, function in FUNCTIONS.items() if curve.model in function.models}


def sizes(curve: Curve) -> dict[str, int]:
    """The header's macros `<NAME>_<key>_BYTES`."""
    field, scalar = (ceil_div(number.bit_length(), 8) for number in (curve.prime, curve.order))
    if curve.model == MONTGOMERY:
        return {"SECRET": field, "PUBLIC": field, "SHARED": field, "SCALAR": scalar}
    if curve.model == EDWARDS:
        size = curve.point_bytes
        return {"SEED": size, "SECRET": 2 * size, "PUBLIC": size, "SIGNATURE": 2 * size, "SCALAR": scalar}
    return {
        "SECRET": scalar,
        "PUBLIC": 1 + 2 * field,
        "COMPRESSED": 1 + field,
        "SHARED": field,
        "SIGNATURE": 2 * scalar,
        "DER": _with_header(2 * _with_header(scalar + 1)),
        "SCALAR": scalar,
    }


def _with_header(length: int) -> int:
    return length + 2 + (length >= 128) + (length >= 256)
