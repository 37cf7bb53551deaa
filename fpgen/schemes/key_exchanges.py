"""X25519, X448, the Kummer surface and CSIDH-512: their public parameters."""

import math

from fpgen.contract import kummer
from fpgen.contract.curve import MONTGOMERY, Curve, square_roots
from fpgen.contract.manifest import Manifest
from fpgen.schemes.model import COMB, Constants, Party, Protocol
from fpgen.spec import is_prime

_CSIDH_EXPONENT = 5


def _xdh(name: str, expression: str, prime: int, coefficient: int, base: int, order: int, cofactor: int) -> Protocol:
    bits, cofactor_bits = prime.bit_length(), cofactor.bit_length() - 1
    size, height = -(-bits // 8), square_roots(base**3 + coefficient * base**2 + base, prime)[0]

    def constants(field: Manifest) -> Constants:
        defines = {"BASE_U": base, "HAS_COMB": int(COMB in field.kernels), "COFACTOR_BITS": cofactor_bits}
        return Constants(defines, {"one": [1], "top_bit_value": [1 << (bits - 1)]})

    return Protocol(
        name=name,
        title=f"{name.upper()} key exchange (RFC 7748)",
        notes=("A secret is any random bytes; it is clamped here. An all-zero shared value is an error.",),
        prime=expression,
        kernels=("add", "sub", "mul", "sqr", "cmov"),
        sources=("xdh.c",),
        parties=(Party("", size),) * 2,
        key_bytes=size,
        shared_bytes=size,
        constants=constants,
        formulas="xdh.yaml",
        formula_constants={"a24": (coefficient + 2) // 4, "bits": bits, "cleared": cofactor_bits},
        scalar_bits=bits,
        curve=Curve(MONTGOMERY, prime, coefficient, 1, 0, (base, height), order, cofactor, "sha256"),
    )


def _kummer_constants(field: Manifest) -> Constants:
    surface = {f"surface_{letter}": [value] for letter, value in zip("efgh", kummer.surface_coefficients())}
    tables = {"base_point": ("uint8_t", list(kummer.BASE_POINT))}
    return Constants({}, {"zero": [0], "one": [1], **surface}, tables)


def _chain_bits(n: int) -> int:
    """The shortest chain for an odd prime, in the form that `multiply_by_chain` reads."""

    def back_from(a: int, b: int) -> int:
        bits = 1
        while b > 2:
            bits, (a, b) = 2 * bits + (2 * a < b), sorted((a, b - a))
        return bits

    return min(back_from(a, n - a) for a in range(1, n // 2 + 1))


def csidh_protocol(name: str, primes: list[int]) -> Protocol:
    """For p = 4 * (the product of `primes`) - 1."""
    bits = (4 * math.prod(primes) - 1).bit_length()
    defines = {"PRIMES": len(primes), "LARGEST_EXPONENT": _CSIDH_EXPONENT}
    tables = {"primes": ("uint16_t", primes), "chains": ("uint16_t", [_chain_bits(n) for n in primes])}
    return Protocol(
        name=name,
        title=f"CSIDH key exchange over a prime of {bits} bits",
        notes=(
            f"A secret is {len(primes)} signed bytes from -{_CSIDH_EXPONENT} to {_CSIDH_EXPONENT}, for the smallest "
            "prime first; any other byte is an error. A key is the curve's coefficient A, little-endian. Every "
            "function needs an rng, and fails without one.",
            "The running time depends on the peer's key, on whether the secret is in range, and on which primes divide "
            "the orders of random points. Each prime l does so with probability 1 - 1/l, whatever the secret is.",
        ),
        prime=f"4*{'*'.join(map(str, primes))} - 1",
        kernels=("add", "sub", "mul", "sqr", "cswap", "cmov"),
        sources=("over_fp.c", "points.c", "csidh_curves.c", "csidh.c"),
        parties=(Party("", len(primes)),) * 2,
        key_bytes=-(-bits // 8),
        shared_bytes=-(-bits // 8),
        constants=lambda field: Constants(defines, {"zero": [0], "one": [1]}, tables),
        formulas="csidh.yaml",
        largest_exponent=_CSIDH_EXPONENT,
    )


_ORDER_25519 = 2**252 + 0x14DEF9DEA2F79CD65812631A5CF5D3ED
_ORDER_448 = 2**446 - 0x8335DC163BB124B65129C96FDE933D8D723A70AADC873D6D54A7BB0D
X25519 = _xdh("x25519", "2^255 - 19", 2**255 - 19, coefficient=486662, base=9, order=_ORDER_25519, cofactor=8)
X448 = _xdh("x448", "2^448 - 2^224 - 1", 2**448 - 2**224 - 1, coefficient=156326, base=5, order=_ORDER_448, cofactor=4)

KUMMER = Protocol(
    name="kummer1271",
    title="Key exchange on the Kummer surface of Gaudry and Schost's curve over 2^127 - 1",
    notes=(
        "The secret is the low 251 bits of its 32 bytes. A point is x/y, x/z and x/t, little-endian in 16 bytes each. "
        "A key that is not on the surface, or has small order, is an error.",
        "Compile with -DFPGEN_FAULT_CHECK to compute everything twice, and fail if the results differ.",
    ),
    prime="2^127 - 1",
    kernels=("add", "sub", "mul", "sqr"),
    sources=("kummer.c",),
    parties=(Party("", 32),) * 2,
    key_bytes=48,
    shared_bytes=48,
    constants=_kummer_constants,
    formulas="kummer.yaml",
    formula_constants=kummer.step_constants() | {f"theta{at}": abs(one) for at, one in enumerate(kummer.THETA, 1)},
    inner_formulas=("step",),
)

CSIDH = csidh_protocol("csidh512", [*(n for n in range(3, 374) if is_prime(n)), 587])
