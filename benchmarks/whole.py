"""Whole operations on x86-64 beside the hand-written libraries': `python -m benchmarks.whole [NAME...]`."""

import ctypes
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from benchmarks import peers, race
from benchmarks.cell import Cell, as_text
from benchmarks.formulas import job_with
from fpgen.base.errors import CheckError
from fpgen.base.workers import run_all
from fpgen.contract.manifest import Manifest
from fpgen.driver.pipeline import build_files
from fpgen.driver.protocol_folder import build_folder
from fpgen.schemes.catalogue import find_protocol

ROUNDS = 6000
_SLOW_ROUNDS = 400  # for operations that take milliseconds

Normal = Callable[[list[int], int], list[int]]


def _affine(point: list[int], prime: int) -> list[int]:
    x, y, z = point
    return [x * pow(z, -2, prime) % prime, y * pow(z, -3, prime) % prime]


@dataclass(frozen=True)
class Contest:
    spec: str  # or a protocol
    operation: str  # a bundled formula, `inv`, or a function of the protocol
    library: str
    theirs: str
    calls: int
    elements: int = 1
    is_montgomery: bool = True
    normal: Normal | None = None  # where equal results may differ as numbers

    @property
    def is_protocol(self) -> bool:
        return self.operation.startswith(("shared", "public"))


_S2N = "s2n-bignum"
CONTESTS = [
    Contest("x25519", "shared", _S2N, "curve25519_x25519", 1),
    Contest("x25519", "public", _S2N, "curve25519_x25519base", 2),
    *(Contest(p, "jacobian_double_am3", _S2N, f"{p}_montjdouble", 30, 3, normal=_affine) for p in ("p256", "p384")),
    *(Contest(p, "jacobian_add_unchecked", _S2N, f"{p}_montjadd", 20, 3, normal=_affine) for p in ("p256", "p384")),
    *(Contest(p, "inv", _S2N, f"bignum_inv_{p}", 6, is_montgomery=False) for p in ("p25519", "p521")),
    *(Contest(p, "inv", _S2N, f"bignum_montinv_{p}", 6) for p in ("p256", "p384")),
    Contest("bls12_381", "fp12_mul", "blst", "blst_fp12_mul", 6, 12),
    *(Contest("sidh_p751", f"public_{side}", peers.SIDH, f"their_public_{side}", 1) for side in "ab"),
]
_GLUE = {
    "x25519": '#include "x25519.h"\nint our_shared(void *r, void *a, void *b) { return x25519_shared(r, a, b, 0); }\n'
    "int our_public(void *r, void *a) { return x25519_public(r, a, 0); }",
    "sidh_p751": '#include "sidh_p751.h"\n'
    + "".join(
        f"int our_public_{side}(void *r, void *a) {{ return sidh_p751_public_{side}(r, a, 0); }}\n"
        f"int {(theirs := f'oqs_kem_sidh_p751_EphemeralKeyGeneration_{side.upper()}')}();\n"
        f"void their_public_{side}(void *r, void *a) {{ {theirs}(a, r); }}\n"
        for side in "ab"
    ),
}


def _our_symbol(contest: Contest) -> str:
    return f"our_{contest.operation}" if contest.is_protocol else f"{contest.spec}_{contest.operation}"


def _files(spec: str, contests: Sequence[Contest]) -> tuple[Manifest, dict[str, str]]:
    if contests[0].is_protocol:
        folder = build_folder(find_protocol(spec), "x86_64")
        return folder.field, {name: text for name, text in folder.files.items() if name != "example.c"}
    formulas = tuple(contest.operation for contest in contests if contest.operation != "inv")
    job = job_with(spec, "x86_64", formulas, {"xi": [1, 1]} if "fp12_mul" in formulas else {})
    built = build_files(replace(job, kernels=("mul", "sqr")))
    return built.manifest, built.files


def _require_agreement(library: ctypes.CDLL, contest: Contest, field: Manifest) -> None:
    prime, size, rng = field.prime, field.element_bytes, Random(0)
    operands = [[rng.randrange(prime) for _ in range(contest.elements)] for _ in range(2)]

    def result(symbol: str, radix: int) -> list[int]:
        a, b = (b"".join((x * radix % prime).to_bytes(size, "little") for x in numbers) for numbers in operands)
        raw = race.call(library, symbol, a, b)
        stored = [int.from_bytes(raw[start : start + size], "little") for start in range(0, len(raw), size)]
        numbers = [x * pow(radix, -1, prime) % prime for x in stored]
        return contest.normal(numbers, prime) if contest.normal else numbers

    radices = (1, 1) if contest.is_protocol else (field.radix, 1 << (8 * size * contest.is_montgomery))
    # The SIDH Library starts from another curve, so its keys differ.
    if contest.library != peers.SIDH and result(_our_symbol(contest), radices[0]) != result(contest.theirs, radices[1]):
        raise CheckError(f"{contest.theirs} and our {contest.spec} {contest.operation} disagree")


def measure(only: Sequence[str] = ()) -> list[Cell]:
    """Each call takes the last one's result."""
    contests = [one for one in CONTESTS if not only or {one.spec, one.operation} & set(only)]
    specs = {one.spec: [other for other in contests if other.spec == one.spec] for one in contests}
    built = dict(zip(specs, run_all(_files, list(specs.items()), None)))
    with tempfile.TemporaryDirectory(prefix="fpgen-") as scratch:
        folder = Path(scratch)
        for name, text in (file for _, files in built.values() for file in files.items()):
            (folder / name).write_text(text)
        ours_c, ours_assembly = sorted(folder.glob("*.c")), sorted(folder.glob("*.S"))
        theirs = [path for contest in contests for path in peers.whole_sources(contest.library, contest.theirs, folder)]
        assembly = [*ours_assembly, *(path for path in dict.fromkeys(theirs) if path.suffix == ".S")]
        objects = [path for path in dict.fromkeys(theirs) if path.suffix == ".o"]
        symbols = [symbol for one in contests for symbol in (_our_symbol(one), one.theirs)]
        glue = [_GLUE[spec] for spec in specs if spec in _GLUE]
        library = race.link(folder, [*ours_c, *objects], assembly, glue, symbols)
    times: dict[str, float] = {}
    for contest in contests:
        _require_agreement(library, contest, built[contest.spec][0])
    for is_slow, rounds in ((False, ROUNDS), (True, _SLOW_ROUNDS)):
        group = [contest for contest in contests if (contest.library == peers.SIDH) == is_slow]
        pairs = ((symbol, one.calls) for one in group for symbol in (_our_symbol(one), one.theirs))
        times |= race.race(
            library, {symbol: race.Entrant(symbol, not is_slow, calls) for symbol, calls in pairs}, rounds
        )
    return [Cell(one.spec, one.operation, one.library, times[_our_symbol(one)], times[one.theirs]) for one in contests]


if __name__ == "__main__":
    print(as_text("x86-64, measured nanoseconds", measure(sys.argv[1:])))
