"""Templates to `.S`, `.h` and `.c` files."""
