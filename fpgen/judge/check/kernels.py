"""Test the kernels of one folder against Python's integers, in every variant of its `.S` file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fpgen.base import cache, status
from fpgen.base.errors import CheckError, InputError
from fpgen.contract.machines import variants_of
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.contract.reference import aliasings
from fpgen.judge.check.dispatch import each_choice
from fpgen.judge.check.harness import Harness, LongHelperHarness, has_long_helpers
from fpgen.judge.check.interface import require_only_listed_code, require_true_header
from fpgen.judge.check.lanes import LaneHarness
from fpgen.judge.check.passes import identity
from fpgen.judge.check.sections import fields_apart
from fpgen.judge.emulate import Image, Machine, assemble, link, open_machine
from fpgen.judge.emulate.lane_machine import LaneMachine
from fpgen.judge.emulate.native import NativeMachine, runs_lanes_natively, runs_natively

# Calls for each kernel with separate arrays. Each other aliasing gets an eighth as many.
_EMULATED_CALLS, _VARIANT_CALLS, _NATIVE_CALLS = 96, 24, 400
_STEP_LIMIT = 2_000_000


def check_directory(directory: Path, effort: int = 1, manifest_name: str = FILE_NAME) -> None:
    """Raise CheckError, naming the kernel and its operands, unless all pass. `effort` multiplies the calls."""
    manifest = Manifest.load(directory / manifest_name)
    if manifest.companion:
        with fields_apart(directory, manifest) as folders:
            for folder in folders:
                check_directory(folder, effort)
        return
    for source, image in (compilations if manifest.is_portable else variants)(directory, manifest):
        calls = effort * (_VARIANT_CALLS if image.defines else _EMULATED_CALLS)
        for harness in harnesses(image, manifest):
            check_all(harness, image, calls, variant_name(source, image))
        for harness in () if image.defines else _native_harnesses(image, manifest):
            check_all(harness, image, effort * _NATIVE_CALLS, f"{source}, run natively")
    require_true_header(directory, manifest)


def check_kernel(harness: Harness, kernel: str, calls: int) -> None:
    cases = harness.cases(kernel, calls)
    for index, aliasing in enumerate(aliasings(harness.manifest.signature(kernel))):
        if index and isinstance(harness, LongHelperHarness):
            return
        harness.select(kernel, aliasing)
        for operands in cases[::8] if index else cases:
            harness.run(operands)


def variants(directory: Path, manifest: Manifest) -> Iterator[tuple[Path, Image]]:
    """The file assembled under each set of macros that changes its code, and each set of kernels in it."""
    source = directory / f"{manifest.name}.S"
    for defines in variants_of(manifest.target, manifest.guarantees):
        whole = assemble(source, manifest.target, cpu=manifest.cpu, defines=defines)
        for image in each_choice(variant_name(source, whole), whole, manifest):
            require_only_listed_code(variant_name(source, image), image, manifest)
            yield source, image


def compilations(directory: Path, manifest: Manifest) -> Iterator[tuple[Path, Image]]:
    """Portable C, compiled for each processor that it is tested on."""
    source = directory / manifest.kernel_file
    if not source.is_file():
        raise InputError(f"{source}: no such file; run `fpgen build` again")
    for target, cpu in manifest.hosts:
        yield source, link([source], target, cpu=cpu)


def variant_name(source: Path, image: Image) -> str:
    remarks = ([f"on {image.target}"] if source.suffix == ".c" else []) + (["without ADX"] if image.is_fallback else [])
    return " ".join([str(source), *remarks, *_macros(image.defines)])


def harnesses(image: Image, manifest: Manifest) -> Iterator[Harness]:
    """Between them they emulate every kernel."""
    yield Harness(machine_for(image, manifest), manifest)
    if has_long_helpers(manifest):
        yield LongHelperHarness(machine_for(image, manifest, watch_memory=False), manifest)
    if manifest.lanes and not image.is_fallback:
        yield LaneHarness(LaneMachine(image), manifest)


def _native_harnesses(image: Image, manifest: Manifest) -> Iterator[Harness]:
    if runs_natively(image.target, image.cpu):
        yield Harness(NativeMachine(image), manifest)
        yield from [LongHelperHarness(NativeMachine(image), manifest)] if has_long_helpers(manifest) else []
    if manifest.lanes and not image.is_fallback and runs_lanes_natively():
        yield LaneHarness(NativeMachine(image), manifest)


def machine_for(image: Image, manifest: Manifest, watch_memory: bool = True) -> Machine:
    machine = open_machine(
        image, watch_memory=watch_memory, multiplier_bits=manifest.limb_bits, multiplier_base=manifest.multiplier_base
    )
    machine.step_limit = _STEP_LIMIT + 8 * max(record.cycles for record in manifest.scalar_records.values())
    return machine


def _macros(defines: Sequence[str]) -> list[str]:
    return [f"-D{macro}" for macro in defines]


def check_all(harness: Harness, image: Image, calls: int, place: str) -> None:
    manifest = harness.manifest
    for kernel, record in harness.records.items():
        key = "tested", type(harness.machine).__name__, calls, identity(image, manifest, kernel)
        if cache.recall(key):
            continue
        status.announce(manifest.name, manifest.target, "testing", kernel, list(harness.records))
        try:
            check_kernel(harness, kernel, calls)
        except CheckError as error:
            raise CheckError(f"{place}: {record.symbol}: {error}") from None
        cache.remember(key, True)
        if isinstance(harness.machine, Machine):
            cache.remember(("emulated", key[-1]), True)


def run_once(harness: Harness, image: Image, kernel: str) -> None:
    """In emulation. A helper is too long to be run again if this build has tested it."""
    manifest = harness.manifest
    if not (kernel in manifest.helper_programs and cache.recall(("emulated", identity(image, manifest, kernel)))):
        check_kernel(harness, kernel, 1)
