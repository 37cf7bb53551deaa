"""A protocol's cycles, stack and leakage."""
