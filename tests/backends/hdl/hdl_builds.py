"""Designs built once for each process, and the tools that the hardware tests need."""

import shutil
from functools import cache

import pytest

from fpgen.backends.hdl.core.datapath import build_core
from fpgen.backends.hdl.multiplier import build_multiplier
from fpgen.backends.hdl.reduction import Modulus
from fpgen.backends.hdl.tiling import DspBlock
from fpgen.schemes.cores import LADDERS

XILINX = DspBlock(24, 17)

needs_ghdl = pytest.mark.skipif(not shutil.which("ghdl"), reason="needs ghdl")
needs_yosys = pytest.mark.skipif(not shutil.which("yosys"), reason="needs yosys")


def multiplier(prime, block=XILINX, karatsuba=None):
    """A new one each time, so that a test may damage it."""
    return build_multiplier("m", Modulus(prime), block, karatsuba)


@cache
def core(name, has_fault_check=False):
    return build_core(LADDERS[name], XILINX, has_fault_check=has_fault_check)
