"""Fields that several tests share, built with a short search."""

from functools import cache

from fpgen.backends.asm_compiler import compile_job
from fpgen.backends.jobs import checked_job
from fpgen.driver.pipeline import Options, emit_files
from fpgen.judge.emulate import assemble, open_machine
from fpgen.spec import spec_from_mapping


@cache
def built(prime, target, cpu=None, **keys):
    keys = {key: list(value) if isinstance(value, tuple) else value for key, value in keys.items()}
    job = checked_job(spec_from_mapping({"name": "f", "prime": hex(prime), **keys}), target, cpu)
    return emit_files(compile_job(job, effort=0.1), Options())


def source_of(field, folder):
    (folder / "f.S").write_text(field.files["f.S"])
    return folder / "f.S"


class Runner:
    """Calls a field's kernels in the emulator, on integers."""

    def __init__(self, field, folder):
        self.manifest = manifest = field.manifest
        self.image = assemble(source_of(field, folder), manifest.target, cpu=manifest.cpu)
        self.machine = open_machine(self.image, multiplier_bits=manifest.limb_bits)
        self.size = 2 * manifest.element_bytes
        self.arrays = [self.machine.allocate(self.size) for _ in range(3)]

    def __call__(self, kernel, *operands):
        for address, value in zip(self.arrays, (0, *operands)):
            self.machine.write(address, value.to_bytes(self.size, "little"))
        self.run = self.machine.call(f"f_{kernel}", *self.arrays)
        return int.from_bytes(self.machine.read(self.arrays[0], self.size), "little")
