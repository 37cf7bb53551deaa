"""The constants of SHA-2 and Keccak, derived as FIPS 180-4 and FIPS 202 define them."""

from typing import NamedTuple

import gmpy2


class Sha2(NamedTuple):
    word_bits: int
    first_state: list[int]
    constants: list[int]


class Keccak(NamedTuple):
    constants: list[int]
    moves: list[tuple[int, int]]  # from lane 1 on: the next lane, and how far left what moves into it turns


def sha2(name: str) -> Sha2:
    bits, rounds = (32, 64) if name == "sha256" else (64, 80)
    primes = [number for number in range(410) if gmpy2.is_prime(number)]

    def fractions(numbers: list[int], root: int) -> list[int]:
        return [int(gmpy2.iroot(number << (root * bits), root)[0]) % (1 << bits) for number in numbers]

    return Sha2(bits, fractions(primes[8:16] if name == "sha384" else primes[:8], 2), fractions(primes[:rounds], 3))


def keccak() -> Keccak:
    constants, moves, register, (x, y) = [], [], 1, (1, 0)
    for step in range(24):
        constants.append(0)
        for j in range(7):
            constants[-1] |= (register & 1) << ((1 << j) - 1)
            register = (register << 1) ^ (0x171 if register & 0x80 else 0)
        x, y = y, (2 * x + 3 * y) % 5
        moves.append((x + 5 * y, ((step + 1) * (step + 2) // 2) % 64))
    return Keccak(constants, moves)
