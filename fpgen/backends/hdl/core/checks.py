"""Run a core, and each of its units, in the model."""

from collections.abc import Sequence

from fpgen.backends.hdl.checks import check_pipeline, hard_numbers, linear_tests, product_tests
from fpgen.backends.hdl.core.datapath import LadderCore
from fpgen.backends.hdl.core.ladder import PortValues
from fpgen.backends.hdl.identity import check_identity
from fpgen.backends.hdl.model import CircuitModel
from fpgen.backends.hdl.stages import check_stages
from fpgen.base.errors import CheckError

_UNIT_TESTS = 1000


def check_units(core: LadderCore) -> None:
    prime, width = core.ladder.prime, core.multiplier.circuit.inputs[0].width
    check_stages(core.circuit, core.multiplier.block)
    check_identity(core.units["multiply"], prime, is_reduced=False)
    check_pipeline(core.units["multiply"], product_tests(prime, 1 << width, _UNIT_TESTS), prime)
    for kind, modes in core.modes.items():
        check_pipeline(core.units[kind], linear_tests(prime, width, modes, _UNIT_TESTS), prime)
    beside_multiples = [n * prime + offset for n in range(1, 1 + (1 << width) // prime) for offset in range(-2, 2)]
    numbers = [*beside_multiples, *hard_numbers(1 << width, prime, _UNIT_TESTS)]
    check_pipeline(core.units["reduce"], [(number, number % prime) for number in numbers])


def check_runs(core: LadderCore, runs: Sequence[PortValues]) -> None:
    """One after another, with no reset between them."""
    model = CircuitModel(core.circuit)
    model.cycle(1, 0, 0, 0, 0)
    for number, (secret, peer, blind, failed, result) in enumerate(runs):
        model.cycle(0, 1, secret, peer, blind)
        if any(any(model.cycle(0, 0, secret, peer, blind)) for _ in range(core.cycles - 1)):
            raise CheckError(f"{core.circuit.name} is wrong: an output is not 0 before run {number} is done")
        outputs = [model.cycle(0, 0, 0, 0, 0) for _ in range(3)]
        if outputs != [(1, failed, result), (0, failed, result), (0, failed, result)]:
            raise CheckError(
                f"{core.circuit.name} is wrong: run {number} gives (done, failed, result) = "
                f"{outputs[0][0]}, {outputs[0][1]}, {outputs[0][2]:#x}, and not 1, {failed}, {result:#x}, held"
            )
