"""Jobs for a core, with their results by big integers. Nothing here reads the core's programs."""

from collections.abc import Sequence
from random import Random

from fpgen.backends.hdl.core.ladder import BLIND_BITS, SECRET_BITS, Ladder, PortValues
from fpgen.backends.hdl.netlist import ones
from fpgen.contract.kummer import BASE_POINT, THETA, hadamard, surface_coefficients
from fpgen.schemes.cores import KUMMER, X25519

# RFC 7748, section 5.2: scalar and coordinate. The second coordinate has its top bit set.
_RFC_7748 = (
    (
        "a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4",
        "e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c",
    ),
    (
        "4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d",
        "e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493",
    ),
)
_ORDER_EIGHT = 325606250916557431795983626356110631294008115727848805560023387167927233504


def run_of(ladder: Ladder, jobs: Sequence[tuple[int, int]], blind: int, has_fault_check: bool = False) -> PortValues:
    """Each job is a secret and a peer."""
    secrets, peers = zip(*jobs)
    results = [(x25519 if ladder is X25519 else kummer)(*job) for job in (jobs[:1] if has_fault_check else jobs)]
    ports = _packed(secrets, SECRET_BITS), _packed(peers, ladder.key_bits), blind
    return PortValues(*ports, int(0 in results), _packed(results, ladder.key_bits))


def standard_runs(ladder: Ladder, has_fault_check: bool) -> list[PortValues]:
    """The first run is accepted, in part at least."""
    random = Random(ladder.name)
    jobs = _x25519_jobs(random) if ladder is X25519 else _kummer_jobs(random)
    groups = [jobs[start : start + ladder.jobs] for start in range(0, len(jobs), ladder.jobs)]
    blinds = [random.getrandbits(BLIND_BITS), 0, ones(BLIND_BITS), ladder.prime]
    return [run_of(ladder, group, blinds[number % 4], has_fault_check) for number, group in enumerate(groups)]


def from_hex(text: str) -> int:
    return int.from_bytes(bytes.fromhex(text), "little")


def x25519(secret: int, peer: int) -> int:
    """0 is a refusal."""
    p, u = X25519.prime, peer % 2**255
    pair = [(1, 0), (u, 1)]
    for bit in map(int, f"{((secret % 2**254) & ~7) + 2**254:b}"):
        (x, z), (other_x, other_z) = pair[bit], pair[1 - bit]
        pair[1 - bit] = (x * other_x - z * other_z) ** 2 % p, u * (x * other_z - z * other_x) ** 2 % p
        pair[bit] = (x * x - z * z) ** 2 % p, 4 * x * z * (x * x + 486662 * x * z + z * z) % p
    return pair[0][0] * pow(pair[0][1], p - 2, p) % p


def kummer(secret: int, peer: int) -> int:
    """0 is a refusal."""
    p, wrapped = KUMMER.prime, [(peer >> (128 * index)) % 2**128 for index in range(3)]
    if not all(0 < ratio < p for ratio in wrapped):
        return 0
    base = [1, *(pow(ratio, -1, p) for ratio in wrapped)]
    if not _is_on_surface(base):
        return 0

    def added(first: Sequence[int], second: Sequence[int], difference: Sequence[int]) -> list[int]:
        dual = [x * y * pow(z, -1, p) for x, y, z in zip(*map(hadamard, (first, second, THETA)))]
        return [x * x * pow(y, -1, p) % p for x, y in zip(hadamard(dual), difference)]

    doubled = added(base, base, THETA)
    if all((doubled[0] * theta - THETA[0] * own) % p == 0 for theta, own in zip(THETA, doubled)):
        return 0
    pair = [list(THETA), base]
    for bit in map(int, f"{secret % 2**251:b}"):
        pair[1 - bit], pair[bit] = added(pair[0], pair[1], base), added(pair[bit], pair[bit], THETA)
    x, *others = pair[0]
    return _packed([x * pow(other, -1, p) % p for other in others], 128) if all(pair[0]) else 0


def _is_on_surface(point: Sequence[int]) -> bool:
    (e, f, g, h), (x, y, z, t) = surface_coefficients(), point
    inner = x * x + y * y + z * z + t * t - f * (x * t + y * z) - g * (x * z + y * t) - h * (x * y + z * t)
    return (inner * inner - e * x * y * z * t) % KUMMER.prime == 0


def _packed(numbers: Sequence[int], width: int) -> int:
    return sum(number << (width * place) for place, number in enumerate(numbers))


def _x25519_jobs(random: Random) -> list[tuple[int, int]]:
    """The RFC's, coordinates that are not below p, and points of low order."""
    p = X25519.prime
    jobs = [(from_hex(secret), from_hex(peer)) for secret, peer in _RFC_7748]
    jobs += [(random.getrandbits(SECRET_BITS), peer) for peer in (_ORDER_EIGHT, p + 1, 0)]
    return [*jobs, (ones(SECRET_BITS), ones(256)), (0, p + 9)]


def _kummer_jobs(random: Random) -> list[tuple[int, int]]:
    """Good keys beside keys that are off the surface, not below p, zero or of order 2, in either place."""
    base = int.from_bytes(BASE_POINT, "little")
    key = kummer(random.getrandbits(SECRET_BITS), base)
    peers = [base, key, key, key ^ 1, base | (1 << 255), base, 0, ((key >> 128) << 128) | KUMMER.prime]
    peers += [_packed([THETA[1] * pow(THETA[index], -1, KUMMER.prime) % KUMMER.prime for index in (0, 3, 2)], 128), key]
    return [*((random.getrandbits(SECRET_BITS), peer) for peer in peers), (ones(SECRET_BITS), key), (0, key)]
