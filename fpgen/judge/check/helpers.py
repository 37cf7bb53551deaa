"""Test the C helpers and constants of one folder, compiled for its target, against Python's integers."""

from functools import partial
from pathlib import Path

import gmpy2

from fpgen.base.errors import CheckError, InputError
from fpgen.contract.helper_cases import Case, HelperCases, Input, Numbers
from fpgen.contract.helpers import EXPORTS, HELPERS, Form, Helper
from fpgen.contract.lanes import batched
from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.judge.check.kernels import machine_for
from fpgen.judge.check.many import check_many
from fpgen.judge.emulate import Machine, link
from fpgen.judge.emulate.machine import Integer

_QUICK_OPERATIONS = 64  # a helper with no exponentiation is given the time of this many multiplications
_QUICK_NUMBERS = 12
_POWER_WORK = 1 << 16  # limb products that each helper with an exponentiation may spend, beyond its least calls
_LARGEST_POWER = 1 << 21  # past this many, one call takes many seconds to emulate, and those helpers are left out
_SLOT_ELEMENTS, _GUARD_BYTES = 3, 16  # each array has a slot of this size


def check_helpers(
    directory: Path,
    *,
    toolchain: str | None = None,
    optimization: str = "-O2",
    manifest_name: str = FILE_NAME,
    first_call: str | None = None,
    has_many: bool = False,
) -> list[str]:
    """Raise CheckError unless each helper is there, is right and has one trace. Return those tested.

    `first_call` is a function to call before them, so that none has the work of a first call in its trace.
    `has_many` says that the `_many` functions are there even if the manifest has no lanes, as in a bundle.
    """
    manifest = Manifest.load(directory / manifest_name)
    sources = [directory / name for name in manifest.sources]
    for path in (*sources, directory / f"{manifest.name}.h"):
        if not path.is_file():
            raise InputError(f"{path}: no such file; run `fpgen build` again")
    helpers, constants = manifest.promised_helpers, _constants(manifest)
    many = {f"{kernel}_many": kernel for kernel in batched(manifest.signatures) if manifest.lanes or has_many}
    symbols = {name: f"{manifest.name}_{name}" for name in (*HELPERS, *helpers, *constants, *many)}
    # Keeping only what the helpers call lets a field that nearly fills an MSP430X fit with them.
    keep = [*symbols.values(), *filter(None, [first_call])]
    target, cpu = manifest.hosts[0]
    image = link(sources, target, cpu=cpu, toolchain=toolchain, flags=[optimization], keep=keep)
    if missing := [symbols[name] for name in (*helpers, *constants, *many) if not image.sizes.get(symbols[name])]:
        raise CheckError(f"{sources[0]}: it does not define {', '.join(missing)}")
    unlisted = [name for name in HELPERS if name not in helpers and image.sizes.get(symbols[name])]
    if unlisted and manifest.helpers is not None:
        raise CheckError(f"{sources[0]}: it defines {symbols[unlisted[0]]}, which the manifest does not list")
    for name, content in constants.items():
        if image.constant(image.symbols[symbols[name]], image.sizes[symbols[name]]) != content:
            raise CheckError(f"{sources[0]}: {symbols[name]} is not a constant with the value that the manifest gives")
    machine = machine_for(image, manifest)
    if first_call:
        machine.call(first_call)
    tester = _Tester(machine, manifest)
    work = manifest.prime.bit_length() * manifest.limbs**2
    affordable = {name: helper for name, helper in helpers.items() if not helper.is_long or work <= _LARGEST_POWER}
    long_numbers = min(_QUICK_NUMBERS, 2 + _POWER_WORK // work)
    tests = {
        name: partial(tester.test, name, helper, long_numbers if helper.is_long else _QUICK_NUMBERS)
        for name, helper in affordable.items()
    } | {name: partial(check_many, image, manifest, kernel) for name, kernel in many.items()}
    for name, test in tests.items():
        try:
            test()
        except CheckError as error:
            raise CheckError(f"{sources[0]}: {symbols[name]}: {error}") from None
    return list(tests)


def _constants(manifest: Manifest) -> dict[str, bytes]:
    """Each exported constant's bytes."""

    def stored(numbers: Numbers) -> bytes:
        parts = ((number * manifest.radix) % manifest.prime for number in numbers)
        return b"".join(part.to_bytes(manifest.element_bytes, "little") for part in parts)

    constants = {name: stored(parts) for name, parts in manifest.constants.items()}
    modulus = manifest.prime.to_bytes(-(-manifest.prime.bit_length() // 8), "little")
    return constants if manifest.helpers is None else constants | dict(zip(EXPORTS, (stored((1,)), modulus)))


def _step_limit(manifest: Manifest, helper: Helper) -> int:
    """Tens of times what right code takes without optimization, so that a helper that loops is stopped soon."""
    words = manifest.element_bytes * 8 // ISAS[manifest.hosts[0][0]].word_bits
    # The MSP430X's emulator counts instructions, and the others count blocks.
    multiplication = 250 + 50 * words + (10 * words**2 if manifest.multiplier_base else 0)
    twos = gmpy2.bit_scan1(manifest.prime - 1)  # a square root takes up to half this squared
    long = (8 * max(manifest.prime.bit_length(), 32) + twos**2) * (3 if helper.is_over_fp2 else 1)
    return multiplication * (long if helper.is_long else _QUICK_OPERATIONS)


class _Tester:
    def __init__(self, machine: Machine, manifest: Manifest) -> None:
        self._machine, self._manifest, self._cases = machine, manifest, HelperCases(manifest)
        self._blank = b"\xa5" * (_SLOT_ELEMENTS * manifest.element_bytes + _GUARD_BYTES)
        self._slots = [machine.allocate(len(self._blank)) for _ in range(3)]
        self._traces: dict[tuple[object, ...], int] = {}

    def test(self, name: str, helper: Helper, numbers: int) -> None:
        self._machine.step_limit = _step_limit(self._manifest, helper)
        output, *inputs = helper.parameters
        may_alias = output.written and output.form in (Form.ELEMENT, Form.PAIR) and inputs[0].form is output.form
        for index, case in enumerate(self._cases.of(name, numbers)):
            try:
                self._run(name, helper, case, in_place=may_alias and index % 3 != 2)
            except CheckError as error:
                names = [parameter.name for parameter in helper.parameters if not parameter.written]
                shown = (f"\n  {one} = {_show(value)}" for one, value in zip(names, case.inputs))
                raise CheckError(f"{error}{''.join(shown)}") from None

    def _run(self, name: str, helper: Helper, case: Case, in_place: bool) -> None:
        machine = self._machine
        for slot in self._slots:
            machine.write(slot, self._blank)
        arguments = self._pass(helper, case, in_place)
        before = [bytearray(machine.read(slot, len(self._blank))) for slot in self._slots]
        run = machine.call(f"{self._manifest.name}_{name}", *arguments)
        public = (name, in_place, *(arguments[-1:] if helper.parameters[-1].form is Form.LENGTH else ()))
        if self._traces.setdefault(public, run.trace) != run.trace:
            raise CheckError("it is not constant time: its instructions or addresses differ from the first call's")
        if case.returns is not None and case.returns != (bool(run.result) if case.results else run.result):
            raise CheckError(f"wrong answer: it returns {run.result}")
        if case.results:
            like, start = case.results[0], arguments[0] - self._slots[0]
            size = len(like) * (1 if isinstance(like, bytes) else self._manifest.element_bytes)
            before[0][start : start + size] = output = machine.read(arguments[0], size)
            result = output if isinstance(like, bytes) else self._numbers(output)
            if result not in case.results:
                raise CheckError("it fails, and r is not 0" if case.returns else f"wrong result {_show(result)}")
        if before != [machine.read(slot, len(self._blank)) for slot in self._slots]:
            raise CheckError("it changes an input or the bytes after an array")

    def _pass(self, helper: Helper, case: Case, in_place: bool) -> list[int]:
        """Write the inputs to their slots, and give the arguments."""
        arguments: list[int] = []
        inputs, slots = iter(case.inputs), iter(self._slots[:1] * in_place + self._slots)
        for parameter in helper.parameters:
            value = b"" if parameter.written else next(inputs)
            if isinstance(value, int):
                arguments += map(Integer, self._words(value) if parameter.form is Form.UINT64 else [self._word(value)])
                continue
            address = next(slots) + (parameter.form in (Form.ENCODING, Form.BYTES))  # bytes need no alignment
            self._machine.write(address, value if isinstance(value, bytes) else self._elements(value))
            arguments.append(address)
        return arguments

    def _word(self, value: int) -> int:
        """An `unsigned`, a `uint32_t` or a short length."""
        return value | (0xFFFF_FFFF << 32) if self._machine.convention.extends_sign and value >> 31 else value

    def _words(self, value: int) -> list[int]:
        """A `uint64_t` that follows a pointer. Under most conventions it skips registers until it is aligned."""
        bits = self._machine.isa.word_bits
        skipped = 64 // bits - 1 if self._machine.convention.aligns_pairs else 0
        return [0] * skipped + [(value >> start) % (1 << bits) for start in range(0, 64, bits)]

    def _elements(self, numbers: Numbers) -> bytes:
        size = self._manifest.element_bytes
        return b"".join(self._cases.stored(number).to_bytes(size, "little") for number in numbers)

    def _numbers(self, elements: bytes) -> Numbers:
        manifest, size = self._manifest, self._manifest.element_bytes
        values = [int.from_bytes(elements[start : start + size], "little") for start in range(0, len(elements), size)]
        if max(values, default=0) >= manifest.bound:
            raise CheckError(f"the result {max(values):#x} is not below the bound")
        return tuple((value * pow(manifest.radix, -1, manifest.prime)) % manifest.prime for value in values)


def _show(value: Input) -> str:
    if isinstance(value, bytes):
        return value.hex(" ")
    return hex(value) if isinstance(value, int) else ", ".join(map(hex, value))
