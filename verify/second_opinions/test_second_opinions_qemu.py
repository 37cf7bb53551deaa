"""Kernels as Linux programs under qemu-user: AArch64, RISC-V, and Thumb-2 on ARMv7-A called from Arm state."""

import struct
import subprocess
from pathlib import Path

import pytest

from fpgen.base.errors import CheckError
from fpgen.judge.check.harness import Harness
from fpgen.judge.check.kernels import check_kernel
from fpgen.judge.emulate.toolchain import run_tool, zig
from tests.judge.judged import edit, generate, manifest_of, needs

ARENA_BYTES = 2048
SYSTEMS = {
    "aarch64": (["--target=aarch64-linux-gnu"], ["qemu-aarch64", "-cpu", "neoverse-n1"]),
    "arm-thumb2": (["--target=armv7a-linux-gnueabihf", "-marm", "-mfpu=vfpv3-d16"], ["qemu-arm", "-cpu", "cortex-a9"]),
    # With compressed instructions and floating point, as Linux has them.
    "riscv32": (["--target=riscv32-linux-gnu", "-march=rv32gc"], ["qemu-riscv32"]),
    "riscv64": (["--target=riscv64-linux-gnu", "-march=rv64gc"], ["qemu-riscv64"]),
}
ARM, AARCH64 = needs("qemu-arm"), needs("qemu-aarch64")


class PipedMachine:
    """What a Harness needs of a machine, with the arena at address 0 and the calls made in another process."""

    def __init__(self, process, manifest):
        self.process, self.arena = process, bytearray(ARENA_BYTES)
        self.selectors = {
            record.symbol: index | (len(manifest.signature(kernel).arrays) << 8)
            for index, (kernel, record) in enumerate(manifest.kernels.items())
        }

    def allocate(self, size):
        assert size <= ARENA_BYTES
        return 0

    def read(self, address, size):
        return bytes(self.arena[address : address + size])

    def write(self, address, data):
        self.arena[address : address + len(data)] = data

    def call(self, symbol, *arguments):
        padded = (*arguments, 0, 0)[:4]
        self.process.stdin.write(struct.pack("<5Q", self.selectors[symbol], *padded) + self.arena)
        self.process.stdin.flush()
        self.arena = bytearray(self.process.stdout.read(ARENA_BYTES))


def check_under_qemu(folder):
    manifest = manifest_of(folder)
    flags, qemu = SYSTEMS[manifest.target]
    symbols = ",".join(record.symbol for record in manifest.kernels.values())
    driver = ["-O2", "-ffreestanding", "-fno-pic", "-fomit-frame-pointer", "-isystem", zig().parent / "lib/include"]
    driver += [f"-DKERNELS={symbols}", f"-DARENA_BYTES={ARENA_BYTES}", Path(__file__).with_name("piped_kernels.c")]
    run_tool([zig(), "clang", *flags, "-c", *driver, "-o", folder / "driver.o"], "the driver")
    run_tool([zig(), "clang", *flags, "-c", folder / "f.S", "-o", folder / "f.o"], "the kernels")
    run_tool([zig(), "ld.lld", folder / "driver.o", folder / "f.o", "-o", folder / "program"], "the program")
    with subprocess.Popen([*qemu, folder / "program"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        harness = Harness(PipedMachine(process, manifest), manifest)
        for kernel in manifest.kernels:
            check_kernel(harness, kernel, 100)
    return process.returncode


@pytest.mark.parametrize("prime", [None, pytest.param("2^372*3^239 - 1", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("target", "settings"),
    [
        pytest.param("aarch64", {}, marks=AARCH64),
        pytest.param("arm-thumb2", {}, marks=ARM),
        pytest.param("arm-thumb2", {"cpu": "cortex-m4f"}, marks=ARM),
        pytest.param("riscv32", {}, marks=needs("qemu-riscv32")),
        pytest.param("riscv64", {}, marks=needs("qemu-riscv64")),
    ],
)
@pytest.mark.sampled(3)
def test_kernels_under_qemu(tmp_path, target, settings, prime):
    assert check_under_qemu(generate(tmp_path, target, prime, **settings)) == 0


@ARM
def test_a_dropped_carry_shows_under_qemu(tmp_path):
    folder = generate(tmp_path, "arm-thumb2")
    edit(folder, "add", r"\badcs", "adds")
    with pytest.raises(CheckError, match="wrong result"):
        check_under_qemu(folder)
