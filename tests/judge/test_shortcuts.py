"""Shortcuts that few random primes qualify for: each is forced on primes drawn to suit it, then checked and proved."""

import random

import gmpy2
import pytest

from tests.judge.judged import assert_kernels_proved, write_files

from tests.backends.drawn import MACHINES, RandomScheduler  # isort: skip

from fpgen.backends.asm_compiler import Compilation, layouts, machine_for
from fpgen.driver.pipeline import Options, emit_files
from fpgen.spec import spec_from_mapping

V2 = [("aarch64", {"cpu": "neoverse-v2"})]
ADX = [("x86_64", {"cpu": "adx"})]


def few_nonzero_limbs(rng):
    """One less than up to three limbs, none of them the lowest."""
    places = rng.sample(range(1, 7), rng.randint(1, 3))
    kinds = [1, 1 << rng.randrange(64), 2**64 - (1 << rng.randrange(1, 64)) + rng.randrange(2), rng.getrandbits(64)]
    return sum(rng.choice(kinds) << (64 * place) for place in places) - 1


def one_spare_bit(rng):
    """Just too large for a product of lazy elements to need no last subtraction."""
    bits, twos = 64 * rng.randint(1, 4), rng.randrange(1, 48)
    return (((rng.randrange(26, 38) * 2**bits // 100 + rng.getrandbits(bits - 8)) >> twos) << twos) - 1


def mersenne(rng):
    return 2 ** rng.choice([31, 61, 89, 107, 127, 521]) - 1


def near_a_power_of_two(rng):
    return 2 ** rng.randrange(130, 560) - rng.randrange(1, 2000, 2)


def just_below_whole_limbs(rng):
    """Its low limb is often the low half of a mask."""
    limbs = rng.randint(2, 4)
    low = rng.choice([rng.getrandbits(64) | 1, 2**32 - 1])
    return 2 ** (64 * limbs) - (rng.randrange(1, 1 + 2 ** (64 * (limbs // 2 - 1))) << 64) + low


def few_terms(rng):
    """Each middle term lies on a word's edge or within a word, and is added or subtracted."""
    bits = rng.choice([32 * rng.randint(2, 10), rng.randrange(64, 330)])
    middles = [rng.randrange(1, bits // 2), rng.randrange(1, 8), 32 * rng.randint(1, bits // 64), bits // 2]
    powers = [0, *rng.sample(middles, rng.choice([1, 1, 2]))]
    return 2**bits + sum(rng.choice([1, -1]) << power for power in powers)


def fills_its_limbs(rng):
    bits = 64 * rng.randint(1, 4)
    return rng.choice([2**bits - rng.randrange(1, 2**40, 2), rng.getrandbits(bits) | (1 << (bits - 1)) | 1])


def long_with_plain_limbs(rng):
    """Some of its limbs are zero or all ones."""
    limbs = [rng.choice([0, 2**64 - 1, rng.getrandbits(64), rng.getrandbits(64)]) for _ in range(rng.randint(7, 9))]
    return sum(limb << (64 * place) for place, limb in enumerate(limbs)) | 1


MONTGOMERY, LAZY, FOLDS = {"reduction": "montgomery"}, {"range": "lazy"}, {"reduction": "pseudo-mersenne"}
SOLINAS = {"reduction": "solinas"}
# The primes, the machines, the spec's other keys, and the choices.
SHORTCUTS = {
    "long chains": (few_nonzero_limbs, V2, MONTGOMERY, {"sparse modulus": "long chains"}),
    "shifts in a row": (few_nonzero_limbs, ADX, MONTGOMERY, {"powers of two": "shifts", "reduction tiles": 0}),
    "top bit": (one_spare_bit, MACHINES, MONTGOMERY | LAZY, {"lazy excess": "by the top bit"}),
    "gap of one": (mersenne, MACHINES, FOLDS, {"last fold": "with p subtracted"}),
    "a mask for the gap": (mersenne, MACHINES, FOLDS, {"extra gap": "as a mask", "last fold": "with p subtracted"}),
    "p's complement": (just_below_whole_limbs, MACHINES, MONTGOMERY, {"correction": "gap"}),
    "slices": (few_terms, MACHINES, SOLINAS, {"variant": "slices"}),
    "gap first": (fills_its_limbs, MACHINES, MONTGOMERY, {"full sum": "gap first"}),
    "negated addend": (fills_its_limbs, MACHINES, MONTGOMERY, {"full sum": "negated"}),
    "streamed addend": (long_with_plain_limbs, ADX, MONTGOMERY, {"long addends": "streamed", "correction": "mask"}),
    "shifts apart": (near_a_power_of_two, ADX, FOLDS, {"double-word shifts": "apart", "fold": "at the prime's length"}),
}
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 80))]


def compilation_that_takes(shortcut, seed):
    draw, machines, keys, forced = SHORTCUTS[shortcut]
    rng, (target, settings) = random.Random(seed), machines[seed * 3 % len(machines)]
    most_bits = 512 if settings.get("limb_bits") == 16 else 1024
    for _ in range(100_000):
        if not gmpy2.is_prime(prime := draw(rng)) or prime.bit_length() > most_bits:
            continue
        spec = {"name": "f", "prime": hex(prime), "karatsuba": 0, "targets": {target: settings}, **keys}
        job = spec_from_mapping(spec).job(target)
        machine, policy = machine_for(job)
        field = layouts(job, machine, job.reduction)[0]
        scheduler = RandomScheduler(field, machine, policy, rng, {"modulus": "p", **forced})
        kernels = [scheduler.best(name) for name in ("add", "sub", "mul_wide", "sqr_wide", "redc", "mul", "sqr")]
        if any(next(iter(forced.items())) in kernel.choices.items() for kernel in kernels):
            return Compilation(job, scheduler, kernels, {kernel.name for kernel in kernels})
    pytest.fail("no prime was offered the shortcut")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shortcut", SHORTCUTS)
@pytest.mark.sampled(2)
def test_random_primes_that_take_a_shortcut(tmp_path, shortcut, seed):
    compilation = compilation_that_takes(shortcut, seed)
    emit_files(compilation, Options())
    assert_kernels_proved(write_files(tmp_path, compilation))
