"""What a caller sees of a folder, its exported symbols and its header, must be what the manifest describes."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fpgen.base.arithmetic import ceil_div
from fpgen.base.errors import CheckError
from fpgen.contract.kernels import Argument, ArgumentKind
from fpgen.contract.lanes import LANES
from fpgen.contract.manifest import Manifest
from fpgen.judge.check.header_comments import require_true_comments
from fpgen.judge.emulate import Image
from fpgen.judge.emulate.objects import read_object
from fpgen.judge.emulate.objects.model import Role
from fpgen.judge.emulate.toolchain import assemble_object

_SCALARS = {ArgumentKind.FLAG: "unsigned", ArgumentKind.SMALL: "uint32_t", ArgumentKind.SCALAR: "const uint8_t *"}


def require_only_listed_code(place: str, image: Image, manifest: Manifest) -> None:
    file = read_object(image.object_file)
    if unlisted := file.exports.keys() - {record.symbol for record in manifest.records.values()}:
        raise CheckError(f"{place}: it exports {', '.join(sorted(unlisted))}, which the manifest does not list")
    if any(section.writable for section in image.sections):
        raise CheckError(f"{place}: it has writable data, but kernels hold no global state")
    for section in file.sections:
        is_answer = section.name == ".data" and manifest.chooses_at_run_time  # `dispatch` has judged it
        if section.role is Role.OTHER and not section.is_metadata and not is_answer:
            raise CheckError(f"{place}: {section.name} is not a plain .text or .rodata section")


def require_true_header(directory: Path, manifest: Manifest) -> None:
    """The header is put to a C compiler, so that it may be reformatted. A folder may have none."""
    header = directory / f"{manifest.name}.h"
    if not header.is_file():
        return
    target, cpu = manifest.hosts[0]
    with tempfile.TemporaryDirectory(prefix="fpgen-") as folder:
        probe = Path(folder, "header.c")
        probe.write_text("".join(f'_Static_assert({test}, "<<{fact}>>");\n' for test, fact in _facts(manifest)))
        try:
            assemble_object(probe, target, cpu=cpu, flags=["-include", str(header.absolute())])
        except CheckError as error:
            fact = re.search(r"error: static.*<<(.*)>>", str(error))
            reason = f"by which {fact[1]}" if fact else "or does not compile:\n" + str(error).partition("\n")[2]
            raise CheckError(f"{header}: it disagrees with the manifest, {reason}") from None
    require_true_comments(header, manifest)


def _facts(manifest: Manifest) -> Iterator[tuple[str, str]]:
    name, bits = manifest.name, manifest.prime.bit_length()
    limb = f"uint{manifest.limb_bits}_t"
    sizes = {"BITS": bits, "BYTES": ceil_div(bits, 8), "LIMBS": manifest.limbs, "LIMB_BITS": manifest.limb_bits}
    for macro, value in sizes.items():
        yield f"{name.upper()}_{macro} == {value}", f"{name.upper()}_{macro} is {value}"
    types = {f"{name}_limb": limb, f"{name}_element": f"{limb}[{manifest.limbs}]"}
    for kernel, record in manifest.scalar_records.items():
        arguments, result = (
            manifest.signature(kernel).arguments,
            "int" if manifest.signature(kernel).returns else "void",
        )
        types[record.symbol] = f"{result}({', '.join(_c_type(argument, limb) for argument in arguments)})"
    if manifest.lanes:
        types[f"{name}_x8"] = f"{limb}[{LANES * manifest.lanes.limbs}]"
    for kernel, lane_kernel in manifest.lane_kernels.items():
        arguments = lane_kernel.signature.arguments
        pointees = (limb if one.elements == 1 and not lane_kernel.is_ordinary(one) else "void" for one in arguments)
        types[f"{name}_{kernel}"] = f"void({', '.join(map(_c_type, arguments, pointees))})"
    for identifier, expected in types.items():
        yield f"__builtin_types_compatible_p(__typeof__({identifier}), {expected})", f"{identifier} is {expected}"
    for record in manifest.records.values():
        yield f"\n#ifdef {record.symbol}\n0\n#else\n1\n#endif\n", f"{record.symbol} is a function, and no macro"


def _c_type(argument: Argument, limb: str) -> str:
    return _SCALARS.get(argument.kind) or f"{'' if argument.written else 'const '}{limb} *"
