"""The Cortex-M33, and Windows on AArch64."""

import re
import subprocess
from dataclasses import replace

import pytest

from fpgen.backends.asm.aarch64 import AArch64
from fpgen.backends.asm_compiler import compile_job
from fpgen.backends.jobs import checked_job
from fpgen.base.errors import CheckError
from fpgen.contract.machines import ISAS
from fpgen.judge.check.helpers import check_helpers
from fpgen.judge.check.kernels import check_directory
from fpgen.judge.emulate.toolchain import assemble_object, run_tool, zig
from fpgen.judge.prove import prove_directory
from fpgen.judge.prove.folder import Prover
from fpgen.spec import spec_from_mapping
from tests.judge.judged import assert_kernels_proved, edit, generate, manifest_of, needs, write_files

WINDOWS = "aarch64-w64-windows-gnu"


def test_the_cortex_m33_is_tested_and_proved(tmp_path):
    folder = generate(tmp_path, "arm-thumb2", "2^89 - 1", cpu="cortex-m33", kernels=("add", "sub", "mul", "sqr"))
    check_directory(folder)
    assert "inv" in check_helpers(folder)
    assert "mul" in prove_directory(folder)


def test_other_code_for_windows_is_refused(tmp_path):
    folder = generate(tmp_path, "aarch64", kernels=("add",))
    edit(folder, "add", r"^    ldr (\w+), \[(\w+), IN_PAGE.*\+0\].*$", "#ifdef _WIN32\n@\n#else\n\\g<0>\n#endif")
    source = folder / "f.S"
    before, after = source.read_text().split("\n@\n")
    source.write_text(f"{before}\n{after.splitlines()[1].replace('+0]', '+8]')}\n{after}")
    with pytest.raises(CheckError, match=r"windows.*another place"):
        prove_directory(folder)


@pytest.mark.parametrize("optimize", ["speed", "size"])
@pytest.mark.sampled(2)
def test_it_links_into_a_dll(tmp_path, optimize):
    folder = generate(tmp_path, "aarch64", "2^521 - 1", kernels=("mul",), optimize=optimize)
    (folder / "f.obj").write_bytes(assemble_object(folder / "f.S", "aarch64", triple=WINDOWS))
    command = [zig(), "lld-link", "-dll", "-noentry", "-export:f_mul", folder / "f.obj", f"-out:{folder / 'f.dll'}"]
    run_tool(command, "the DLL")
    assert "mul" in prove_directory(folder)


@needs("llvm-readobj-19")
def test_the_unwind_codes_name_the_saved_registers(tmp_path):
    folder = generate(tmp_path, "aarch64", "2^521 - 1", kernels=("mul",), optimize="speed")
    (folder / "f.obj").write_bytes(assemble_object(folder / "f.S", "aarch64", triple=WINDOWS))
    codes = subprocess.check_output(["llvm-readobj-19", "--unwind", folder / "f.obj"], text=True)
    saves = [line.strip() for line in (folder / "f.S").read_text().splitlines() if line.startswith("    stp x19, x20")]
    assert saves[0] in codes


def test_a_large_frame_touches_each_guard_page(tmp_path, monkeypatch):
    finish = AArch64.finish

    def with_a_large_frame(self, routine):
        routine.frame += 12_000
        finish(self, routine)

    monkeypatch.setattr(AArch64, "finish", with_a_large_frame)
    spec = spec_from_mapping({"name": "f", "prime": "2^127 - 1", "kernels": ["add"]})
    folder = write_files(tmp_path, compile_job(checked_job(spec, "aarch64"), effort=0.1))
    isa = ISAS["aarch64"]
    monkeypatch.setitem(ISAS, "aarch64", replace(isa, abi=replace(isa.abi, guard_page=4096)))
    assert_kernels_proved(folder)
    source = folder / "f.S"
    source.write_text(re.sub(r"str xzr, \[sp\] .*(?=\n.*\n +sub sp)", "", source.read_text()))
    assert "guard page" in Prover(folder, manifest_of(folder)).failure("add")
