"""X25519, X448 and the Kummer surface: their public parameters."""

from fpgen.base.arithmetic import ceil_div
from fpgen.contract import kummer
from fpgen.contract.curve import MONTGOMERY, Curve, square_roots
from fpgen.contract.manifest import Manifest
from fpgen.schemes.model import COMB, Party, Protocol, SourceConstants


def _xdh(name: str, expression: str, prime: int, coefficient: int, base: int, order: int, cofactor: int) -> Protocol:
    bits, cofactor_bits = prime.bit_length(), cofactor.bit_length() - 1
    size, height = ceil_div(bits, 8), square_roots(base**3 + coefficient * base**2 + base, prime)[0]

    def constants(field: Manifest) -> SourceConstants:
        defines = {"BASE_U": base, "HAS_COMB": int(COMB in field.kernels), "COFACTOR_BITS": cofactor_bits}
        return SourceConstants(defines, {"one": [1], "top_bit_value": [1 << (bits - 1)]})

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


def _kummer_constants(field: Manifest) -> SourceConstants:
    return SourceConstants({}, {"zero": [0], "one": [1]}, {"base_point": ("uint8_t", list(kummer.BASE_POINT))})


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
    formula_constants={
        **kummer.step_constants(),
        **{f"theta{at}": abs(one) for at, one in enumerate(kummer.THETA, 1)},
        **{f"surface_{letter}": one % kummer.PRIME for letter, one in zip("efgh", kummer.surface_coefficients())},
    },
    inner_formulas=("step",),
)
