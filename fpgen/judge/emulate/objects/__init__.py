"""Relocatable objects in three formats, read into one model: what a linker may move, and what it fills in."""

from fpgen.judge.emulate.objects import coff, elf, macho
from fpgen.judge.emulate.objects.model import ObjectFile


def read_object(content: bytes) -> ObjectFile:
    if content.startswith(macho.MAGIC):
        return macho.read_macho(content)
    return coff.read_coff(content) if content.startswith(coff.MAGIC) else elf.read_elf(content)
