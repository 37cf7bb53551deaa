.PHONY: test-portable test-platforms test-bundle rust-figures

# Portable C under random choices, and as GCC and clang compile it at each level.
test-portable: $(READY)
	$(BIN)/pytest -q -n auto -m slow tests/backends/test_portable_c.py verify/platforms/test_portable_secrecy.py

# A bundle on every platform that can be compiled for or emulated, and its crate.
test-platforms: $(READY)
	$(BIN)/pytest -q -m slow verify/platforms/test_platforms.py verify/platforms/test_crate.py

# Those, and a bundle's proofs and seeded faults.
test-bundle: $(READY)
	$(BIN)/pytest -q -m slow verify/platforms/test_platforms.py verify/platforms/test_crate.py tests/driver/test_bundle_command.py verify/released

# The crate beside arkworks, and portable C beside fiat-crypto.
rust-figures: $(READY)
	$(BIN)/python -m benchmarks.rust
