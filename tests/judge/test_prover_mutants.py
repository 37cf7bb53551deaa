"""Flip bits in assembled kernels. No mutant that the emulator shows to be wrong may be proved."""

import random
from collections import Counter

import pytest

from fpgen.base.errors import CheckError
from fpgen.judge.check.kernels import check_kernel
from fpgen.judge.emulate import assemble
from fpgen.judge.prove.folder import Variant
from tests.judge.judged import TARGETS, generate, is_proved, manifest_of, mutant_of

FIELDS = {
    "dense": {},
    "karatsuba": {"karatsuba": 1, "reduction": "barrett"},
    "lazy": {"prime": "2^130 - 5", "range": "lazy"},
}


def verdicts(folder, count):
    manifest, rng, tally = manifest_of(folder), random.Random(0), Counter()
    image = assemble(folder / "f.S", manifest.target, cpu=manifest.cpu)
    variant = Variant(folder / "f.S", image, manifest)
    assert all(is_proved(variant, kernel) for kernel in manifest.kernels)
    for _ in range(count):
        kernel, record = rng.choice(list(manifest.kernels.items()))
        address, bit = image.symbols[record.symbol] + rng.randrange(record.bytes), rng.randrange(8)
        mutant = mutant_of(variant, address, bit)
        tally[proved := is_proved(mutant, kernel)] += 1
        if proved:
            try:
                check_kernel(mutant.harnesses[kernel], kernel, 200)
            except CheckError as error:
                pytest.fail(f"with bit {bit} of {image.place(address)} flipped it is proved, but {error}")
    return tally


@pytest.mark.parametrize(
    ("field", "count"), [("dense", 40), *(pytest.param(field, 1000, marks=pytest.mark.slow) for field in FIELDS)]
)
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sampled(2)
def test_no_wrong_mutant_is_proved(tmp_path, target, field, count):
    tally = verdicts(generate(tmp_path, target, **FIELDS[field]), count)
    print(f"{target}, {field}: {tally[False]} mutants refused; {tally[True]} proved, and right in emulation")
    assert tally[False] > count * 0.7
