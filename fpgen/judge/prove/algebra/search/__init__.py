"""Heuristics that propose steps to the kernel. A mistake here can only make a proof fail."""
