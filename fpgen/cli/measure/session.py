"""Calls a protocol's functions on bytes, in an emulator or on this machine."""

import ctypes
import struct
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from fpgen.base.resources import PROTOCOL
from fpgen.driver.protocol_folder import Folder
from fpgen.driver.scratch import scratch_folder, write_texts
from fpgen.judge.emulate import link, open_machine
from fpgen.judge.emulate.toolchain import run_tool, zig

_NEVER = 0xFFFF_FFFF
_UNWRITTEN = 0xA5
_DEEPEST_STACK = 1 << 17


@dataclass(frozen=True)
class CallOutcome:
    status: int
    output: bytes
    cycles: int = 0  # modelled, on Cortex-M4 and MSP430X
    trace: int = 0  # in an emulator: a hash of the addresses of code, and of data if memory is watched
    stack: int = 0  # in an emulator: bytes
    nanoseconds: int = 0  # natively
    secret: bytes = field(default=b"", compare=False)  # the argument after the output, as the call left it


@contextmanager
def _written(folder: Folder) -> Iterator[list[Path]]:
    with scratch_folder() as scratch:
        write_texts(scratch, folder.files)
        yield [*(Path(scratch, name) for name in folder.sources), PROTOCOL / "seeded_rng.c"]


class Session(ABC):
    def __init__(self, folder: Folder) -> None:
        self.folder, protocol = folder, folder.protocol
        self.output_bytes = {"validate": 0, "keygen": protocol.key_bytes} if protocol.batches else {}
        for party in protocol.parties:
            self.output_bytes[f"public{party.suffix}"] = protocol.key_bytes
            self.output_bytes[f"shared{party.suffix}"] = protocol.shared_bytes

    def call(self, function: str, *inputs: bytes, seed: int | None = None, good_fills: int = _NEVER) -> CallOutcome:
        """With a `seed` the function gets a repeatable rng, which fails after `good_fills` calls; else it gets NULL."""
        state = None if seed is None else struct.pack("<II", (seed * 0x9E3779B1 + 1) % _NEVER + 1, good_fills)
        output = bytes([_UNWRITTEN]) * self.output_bytes[function]
        if function == "keygen":  # its second argument is written
            inputs = (bytes([_UNWRITTEN]) * self.folder.protocol.parties[0].secret_bytes,)
        return self._call(f"{self.folder.protocol.name}_{function}", output, inputs, state)

    @abstractmethod
    def _call(self, symbol: str, output: bytes, inputs: Sequence[bytes], state: bytes | None) -> CallOutcome: ...


def bytes_alone(folder: Folder, function: str) -> int:
    """What a linker keeps for a program that calls only this function."""
    (target, cpu), keep = folder.field.hosts[0], [f"{folder.protocol.name}_{function}"]
    with _written(folder) as sources:
        sections = link(sources, target, cpu=cpu, flags=("-O2",), keep=keep).sections
    return sum(len(section.data) for section in sections if not section.writable)


class EmulatedSession(Session):
    def __init__(
        self, folder: Folder, flags: Sequence[str] = ("-O2",), toolchain: str | None = None, watch_memory: bool = True
    ) -> None:
        super().__init__(folder)
        protocol = folder.protocol
        keep = ["fpgen_seeded_rng", *(f"{protocol.name}_{function}" for function in self.output_bytes)]
        target, cpu = folder.field.hosts[0]
        with _written(folder) as sources:
            self.image = link(sources, target, cpu=cpu, toolchain=toolchain, flags=flags, keep=keep)
        self.machine = open_machine(self.image, watch_memory=watch_memory)
        self._output = self.machine.allocate(max(protocol.key_bytes, protocol.shared_bytes))
        secret_bytes = max(party.secret_bytes for party in protocol.parties)
        self._inputs = [self.machine.allocate(secret_bytes), self.machine.allocate(protocol.key_bytes)]
        floor = max(self.machine.allocate(0), self.machine.entry_sp - _DEEPEST_STACK)
        self._stack = range(floor, self.machine.entry_sp)
        harness = sum(self.image.sizes.get(symbol, 0) for symbol in ("fill", "fpgen_seeded_rng"))
        self.code_bytes = sum(len(section.data) for section in self.image.sections if not section.writable) - harness

    def left_on_stack(self) -> bytes:
        """What the last call left in the part of the stack that it used."""
        return self.machine.read(self._stack.start, len(self._stack)).lstrip(bytes([_UNWRITTEN]))

    def _call(self, symbol: str, output: bytes, inputs: Sequence[bytes], state: bytes | None) -> CallOutcome:
        arguments = [self._output, *self._inputs[: len(inputs)]] if output else self._inputs[1:]
        for address, data in zip(arguments, [output, *inputs] if output else inputs):
            self.machine.write(address, data)
        if state:
            self.machine.write(self.image.symbols["fpgen_seed"], state)
        self.machine.write(self._stack.start, bytes([_UNWRITTEN]) * len(self._stack))
        run = self.machine.call(symbol, *arguments, self.image.symbols["fpgen_seeded_rng"] if state else 0)
        output = self.machine.read(self._output, len(output))
        secret = self.machine.read(self._inputs[0], len(inputs[0]))
        return CallOutcome(run.result, output, run.cycles or 0, run.trace, len(self.left_on_stack()), secret=secret)


class NativeSession(Session):
    """For a folder whose target is this machine, on Linux."""

    def __init__(self, folder: Folder, flags: Sequence[str] = ("-O2",)) -> None:
        super().__init__(folder)
        headers = ["-ffreestanding", "-nostdinc", "-isystem", str(zig().parent / "lib" / "include")]
        with _written(folder) as sources:
            objects = [sources[0].with_name(f"{index}.o") for index in range(len(sources))]
            for source, output in zip(sources, objects):
                command: list[str | Path] = [zig(), "clang", *headers, *flags, "-fPIC", "-c", source, "-o", output]
                run_tool(command, f"{source.name} does not compile")
            library = sources[0].with_suffix(".so")
            run_tool([zig(), "ld.lld", "-shared", "-Bsymbolic", *objects, "-o", library], "the library does not link")
            self._library = ctypes.CDLL(str(library))

    def _call(self, symbol: str, output: bytes, inputs: Sequence[bytes], state: bytes | None) -> CallOutcome:
        buffer, function = ctypes.create_string_buffer(output, len(output)), self._library[symbol]
        rng = ctypes.byref(ctypes.c_char.in_dll(self._library, "fpgen_seeded_rng")) if state else None
        if state:
            ctypes.memmove(ctypes.byref(ctypes.c_char.in_dll(self._library, "fpgen_seed")), state, len(state))
        copies = [ctypes.create_string_buffer(one, len(one)) for one in inputs]
        arguments = [buffer, *copies, rng] if output else [*copies, rng]
        start = time.perf_counter_ns()
        status = function(*arguments)
        return CallOutcome(status, buffer.raw, nanoseconds=time.perf_counter_ns() - start, secret=copies[0].raw)
