"""One kernel as a C function."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from fpgen.backends.c.text import CFunction
from fpgen.backends.search.chooser import Trial
from fpgen.compiler.ir import Program
from fpgen.compiler.ir.control import Driver
from fpgen.contract.kernels import Signature
from fpgen.contract.manifest_format import Spent


@dataclass
class PortableKernel:
    name: str
    signature: Signature
    program: Program | Driver  # that the function is printed from
    function: CFunction
    choices: dict[str, Hashable]
    calls: list[str]
    price: float  # in additions of words, callees included
    stack: int  # callees included
    statements: int
    tried: list[Trial] = field(default_factory=list)
    profile: list[Spent] = field(default_factory=list)  # of a program
    is_joined: bool = False  # whether it is inlined in its callers

    @property
    def cycles(self) -> int:
        return round(self.price)
