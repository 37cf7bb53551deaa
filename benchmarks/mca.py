"""The instructions that one call of a kernel runs in the emulator, and their cycles in llvm-mca."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import capstone
import unicorn

from benchmarks import peers
from fpgen.base.errors import InputError
from fpgen.judge.emulate import Image, link
from fpgen.judge.emulate.toolchain import zig
from fpgen.judge.emulate.unicorn_machine import UnicornMachine

MCA = shutil.which("llvm-mca-19") or shutil.which("llvm-mca")
ITERATIONS = 20
ARRAY_BYTES = 256
_DECODERS = {
    "aarch64": (capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM),
    "x86_64": (capstone.CS_ARCH_X86, capstone.CS_MODE_64),
}


class _AnyAbiMachine(UnicornMachine):
    def _require_preserved(self, *_: object) -> None:
        """One of the peers uses x18, as Linux allows."""


def peer_image(peer: peers.Peer, target: str, folder: Path) -> Image:
    """The peer's function, checked to compute the kernel."""
    source, glue = folder / "peer.S", folder / "glue.c"
    preprocess = [str(zig()), "clang", f"--target={target}-linux-gnu", "-E", "-P", "-xassembler-with-cpp"]
    subprocess.run([*preprocess, *peers.compile_flags(), peer.source, "-o", source], check=True)
    glue.write_text(peer.glue)
    image = link([source, glue], target, flags=["-O2", "-w"])

    def call(a: bytes, b: bytes) -> bytes:
        machine = _AnyAbiMachine(image, watch_memory=False)
        result = machine.allocate(len(a))
        machine.call(peer.symbol, result, machine.allocate(a), machine.allocate(b))
        return machine.read(result, len(a))

    peers.require_agreement(peer, call)
    return image


def trace(image: Image, symbol: str, target: str) -> list[tuple[str, str]]:
    """The mnemonic and operands of each instruction."""
    machine, run = _AnyAbiMachine(image, watch_memory=False), list[tuple[str, str]]()
    decoder = capstone.Cs(*_DECODERS[target])

    def record(core: unicorn.Uc, address: int, size: int, _: object) -> None:
        run.extend(insn[2:] for insn in decoder.disasm_lite(bytes(core.mem_read(address, size)), address))

    machine.cpu.hook_add(unicorn.UC_HOOK_BLOCK, record, begin=image.sections[0].address, end=image.sections[0].end)
    machine.call(symbol, *(machine.allocate(ARRAY_BYTES) for _ in range(3)))
    return run


def cycles(lines: Sequence[str], target: str, cpu: str) -> float:
    """Of one run of the lines, as the mean of several in a row."""
    if not MCA:
        raise InputError("llvm-mca is missing; install LLVM 19 or later")
    options = [f"-mtriple={target}", f"-mcpu={cpu}", f"-iterations={ITERATIONS}", "-all-views=false", "-summary-view"]
    report = subprocess.run([MCA, *options], input="\n".join(lines), capture_output=True, text=True, check=True)
    return int(re.findall(r"Total Cycles:\s+(\d+)", report.stdout)[0]) / ITERATIONS
