"""The functions that a curve adds to a field's files, and the sizes of what they take."""

from dataclasses import dataclass
from typing import NamedTuple

from fpgen.contract.curve import EDWARDS, MONTGOMERY, WEIERSTRASS, Curve

SCALARS = "scalar"
"""What follows a curve's name in that of the field modulo its order."""

RESERVED_PREFIXES = ("curve_", f"{SCALARS}_")


class Parameter(NamedTuple):
    name: str
    form: str  # a key of `sizes`, or one of the five below
    meaning: str
    written: bool = False


POINT, RNG, BYTES, LENGTH, LENGTH_OUT = "point", "rng", "bytes", "length", "length out"


@dataclass(frozen=True)
class Function:
    summary: str
    parameters: tuple[Parameter, ...]
    failure: str  # when it returns non-zero; empty if it never does
    models: tuple[str, ...]
    takes_secrets: bool = True


def _out(parameter: Parameter) -> Parameter:
    return parameter._replace(written=True)


_PUB, _SECRET = Parameter("pub", "PUBLIC", "a public key"), Parameter("secret", "SECRET", "a secret key")
_SIG, _N = Parameter("sig", "SIGNATURE", "a signature"), Parameter("n", LENGTH, "a length, which is public")
_MESSAGE = Parameter("message", BYTES, "n bytes; it may be NULL if n is 0")
_DIGEST = Parameter("digest", BYTES, "the n bytes of any hash of the message")
_RNG = Parameter("rng", RNG, "a source of random bytes, or NULL")
_SHORT, _K = Parameter("compressed", "COMPRESSED", "02 or 03, then x"), Parameter("k", "SCALAR", "any number")
_P, _Q, _R = (Parameter(name, POINT, "a point", written=name == "r") for name in "pqr")
_ALL, _W = (WEIERSTRASS, EDWARDS, MONTGOMERY), (WEIERSTRASS,)
_SIGNING, _EXCHANGING = (WEIERSTRASS, EDWARDS), (WEIERSTRASS, MONTGOMERY)
_BAD_SECRET, _BAD_KEY = "the secret is not valid, or the rng fails", "the key is not valid"
_FORGED = "the signature is not this key's for this message, or either is not valid"

FUNCTIONS = {
    "keygen": Function(
        "Draws a new pair of keys.",
        (_out(_PUB), _out(_SECRET), _RNG._replace(meaning="a source of random bytes")),
        "the rng is NULL or fails",
        _ALL,
    ),
    "public": Function("Computes a secret's public key.", (_out(_PUB), _SECRET, _RNG), _BAD_SECRET, _EXCHANGING),
    "from_seed": Function(
        "Derives a pair of keys from a seed, which RFC 8032 calls the private key.",
        (_out(_PUB), _out(_SECRET), Parameter("seed", "SEED", "random bytes")),
        "",
        (EDWARDS,),
    ),
    "shared": Function(
        "Computes the value that both parties share. Hash it before you use it as a key.",
        (
            Parameter("shared", "SHARED", "the x of secret * peer", written=True),
            _SECRET,
            Parameter("peer", "PUBLIC", "the other party's public key"),
            _RNG,
        ),
        "a key is not valid, or the rng fails",
        _EXCHANGING,
    ),
    "sign": Function("Signs a message.", (_out(_SIG), _SECRET, _MESSAGE, _N, _RNG), _BAD_SECRET, _SIGNING),
    "verify": Function("Checks a message's signature.", (_SIG, _PUB, _MESSAGE, _N), _FORGED, _SIGNING, False),
    "sign_digest": Function("Signs a message's hash.", (_out(_SIG), _SECRET, _DIGEST, _N, _RNG), _BAD_SECRET, _W),
    "verify_digest": Function(
        "Checks a signature, given the message's hash. Compute that yourself: anyone can sign some digest.",
        (_SIG, _PUB, _DIGEST, _N),
        _FORGED,
        _W,
        False,
    ),
    "compress": Function("Writes a public key in SEC 1's short form.", (_out(_SHORT), _PUB), _BAD_KEY, _W, False),
    "decompress": Function("Reads a public key in SEC 1's short form.", (_out(_PUB), _SHORT), _BAD_KEY, _W, False),
    "to_der": Function(
        "Writes a signature in DER, as X.509 and OpenSSL have it.",
        (
            Parameter("der", "DER", "the encoding", True),
            Parameter("n", LENGTH_OUT, "how many of those bytes it has", True),
            _SIG,
        ),
        "",
        _W,
        False,
    ),
    "from_der": Function(
        "Reads a signature in DER.",
        (_out(_SIG), Parameter("der", BYTES, "n bytes"), _N),
        "the bytes are anything but the one DER encoding of two numbers that fit",
        _W,
        False,
    ),
    "point_decode": Function("Reads a point.", (_out(_P), _PUB), "it is no valid point's encoding", _SIGNING, False),
    "point_encode": Function("Writes a point.", (_out(_PUB), _P), "the point is infinite", _SIGNING),
    "point_add": Function("r = p + q, for any points", (_R, _P, _Q), "", _SIGNING),
    "point_neg": Function("r = -p", (_R, _P), "", _SIGNING),
    "point_mul": Function("r = k * p", (_R, _P, _K), "", _SIGNING),
    "point_mul_base": Function("r = k * G", (_R, _K), "", _SIGNING),
}


def functions_of(curve: Curve) -> dict[str, Function]:
    return {name: function for name, function in FUNCTIONS.items() if curve.model in function.models}


def sizes(curve: Curve) -> dict[str, int]:
    """The header's macros `<NAME>_<key>_BYTES`."""
    field, scalar = (-(-number.bit_length() // 8) for number in (curve.prime, curve.order))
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
