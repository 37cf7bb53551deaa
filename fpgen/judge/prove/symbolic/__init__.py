"""Run a kernel's bytes on symbols. What comes out is each output word as a term over the input words.

The run refuses any branch or address that is not the same for all inputs, so it is also the proof of constant time,
of memory safety and of the calling convention.
"""
