"""Within a build, a kernel that has passed is not judged again while its bytes and its promises stay the same."""

from dataclasses import replace

from fpgen.contract.kernels import KERNELS
from fpgen.contract.manifest import Manifest
from fpgen.judge.emulate import Image
from fpgen.judge.emulate.objects import read_object
from fpgen.judge.emulate.objects.model import Location, Role


def identity(image: Image, manifest: Manifest, kernel: str) -> object:
    """All that a verdict on one kernel rests on: a key for `base.cache`."""
    record = replace(manifest.record(kernel), proved=False)
    field = replace(manifest, spec={}, files={}, kernels={}, lane_records={}, helpers=None, constants={}, powers={})
    callees = manifest.routines | manifest.without_proofs().helper_programs if manifest.is_program(kernel) else {}
    field = replace(field, routines=callees, helper_programs={})
    definition = manifest.signature(kernel).definition
    return field, record, definition, image.target, image.cpu, image.defines, _code(image, manifest, record.symbol)


def _code(image: Image, manifest: Manifest, symbol: str) -> object:
    """Its section, and all that it refers to. What only the linker resolves may be any data or built-in kernel."""
    file = read_object(image.object_file)
    own = [Location(one, 0) for one in file.sections if image.placements.get(one.name) == image.symbols.get(symbol, -1)]
    if not (start := file.exports.get(symbol) or next(iter(own), None)):
        return image.elf
    built_in = {f".text.{manifest.name}_{name}" for name in KERNELS}
    shared = [one for one in file.sections if one.name in built_in or not (one.role is Role.CODE or one.is_metadata)]
    reached, code = [start.section], []
    for section in reached:
        links = []
        for one in section.relocations:
            reached += [other for other in ([one.target.section] if one.target else shared) if other not in reached]
            links.append((*one[:3], one.target and (one.target.section.name, one.target.offset)))
        code.append((section.name, section.data, section.alignment, links))
    return start.offset, code
