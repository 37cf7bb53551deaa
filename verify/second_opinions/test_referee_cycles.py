"""Our cycle models against counters that are independent of the project."""

import importlib.util

import pytest

from fpgen.judge.emulate import link, open_machine
from tests.judge.judged import SHARED, generate, manifest_of

REFEREES = {"arm-thumb1": "m0_cycles.py", "arm-thumb2": "m4_cycles.py", "msp430x": "msp430x_cycles.py"}


@pytest.mark.skipif(not (SHARED / "referee").is_dir(), reason="../shared/referee is absent")
@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("arm-thumb1", {}),
        ("arm-thumb2", {}),
        ("arm-thumb2", {"cpu": "cortex-m4f"}),
        ("msp430x", {}),
        ("msp430x", {"limb_bits": 16}),
    ],
)
@pytest.mark.sampled(2)
def test_cycles_equal_the_referees(tmp_path, target, settings):
    specification = importlib.util.spec_from_file_location("referee", SHARED / "referee" / REFEREES[target])
    referee = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(referee)
    folder = generate(tmp_path, target, **settings)
    manifest = manifest_of(folder)
    image = link([folder / "f.S", folder / "f.c"], target, cpu=manifest.cpu)
    (tmp_path / "f.elf").write_bytes(image.elf)
    ours, theirs = open_machine(image), referee.Machine(str(tmp_path / "f.elf"))
    buffers = [ours.allocate(4 * manifest.element_bytes) for _ in range(4)]
    # The helpers bring in compiled C, with its loops, calls and byte accesses.
    for name in [*manifest.kernels, "to_bytes", "is_square", "inv"]:
        assert ours.call(f"f_{name}", *buffers).cycles == theirs.call(f"f_{name}", *referee.BUFFERS), name
