.PHONY: test-lanes test-lanes-in-use

# Hundreds of random fields, every bundled spec, mutants, and the interpreter against this processor if it can.
test-lanes: $(READY)
	$(BIN)/pytest -q -n auto -rs -m slow tests/backends/lanes

# Only those from C and Rust, and from a bundle.
test-lanes-in-use: $(READY)
	$(BIN)/pytest -q -rs -m slow tests/backends/lanes/test_lanes_from_c.py
