"""Assemble, compile and link, with the clang and lld inside the `ziglang` package."""

import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from fpgen.base.errors import CheckError, InputError
from fpgen.contract.machines import ISAS
from fpgen.judge.emulate.image import Image

C_SOURCES = Path(__file__).resolve().parent / "c"

_MESSAGE_LINES = 8
_PLACEMENT = re.compile(r"^ *([0-9a-f]+) .*[/\\]0\.o:\((\S+)\)$", re.M)  # a line of the link map, for the first object
_C_FLAGS = (
    *("-std=c99", "-ffreestanding", "-ffunction-sections", "-fdata-sections"),
    *("-fno-stack-protector", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"),
)
_LINKER_SCRIPT = """
SECTIONS {{
  .text {code:#x} : {{ *(.text .text.* .lower.text*) }} ={padding:#010x}
  .rodata : {{ *(.rodata .rodata.* .srodata* .lower.rodata*) }}
  .data {globals:#x} : {{ *(.data .data.* .sdata* .got .got.plt) *(.bss .bss.* .sbss* COMMON) }}
  /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab* .eh_frame* .note* .comment) }}
}}
"""


@cache
def zig() -> Path:
    """The zig executable. Its `clang` and `ld.lld` commands start at once and keep no cache."""
    package = importlib.util.find_spec("ziglang")
    found = package and package.origin and shutil.which("zig", path=Path(package.origin).parent)
    if not found:
        raise InputError("the assembler is missing; install it with `pip install ziglang`")
    return Path(found)


def run_tool(command: Sequence[str | Path], failure: str) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode:
        message = "\n".join(done.stderr.splitlines()[:_MESSAGE_LINES])
        if re.search(r"No space left|quota exceeded|File too large", done.stderr) or done.returncode < 0:
            raise InputError(f"{command[0]} could not finish; is {tempfile.gettempdir()} full?\n{message}")
        raise CheckError(f"{failure}:\n{message}")


def assemble(
    source: Path, target: str, *, cpu: str | None = None, defines: Sequence[str] = (), toolchain: str | None = None
) -> Image:
    """Preprocess, assemble and link one `.S` file, with nothing else."""
    if not source.is_file():
        raise InputError(f"{source}: no such file; run `fpgen build` again")
    return link([source], target, cpu=cpu, defines=defines, toolchain=toolchain)


def assemble_object(
    source: Path, target: str, *, cpu: str | None = None, triple: str | None = None, flags: Sequence[str] = ()
) -> bytes:
    """One `.S` or `.c` file as an object, for the target's ELF system or the one that `triple` names."""
    isa = ISAS[target]
    compiler = _compiler(target, None) if triple in (None, isa.triple) else [zig(), "clang", f"--target={triple}"]
    options = _c_flags(source, flags, compiler[0] == zig()) if source.suffix == ".c" else flags
    with tempfile.TemporaryDirectory(prefix="fpgen-") as folder:
        output = Path(folder, "object.o")
        command = [*compiler, *isa.core(cpu).flags, *options, "-c", source.absolute(), "-o", output]
        run_tool(command, f"{source} does not compile")
        return output.read_bytes()


def link(
    sources: Sequence[Path],
    target: str,
    *,
    cpu: str | None = None,
    defines: Sequence[str] = (),
    toolchain: str | None = None,
    flags: Sequence[str] = ("-O2",),
    keep: Sequence[str] = (),
) -> Image:
    """Make a freestanding image of `.c` and `.S` files. C gets `memcpy` and `memset`, and no other library.

    `toolchain` is "clang" or "gcc"; the default is $FPGEN_TOOLCHAIN, or else GCC for Cortex-M4 where it is
    installed. If `keep` names any symbols, whatever they do not need is dropped.
    """
    isa = ISAS[target]
    compiler = [*_compiler(target, toolchain), *isa.core(cpu).flags, *(f"-D{macro}" for macro in defines)]
    if any(source.suffix == ".c" for source in sources):
        sources = [*sources, C_SOURCES / "runtime.c"]
    with tempfile.TemporaryDirectory(prefix="fpgen-") as name:
        folder = Path(name)
        objects = [folder / f"{index}.o" for index in range(len(sources))]
        for source, output in zip(sources, objects):
            options = _c_flags(source, flags, compiler[0] == zig()) if source.suffix == ".c" else []
            run_tool([*compiler, *options, "-c", source.absolute(), "-o", output], f"{source} does not compile")
        script, linked, link_map = folder / "link.ld", folder / "image.elf", folder / "image.map"
        script.write_text(
            _LINKER_SCRIPT.format(code=isa.memory.code.start, globals=isa.memory.globals.start, padding=isa.padding)
        )
        roots = ["--gc-sections", *(f"--undefined={symbol}" for symbol in keep)] if keep else []
        linker: list[str | Path] = [zig(), "ld.lld", "--threads=1", "--nmagic", "--entry=0", "-T", script]
        run_tool([*linker, *roots, *objects, "-Map", link_map, "-o", linked], f"{sources[0]} does not link")
        image = Image.parse(linked.read_bytes(), target, cpu, tuple(defines))
        image.object_file = objects[0].read_bytes()
        placed = _PLACEMENT.findall(link_map.read_text(encoding="utf-8", errors="replace"))
        image.placements = {section: int(address, 16) for address, section in placed}
    size = max((section.end for section in image.sections if not section.writable), default=0) - isa.memory.code.start
    if size > len(isa.memory.code):
        raise InputError(f"{sources[0]}: the code needs {size:,} bytes, and {target} has {len(isa.memory.code):,}")
    return image


def _c_flags(source: Path, flags: Sequence[str], clang: bool) -> list[str]:
    headers = ["-nostdinc", "-isystem", str(zig().parent / "lib" / "include")] if clang else []
    if source.parent == C_SOURCES:  # GCC must not turn the loop in memcpy into a call of memcpy
        flags = ["-O2"] if clang else ["-O2", "-fno-tree-loop-distribute-patterns"]
    return [*_C_FLAGS, *headers, "-isystem", str(C_SOURCES / "include"), *flags]


def _compiler(target: str, toolchain: str | None) -> list[str | Path]:
    isa = ISAS[target]
    gcc = isa.gcc and shutil.which(isa.gcc)
    choice = toolchain or os.environ.get("FPGEN_TOOLCHAIN") or ("gcc" if gcc and isa.prefers_gcc else "clang")
    if choice not in ("clang", "gcc"):
        raise InputError(f"the toolchain {choice!r} is unknown; set FPGEN_TOOLCHAIN to clang or gcc")
    if choice == "clang" or not (toolchain or isa.prefers_gcc):
        return [zig(), "clang", f"--target={isa.triple}", *isa.clang_flags]
    if not gcc:
        raise InputError(f"{isa.gcc or 'GCC for ' + target} is not installed; install it, or choose clang")
    return [gcc]
