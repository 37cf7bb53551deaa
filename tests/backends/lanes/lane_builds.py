"""Fields with lanes, built with little care for their scalar kernels."""

import random

from fpgen.backends.asm_compiler import compile_job
from fpgen.backends.jobs import checked_job
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.judge.check.kernels import check_all, harnesses, variants
from fpgen.judge.check.lanes import LaneHarness
from fpgen.judge.emulate.native import NativeMachine, runs_lanes_natively
from fpgen.judge.prove.folder import Prover
from fpgen.spec import spec_from_mapping
from tests.backends.drawn import SHAPES, prime_of_shape
from tests.compiler.drawn_formulas import random_formula
from tests.judge.judged import write_files

DENSE = "0xf3a5c96b1d48e7f28b6c50d947e1a2cb9d3f71e6b5a80d5b"
PICK = {
    "out": {"r": ["x", "y"]},
    "inout": ["u"],
    "in": ["a"],
    "flags": ["f"],
    "body": "x = select(f, a*u, a)\ny = a\nu = x - u",
}


def lane_folder(folder, **keys):
    spec = spec_from_mapping({"name": "f", "prime": DENSE, "lanes": 8} | keys)
    return write_files(folder, compile_job(checked_job(spec, "x86_64", "adx"), effort=0.01))


def assert_lanes_right(folder):
    """In the interpreter, on this machine if it can, and by proof."""
    manifest = Manifest.load(folder / FILE_NAME)
    for source, image in variants(folder, manifest):
        check_all(list(harnesses(image, manifest))[1], image, 48, str(source))
        if runs_lanes_natively() and not image.defines:
            check_all(LaneHarness(NativeMachine(image), manifest), image, 200, str(source))
    prover = Prover(folder, manifest)
    failures = [reason for kernel in manifest.lane_records if (reason := prover.failure(kernel))]
    assert not failures, "\n".join(failures)


def random_keys(seed, most_limbs):
    """Lengths gather round the multiples of both limb sizes, where spare bits run out."""
    rng = random.Random(seed)
    size = rng.choice([52, 52, 64])
    bits = size * rng.randint(1, most_limbs) - rng.choice([-2, -1, 0, 1, 2, 2, 3, 4, rng.randrange(size)])
    p = prime_of_shape(rng.choice(SHAPES), min(1024, max(2, bits)), rng)
    over = rng.choice(["fp", "fp", "fp2"])
    nonresidues = [n for n in (-1, -2, 2, 3, -5, 7, *range(8, 90)) if pow(n, (p - 1) // 2, p) == p - 1]
    constant = [hex(rng.randrange(p)) for _ in range(2)]
    return {
        "prime": hex(p),
        "range": rng.choice(["canonical", "lazy"]),
        "radix": rng.choice(["auto", "auto", 1, f"2^{p.bit_length() + -p.bit_length() % 64}"]),
        "nonresidue": str(rng.choice(nonresidues[:3])),
        "constants": {"c": constant if over == "fp2" else constant[0]},
        "kernels": rng.sample(["add", "sub", "neg", "mul", "sqr", "half", "select", "fp2_mul", "fp2_sqr"], 2),
        "formulas": {"g": random_formula(rng, over, lines=2 if over == "fp2" else 5)},
    }
