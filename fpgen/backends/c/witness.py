"""Portable C's IR as assembly, which the prover can read. It is proved and thrown away, so nothing is searched for."""

from dataclasses import replace

from fpgen.backends.asm_compiler import Compilation, machine_for
from fpgen.backends.c.kernel import PortableKernel
from fpgen.backends.search import Kernel, Request, Scheduler
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Program
from fpgen.contract.machines import ISAS, c
from fpgen.spec import Job


class _Witness(Scheduler):
    has_fast_scans = has_own_divsteps = False

    def __init__(self, job: Job, field: Field, programs: dict[str, Program], request: Request) -> None:
        super().__init__(field, *machine_for(job), request=request)
        self._programs = programs

    def _program(self, name: str, choices: Choices) -> tuple[None, Program]:
        return None, self._programs[name]

    def _search(self, name: str) -> Kernel:
        return self.candidate(name, Choices())


def witness_of(job: Job, field: Field, kernels: list[PortableKernel], request: Request) -> Compilation:
    isa = ISAS[c.WITNESSES[job.limb_bits]]
    job = replace(job, target=isa.name, cpu=isa.cpus[0], lanes=1)
    programs = {kernel.name: kernel.program for kernel in kernels if isinstance(kernel.program, Program)}
    scheduler = _Witness(job, field, programs, request)
    return Compilation(job, scheduler, [scheduler.best(kernel.name) for kernel in kernels], set(job.exported))
