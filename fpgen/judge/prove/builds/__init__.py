"""The proof is of a few ELF builds. Every other way to build the file must give the code of one of those."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from pathlib import Path

from fpgen.base.errors import CheckError
from fpgen.contract.machines import Isa, System
from fpgen.judge.emulate import Image
from fpgen.judge.emulate.objects import read_object
from fpgen.judge.emulate.toolchain import assemble_object
from fpgen.judge.prove.builds.comparison import difference
from fpgen.judge.prove.builds.conditions import Conditions
from fpgen.judge.prove.builds.gnu_msp430x import encode_gnu_syntax

_CLANG, _ELF = "__clang__", "__ELF__"
_OPTIONS = ("FPGEN_HIDDEN", _CLANG, "__linux__", "__unix__")  # macros that a file may test on any system
_RESPELLINGS = {"msp430x": encode_gnu_syntax}  # where our assembler cannot read what the file gives to GNU's


def require_same_code(source: Path, proved: Sequence[Image]) -> None:
    """Raise CheckError unless that holds. `proved` has an image for each of the target's variants."""
    isa, cpu = proved[0].isa, proved[0].cpu
    references = {frozenset(image.defines): image for image in proved}
    variant_macros = list(dict.fromkeys(chain(*(image.defines for image in proved))))
    builds = list(_builds(isa, variant_macros))
    switches = sorted({macro for _, macros in builds for macro in macros})
    conditions, seen = Conditions(source, switches), set[object]()
    for system, macros in builds:
        variant = frozenset(system.variant).union(macros & set(variant_macros))
        branches = conditions.taken(macros)
        if branches is None or (system.triple, variant, branches) in seen:
            continue
        seen.add((system.triple, variant, branches))
        text = conditions.without_guards
        if _CLANG not in macros and isa.name in _RESPELLINGS:
            text = _RESPELLINGS[isa.name](text)
        flags = [f"-U{macro}" for macro in switches] + [f"-D{macro}" for macro in sorted(macros)]
        build = f"built for {system.triple} with {' '.join(flags[len(switches) :]) or 'no macro'}"
        with tempfile.TemporaryDirectory(prefix="fpgen-") as folder:
            copy = Path(folder, source.name)
            copy.write_text(text, encoding="utf-8")
            try:
                built = assemble_object(copy, isa.name, cpu=cpu, triple=system.triple, flags=flags)
            except CheckError as error:
                raise CheckError(
                    f"{source} is not proved: {build}, {str(error).replace(str(copy), str(source))}"
                ) from None
        if reason := difference(read_object(references[variant].object_file), read_object(built)):
            raise CheckError(f"{source} is not proved: {build}, it is not the code that was proved: {reason}")


def _builds(isa: Isa, variant_macros: list[str]) -> Iterator[tuple[System, frozenset[str]]]:
    """Each system with each set of the macros that may be defined there."""
    options = [*variant_macros, *_OPTIONS]
    elf_systems = (
        [System(isa.triple, (_ELF,)), System(isa.triple, ())] if isa.other_systems else [System(isa.triple, ())]
    )
    for system in (*elf_systems, *isa.other_systems):
        for count in range(len(options) + 1):
            for chosen in combinations(options, count):
                yield system, frozenset(system.macros + chosen)
