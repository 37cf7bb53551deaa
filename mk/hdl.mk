.PHONY: test-hardware hardware-figures

# Both cores on every vector, in the model and in GHDL, and more primes and blocks.
test-hardware: $(READY)
	$(BIN)/pytest -q -n auto -m slow tests/backends/hdl

# Rewrites the tables in docs/hardware.md. It needs ghdl and yosys, and nextpnr-ecp5 for the clock rates.
hardware-figures: $(READY)
	$(BIN)/python -m benchmarks.hardware
