"""Formulas as AVX-512 IFMA code, on eight elements at a time. `kernels.py` lists the passes."""

from fpgen.backends.lanes.kernels import LaneRoutine, compile_lanes

__all__ = ["LaneRoutine", "compile_lanes"]
