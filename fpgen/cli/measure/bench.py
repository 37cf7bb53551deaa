"""Cycles, code size and stack of a whole protocol."""

import sys
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from fpgen.base.errors import CheckError
from fpgen.cli.measure.code_hooks import KernelMeter
from fpgen.cli.measure.session import CallOutcome, EmulatedSession, NativeSession, Session
from fpgen.driver.protocol_folder import Folder, build_folder
from fpgen.judge.emulate.native import runs_natively
from fpgen.judge.emulate.unicorn_machine import UnicornMachine, counts_instructions
from fpgen.schemes.catalogue import find_protocol

_NATIVE_NANOSECONDS = 200_000_000
_FEWEST_RUNS = 5


@dataclass(frozen=True)
class MeasuredCall:
    function: str
    inputs: tuple[bytes, ...]
    outcome: CallOutcome


def _run(session: Session, seed: int | None, function: str, *inputs: bytes) -> MeasuredCall:
    outcome = session.call(function, *inputs, seed=seed)
    if outcome.status:
        raise CheckError(f"{session.folder.protocol.name}_{function} fails on {session.folder.field.target}")
    return MeasuredCall(function, inputs, outcome)


def exchange(session: Session, seed: int | None, draw: Random) -> list[MeasuredCall]:
    """Runs each function once, on random secrets, and checks that the parties agree."""
    protocol, calls = session.folder.protocol, []

    def run(function: str, *inputs: bytes) -> bytes:
        calls.append(_run(session, seed, function, *inputs))
        return calls[-1].outcome.output

    secrets = [protocol.random_secret(party, draw) for party in protocol.parties]
    keys = [run(f"public{party.suffix}", secret) for party, secret in zip(protocol.parties, secrets)]
    first, second = (run(f"shared{p.suffix}", s, key) for p, s, key in zip(protocol.parties, secrets, reversed(keys)))
    if first != second:
        raise CheckError(f"the parties of {protocol.name} disagree on {session.folder.field.target}")
    if protocol.batches:
        run("validate", keys[0])
    return calls


def _there_and_back(session: Session) -> list[MeasuredCall]:
    """For CSIDH, half an exchange's work: the opposite exponents must lead back to the first curve, A = 0."""
    protocol = session.folder.protocol
    secret = protocol.random_secret(protocol.parties[0], Random(0))
    there = _run(session, 1, "public", secret)
    back = _run(session, 2, "shared", bytes(-exponent % 256 for exponent in secret), there.outcome.output)
    if any(back.outcome.output) or not any(there.outcome.output):
        raise CheckError(f"{protocol.name} does not undo its own action on {session.folder.field.target}")
    return [there, back, _run(session, 3, "validate", there.outcome.output)]


def bench_protocol(name: str, target: str, cpu: str | None = None) -> dict[str, Any]:
    return bench_folder(build_folder(find_protocol(name), target, cpu))


def bench_folder(folder: Folder, also_randomized: bool = True) -> dict[str, Any]:
    """`cycles` is without an rng, where the protocol allows that, and `randomized_cycles` with one."""
    field, needs_rng = folder.field, bool(folder.protocol.batches)
    metered = field.limb_bits == 64 and not counts_instructions(field.target)
    session = _MeteredSession(folder) if metered else EmulatedSession(folder, watch_memory=False)
    plain = _there_and_back(session) if needs_rng else exchange(session, None, Random(0))
    randomized = exchange(session, 1, Random(0)) if also_randomized and not needs_rng else plain
    functions: dict[str, dict[str, Any]] = {}
    for call, other in zip(plain, randomized):
        functions[call.function] = {
            "cycles": call.outcome.cycles,
            "stack": max(call.outcome.stack, other.outcome.stack),
        }
        if randomized is not plain:
            functions[call.function]["randomized_cycles"] = other.outcome.cycles
    if runs_natively(*field.hosts[0]) and sys.platform == "linux":
        native = NativeSession(folder)
        for call in plain:
            functions[call.function]["nanoseconds"] = _best_time(native, call, 1 if needs_rng else None)
    steps = [step + party.suffix for party in folder.protocol.parties for step in ("public", "shared")]
    return {
        "protocol": folder.protocol.name,
        "target": field.target,
        "cpu": field.cpu,
        "method": "modelled, kernels only" if metered else "modelled, every instruction",
        "bytes": session.code_bytes,
        "cycles": sum(functions[function]["cycles"] for function in steps),
        "functions": functions,
        **({"warning": folder.protocol.warning} if folder.protocol.warning else {}),
    }


def as_text(result: dict[str, Any]) -> str:
    columns = {"cycles": "cycles", "randomized_cycles": "with an rng", "stack": "stack", "nanoseconds": "measured ns"}
    shown = [key for key in columns if all(key in row for row in result["functions"].values())]
    lines = [
        f"{result['protocol']} on {result['target']} ({result['cpu']}): {result['bytes']:,} bytes of code and data",
        f"{'function':<10}" + "".join(f"{columns[key]:>16}" for key in shown),
        *(f"{name:<10}" + "".join(f"{row[key]:>16,}" for key in shown) for name, row in result["functions"].items()),
        f"{'exchange':<10}{result['cycles']:>16,}  (all four steps; cycles are {result['method']})",
    ]
    return "\n".join([*lines, result["warning"]] if "warning" in result else lines)


def _best_time(session: Session, call: MeasuredCall, seed: int | None) -> int:
    times: list[int] = []
    while len(times) < _FEWEST_RUNS or sum(times) < _NATIVE_NANOSECONDS:
        times.append(session.call(call.function, *call.inputs, seed=seed).nanoseconds)
    return min(times)


class _MeteredSession(EmulatedSession):
    """For AArch64 and x86-64, whose emulators count no cycles."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder, watch_memory=False)
        assert isinstance(self.machine, UnicornMachine)
        self._meter = KernelMeter(self.machine, folder.field)

    def call(self, function: str, *inputs: bytes, **options: Any) -> CallOutcome:
        return replace(super().call(function, *inputs, **options), cycles=self._meter.read())
