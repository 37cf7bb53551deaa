"""F_p[i] with i^2 = -1, on big integers: slow, plain, and not constant time."""

from dataclasses import dataclass

import gmpy2

from fpgen.base.arithmetic import ceil_div


@dataclass(frozen=True, slots=True)
class Fp2:
    real: int
    imaginary: int
    p: int

    @staticmethod
    def of(real: int, imaginary: int, p: int) -> "Fp2":
        modulus = gmpy2.mpz(p)
        return Fp2(real % modulus, imaginary % modulus, modulus)

    def _lift(self, other: "Fp2 | int") -> "Fp2":
        return other if isinstance(other, Fp2) else Fp2(other % self.p, 0, self.p)

    def __bool__(self) -> bool:
        return bool(self.real or self.imaginary)

    def __neg__(self) -> "Fp2":
        return Fp2(-self.real % self.p, -self.imaginary % self.p, self.p)

    def __add__(self, other: "Fp2 | int") -> "Fp2":
        other = self._lift(other)
        return Fp2((self.real + other.real) % self.p, (self.imaginary + other.imaginary) % self.p, self.p)

    def __sub__(self, other: "Fp2 | int") -> "Fp2":
        return self + -other

    def __mul__(self, other: "Fp2 | int") -> "Fp2":
        other = self._lift(other)
        real = self.real * other.real - self.imaginary * other.imaginary
        return Fp2(real % self.p, (self.real * other.imaginary + self.imaginary * other.real) % self.p, self.p)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: "Fp2") -> "Fp2":
        """Raises ZeroDivisionError for 0."""
        scale = gmpy2.invert(other.real**2 + other.imaginary**2, self.p)
        return self * Fp2(other.real * scale % self.p, -other.imaginary * scale % self.p, self.p)

    def __pow__(self, exponent: int) -> "Fp2":
        """For an exponent of 1 or more."""
        result = self
        for bit in bin(exponent)[3:]:
            result = result * result * self if bit == "1" else result * result
        return result

    def sqrt(self) -> "Fp2 | None":
        p = self.p
        norm_root = gmpy2.powmod(self.real**2 + self.imaginary**2, (p + 1) // 4, p)
        for twice_square in (self.real + norm_root, self.real - norm_root):
            x = gmpy2.powmod(twice_square * (p + 1) // 2, (p + 1) // 4, p)
            y = self.imaginary * gmpy2.invert(2 * x, p) if x else gmpy2.powmod(-self.real, (p + 1) // 4, p)
            root = Fp2.of(x, y, p)
            if root * root == self:
                return root
        return None

    def to_bytes(self) -> bytes:
        """Little-endian, the real part first."""
        size = ceil_div(self.p.bit_length(), 8)
        return b"".join(int(part).to_bytes(size, "little") for part in (self.real, self.imaginary))
