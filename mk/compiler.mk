.PHONY: check-generated check-cycles record test-install test-schedules test-formulas test-programs peers performance

# The committed output is what this version builds, and it is proved.
check-generated: $(READY)
	$(BIN)/fpgen build p751 --check
	$(BIN)/fpgen prove generated

check-cycles: $(READY)
	$(BIN)/python -m benchmarks.regression

# After a change to the generator.
record: $(READY)
	$(BIN)/fpgen build p751
	$(BIN)/python -m benchmarks.regression --update

# Installs the wheel and the last commit into clean environments, and runs the slower tests of the commands.
test-install: $(READY)
	$(BIN)/pytest -q -n auto -m slow verify/platforms/test_installed.py tests/driver/test_users_files.py

# More than a thousand random primes, specs and schedules.
test-schedules: $(READY)
	$(BIN)/pytest -q -n auto -m slow tests/backends/test_any_schedule.py tests/backends/test_hard_cases.py

# Hundreds of random formulas and mutants, and every bundled formula on every target, all with their proofs.
test-formulas: $(READY)
	$(BIN)/pytest -q -n auto -m slow -k 'not random_programs' tests/compiler tests/contract/test_bundled_formulas.py

# Random programs on every target, with their proofs.
test-programs: $(READY)
	$(BIN)/pytest -q -n auto -m slow tests/compiler/test_random_programs.py

peers: $(READY)
	$(BIN)/python -m benchmarks.whole
	$(BIN)/python -m benchmarks.x86_64
	$(BIN)/python -m benchmarks.other_maker
	$(BIN)/python -m benchmarks.aarch64

# Rewrites docs/performance.md, or only the SECTIONS named.
performance: $(READY)
	$(BIN)/python -m benchmarks.page $(SECTIONS)
