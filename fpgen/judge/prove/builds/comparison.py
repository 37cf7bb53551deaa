"""Whether two objects, of any formats, hold the same code: the same bytes, referring to the same bytes."""

from fpgen.judge.emulate.objects.model import Fixup, Location, ObjectFile, Relocation, Role, Section

_MACH_O_DATA = "__DATA,__data"  # which holds the word of a dispatch


def difference(proved: ObjectFile, other: ObjectFile) -> str | None:
    """Why a proof of the first might not hold for the second, or None."""
    if names := proved.exports.keys() ^ other.exports.keys():
        return f"only one of them exports {min(names)}"
    if strays := _strays(other) - _strays(proved) - ({_MACH_O_DATA} if ".data" in _strays(proved) else set()):
        return f"it has a section {min(strays)}"
    images: dict[Section, Location] = {}  # where each section of `proved` starts in `other`
    pending = [(name, location, other.exports[name]) for name, location in proved.exports.items()]
    while pending:
        name, ours, theirs = pending.pop()
        if ours is None or theirs is None:
            return f"{name} has a symbol that a linker may bind to something else"
        section, start = ours.section, Location(theirs.section, theirs.offset - ours.offset)
        if section in images:
            if images[section] != start:
                return f"{name} refers to another place in {section.name}"
            continue
        images[section] = start
        mine, others = (_relocations(place, len(section.data)) for place in (Location(section, 0), start))
        if start.section.role is not section.role or (start.section.alignment | start.offset) % section.alignment:
            return f"{section.name} is in another kind of section, or is less aligned"
        if start.offset < 0 or _bytes(section.data, mine) != _bytes(
            start.section.data[start.offset :][: len(section.data)], others
        ):
            return f"the bytes of {section.name} differ"
        if [(one.offset, one.fixup) for one in mine] != [(one.offset, one.fixup) for one in others]:
            return f"the linker changes other bytes of {section.name}"
        pending += [(section.name, one.target, another.target) for one, another in zip(mine, others)]
    return None


def _strays(file: ObjectFile) -> set[str]:
    return {section.name for section in file.sections if section.role is Role.OTHER and not section.is_metadata}


def _relocations(start: Location, size: int) -> list[Relocation]:
    moved = (one._replace(offset=one.offset - start.offset) for one in start.section.relocations)
    return sorted((one for one in moved if -one.size < one.offset < size), key=lambda one: one.offset)


def _bytes(data: bytes, relocations: list[Relocation]) -> bytearray:
    """Some formats keep a displacement's addend in its field. It has been counted in the target."""
    result = bytearray(data)
    for one in relocations:
        if one.fixup is Fixup.DISPLACEMENT and 0 <= one.offset <= len(data) - one.size:
            result[one.offset : one.offset + one.size] = bytes(one.size)
    return result
