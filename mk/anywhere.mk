.PHONY: test-portable test-platforms test-crates test-bundle rust-figures

# Portable C under random choices, and as GCC and clang compile it at each level.
test-portable: $(READY)
	$(BIN)/pytest -q -n auto -m slow tests/backends/test_portable_c.py verify/platforms/test_portable_secrecy.py

# A bundle on every platform that can be compiled for or emulated, and the quick tests by other tools.
test-platforms: $(READY)
	$(BIN)/pytest -q verify/platforms verify/second_opinions
	$(BIN)/pytest -q -m slow verify/platforms/test_platforms.py

# Crates under ff-group-tests, halo2 and bellman, from crates.io.
test-crates: $(READY)
	$(BIN)/pytest -q -m slow verify/platforms/test_crate.py

# Those two, and a bundle's proofs and seeded faults.
test-bundle: test-platforms test-crates
	$(BIN)/pytest -q -m slow tests/driver/test_bundle_command.py verify/released

# The crate beside halo2curves and arkworks, and portable C beside fiat-crypto.
rust-figures: $(READY)
	$(BIN)/python -m benchmarks.rust
