"""The rules of timing that every circuit must keep."""

from fpgen.backends.hdl.netlist import CLOCKED, Circuit, Signal
from fpgen.backends.hdl.tiling import DspBlock
from fpgen.base.errors import CheckError


def check_stages(circuit: Circuit, block: DspBlock) -> None:
    """Between two registers lies at most one block or one adder, and all paths of a pipeline are equally long."""
    depths: dict[Signal, int] = {}
    for signal in circuit.signals:
        before = 0 if signal.kind in CLOCKED else max((depths[operand] for operand in signal.operands), default=0)
        depths[signal] = before + (signal.kind in ("sum", "product"))
        if depths[signal] > 1:
            raise CheckError(f"{circuit.name} is wrong: one stage holds two additions or multiplications in a row")
        if signal.kind == "product" and any(operand.width > most for operand, most in zip(signal.operands, block)):
            raise CheckError(f"{circuit.name} is wrong: a product does not fit a {block} block")
    for signal in circuit.signals:
        if signal.circuit and any(depths[operand] for operand in signal.operands):
            raise CheckError(f"{circuit.name} is wrong: an addition leads straight into {signal.circuit.name}")
    if circuit.is_pipeline:
        _check_balance(circuit)
    for part in set(circuit.parts):
        check_stages(part, block)


def _check_balance(circuit: Circuit) -> None:
    delays: dict[Signal, set[int]] = {}  # none for a constant
    for signal in circuit.signals:
        before = {0} if signal.kind == "port" else set().union(*(delays[operand] for operand in signal.operands))
        delays[signal] = {delay + (signal.kind == "register") for delay in before}
    if delays[circuit.outputs["r"]] != {circuit.latency}:
        raise CheckError(f"{circuit.name} is wrong: not all its paths take {circuit.latency} cycles")
