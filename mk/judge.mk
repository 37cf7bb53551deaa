# The long runs that put the checker, the emulators and the prover to the test.

.PHONY: prove-all prove-random prove-small test-riscv test-thumb1 mutants second-opinions

JUDGE := $(BIN)/pytest -q -n auto

# Every bundled spec on every target.
prove-all: $(READY)
	$(JUDGE) -m slow tests/judge/test_prover_reach.py -k bundled

# Random primes, each with randomly chosen algorithms and schedules.
prove-random: $(READY)
	$(JUDGE) -m slow tests/judge/test_prover_reach.py tests/judge/test_shortcuts.py tests/judge/test_vector_products.py -k random

# Random primes with `optimize: size`, and p751's self-test on the MSP430X.
prove-small: $(READY)
	$(JUDGE) -m slow tests/backends/test_looped_kernels.py tests/backends/helpers/test_complete_field.py

# RISC-V: random fields and formulas, every bundled spec, the C helpers under both compilers, and whole protocols.
test-riscv: $(READY)
	$(JUDGE) -m slow tests/backends/test_riscv.py

# ARMv6-M: random fields and formulas, and every bundled spec.
test-thumb1: $(READY)
	$(JUDGE) -m slow tests/backends/test_thumb1.py

mutants: $(READY)
	$(JUDGE) -rP -m slow tests/judge/test_prover_mutants.py tests/judge/test_prover_semantics.py

# Needs Debian's mspdebug, qemu-user, binutils-source, bison and flex.
BINUTILS_SOURCE ?= $(wildcard /usr/src/binutils/binutils-*.tar.xz)
MSP430_BINUTILS ?= build/msp430-binutils

second-opinions: $(READY) $(MSP430_BINUTILS)/ld/ld-new
	$(BIN)/python -m pip install --quiet --disable-pip-version-check pypcode
	MSP430_BINUTILS=$(abspath $(MSP430_BINUTILS)) $(JUDGE) -rs -m 'slow or not slow' verify/second_opinions/test_second_opinions_*.py

$(MSP430_BINUTILS)/ld/ld-new:
	@test -n "$(BINUTILS_SOURCE)" || { echo "install binutils-source, or set BINUTILS_SOURCE to a release's tarball"; exit 2; }
	mkdir -p $(MSP430_BINUTILS)/source
	tar -xf $(BINUTILS_SOURCE) -C $(MSP430_BINUTILS)/source --strip-components=1
	cd $(MSP430_BINUTILS) && source/configure --quiet --target=msp430-elf --disable-nls --disable-werror CFLAGS=-O0
	$(MAKE) -C $(MSP430_BINUTILS) MAKEINFO=true all-gas all-ld > $(MSP430_BINUTILS)/make.log 2>&1
