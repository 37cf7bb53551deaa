.PHONY: test-protocols test-examples libsodium protocol-figures highctidh test-ctidh ctidh-figures test-curves curve-figures

# Every protocol whole on every target, RFC 7748's million iterations, the cycle ceilings, and more compilers.
test-protocols: $(READY)
	$(BIN)/pytest -q -n auto -m slow -k "not curve" tests/schemes tests/backends/helpers tests/cli/test_protocol_commands.py verify/platforms/test_real_builds.py

# The examples, the Rust one included, which fetches the `cc` crate.
test-examples: $(READY)
	$(BIN)/pytest -q -m 'slow or not slow' verify/platforms/test_vendoring.py

libsodium: $(READY)
	$(BIN)/python -m benchmarks.libsodium

# Rewrites the figures in docs/protocols.md, and docs/leakage.svg. It needs x86-64 Linux and libsodium.
protocol-figures: $(READY)
	$(BIN)/python -m benchmarks.protocols $(JOBS)

# The peer's own assembly is built only from source, and only on request.
highctidh: $(READY)
	HIGHCTIDH_PORTABLE=0 $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-cache-dir --no-binary highctidh highctidh

test-ctidh: highctidh
	$(BIN)/pytest -q -m 'slow or not slow' tests/schemes/test_ctidh.py

# Rewrites the race in docs/protocols.md. It needs x86-64 Linux with ADX.
ctidh-figures: highctidh
	$(BIN)/python -m benchmarks.ctidh

# Curves against the RFCs, OpenSSL and PARI/GP, every tiny one whole, and their C under more compilers.
test-curves: $(READY)
	$(BIN)/pytest -q -n auto --dist loadfile -m slow tests/schemes/test_*curve*.py

# Rewrites the figures in docs/curves.md. It needs GCC for Arm, cargo and an x86-64 host.
curve-figures: $(READY)
	$(BIN)/python -m benchmarks.curve_cycles
	$(BIN)/python -m benchmarks.curves
