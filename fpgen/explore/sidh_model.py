"""SIDH on affine x-coordinates and big integers. It makes known answers, and shares no formula with the C."""

from collections.abc import Callable
from dataclasses import dataclass

from fpgen.base.arithmetic import ceil_div
from fpgen.explore.fp2 import Fp2

Basis = tuple[Fp2, Fp2, Fp2]  # x(P), x(Q), x(P - Q)


@dataclass(frozen=True)
class Side:
    """One party's torsion group, of order `degree`^`exponent`."""

    degree: int
    exponent: int
    secret_bits: int
    basis: Basis

    @property
    def secret_bytes(self) -> int:
        return ceil_div(self.secret_bits, 8)


def coefficient(basis: Basis) -> Fp2:
    """A, for the curve on which the third x is the difference of the first two."""
    p, q, r = basis
    return (p * q + p * r + q * r - 1) ** 2 / (4 * p * q * r) - p - q - r


def _add(p: Fp2, q: Fp2, difference: Fp2) -> Fp2:
    return (p * q - 1) ** 2 / ((p - q) ** 2 * difference)


def multiply(x: Fp2, a: Fp2, degree: int, times: int) -> Fp2:
    """x([degree^times]P), for degree 2 or 3. Raises ZeroDivisionError at infinity."""
    for _ in range(times):
        doubled = (x * x - 1) ** 2 / (4 * x * ((x + a) * x + 1))
        x = doubled if degree == 2 else _add(doubled, x, x)
    return x


def kernel_point(basis: Basis, a: Fp2, secret: int) -> Fp2:
    """x(P + [secret]Q), for a secret below the order."""
    total, power, difference = basis
    while secret:
        if secret % 2:
            total = _add(total, power, difference)
        else:
            difference = _add(difference, power, total)
        secret //= 2
        power = multiply(power, a, 2, 1) if secret else power
    return total


def _isogeny(k: Fp2, a: Fp2, degree: int) -> tuple[Fp2, Callable[[Fp2], Fp2]]:
    if degree == 2:
        return -4 * k * k + 2, lambda x: x * (x * k - 1) / (x - k)
    if degree == 3:
        return (a * k - 6 * k * k + 6) * k, lambda x: x * ((x * k - 1) / (x - k)) ** 2
    norm = k * k + 1
    return 4 * k**4 - 2, lambda x: x * (x * norm - 2 * k) * ((x * k - 1) / (x - k)) ** 2 / (norm - 2 * x * k)


def _walk(kernel: Fp2, a: Fp2, degree: int, exponent: int, points: list[Fp2]) -> tuple[Fp2, list[Fp2]]:
    if (degree, exponent) in ((2, 1), (2, 2), (3, 1)):
        a, image = _isogeny(kernel, a, degree**exponent)
        return a, [image(x) for x in points]
    rest = exponent // 2 if degree == 3 else 2 * ((exponent + 1) // 4)  # so an odd 2-isogeny comes first
    a, (kernel, *points) = _walk(multiply(kernel, a, degree, rest), a, degree, exponent - rest, [kernel, *points])
    return _walk(kernel, a, degree, rest, points)


def public_key(own: Side, other: Side, secret: int) -> Basis:
    a = coefficient(own.basis)
    p, q, difference = _walk(kernel_point(own.basis, a, secret), a, own.degree, own.exponent, list(other.basis))[1]
    return p, q, difference


def shared_value(own: Side, peer: Basis, secret: int) -> Fp2:
    a = coefficient(peer)
    a = _walk(kernel_point(peer, a, secret), a, own.degree, own.exponent, [])[0]
    return 256 * (a * a - 3) ** 3 / (a * a - 4)
