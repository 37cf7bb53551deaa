from random import Random

import pytest

from fpgen.backends.hdl import ghdl
from fpgen.backends.hdl.core.checks import check_runs, check_units
from fpgen.backends.hdl.core.design import core_design
from fpgen.backends.hdl.core.ladder import PortValues
from fpgen.backends.hdl.core.overlap import Pool, overlap
from fpgen.backends.hdl.core.routines import routines_of
from fpgen.backends.hdl.model import CircuitModel
from fpgen.base.errors import CheckError
from fpgen.schemes.core_vectors import from_hex, kummer, run_of, standard_runs, x25519
from fpgen.schemes.cores import KUMMER, LADDERS, X25519
from tests.backends.hdl.hdl_builds import XILINX, core, needs_ghdl
from tests.schemes.c_layer_builds import session, vectors

RFC_7748_RESULTS = (
    "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552",
    "95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957",
)


def test_x25519_within_its_cycles_and_blocks():
    built, runs = core("x25519"), standard_runs(X25519, False)
    assert built.cycles <= 9709 and built.circuit.blocks <= 163
    assert [run.result for run in runs[:2]] == [from_hex(text) for text in RFC_7748_RESULTS]
    assert [run.failed for run in runs] == [0, 0, 1, 1, 1, 0, 0]
    check_runs(built, runs[1:3])


@pytest.mark.sampled(1)
@pytest.mark.slow
def test_kummer_within_its_cycles_and_blocks():
    built, runs = core("kummer1271"), standard_runs(KUMMER, False)
    assert built.cycles <= 10880 and built.circuit.blocks <= 42
    assert [run.failed for run in runs] == [0, 1, 1, 1, 1, 0]
    check_runs(built, [runs[1], runs[4]])  # keys off the surface, and of order 2


@pytest.mark.parametrize("case", [0, *(pytest.param(case, marks=pytest.mark.slow) for case in (1, 2, 3))])
def test_the_outside_kummer_vectors(case):
    known = vectors("kummer1271")
    secret, public, peer, shared = (known["cases"][case][key] for key in ("secret", "public", "peer", "shared"))
    run = PortValues(from_hex(secret * 2), from_hex(known["base"] + peer), case, 0, from_hex(public + shared))
    assert kummer(from_hex(secret), from_hex(peer)) == from_hex(shared)
    check_runs(core("kummer1271"), [run])


def test_the_schedule_follows_the_latencies():
    step = routines_of(X25519).step
    periods = [
        overlap(step, 1, {"multiply": Pool(1, latency), "scale": Pool(1, 5), "sum": Pool(2, 2)}).period
        for latency in (11, 14)
    ]
    assert periods == [3 * 11 + 5, 3 * 14 + 5]  # three products and two sums in a row, and two products tie


@pytest.mark.slow
@pytest.mark.parametrize("name", LADDERS)
def test_reset_and_a_new_start_cut_a_run_short(name):
    built = core(name)
    good, refused = standard_runs(built.ladder, False)[0], standard_runs(built.ladder, False)[2]
    model = CircuitModel(built.circuit)
    for length, reset in ((3, 0), (500, 1), (built.cycles - 2, 0), (built.cycles - 3, 0), (built.cycles - 2, 1)):
        model.cycle(0, 1, *refused[:3])
        assert not any(any(model.cycle(0, 0, *refused[:3])) for _ in range(length))
        if reset:
            model.cycle(1, 0, *refused[:3])
            assert not any(any(model.cycle(0, 0, 0, 0, 0)) for _ in range(50))
        model.cycle(0, 1, *good[:3])
        assert not any(any(model.cycle(0, 0, *good[:3])) for _ in range(built.cycles - 1))
        assert model.cycle(0, 0, *good[:3]) == (1, 0, good.result)


@pytest.mark.slow
@pytest.mark.parametrize("name", LADDERS)
def test_a_wrong_bit_of_the_program_is_caught(name):
    built = core.__wrapped__(name)
    (program,) = (signal for signal in built.circuit.signals if signal.label == "program")
    (write, *_) = (signal for signal in built.circuit.signals if signal.label == "multiply0_kept0_write")
    (piece,) = write.operands[0].pieces
    program.entries = tuple(entry & ~(1 << piece.low) for entry in program.entries)
    with pytest.raises(CheckError):
        check_runs(built, standard_runs(built.ladder, False)[:1])


@pytest.mark.slow
def test_the_fault_check_notices_one_flipped_bit_of_a_secret():
    built, run = core("kummer1271", True), standard_runs(KUMMER, True)[0]
    check_units(built)
    check_runs(built, standard_runs(KUMMER, True))
    fetches = sorted(time for time, job in built.timetable.flag_fetches if job == 1)
    model = CircuitModel(built.circuit)
    model.cycle(0, 1, *run[:3])
    for time in range(-1, built.cycles - 2):  # the fault lasts for the one cycle in which job 1 reads that bit
        model.cycle(0, 0, run.secret ^ ((time == fetches[100]) << 150), run.peer, run.blind)
    assert model.cycle(0, 0, *run[:3]) == (1, 1, 0)


@pytest.mark.slow
@pytest.mark.parametrize(("ladder", "reference"), [(X25519, x25519), (KUMMER, kummer)])
def test_the_c_layer_refuses_the_same_jobs(ladder, reference):
    random, size = Random(5), ladder.key_bits // 8
    peers = {run.peer >> shift for run in standard_runs(ladder, False) for shift in (0, ladder.key_bits)}
    peers = sorted({peer % 2**ladder.key_bits for peer in peers} | {1, ladder.prime - 1, ladder.prime})
    order = 0x3FFFFFFFFFFFFFFFCCB2967DF38AD6B2D3D8036065EAB00B88CF4B47BF3FA43
    jobs = [(random.getrandbits(256), peer) for peer in peers]
    jobs += [(secret, standard_runs(ladder, False)[0].peer % 2**ladder.key_bits) for secret in (0, 1, order, 2**255)]
    for secret, peer in jobs:
        outcome = session(ladder.name).call("shared", secret.to_bytes(32, "little"), peer.to_bytes(size, "little"))
        result = reference(secret, peer)
        assert (bool(outcome.status), outcome.output) == (not result, result.to_bytes(size, "little"))
    groups = [(jobs * 2)[start : start + ladder.jobs] for start in range(0, len(jobs), ladder.jobs)]
    check_runs(core(ladder.name), [run_of(ladder, group, random.getrandbits(256)) for group in groups])


@needs_ghdl
@pytest.mark.slow
@pytest.mark.parametrize(("ladder", "cores"), [(X25519, 1), (KUMMER, 2)])
def test_every_vector_in_ghdl(ladder, cores):
    design = core_design(ladder, standard_runs(ladder, False), XILINX, None, cores, False, simulate=False)
    assert design.facts["dsp"] == cores * design.facts["dsp_per_core"]
    assert f"each of {design.facts['cycles']} cycles" in ghdl.simulate(design.files, f"{design.facts['entity']}_tb")
