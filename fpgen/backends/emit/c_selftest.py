"""Operands and results for the known-answer test, computed on Python integers."""

import hashlib
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from fpgen.base.arithmetic import ceil_div
from fpgen.contract.helper_cases import HelperCases, Numbers
from fpgen.contract.helpers import Helper, is_third_edition
from fpgen.contract.kernels import ArgumentKind
from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import Manifest
from fpgen.contract.reference import part_bytes, program_results, promises

_HELPER_BYTES = 20_000  # allowed for the code of all helpers and of the test itself


@dataclass(frozen=True)
class Answer:
    """`kernel(arguments)` leaves `expected` in the array r, which starts as a copy of the operands."""

    kernel: str
    arguments: str
    expected: int  # elements end to end
    elements: int
    exact: bool
    returns: int | None


class Check(NamedTuple):
    """A helper's call, and the condition on the array r and on `returned` that must then hold, as C."""

    label: str
    call: str
    test: str


class SelftestTable(NamedTuple):
    is_bytes: bool  # or else elements
    length: int
    content: int


@dataclass(frozen=True)
class KnownAnswers:
    operands: int  # elements end to end
    elements: int
    wide: int | None
    answers: list[Answer]
    checks: list[Check]
    arrays: dict[str, SelftestTable]  # that the checks name
    longest: int  # the elements that r needs
    is_crowded: bool  # whether kernels and helpers do not fit the chip together


