"""The fixed-against-random t-test on simulated traces of one ladder step.

The secret is fixed. One group of traces has a fixed peer's key, and the other a random one each time.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from random import Random

from fpgen.cli.measure.oscilloscope import Oscilloscope
from fpgen.cli.measure.session import EmulatedSession
from fpgen.contract.manifest import KernelRecord
from fpgen.driver.protocol_folder import Folder, build_folder
from fpgen.explore.curve import XOnlyCurve
from fpgen.explore.fp2 import Fp2
from fpgen.judge.emulate.unicorn_machine import UnicornMachine
from fpgen.schemes.catalogue import SIDH_FILES, find_protocol
from fpgen.schemes.key_exchanges import X448, X25519

THRESHOLD = 4.5
NAMES = (*SIDH_FILES, X25519.name, X448.name)

_CALLS = range(1, 2)  # of the ladder's step, which are recorded


@dataclass(frozen=True)
class Assessment:
    randomized: bool
    t: list[float]

    @property
    def peak(self) -> float:
        return max(map(abs, self.t))

    @property
    def leaking(self) -> int:
        return sum(abs(t) > THRESHOLD for t in self.t)

    @property
    def by_chance(self) -> float:
        """How many samples would pass the threshold, on average, with no leak at all."""
        return len(self.t) * math.erfc(THRESHOLD / math.sqrt(2))


def leakage_folder(name: str, cpu: str | None = None) -> Folder:
    return build_folder(find_protocol(name), "arm-thumb2", cpu)


def assess(
    folder: Folder, traces: int, randomized: bool, progress: Callable[[int, int], None] = lambda done, total: None
) -> Assessment:
    protocol, draw = folder.protocol, Random(0)
    session = EmulatedSession(folder, watch_memory=False)
    assert isinstance(session.machine, UnicornMachine)
    is_sidh = protocol.name in SIDH_FILES
    step = folder.field.record("ladder_step" if is_sidh else _busiest(folder.field.kernels["ladder"]))
    scope = Oscilloscope(session.machine, session.image.symbols[step.symbol], _CALLS)
    keys = _bases(folder.field.prime, draw) if is_sidh else iter(partial(draw.randbytes, protocol.key_bytes), None)
    party, fixed_key = protocol.parties[0], next(keys)
    secret = protocol.random_secret(party, draw)
    for trace in range(traces):
        key, seed = next(keys) if trace % 2 else fixed_key, draw.getrandbits(32) if randomized else None
        scope.record(trace % 2, partial(session.call, f"shared{party.suffix}", secret, key, seed=seed))
        if trace % 50 == 0:
            progress(trace, traces)
    return Assessment(randomized, scope.t_statistics())


def _busiest(program: KernelRecord) -> str:
    return max((one for one in program.profile if one.routine), key=lambda one: one.cycles).routine


def _bases(prime: int, draw: Random) -> Iterator[bytes]:
    """Random points on one curve, as in the paper. Their order matters only after the ladder."""
    curve = XOnlyCurve(Fp2.of(6, 0, prime))
    points = curve.random_points(draw)
    p, q = next(points), next(points)
    while (total := curve.add(p, q)) and (difference := curve.subtract(p, q)):
        yield b"".join(point[0].to_bytes() for point in (p, q, difference))
        p, q = total, p
