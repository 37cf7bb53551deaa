"""Prove a program whole: run its driver to the end, with each callee's contract in the place of its code."""
