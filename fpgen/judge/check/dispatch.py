"""A file that chooses between two sets of kernels at run time. Each set is judged as a variant of the file.

The instructions that choose are few and always the same, so they are held to these very bytes.
"""

from dataclasses import replace

from fpgen.base.errors import CheckError
from fpgen.contract.machines.x86_64 import FALLBACK
from fpgen.contract.manifest import Manifest
from fpgen.judge.emulate import Image
from fpgen.judge.emulate.objects import read_object
from fpgen.judge.emulate.objects.model import Fixup, Location, Role, Section

# `....` is a displacement that the linker writes.
_ENTRY = "f30f1efa 8b05.... 85c0 0f8e...."  # endbr64; mov answer, %eax; test %eax, %eax; jle fallback
_FALLBACK = "4c8d1d.... 0f84...."  # lea entry, %r11; je question
# Keeps rbx, rcx and rdx; stores 1 in the answer if CPUID has leaf 7, with BMI2 and ADX, or else -1; jmp *%r11.
_QUESTION = (
    "4989da 66480f6ec1 66480f6eca 31c0 0fa2 31db 83f807 7209 b807000000 31c9 0fa2"
    "f7d3 81e300010800 f7db 19c0 83c801 8905.... 4c89d3 66480f7ec1 66480f7eca 41ffe3"
)


def each_choice(place: str, image: Image, manifest: Manifest) -> list[Image]:
    """For each cpu that the file serves, an image whose symbols name the code that runs there, once it is chosen."""
    if not manifest.chooses_at_run_time:
        return [image]
    exports, answers = read_object(image.object_file).exports, set[Section]()
    prefix = manifest.name + FALLBACK
    best = dict(image.symbols)
    other = best | {
        manifest.name + name.removeprefix(prefix): at for name, at in best.items() if name.startswith(f"{prefix}_")
    }
    for symbol in (record.symbol for record in manifest.scalar_records.values()):
        try:
            body, (answer, fallback) = _match(entry := exports.get(symbol), _ENTRY)
            other_body, (back, question) = _match(fallback, _FALLBACK)
            if back != entry or _match(question, _QUESTION)[1] != [answer] or answer.offset:
                raise ValueError
            best[symbol], other[symbol] = (
                image.placements[one.section.name] + one.offset for one in (body, other_body)
            )
        except (ValueError, KeyError):
            raise CheckError(f"{place}: {symbol} does not choose its code as fpgen's dispatch does") from None
        answers.add(answer.section)
    writable = [section.data for section in image.sections if section.writable]
    if [(one.name, one.data, one.alignment) for one in answers] != [(".data", bytes(4), 4)] or writable != [bytes(4)]:
        raise CheckError(f"{place}: its only writable data must be the dispatch's word, which starts as 0")
    constant = replace(image, sections=[section for section in image.sections if not section.writable])
    return [
        replace(constant, symbols=best),
        replace(constant, symbols=other, cpu=image.core.falls_back_on, is_fallback=True),
    ]


def _match(start: Location | None, pattern: str) -> tuple[Location, list[Location]]:
    """Where the instructions end, and what each displacement names. Raises ValueError unless they are there."""
    if start is None or start.section.role is not Role.CODE or start.offset < 0:
        raise ValueError
    pieces, fields = [bytes.fromhex(piece) for piece in pattern.split("....")], []
    code = bytes(4).join(pieces)
    for index in range(1, len(pieces)):
        fields.append((start.offset + len(bytes(4).join(pieces[:index])), Fixup.DISPLACEMENT))
    end = start.offset + len(code)
    linked = sorted(
        (one for one in start.section.relocations if start.offset - one.size < one.offset < end),
        key=lambda one: one.offset,
    )
    targets = [one.target for one in linked if one.target]
    if start.section.data[start.offset : end] != code or [(one.offset, one.fixup) for one in linked] != fields:
        raise ValueError
    if len(targets) != len(fields):
        raise ValueError
    # Each is counted from the end of its field.
    return Location(start.section, end), [Location(section, offset + 4) for section, offset in targets]
