"""Test the C helpers and constants of one folder, compiled for its target, against Python's integers."""

from pathlib import Path

import gmpy2

from fpgen.base.arithmetic import ceil_div
from fpgen.base.errors import CheckError, InputError
from fpgen.contract.curve_api import SCALARS
from fpgen.contract.helper_cases import Case, HelperCases, Input, Numbers
from fpgen.contract.helpers import EXPORTS, HELPERS, Helper, ParameterForm, is_third_edition
from fpgen.contract.lanes import batched
from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.judge.check.curve import check_curve
from fpgen.judge.check.kernels import machine_for
from fpgen.judge.check.many import check_many
from fpgen.judge.check.sections import fields_apart
from fpgen.judge.emulate import Machine, link
from fpgen.judge.emulate.machine import Integer

_QUICK_OPERATIONS = 64  # a helper with no exponentiation is given the time of this many multiplications
_QUICK_NUMBERS = 12
_POWER_WORK = 1 << 16  # limb products that each helper with an exponentiation may spend, beyond its least calls
_LARGEST_POWER = 1 << 21  # past this many, one call takes many seconds to emulate, and those helpers are left out
_SLOT_ELEMENTS, _GUARD_BYTES = 4, 16  # each array has a slot of this size
_WIPED_BYTES = 600
_ARRAYS_OF_ELEMENTS = (ParameterForm.ELEMENT, ParameterForm.PAIR, ParameterForm.ELEMENTS, ParameterForm.PAIRS)
_UNALIGNED = (ParameterForm.ENCODING, ParameterForm.PAIR_ENCODING, ParameterForm.BYTES, ParameterForm.MEMORY)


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
    if manifest.companion:
        with fields_apart(directory, manifest) as folders:
            own, scalars = (
                check_helpers(one, toolchain=toolchain, optimization=optimization, has_many=has_many) for one in folders
            )
        return [
            *own,
            *(f"{SCALARS}_{name}" for name in scalars),
            *check_curve(directory, manifest, [optimization], toolchain),
        ]
    helpers, constants = manifest.promised_helpers, _constants(manifest)
    many = {f"{kernel}_many": kernel for kernel in (batched(manifest.signatures) if has_many else manifest.batched)}
    unlisted = [name for name in HELPERS if name not in (*helpers, *constants, *manifest.kernels) and manifest.helpers]
    work = manifest.prime.bit_length() * manifest.limbs**2
    long_numbers = min(_QUICK_NUMBERS, 2 + _POWER_WORK // work)
    target, cpu = manifest.hosts[0]
    tested = set[str]()
    for names in _linked_together(manifest, list(dict.fromkeys([*helpers, *constants, *many]))):
        symbols = {name: f"{manifest.name}_{name}" for name in (*names, *unlisted)}
        keep = [*symbols.values(), *filter(None, [first_call])]
        image = link(sources, target, cpu=cpu, toolchain=toolchain, flags=[optimization], keep=keep)
        if missing := [symbols[name] for name in names if not image.sizes.get(symbols[name])]:
            raise CheckError(f"{sources[0]}: it does not define {', '.join(missing)}")
        if extra := [symbols[name] for name in unlisted if image.sizes.get(symbols[name])]:
            raise CheckError(f"{sources[0]}: it defines {extra[0]}, which the manifest does not list")
        machine = machine_for(image, manifest)
        if first_call:
            machine.call(first_call)
        tester = _Tester(machine, manifest)
        for name in names:
            symbol = symbols[name]
            if name in constants and image.constant(image.symbols[symbol], image.sizes[symbol]) != constants[name]:
                raise CheckError(f"{sources[0]}: {symbol} is not a constant with the value that the manifest gives")
            if name in helpers and helpers[name].is_long and work > _LARGEST_POWER:
                continue
            try:
                if name in many:
                    check_many(image, manifest, many[name], first_call)
                elif name not in constants:
                    tester.test(name, helpers[name], long_numbers if helpers[name].is_long else _QUICK_NUMBERS)
            except CheckError as error:
                raise CheckError(f"{sources[0]}: {symbol}: {error}") from None
            tested.add(name)
    return [name for name in (*helpers, *many) if name in tested]


def _linked_together(manifest: Manifest, names: list[str]) -> list[list[str]]:
    """A field may nearly fill an MSP430X. There, helpers are linked in groups, each with only what it calls."""
    if manifest.multiplier_base is None:
        return [names]
    groups: dict[tuple[bool, ...], list[str]] = {}
    for name in names:
        needs = manifest.promised_helpers[name].needs if name in manifest.promised_helpers else ()
        calls = (name.endswith("_many"), "fp2_mul" in needs, "add" in needs, "mul" in needs)
        groups.setdefault(calls, []).append(name)
    return list(groups.values())


def _constants(manifest: Manifest) -> dict[str, bytes]:
    """Each exported constant's bytes."""

    def stored(numbers: Numbers) -> bytes:
        parts = ((number * manifest.radix) % manifest.prime for number in numbers)
        return b"".join(part.to_bytes(manifest.element_bytes, "little") for part in parts)

    constants = {name: stored(parts) for name, parts in manifest.constants.items()}
    constants |= {name: stored((0,)) for name, helper in manifest.promised_helpers.items() if helper.is_constant}
    modulus = manifest.prime.to_bytes(ceil_div(manifest.prime.bit_length(), 8), "little")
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
        if helper is HELPERS["wipe_stack"]:
            self._test_wipe_stack()
            return
        output, *inputs = helper.parameters
        forms = _ARRAYS_OF_ELEMENTS[: None if is_third_edition(self._manifest.helpers) else 2]
        may_alias = not output.read and output.form in forms and inputs[0].form is output.form
        for index, case in enumerate(self._cases.of(name, numbers)):
            try:
                self._run(name, helper, case, in_place=may_alias and index % 3 != 2)
            except CheckError as error:
                names = [parameter.name for parameter in helper.parameters if parameter.read]
                shown = (f"\n  {one} = {_show(value)}" for one, value in zip(names, case.inputs))
                raise CheckError(f"{error}{''.join(shown)}") from None

    def _test_wipe_stack(self) -> None:
        """Its own frames lie among those bytes, and may have padding."""
        machine, word = self._machine, self._machine.isa.word_bits // 8
        machine.write(machine.entry_sp - _WIPED_BYTES, b"\xa5" * _WIPED_BYTES)
        machine.call(f"{self._manifest.name}_wipe_stack", Integer(_WIPED_BYTES))
        if b"\xa5" * word in machine.read(machine.entry_sp - _WIPED_BYTES, _WIPED_BYTES - 16 * word):
            raise CheckError("it leaves some of the stack as it was")

    def _run(self, name: str, helper: Helper, case: Case, in_place: bool) -> None:
        machine = self._machine
        for slot in self._slots:
            machine.write(slot, self._blank)
        arguments = self._pass(helper, case, in_place)
        before = [bytearray(machine.read(slot, len(self._blank))) for slot in self._slots]
        run = machine.call(f"{self._manifest.name}_{name}", *arguments)
        public = (name, in_place, *(arguments[-1:] if helper.parameters[-1].form is ParameterForm.LENGTH else ()))
        if self._traces.setdefault(public, run.trace) != run.trace:
            raise CheckError("it is not constant time: its instructions or addresses differ from the first call's")
        if case.returns is not None and case.returns != (bool(run.result) if case.results else run.result):
            raise CheckError(f"wrong answer: it returns {run.result}")
        if case.results:
            like, outputs = case.results[0], sum(parameter.written for parameter in helper.parameters)
            size = len(like) * (1 if isinstance(like, bytes) else self._manifest.element_bytes) // outputs
            output = b""
            for address, slot, content in zip(arguments[:outputs], self._slots, before):
                content[address - slot : address - slot + size] = part = machine.read(address, size)
                output += part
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
            value = next(inputs) if parameter.read else b""
            if isinstance(value, int):
                arguments += map(Integer, self._registers(parameter.form, value))
                continue
            address = next(slots) + (parameter.form in _UNALIGNED)
            self._machine.write(address, value if isinstance(value, bytes) else self._elements(value))
            arguments.append(address)
        return arguments

    def _registers(self, form: ParameterForm, value: int) -> list[int]:
        if form is ParameterForm.UINT32 and self._machine.isa.word_bits == 16:
            return [value & 0xFFFF, value >> 16]
        return self._words(value) if form is ParameterForm.UINT64 else [self._word(value)]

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
