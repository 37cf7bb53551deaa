"""The proof of a lane kernel: `cpu.py` runs it, `values.py` reads its words as integers, `ledger.py` its numbers."""

from fpgen.judge.prove.lanes.kernel import prove_lane_kernel

__all__ = ["prove_lane_kernel"]
