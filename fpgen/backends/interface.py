"""What the driver asks of a back end, and the one place that chooses between them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from fpgen.compiler.field import Field
from fpgen.contract.formula import Definition
from fpgen.contract.machines import c
from fpgen.contract.manifest import Manifest
from fpgen.contract.manifest_format import Spent
from fpgen.contract.primitives import Primitive
from fpgen.spec import Job


class Figures(NamedTuple):
    """Of one routine, callees included."""

    stack: int
    cycles: int
    bytes: int | None = None  # None where the assembler must say
    formula: Definition | None = None  # this and the next say what a private routine does
    primitive: Primitive | None = None
    changes: Sequence[str] = ()  # the callee-saved registers that it does not save
    profile: Sequence[Spent] = ()  # of a program


class Compiled(Protocol):
    """A job's kernels, chosen but not yet text."""

    @property
    def job(self) -> Job: ...

    @property
    def field(self) -> Field: ...

    @property
    def guarantees(self) -> list[str]: ...

    @property
    def figures(self) -> Mapping[str, Figures]: ...

    @property
    def routines(self) -> Mapping[str, Figures]:
        """The private ones that drivers call, where the prover needs their contracts."""

    @property
    def table_bytes(self) -> int:
        """Of its programs' constant tables, in the assembly."""

    @property
    def lane_figures(self) -> Mapping[str, Figures]: ...

    def assembly(self, banner: str) -> dict[str, str]:
        """Files by name. They come before the manifest, which gives their kernels' sizes."""

    def c_files(self, manifest: Manifest, banner: str, selftest: bool, rust: bool) -> dict[str, str]: ...

    def witness(self) -> "Compiled | None":
        """Where the prover cannot read the code itself: assembly from the very same IR."""

    @property
    def searched(self) -> set[str]:
        """The routines that have other candidates."""


def compile_for_target(job: Job, effort: float = 1, refused: Mapping[str, int] | None = None) -> Compiled:
    """`refused` says how many of a routine's best candidates to pass over. A back end loads only when it is used."""
    if job.target == c.NAME:
        from fpgen.backends.c.compiler import compile_portable

        return compile_portable(job, effort, refused)
    from fpgen.backends.asm_compiler import compile_job

    return compile_job(job, effort, refused)
