"""The protocols that `fpgen hdl` makes a core for. A core runs the software's own programs."""

from fpgen.backends.hdl import netlist
from fpgen.backends.hdl.core.ladder import Decoded, Ladder
from fpgen.backends.hdl.netlist import Signal
from fpgen.contract.formula import meaning_of
from fpgen.contract.formula.procedure import Procedure
from fpgen.contract.machines import c
from fpgen.schemes import key_exchanges
from fpgen.schemes.model import Protocol
from fpgen.spec import spec_from_mapping


def _programs(protocol: Protocol, *names: str) -> list[Procedure]:
    job = spec_from_mapping(protocol.field_spec(c.NAME), protocol.name).job(c.NAME)
    return [meaning_of(job.formula_signatures[name].definition, job.prime, None).procedure for name in names]


def _nonzero(blind: Signal, prime: int) -> Signal:
    """Between a quarter and a half of 2^k, so never a multiple of p."""
    return netlist.joined(blind.part(0, prime.bit_length() - 2), netlist.constant(1))


def _decode_x25519(job: int, peer: Signal, blind: Signal) -> Decoded:
    return Decoded({"u": peer.part(0, 255), "z": _nonzero(blind, X25519.prime)}, [])


def _decode_kummer(job: int, peer: Signal, blind: Signal) -> Decoded:
    """Inverting its bits negates a number modulo 2^127 - 1. The two jobs use the blind's halves in opposite roles."""
    negated = [netlist.inverted(peer.part(128 * index, 127)) for index in range(3)]
    halves = [_nonzero(blind.part(128 * half, 128), KUMMER.prime) for half in (job, 1 - job)]
    top_bits = [peer.part((128 * index) + 127, 1) for index in range(3)]
    return Decoded(dict(zip(("wy", "wz", "wt", "s1", "s2"), (*negated, *halves))), top_bits)


X25519 = Ladder(
    name="x25519",
    title="X25519 (RFC 7748)",
    programs=_programs(key_exchanges.X25519, "ladder"),
    jobs=1,
    spare_bits=2,
    sum_terms=2,
    sum_units=2,
    decode=_decode_x25519,
)
KUMMER = Ladder(
    name="kummer1271",
    title="Key exchange on the Kummer surface of Gaudry and Schost's curve",
    programs=_programs(key_exchanges.KUMMER, "ladder", "is_key"),
    jobs=2,
    spare_bits=1,
    sum_terms=4,
    sum_units=1,
    decode=_decode_kummer,
)
LADDERS = {ladder.name: ladder for ladder in (X25519, KUMMER)}
