"""Primes of every shape, and schedules that make their choices at random instead of by cost."""

import random

import gmpy2
from hypothesis import strategies as st

from fpgen.backends.asm_compiler import Compilation, layouts, machine_for
from fpgen.backends.jobs import applicable_reductions
from fpgen.backends.search import Request, Scheduler
from fpgen.compiler.ir import Choices
from fpgen.compiler.plan.tasks import task_program
from fpgen.spec import spec_from_mapping

MACHINES = [
    ("arm-thumb2", {"cpu": "cortex-m4"}),
    ("arm-thumb2", {"cpu": "cortex-m4f"}),
    ("msp430x", {"limb_bits": 32}),
    ("msp430x", {"limb_bits": 16, "multiplier_base": "0x130"}),
    ("aarch64", {"cpu": "armv8-a"}),
    ("aarch64", {"cpu": "neoverse-v2"}),
    ("x86_64", {"cpu": "adx"}),
    ("x86_64", {"cpu": "x86-64"}),
]
SHAPES = ["dense", "near the top", "near the bottom", "minus one", "plus one", "sparse"]


def prime_of_shape(shape, bits, rng):
    """A prime of exactly this length, dense if the shape has none."""
    for attempt in range(20 * bits):
        twos = rng.randint(1, bits - 1)
        odd = rng.getrandbits(bits - twos) | (1 << (bits - twos - 1))
        sparse = sum(rng.choice((1, -1)) << (rng.randrange(bits) // 8 * 8) for _ in range(rng.randint(1, 4)))
        candidate = {
            "near the top": (1 << bits) - 1 - 2 * attempt,
            "near the bottom": (1 << (bits - 1)) + 1 + 2 * attempt,
            "minus one": (odd << twos) - 1,
            "plus one": (odd << twos) + 1,
            "sparse": (1 << bits) + sparse + rng.choice((1, -1)),
        }.get(shape, rng.getrandbits(bits) | 1)
        if candidate > 2 and candidate.bit_length() == bits and gmpy2.is_prime(candidate):
            return candidate
    return prime_of_shape("dense", bits, rng)


def random_job(rng, machine, most_limbs=10):
    target, settings = machine
    limb_bits = settings.get("limb_bits", 64 if "64" in target else 32)
    limbs = rng.randint(1, most_limbs)
    bits = max(2, limbs * limb_bits - rng.choice([0, 0, 1, 2, 3, 4, rng.randrange(limb_bits), limb_bits - 1]))
    spec = {"name": "f", "prime": hex(prime_of_shape(rng.choice(SHAPES), bits, rng)), "targets": {target: settings}}
    spec["range"] = rng.choice(["canonical", "lazy"])
    spec["karatsuba"] = rng.choice(["auto", 0, rng.randint(0, min(3, limbs.bit_length() - 1))])
    spec["reduction"] = rng.choice(["montgomery", *applicable_reductions(spec_from_mapping(spec).job(target))])
    return spec_from_mapping(spec).job(target)


class RandomChoices(Choices):
    def __init__(self, rng, forced=None):
        super().__init__()
        self.rng, self.forced = rng, forced or {}

    def pick(self, name, options):
        self.preferred = {name: self.rng.choice(list(options)), **self.made, **self.forced}
        return super().pick(name, options)


class RandomScheduler(Scheduler):
    def __init__(self, field, target, policy, rng, forced=None, formulas=None):
        super().__init__(field, target, policy, fixed=forced, request=Request(formulas or {}))
        self.rng = rng
        self._tuner._search = self._step_choices

    def _step_choices(self, task, start, largest):
        task_program(task, self._tuner._context, choices := RandomChoices(self.rng))
        return choices.made

    def _search(self, name):
        self._search_for(name)
        return self.candidate(name, RandomChoices(self.rng, self._fixed))


def random_compilation(job, rng):
    """Every kernel of the job, each from a candidate that the search might or might not have kept."""
    target, policy = machine_for(job)
    scheduler = RandomScheduler(rng.choice(layouts(job, target, job.reduction)), target, policy, rng)
    return Compilation(job, scheduler, scheduler.with_callees(job.signatures), set(job.signatures))


generators = st.integers(0, 2**32).map(random.Random)
