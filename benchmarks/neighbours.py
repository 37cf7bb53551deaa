"""Primes that are in no table, each beside the listed prime of its size and shape."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from random import Random

from fpgen.backends.asm_compiler import modelled_cycles
from fpgen.base.workers import run_all
from fpgen.spec import TARGETS, is_prime, load_spec

Candidates = Callable[[Random], Iterator[tuple[str, int]]]


def _times_power_of_two(twos: int, bits: int) -> Candidates:
    def candidates(rng: Random) -> Iterator[tuple[str, int]]:
        while True:
            # A short factor has few values, so its exponent may drop by a little too.
            shift = twos - rng.randrange(4)
            factor = rng.getrandbits(bits - shift) | (1 << (bits - shift - 1)) | 1
            name = str(factor) if factor < 10_000 else f"({factor.bit_length()} random bits)"
            yield f"{name}·2^{shift} − 1", (factor << shift) - 1

    return candidates


def _below_power_of_two(bits: int, gap_bits: int) -> Candidates:
    return lambda rng: ((f"2^{bits} − {c}", 2**bits - c) for c in (rng.getrandbits(gap_bits) | 1 for _ in count()))


def _dense(bits: int) -> Candidates:
    return lambda rng: ((f"{bits} random bits", rng.getrandbits(bits) | (1 << (bits - 1)) | 1) for _ in count())


_SHAPES = {
    "p434": _times_power_of_two(216, 434),
    "p503": _times_power_of_two(250, 503),
    "p751": _times_power_of_two(372, 751),
    "sqisign1": _times_power_of_two(242, 251),
    "sqisign5": _times_power_of_two(494, 505),
    "p25519": _below_power_of_two(255, 12),
    "secp256k1": _below_power_of_two(256, 33),
    "bn254": _dense(254),
    "bls12_381": _dense(381),
    "csidh512": _dense(511),
}


def _row(name: str) -> list[str]:
    spec = load_spec(name)
    text, prime = next(each for each in _SHAPES[name](Random(name)) if is_prime(each[1]) and each[1] != spec.prime)
    jobs = [spec.job(target) for target in TARGETS]
    pairs = [(modelled_cycles(replace(job, prime=prime), "mul"), modelled_cycles(job, "mul")) for job in jobs]
    return [text, name, *(f"{random:,} / {listed:,}" for random, listed in pairs)]


def measure() -> list[list[str]]:
    return [["random prime", "listed", *TARGETS], *run_all(_row, [(name,) for name in _SHAPES], None)]
