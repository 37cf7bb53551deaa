"""CSIDH and CTIDH: one group action, whose primes are alone or in batches."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.manifest import Manifest
from fpgen.schemes.batches import Batch, chain_bits, vectors_within
from fpgen.schemes.csidh_costs import BLOCK_FORMULAS, Costs
from fpgen.schemes.csidh_strategy import plan
from fpgen.schemes.model import Party, Protocol, SourceConstants
from fpgen.spec import is_prime

_CSIDH_EXPONENT = 5
_COIN_BYTES = 8
_DIGIT = 1 << 15
_PRIMES_512 = [*(n for n in range(3, 374) if is_prime(n)), 587]
_SIZES_512 = (2, 3, 4, 4, 5, 5, 6, 7, 7, 8, 8, 6, 8, 1)
_BOUNDS_512 = (10, 14, 16, 17, 17, 17, 18, 18, 18, 18, 18, 13, 13, 1)


def csidh_protocol(name: str, primes: Sequence[int]) -> Protocol:
    """For p = 4 * (the product of `primes`) - 1."""
    secret = f"signed bytes from -{_CSIDH_EXPONENT} to {_CSIDH_EXPONENT}, for the smallest prime first; any other byte"
    timing = "which primes divide the orders of random points. Each prime l does so with probability 1 - 1/l"
    return _protocol(name, "CSIDH", [Batch((prime,), _CSIDH_EXPONENT) for prime in primes], secret, timing)


def ctidh_protocol(name: str, primes: Sequence[int], sizes: Sequence[int], bounds: Sequence[int]) -> Protocol:
    """The primes go, in order, into batches of these sizes."""
    ends = list(accumulate(sizes))
    batches = [Batch(tuple(primes[end - size : end]), bound) for size, end, bound in zip(sizes, ends, bounds)]
    secret = (
        f"signed bytes, for the smallest prime first, in batches of {', '.join(map(str, sizes))}. Their magnitudes add "
        f"up to at most {', '.join(map(str, bounds))}; any other secret"
    )
    timing = (
        "which attempts at an isogeny succeed. Each does so with probability 1 - 1/l, for the smallest prime l of its "
        "batch"
    )
    return _protocol(name, "CTIDH", batches, secret, timing)


def _protocol(name: str, family: str, batches: list[Batch], secret: str, timing: str) -> Protocol:
    primes = [prime for batch in batches for prime in batch.primes]
    bits = (4 * math.prod(primes) - 1).bit_length()
    return Protocol(
        name=name,
        title=f"{family} key exchange over a prime of {bits} bits",
        notes=(
            f"A secret is {len(primes)} {secret} is an error. A key is the curve's coefficient A, little-endian. Every "
            "function needs an rng, and fails without one.",
            f"The running time depends on the peer's key, on whether the secret is in range, and on {timing}, whatever "
            "the secret is.",
            "The quantum security of a prime of this size is disputed, and is below its first estimate.",
        ),
        prime=f"4*{'*'.join(map(str, primes))} - 1",
        kernels=("add", "sub", "mul", "sqr", "cswap", "cmov"),
        sources=("over_fp.c", "points.c", "csidh_points.c", "csidh_isogeny.c", "csidh_keys.c", "csidh.c"),
        parties=(Party("", len(primes)),) * 2,
        key_bytes=ceil_div(bits, 8),
        shared_bytes=ceil_div(bits, 8),
        constants=partial(_constants, batches),
        formulas="csidh.yaml",
        speed_formulas=BLOCK_FORMULAS,
        field_bytes={"msp430x": 30_000},
        batches=tuple(batches),
    )


def _constants(batches: list[Batch], field: Manifest) -> SourceConstants:
    primes = [prime for batch in batches for prime in batch.primes]
    costs = Costs(batches, field)
    strategy = plan(costs)
    bound, longest = max(batch.bound for batch in batches), max(len(batch.primes) for batch in batches)
    row_bits = bound.bit_length()
    budgets = [min(budget, bound) for budget in range(1 << row_bits)]
    counts = [vectors_within(length, budget) for length in range(longest + 1) for budget in budgets]
    assert max(counts) < _DIGIT * (_DIGIT - 1)
    defines = {
        "PRIMES": len(primes),
        "BATCHES": len(batches),
        "COUNT_ROW_BITS": row_bits,
        "MOST_BLOCKS": max(shape.blocks for shape in costs.shapes),
        "MOST_PUSHED": costs.most_pushed,
        "PLANNED_ROUNDS": strategy.planned_rounds,
        "LAST_PASS": len(strategy.passes) - 1,
    }
    tables = {
        "primes": ("uint16_t", primes),
        "chains": ("uint16_t", [chain_bits(prime) for prime in primes]),
        "batch_starts": ("uint8_t", [0, *accumulate(len(batch.primes) for batch in batches)]),
        "bounds": ("uint8_t", [batch.bound for batch in batches]),
        "vector_counts_low": ("uint16_t", [count % _DIGIT for count in counts]),
        "vector_counts_high": ("uint16_t", [count // _DIGIT for count in counts]),
        "block_counts": ("uint8_t", [shape.blocks for shape in costs.shapes]),
        "giant_counts": ("uint8_t", [shape.giants for shape in costs.shapes]),
        "single_counts": ("uint16_t", [shape.singles for shape in costs.shapes]),
        "pass_starts": ("uint8_t", [0, *accumulate(len(one.batches) for one in strategy.passes)]),
        "pass_batches": ("uint8_t", [batch for one in strategy.passes for batch in one.batches]),
        "pass_depths": ("uint8_t", [depth for one in strategy.passes for depth in (*one.depths, 0)]),
    }
    if len(batches) < len(primes):
        defines["COIN_BYTES"] = _COIN_BYTES
        tables["refusals"] = ("uint8_t", [byte for batch in batches for byte in _refusals(batch)])
    return SourceConstants(defines, {"zero": [0], "one": [1]}, tables)


def _refusals(batch: Batch) -> bytes:
    """For each prime, the chance to refuse a point that serves it, as a little-endian fraction."""
    least = batch.primes[0]
    chances = (((prime - least) << (8 * _COIN_BYTES)) // (least * (prime - 1)) for prime in batch.primes)
    return b"".join(chance.to_bytes(_COIN_BYTES, "little") for chance in chances)


CSIDH = csidh_protocol("csidh512", _PRIMES_512)
CTIDH = ctidh_protocol("ctidh512", _PRIMES_512, _SIZES_512, _BOUNDS_512)