def known_answers(field: Manifest) -> KnownAnswers:
    width = 8 * field.element_bytes

    def arbitrary(label: str, bound: int) -> int:
        return int.from_bytes(hashlib.shake_128(label.encode()).digest(width // 4 + 8), "little") % bound

    kernel_bytes = sum(record.bytes for record in field.kernels.values())
    room = len(ISAS[field.target].memory.code) - _HELPER_BYTES if field.multiplier_base else inf
    helpers = _HelperChecks(field, has_room=kernel_bytes < room)
    lengths = [field.signature(kernel).elements for kernel in field.kernels]
    count = max(*lengths, helpers.longest)
    # Elements near the bound make carries ripple; the others make every limb matter.
    pool = [
        field.bound - 1 - arbitrary(str(index), field.bound // (4 if index % 2 else 1) or 1) for index in range(count)
    ]
    pool[-1] = field.bound - 1
    wide = arbitrary("w", field.wide_bound)
    answers = [_answer(field, kernel, pool, wide) for kernel in field.kernels]
    operands = sum(element << (index * width) for index, element in enumerate(pool))
    longest = max(helpers.longest, *(answer.elements for answer in answers))
    tables = count + sum(answer.elements for answer in answers) + 2 * len(helpers.arrays)
    is_crowded = kernel_bytes + tables * field.element_bytes > room
    used_wide = wide if "redc" in field.kernels else None
    return KnownAnswers(operands, count, used_wide, answers, helpers.checks, helpers.arrays, longest, is_crowded)


class _HelperChecks:
    """One typical call of each helper, and the value of each constant. Without room, few of those over F_p^2."""

    def __init__(self, field: Manifest, has_room: bool) -> None:
        self._field, self._cases = field, HelperCases(field)
        self._labels: dict[SelftestTable, str] = {}
        self.longest = 1
        helpers = field.promised_helpers
        self.checks = [
            self._check(name, helper)
            for name, helper in helpers.items()
            if helper.returns_int or any(parameter.written for parameter in helper.parameters)
            if has_room or not (helper.is_over_fp2 and is_third_edition([name]))
        ]
        modulus = field.prime.to_bytes(ceil_div(field.prime.bit_length(), 8), "little")
        self.checks.append(Check("modulus_bytes", "(void)0", self._same_bytes(f"{field.name}_modulus_bytes", modulus)))
        zeros = {name: (0,) for name, helper in helpers.items() if helper.is_constant}
        for name, parts in {"one": (1,), **zeros, **field.constants}.items():
            answer = self._array(parts)
            test = f"matches({field.name}_{name}, {answer}, {answer} + {len(parts)} * LIMBS, 1)"
            self.checks.append(Check(name, "(void)0", test))
        self.arrays = {label: table for table, label in self._labels.items()}

    def _array(self, value: Numbers | bytes) -> str:
        field = self._field
        if isinstance(value, bytes):
            table = SelftestTable(True, len(value), int.from_bytes(value, "little"))
        else:
            stored = [(number * field.radix) % field.prime for number in value]
            table = SelftestTable(
                False, len(value), sum(x << (8 * field.element_bytes * i) for i, x in enumerate(stored))
            )
        return self._labels.setdefault(table, f"known{len(self._labels)}")

    def _same_bytes(self, array: str, expected: bytes) -> str:
        return f"same_bytes({array}, {self._array(expected)}, {len(expected)})"

    def _check(self, name: str, helper: Helper) -> Check:
        case, output = next(self._cases.of(name, 1)), helper.parameters[0]
        arguments = [f"{value:#x}u" if isinstance(value, int) else self._array(value) for value in case.inputs]
        setup, tests = "", []
        if output.written and isinstance(expected := case.results[0], bytes):
            arguments.insert(0, "(uint8_t *)r")
            tests = [self._same_bytes("(uint8_t *)r", expected)]
            self.longest = max(self.longest, ceil_div(len(expected), self._field.element_bytes))
        elif output.written:
            if output.is_updated:  # two pairs
                setup = f"load(r, {arguments[0]}, 2 * LIMBS), load(r + 2 * LIMBS, {arguments[1]}, 2 * LIMBS), "
                arguments[:2] = ["r + 2 * LIMBS"]
            arguments.insert(0, "r")
            tests = [f"({' || '.join(f'IS({self._array(result)}, 0)' for result in case.results)})"]
            self.longest = max(self.longest, len(case.results[0]))
        if helper.returns_int:
            tests.append(f"returned == {case.returns}")
        call = f"{'returned = ' if helper.returns_int else ''}{self._field.name}_{name}({', '.join(arguments)})"
        return Check(name, f"({setup}{call})" if setup else call, " && ".join(tests))


def _answer(field: Manifest, kernel: str, pool: list[int], wide: int) -> Answer:
    signature, arguments = field.signature(kernel), list[str]()
    operands: dict[str, list[int]] = {}
    starts: dict[str, int] = {}
    start = written = 0
    for argument in signature.arguments:  # those that are written come first
        if argument.kind is ArgumentKind.SCALAR:
            scalar = hashlib.shake_128(argument.name.encode()).digest(argument.scalar_bytes)
            operands[argument.name] = [int.from_bytes(scalar, "little")]
            arguments.append(f"(const uint8_t[]){{{', '.join(map(str, scalar))}}}")
        elif not argument.elements:
            operands[argument.name] = [
                field.small_bound - 3 if argument.kind is ArgumentKind.SMALL else len(arguments) % 3
            ]
            arguments.append(f"{operands[argument.name][0]}u")
        elif argument.kind is ArgumentKind.WIDE and argument.read:
            operands[argument.name] = [wide]
            arguments.append("wide")
        else:
            operands[argument.name], starts[argument.name] = pool[start : start + argument.parts], start
            arguments.append(("r" if argument.written else "operands") + (f" + {start} * LIMBS" if start else ""))
            start += argument.elements
            written = start if argument.written else written
    expected = 0
    for promise in promises(kernel, field, operands):
        value = promise.value
        if not signature.is_exact:
            value = (value * pow(promise.factor, -1, field.prime)) % field.prime
        offset = starts[promise.argument.name] * field.element_bytes + promise.index * part_bytes(
            promise.argument, field
        )
        expected |= value << (8 * offset)
    returns = program_results(kernel, field, operands)[1] if signature.returns else None
    return Answer(kernel, ", ".join(arguments), expected, written, signature.is_exact, returns)
