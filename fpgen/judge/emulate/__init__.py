"""Build an image for any target and call its functions in emulation.

image = assemble(Path("p751.S"), "arm-thumb2")
machine = open_machine(image)
r, a = machine.allocate(96), machine.allocate(value.to_bytes(96, "little"))
cycles = machine.call("p751_sqr", r, a).cycles
"""

from fpgen.judge.emulate.image import Image
from fpgen.judge.emulate.machine import Fault, Integer, Machine, Run
from fpgen.judge.emulate.msp430x_machine import Msp430xMachine
from fpgen.judge.emulate.toolchain import assemble, link
from fpgen.judge.emulate.unicorn_machine import UnicornMachine

__all__ = [
    "Fault",
    "Image",
    "Integer",
    "Machine",
    "Msp430xMachine",
    "Run",
    "UnicornMachine",
    "assemble",
    "link",
    "open_machine",
]


def open_machine(
    image: Image, *, multiplier_bits: int = 32, multiplier_base: int | None = None, watch_memory: bool = True
) -> Machine:
    """The multiplier is the MSP430X's. Without `watch_memory` Unicorn is faster, but sees no data address or stack."""
    if image.target == "msp430x":
        return Msp430xMachine(image, multiplier_bits, multiplier_base)
    return UnicornMachine(image, watch_memory)
